"""The instances of some shapes over a corpus, numbered, in both row and column order."""

from collections.abc import Iterator, Sequence

import numpy as np

from dialact.corpus import Ints
from dialact.errors import DialactError
from dialact.features.keys import Keys
from dialact.index.instances import Shape, View, instantiate, slots_of, spell_instances
from dialact.learn.compiled import kernel

_BLOCK = 8192


@kernel
def _number(keys: Keys, rows: Ints, weights: Ints, slots: Ints, seen: Keys, tally: Ints, n_seen: int, ids: Ints) -> int:
    """Give each of `keys` the id of its place in `seen`, adding new keys there. Returns the new `n_seen`.

    `slots` is an open-addressing table of ids, -1 where free. `tally[id]` is (summed weight, a row that has the key).
    """
    mask = len(slots) - 1
    for i in range(len(keys)):
        slot = np.int64(keys[i] >> np.uint64(32)) & mask
        while slots[slot] >= 0 and seen[slots[slot]] != keys[i]:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot] = n_seen
            seen[n_seen] = keys[i]
            tally[n_seen, 0] = 0
            tally[n_seen, 1] = rows[i]
            n_seen += 1
        ids[i] = slots[slot]
        tally[slots[slot], 0] += weights[rows[i]]
    return n_seen


@kernel
def _keep(ids: Ints, starts: Ints, new_id: Ints) -> int:
    """Renumber the entries of a sparse matrix in place, dropping those with a negative `new_id`."""
    n_kept = begin = 0
    for row in range(1, len(starts)):
        for i in range(begin, starts[row]):
            ids[n_kept] = new_id[ids[i]]
            n_kept += ids[n_kept] >= 0
        begin = starts[row]
        starts[row] = n_kept
    return n_kept


@kernel
def _transposed(starts: Ints, ids: Ints, first_id: int, n_ids: int) -> tuple[Ints, Ints]:
    """A counting sort. `row_starts[id + 1]` is the id's next free place, and so at last its end."""
    row_starts = np.zeros(n_ids + 2, np.int64)
    for shape in range(len(starts)):
        for i in range(starts[shape, 0], starts[shape, -1]):
            row_starts[ids[i] - first_id + 2] += 1
    for i in range(n_ids):
        row_starts[i + 2] += row_starts[i + 1]
    rows = np.empty(row_starts[-1], np.int32)
    for shape in range(len(starts)):
        for row in range(starts.shape[1] - 1):
            for i in range(starts[shape, row], starts[shape, row + 1]):
                rows[row_starts[ids[i] - first_id + 1]] = row
                row_starts[ids[i] - first_id + 1] += 1
    return row_starts[:-1], rows


class _Numbering:
    def __init__(self, weights: Ints) -> None:
        self.weights = weights
        self.slots, self.seen, self.tally = np.empty(0, np.int32), np.empty(0, np.uint64), np.empty((0, 2), np.int32)
        self.n_seen = 0

    def ids(self, keys: Keys, rows: Ints) -> Ints:
        if self.n_seen + len(keys) >= len(self.seen):
            self._grow(1 << (self.n_seen + len(keys)).bit_length())
        ids = np.empty(len(keys), np.int32)
        self.n_seen = _number(keys, rows, self.weights, self.slots, self.seen, self.tally, self.n_seen, ids)
        return ids

    def _grow(self, size: int) -> None:
        seen, tally = self.seen[: self.n_seen], self.tally[: self.n_seen]
        self.slots = np.full(2 * size, -1, np.int32)
        self.seen, self.tally, self.n_seen = np.empty(size, np.uint64), np.empty((size, 2), np.int32), 0
        self.ids(seen, np.zeros(len(seen), np.intp))
        self.tally[: len(tally)] = tally


