"""Exact search: the best instance of all templates, every time."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from dialact.errors import DialactError
from dialact.index.instances import Shape, View, slot_of, slots_of
from dialact.learn.instance_index import InstanceIndex
from dialact.learn.lists import exact_kernels as kernels
from dialact.learn.lists.plan import ANY, Candidate, Plan
from dialact.learn.lists.tagging import Change, Tagging

MAX_BYTES = 6 << 30


def _refusal(reason: str) -> DialactError:
    return DialactError(
        f"these templates are too many to expand over this corpus: {reason}. "
        "Use --method list --samples 8 to sample rules instead, or give fewer templates."
    )


def too_large(n_bytes: float) -> DialactError:
    return _refusal(f"they would need about {n_bytes / 2**30:,.0f} GB, and the limit is {MAX_BYTES >> 30}")


def count_instances(view: View, shapes: Sequence[Shape]) -> list[float]:
    """How many instances each shape has, estimated from a few thousand rows."""
    part, rows, _ = next(view.parts(view.frame.rows, slots := slots_of(shapes)))
    rows = rows[:: len(rows) // 2000 + 1]
    widths = {slot: np.bincount(part.entries(slot, rows)[0], minlength=len(rows)) for slot in slots if slot.multiple}
    products = (
        np.prod([widths[slot] for slot in map(slot_of, shape) if slot.multiple], 0, np.float64) for shape in shapes
    )
    return [float(np.mean(per_row)) * len(view.frame) for per_row in products]


def check_size(view: View, plan: Plan) -> None:
    """Refuse a search that would not fit in memory, before anything is built."""
    n_rows, by_shape = len(view.frame), count_instances(view, plan.shapes)
    by_template = (
        by_shape[parts[0][0]] * np.prod([len(readers) for _, readers in contexts])
        for parts, contexts in zip(plan.parts, plan.contexts)
    )
    # Like a vocabulary, the distinct contexts grow more slowly than the corpus.
    n_contexts = sum(by_template) * min(1.0, 4 * n_rows**-0.3)
    n_bytes = 8 * sum(by_shape) + 8 * n_rows * len(by_shape) + 80 * n_contexts
    if n_bytes > MAX_BYTES:
        raise too_large(n_bytes)


class ExactSearch:
    def __init__(self, tagging: Tagging, index: InstanceIndex, min_score: int, min_precision: float) -> None:
        self.tagging, self.index, self.min_score, self.min_precision = tagging, index, min_score, min_precision
        plan = tagging.plan
        self._radix, self._n_ids = len(plan.acts) + 1, max(len(index), 1)
        if len(plan.templates) * self._n_ids * self._radix ** (plan.depth + 1) >= 1 << 63:
            raise _refusal(f"{plan.depth} conditions on acts in one template have too many combinations")
        variants = [list(product(*(readers for _, readers in contexts))) for contexts in plan.contexts]
        self._first_variant = np.cumsum([0, *map(len, variants)])
        padded = [[*variant, *[-1] * (plan.depth - len(variant))] for group in variants for variant in group]
        self._variants = np.array(padded, np.int64).reshape(len(padded), plan.depth)
        own_act = len(plan.readers)
        bits = [{1 << (at & 63) for variant in group for at in (*variant, own_act)} for group in variants]
        self._reads = np.array(list(map(sum, bits)), np.uint64).view(np.int64)
        self._shapes = np.array([parts[0][0] for parts in plan.parts], np.int64)
        widest = max((int(np.diff(starts).max()) for starts in index.starts), default=0)
        self._room = 2 * widest * max(map(len, variants), default=0) + kernels.BATCH

        self._table = np.zeros(1 << max(12, (4 * len(index)).bit_length()), kernels.RECORD)
        self._cells = np.zeros((len(self._table), 4), np.int32)
        self._heap, self._risen = np.empty((1 << 12, 2), np.int64), np.empty(1 << 12, np.int64)
        self._sizes = np.array([0, 1, 0], np.int64)
        self.update(Change(np.arange(len(tagging.gold)), tagging.state[:0]))

    def update(self, change: Change) -> None:
        tagging, done = self.tagging, 0
        while True:
            done = kernels.recount(
                *change, tagging.state, tagging.gold, tagging.weights, self.index.starts, self.index.ids,
                self._shapes, tagging.plan.any_source, self._reads, self._first_variant, self._variants, self._n_ids,
                self._radix, self.min_score, self._table, self._cells, self._heap, self._risen, self._sizes, self._room,
                done,
            )  # fmt: skip
            if done == len(self._shapes) * len(change.rows):
                return
            self._grow()

    def _grow(self) -> None:
        n_records, n_cells, _ = self._sizes + self._room
        if 10 * n_records > 7 * len(self._table):
            if 2 * self._table.nbytes > MAX_BYTES:
                raise too_large(3 * self._table.nbytes)
            old, self._table = self._table, np.zeros(2 * len(self._table), kernels.RECORD)
            kernels.rehash(old, self._table)
        elif n_cells > len(self._cells):
            self._cells = _doubled(self._cells)
        else:
            self._heap, self._risen = _doubled(self._heap), _doubled(self._risen)

    def best(self) -> Candidate | None:
        plan = self.tagging.plan
        acts = np.zeros(plan.depth + 2, np.int64)
        found = kernels.pop_best(
            self._table, self._cells, self._heap, self._sizes, plan.constraints, self._n_ids, self._radix,
            self.min_score, self.min_precision, acts,
        )  # fmt: skip
        if found < 0:
            return None
        template, instance = divmod(found, self._n_ids)
        source, *context, target = acts.tolist()
        return Candidate(template, (instance,), tuple(context), ANY if plan.any_source[template] else source, target)


def _doubled(array: Any) -> Any:
    grown = np.zeros((2 * len(array), *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
