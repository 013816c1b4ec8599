"""Where the study stands: how accurate the model is, how accurate the data are, and how much is left to check."""

from typing import Literal, NamedTuple

import numpy as np

from dialact.corpus import Bools, Floats, Ints
from dialact.metrics.odds import sigmoid
from dialact.metrics.scores import wilson_interval
from dialact.web.review.ledger import Ledger
from dialact.web.review.session import Session

FEWEST = 20
"""Checked lines that an estimate for the whole data needs."""
_N_DRAWS = 1000
_N_BINS = 100
_LEVELS, _SLOPES = (grid.ravel() for grid in np.meshgrid(np.linspace(-4, 6, 101), np.linspace(0, 2.5, 26)))


class Evidence(NamedTuple):
    """Lines whose codes the model has not learned from, and that were not chosen for being hard."""

    basis: Literal["sample", "file"]
    rows: Ints
    is_right: Bools
    weights: Floats
    """Each group counts by its size. The sum is Kish's effective sample size."""

    @property
    def accuracy(self) -> float:
        return float(np.average(self.is_right, weights=self.weights))

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(float(self.weights @ self.is_right), float(self.weights.sum()))  # type: ignore[arg-type]


def has_learned_file(session: Session) -> bool:
    return session.suggestions.has_seen_codes or session.is_retrained


def _in_sample(ledger: Ledger) -> tuple[Ints, Floats]:
    rows = np.flatnonzero(ledger.is_counted)
    groups = ledger.sample.groups[rows]
    return rows, ledger.sample.group_sizes[groups] / np.bincount(groups)[groups]


def _in_file(session: Session) -> tuple[Ints, Floats]:
    """An earlier review's random lines, or else the coded lines that no review chose for being doubtful."""
    ledger = session.ledger
    is_fair = ledger.is_coded & ~ledger.is_skipped & (not session.suggestions.has_seen_codes)
    if len(rows := np.flatnonzero(is_fair & ledger.was_random & (ledger.earlier_chance > 0))):
        return rows, 1 / ledger.earlier_chance[rows]
    rows = np.flatnonzero(is_fair & ~ledger.is_locked & (not session.is_retrained))
    return rows, np.ones(len(rows))


def evidence(session: Session) -> Evidence | None:
    """The random sample; or while that is small, the file's codes. The caller holds the lock."""
    drawn, coded = _in_sample(session.ledger), _in_file(session)
    is_sample = len(drawn[0]) >= min(FEWEST, len(coded[0]))
    rows, weights = drawn if is_sample else coded
    if not len(rows) or not session.suggestions.has_model:
        return None
    is_right = session.ledger.known_acts().gather(rows).eq_missing(session.suggested.gather(rows)).to_numpy()
    return Evidence("sample" if is_sample else "file", rows, is_right, weights * weights.sum() / (weights @ weights))


class Range(NamedTuple):
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float


class Outlook(NamedTuple):
    accuracy: Range
    """Of all lines, if people's codes are right."""
    n_more: Range
    """The lines to check, least confident first, to reach the target."""


def _bins(confidence: Floats) -> Ints:
    return np.minimum((confidence * _N_BINS).astype(np.int64), _N_BINS - 1)


def outlook(
    confidence: Floats, is_right: Bools, weights: Floats, unchecked: Floats, n_lines: int, target: float
) -> Outlook:
    """From checked lines' `confidence` and the confidence of the `unchecked` ones, among `n_lines` in all.

    The unchecked lines are easier than random ones once the doubtful are checked. So the chance of being right is
    fitted to the confidence (Platt scaling, with a posterior on a grid), and errors are drawn from it.
    """
    middles = (np.arange(_N_BINS) + 0.5) / _N_BINS
    logits = np.log(middles / (1 - middles))
    bins = _bins(confidence)
    chances = sigmoid(_LEVELS[:, None] + _SLOPES[:, None] * (logits - logits[bins].mean()))
    n_right, n_wrong = (np.bincount(bins, weights * side, _N_BINS) for side in (is_right, ~is_right))
    log_prior = -((_SLOPES - 1) ** 2) / (2 * 0.5**2) - _LEVELS**2 / (2 * 2.5**2)
    log_posterior = np.log(chances) @ n_right + np.log1p(-chances.clip(max=1 - 1e-12)) @ n_wrong + log_prior
    posterior, rng = np.exp(log_posterior - log_posterior.max()), np.random.default_rng(0)
    drawn = chances[rng.choice(len(posterior), _N_DRAWS, p=posterior / posterior.sum())]
    sizes = np.bincount(_bins(unchecked), minlength=_N_BINS)
    errors = rng.binomial(sizes, 1 - drawn)

    excess = errors.sum(1) - (1 - target) * n_lines
    to_mend = np.clip(excess[:, None] - (errors.cumsum(1) - errors), 0, errors)
    # A bin is checked whole unless the target is reached in it.
    is_passed = errors.cumsum(1) < excess[:, None]
    n_more = np.where(is_passed, sizes, sizes * to_mend / np.maximum(errors, 1)).sum(1)
    ranges = (
        Range(*np.quantile(draws, [0.5, 0.025, 0.975]).tolist()) for draws in (1 - errors.sum(1) / n_lines, n_more)
    )
    return Outlook(*ranges)
