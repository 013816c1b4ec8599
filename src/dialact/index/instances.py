"""The instances of a set of conditions on each utterance, as keys.

An instance's key is the sum, over its conditions, of the value's key times a factor that stands for the feature and
offsets. So the order of conditions does not matter, and a rule's key is worked out without looking at a corpus.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from dialact.corpus import Bools, Ints, spans
from dialact.features import ActReader, FeatureFrame, Values, lookup
from dialact.features.frame import Choices
from dialact.features.keys import MASK, Keys, KeyTable, distinct, first_in_row, key_of, word_key
from dialact.features.registry import static_values
from dialact.features.tokens import normalise, split
from dialact.index.privacy import OPEN, Privacy, outermost, shared_keys
from dialact.rules import Condition, Value, Variable
from dialact.rules.syntax import CLASS_WORD

Shape = tuple[Condition, ...]
"""The conditions of a template, or some of them."""


class Slot(NamedTuple):
    """A condition without its value."""

    feature: str
    offsets: tuple[int, ...]
    classes: bool
    multiple: bool
    factor: int
    length: int
    """The number of tokens in its value, where the feature needs that, or else 0."""


@lru_cache(maxsize=1 << 12)
def _slot(feature: str, offsets: tuple[int, ...], classes: bool, multiple: bool, length: int) -> Slot:
    offsets = tuple(sorted(offsets))
    factor = word_key(f"{feature}{offsets}{classes}") | 1
    return Slot(feature, offsets, classes, multiple or len(offsets) > 1, factor, length)


def slot_of(condition: Condition) -> Slot:
    feature = lookup(condition.feature)
    is_phrase = feature.of_length and isinstance(condition.value, str)
    length = (spelled_value(condition, False) or "").count(" ") + 1 if is_phrase else 0
    return _slot(feature.name, condition.offsets, feature.text and condition.reads_classes, feature.multiple, length)


@lru_cache(maxsize=1 << 14)
def _spelled(word: str, keep_case: bool) -> str:
    return word if CLASS_WORD.match(word) else " ".join(split(word, keep_case))


def spelled_value(condition: Condition, keep_case: bool) -> Value:
    """A condition's value as the feature would spell it."""
    value = condition.value
    assert not isinstance(value, Variable)
    if value is not None and lookup(condition.feature).text:
        value = " ".join([_spelled(part, keep_case) for part in value.split()])
    elif value is not None and condition.feature == "s":
        value = normalise(value, keep_case)
    return value


def value_key(condition: Condition, keep_case: bool) -> int:
    return key_of(spelled_value(condition, keep_case))


def slots_of(shapes: Iterable[Shape]) -> set[Slot]:
    return {slot_of(condition) for shape in shapes for condition in shape}


def instance_key(terms: Iterable[tuple[Slot, int]]) -> int:
    return sum([slot.factor * key for slot, key in terms]) & MASK


class Instances(NamedTuple):
    owners: Ints
    """Each instance's utterance, as a position in the rows that were asked for. Ascending."""
    keys: Keys
    entries: list[Ints]
    """For each condition, each instance's entry in that feature's values."""


