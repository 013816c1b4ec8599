import json
import subprocess
import sys

import polars as pl
import pytest

import dialact
from dialact.model import Model


@pytest.fixture
def small(tmp_path):
    (tmp_path / "old.rules").write_text("da:_>inform.\n")
    (tmp_path / "new.rules").write_text("da:_>inform.\nda:inform>bye <- u_first:goodbye@[0].\n")
    return tmp_path / "new.rules"


@pytest.mark.parametrize("options", [{"predict_next": True}, {"method": "committee", "members": 2}], ids=str)
def test_the_listing_loads_as_the_same_model(command, calls, scheduling, tmp_path, options):
    model = dialact.train(calls, **options)
    model.save(tmp_path / "m.rules")
    for more in ([], ["--data", scheduling / "train.csv"]):
        status, out, _ = command("rules", tmp_path / "m.rules", *more)
        assert (status, Model.from_text(out).to_text()) == (0, model.to_text())
        assert f"% {len(model.rules)}. {model.describe(model.rules[-1])}\n" in out
        assert out.startswith("% Warning: the model was trained on 20") == bool(more)
    assert Model.from_text(command("rules", tmp_path / "m.rules", "--top", 3)[1]).rules == model.rules[:3]


def test_a_rule_s_precision_and_examples(command, small, scheduling, calls, tmp_path):
    n = calls.table["text"].str.starts_with("Goodbye").sum()
    arguments = "rules", small, "--act", "bye", "--data", scheduling / "train.csv", "--act-column", "act"
    (rule,) = json.loads(command(*arguments, "--json")[1])["rules"]
    assert (rule["number"], rule["n_matches"], rule["precision"], rule["examples"][0]["text"]) == (
        2,
        n,
        1,
        "[Goodbye].",
    )
    command(*arguments, "-o", tmp_path / "use.csv")
    assert pl.read_csv(tmp_path / "use.csv")["number", "n_fixes"].rows() == [(2, n)]


def test_the_effect_of_an_edit(command, small, scheduling):
    out = command("rules", small, "--against", small.with_name("old.rules"), "--data", scheduling / "train.csv")[1]
    assert "+ da:inform>bye <- u_first:goodbye@[0]." in out
    assert ", broke 0:" in out


def test_an_unknown_act_is_named(command, small):
    status, _, err = command("rules", small, "--act", "byee")
    assert (status, "Did you mean 'bye'?" in err) == (2, True)


def test_reading_a_model_loads_no_learner(small, scheduling):
    data, model = str(scheduling / "test.csv"), str(small)
    commands = [
        ["rules", model, "--data", data],
        *([name, data, "-m", model] for name in ("explain", "counts", "agreement")),
    ]
    script = (
        f"import sys; from dialact.cli import main; assert not any(map(main, {commands!r}));"
        "assert not {'numba', 'sklearn'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
