"""Logistic regression for several codes at once, and each code's calibration and threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dialact.corpus import Bools, Floats, Ints
from dialact.learn.instance_index import InstanceIndex
from dialact.learn.lanes import WIDTH
from dialact.learn.weights import weight_kernels as kernels
from dialact.learn.weights.pruning import Fit, is_few, needed_share, rounds
from dialact.learn.weights.regression import FROZEN, MAX_CELLS, aligned_zeros, gather, merge_twins, padded
from dialact.metrics.odds import sigmoid

# These were set by cross-validation on CaSiNo's training and development data.
_RATE, _L1, _MARGIN, _EPOCHS, _MIN_EPOCHS = 0.05, 2.0, 1.0, 8, 3
_SMOOTHING = 0.7
"""The Beta prior of an instance's share of a code has the code's own share as its mean, and this many successes."""
_AGAINST = 0.4
"""How fast evidence against a code is learned, beside evidence for it."""
_SMALLEST_WEIGHT = 0.03
_LEAST_LIFT = 1.5
_MAX_STEPS, _JUDGED = 400_000, 3_000
_REFIT_RATE, _REFIT_L1, _GAIN_GIVEN_UP = 2, 1.0, 0.04


@dataclass(frozen=True)
class OneVsRest:
    starts: Ints
    ids: Ints
    instances: Ints
    """Each id's number in the index."""
    counts: Ints
    targets: Floats
    """For each row and code, from 0 to 1. Padded, as `base` is."""
    base: Floats
    n_codes: int
    seed: int
    max_weights: int | None
    worth: Floats | None = None

    @classmethod
    def over(
        cls, index: InstanceIndex, targets: Floats, base: Floats, seed: int, max_weights: int | None
    ) -> "OneVsRest":
        wide = padded(base)
        instances = (-index.counts).argsort(kind="stable")[: MAX_CELLS // wide.shape[1]]
        rows = gather(index.starts, index.ids, len(index), instances)
        return cls(
            *rows, instances, index.counts[instances], padded(targets).clip(0), wide, base.shape[1], seed, max_weights
        )

    def _rates(self, rows: Ints) -> Floats:
        """The more an instance shifts a code's log odds, the faster its weight learns (Wang and Manning 2012)."""
        hits, totals = (
            aligned_zeros(len(self.instances), self.base.shape[1]),
            np.zeros((len(self.instances), 1), np.float32),
        )
        kernels.count_targets(rows, self.starts, self.ids, self.targets, hits, totals)
        prior = (self.targets[rows].sum(0) + 0.5) / (len(rows) + 1)
        odds = (1 - prior) / prior
        shifts = np.log((hits + _SMOOTHING) / (np.maximum(totals - hits, 0) + _SMOOTHING * odds) * odds)
        return np.maximum(shifts, -_AGAINST * shifts) + 0.05

    def _descend(self, rows: Ints, rates: Floats, penalty: float) -> Fit:
        weights = aligned_zeros(*rates.shape)
        memory = aligned_zeros(len(rates), rates.shape[1] // WIDTH, 3, WIDTH)
        memory[:, :, kernels.RATE] = rates.reshape(len(rates), -1, WIDTH)
        random = np.random.default_rng(self.seed)
        for _ in range(min(max(_MAX_STEPS // len(rows), _MIN_EPOCHS), _EPOCHS)):
            kernels.descend_one_vs_rest(
                random.permutation(rows), self.starts, self.ids, self.targets, self.base, weights, memory, _RATE,
                penalty, _MARGIN,
            )  # fmt: skip
        weights *= np.abs(weights) >= _SMALLEST_WEIGHT
        merge_twins(weights, self.counts)
        return Fit.of(weights, memory, kernels.ROOT_N, kernels.RATE)

    def fit(self, rows: Ints) -> Fit:
        return self._descend(rows, self._rates(rows), _L1 * min(len(rows) / 200, 1))

    def _loss(self, weights: Floats, held: Ints) -> float:
        return calibrated_loss(self.scores(weights, held), self.targets[held, : self.n_codes] > 0.5)

    def _lean_fit(self, rows: Ints, share: float | None, held: Ints) -> tuple[Fit, float]:
        if is_few(self.max_weights, int(self.counts.max(initial=0))):
            from dialact.learn.weights.selection import select  # SciPy is slow to load.

            return select(self, rows, lambda sample: self.targets[sample, : self.n_codes], exclusive=False), 1.0
        fit, held = self.fit(rows), held[:: len(held) // _JUDGED + 1]
        share = share or (
            needed_share(fit, lambda weights: self._loss(weights, held), len(held), _GAIN_GIVEN_UP)
            if len(held)
            else 1.0
        )
        for number, size in enumerate(rounds(len(fit.cells), share, self.max_weights)):
            rates = np.full(fit.weights.shape, FROZEN, np.float32)
            rates.flat[fit.cells[:size]] = fit.rates[:size] * (1 if number else _REFIT_RATE)
            fit = self._descend(rows, rates, _REFIT_L1 * min(len(rows) / 200, 1))
        return fit, share

    def scores(self, weights: Floats, rows: Ints) -> Floats:
        scores = self.base.take(rows, 0)
        kernels.add_scores(rows, self.starts, self.ids, weights, scores)
        return scores[:, : self.n_codes]

    def cross_fit(self, rows: Ints, folds: Sequence[Ints], targets: Sequence[Floats] = ()) -> tuple[Fit, Floats]:
        """A fit on `rows` without its useless tail, and each row's scores from a like fit without the row's fold.

        `targets` are for the fit without each fold, where the others owe something to that fold.
        """
        held_out, share = [], None
        for k, held in enumerate(folds):
            blind = replace(self, targets=padded(targets[k]).clip(0)) if targets else self
            fit, share = blind._lean_fit(np.setdiff1d(rows, held, assume_unique=True), share, held)
            held_out.append(self.scores(fit.weights, held))
        fit = self._lean_fit(rows, share, rows[:0])[0]
        scores = self.scores(fit.weights, np.arange(len(self.base)))
        for held, own in zip(folds, held_out):
            scores[held] = own
        return fit, scores


def platt(scores: Floats, truth: Bools) -> tuple[Floats, Floats]:
    """For each column, the slope and intercept that calibrate its log odds (Platt 1999), by Newton's method.

    A Gaussian prior at no change keeps a code with a few examples from being fitted to them.
    """
    x, precision = scores.astype(np.float64), np.array([4.0, 0.25])
    centre = x.mean(0)
    x, start = x - centre, np.stack([np.ones_like(centre), centre], 1)
    fitted = start.copy()
    for _ in range(25):
        chances = sigmoid(fitted[:, 0] * x + fitted[:, 1])
        errors, spread = chances - truth, chances * (1 - chances)
        gradient = np.stack([(errors * x).sum(0), errors.sum(0)], 1) + precision * (fitted - start)
        cross = (spread * x).sum(0)
        hessian = np.array([[(spread * x * x).sum(0), cross], [cross, spread.sum(0)]]).transpose(2, 0, 1)
        step = np.linalg.solve(hessian + np.diag(precision), gradient[:, :, None])[:, :, 0]
        fitted -= step / np.maximum(np.abs(step).max(1, keepdims=True), 1)
        if np.abs(step).max() < 1e-4:
            break
    slopes = np.maximum(fitted[:, 0], 0.05)
    return slopes, fitted[:, 1] - slopes * centre


def calibrated_loss(scores: Floats, truth: Bools) -> float:
    """A row's mean log loss, over all its codes, after Platt scaling."""
    slopes, shifts = platt(scores, truth)
    return float(np.logaddexp(0, (slopes * scores + shifts) * (1 - 2 * truth)).sum(1).mean())


def best_thresholds(chances: Floats, truth: Bools) -> Floats:
    """For calibrated chances, F1 is highest at half of the best F1 (Lipton, Elkan and Naryanaswamy 2014).

    That is far steadier than the threshold which happened to do best. But a model that knows nothing of a code gets
    its best F1 by giving it to every line, so a chance under a half must also have `_LEAST_LIFT` times the prior odds.
    """
    hits = np.take_along_axis(truth, (-chances).argsort(0, kind="stable"), 0).cumsum(0)
    best = (2 * hits / (np.arange(1, len(hits) + 1)[:, None] + hits[-1])).max(0)
    least = _LEAST_LIFT * hits[-1] / (len(hits) + (_LEAST_LIFT - 1) * hits[-1])
    return np.where(hits[-1] > 1, np.maximum(best / 2, least).clip(0.05, 0.5), 0.5).round(3)
