import json
import math

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import dialact
from dialact.learn.weights.one_vs_rest import best_thresholds, platt
from dialact.model import Model

WORDS = {"need": "water", "offer": "take", "praise": "great"}
METHODS = [{}, {"context": "past"}, {"context": "revise"}, {"method": "list", "templates": "mutbl"}]
METHODS += [{"members": 2, "templates": "mutbl"}]


def talk(seed, n_dialogues=12, words=WORDS, none="(none)"):
    """Each code has a word of its own, and a line has the codes of its words."""
    random, rows = np.random.default_rng(seed), []
    for dialogue in range(n_dialogues):
        for turn in range(12):
            codes = [code for code in words if random.random() < 0.35]
            said = [*map(words.get, codes), *random.choice(["so", "well", "now", "then", "oh", "yes"], 3)]
            text = " ".join(random.permutation(said))
            rows.append((f"{seed}-{dialogue}", "AB"[turn % 2], text, "; ".join(codes) or none))
    return pl.DataFrame(rows, ["dialogue", "speaker", "text", "act"], orient="row")


def sets(labels):
    return [set(label.split("; ")) for label in labels]


@pytest.fixture(scope="module")
def model():
    return dialact.train(talk(0))


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_each_code_is_learned_and_the_file_tags_alike(options):
    model, new = dialact.train(talk(0), **options), talk(1, 4)
    tagged = model.tag(new.drop("act"), probabilities=True)
    assert set(model.acts) == set(WORDS)
    assert sets(tagged["predicted_act"]) == sets(new["act"])
    again = Model.from_text(model.to_text())
    assert again.to_text() == model.to_text()
    assert again.tag(new.drop("act"), probabilities=True).equals(tagged)
    assert [found.act for found in again.explain(new)] == tagged["predicted_act"].to_list()


def test_live_tagging_equals_batch_tagging():
    model, new = dialact.train(talk(0), context="past"), talk(1, 1)
    live = model.live()
    answers = [live.add(text, speaker) for speaker, text in new["speaker", "text"].rows()]
    batch = model.predict(new)
    assert [answer.act for answer in answers] == batch.labels.to_list()
    assert [answer.confidence for answer in answers] == pytest.approx(batch.confidence.tolist(), abs=1e-4)


def test_a_code_s_evidence_adds_up_to_its_log_odds(model):
    for found in model.explain(talk(2, 1)):
        json.dumps(found.to_dict())
        for code, own in found.codes.items():
            chance = found.probabilities[code]
            assert sum(item.effect for item in own.evidence) == pytest.approx(math.log(chance / (1 - chance)), abs=0.02)
            assert all(model.rules[reason.number - 1] is reason.rule for reason in own.reasons)


def test_hand_written_rules_give_and_take_codes_and_survive_updates(model):
    own = "da:_>joke <- u_mem:haha@[0].\nda:need>'not need' <- u_mem:haha@[0].\n"
    edited = Model.from_text(model.to_text() + own)
    for found in (edited, dialact.update(edited, talk(3)), dialact.update(edited, pl.concat([talk(0), talk(3)]))):
        found = Model.from_text(found.to_text())
        assert sets(found.predict(["haha water great", "so water"]).labels) == [{"joke", "praise"}, {"need"}]
    with pytest.raises(dialact.DialactError, match="reads only its own"):
        Model.from_text(model.to_text() + "da:need>offer.\n")


@pytest.mark.parametrize("options", [{}, {"method": "list", "templates": "mutbl"}], ids=str)
def test_an_update_without_the_earlier_data_learns_new_codes_and_new_words(options):
    words = {"need": "thirsty", "offer": "take", "praise": "great", "joke": "haha"}
    old = dialact.train(talk(0), **options)
    new = Model.from_text(dialact.update(old, talk(3, 24, words)).to_text())
    assert sets(new.predict(["so haha take now", "so water now then"]).labels) == [{"joke", "offer"}, {"need"}]
    before, after = (model.explain(["so thirsty now then"])[0].probabilities["need"] for model in (old, new))
    assert before < 0.1 and after > 0.4
    assert new.training["utterances"] == str(36 * 12)


def test_a_line_gets_a_code_if_every_training_line_had_one():
    model = dialact.train(talk(0).filter(pl.col("act") != "(none)"))
    (found,) = model.explain(["so well now"])
    assert found.act == model.predict(["so well now"]).labels[0] in WORDS
    assert "nearest" in str(found)


def test_stray_double_codes_leave_a_model_of_one_code(calls):
    acts = calls.table["act"]
    strays = acts.clone().scatter([3, 90], [f"{acts[3]}; bye", f"{acts[90]}; greet"])
    model = dialact.train(calls.table.select("dialogue", "speaker", "text", act=strays))
    assert not model.codes and model.rules == dialact.train(calls).rules


def test_options_and_updates_that_need_one_code_are_refused(calls):
    with pytest.raises(dialact.DialactError, match="--balance is for one code"):
        dialact.train(talk(0), balance=True)
    with pytest.raises(dialact.DialactError, match="several codes"):
        dialact.update(dialact.train(calls), talk(0))


def test_platt_scaling_equals_logistic_regression_on_many_rows():
    random = np.random.default_rng(0)
    scores = random.normal(-1, 2, (20_000, 1))
    truth = random.random(scores.shape) < 1 / (1 + np.exp(0.5 - 0.6 * scores))
    peer = LogisticRegression().fit(scores, truth[:, 0])
    assert np.ravel(platt(scores, truth)) == pytest.approx([peer.coef_[0, 0], peer.intercept_[0]], abs=0.01)


def test_the_threshold_is_near_the_best_for_f1():
    random = np.random.default_rng(0)
    chances = random.beta(0.4, 3, (20_000, 1))
    truth = random.random(chances.shape) < chances
    best = max(f1_score(truth, chances >= least) for least in np.arange(0.05, 0.6, 0.025))
    assert f1_score(truth, chances >= best_thresholds(chances, truth)) > best - 0.005


@pytest.mark.parametrize("method", ["weighted", "list"])
def test_a_code_that_the_words_do_not_show_is_not_given_to_most_lines(method):
    lines = talk(0, 20)
    is_marked = pl.Series(np.random.default_rng(1).random(len(lines)) < 0.15) & (lines["act"] != "(none)")
    lines = lines.with_columns(act=pl.when(is_marked).then(pl.col("act") + "; gesture").otherwise("act"))
    given = sets(dialact.train(lines, method=method).predict(talk(1)).labels)
    assert np.mean(["gesture" in codes for codes in given]) < 0.3


@pytest.mark.parametrize("method", ["weighted", "list", "committee"])
def test_a_dozen_coded_lines_do_not_give_a_rare_code_to_every_line(method):
    lines = talk(0, 1).with_columns(act=pl.Series(["need; offer", "praise", *["need", "offer"] * 5]))
    given = sets(dialact.train(lines, method=method).predict(talk(1)).labels)
    assert np.mean(["praise" in codes for codes in given]) < 0.2


def test_max_weights_is_shared_among_the_codes():
    model, new = dialact.train(talk(0), max_weights=6), talk(1, 4)
    assert model.n_weights == 6
    assert sets(model.predict(new).labels) == sets(new["act"])