class InstanceIndex:
    """Instances whose rows' weights add up to `min_count` or more. Ids run by shape, then by key.

    Shape `s` has the ids `ids[starts[s, row]:starts[s, row + 1]]` on a row.
    """

    def __init__(self, view: View, shapes: Sequence[Shape], weights: Ints, min_count: int) -> None:
        self.view, self.shapes, self._slots = view, shapes, slots_of(shapes)
        n_rows = len(view.frame)
        self.starts = np.zeros((len(shapes), n_rows + 1), np.int32)
        self.first_id = np.zeros(len(shapes) + 1, np.int64)
        self.ids = np.empty(0, np.int32)
        keys, tallies = [np.empty(0, np.uint64)], [np.empty((0, 2), np.int32)]
        for s, (numbering, blocks) in enumerate(self._numbered(weights)):
            n_done, starts = len(self.ids), self.starts[s]
            if (n_ids := n_done + sum(map(len, blocks))) > np.iinfo(np.int32).max:
                raise DialactError("the templates match these data over 2 billion times. Use fewer of either.")
            kept = (numbering.tally[: numbering.n_seen, 0] >= min_count).nonzero()[0]
            kept = kept[numbering.seen[kept].argsort()]
            new_id = np.full(numbering.n_seen, -1, np.int32)
            new_id[kept] = np.arange(len(kept)) + self.first_id[s]
            # Resizing a large array moves its pages, where joining the shapes' arrays would hold them twice.
            self.ids.resize(n_ids, refcheck=False)
            np.concatenate(blocks, out=self.ids[n_done:])
            self.ids.resize(n_done + _keep(self.ids[n_done:], starts.cumsum(out=starts), new_id), refcheck=False)
            starts += n_done
            keys.append(numbering.seen[kept])
            tallies.append(numbering.tally[kept])
            self.first_id[s + 1] = self.first_id[s] + len(kept)
        self.keys, self._postings = np.concatenate(keys), dict[int, tuple[int, Ints, Ints]]()
        self.counts, self._examples = np.concatenate(tallies).T

    def _numbered(self, weights: Ints) -> Iterator[tuple[_Numbering, list[Ints]]]:
        """Each shape's numbering, and its instances' ids in blocks of rows. `starts` gets their number on each row."""
        open_shapes = {s: (_Numbering(weights), list[Ints]()) for s in range(len(self.shapes))}
        for part, rows, first in self.view.for_learning(self._slots).parts(self.view.frame.rows, self._slots):
            for s, shape in enumerate(self.shapes):
                numbering, blocks = open_shapes[s]
                for block in (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK)):
                    (owners, keys, _), at = instantiate(part, shape, block), first + int(block[0])
                    ids = numbering.ids(keys, owners + at)
                    blocks.append(
                        ids if part.frame is self.view.frame else ids.astype(np.min_scalar_type(numbering.n_seen))
                    )
                    self.starts[s, at + 1 : at + 1 + len(block)] = np.bincount(owners, minlength=len(block))
                if first + rows[-1] == len(self.view.frame) - 1:
                    yield numbering, open_shapes.pop(s)[1]

    def __len__(self) -> int:
        return len(self.keys)

    def postings(self, shapes: range) -> tuple[Ints, Ints]:
        """(row_starts, rows): the `i`th id of these shapes is on `rows[row_starts[i]:row_starts[i + 1]]`, ascending."""
        starts, (first, end) = self.starts[shapes.start : shapes.stop], self.first_id[[shapes.start, shapes.stop]]
        found = _transposed(starts, self.ids, first, end - first)
        self._postings |= dict.fromkeys(shapes, (int(first), *found))
        return found

    def rows_with(self, instance: int) -> Ints:
        """Postings are made a shape at a time. Many shapes need none, and small arrays reuse freed memory."""
        if (shape := int(self.first_id.searchsorted(instance, "right")) - 1) not in self._postings:
            self.postings(range(shape, shape + 1))
        first, row_starts, rows = self._postings[shape]
        return rows[row_starts[instance - first] : row_starts[instance - first + 1]]

    def find(self, shape: int, key: int) -> int:
        """The id of an instance, or -1."""
        first, end = self.first_id[shape : shape + 2]
        at = int(first + self.keys[first:end].searchsorted(np.uint64(key)))
        return at if at < end and self.keys[at] == np.uint64(key) else -1

    def spell(self, instances: Ints) -> dict[int, Shape]:
        """The conditions that each id stands for."""
        instances, spelled = np.unique(instances), dict[int, Shape]()
        examples = self._examples[instances]
        whole = View(self.view.frame, self.view.acts, self.view.act_names)
        for part, rows, first in whole.parts(np.unique(examples), self._slots):
            own = instances[np.isin(examples - first, rows)]
            for shape, of_shape in zip(self.shapes, np.split(own, own.searchsorted(self.first_id[1:]))):
                if len(of_shape):
                    found = spell_instances(part, shape, self.keys[of_shape], self._examples[of_shape] - first)
                    spelled.update(zip(of_shape.tolist(), found))
        return spelled
