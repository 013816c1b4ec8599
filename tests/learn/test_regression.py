from dataclasses import replace

import numpy as np
import pytest

from dialact.learn.weights import weight_kernels as kernels
from dialact.learn.weights.regression import (
    CORRECTING_PASS,
    FIRST_PASS,
    Fit,
    Hyperparameters,
    Regression,
    calibrate,
    padded,
)
from dialact.metrics.odds import softmax


@pytest.mark.parametrize("n_acts", [3, 11])
def test_the_kernel_equals_ftrl_in_numpy(n_acts):
    random = np.random.default_rng(n_acts)
    members = [random.choice(20, random.integers(1, 6), replace=False) for _ in range(80)]
    starts, ids = np.cumsum([0, *map(len, members)]), np.concatenate(members).astype(np.int32)
    gold, base = random.integers(n_acts, size=80).astype(np.int32), padded(random.normal(0, 0.3, (80, n_acts)))
    weights = np.zeros((20, base.shape[1]), np.float32)
    memory = np.zeros((20, base.shape[1] // 8, 3, 8), np.float32)
    memory[:, :, kernels.RATE] = random.uniform(0.5, 2, (20, base.shape[1] // 8, 8))
    rates = 0.1 * memory[:, :, kernels.RATE].reshape(weights.shape)
    kernels.descend(np.arange(80), starts, ids, gold, base, weights, memory, 0.1, 0.5, 0.5, 1.0)

    expected, z, n = (np.zeros(weights.shape) for _ in range(3))
    for row, held in enumerate(members):
        correct = np.eye(base.shape[1])[gold[row]]
        gradient = softmax((base[row] + expected[held].sum(0) - correct)[None])[0] - correct
        sigma = (np.sqrt(n[held] + gradient**2) - np.sqrt(n[held])) / rates[held]
        z[held] += gradient - sigma * expected[held]
        n[held] += gradient**2
        expected = -np.sign(z) * np.maximum(abs(z) - 0.5, 0) * rates / (0.3 + np.sqrt(n))
    assert expected.any()
    np.testing.assert_allclose(weights, expected, atol=1e-4)

    scores = base.copy()
    kernels.add_scores(np.arange(80), starts, ids, weights, scores)
    np.testing.assert_allclose(scores, base + [weights[held].sum(0) for held in members], atol=1e-4)


def test_calibration_undoes_a_known_factor():
    random = np.random.default_rng(0)
    scores = random.normal(0, 2, (20_000, 4))
    gold = (scores + random.gumbel(size=scores.shape)).argmax(1)
    assert calibrate((scores * 2).astype(np.float32), gold)[0] == pytest.approx(0.5, rel=0.06)


def regression_of(members, gold, n_acts=3, **fields):
    """A first pass over rows that each have the ids in `members`."""
    starts, ids = np.cumsum([0, *map(len, members)]), np.concatenate(members).astype(np.int32)
    counts, base = np.bincount(ids), padded(np.zeros((len(gold), n_acts)))
    gold = np.asarray(gold, np.int32)
    return Regression(starts, ids, np.arange(len(counts)), counts, gold, base, n_acts, FIRST_PASS, 0, **fields)


def noisy(n_rows=900, **fields):
    """Ids 0 to 2 give the act four times in five, and the other 200 say nothing."""
    random = np.random.default_rng(0)
    gold = random.integers(3, size=n_rows)
    cues = np.where(random.random(n_rows) < 0.7, gold, random.integers(3, size=n_rows))
    return regression_of([[cue, *(3 + random.choice(200, 8, replace=False))] for cue in cues], gold, **fields)


def test_rates_equal_their_formula():
    regression, prior = noisy(200), np.array([0.5, 0.3, 0.2])
    starts, ids, gold = regression.starts, regression.ids, regression.gold
    counts = np.zeros((203, 3))
    np.add.at(counts, (ids, gold.repeat(9)), 1)
    shares = (counts + 3 * prior) / (counts.sum(1, keepdims=True) + 3)
    ratios = np.log(shares / prior)
    relevance = ((shares * ratios).sum(1, keepdims=True) / (0.01 - prior @ np.log(prior)) + 0.02) / 0.15
    scratch, memory = np.zeros((203, 8), np.float32), np.zeros((203, 1, 3, 8), np.float32)
    kernels.set_rates(np.arange(200), starts, ids, gold, prior, scratch, memory)
    np.testing.assert_allclose(memory[:, 0, kernels.RATE, :3], np.sqrt(relevance * (abs(ratios) + 0.2)), rtol=1e-5)
    assert not scratch.any()


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ((1, 2, 3, 4, 5, 6), 0.75),
        ((3, 1, 2, 4, 5, 6), 1.5),
        ((3, 2, 1, 2, 3, 4), 3),
        ((6, 5, 4, 3, 1, 2), 12),
        ((2, 2, 1, 1.002, 1.004, 2), 6),
        ((2, 0.999, 1, 2, 2, 2), 3),
    ],
)
def test_tuning_takes_the_strongest_penalty_near_the_lowest_loss(losses, expected, monkeypatch):
    loss_at = dict(zip((0.75, 1.5, 3, 6, 12, 24), losses))
    monkeypatch.setattr(Regression, "_trial", lambda _, rows, held, l1: (loss_at[l1], Hyperparameters(l1, 5)))
    assert noisy(30).tune(np.arange(20), np.arange(20, 30)) == (expected, 5)


def test_tuning_penalises_noise_more_than_rare_true_cues():
    rows, held = np.arange(600), np.arange(600, 900)
    rare = regression_of([[row % 450] for row in range(900)], np.arange(900) % 3)
    for_noise, for_cues = noisy().tune(rows, held), rare.tune(rows, held)
    assert for_noise.penalty > for_cues.penalty
    assert for_noise.n_epochs < for_cues.n_epochs


def test_cross_fitted_scores_have_not_seen_their_rows():
    gold, rows = np.random.default_rng(0).integers(3, size=600), np.arange(600)
    regression = regression_of([[row] for row in rows], gold)
    fit, scores = regression.cross_fit(rows, np.split(rows, 3), Hyperparameters(0.1, 12))
    assert not scores.any()
    assert regression.scores(fit.weights, rows).any()


def test_pruning_keeps_the_instances_that_matter():
    rows, setting = np.arange(900), Hyperparameters(0.75, 6)
    assert sorted(noisy(max_rules=3).fit(rows, setting).ranked()) == [0, 1, 2]
    pruned, _ = noisy().cross_fit(rows, np.split(rows, 3), setting)
    assert sorted(pruned.ranked()[:3]) == [0, 1, 2]
    assert len(pruned.ranked()) < len(noisy().fit(rows, setting).ranked()) / 2


def test_the_strongest_share_is_taken_by_effect():
    weights, memory = np.zeros((2, 8), np.float32), np.ones((2, 1, 3, 8), np.float32)
    weights[:, :2], memory[0, 0, 1, 1] = [[1, 1], [-3, 2]], 5
    assert Fit.of(weights, memory, 1, 2).strongest(0.5).weights[:, :2].tolist() == [[0, 1], [-3, 0]]


def test_instances_with_the_same_rows_become_one_with_their_summed_weights():
    rows, setting = np.arange(90), Hyperparameters(0.75, 4)
    regression = regression_of([[row % 3, 3 + row % 3] for row in rows], rows % 3)
    epochs = regression._epochs(rows, setting.penalty)
    unmerged, _ = [next(epochs) for _ in range(setting.n_epochs)][-1]
    fit = regression.fit(rows, setting)
    assert sorted(fit.ranked()) == [0, 1, 2]
    np.testing.assert_allclose(regression.scores(fit.weights, rows), regression.scores(unmerged, rows), rtol=1e-5)


def test_a_mask_allows_one_act_and_no_negative_weight():
    only_acts = np.array([0, 1, 0, *np.arange(200) % 3])  # Id 2 speaks against the act that it is given.
    regression = replace(noisy(only_acts=only_acts), schedule=CORRECTING_PASS)
    weights, _ = next(regression._epochs(np.arange(900), 0.1))
    assert weights[0, 0] > 0.1 and weights[1, 1] > 0.1 and weights[2, 0] == 0 and weights.min() == 0
    weights[np.arange(203), only_acts] = 0
    assert weights.max() < 1e-6


def test_a_first_pass_speeds_up_cues_and_slows_down_noise():
    _, memory = next(noisy()._epochs(np.arange(900), 3.0))
    rates = memory[:, 0, kernels.RATE, :3]
    assert rates[:3].min() > 1 > np.median(rates[3:])


def test_tiny_weights_are_dropped():
    weights = noisy().fit(np.arange(900), Hyperparameters(0.75, 3)).weights
    assert 0.04 <= abs(weights[weights != 0]).min() < 0.05
