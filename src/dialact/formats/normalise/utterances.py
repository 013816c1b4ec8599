"""From the user's columns to dialact's, row for row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import polars as pl

from dialact.errors import DialactError
from dialact.formats.cells import EMPTY_LIST, as_text
from dialact.formats.codes import FILE_COLUMN
from dialact.formats.labels import NO_LABEL, filled
from dialact.formats.limits import MAX_UTTERANCE, TOO_LONG
from dialact.formats.normalise import code_columns, sense
from dialact.formats.normalise.roles import describe, guess_roles
from dialact.formats.readers.corpora import diaml, swda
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
        if any(source.code_columns for source in batch.sources.values()):
            continue
        n_filled = pl.sum_horizontal(filled(name).is_not_null() for name in batch.roles["act"])
        counts[batch.roles["act"]] += batch.columns.select((n_filled > 1).sum()).item()
    return [
        f"In {counted(n, 'row')} more than one of {listed(acts)} is filled. The first is used."
        for acts, n in counts.items()
        if n
    ]


def _nothing(n_rows: int, dtype: type[pl.DataType] = pl.String) -> pl.Series:
    return pl.Series([None], dtype=dtype).new_from_index(0, n_rows)


def _null_if_empty(cells: pl.Series) -> pl.Series:
    is_empty = (cells == "") | (cells == EMPTY_LIST)
    return cells.set(is_empty.fill_null(False), None) if is_empty.any() else cells


def dialogue_cells(columns: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The columns that name the dialogue, with null for a cell that names none."""

    def is_untidy(cells: pl.Series) -> bool:
        heads = cells.unique()
        return bool((heads.str.strip_chars() != heads).any()) or not set(NO_LABEL).isdisjoint(heads.to_list())

    return pl.DataFrame([columns.select(filled(n)).to_series() if is_untidy(columns[n]) else columns[n] for n in names])


def _times(cells: pl.Series, source: Source, notes: list[str]) -> pl.Series:
    try:
        times = seconds(cells)
    except DialactError as error:
        raise source.error(str(error)) from error
    if times.null_count() > cells.null_count():
        unread = cells.filter(times.is_null()).drop_nulls()
        if len(unread := unread.filter(~unread.str.strip_chars().is_in(NO_LABEL))):
            problem = f"In all, {counted(len(unread), 'cell')} of {listed([cells.name])} cannot be read as a time"
            notes.append(f"{problem}, such as {listed([unread[0]])}. Those times are unknown.")
    return times


def _standard_columns(columns: pl.DataFrame, roles: Roles, source: Source, notes: list[str]) -> dict[str, pl.Series]:
    """Speakers and acts are tidied later, once for each distinct value and not for each row."""
    nothing, no_times = _nothing(columns.height), _nothing(columns.height, pl.Float64)
    table = {role: columns[names[0]] if names else nothing for role, names in roles.items()}
    table["file"] = columns.get_column(FILE_COLUMN, default=nothing)
    table["text"] = _null_if_empty(table["text"].str.strip_chars())
    if other := (*roles["speaker"], *roles["act"][:1]):
        # Files joined end to end have their header again.
        is_header = table["text"].eq_missing(roles["text"][0])
        if is_header.any() and (is_header := is_header & columns[other[0]].eq_missing(other[0])).any():
            table["text"] = table["text"].set(is_header, None)
            notes.append(f"The header stands again in {counted(int(is_header.sum()), 'row')}, read as having no text.")
        # R writes NA in every cell of an empty row.
        if (is_na := table["text"].eq_missing("NA")).any():
            is_na &= columns.select(pl.all_horizontal(filled(name).is_null() for name in other)).to_series()
            table["text"] = table["text"].set(is_na, None)
    if table["speaker"].has_nulls():
        table["speaker"] = table["speaker"].fill_null("")
    for role in ("start", "end"):
        table[role] = _times(table[role], source, notes) if roles[role] else no_times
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
    if options.collapse_swda and release is not swda:
        raise first.error("is not in Switchboard's layout, which --collapse-swda needs. Drop the option.")
    if release:
        first = replace(first, roles=release.roles_in(columns.columns))
    heights = np.array([table.height for table in tables])
    numbers = np.repeat(np.array(list(sources), np.uint32), heights)
    roles, notes = guess_roles(columns, first, options, remembered, pl.Series("source", numbers))
    if options.split == "sentences" and not first.in_sentences:
        from dialact.formats.normalise.units import split_rows

        return standardise({i: split_rows(source, roles) for i, source in sources.items()}, options, remembered)
    codes = code_columns.among(columns, roles["act"])
    notes.insert(0, f"Columns: {describe(roles, bool(codes))}.")
    rows = np.concatenate([np.arange(height, dtype=np.uint32) for height in heights])
    standard = [column.alias(name) for name, column in _standard_columns(columns, roles, first, notes).items()]
    table = pl.DataFrame([*standard, pl.Series("source", numbers), pl.Series("row", rows)])
    _check_lengths(table, sources)
    table = sense.checked(table, sources, roles, options, notes)
    if first.keeps_empty:
        table = table.with_columns(table["text"].fill_null(""))
    if roles["dialogue"]:
        table = table.with_columns(dialogue=_dialogues(dialogue_cells(columns, roles["dialogue"]), table, notes))
    if table["dialogue"].has_nulls():
        titles = pl.Series([source.title for source in sources.values()]).gather(
            np.arange(len(heights)).repeat(heights)
        )
        table = table.with_columns(table["dialogue"].fill_null(titles))
    if roles["act"]:
        table = table.with_columns(code_columns.acts_in(columns, roles["act"], codes, table, sources, notes))
    if release:
        table = release.refine(table, options, notes)
    known = tuple(map(code_columns.code_name, codes))
    sources = {i: replace(source, read_as=roles, code_columns=known) for i, source in sources.items()}
    return Batch(sources, columns, table, roles, notes)


def _dialogues(cells: pl.DataFrame, table: pl.DataFrame, notes: list[str]) -> pl.Series:
    """Each row's dialogue. People write its name once, or merge its cells."""
    if cells.width == 1 and not cells.to_series().has_nulls():
        return cells.to_series()
    parts = []
    for column in cells:
        if n := (column.is_null() & table["text"].is_not_null()).sum() if column.has_nulls() else 0:
            notes.append(f"{listed([column.name])} is empty in {counted(int(n), 'row')}. Each goes with the row above.")
        parts.append(pl.lit(column).forward_fill().over("source") if column.has_nulls() else pl.lit(column))
    name = pl.concat_str([part.fill_null("") for part in parts], separator=" / ") if len(parts) > 1 else parts[0]
    return table.select(name).to_series()
