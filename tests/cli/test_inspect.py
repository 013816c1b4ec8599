import json

import pytest


@pytest.fixture
def data(tmp_path):
    lines = ["A,[bold]Hi \x1b[31m there,inform"] * 30 + ["B,Eh,infrom", ",Hm,"]
    (tmp_path / "a.csv").write_text("\n".join(["who,utterance,code", *lines]))
    return tmp_path / "a.csv"


def test_json(command, data):
    status, out, err = command("inspect", data, "--json")
    expected = {
        "n_dialogues": 1,
        "n_utterances": 32,
        "n_speakers": 2,
        "n_labelled": 31,
        "acts": {"inform": 30, "infrom": 1},
    }
    assert status == 0 and json.loads(out).items() >= expected.items()
    assert "text = 'utterance'" in err and "'infrom' (1) for 'inform'" in err


def test_text_is_shown_as_it_is_and_cannot_drive_the_terminal(command, data):
    out = command("inspect", data)[1]
    assert r"[bold]Hi \x1b[31m there" in out and "\x1b" not in out


def test_the_label_map_is_written_edited_and_never_overwritten(command, data):
    path = data.with_name("map.csv")
    command("inspect", data, "--write-label-map", path)
    assert path.read_text() == "label,new_label,count,looks_like\ninform,inform,30,\ninfrom,infrom,1,inform\n"
    path.write_text(path.read_text().replace("infrom,infrom", "infrom,inform"))
    assert command("inspect", data, "--write-label-map", path)[0] == 2
    assert json.loads(command("inspect", data.parent, "--label-map", path, "--json")[1])["acts"] == {"inform": 31}
