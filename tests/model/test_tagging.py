import random
from dataclasses import replace

import oracles
import pytest
from methods import method_options

import dialact
from dialact import DialactError, Model
from dialact.features import frame as frame_module
from dialact.model import UnfamiliarInput
from dialact.model import model as model_module
from dialact.rules import format_rule

# Figures 1 and 4 of Samuel, Carberry and Vijay-Shanker.
FIGURE_1 = [
    ("A", "I have some problems with the homework."),
    ("A", "Can I ask you a couple of questions?"),
    ("B", "I can't help you now."),
    ("B", "Let's discuss it Friday..."),
    ("A", "Okay."),
]
FIGURE_4 = [
    "da:_>suggest.",
    "da:_>reject <- s_change:yes@[0].",
    "da:_>inform <- u_mem:'I'@[0].",
    "da:_>request <- u_mem:'Can'@[0].",
    "da:_>reject <- da:request@[-1] & u_mem:'can''t'@[0].",
    "da:reject>accept <- u_mem:'Okay'@[0].",
]


def tagged(rules, dialogue, **options):
    return Model.from_text(rules).tag([dialogue], **options)


@pytest.mark.parametrize(
    ("n_rules", "acts"),
    [
        (1, "suggest suggest suggest suggest suggest"),
        (2, "reject suggest reject suggest reject"),
        (3, "inform inform inform suggest reject"),
        (4, "inform request inform suggest reject"),
        (6, "inform request reject suggest accept"),
    ],
)
def test_figure_4_tags_figure_1_as_the_paper_says(n_rules, acts):
    assert tagged("\n".join(FIGURE_4[:n_rules]), FIGURE_1)["predicted_act"].to_list() == acts.split()


def random_model(rng, dialogues, past):
    kinds = rng.choice([[False], [True], [True, True], [True, True, False], [False, True], [True, False, True, True]])
    stages = [oracles.random_rules(rng, dialogues, rng.choice([3, 40, 40]), weighted, past) for weighted in kinds]
    text = "".join(
        f":- {'pass' if kind else 'list'}.\n" + "".join(f"{format_rule(r)}\n" for r in rules)
        for kind, rules in zip(kinds, stages)
    )
    return stages, Model.from_text(oracles.HEADER + text)


@pytest.mark.parametrize("seed", range(40))
def test_tagging_equals_the_slow_tagger(seed, monkeypatch):
    monkeypatch.setattr(model_module, "_BATCH", 25)
    dialogues = oracles.random_dialogues(seed, longest=25)
    stages, model = random_model(random.Random(seed), dialogues, past=False)
    expected = [act for dialogue in dialogues for act in oracles.tag(stages, dialogue, model.acts)]
    assert oracles.acts_of(model, dialogues) == expected
    assert oracles.acts_of(Model.from_text(model.to_text()), dialogues) == expected


@pytest.mark.parametrize("seed", range(12))
def test_a_long_dialogue_is_read_in_parts_with_the_same_answers(seed, monkeypatch):
    dialogues = oracles.random_dialogues(seed, longest=70)
    dialogues = sorted(dialogues, key=len)[-2:]
    model, corpus = random_model(random.Random(seed), dialogues, past=False)[1], dialact.read(dialogues)
    whole = model.predict(corpus, probabilities=True).columns(), model.explain(corpus)
    monkeypatch.setattr(frame_module, "_PART", 60)
    assert len(model.frame(corpus).bounded().cuts) > 3
    assert model.predict(corpus, probabilities=True).columns().equals(whole[0])
    assert model.explain(corpus) == whole[1]


def check_live_equals_batch(model, dialogue):
    live, batch = model.live(), model.predict([dialogue])
    answers = [live.add(text, speaker) for speaker, text, _ in dialogue]
    assert [answer.act for answer in answers] == batch.labels.to_list()
    assert [answer.confidence for answer in answers] == pytest.approx(batch.confidence.tolist(), abs=1e-5)
    assert not any(answer.revisions for answer in answers) and not live.finish()


@pytest.mark.parametrize("seed", range(40))
def test_live_tagging_of_past_only_rules_equals_batch(seed):
    dialogues = oracles.random_dialogues(seed, longest=60)
    check_live_equals_batch(random_model(random.Random(seed), dialogues, past=True)[1], max(dialogues, key=len))


@pytest.mark.parametrize("method", ["list", "weighted", "committee"])
def test_live_tagging_of_learned_models_equals_batch(method):
    model = dialact.train(oracles.random_dialogues(0, 20, 40), context="past", **method_options(method))
    check_live_equals_batch(model, max(oracles.random_dialogues(1, longest=80), key=len))


def test_a_first_rule_set_that_was_edited_to_read_ahead_is_revised_too():
    model = dialact.Model.from_text("da:_>a <- u_mem:x@[0]. da:a>b <- u_mem:y@[1]. :- revise. da:b>c <- da:a@[-1].")
    live, texts = model.live(), ["x", "x", "y"]
    assert [live.add(text).act for text in texts[:2]] == ["a", "a"] and model.revise_from == 1
    assert [revision[:3] for revision in live.add("y").revisions] == [(1, "a", "c")]


