import json
import math
from collections import Counter
from pathlib import Path
from random import Random

import pytest

import dialact
from dialact.features.tokens import tokenise
from dialact.model import Model, explain
from dialact.model.explain.marks import locate_tokens

EXAMPLES = Path(__file__).parents[2] / "examples" / "scheduling"
RECIPES = [
    {"method": "list", "min_score": 1},
    {"method": "list", "min_score": 1, "context": "revise", "classes": "builtin"},
    {"method": "committee", "members": 5, "min_score": 1},
    {"method": "weighted"},
    {"method": "weighted", "then_list": True, "min_score": 1, "context": "revise"},
]


def decide(told):
    """The act, from the JSON of an explanation and nothing else."""
    act, sums = told["initial"], dict.fromkeys(told["probabilities"], 0)

    def follow(act, reasons):
        for reason in reasons:
            assert reason["before"] == act
            act = reason["after"]
        return act

    for outcome in told["outcomes"]:
        reasons = [reason for reason in told["reasons"] if reason["stage"] == outcome["stage"]]
        if outcome["kind"] == "pass":
            for reason in reasons:
                for name, weight in reason["weights"].items():
                    sums[name] += round(weight * 1000)
            act = max(sums, key=sums.get)
        elif outcome["kind"] == "list":
            act = follow(act, reasons)
        else:
            votes = outcome["votes"]
            chosen = [follow(act, [r for r in reasons if r["member"] == vote["member"]]) for vote in votes]
            assert chosen == [vote["act"] for vote in votes]
            odds = {
                name: sum(vote["probabilities"][name] for vote in votes)
                * math.exp(outcome["vote_power"] * n / len(votes))
                for name, n in Counter(chosen).items()
            }
            act = max(odds, key=odds.get)
            assert all(
                odds[name] / odds[act] == pytest.approx(told["probabilities"][name] / told["confidence"], rel=1e-4)
                for name in odds
            )
        assert act == outcome["act"]
    return act


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: "-".join(map(str, recipe.values())))
def test_the_explanation_alone_gives_the_decision(recipe):
    model = dialact.train(EXAMPLES / "train.csv", **recipe)
    corpus = dialact.read([EXAMPLES / "test.csv", EXAMPLES / "train.csv"])
    tagged = model.predict(corpus, runner_up=True).columns()
    explanations = model.explain(corpus)
    assert [decide(json.loads(json.dumps(e.to_dict()))) for e in explanations] == tagged["predicted_act"].to_list()
    assert [e.runner_up for e in explanations] == tagged["predicted_runner_up"].to_list()
    assert [e.confidence for e in explanations] == pytest.approx(tagged["confidence"].to_list(), abs=1e-4)
    for e in explanations:
        assert e.act in e.to_text(3)
        assert sum(item.effect for item in e.evidence) == pytest.approx(sum(r.effect or 0 for r in e.reasons))
        for reason in e.reasons:
            assert model.rules[reason.number - 1] is reason.rule
            quotes = any(c.value and dialact.features.lookup(c.feature).text for c in reason.rule.conditions)
            assert reason.spans or not quotes, reason
        if e.outcomes[-1].kind == "pass" and e.confidence < 0.999:
            margin = math.log(e.confidence / e.probabilities[e.runner_up])
            assert sum(reason.effect or 0 for reason in e.reasons) == pytest.approx(margin, abs=1e-3)


@pytest.mark.parametrize(
    ("condition", "marked"),
    [
        ("u_mem:so@[0]", [(2, "So"), (2, "so")]),
        ("u_first:so@[0]", [(2, "So")]),
        ("u_bigram:'can''t go'@[0]", [(2, "can’t  go")]),
        ("u_phrase:'can''t go, so café'@[0]", [(2, "can’t  go, so Cafe\u0301")]),
        ("u_mem:...@[0]", [(2, "…")]),
        ("u_last:'café'@[0]", [(2, "Cafe\u0301")]),
        ("u_sentence:so@[0]", [(2, "So")]),
        ("u_punct:'?'@[0]", [(2, "?")]),
        ("u_mem:well@[-1,-2]", [(0, "Well")]),
        ("u_prefix:mond@[-1]", [(1, "Monday")]),
        ("u_mem:$number@[-1]", [(1, "12")]),
        ("own_last:then@[0]", [(0, "then")]),
        ("s:a@[0]", []),
    ],
)
def test_matched_words_are_located_in_the_original_text(condition, marked):
    texts = ["Well then", "Monday 12", "So… İ can’t  go, so Cafe\u0301?"]
    (found,) = Model.from_text(f"da:_>x <- {condition}.").explain(list(zip("ABA", texts)), [2])
    assert [(row, texts[row][start:end]) for row, start, end in found.reasons[0].spans] == marked