class View:
    """A frame under one assignment of acts."""

    def __init__(
        self, frame: FeatureFrame, acts: Ints | None = None, act_names: Sequence[str] = (), privacy: Privacy = OPEN
    ) -> None:
        self.frame, self.acts, self.act_names, self.privacy = frame, acts, act_names, privacy
        self._values: dict[tuple[str, bool, int], Values] = {}

    def values(self, slot: Slot) -> Values:
        if (found := self._values.get((slot.feature, slot.classes, slot.length))) is None:
            if lookup(slot.feature).extract:
                found = static_values(self.frame.classed if slot.classes else self.frame, slot.feature, slot.length)
            else:
                assert self.acts is not None
                codes = ActReader(self.frame, slot.feature, 0, self.act_names).read(self.acts, self.frame.rows)
                found = _act_choices(tuple(self.act_names)).pick(codes)
            self._values[slot.feature, slot.classes, slot.length] = found
        return found

    def entries(self, slot: Slot, rows: Ints) -> tuple[Ints, Ints]:
        """Each distinct value that the slot has on the ascending `rows`: (position in `rows`, entry), by position."""
        values, positions = self.values(slot), np.arange(n := len(rows))
        if (
            values.starts is not None
            and slot.offsets == (0,)
            and n
            and rows.item(-1) - (first := rows.item(0)) == n - 1
        ):
            starts = values.starts[first : first + n + 1]
            return positions.repeat(starts[1:] - starts[:-1]), np.arange(starts.item(0), starts.item(-1))
        parts = []
        for offset in slot.offsets:
            at = self.frame.shifted(offset).take(rows) if offset else rows
            if values.starts is None:
                parts.append((positions, at))
            else:
                starts = values.starts.take(at)
                lengths = values.starts[1:].take(at) - starts
                parts.append((positions.repeat(lengths), spans(starts, lengths)))
        if len(parts) == 1:
            return parts[0]
        owners, entries = (np.concatenate(column) for column in zip(*parts))
        kept = first_in_row(owners, values.keys.take(entries))
        return owners.take(kept), entries.take(kept)

    def parts(self, rows: Ints, slots: Collection[Slot]) -> Iterator[tuple["View", Ints, int]]:
        """Views on which to read `slots` for the ascending `rows`: each with its share of them, and its first row.

        A frame with cuts gives one part at a time, with just the rows that it reads, so that its features are let go.
        """
        if self.frame.cuts is None:
            yield self, rows, 0
            return
        back = max([0, *(lookup(slot.feature).back - slot.offsets[0] for slot in slots)])
        ahead = max([0, *(lookup(slot.feature).ahead + slot.offsets[-1] for slot in slots)])
        for own in filter(len, np.split(rows, rows.searchsorted(self.frame.cuts))):
            first, end = max(int(own[0]) - back, 0), min(int(own[-1]) + 1 + ahead, len(self.frame))
            acts = None if self.acts is None else np.append(self.acts[first:end], self.acts[-1])
            yield View(self.frame.part(first, end), acts, self.act_names, self.privacy), own - first, first

    def for_learning(self, slots: Collection[Slot]) -> "View":
        """The view, with what its `parts` cannot tell by themselves: which values occur in two dialogues."""
        quoted = {slot._replace(offsets=(0,)) for slot in slots if lookup(slot.feature).quotes}
        if self.frame.cuts is None or (dialogues := self.privacy.dialogues) is None or not quoted:
            return self
        spread = {(slot.feature, slot.classes): (slot, list[pl.DataFrame]()) for slot in quoted if not slot.length}
        for part, rows, first in self.parts(self.frame.rows, quoted):
            for slot, found in spread.values():
                owners, entries = part.entries(slot, rows)
                found.append(outermost(dialogues.take(rows.take(owners) + first), part.values(slot).keys.take(entries)))
        shared = {name: shared_keys(found) for name, (_, found) in spread.items()}
        return View(self.frame, self.acts, self.act_names, replace(self.privacy, shared=shared))

    def learnable(self, slot: Slot) -> Bools | None:
        """Which entries may fill a variable, or `None` for all.

        A class variable takes only values that hold a class, and no variable takes what `privacy` hides.
        """
        if not slot.classes and not (self.privacy.is_on and lookup(slot.feature).quotes):
            return None
        return self.frame.remember((slot.feature, slot.classes, self.privacy), lambda: self._learnable(slot))

    def _learnable(self, slot: Slot) -> Bools:
        values = self.values(slot)
        frame = self.frame.classed if slot.classes else self.frame
        allowed = self.privacy.allowed(frame, lookup(slot.feature), values, slot.classes)
        if slot.classes:
            plain = self.values(slot._replace(classes=False)).keys
            allowed[KeyTable(distinct(plain)).find(values.keys)[0]] = False
        return allowed

    def spell(self, slot: Slot, entry: int) -> Value:
        values = self.values(slot)
        return None if values.keys[entry] == values.keys[-1] else values.spell(entry)


