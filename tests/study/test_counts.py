import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency

import dialact
from dialact.model import Model
from dialact.study.tracking import track

TABLE = pl.DataFrame(
    {
        "dialogue": list("111122"),
        "speaker": list("ABABAB"),
        "text": ["why", "so", "why", "hm", "why", "so"],
        "act": ["ask", "say", "ask", None, "say", "say"],
        "Arm": ["test", None, None, None, "control", None],
    }
)


def test_counts_keep_zeros_and_say_what_has_no_act():
    found = dialact.counts(TABLE, by="arm")["Arm", "act", "n", "rate", "n_without_act", "low"]
    assert found.rows() == [
        ("test", "say", 1, 0.3333, 1, None),
        ("test", "ask", 2, 0.6667, 1, None),
        ("control", "say", 2, 1.0, 0, None),
        ("control", "ask", 0, 0.0, 0, None),
    ]


def test_a_model_or_a_tagged_column_fills_only_the_gaps():
    model = Model.from_text("da:_>ask.")
    for found in (
        dialact.counts(TABLE, by="speaker", model=model, layout="counts"),
        dialact.counts(model.tag(TABLE), by="speaker", layout="counts"),
    ):
        assert found["speaker", "ask", "say", "n_predicted"].rows() == [("A", 2, 1, 0), ("B", 1, 2, 1)]


def test_equal_dialogue_names_in_two_files_stay_apart(tmp_path):
    for name in "ab":
        TABLE.write_csv(tmp_path / f"{name}.csv")
    found = dialact.counts(tmp_path, by="dialogue", layout="rates")
    assert found["dialogue"].to_list() == ["a.csv: 1", "a.csv: 2", "b.csv: 1", "b.csv: 2"]
    assert dialact.counts(tmp_path, by=["file", "act"], layout="counts").columns[:2] == ["file", "act_group"]


def test_intervals_resample_dialogues():
    """Each dialogue is all one act, so 400 utterances are worth ten observations."""
    found = dialact.counts([[("A", "hm", "ab"[d % 2])] * 40 for d in range(10)])
    assert found["rate", "low", "high"].row(0) == pytest.approx((0.5, 0.2, 0.8))


def test_transitions_stop_at_gaps_and_dialogue_edges():
    found = dialact.transitions(TABLE)
    assert set(found["from", "to", "n", "probability"].rows()) == {
        ("ask", "say", 1, 1),
        ("say", "ask", 1, 0.5),
        ("say", "say", 1, 0.5),
    }
    assert dialact.transitions([[("A", "hm", "x")]], by="speaker").is_empty()


def test_the_residual_of_a_two_by_two_table_squares_to_chi_square():
    found = dialact.transitions([("A", "hm", act) for act in "aaaabaaabbbbbaaab"])
    chi_square = chi2_contingency(found["n"].to_numpy().reshape(2, 2), correction=False).statistic
    assert (found["residual"] ** 2).to_list() == pytest.approx([chi_square] * 4, abs=1e-3)


def test_tracking_finds_the_over_counted_act():
    coded = ["a" * (d + 2) + "b" * (3 + d % 3) for d in range(8)]
    predicted = [acts.replace("b", "a", 1) for acts in coded]
    corpus = dialact.read([[("A", "hm", act) for act in acts] for acts in coded])
    a, b = track(corpus, pl.Series(list("".join(predicted)))).acts
    assert (a.verdict, b.verdict, a.n_predicted - a.n_coded, a.mean_absolute_error) == ("over", "under", 8, 1)
    rates = [[acts.count("a") / len(acts) for acts in own] for own in (coded, predicted)]
    assert (a.bias, a.count_correlation, a.rate_correlation) == pytest.approx((8 / 44, 1, np.corrcoef(rates)[0, 1]))