@pytest.mark.parametrize("method", ["list", "weighted", "committee"])
def test_revisions_take_the_first_answers_to_the_batch_result(method):
    dialogues = [
        [(speaker, text, "ask" if "yes" in reply[1] else act) for (speaker, text, act), reply in zip(d, d[1:] + d[:1])]
        for d in oracles.random_dialogues(0, 30, 40)
    ]
    model, n_revisions = dialact.train(dialogues, context="revise", **method_options(method)), 0
    first_set = replace(model, stages=model.stages[: model.revise_from], revise_from=None)
    for dialogue in dialogues[:10]:
        live = model.live()
        answers = [live.add(text, speaker) for speaker, text, _ in dialogue]
        live_acts = [answer.act for answer in answers]
        assert live_acts == oracles.acts_of(first_set, [dialogue])
        for revision in [revision for answer in answers for revision in answer.revisions] + live.finish():
            assert live_acts[revision.position] == revision.old_act
            live_acts[revision.position] = revision.act
            n_revisions += 1
        assert live_acts == oracles.acts_of(model, [dialogue])
    assert n_revisions


@pytest.mark.parametrize("method", ["list", "weighted", "committee"])
def test_an_appended_weighted_rule_leaves_other_rows_alone(method, calls, held_out_calls):
    text = dialact.train(calls, **method_options(method)).to_text() + "da:_>mine <- u_mem:thanks@[0].\n"
    before = Model.from_text(text).tag(held_out_calls)
    after = Model.from_text(text + "da: greet +30 <- u_mem:about@[0].\nda: ask -1 <- u_mem:thanks@[0].\n").tag(
        held_out_calls
    )
    matched = before["text"].str.contains(r"\babout\b")
    assert matched.any() and set(after.filter(matched)["predicted_act"]) == {"greet"}
    assert "mine" in before["predicted_act"]
    assert after.filter(~matched)["predicted_act"].equals(before.filter(~matched)["predicted_act"])
    assert after.filter(~matched)["confidence"].to_list() == pytest.approx(
        before.filter(~matched)["confidence"].to_list(), abs=0.05
    )


def test_bare_weighted_rules_give_no_act_where_none_matches():
    assert tagged("da: ask +1 <- u_punct:'?'@[0].", FIGURE_1)["predicted_act"].to_list() == [
        None,
        "ask",
        None,
        None,
        None,
    ]


@pytest.mark.parametrize("method", ["list", "weighted"])
def test_appended_rules_override_first_answers(method, calls):
    text = dialact.train(calls, method=method, context="revise").to_text() + "da:_>mine <- u_mem:thanks@[0].\n"
    live = Model.from_text(text).live()
    assert [live.add(text, "caller").act for text in ("Hello.", "Thanks.")] == ["greet", "mine"]
    assert not live.finish()


def test_rules_that_lack_their_cues_are_pointed_out():
    with pytest.warns(UnfamiliarInput, match="lists none"):
        Model.from_text("da:_>x <- u_signal:ask@[0].").tag(["What?"])


def test_the_next_act_is_predicted_before_it_is_spoken(calls):
    live = Model.from_text(dialact.train(calls, context="past", predict_next=True).to_text()).live()
    for speaker, text in [("clerk", "Hello."), ("caller", "I'd like to book."), ("clerk", "How about Monday?")]:
        live.add(text, speaker)
    chances = live.predict_next()
    assert next(iter(chances)) in ("accept", "reject") and sum(chances.values()) == pytest.approx(1)
    with pytest.raises(DialactError, match="--predict-next"):
        Model.from_text("da:_>a.").live().predict_next()


def test_an_utterance_that_no_rule_reaches_has_no_act():
    result = tagged("da:_>accept <- u_mem:okay@[0].", FIGURE_1)
    assert result["predicted_act"].to_list() == [None] * 4 + ["accept"]
    assert result["confidence"].null_count() == 4


def test_case_is_kept_on_request():
    rules = ":- case(keep).\nda:_>no.\nda:_>yes <- u_mem:'Can'@[0] & s:'A'@[0]."
    assert tagged(rules, [("A", "Can"), ("A", "can"), ("B", "Can")])["predicted_act"].to_list() == ["yes", "no", "no"]


def test_one_rule_about_a_class_covers_its_words():
    result = tagged("da:_>no.\nda:_>yes <- u_bigram:'on $weekday'@[0].", [("a", "On Friday"), ("a", "on time")])
    assert result["predicted_act"].to_list() == ["yes", "no"]


@pytest.mark.parametrize("method", ["list", "weighted", "committee"])
def test_probabilities_runner_up_and_threshold(method, calls, held_out_calls):
    model = dialact.train(calls, **method_options(method))
    result = model.tag(held_out_calls, probabilities=True, runner_up=True)
    for row in result.iter_rows(named=True):
        chances = {act: row[f"predicted_p_{act}"] for act in model.acts}
        assert sum(chances.values()) == pytest.approx(1, abs=0.002)
        assert chances.pop(row["predicted_act"]) == row["confidence"]
        assert chances[row["predicted_runner_up"]] == max(chances.values())
    middle = result["confidence"].max()
    blanked = model.tag(held_out_calls, min_confidence=middle)
    assert blanked["predicted_act"].is_null().to_list() == (result["confidence"] < middle).to_list()


@pytest.mark.parametrize(
    ("change", "notice"),
    [
        (lambda speaker, text: (speaker, "".join(c for c in text if c.isalnum() or c == " ")), "punctuation"),
        (lambda speaker, text: (speaker, text[::-1]), "unknown"),
        (lambda speaker, text: (speaker[::-1], text), "speakers"),
    ],
)
def test_unfamiliar_input_gets_a_notice(change, notice, calls, held_out_calls):
    model = dialact.train(calls)
    assert not model.predict(held_out_calls).notices
    with pytest.warns(UnfamiliarInput, match=notice):
        model.tag([[change(*row) for row in held_out_calls.table.select("speaker", "text").iter_rows()]])


def test_a_missing_feature_column_gets_a_notice():
    with pytest.warns(UnfamiliarInput, match="'pos'"):
        tagged(":- feature(pos).\nda:_>a <- pos:x@[0].", FIGURE_1)
