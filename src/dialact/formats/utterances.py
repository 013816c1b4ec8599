"""From the user's columns to dialact's, row for row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from dialact.formats import diaml, swda
from dialact.formats.cells import as_text
from dialact.formats.codes import FILE_COLUMN
from dialact.formats.limits import MAX_UTTERANCE, TOO_LONG
from dialact.formats.roles import describe, guess_roles
from dialact.formats.source import Roles, Source, counted, listed
from dialact.formats.times import seconds
from dialact.options.reading import ReadOptions

_NO_LABEL = ["", "n/a", "N/A", "N/a", "n/A"]
_NOTHING = pl.lit(None, pl.String)


@dataclass(frozen=True)
class Batch:
    """Sources with the same columns, which are read in one step."""

    sources: dict[int, Source]
    columns: pl.DataFrame
    table: pl.DataFrame
    """The corpus's columns for every row, with null text in a row that has none."""
    roles: Roles
    notes: list[str]


def _dialogue_keys(columns: Sequence[str], roles: Roles) -> dict[str, pl.Expr]:
    """What tells the dialogues of one source apart. It is null in a row that goes with the row above."""
    name = pl.col(roles["dialogue"][0]).str.strip_chars() if roles["dialogue"] else _NOTHING
    return {
        "dialogue": pl.when(name != "").then(name),
        "file": pl.col(FILE_COLUMN) if FILE_COLUMN in columns else _NOTHING,
    }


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
    return pl.when(~cell.is_in(_NO_LABEL)).then(cell)


def _standard_columns(columns: pl.DataFrame, roles: Roles, notes: list[str]) -> pl.DataFrame:
    def plain(role: str) -> pl.Expr:
        return pl.col(roles[role][0]) if roles[role] else _NOTHING

    labels, text = [_label(name) for name in roles["act"]], plain("text").str.strip_chars()
    wanted = {
        **_dialogue_keys(columns.columns, roles),
        "speaker": plain("speaker").fill_null(""),
        "text": pl.when(text != "").then(text),
        "act": pl.coalesce(labels) if labels else _NOTHING,
        "coder": plain("coder"),
        "utterance": plain("utterance"),
    }
    table = columns.select(**wanted)
    for role in ("start", "end"):
        if not roles[role]:
            table.insert_column(table.width, pl.Series(role, [None], pl.Float64).new_from_index(0, table.height))
            continue
        cells = columns[roles[role][0]]
        table.insert_column(table.width, times := seconds(cells).rename(role))
        if times.null_count() > cells.null_count():
            unread = cells.filter(times.is_null() & ~cells.str.strip_chars().is_in(_NO_LABEL))
            if len(unread):
                example = f"{listed([cells.name])}, such as {listed([unread[0]])}"
                notes.append(f"Could not read {counted(len(unread), 'time')} in {example}. They count as unknown.")
    return table


def _check_lengths(table: pl.DataFrame, sources: dict[int, Source]) -> None:
    if (table["text"].str.len_bytes() > MAX_UTTERANCE).any():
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
    table = _standard_columns(columns, roles, notes).hstack([pl.Series("source", numbers), pl.Series("row", rows)])
    _check_lengths(table, sources)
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
