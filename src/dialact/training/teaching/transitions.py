"""Which acts follow which, as evidence for a teacher: one step of belief propagation along each dialogue."""

import numpy as np

from dialact.corpus import Floats, Ints
from dialact.features import FeatureFrame
from dialact.metrics.odds import softmax

_SMOOTHING = 2
"""A Gamma prior on each ratio of seen to expected pairs, which leaves an act that no line has yet its chance."""


def neighbours_evidence(frame: FeatureFrame, scores: Floats, rows: Ints, truth: Floats, coded: Ints) -> Floats:
    """For `rows`, which have `scores`: the log of how much likelier their neighbours' probable acts make each act.

    The transitions are counted around the rows `coded`, apart for a change of speaker and for none.
    """
    chances, found = np.zeros((len(frame) + 1, scores.shape[1]), np.float32), np.zeros_like(scores)
    chances[rows], chances[coded] = softmax(scores), truth[coded]
    for offset in (-1, 1):
        beside, changes = frame.shifted(offset), frame.speaker_changes(offset)
        for change in (False, True):
            seen, own = coded[changes[coded] == change], changes[rows] == change
            counts = chances[beside[seen]].T @ truth[seen]
            expected = np.outer(counts.sum(1), counts.sum(0)) / max(counts.sum(), 1)
            lifts = (counts + _SMOOTHING) / (expected + _SMOOTHING)
            found[own] += np.log1p(chances[beside[rows[own]]] @ (lifts - 1))
    return found
