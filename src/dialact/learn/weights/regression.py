"""Sparse weights for instances, and choosing their L1 penalty and stopping point on held-out rows."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from dialact.corpus import Floats, Ints
from dialact.learn.instance_index import InstanceIndex
from dialact.learn.lanes import WIDTH
from dialact.learn.weights import weight_kernels as kernels
from dialact.learn.weights.pruning import Fit, is_few, needed_share, rounds

# These were set by cross-validation on the training and development data of six corpora.
_SMALLEST_WEIGHT = 0.04
_TWINS_FROM = 15
"""Instances that share this many rows and have no others are taken to say the same thing."""
MAX_CELLS = 1 << 26
"""Instances times acts. Past this only the commonest instances are kept, which holds a fit to 1 GB."""
_PENALTIES = (0.75, 1.5, 3.0, 6.0, 12.0, 24.0)
_SAME_LOSS = 0.003
"""Held-out losses within this share of each other count as equal, and the smaller model wins."""
_GAIN_GIVEN_UP = 0.0075
_MIN_EPOCHS, _MAX_EPOCHS = 3, 12
_MAX_STEPS = 2_000_000
"""Rows times epochs, past which a large corpus gets fewer epochs."""
_SCALES = np.geomspace(0.25, 4, 49)
_JUDGED = 20_000
"""The most held-out rows that a loss is measured on."""


class Schedule(NamedTuple):
    rate: float
    margin: float
    by_association: bool
    """Scale each weight's rate by `set_rates`. That misleads once the base scores already hold the association."""


FIRST_PASS, CORRECTING_PASS = Schedule(0.05, 1.0, True), Schedule(0.014, 0.3, False)
_MASKED, _MASKED_L1, _MASKED_EPOCHS = Schedule(0.3, 0.0, False), 0.1, 2
FROZEN = 1e-12
"""A learning rate that holds a weight at 0. FTRL divides by the rate."""


class Hyperparameters(NamedTuple):
    penalty: float
    n_epochs: int


_REFIT = Hyperparameters(3.0, 6)
"""For the instances that survive a round of pruning."""
_SHRINK = 8
_REFIT_EPOCHS, _REFIT_RATE = 4, 1.4
"""For the weights that survive one."""


def padded(scores: Floats) -> Floats:
    """Scores widened to whole lanes with acts that never win."""
    return np.pad(np.asarray(scores, np.float32), ((0, 0), (0, -scores.shape[1] % WIDTH)), constant_values=-1e4)