def slow_marks(texts, row, condition):
    """For conditions on plain words, by looking at every stretch of tokens."""
    name, words = condition.feature, condition.value.split()
    for at in (row + offset for offset in condition.offsets if 0 <= row + offset < len(texts)):
        tokens = [t for t in locate_tokens(texts[at], False) if name in ("u_mem", "u_bigram") or t.text[0].isalpha()]
        for i in range(len(tokens) - len(words) + 1):
            own, is_last = tokens[i : i + len(words)], i + len(words) == len(tokens)
            is_read = {"u_first2": i == 0, "u_last": is_last, "u_short": i == 0 and is_last, "u_early": i < 4}
            is_read["u_sentence"] = own[0].after_sentence
            if [token.text for token in own] == words and is_read.get(name, True):
                yield at, own[0].start, own[-1].end


@pytest.mark.parametrize("seed", range(3))
def test_marks_equal_slow_ones_and_phrases_stay_short_and_hold_their_rules(seed):
    pick, tokens = Random(seed), ["a", "B", "ça", "c\u0327a", "longer-than-most-of-them", ",", "…", "?"]
    texts = ["  ".join(pick.choices(tokens, k=pick.randint(1, 14))) for _ in range(60)]
    lengths = {"u_mem": 1, "u_bigram": 2, "u_first2": 2, "u_last": 1, "u_short": 1, "u_early": 1, "u_sentence": 2}
    rules = [
        f"da: {pick.choice('xy')} +{pick.randint(1, 300) / 100} <- {name}:'{' '.join(pick.choices(tokens[:5], k=n))}'"
        f"@[{pick.choice(['0', '0', '-1,1'])}].  % matches 9\n"
        for name, n in lengths.items()
        for _ in range(12)
    ]
    model = Model.from_text("".join(rules).lower().replace("c\u0327", "ç"))
    together = model.explain(texts)
    assert together[::-7] == model.explain(texts, range(59, -1, -7))
    for found in together:
        assert sum(item.effect for item in found.evidence) == pytest.approx(sum(r.effect for r in found.reasons))
        for reason in found.reasons:
            assert list(reason.spans) == sorted(slow_marks(texts, found.row, *reason.rule.conditions)) != []
        marks = {reason.number: reason.spans for reason in found.reasons}
        for item in (item for item in found.evidence if not item.about.startswith("what")):
            [phrase] = item.spans
            assert item.about.endswith(f'"{" ".join(found.text[phrase.start : phrase.end].split())}"')
            assert sum(word[0].isalpha() for word in found.text[phrase.start : phrase.end].split()) <= 5
            assert any(s.start < phrase.end and s.end > phrase.start for n in item.numbers for s in marks[n])


@pytest.mark.parametrize("method", ["weighted", "committee"])
def test_a_brief_explanation_prints_as_the_whole_one_does(method):
    model, corpus = dialact.train(EXAMPLES / "train.csv", method=method), dialact.read(EXAMPLES / "test.csv")
    brief = explain.Explainer(model, corpus, range(len(corpus)))
    assert [brief.explain(e.row, 2).to_text(2) for e in model.explain(corpus)] == [
        e.to_text(2) for e in model.explain(corpus)
    ]


def test_only_the_cues_for_the_named_act_are_marked():
    cues = (
        ":- signals(ask, u_bigram, 'do you', 9).\n:- signals(ask, u_last, know, 1).\n:- signals(tell, u_mem, you, 5)."
    )
    model = Model.from_text(f"{cues}\nda:_>x <- u_signal:ask@[0,-1].")
    (found,) = model.explain(["You know, do you?", "You know."], [1])
    assert found.reasons[0].spans == ((0, 10, 16),)
    assert '"do you", "know"' in model.describe(model.rules[0])
    own = Model.from_text(f"{cues}\nda:_>x <- u_signal:ask@[0].").explain(["Do you?"])[0].reasons[0].english
    assert '"do you"' in own and "know" not in own


@pytest.mark.parametrize("text", ["你好吗？ ok", "uh-huh... --  ½ x\u0301y İİ", "ΟΔΟΣ 👩‍👩‍👧 a\x1cb", ""])
def test_located_tokens_are_the_tokenizer_s(text):
    tokens = tokenise([text], False)
    assert [token.text for token in locate_tokens(text, False)] == [tokens.phrase(i, 1) for i in range(len(tokens))]


