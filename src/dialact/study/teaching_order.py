"""The order in which coding lines teaches a model most: uncertain lines, unlike each other, and of rare codes."""

import heapq

import numpy as np

from dialact.corpus import Bools, Corpus, Floats, Ints
from dialact.features import FeatureFrame, Lexicon
from dialact.model import Prediction
from dialact.model.likeness import FORM, WORDS, built_in_vectors, feature_vectors, is_english

TEACH_UNTIL = 1000
"""With fewer coded lines than this, teaching the model gains more than checking it."""
_POOL, _N_CHOSEN = 2500, 300
_RARITY, _TYPICAL = 1.5, 0.3
"""The powers of a code's rarity, and of how much a line stands for. Both were set by simulation on training data."""
_CODED = 0.5
"""A coded line covers its likes only in part: if the model still doubts them, it needs more of their kind."""


def _worth(corpus: Corpus, prediction: Prediction | None) -> Floats:
    """How much each line's code would teach: more for a small margin, and for a fair chance of a rare code."""
    if prediction is None or prediction.probabilities is None or prediction.probabilities.shape[1] < 2:
        return np.ones(len(corpus), np.float32)
    chances = np.nan_to_num(prediction.probabilities)
    acts = (prediction.codes or prediction.names)[: chances.shape[1]]  # Skipped lines add a name with no probability.
    counts = np.array([corpus.act_counts.get(act, 0) for act in acts])
    if prediction.codes:
        doubt = 4 * chances * (1 - chances) @ (counts + 3.0) ** -_RARITY
    else:
        second, first = np.sort(chances, 1)[:, -2:].T
        doubt = (1 - first + second) * (chances @ (counts + 3.0) ** -_RARITY)
    return (doubt / max(doubt.max(), 1e-9) + 1e-4).astype(np.float32)


def _similarities(corpus: Corpus, rows: Ints, n_columns: int) -> Floats:
    """From 0 to 1, between each of `rows` and the first `n_columns` of them."""
    lines = Corpus(corpus.table[rows], np.arange(len(rows) + 1))
    frame = FeatureFrame.of(lines, Lexicon())
    wording = feature_vectors(frame, (*FORM, *WORDS, "s"))
    found: Floats = (wording @ wording[:n_columns].T).toarray()
    if is_english(frame):
        vectors = built_in_vectors(lines, frame)
        found = (found + np.exp(4 * (vectors @ vectors[:n_columns].T - 1))) / 2
    return found


def _covering(similar: Floats, covered: Floats, worth: Floats, n: int) -> list[int]:
    """Greedy facility location: each next line is like the most worth that no earlier line is like."""
    heap = [(-np.inf, line) for line in range(len(worth))]
    chosen: list[int] = []
    while heap and len(chosen) < n:
        line = heapq.heappop(heap)[1]
        entry = -float((np.maximum(similar[line] - covered, 0) @ worth) ** _TYPICAL * worth[line]), line
        if heap and entry > heap[0]:  # Gains only fall, so the others' stale ones are upper bounds.
            heapq.heappush(heap, entry)
        else:
            chosen.append(line)
            covered = np.maximum(covered, similar[line])
    return chosen


def teaching_order(corpus: Corpus, prediction: Prediction | None, is_waiting: Bools) -> Ints:
    """The waiting rows, the most instructive first. `corpus` has the acts so far, and `prediction` probabilities."""
    waiting, coded = is_waiting.nonzero()[0], corpus.table["act"].is_not_null().arg_true().to_numpy()
    if not len(waiting):
        return waiting
    random, worth = np.random.default_rng(len(coded)), _worth(corpus, prediction)
    waiting = waiting[(random.exponential(size=len(waiting)) / worth[waiting]).argsort(kind="stable")]
    pool = waiting[:_POOL]
    similar = _similarities(corpus, np.concatenate([pool, random.permutation(coded)[:_POOL]]), len(pool))
    chosen = _covering(similar, _CODED * similar[len(pool) :].max(0, initial=0), worth[pool], _N_CHOSEN)
    return np.concatenate([pool[chosen], np.delete(waiting, chosen)])
