import polars as pl
import pytest

import dialact
from dialact.features import frame


@pytest.mark.parametrize(
    "options",
    [{}, {"classes": "builtin", "feature": "mood"}, {"keep_rare_words": True}, {"method": "list"}, {"samples": 2}],
)
def test_a_large_corpus_gives_the_same_model_part_by_part(calls, monkeypatch, options):
    table = calls.table.select("dialogue", "speaker", "text", "act").with_columns(
        pl.col("text").str.replace("Monday", "Monday, Ann, or call 555 123 4567"),
        mood=(pl.int_range(pl.len()) // 25 % 12).cast(pl.String),
        speaker=pl.col("speaker").replace(calls.table["speaker"][0], "Ann"),
    )
    whole = dialact.train(table, **options).to_text()
    monkeypatch.setattr(frame, "_PART", 150)
    sizes, tokenise = [], frame.tokenise
    monkeypatch.setattr(frame, "tokenise", lambda texts, case: sizes.append(len(texts)) or tokenise(texts, case))
    assert dialact.train(table, **options).to_text() == whole
    assert "classes" in options or max(sizes) < len(calls) / 4
