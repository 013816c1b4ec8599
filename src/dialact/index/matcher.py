"""Finds where each of many sets of conditions holds."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dialact.corpus import Ints
from dialact.features.keys import KeyTable
from dialact.index.instances import Shape, Slot, View, instance_key, join, slot_of, value_key
from dialact.rules import Condition


class _Group(NamedTuple):
    """Shapes that differ only in slots with one value a row, and so share the costly part of their instances."""

    multiple: tuple[Slot, ...]
    shapes: slice
    known: list[KeyTable] | None
    """For each of `multiple`, the values that some rule names."""
    unordered: list[bool]
    is_bare: bool
    """`multiple` is its only shape."""


class Matcher:
    """Builds the keys that the rules' shapes have on each utterance, and looks them up among the rules' keys.

    The work grows with the number of shapes, not of rules.
    """

    def __init__(self, rules: Sequence[Shape], keep_case: bool) -> None:
        terms: dict[Condition, tuple[Slot, int]] = {}
        pattern_by_key: dict[int, int] = {}
        shapes: set[tuple[Slot, ...]] = set()
        patterns = []
        for conditions in rules:
            for condition in conditions:
                if condition not in terms:
                    terms[condition] = slot_of(condition), value_key(condition, keep_case)
            rule_terms = sorted({terms[condition] for condition in conditions})
            shapes.add(tuple([slot for slot, _ in rule_terms]))
            patterns.append(pattern_by_key.setdefault(instance_key(rule_terms), len(pattern_by_key)))
        self.patterns = np.array(patterns, np.intp)
        """Each rule's pattern. Rules with the same conditions share one."""
        self.n_patterns = len(pattern_by_key)
        self._table = KeyTable(np.array(list(pattern_by_key), np.uint64))

        named: defaultdict[Slot, set[int]] = defaultdict(set)
        for slot, key in terms.values():
            named[slot].add(key)
        self._slots = list(named)
        self._singles = sorted(slot for slot in named if not slot.multiple)
        self._offsets = {slot.offsets[0] for slot in self._singles}
        self._factors = np.array([[slot.factor] for slot in self._singles] + [[0]], np.uint64)
        singles_by_multiple: defaultdict[tuple[Slot, ...], list[list[int]]] = defaultdict(list)
        for shape in sorted(shapes):
            singles = [self._singles.index(slot) for slot in shape if not slot.multiple]
            singles_by_multiple[tuple(slot for slot in shape if slot.multiple)].append(singles)

        self._groups: list[_Group] = []
        members: list[list[int]] = []
        for multiple, group in singles_by_multiple.items():
            worth_sifting = len(multiple) > 1 or len(group) > 2
            known = [KeyTable(np.array(list(named[slot]), np.uint64)) for slot in multiple] if worth_sifting else None
            unordered = [i > 0 and slot == multiple[i - 1] for i, slot in enumerate(multiple)]
            self._groups.append(
                _Group(multiple, slice(len(members), len(members) + len(group)), known, unordered, group == [[]])
            )
            members += group
        # Shape s adds up rows `_members[:, s]` of the single keys; the last row is zero and pads short shapes.
        self._members = np.full((max([1, *map(len, members)]), len(members)), len(self._singles))
        for s, singles in enumerate(members):
            self._members[: len(singles), s] = singles

    def match(self, view: View, rows: Ints) -> tuple[Ints, Ints]:
        """Every match on `rows`, once: (position in `rows`, pattern), in no useful order."""
        step = max(64, 200_000 // max(self._members.shape[1], 25))  # Keeps a block's keys in the processor's cache.
        if view.frame.cuts is None and len(rows) <= step:
            return self._match_block(view, rows)
        owners: list[Ints] = [np.empty(0, np.intp)]
        patterns: list[Ints] = [np.empty(0, np.intp)]
        n_done = 0
        for part, own, _ in view.parts(rows, self._slots):
            for start in range(0, len(own), step):
                at, found = self._match_block(part, own[start : start + step])
                owners.append(at + (n_done + start))
                patterns.append(found)
            n_done += len(own)
        return np.concatenate(owners), np.concatenate(patterns)

    def _match_block(self, view: View, rows: Ints) -> tuple[Ints, Ints]:
        singles = np.zeros((len(self._singles) + 1, len(rows)), np.uint64)
        rows_at = {offset: view.frame.shifted(offset).take(rows) if offset else rows for offset in self._offsets}
        for own, slot in zip(singles, self._singles):
            view.values(slot).keys.take(rows_at[slot.offsets[0]], out=own, mode="clip")
        singles *= self._factors
        partial = singles.take(self._members[0], 0)
        for more in self._members[1:]:
            partial += singles.take(more, 0)

        all_owners: list[Ints] = [np.empty(0, np.intp)]
        all_keys = [np.empty(0, np.uint64)]
        for multiple, shapes, known, unordered, is_bare in self._groups:
            parts = []
            for i, slot in enumerate(multiple):
                owners, entries = view.entries(slot, rows)
                if known:
                    kept = known[i].find(view.values(slot).keys.take(entries))[0]
                    owners, entries = owners.take(kept), entries.take(kept)
                parts.append((slot, owners, entries))
            owners, keys, _ = join(view, len(rows), parts, unordered)
            if not is_bare:
                keys = (partial[shapes].take(owners, 1) + keys if multiple else partial[shapes]).ravel()
            all_keys.append(keys)
            all_owners += [owners] * (shapes.stop - shapes.start)
        found, patterns = self._table.find(np.concatenate(all_keys))
        return np.concatenate(all_owners).take(found), patterns
