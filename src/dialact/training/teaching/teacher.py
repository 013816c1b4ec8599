"""The teacher: kernel ridge regression, mixed with weighted rules by what held-out codes show.

It is fitted once without each fold, and once on all. Rules that are judged on a fold learn from the teacher that never
saw it, or their confidence would rest on codes that had reached them through the teacher.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve

from dialact.corpus import Floats, Ints
from dialact.learn.weights.one_vs_rest import OneVsRest, best_thresholds, calibrated_loss, platt
from dialact.learn.weights.regression import FIRST_PASS, Hyperparameters, Regression, calibrate
from dialact.metrics.odds import logit, sigmoid, softmax
from dialact.options.training import TrainOptions
from dialact.training.problem import TrainingData
from dialact.training.teaching.kernel import Kernel, blocks
from dialact.training.teaching.transitions import neighbours_evidence
from dialact.training.template_sets import reads_acts, templates_for
from dialact.training.weighted import index_of

MAX_KERNEL_ROWS = 4000
"""The time grows with the cube of this. Further coded lines reach the teacher through its weighted rules."""
_RIDGE = 0.27
"""As a share of a line's likeness to itself."""
_GAIN, _CODE_GAIN = 6.0, 2.0
"""These bring ridge regression's estimates to the scale of log odds."""
_RULES_SHARES, _CLEARLY = (0.18, 0.45, 0.7), 0.95
"""Held-out losses of a few lines are noisy, so the first share stays unless another cuts the loss to this part."""
_TRANSITIONS = 0.5
"""The kernel has seen the neighbours too, so their acts count for only this much."""
_RULES = Hyperparameters(1.5, 6)
_RARITY = 0.55
"""Taking the likeliest act leaves rare ones rarer still. This power of an act's rarity makes up for it."""
_N_SAMPLED, _ROUNDS, _SHARPEN, _OWN_SHARE = 800, 4, 4.0, 0.6
"""Of self-training, which helps an encoder with a codebook, and adds nothing to a few hundred coded lines."""


def _ridge_scores(kernel: Kernel, truth: Floats, fits: Sequence[Ints], rows: Ints, several: bool) -> list[Floats]:
    """For each of `fits`, what a regression on those rows gives `rows`. The last fit has the rows of all."""
    known, n_acts = fits[-1], truth.shape[1]
    if len(known) > MAX_KERNEL_ROWS:
        known = np.sort(np.random.default_rng(0).permutation(known)[:MAX_KERNEL_ROWS])

    gram = kernel.matrix(known, known)
    duals, means = np.zeros((len(known), len(fits), n_acts), np.float32), []
    for number, fit in enumerate(fits):
        at = np.isin(known, fit).nonzero()[0]
        means.append(mean := (truth[known[at]].sum(0) + 0.01) / (len(at) + 0.02))
        system = gram[np.ix_(at, at)] + _RIDGE * gram.diagonal().mean() * np.eye(len(at))
        duals[at, number] = solve(system, truth[known[at]] - mean, assume_a="pos")
    found = np.concatenate([kernel(block, known) @ duals.reshape(len(known), -1) for block in blocks(rows)])
    return [
        logit(mean) + _CODE_GAIN * shift / np.sqrt(mean * (1 - mean)) if several else _GAIN * (shift + mean)
        for shift, mean in zip(np.split(found, len(fits), 1), means)
    ]


def _self_trained(
    kernel: Kernel, truth: Floats, fits: Sequence[Ints], rows: Ints, first: list[Floats], n_held: int
) -> list[Floats]:
    """Refit on a sample of the teacher's own answers, which shows it how acts go with speakers and neighbours."""
    sample = n_held + np.random.default_rng(0).permutation(len(rows) - n_held)[:_N_SAMPLED]
    columns, found = np.concatenate([rows[sample], fits[-1]]), []
    across, gram = kernel.matrix(rows, columns), kernel.matrix(columns, columns)
    for fit, scores in zip(fits, first):
        at = np.concatenate([np.arange(len(sample)), len(sample) + np.isin(fits[-1], fit).nonzero()[0]])
        factor = cho_factor(gram[np.ix_(at, at)] + gram.diagonal().mean() * np.eye(len(at)))
        latest, duals = scores, np.zeros((len(columns), truth.shape[1]), np.float32)
        for _ in range(_ROUNDS):
            targets = np.concatenate([softmax(_SHARPEN * latest[sample]), truth[fit]])
            duals[at] = cho_solve(factor, targets - targets.mean(0))
            latest = (1 - _OWN_SHARE) * scores + _OWN_SHARE * _GAIN * (across @ duals + targets.mean(0))
        found.append(latest)
    return found


