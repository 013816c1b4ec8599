"""Putting added columns beside the user's own."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from dialact.corpus import NO_CODE, Corpus, Ints, codes_in
from dialact.errors import DialactError
from dialact.formats.added import (
    CHANCE,
    DRAWN,
    PREDICTED,
    REVIEWED,
    as_joined,
    as_lists,
    code_columns,
    earlier_predictions,
    is_added,
    replaced,
)
from dialact.formats.cells import as_text
from dialact.formats.labels import label_key, mapped_acts
from dialact.formats.source import Codes, Roles, Source, listed

__all__ = ["CHANCE", "DRAWN", "PREDICTED", "REVIEWED", "earlier_predictions", "is_added"]

FILE_COLUMN = "source_file"
"""Tells the rows of several files apart in one table."""


def fit(source: Source, added: pl.DataFrame, earlier: Sequence[str], rows: Ints | None = None) -> Codes:
    """Name the added columns so that they replace `earlier` predictions and nothing of the user's.

    A column of lists holds sets of codes.
    """
    (added, sets), stale = as_joined(added), replaced(earlier, added.columns)
    kept = [name for name in source.table.columns if name not in stale]
    if "confidence" in added.columns and "confidence" in map(str.casefold, kept):
        added = added.rename({"confidence": "predicted_confidence"})
    for name in (name for name in added.columns if name in kept):
        if name.startswith("predicted_"):
            raise source.error(f"has a column {listed([name])} of its own, which would be replaced. Rename it.")
        if name.startswith("reviewed_is_"):
            stale.append(name)
            continue
        # A cell with nothing new keeps what it had: it may be a person's code.
        added = added.with_columns(added[name].cast(pl.String).fill_null(as_text(source.table.select(name))[name]))
        stale.append(name)
    if REVIEWED in added.columns:
        codes = [name.removeprefix("reviewed_is_") for name in added.columns if name.startswith("reviewed_is_")]
        added = added.with_columns(code_columns(added[REVIEWED].cast(pl.String), codes))
    return Codes(source, added, tuple(stale), rows, sets)


def shaped(
    added: pl.DataFrame, codes: Sequence[str], acts: Sequence[str], roles: Roles, corpus: Corpus
) -> pl.DataFrame:
    """A model's columns in the shape in which codes came, in the input or in the model's training data.

    `codes` are those that it predicts, if it gives several a line. `acts` and `roles` are its own.
    """
    trained_on = {label_key(name) for name in roles.get("act", ())}
    had_columns = len(trained_on) > 1 and not trained_on.isdisjoint(map(label_key, acts))
    if had_columns or (codes and any(source.code_columns for source in corpus.sources)):
        own = codes or dict.fromkeys(filter(None, mapped_acts(acts, corpus.label_map).values()))
        added = added.with_columns(code_columns(added[PREDICTED], (code for code in own if code != NO_CODE)))
    return as_lists(added, [PREDICTED]) if codes else added


def _as_reviewed(corpus: Corpus, added: pl.DataFrame) -> pl.DataFrame:
    """A review's columns in the shape of the corpus's own codes."""
    acts = [
        added[name].cast(pl.String)
        for name in (PREDICTED, REVIEWED)
        if added.schema.get(name) != pl.List and name in added
    ]
    found = dict.fromkeys(
        code for cells in acts for label in cells.drop_nulls().unique().sort() for code in codes_in(label)
    )
    if own := [code for source in corpus.sources for code in source.code_columns]:
        codes = dict.fromkeys([*([] if corpus.label_map else own), *corpus.act_counts, *found])
        added = added.with_columns(column for cells in acts for column in code_columns(cells, codes))
    return as_lists(added, [cells.name for cells in acts]) if corpus.several else added


def spread(source: Source, rows: Ints, added: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    """`added`, which holds the source's `rows`, row for row with all its rows; and the rows that got something."""
    if source.leaders is None and np.array_equal(rows, np.arange(source.table.height)):
        return added, rows
    origin = np.full(source.table.height, -1)
    origin[rows] = np.arange(len(rows))
    if source.leaders is not None:
        origin = origin[source.leaders]
    indices = pl.Series(origin).cast(pl.UInt32, strict=False)
    return pl.DataFrame([column.gather(indices) for column in added]), np.flatnonzero(origin >= 0)


def codes_by_source(corpus: Corpus, added: pl.DataFrame) -> list[Codes]:
    """The changes to each source that has utterances in the corpus."""
    if added.width and added.height != len(corpus):
        raise DialactError(f"there are {added.height} rows of codes for {len(corpus)} utterances.")
    if REVIEWED in added.columns:
        added = _as_reviewed(corpus, added)
    numbers, rows = corpus.table["source"].to_numpy(), corpus.table["row"].to_numpy()
    order = numbers.argsort(kind="stable")
    bounds = numbers[order].searchsorted(np.arange(len(corpus.sources) + 1))
    parts = []
    for source, first, end in zip(corpus.sources, bounds, bounds[1:]):
        if first < end:
            mine = order[first:end]
            columns, reached = spread(
                source, rows[mine], added[mine] if added.width and (len(mine) < len(rows)) else added
            )
            is_whole = len(mine) >= source.n_utterances and len(reached) >= source.n_utterances
            parts.append(fit(source, columns, earlier_predictions(source.table), None if is_whole else reached))
    return parts


def one_table(parts: Sequence[Codes], name_files: bool) -> pl.DataFrame:
    # One file's own `confidence` must not share a column with dialact's for another file.
    rename = any("predicted_confidence" in part.added.columns for part in parts)
    tables, last = [], dict[str, None]()
    for part in parts:
        table = part.table()
        if rename and "confidence" in part.added.columns:
            table = table.rename({"confidence": "predicted_confidence"})
        last |= dict.fromkeys(table.columns[table.width - part.added.width :])
        if name_files:
            source = part.source
            name = pl.lit(f"{source.name}: {source.sheet}" if source.sheet else source.name)
            if FILE_COLUMN in table.columns:
                name = pl.concat_str(name, FILE_COLUMN, separator=": ", ignore_nulls=True)
            table = table.select(name.alias(FILE_COLUMN), pl.exclude(FILE_COLUMN))
        tables.append(table if part.rows is None else table[part.rows])
    if len(tables) == 1:
        return tables[0]
    types = {pair for table in tables for pair in table.schema.items()}
    joined = pl.concat(tables if len(types) == len(dict(types)) else map(as_text, tables), how="diagonal")
    return joined[[name for name in joined.columns if name not in last] + list(last)]


def with_codes(corpus: Corpus, added: pl.DataFrame) -> pl.DataFrame:
    """The input's rows and columns in input order, plus `added`, which is row for row with `corpus.table`.

    Rows that are no utterance get empty cells. Several files get a first column, `source_file`.
    """
    if not corpus.sources or not len(corpus):
        return corpus.table.drop("source", "row", *added.columns, strict=False).hstack(as_joined(added)[0])
    return one_table(codes_by_source(corpus, added), name_files=len(corpus.sources) > 1)