def test_rules_with_the_same_conditions_are_all_named():
    model = Model.from_text("da: a +1 <- u_mem:x@[0].\nda: b +0.5 <- u_mem:y@[0].\nda: b +2 <- u_mem:x@[0].")
    (found,) = model.explain(["x"])
    assert (found.act, [(r.number, r.effect) for r in found.reasons]) == ("b", [(3, 2), (1, -1)])


def test_rules_that_rest_on_the_same_thing_share_a_line():
    rules = [
        "a +1 <- u_first2:'it sounds'@[0]", "a +0.9 <- u_bigram:'sounds like'@[0]", "b +0.25 <- u_mem:like@[0]",
        "b +0.5 <- u_mem:fun@[0]", "a +0.4 <- u_longer:3@[0]", "a +0.3 <- u_length:4@[0]", "b +0.1",
        "a +0.6 <- s_change:yes@[0] & u_last:ski@[-1]", "b +0.05 <- u_mem:i@[-1]", "a +0.2 <- s:b@[0]",
    ]  # fmt: skip
    model = Model.from_text("".join(f"da: {rule}.  % matches 9\n" for rule in rules))
    (found,) = model.explain([("A", "I ski"), ("B", "It sounds like fun")], [1])
    assert found.to_text(4).splitlines() == [
        "B: [It sounds like] [fun]",
        "  => a (92%); runner-up b (8%)",
        '  +1.65  starts with "It sounds like"',
        "  +0.70  has more than 3 words",
        '  +0.55  what came before: chiefly that the previous utterance ends with "ski"',
        '  -0.50  says "fun"',
        "  +0.10  2 smaller pieces of evidence",
        "  (1 back) I [ski]",
    ]
    assert len(found.to_text().splitlines()) == len(rules) + 3


def test_a_weak_rule_does_not_lend_its_words_to_a_strong_one():
    model = Model.from_text(
        "da: a +2 <- u_mem:'?'@[0].  % matches 9\nda: b +0.1 <- u_bigram:'rods ?'@[0].  % matches 2"
    )
    assert [item[:2] for item in model.explain(["The rods?"])[0].evidence] == [('says "?"', 1.9)]


def test_a_replacement_rule_that_decided_comes_first_with_its_own_precision():
    weighted = "da: a +2, c +1.  % matches 9\n"
    counted = "da:a>b <- u_mem:x@[0].  % fixes 5, breaks 1; decides 8: b 6, a 2\n"
    learned, own = Model.from_text(f"{weighted}{counted}da:_>c <- u_mem:y@[0].").explain(["x", "y"])
    assert str(learned).splitlines()[1:] == [
        "  => b, by rule 2: in training it was right on 6 of the 8 that it decided",
        '  a > b  rule 2: If this utterance contains "x", change a to b.',
        "  Before that, the weighted rules gave a.",
    ]
    assert "%" not in str(own) and "not been measured" in str(own)


def test_an_untouched_utterance_has_no_act_and_control_characters_stay_text():
    (found,) = Model.from_text("da:_>x <- u_mem:no@[0].").explain(["yes \x1b[2J"])
    assert (found.act, found.reasons) == (None, ())
    assert "\x1b" not in str(found)


def test_the_cache_is_bounded_and_rows_are_checked(monkeypatch):
    monkeypatch.setattr(explain, "_MAX_ROWS", 300)
    corpus = dialact.read([[f"w{n}", "no"] for n in range(600)])
    explainer = explain.Explainer(Model.from_text("da:_>x <- u_mem:no@[0]."), corpus)
    assert [explainer.explain(row).act for row in (1199, 0, 601, 301, 900, 1199)] == ["x", None, "x", "x", None, "x"]
    assert len(explainer._blocks) == 2
    with pytest.raises(dialact.DialactError, match="no row 1200"):
        explainer.explain(1200)


def test_long_turns_are_explained_a_few_at_a_time(monkeypatch):
    sizes, whole = [], explain.Teller.explain
    monkeypatch.setattr(explain.Teller, "explain", lambda *given: sizes.append(len(given[2])) or whole(*given))
    found = Model.from_text("da:_>x <- u_mem:no@[0].").explain(["well " * 8000 + "no"] * 30, range(2, 28))
    assert [one.row for one in found if one.reasons[0].spans == ((one.row, 40_000, 40_002),)] == list(range(2, 28))
    assert sum(sizes) == 26 and 1 < max(sizes) <= 8