@lru_cache(maxsize=8)
def _act_choices(names: tuple[str, ...]) -> Choices:
    return Choices(*names, None)  # type: ignore[arg-type]


def join(view: View, n_rows: int, parts: Sequence[tuple[Slot, Ints, Ints]], unordered: Sequence[bool]) -> Instances:
    """Every way to pick one entry from each (slot, owners, entries) on the same row.

    `unordered[i]` says that part `i` is interchangeable with the one before it, so each pair is taken once.
    """
    if not parts:
        return Instances(np.arange(n_rows), np.zeros(n_rows, np.uint64), [])
    owners, chosen = parts[0][1], [parts[0][2]]
    for i, (slot, new_owners, new_entries) in enumerate(parts[1:], 1):
        if not slot.multiple and len(new_owners) == n_rows:
            chosen.append(new_entries.take(owners))
        else:
            counts = np.bincount(new_owners, minlength=n_rows)
            lengths = counts.take(owners)
            picked = new_entries.take(spans((counts.cumsum() - counts).take(owners), lengths))
            owners, chosen = owners.repeat(lengths), [*(entries.repeat(lengths) for entries in chosen), picked]
        if unordered[i]:
            keys = view.values(slot).keys
            kept = (keys.take(chosen[-2]) < keys.take(chosen[-1])).nonzero()[0]
            owners, chosen = owners.take(kept), [entries.take(kept) for entries in chosen]
    terms = [
        view.values(slot).keys.take(entries) * np.uint64(slot.factor) for (slot, _, _), entries in zip(parts, chosen)
    ]
    return Instances(owners, sum(terms[1:], terms[0]), chosen)


def instantiate(view: View, shape: Shape, rows: Ints) -> Instances:
    """Every way to fill the shape's variables on each of `rows`."""
    # Sorting makes equal slots adjacent.
    order = sorted(range(len(shape)), key=lambda i: (slot_of(shape[i]), isinstance(shape[i].value, Variable)))
    conditions = [shape[i] for i in order]
    values = [condition.value for condition in conditions]
    parts = []
    for condition in conditions:
        slot = slot_of(condition)
        owners, entries = view.entries(slot, rows)
        if isinstance(condition.value, Variable):
            allowed = view.learnable(slot)
        else:
            allowed = view.values(slot).keys == np.uint64(value_key(condition, view.frame.lexicon.keep_case))
        if allowed is not None:
            kept = allowed.take(entries).nonzero()[0]
            owners, entries = owners.take(kept), entries.take(kept)
        parts.append((slot, owners, entries))
    free = [isinstance(value, Variable) and values.count(value) == 1 for value in values]
    unordered = [i > 0 and parts[i][0] == parts[i - 1][0] and free[i] and free[i - 1] for i in range(len(parts))]
    owners, keys, chosen = join(view, len(rows), parts, unordered)

    for i, value in enumerate(values):
        if isinstance(value, Variable) and (first := values.index(value)) < i:
            left, right = (view.values(parts[k][0]).keys.take(chosen[k]) for k in (first, i))
            kept = (left == right).nonzero()[0]
            owners, keys, chosen = owners.take(kept), keys.take(kept), [entries.take(kept) for entries in chosen]
    return Instances(owners, keys, [chosen[order.index(i)] for i in range(len(shape))])


def spell_instances(view: View, shape: Shape, keys: Keys, rows: Ints) -> list[Shape]:
    """The conditions behind distinct `keys`, given for each key a row that has it."""
    found = instantiate(view, shape, np.unique(rows))
    hits, positions = KeyTable(keys).find(found.keys)
    instance = np.empty(len(keys), np.intp)
    instance[positions] = hits
    columns = []
    for condition, entries in zip(shape, found.entries):
        slot = slot_of(condition)
        spelled = (view.spell(slot, entry) for entry in entries.take(instance).tolist())
        columns.append([Condition(condition.feature, value, condition.offsets) for value in spelled])
    return list(zip(*columns)) if shape else [()] * len(keys)
