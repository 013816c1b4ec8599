"""Putting the rows of sorted tables back in spoken order, and parting those that have none."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from dialact.corpus import Corpus, Floats, Ints, spans
from dialact.formats import names
from dialact.formats.labels import NO_LABEL
from dialact.formats.normalise.positions import positions_in
from dialact.formats.normalise.roles import SAMPLE
from dialact.formats.normalise.sorting import ACT, SPEAKER, TEXT, Order, lots, order_of
from dialact.formats.source import Source, listed, located


def _alphabet(cells: pl.Series) -> Ints:
    """Each cell's place among the column's values as a spreadsheet sorts them, from 1; 0 for an empty cell."""
    distinct = cells.drop_nulls().unique()
    bare = distinct.str.strip_chars()
    texts = bare.to_list()
    numbers = bare.cast(pl.Float64, strict=False).to_list()
    keys = [
        (number is not None, np.inf if number != number else number or 0, text.lower())
        for number, text in zip(numbers, texts)
    ]
    place_of = {key: place for place, key in enumerate(sorted(set(keys)), 1)}
    places = np.array([*(0 if text in NO_LABEL else place_of[key] for text, key in zip(texts, keys)), 0])
    ids = cells.cast(pl.Enum(distinct)).to_physical()
    return places.take((ids.cast(pl.Int64).fill_null(-1) if ids.has_nulls() else ids).to_numpy())


def _filled(keys: Floats, dialogues: Ints) -> Floats:
    """A row without a position stays with the row above."""
    if not np.isnan(keys).any():
        return keys
    nearest = pl.col("key").fill_nan(None).forward_fill().backward_fill().over("dialogue").fill_null(0)
    return pl.DataFrame({"key": keys, "dialogue": dialogues}).select(nearest).to_series().to_numpy()


def _row_heads(corpus: Corpus) -> Ints:
    """The utterances that begin a row of their file. The sentences of one row stay together."""
    is_head = np.ones(len(corpus), bool)
    bounds = corpus.table["source"].to_numpy().searchsorted(np.arange(len(corpus.sources) + 1))
    for source, (first, end) in zip(corpus.sources, pairwise(bounds)):
        if source.in_sentences and source.roles is None and source.lines is not None:
            is_head[first + 1 : end] = np.diff(source.lines[corpus.table["row"][first:end].to_numpy()]) != 0
    return np.flatnonzero(is_head)


def _judge(corpus: Corpus, labels: pl.Series, heads: Ints) -> dict[int, Order]:
    """Each table is judged by the dialogues that begin in its first rows, so that a streamed file fares the same."""
    origins, places = (corpus.table[name].to_numpy().take(corpus.starts[:-1]) for name in ("source", "row"))
    is_open = np.array([source.roles is None and source.order is None for source in corpus.sources])
    is_judged = is_open[origins] & (places < SAMPLE)
    rows = heads[is_judged.repeat(np.diff(corpus.starts))[heads]]
    if not len(rows):
        return {}
    table, columns = corpus.table["source", "row", "speaker", "text"], corpus.columns
    if len(rows) < len(corpus):
        own: Any = slice(len(rows)) if rows[-1] == len(rows) - 1 else rows
        table, columns, labels = table[own], columns[own], labels[own]
    taken = {name for role in corpus.roles.values() for name in role}
    free = [name for name in columns.columns if name not in taken]
    given = {position: position.values(columns) for position in positions_in(free)}
    dialogues, in_file = corpus.starts.searchsorted(rows, "right"), table["row"].to_numpy()
    keys = {position: (np.isnan(key), _filled(key, dialogues)) for position, key in given.items()}
    cells = {ACT: labels}
    if any((np.diff(key)[np.diff(dialogues) == 0] < 0).any() for _, key in keys.values()):
        cells |= {SPEAKER: table["speaker"], TEXT: table["text"]}
        codes = [name for name in free if names.rank(name, "act") is not None or name == "predicted_act"]
        codes += corpus.roles["act"] if any(source.code_columns for source in corpus.sources) else ()
        cells |= {f"column {name}": columns[name] for name in codes}
    values = {name: _alphabet(column) for name, column in cells.items()}
    numbers, starts = np.unique(table["source"].to_numpy(), return_index=True)
    orders = {}
    for number, part in zip(numbers.tolist(), map(slice, starts, [*starts[1:], len(rows)])):
        known = {position: key[part] for position, (is_gap, key) in keys.items() if is_gap[part].mean() < 0.2}
        orders[number] = order_of(dialogues[part], in_file[part], {k: v[part] for k, v in values.items()}, known)
    return orders


def _restored(order: Order, dialogues: Ints, keys: Floats) -> Ints:
    places = np.arange(len(dialogues)) - dialogues.searchsorted(dialogues)
    if order.is_reversed:
        trend = np.bincount(dialogues[1:], np.sign(np.diff(keys)) * (places[1:] > 0), dialogues[-1] + 1)
        return np.lexsort((np.where(trend[dialogues] > 0, places, -places), dialogues))
    # Rows with one position are in the order of their acts, which would give the acts away.
    return np.lexsort((lots(places.max() + 1)[places] if order.by_act else places, keys, dialogues))


def order_notes(order: Order | None) -> list[str]:
    if order is None or order == Order():
        return []
    if order.position:
        state = "newest first" if order.is_reversed else "sorted by act" if order.by_act else "out of order"
        return [f"The rows are {state}, and were put in spoken order by {listed([order.position.name])}."]
    if order.is_list:
        return [
            "With no column of dialogues or speakers, the rows are separate examples: each is a dialogue of its own. "
            "If they are a conversation, add such a column."
        ]
    return [
        "The rows are sorted by act, and no column gives their spoken order, so each is a dialogue of its own. "
        "To use their context, give them in spoken order, or with a column such as line or start."
    ]


def in_spoken_order(corpus: Corpus, labels: pl.Series, lists: Sequence[int]) -> Corpus:
    """`labels` are the acts as written. `lists` are the sources that hold examples and no dialogue."""
    heads = _row_heads(corpus)
    orders = _judge(corpus, labels, heads) | dict.fromkeys(lists, Order(is_list=True))
    sources: list[Source] = [replace(s, order=orders[i]) if i in orders else s for i, s in enumerate(corpus.sources)]
    disturbed = {i: source.order for i, source in enumerate(sources) if source.order not in (None, Order())}
    if not disturbed:
        return corpus
    bounds = corpus.table["source"].to_numpy()[heads].searchsorted(np.arange(len(sources) + 1))
    moved, starts = np.arange(len(heads)), [corpus.starts]
    for i, order in disturbed.items():
        part = slice(*bounds[i : i + 2])
        if order.position:
            dialogues, keys = corpus.dialogue_of_row[heads[part]], order.position.values(corpus.columns[heads[part]])
            moved[part] = part.start + _restored(order, dialogues, _filled(keys, dialogues))
        if order.is_lost:
            starts.append(heads[part])
    rows = spans(heads[moved], np.diff(heads, append=len(corpus))[moved])
    table = corpus.table[rows]
    if lists:
        number = (pl.col("row") + 1).cast(pl.String)
        table = table.with_columns(dialogue=pl.when(pl.col("source").is_in(lists)).then(number).otherwise("dialogue"))
    notes = located(((note, source.name) for source in sources for note in order_notes(source.order)), len(sources))
    return replace(
        corpus,
        table=table,
        columns=corpus.columns[rows],
        starts=np.unique(np.concatenate(starts)),
        sources=tuple(sources),
        notes=(*corpus.notes, *notes),
    )
