import numpy as np
import oracles
import pytest

import dialact
from dialact import Model
from dialact.model.difference import rule_changes

OWN = "da:_>'my act' <- u_mem:goodbye@[0].  % mine\n"


@pytest.mark.parametrize("method", ["list", "weighted", "committee"])
@pytest.mark.parametrize("with_earlier", [True, False])
def test_an_update_learns_a_new_act_and_keeps_hand_written_rules(method, with_earlier, calls, held_out_calls):
    old = Model.from_text(dialact.train(calls, method=method, members=3).to_text() + OWN)
    talk = [
        [
            *held_out_calls.table[i : i + 8].select("speaker", "text", "act").iter_rows(),
            ("caller", "This is awful.", "complain"),
            ("clerk", "Bye.", "bye"),
        ]
        for i in range(20)
    ]
    more = dialact.read(talk)
    new = Model.from_text(dialact.update(old, calls.followed_by(more) if with_earlier else more).to_text())
    assert oracles.acts_of(new, talk)[8::10].count("complain") >= 16
    assert oracles.acts_of(new, [[("clerk", "Goodbye.")]]) == ["my act"]
    assert new.rules[-1] == old.rules[-1]
    assert new.evaluate(calls).accuracy > old.evaluate(calls).accuracy - 0.1
    assert "trained on 20" in new.evaluate(calls).warnings[0]
    assert rule_changes(old, new).added


def test_a_learned_rule_that_the_corrected_data_refute_is_dropped(calls):
    old = dialact.train(calls, method="list")
    recoded = calls.with_acts(calls.table["act"].replace("thank", "suggest"))
    new = dialact.update(old, recoded)
    assert any(rule.target == "thank" for rule in rule_changes(old, new).removed)
    assert "thank" not in new.predict(calls).labels


def test_bare_rules_are_refined_in_place(calls):
    new = dialact.update(Model.from_text("da:_>inform.\nda:_>ask <- u_mem:'?'@[0]."), calls)
    assert [rule.is_hand_written for rule in new.rules[:3]] == [True, True, False]
    assert new.evaluate(calls).accuracy > 0.7


def test_an_update_keeps_the_training_options(calls):
    old = dialact.train(calls.select(np.arange(15)), context="past", max_rules=50, predict_next=True)
    new = dialact.update(old, calls)
    assert new.training["context"] == "past" and len(new.rules) <= 50 and new.forecast
    with pytest.raises(dialact.DialactError, match="cannot change keep_case"):
        dialact.update(old, calls, keep_case=True)


@pytest.mark.parametrize("method", ["list", "weighted"])
def test_a_few_codes_on_the_training_dialogues_do_not_replace_the_model(method, calls):
    old = dialact.train(calls, method=method)
    few = calls.with_acts([act if i % 50 == 0 else None for i, act in enumerate(calls.table["act"])])
    assert dialact.update(old, few).evaluate(calls).accuracy >= old.evaluate(calls).accuracy - 0.02
