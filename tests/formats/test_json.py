import json

import polars as pl
import pytest

from dialact import DialactError
from dialact.formats import read, write, write_table

TURNS = [{"role": "user", "content": "hi"}, {"role": "bot", "content": [{"type": "text", "text": "yo"}]}]


@pytest.mark.parametrize(
    ("document", "n_dialogues"),
    [
        (TURNS, 1),
        ({"title": "x", "messages": TURNS}, 1),
        ([TURNS, TURNS], 2),
        ([{"id": 1, "conversation": {"messages": TURNS}, "tools": [{"name": "f"}]}] * 2, 2),
        ({"first": TURNS, "second": TURNS}, 2),
        ([{"dialog": ["hi", "yo"], "speaker": ["user", "bot"]}] * 2, 2),
        ([{"speaker": "user", "dialogue": "hi"}, {"speaker": "bot", "dialogue": "yo"}], 1),
    ],
)
def test_shapes_of_json(save, rows, document, n_dialogues):
    corpus = read(save("a.json", json.dumps(document)))
    assert rows(corpus, "speaker", "text") == [("user", "hi"), ("bot", "yo")] * n_dialogues
    assert corpus.n_dialogues == n_dialogues


def test_a_chat_log_comes_back_whole(save, codes):
    call = {"role": "bot", "content": None, "tool": {"n": 1}}
    path = save("a.jsonl", (json.dumps({"id": 7, "messages": [TURNS[0], call]}) + "\n") * 2)
    for name in ("once.jsonl", "twice.jsonl"):
        write(corpus := read(path), codes(corpus, name), path := path.with_name(name))
    assert [json.loads(line) for line in path.read_text().splitlines()] == 2 * [
        {
            "id": 7,
            "messages": [
                {**TURNS[0], "predicted_act": "twice.jsonlhi", "confidence": 0.75},
                {**call, "predicted_act": None, "confidence": None},
            ],
        }
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n{"text": }', "line 2, column 10: is not valid JSON"),
        ("[" * 100_000, "nested deeper"),
        ('[{"text": "a", "x": ' + "[" * 200 + "]" * 200 + "}]", "nested deeper"),
        (json.dumps([{"text": "a", f"k{i}": 1} for i in range(3000)]), "2,000 columns"),
        ('[{"text": "\\ud83d"}]', "escape pair"),
    ],
    ids=range(5),
)
def test_bad_json(save, content, message):
    with pytest.raises(DialactError, match=message):
        read(save("a.json", content))


def test_parquet_keeps_its_types(tmp_path, codes):
    data = pl.DataFrame({"dialogue": [1, 2], "text": ["a", "b"], "scores": [[0.5], []]})
    data.write_parquet(tmp_path / "a.parquet")
    write(corpus := read(tmp_path / "a.parquet"), codes(corpus), tmp_path / "b.parquet")
    assert pl.read_parquet(tmp_path / "b.parquet").equals(data.hstack(codes(corpus)))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "json", "jsonl"])
def test_any_table_is_read_back(tmp_path, rows, suffix):
    data = pl.DataFrame({"speaker": ["007", "B"], "text": ["=1+1", 'a "b",\n\tc'], "act": ["+", None], "n": [1.5, 2]})
    write_table(data, tmp_path / f"a.{suffix}")
    assert rows(read(tmp_path / f"a.{suffix}")) == data.drop("n").rows()
