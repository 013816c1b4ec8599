"""Paired tests of two systems' answers, by dialogue."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from dialact.corpus import Bools, Corpus, Floats, Ints
from dialact.metrics.bootstrap import bounds, resampled_means, resampled_sums, resampling_units
from dialact.metrics.matching import are_right

_N_FLIPS = 9999
_BLOCK = 2_000_000


@dataclass(frozen=True)
class Difference:
    """One system's accuracy less another's, on the same utterances. With several codes, its macro-F1."""

    difference: float
    interval: tuple[float, float]
    p_value: float
    """Two-sided, from swapping the two systems' answers in random sets of dialogues."""


def _p_value(statistic: Callable[[Floats], Floats], totals: Floats, swaps: Floats) -> float:
    """A permutation test, which is exact if few dialogues differ. Swapping one adds its row of `swaps` to `totals`."""
    swaps, least = swaps[swaps.any(1)], abs(statistic(totals)) - 1e-12

    def n_as_far(flips: Ints) -> int:
        return int((np.abs(statistic(totals + flips @ swaps)) >= least).sum())

    if (n_ways := 1 << len(swaps)) <= _N_FLIPS:
        return n_as_far(np.arange(n_ways)[:, None] >> np.arange(len(swaps)) & 1) / n_ways
    (swaps, counts), rng = np.unique(swaps, axis=0, return_counts=True), np.random.default_rng(0)
    step = max(_BLOCK // len(swaps), 1)
    flips = (rng.binomial(counts, 0.5, (min(step, _N_FLIPS - at), len(swaps))) for at in range(0, _N_FLIPS, step))
    return (sum(map(n_as_far, flips)) + 1) / (_N_FLIPS + 1)


def paired_test(corpus: Corpus, right: Bools, other_right: Bools) -> Difference:
    """`right` and `other_right` are row for row with the corpus. Uncoded rows do not count."""
    coded = corpus.table["act"].is_not_null().to_numpy()
    gains, units = right[coded].astype(np.float64) - other_right[coded], resampling_units(corpus, coded)[0]
    (low, high), sums = bounds(resampled_means(gains, units)).tolist(), np.bincount(units, gains)[:, None]
    return Difference(float(gains.mean()), (low, high), _p_value(lambda total: total[..., 0], sums.sum(0), -2.0 * sums))


def _paired_f1_test(corpus: Corpus, labels: pl.Series, other: pl.Series) -> Difference:
    coded, names = corpus.table["act"].is_not_null().to_numpy(), list(corpus.act_counts)
    units, has = resampling_units(corpus, coded)[0], corpus.code_matrix(names)[coded]

    def by_unit(answers: pl.Series) -> Floats:
        """The numerators of the codes' F1, then the denominators."""
        gets = corpus.with_acts(answers).code_matrix(names)[coded]
        return np.column_stack(
            [np.bincount(units, terms) for terms in (*(2.0 * (has & gets)).T, *(1.0 * has + gets).T)]
        )

    def gain(sums: Floats) -> Floats:
        hits, sizes, other_hits, other_sizes = np.split(sums, 4, -1)
        return (hits / np.maximum(sizes, 1) - other_hits / np.maximum(other_sizes, 1)).mean(-1)

    one, two = by_unit(labels), by_unit(other)
    both, swaps = np.hstack([one, two]), np.hstack([two - one, one - two])
    low, high = bounds(gain(resampled_sums(both))).tolist()
    return Difference(float(gain(both.sum(0))), (low, high), _p_value(gain, both.sum(0), swaps))


def difference(corpus: Corpus, labels: pl.Series, other: pl.Series) -> Difference:
    """Of two systems' answers. Exact sets would favour a system that leaves rare codes out, so F1 judges those."""
    if corpus.several:
        return _paired_f1_test(corpus, labels, other)
    return paired_test(corpus, are_right(corpus, labels), are_right(corpus, other))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values adjusted for testing all of them (Holm 1979)."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[order.argsort()].tolist()
