import numpy as np
import polars as pl

from dialact.corpus import Corpus
from dialact.model import Prediction
from dialact.study.teaching_order import _TYPICAL, _covering, teaching_order


def test_lazy_covering_equals_plain_greedy_choice():
    random = np.random.default_rng(0)
    similar, worth, covered = random.random((40, 40)), random.random(40), random.random(40) / 2
    found, left = _covering(similar, covered, worth, 10), set(range(40))
    for line in found:
        gains = {j: (np.maximum(similar[j] - covered, 0) @ worth) ** _TYPICAL * worth[j] for j in left}
        assert line == max(gains, key=gains.get)
        covered, left = np.maximum(covered, similar[line]), left - {line}


def test_every_waiting_line_comes_once_and_repeats_come_late(calls):
    table = pl.concat([calls.table[:1]] * 100 + [calls.table[1:60]]).with_columns(act=pl.lit(None, pl.String))
    corpus, is_waiting = Corpus(table, np.array([0, len(table)])), np.arange(len(table)) % 7 > 0
    order = teaching_order(corpus, None, is_waiting)
    assert sorted(order) == is_waiting.nonzero()[0].tolist()
    assert np.count_nonzero(order[:30] < 100) == 1
    assert not len(teaching_order(corpus, None, np.zeros(len(table), bool)))


def test_uncertain_lines_and_likely_rare_codes_come_first(calls):
    corpus = calls.with_acts(["common"] * 50 + ["usual"] * 50 + ["rare"] + [None] * (len(calls) - 101))
    chances = np.tile(np.float32([0.98, 0.015, 0.005]), (len(calls), 1))
    chances[110:115], chances[120:125] = [0.5, 0.495, 0.005], [0.5, 0.005, 0.495]
    prediction = Prediction(["common", "usual", "rare"], chances.argmax(1), chances.max(1), probabilities=chances)
    order = teaching_order(corpus, prediction, np.arange(len(calls)) > 100)
    assert set(order[:5]) == set(range(120, 125)) and set(order[5:10]) == set(range(110, 115))


def test_a_prediction_with_skipped_lines_serves(calls):
    chances = np.tile(np.float32([0.9, 0.1]), (len(calls), 1))
    chances[7] = 0.5
    found = Prediction(["a", "b"], chances.argmax(1), chances.max(1), probabilities=chances)
    is_skipped = np.arange(len(calls)) == 8
    assert teaching_order(calls.with_acts([None] * len(calls)), found.skipping(is_skipped), ~is_skipped)[0] == 7


def test_several_codes_and_skipped_lines_are_ordered_too(calls):
    chances = np.full((len(calls), 2), 0.01, np.float32)
    chances[7, 1], chances[8] = 0.5, np.nan
    prediction = Prediction(["(none)"], np.zeros(len(calls), int), chances[:, 0], probabilities=chances, codes="ab")
    assert teaching_order(calls.with_acts([None] * len(calls)), prediction, np.arange(len(calls)) != 8)[0] == 7
