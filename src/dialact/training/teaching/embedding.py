"""What uncoded talk tells of acts: the part of an utterance's vector that predicts the utterances around it.

An act constrains what comes before and after, so canonical correlation analysis (CCA) of utterances and their
neighbours finds directions that follow acts, with no codes.
"""

import numpy as np

from dialact.corpus import Floats, Ints
from dialact.features import FeatureFrame

N_DIRECTIONS = 20
_N_COMPONENTS = 40
"""The principal components that stand for a neighbour."""
_SHRINKAGE = 2.0
"""Added to every direction's variance, as a multiple of the mean variance."""
_CHANGE, _SECOND = 0.3, 0.7
"""The scales of a change of speaker, and of the utterances two away."""


def _whitening(centred: Floats) -> Floats:
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return axes / np.sqrt(variances.clip(0) + _SHRINKAGE * variances.mean() + np.float32(1e-6))


def _surroundings(frame: FeatureFrame, vectors: Floats, rows: Ints) -> Floats:
    """For each of `rows`, its neighbours' vectors, with other columns for another speaker's than for its own."""
    vectors = np.vstack([vectors, np.zeros_like(vectors[:1])])
    parts = [_SECOND * vectors[frame.shifted(offset)[rows]] for offset in (-2, 2)]
    for offset in (-1, 1):
        beside, changes = vectors[frame.shifted(offset)[rows]], frame.speaker_changes(offset)[rows, None]
        parts += beside * changes, beside * ~changes, np.float32(_CHANGE) * changes
    return np.hstack(parts)


def contextual(frame: FeatureFrame, vectors: Floats, rows: Ints) -> Floats:
    """Every row's canonical variates, as `rows` show them, each scaled by its correlation. The mean length is 1."""
    centred = vectors - vectors[rows].mean(0)
    own = centred[rows]
    around = _surroundings(frame, centred @ np.linalg.eigh(own.T @ own)[1][:, -_N_COMPONENTS:], rows)
    around -= around.mean(0)
    whitening = _whitening(own)
    axes, correlations, _ = np.linalg.svd(whitening.T @ (own.T @ around) @ _whitening(around), full_matrices=False)
    found: Floats = centred @ (whitening @ (axes * correlations)[:, :N_DIRECTIONS])
    return found / max(float(np.sqrt(np.square(found[rows]).sum(1).mean())), 1e-6)