def judged_rows(rows: Ints) -> Ints:
    return rows[:: len(rows) // _JUDGED + 1]


def calibrate(scores: Floats, gold: Ints) -> tuple[float, float]:
    """Temperature scaling: the inverse temperature that gives the lowest log loss, and that loss."""
    step = len(gold) // _JUDGED + 1
    scores, gold = scores[::step], gold[::step]
    scores = np.ascontiguousarray((scores - scores.max(1, keepdims=True)).T)
    correct = float(scores[gold, np.arange(len(gold))].mean(dtype=np.float64))

    @cache
    def loss(i: int) -> float:
        odds = np.exp(np.maximum(scores * np.float32(_SCALES[i]), -30))
        return round(float(np.log(odds.sum(0)).mean(dtype=np.float64) - _SCALES[i] * correct), 5)

    best = bisect_left(range(len(_SCALES) - 1), True, key=lambda i: loss(i + 1) >= loss(i))
    return float(_SCALES[best]), loss(best)


@dataclass(frozen=True)
class Regression:
    starts: Ints
    ids: Ints
    instances: Ints
    """Each id's number in the index. Ids run from the commonest, which keeps the busy weights together."""
    counts: Ints
    """How many coded rows have each id."""
    gold: Ints
    base: Floats
    """The scores that the weights add to, padded."""
    n_acts: int
    schedule: Schedule
    seed: int
    max_rules: int | None = None
    only_acts: Ints | None = None
    """If given, each id has a weight for this act alone, and never a negative one."""
    max_weights: int | None = None
    worth: Floats | None = None
    """For each id, what its gains count for when few weights are chosen."""
    rates: Floats | None = None
    """If given, each weight's factor on the learning rate."""

    @classmethod
    def over(
        cls, index: InstanceIndex, gold: Ints, base: Floats, schedule: Schedule, seed: int, max_rules: int | None,
        only_acts: Ints | None = None,
    ) -> "Regression":  # fmt: skip
        """Instances whose entry in `only_acts` is -1 take no part."""
        wide = padded(base)
        instances = (-index.counts).argsort(kind="stable")
        instances = instances if only_acts is None else instances[only_acts[instances] >= 0]
        instances = instances[: MAX_CELLS // wide.shape[1]]
        starts, ids = gather(index.starts, index.ids, len(index), instances)
        counts, gold = index.counts[instances], gold.astype(np.int32)
        only_acts = None if only_acts is None else only_acts[instances]
        return cls(starts, ids, instances, counts, gold, wide, base.shape[1], schedule, seed, max_rules, only_acts)

    def scores(self, weights: Floats, rows: Ints) -> Floats:
        scores = self.base.take(rows, 0)
        kernels.add_scores(rows, self.starts, self.ids, weights, scores)
        return scores[:, : self.n_acts]

    def _epochs(self, rows: Ints, penalty: float) -> Iterator[tuple[Floats, Floats]]:
        """The weights and the optimiser's memory after each pass over `rows`. Both change in place."""
        weights = aligned_zeros(len(self.instances), self.base.shape[1])
        memory = aligned_zeros(len(weights), weights.shape[1] // WIDTH, 3, WIDTH)
        memory[:, :, kernels.RATE] = 1 if self.only_acts is None else FROZEN
        if self.only_acts is not None:
            memory[np.arange(len(weights)), self.only_acts // WIDTH, kernels.RATE, self.only_acts % WIDTH] = 1
        elif self.rates is not None:
            memory[:, :, kernels.RATE] = self.rates.reshape(len(weights), memory.shape[1], WIDTH)
        elif self.schedule.by_association:
            prior = np.bincount(self.gold[rows], minlength=self.n_acts) + 1.0
            kernels.set_rates(rows, self.starts, self.ids, self.gold, prior / prior.sum(), weights, memory)
        rate, margin, _ = self.schedule
        rate *= max(penalty / 3, 1) ** 0.4  # A stronger penalty leaves fewer weights, so each must move further.
        random, l1 = np.random.default_rng(self.seed), (penalty if self.only_acts is None else np.inf, penalty)
        while True:
            order = random.permutation(rows)
            kernels.descend(order, self.starts, self.ids, self.gold, self.base, weights, memory, rate, *l1, margin)
            yield weights, memory

    def _fit_all(self, rows: Ints, setting: Hyperparameters) -> Fit:
        weights, memory = next(islice(self._epochs(rows, setting.penalty), setting.n_epochs - 1, None))
        merge_twins(weights, self.counts)
        used = np.flatnonzero(weights.any(1))
        weights[used] *= np.abs(weights[used]) >= _SMALLEST_WEIGHT
        return Fit.of(weights, memory, kernels.ROOT_N, kernels.RATE)

    def _refit(self, rows: Ints, kept: Ints, setting: Hyperparameters, rates: Floats | None = None) -> Fit:
        """A fit of the ascending instances `kept` alone."""
        starts, ids = gather(self.starts[None], self.ids, len(self.instances), kept)
        smaller = replace(self, starts=starts, ids=ids, counts=self.counts[kept], instances=kept, rates=rates)
        fit, weights = smaller._fit_all(rows, setting), np.zeros((len(self.instances), self.base.shape[1]), np.float32)
        weights[kept], (at, acts) = fit.weights, np.divmod(fit.cells, weights.shape[1])
        return fit._replace(weights=weights, cells=kept[at] * weights.shape[1] + acts)

    def fit(self, rows: Ints, setting: Hyperparameters) -> Fit:
        """With `max_rules`, the instances of least effect go in rounds, and the rest are fitted again each time."""
        if self.max_rules is None:
            return self._fit_all(rows, setting)
        # The first fit can be short, unless it is small enough to be the last.
        fit = self._fit_all(rows, setting._replace(n_epochs=_MIN_EPOCHS))
        if setting.n_epochs != _MIN_EPOCHS and len(fit.ranked()) <= self.max_rules:
            fit = self._fit_all(rows, setting)
        while (n_used := len(ranked := fit.ranked())) > self.max_rules:
            n_kept = self.max_rules if n_used < 3 * self.max_rules + 3 else max(2 * self.max_rules, n_used // _SHRINK)
            # A round that only picks the next one's instances can be short.
            refit = _REFIT if n_kept == self.max_rules else _REFIT._replace(n_epochs=2)
            fit = self._refit(rows, np.sort(ranked[:n_kept]), refit)
        return fit

    def _pruned(self, fit: Fit, rows: Ints, share: float, setting: Hyperparameters) -> Fit:
        """The strongest weights, fitted again. The fewer they are, the faster they must learn."""
        sizes = list(rounds(len(fit.cells), share, self.max_weights))
        for number, size in enumerate(sizes, 1):
            at, acts = np.divmod(fit.cells[:size], fit.weights.shape[1])
            kept, at = np.unique(at, return_inverse=True)
            rates = np.full((len(kept), fit.weights.shape[1]), FROZEN, np.float32)
            rates[at, acts] = fit.rates[:size] * (_REFIT_RATE if number == 1 else 1)
            last = Hyperparameters(setting.penalty / 2, max(_REFIT_EPOCHS, setting.n_epochs - 2))
            fit = self._refit(rows, kept, last if number == len(sizes) else setting._replace(n_epochs=2), rates)
        return fit

    def _trial(self, rows: Ints, held: Ints, penalty: float) -> tuple[float, Hyperparameters]:
        """The lowest held-out loss at this penalty, and the epoch that reached it."""
        best, most = (np.inf, Hyperparameters(penalty, 0)), min(max(_MAX_STEPS // len(rows), _MIN_EPOCHS), _MAX_EPOCHS)
        for n_epochs, (weights, _) in enumerate(islice(self._epochs(rows, penalty), most), 1):
            if n_epochs >= _MIN_EPOCHS:
                loss = calibrate(self.scores(weights, held), self.gold[held])[1]
                if loss > best[0] * (1 - _SAME_LOSS / 2):
                    break
                best = loss, Hyperparameters(penalty, n_epochs)
        return best

    def tune(self, rows: Ints, held: Ints) -> Hyperparameters:
        """From the middle penalty, try stronger ones while the loss holds, or else weaker ones while it falls."""
        held, middle = judged_rows(held), _PENALTIES.index(3.0)
        lowest, chosen = self._trial(rows, held, _PENALTIES[middle])
        for penalty in _PENALTIES[middle + 1 :]:
            loss, setting = self._trial(rows, held, penalty)
            if loss > lowest * (1 + _SAME_LOSS):
                break
            lowest, chosen = min(loss, lowest), setting
        for penalty in _PENALTIES[middle - 1 :: -1] if chosen.penalty == _PENALTIES[middle] else ():
            loss, setting = self._trial(rows, held, penalty)
            if lowest <= loss * (1 + _SAME_LOSS):
                break
            lowest, chosen = loss, setting
        return chosen

    def _needed_share(self, fit: Fit, held: Ints) -> float:
        held = judged_rows(held)
        return needed_share(
            fit, lambda weights: calibrate(self.scores(weights, held), self.gold[held])[1], len(held), _GAIN_GIVEN_UP
        )

    @property
    def selects(self) -> bool:
        return is_few(self.max_weights, int(np.count_nonzero(self.gold >= 0)))

    def _lean_fit(self, rows: Ints, setting: Hyperparameters, share: float | None, held: Ints) -> tuple[Fit, float]:
        if self.selects:
            from dialact.learn.weights.selection import select  # SciPy is slow to load.

            targets = np.eye(self.n_acts, dtype=np.float32)
            return select(self, rows, lambda sample: targets[self.gold[sample]], exclusive=True), 1.0
        fit = self.fit(rows, setting)
        share = share or (self._needed_share(fit, held) if len(held) and self.max_rules is None else 1.0)
        return self._pruned(fit, rows, share, setting), share

    def cross_fit(
        self, rows: Ints, folds: Sequence[Ints], setting: Hyperparameters, golds: Sequence[Ints] = ()
    ) -> tuple[Fit, Floats]:
        """A fit on `rows` without its useless tail, and each row's scores from a like fit without the row's fold.

        `golds` are labels for the fit without each fold, where `gold` owes something to that fold.
        """
        scores, share = self.base[:, : self.n_acts].copy(), None
        for k, held in enumerate(folds):
            blind = replace(self, gold=golds[k]) if golds else self
            fit, share = blind._lean_fit(np.concatenate([*folds[:k], *folds[k + 1 :]]), setting, share, held)
            for block in np.array_split(held, len(held) // _JUDGED + 1):
                scores[block] = self.scores(fit.weights, block)
        fit = self._lean_fit(rows, setting, share, rows[:0])[0]
        others = np.setdiff1d(np.arange(len(scores)), rows if folds else [], assume_unique=True)
        scores[others] = self.scores(fit.weights, others)
        return fit, scores


def fit_one_act_weights(index: InstanceIndex, gold: Ints, acts: Ints, n_acts: int) -> Floats:
    """For each instance a weight of 0 or more, towards its act in `acts`, which is -1 for none."""
    regression = Regression.over(index, gold, np.zeros((len(gold), n_acts), np.float32), _MASKED, 0, None, acts)
    fitted, _ = next(islice(regression._epochs(np.flatnonzero(gold >= 0), _MASKED_L1), _MASKED_EPOCHS - 1, None))
    weights = np.zeros(len(index))
    weights[regression.instances] = fitted.max(1)
    return weights


def aligned_zeros(*shape: int) -> Floats:
    """An array that starts on a cache line, so that no lane lies across two."""
    spare = np.zeros(math.prod(shape) + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)


def merge_twins(weights: Floats, counts: Ints) -> None:
    """Instances with the same rows have the very same weights. Give their sum to the first of them."""
    used = np.flatnonzero(weights[: np.count_nonzero(counts >= _TWINS_FROM)].any(1))
    as_bytes = weights[used].view(f"V{weights.shape[1] * weights.itemsize}").ravel()
    _, first, n_twins = np.unique(as_bytes, return_index=True, return_counts=True)
    sums = weights[used[first]] * n_twins[:, None]
    weights[used] = 0
    weights[used[first]] = sums


def gather(shape_starts: Ints, shape_ids: Ints, n_ids: int, kept: Ints) -> tuple[Ints, Ints]:
    new_id = np.full(n_ids, -1, np.int32)
    new_id[kept] = np.arange(len(kept))
    starts, ids = np.zeros(shape_starts.shape[1], np.int64), np.empty(len(shape_ids) + 1, np.int32)
    kernels.by_row(shape_starts, shape_ids, new_id, starts, ids)
    return starts, ids[: starts[-1]]
