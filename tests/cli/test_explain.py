import json

import pytest


@pytest.fixture
def explain(command, tmp_path):
    (tmp_path / "m.rules").write_text("da:_>say.\nda:say>answer <- u_first:why@[-1] & u_mem:because@[0].\n")
    (tmp_path / "talk.csv").write_text("speaker,text,act\nA,Why not?,ask\nB,Just because.,answer\nA,Fine,\n")
    return lambda *more: command("explain", tmp_path / "talk.csv", "-m", tmp_path / "m.rules", *more)


def test_rules_appear_in_order_with_their_words_marked(explain):
    lines = explain("--utterance", 2)[1].splitlines()
    assert lines[:2] == ["Utterance 2, in talk, coded answer", "B: Just [because]."]
    assert [line.split("  rule")[0].strip() for line in lines[3:]] == [
        "say > answer",
        "Before that, it started as no act.",
        "no act > say",
        "(1 back) [Why] not?",
    ]


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ([], [1, 2, 3]),
        (["--wrong"], [1]),
        (["--containing", "FINE"], [3]),
        (["--containing", "("], []),
        (["--least-confident", 1], [1]),
    ],
)
def test_filters(explain, filters, numbers):
    assert [found["utterance"] for found in json.loads(explain("--json", *filters)[1])["explanations"]] == numbers


def test_an_utterance_out_of_range_is_refused(explain):
    status, _, err = explain("--utterance", 0)
    assert (status, "between 1 and 3" in err) == (2, True)


@pytest.mark.parametrize("more", [[], ["--json"], ["--least-confident", 200]])
def test_the_output_is_the_same_in_any_batches_and_for_any_number_of_workers(command, scheduling, monkeypatch, more):
    whole = command("explain", scheduling / "train.csv", *more)
    monkeypatch.setattr("dialact.model.explain._IN_ORDER", 40)
    assert command("explain", scheduling / "train.csv", "--jobs", 2, *more) == whole and whole[0] == 0
