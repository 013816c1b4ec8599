"""How alike two utterances are, for kernel ridge regression: in themselves, and in what comes before and after."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dialact.corpus import Bools, Corpus, Floats, Ints
from dialact.features import FeatureFrame
from dialact.model.likeness import FORM, WORDS, built_in_vectors, feature_vectors, is_english
from dialact.training.teaching.embedding import contextual

_BLOCK = 512
_MIN_SPOKEN = 500
"""On fewer lines, CCA finds chance correlations."""
_PLACE = ("s_change", "u_echo", "dialogue_position")


class Weights(NamedTuple):
    linear: float
    gaussian: float = 0.0
    """Of exp(-squared distance / 2)."""
    before: float = 0.0
    after: float = 0.0


# These were set on the uncoded rest of draws from the training data of five corpora.
_FORM, _WORDS, _PUNCTUATION = Weights(1.5, 0, 0.1, 0.1), Weights(1, 0, 0.2), Weights(1.2)
_ROOTS, _LOG_ODDS = Weights(0, 2, 0.45, 0.025), Weights(0.2, 2, 0.05, 0.025)
_ENCODED = Weights(5, 3, 0.4, 0.8)
_CONTEXTUAL = Weights(1, 6, 0.7, 0.7), Weights(0.3, 2, 0.7, 0.7)
"""For coded lines, and for examples."""
_SETTING, _SAME_SPEAKER = 0.2, 0.15


def blocks(rows: Ints) -> list[Ints]:
    return np.array_split(rows, len(rows) // _BLOCK + 1)


def _standardised(vectors: Floats) -> Floats:
    vectors = vectors.astype(np.float32)
    vectors -= vectors.mean(0)
    return vectors / (vectors.std(0) * np.float32(vectors.shape[1] ** 0.5) + np.float32(1e-6))


def _products(vectors: Any, rows: Ints, columns: Ints) -> Floats:
    """The row past the last, which stands for a dialogue's edge, is like no other."""
    last = vectors.shape[0] - 1
    left, right = vectors[rows.clip(max=last)], vectors[columns.clip(max=last)]
    if sparse.issparse(vectors):
        shared = np.intersect1d(left.indices, right.indices)
        left, right = left[:, shared], right[:, shared].toarray("F")
    found: Floats = left @ right.T
    found[rows > last], found[:, columns > last] = 0, 0
    return found


@dataclass(frozen=True)
class Kernel:
    frame: FeatureFrame
    views: Sequence[tuple[Any, Weights]]
    """Vectors of length about 1, dense or sparse, with a row for each utterance."""
    setting: Any
    has_context: Bools
    """A codebook's example has no speaker, place or neighbours."""
    is_for_examples: bool
    """Examples outnumber coded lines, so the built-in model sees every line as it sees them: alone."""

    @classmethod
    def of(cls, corpus: Corpus, frame: FeatureFrame, encoded: Floats | None, spoken: Ints, n_examples: int) -> "Kernel":
        """`spoken` are the rows that it will compare, other than a codebook's examples."""

        is_for_examples = n_examples > corpus.n_labelled

        def views() -> Iterator[tuple[Any, Weights]]:
            dense = []
            yield feature_vectors(frame, FORM), _FORM
            yield feature_vectors(frame, WORDS), _WORDS
            yield feature_vectors(frame, ["u_punct"]), _PUNCTUATION
            if frame.columns:
                yield feature_vectors(frame, list(frame.columns)), _WORDS
            if is_english(frame):
                dense.append(roots := built_in_vectors(corpus, frame, is_for_examples))
                logs = np.log(roots**2 + np.float32(1e-4))
                yield roots * np.float32(2**0.5), _ROOTS
                yield _standardised(logs - logs.mean(1, keepdims=True)), _LOG_ODDS
            if encoded is not None:
                vectors = _standardised(encoded)
                dense.append(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6))
                if len(spoken) >= _MIN_SPOKEN:
                    yield contextual(frame, np.hstack(dense), spoken), _CONTEXTUAL[is_for_examples]
                yield dense[-1], _ENCODED

        has_context = np.isin(frame.rows, spoken)
        return cls(frame, list(views()), feature_vectors(frame, _PLACE, 0), has_context, is_for_examples)

    @property
    def has_encoder(self) -> bool:
        return self.views[-1][1] is _ENCODED

    def _own(self, rows: Ints, columns: Ints) -> Floats:
        found = np.zeros((len(rows), len(columns)), np.float32)
        for vectors, weights in self.views:
            products = _products(vectors, rows, columns)
            found += weights.linear * products
            if weights.gaussian:
                products -= np.square(vectors[rows]).sum(1)[:, None] / 2
                products -= np.square(vectors[columns]).sum(1) / 2
                found += weights.gaussian * np.exp(products, out=products)
        return found

    def _neighbours(self, rows: Ints, columns: Ints, offset: int) -> Floats:
        """Neighbours are compared only where both are, or both are not, the same speaker's."""
        beside, found = self.frame.shifted(offset), np.zeros((len(rows), len(columns)), np.float32)
        for vectors, weights in self.views:
            if weight := weights.before if offset < 0 else weights.after:
                found += weight * _products(vectors, beside[rows], beside[columns])
        changes = self.frame.speaker_changes(offset)
        return found * (changes[rows, None] == changes[columns])

    def __call__(self, rows: Ints, columns: Ints) -> Floats:
        speakers, both = self.frame.speaker_codes[0], self.has_context[rows, None] & self.has_context[columns]
        same_speaker = ((speakers[rows, None] == speakers[columns]) & both).astype(np.float32)
        found = self._own(rows, columns) * (1 + _SAME_SPEAKER * same_speaker)
        found += _SETTING * (same_speaker + _products(self.setting, rows, columns) * both)
        return found + self._neighbours(rows, columns, -1) + self._neighbours(rows, columns, 1)

    def matrix(self, rows: Ints, columns: Ints) -> Floats:
        """The same for many rows, in blocks that stay in the cache."""
        return np.concatenate([self(block, columns) for block in blocks(rows)])
