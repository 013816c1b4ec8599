"""Records and chat logs, as JSON and Python hold them."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from dialact.errors import DialactError
from dialact.formats import names
from dialact.formats.cells import cell_text, distinct_names
from dialact.formats.limits import MAX_COLUMNS, MAX_NESTING, TOO_DEEP, check_size

Record = dict[str, Any]
# Keys that hold a list of utterances or dialogues, and keys that may hold any list.
_SPOKEN: tuple[str, ...] = (
    "messages",
    "utterances",
    "turns",
    "segments",
    "conversation",
    "conversations",
    "dialog",
    "dialogs",
)
_SPOKEN += ("dialogue", "dialogues", "transcript")
_GENERAL = ("log", "chat", "data", "records", "rows", "items", "results", "text")


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _holds_text(record: Mapping[str, Any]) -> bool:
    return any(
        names.rank(str(key), "text") in (0, 1) and (isinstance(value, str) or key == "content")
        for key, value in record.items()
    )


class Unpacked(dict[str, Any]):
    """An utterance that was a string in a list, and so has no record of its own in the file."""


def _unpacked(record: Record, key: str) -> list[Any]:
    """Lists side by side, as in {"dialog": ["Hi.", "Hello."], "act": [1, 1]}."""
    n = len(record[key])
    lists = {"text" if k == key else k: v for k, v in record.items() if isinstance(v, list) and len(v) == n}
    return [Unpacked(zip(lists, values)) for values in zip(*lists.values())]


def inner_list(record: Record, depth: int = 0) -> list[Any] | None:
    """The utterances or dialogues within a record that is not itself an utterance."""
    nested = {key: value for key, value in record.items() if value and isinstance(value, dict | list)}
    if not nested or depth > 3:
        return None
    is_utterance = _holds_text(record) or any(
        names.rank(str(key), "speaker") is not None for key in record if key not in nested
    )
    for key in _SPOKEN if is_utterance else (*_SPOKEN, *_GENERAL):
        value = nested.get(key)
        if isinstance(value, dict) and (found := inner_list(value, depth + 1)):
            return found
        if isinstance(value, list) and _is_records(value):
            return value
        if isinstance(value, list) and isinstance(value[0], str) and not is_utterance:
            return _unpacked(record, key)
    if is_utterance:
        return None
    lists = [value if isinstance(value, list) else inner_list(value, depth + 1) for value in nested.values()]
    spoken = [found for found in lists if found and isinstance(found[0], dict) and _holds_text(found[0])]
    return spoken[0] if len(spoken) == 1 else spoken or None


def holds_dialogue(record: Record) -> bool:
    return inner_list(record) is not None


def utterances_in(items: list[Any], path: Path | None, first: int = 1) -> Iterator[tuple[Record, Record]]:
    """Each utterance's own record, and what the records around it add: its dialogue's name and fields."""

    def walk(items: list[Any], around: Record, prefix: str, first: int, depth: int) -> Iterator[tuple[Record, Record]]:
        if depth > MAX_NESTING:
            raise DialactError(TOO_DEEP, path)
        for number, item in enumerate(items, first):
            if isinstance(item, dict) and (inner := inner_list(item)) is None:
                yield item, around
                continue
            place = f"{prefix}{number}"
            if isinstance(item, dict):
                fields = {key: value for key, value in item.items() if not isinstance(value, dict | list)}
                yield from walk(inner or [], {**around, "dialogue": place, **fields}, f"{place}.", 1, depth + 1)
            elif isinstance(item, list):
                yield from walk(item, {**around, "dialogue": place}, f"{place}.", 1, depth + 1)
            elif item is not None:
                raise DialactError(f'item {place} is no record. Give objects with a key such as "text".', path)

    return walk(items, {}, "", first, 0)


def _check_depth(value: Any, path: Path | None) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [x for v in level for x in (v.values() if isinstance(v, dict) else v) if isinstance(x, dict | list)]
        if not level:
            return
    raise DialactError(TOO_DEEP, path)


def _cells(key: str, value: Any, path: Path | None) -> Iterator[tuple[str, str | None]]:
    """An object's keys become columns such as `meta.act`. Content in parts becomes the text of its parts."""
    if isinstance(value, dict | list):
        _check_depth(value, path)
    if isinstance(value, dict) and len(value) <= 50:
        for inner, item in value.items():
            yield from _cells(f"{key}.{inner}", item, path)
    elif key == "content" and _is_records(value):
        yield (
            key,
            "\n".join(part["text"] for part in value if isinstance(part, dict) and isinstance(part.get("text"), str)),
        )
    else:
        yield key, cell_text(value)


def table_of_records(pairs: Iterable[tuple[Record, Record]], path: Path | None) -> pl.DataFrame:
    """A row of text for each pair from `utterances_in`."""
    columns: dict[str, list[str | None]] = {}
    n_rows = 0

    def put(key: str, cell: str | None) -> None:
        if (column := columns.get(key)) is None:
            check_size(0, len(columns) + 1, path)
            column = columns[key] = []
        if len(column) != n_rows:
            del column[n_rows:]
            column += [None] * (n_rows - len(column))
        column.append(cell)

    for record, around in pairs:
        # An utterance's own field beats its dialogue's, but the dialogue's number must stay.
        merged = {**around, **record} if around else record
        if around and "dialogue" in record:
            merged |= {
                "dialogue": around["dialogue"],
                "text" if "text" not in record else "dialogue.own": record["dialogue"],
            }
        for key, value in merged.items():
            if type(value) is str:
                put(key, value)
            else:
                for name, cell in _cells(key, value, path):
                    put(name, cell)
        n_rows += 1
    check_size(n_rows, min(len(columns), MAX_COLUMNS), path)
    named = zip(distinct_names(list(map(str, columns))), columns.values())
    try:
        return pl.DataFrame(
            [pl.Series(name, cells + [None] * (n_rows - len(cells)), pl.String) for name, cells in named]
        )
    except (UnicodeError, TypeError) as error:
        raise DialactError("has half of a \\u escape pair, which is no character. Remove it.", path) from error
