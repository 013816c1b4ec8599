from contextvars import copy_context
from itertools import product

import numpy as np
import pytest
from scipy.stats import permutation_test

import dialact
from dialact import parallel
from dialact.metrics.inference import holm, paired_test
from dialact.study.baselines import Baselines, Talk
from dialact.study.curve import coded_so_far
from dialact.study.interpolation import Interpolated, joint


def test_interpolation_sums_to_one_and_trusts_only_a_context_that_helps():
    rng = np.random.default_rng(0)
    telling, noise, parts = rng.integers(4, size=2000), rng.integers(50, size=2000), np.arange(2000) % 5
    events = np.where(rng.random(2000) < 0.9, telling, rng.integers(4, size=2000))
    model = Interpolated(events, [joint(telling), joint(telling, noise)], parts, 4)
    for seen, other in ((1, 7), (1, 999), (9, 999)):
        contexts = [joint(np.full(4, seen)), joint(np.full(4, seen), np.full(4, other))]
        found = model.probability(np.arange(4), contexts)
        assert found.sum() == pytest.approx(1)
        assert found[1] == pytest.approx(0.925 if seen == 1 else 0.25, abs=0.04)
    # A telling context has been seen 256 to 511 times in the other parts, and a noisy one mostly 8 to 15 times.
    assert model.weights[0, 9] > 0.95 > 0.1 > model.weights[1, 4]


def test_answering_all_rows_at_once_equals_going_left_to_right():
    talk = Talk(dialact.read([["x"] * 9, ["x"] * 4]), list("abcde"), [])

    def choose(rows, acts):
        return (rows + 2 * acts[talk.frame.shifted(-1)[rows]] + acts[talk.frame.shifted(-2)[rows]]) % 5

    acts = np.full(14, 5)
    for row in range(13):
        acts[row] = choose(np.array([row]), acts)[0]
    assert talk.in_order(choose).tolist() == acts[:-1].tolist()


def test_the_hmm_equals_summing_over_every_sequence(calls):
    held_out = dialact.read(
        [[("clerk", "well"), ("caller", "that is it"), ("clerk", "yes")], [("caller", "no"), ("caller", "at")]]
    )
    baselines = Baselines(calls, held_out)
    model, talk, expected = baselines._ngrams, baselines._held_out, []
    words = np.exp(0.3 * model.likelihoods(talk))
    for rows in (np.arange(3), np.arange(3, 5)):
        sums = np.zeros((len(rows), talk.n_acts))
        for path in product(range(talk.n_acts), repeat=len(rows)):
            acts = np.full(6, talk.n_acts)
            acts[rows] = path
            moves = model._acts.probability(acts[rows], talk.act_contexts(rows, acts)[:-1])
            sums[np.arange(len(rows)), path] += (moves * words[rows, path]).prod()
        expected += sums.argmax(1).tolist()
    assert model.forward_backward(talk, 0.3, np.zeros(1)).tolist() == expected


@pytest.mark.parametrize("system", ["word-ngrams", "hmm", "tree"])
def test_baselines_learn_and_never_read_held_out_codes(system, calls, held_out_calls):
    answers = Baselines(calls, held_out_calls).tag(system)
    assert answers.equals(Baselines(calls, held_out_calls.with_acts([None] * len(held_out_calls))).tag(system))
    assert (answers == held_out_calls.table["act"]).mean() > 0.7


@pytest.mark.parametrize("n_dialogues", [9, 13, 60])
def test_the_paired_test_agrees_with_scipys(n_dialogues):
    corpus = dialact.read([[("A", f"hm {i}", "x")] * 8 for i in range(n_dialogues)])
    one, other = np.random.default_rng(n_dialogues).random((2, len(corpus))) < [[0.6], [0.53]]
    gains = (1.0 * one - other).reshape(-1, 8).sum(1)
    expected = permutation_test((gains,), np.sum, permutation_type="samples", rng=0).pvalue
    assert paired_test(corpus, one, other).p_value == pytest.approx(expected, abs=0.02 if n_dialogues > 13 else 1e-9)


def test_the_paired_test_counts_dialogues_and_not_utterances():
    corpus = dialact.read([[("A", "hm", "x")] * 50] * 6)
    always = np.ones(300, bool)
    assert paired_test(corpus, always, ~always).p_value == pytest.approx(2 / 2**6)
    in_one = paired_test(corpus, always, np.arange(300) >= 50)
    assert (in_one.difference, in_one.p_value, in_one.interval[0]) == pytest.approx((1 / 6, 1, 0))
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_compare_and_curve_use_the_folds_of_crossval(calls):
    options = {"folds": 3, "seed": 4, "min_precision": 0.5}
    alone = dialact.crossval(calls, **options)
    found = dialact.compare(calls, systems=["majority", "weighted", "list"], **options)
    reference, majority, _ = found.systems
    assert (found.reference, reference.accuracy, majority.accuracy) == ("list", alone.accuracy, alone.baseline)
    assert majority.against_reference.difference == pytest.approx(alone.baseline - alone.accuracy)
    assert majority.adjusted_p_value < 0.01
    curve = dialact.learning_curve(calls, **options)
    assert (curve.points[-1].accuracy, curve.verdict) == (alone.accuracy, "rising")


def test_a_task_learned_at_once_has_a_flat_curve():
    assert (
        dialact.learning_curve([[("A", "yes", "y"), ("A", "no", "n")] * 6] * 6, method="list", folds=2).verdict
        == "flat"
    )


def test_smaller_shares_nest(calls):
    quarter, half = (coded_so_far(calls, share, 1).table.drop_nulls("act") for share in (0.25, 0.5))
    assert (len(quarter), len(half)) == (round(len(calls) / 4), round(len(calls) / 2))
    assert half.head(len(quarter)).equals(quarter)


@pytest.mark.parametrize(
    "dialogues", [[[("A", "yes", "y"), ("B", "no", "n")]], [[("A", "?", "y")], [("A", "hm", None)], [("A", "?", "y")]]]
)
def test_the_smallest_studies_run(dialogues):
    assert len(dialact.compare(dialogues, members=2).systems) == 8
    assert len(dialact.learning_curve(dialogues).points) == 2
    assert dialact.check_counts(dialogues).warnings


def test_the_command_gives_the_same_comparison_in_several_processes(calls):
    def compared(jobs):
        parallel.owns_machine.set(True)
        return dialact.compare(calls, systems=["list", "tree"], folds=3, jobs=jobs)

    assert copy_context().run(compared, 2) == copy_context().run(compared, 1)
