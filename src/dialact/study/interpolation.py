"""Conditional probabilities smoothed by deleted interpolation (Jelinek and Mercer 1980)."""

from collections.abc import Sequence

import numpy as np

from dialact.corpus import Floats, Ints
from dialact.features.keys import STEP, Keys, KeyTable
from dialact.metrics.odds import sigmoid

_N_BUCKETS = 24
_N_ITERATIONS = 25


def joint(*columns: Ints) -> Keys:
    """One well-mixed key for each row of the columns."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        keys += column.astype(np.uint64, copy=False)
        keys += np.uint64(1)
        keys *= np.uint64(STEP)
        keys ^= keys >> np.uint64(29)
    return keys


class _Tally:
    def __init__(self, keys: Keys) -> None:
        distinct, self._counts = np.unique(keys, return_counts=True)
        self._table = KeyTable(distinct)

    def seen(self, keys: Keys) -> tuple[Ints, Ints]:
        """Which of the keys were seen, and how often."""
        found, positions = self._table.find(keys)
        return found, self._counts.take(positions)

    def __getitem__(self, keys: Keys) -> Floats:
        counts, (found, n_times) = np.zeros(len(keys)), self.seen(keys)
        counts[found] = n_times
        return counts


def _estimate(n_events: Floats, n_contexts: Floats | Ints) -> tuple[Floats, Ints]:
    """Relative frequencies, and buckets of contexts that were seen about as often. Bucket 0 was never seen."""
    return n_events / np.maximum(n_contexts, 1), np.minimum(np.frexp(n_contexts)[1], _N_BUCKETS - 1, dtype=np.intp)


class Interpolated:
    """P(event | contexts), where `contexts` run from the most general to the most specific.

    Each context's relative frequency is mixed with the estimate from the contexts before it, down to a uniform one.
    The mixing weights maximise the likelihood of each of `parts` under the counts of the other parts.
    """

    def __init__(self, events: Ints, contexts: Sequence[Keys], parts: Ints, n_events: int) -> None:
        self._uniform = 1 / n_events
        self._tallies: list[tuple[_Tally, _Tally]] = []
        deleted = []
        for context in contexts:
            keys = joint(context, events), context
            self._tallies.append((_Tally(keys[0]), _Tally(keys[1])))
            inside = [joint(key, parts) for key in keys]
            counts = [tally[key] - _Tally(part)[part] for tally, key, part in zip(self._tallies[-1], keys, inside)]
            deleted.append(_estimate(*counts))
        # Cases with the same estimates are worked on once.
        alike = joint(
            *(column for frequencies, buckets in deleted for column in (frequencies.view(np.uint64), buckets))
        )
        _, firsts, n_cases = np.unique(alike, return_index=True, return_counts=True)
        deleted = [(frequencies.take(firsts), buckets.take(firsts)) for frequencies, buckets in deleted]
        self.weights = np.full((len(contexts), _N_BUCKETS), 0.5)
        self.weights[:, 0] = 0
        # Expectation-maximisation creeps where two contexts say much the same. So only its direction is taken, with
        # steps in log odds that grow while the direction holds.
        log_odds, steps, last = (
            np.zeros_like(self.weights),
            np.full_like(self.weights, 0.5),
            np.zeros_like(self.weights),
        )
        for _ in range(_N_ITERATIONS):
            direction = np.sign(self._reestimated(deleted, n_cases) - self.weights)
            steps *= np.where(direction * last < 0, 0.5, 1.2)
            log_odds, last = log_odds + direction * np.minimum(steps, 1), direction
            self.weights[:, 1:] = sigmoid(log_odds[:, 1:])

    def _mixtures(self, estimates: Sequence[tuple[Floats, Ints]]) -> list[Floats]:
        mixtures = [np.full(len(estimates[0][0]), self._uniform)]
        for weights, (frequencies, buckets) in zip(self.weights, estimates):
            mixtures.append(mixtures[-1] + weights.take(buckets) * (frequencies - mixtures[-1]))
        return mixtures[1:]

    def _reestimated(self, estimates: Sequence[tuple[Floats, Ints]], n_cases: Ints) -> Floats:
        """One step of expectation-maximisation. A Jeffreys prior keeps a weight off 0 and 1."""
        mixtures = self._mixtures(estimates)
        passed_down, better = n_cases / mixtures[-1], []
        for weights, (frequencies, buckets), mixture in reversed(list(zip(self.weights, estimates, mixtures))):
            weight = weights.take(buckets)
            used = np.bincount(buckets, passed_down * weight * frequencies, _N_BUCKETS)
            reached = np.bincount(buckets, passed_down * mixture, _N_BUCKETS)
            better.append((used + 0.5) / (reached + 1))
            passed_down = passed_down * (1 - weight)
        return np.array(better[::-1])

    def probability(self, events: Ints, contexts: Sequence[Keys], by_first: Floats | None = None) -> Floats:
        """`by_first`, the probabilities from the most general context alone, can take that context's place."""
        first, mixture = (0, np.full(len(events), self._uniform)) if by_first is None else (1, by_first.copy())
        for weights, (both, alone), keys in zip(self.weights[first:], self._tallies[first:], contexts):
            at, n_contexts = alone.seen(keys)  # Any other context has no weight.
            frequencies, buckets = _estimate(both[joint(keys.take(at), events.take(at))], n_contexts)
            earlier = mixture.take(at)
            mixture[at] = earlier + weights.take(buckets) * (frequencies - earlier)
        return mixture