def _rule_scores(
    data: TrainingData, truth: Floats, fits: Sequence[Ints], rows: Ints, start: Ints, options: TrainOptions
) -> list[Floats]:
    """The same for a pass of weighted rules, which may read the act that a column gave."""
    plain = replace(options, templates="default", cues=None, classes=(), min_score=None)
    templates = [
        template
        for template in templates_for(plain, True, data.corpus)
        if not reads_acts(template) or [(c.feature, c.offsets) for c in template.conditions] == [("da", (0,))]
    ]
    index = index_of(data, templates, start, plain, with_bias=not data.corpus.several)
    if data.corpus.several:
        prior = logit((truth[fits[-1]].sum(0) + 0.5) / (len(fits[-1]) + 1))
        each = OneVsRest.over(index, truth, np.tile(prior, (len(truth), 1)), options.seed, None)
        return [each.scores(each.fit(fit)[0], rows) for fit in fits]
    regression = Regression.over(index, data.gold, np.zeros_like(truth), FIRST_PASS, options.seed, None)
    return [regression.scores(regression.fit(fit, _RULES).weights, rows) for fit in fits]


def _loss(scores: Floats, truth: Floats, several: bool) -> float:
    """The log loss after calibration."""
    return calibrated_loss(scores, truth > 0) if several else calibrate(scores, truth.argmax(1))[1]


@dataclass(frozen=True)
class Verdict:
    targets: list[Floats]
    """For each fold's teacher and then the last one, a row for each line taught and a column for each act."""
    gain: float
    """The share by which its held-out log loss is lower than that of weighted rules alone."""


def teach(
    data: TrainingData, kernel: Kernel, truth: Floats, folds: Sequence[Ints], uncoded: Ints, start: Ints,
    options: TrainOptions,
) -> Verdict:  # fmt: skip
    """Learn from the rows that have `data.gold`, whose acts or codes are `truth`, and label the rows `uncoded`."""
    known, several = (data.gold >= 0).nonzero()[0], data.corpus.several
    fits, held = [*(np.setdiff1d(known, fold) for fold in folds), known], np.concatenate([*folds, known[:0]])
    rows, bounds = np.concatenate([held, uncoded]), np.cumsum([0, *map(len, folds)])
    by_ridge = _ridge_scores(kernel, truth, fits, rows, several)
    if not several and kernel.has_encoder and kernel.is_for_examples and len(known) < MAX_KERNEL_ROWS:
        by_ridge = _self_trained(kernel, truth, fits, rows, by_ridge, len(held))
    by_rules = _rule_scores(data, truth, fits, rows, start, options)

    def mixed(share: float) -> list[Floats]:
        return [((1 - share) * ridge + share * rules).astype(np.float32) for ridge, rules in zip(by_ridge, by_rules)]

    def held_out(share: float) -> Floats:
        return np.concatenate([scores[a:b] for scores, a, b in zip(mixed(share), bounds, bounds[1:])])

    losses = {share: _loss(held_out(share), truth[held], several) for share in (*_RULES_SHARES, 1) if folds}
    share, gain = _RULES_SHARES[0], 0.0
    if losses.get(1):
        best = min(_RULES_SHARES, key=losses.__getitem__)
        # Rules judged on a codebook's examples look better than they are on lines that have a context.
        if data.corpus.n_labelled >= len(held) and losses[best] < _CLEARLY * losses[share]:
            share = best
        gain = 1 - losses[best] / losses[1]
    scores = mixed(share)
    for found, fit in () if several else zip(scores, fits):
        found += _TRANSITIONS * neighbours_evidence(data.frame, found, rows, truth, fit)
    scores = [found[len(held) :] for found in scores]
    if not several:
        counts = [truth[fit[kernel.has_context[fit]]].sum(0) for fit in fits]  # Examples do not show what is rare.
        boosts = [np.where(truth[fit].any(0), -_RARITY * np.log(n + 1), -np.inf) for fit, n in zip(fits, counts)]
        ones = np.eye(truth.shape[1], dtype=np.float32)
        return Verdict([ones[(found + boost).argmax(1)] for found, boost in zip(scores, boosts)], gain)
    slopes, shifts = platt(held_out(share), truth[held] > 0) if folds else (np.ones(1), np.zeros(1))
    chances = [sigmoid(slopes * found + shifts).astype(np.float32) for found in scores]
    if options.method != "weighted":  # A list learns from yes or no.
        least = best_thresholds(sigmoid(slopes * held_out(share) + shifts), truth[held] > 0) if folds else 0.5
        chances = [(found >= least).astype(np.float32) for found in chances]
    return Verdict(chances, gain)
