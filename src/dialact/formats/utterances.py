"""From the user's columns to dialact's, row for row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import polars as pl

from dialact.formats import diaml, swda
from dialact.formats.cells import as_text
from dialact.formats.codes import FILE_COLUMN
from dialact.formats.labels import NO_LABEL
from dialact.formats.limits import MAX_UTTERANCE, TOO_LONG
from dialact.formats.roles import describe, guess_roles
from dialact.formats.source import Roles, Source, counted, listed
from dialact.formats.times import seconds
from dialact.options.reading import ReadOptions


@dataclass(frozen=True)
class Batch:
    """Sources with the same columns, which are read in one step."""

    sources: dict[int, Source]
    columns: pl.DataFrame
    table: pl.DataFrame
    """The corpus's columns for every row, with null text in a row that has none."""
    roles: Roles
    notes: list[str]


def overlap_notes(batches: Sequence[Batch]) -> list[str]:
    """How often the first of several columns of acts won over another."""
    counts: Counter[tuple[str, ...]] = Counter()
    for batch in (batch for batch in batches if len(batch.roles["act"]) > 1):
        n_filled = pl.sum_horizontal(_label(name).is_not_null() for name in batch.roles["act"])
        counts[batch.roles["act"]] += batch.columns.select((n_filled > 1).sum()).item()
    return [
        f"In {counted(n, 'row')} more than one of {listed(acts)} is filled. The first is used."
        for acts, n in counts.items()
        if n
    ]


def _label(name: str) -> pl.Expr:
    cell = pl.col(name).str.strip_chars()
    return pl.when(~cell.is_in(NO_LABEL)).then(cell)


def _nothing(n_rows: int, dtype: type[pl.DataType] = pl.String) -> pl.Series:
    return pl.Series([None], dtype=dtype).new_from_index(0, n_rows)


def _null_if_empty(cells: pl.Series) -> pl.Series:
    is_empty = cells == ""
    return cells.set(is_empty.fill_null(False), None) if is_empty.any() else cells


def _times(cells: pl.Series, notes: list[str]) -> pl.Series:
    times = seconds(cells)
    if times.null_count() > cells.null_count():
        unread = cells.filter(times.is_null()).drop_nulls()
        if len(unread := unread.filter(~unread.str.strip_chars().is_in(NO_LABEL))):
            problem = f"In all, {counted(len(unread), 'cell')} of {listed([cells.name])} cannot be read as a time"
            notes.append(f"{problem}, such as {listed([unread[0]])}. Those times are unknown.")
    return times


def _standard_columns(columns: pl.DataFrame, roles: Roles, notes: list[str]) -> dict[str, pl.Series]:
    """Speakers and acts are tidied later, once for each distinct value and not for each row."""
    nothing, no_times = _nothing(columns.height), _nothing(columns.height, pl.Float64)
    table = {role: columns[names[0]] if names else nothing for role, names in roles.items()}
    table["file"] = columns.get_column(FILE_COLUMN, default=nothing)
    # One query, so that polars works on both columns at once.
    dialogue = pl.col((*roles["dialogue"], *roles["text"])[0])
    is_untidy = dialogue.filter(dialogue.ne_missing(dialogue.shift())).str.contains(r"^\s|\s$|^$").any()
    found = columns.select(
        text=pl.col(roles["text"][0]).str.strip_chars(), untidy=is_untidy if roles["dialogue"] else False
    )
    table["text"] = _null_if_empty(found["text"])
    if other := (*roles["speaker"], *roles["act"][:1]):
        # Files joined end to end have their header again.
        is_header = (table["text"] == roles["text"][0]).fill_null(False)
        if is_header.any() and (is_header := is_header & (columns[other[0]] == other[0]).fill_null(False)).any():
            table["text"] = table["text"].set(is_header, None)
            notes.append(f"The header stands again in {counted(int(is_header.sum()), 'row')}, read as having no text.")
    if table["speaker"].has_nulls():
        table["speaker"] = table["speaker"].fill_null("")
    if found["untidy"][0]:
        table["dialogue"] = _null_if_empty(table["dialogue"].str.strip_chars())
    if len(roles["act"]) > 1:
        table["act"] = columns.select(pl.coalesce(map(_label, roles["act"]))).to_series()
    for role in ("start", "end"):
        table[role] = _times(table[role], notes) if roles[role] else no_times
    return table


def _check_lengths(table: pl.DataFrame, sources: dict[int, Source]) -> None:
    if cast(int, table["text"].str.len_bytes().max() or 0) > MAX_UTTERANCE:
        for source, row in table.filter(pl.col("text").str.len_chars() > MAX_UTTERANCE)["source", "row"].iter_rows():
            raise sources[source].error(TOO_LONG, row)


def standardise(sources: dict[int, Source], options: ReadOptions, remembered: Roles) -> Batch:
    first = next(iter(sources.values()))
    tables = [as_text(source.table) for source in sources.values()]
    columns = pl.concat(tables, rechunk=True) if len(tables) > 1 else tables[0]
    # Public corpora whose tables are known by their columns.
    release = next((module for module in (swda, diaml) if module.roles_in(columns.columns)), None)
    if release:
        first = replace(first, roles=release.roles_in(columns.columns))
    roles, notes = guess_roles(columns, first, options, remembered)
    if options.split == "sentences" and not first.in_sentences:
        from dialact.formats.sentences import split_rows

        return standardise({i: split_rows(source, roles) for i, source in sources.items()}, options, remembered)
    notes.insert(0, f"Columns: {describe(roles)}.")
    heights = np.array([table.height for table in tables])
    numbers = np.repeat(np.array(list(sources), np.uint32), heights)
    rows = np.concatenate([np.arange(height, dtype=np.uint32) for height in heights])
    own = [column.alias(name) for name, column in _standard_columns(columns, roles, notes).items()]
    table = pl.DataFrame([*own, pl.Series("source", numbers), pl.Series("row", rows)])
    _check_lengths(table, sources)
    if first.keeps_empty:
        table = table.with_columns(table["text"].fill_null(""))
    if table["dialogue"].has_nulls():
        if roles["dialogue"]:
            table = _fill_dialogues(table, roles, notes)
        titles = pl.Series([source.title for source in sources.values()]).gather(
            np.arange(len(heights)).repeat(heights)
        )
        table = table.with_columns(table["dialogue"].fill_null(titles))
    if release:
        table = release.refine(table, options, notes)
    return Batch(sources, columns, table, roles, notes)


def _fill_dialogues(table: pl.DataFrame, roles: Roles, notes: list[str]) -> pl.DataFrame:
    """People write a dialogue's name once, or merge its cells."""
    if n := (table["dialogue"].is_null() & table["text"].is_not_null()).sum():
        notes.append(f"{listed(roles['dialogue'])} is empty in {counted(int(n), 'row')}. Each goes with the row above.")
    return table.with_columns(pl.col("dialogue").forward_fill().over("source"))
