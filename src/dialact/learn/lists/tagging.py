"""The training data's current acts, as the rule list grows."""

from typing import NamedTuple

import numpy as np

from dialact.corpus import Ints, spans
from dialact.features import ActReader, FeatureFrame
from dialact.features.keys import distinct
from dialact.learn.instance_index import InstanceIndex
from dialact.learn.lists.plan import ANY, Candidate, Plan


class Change(NamedTuple):
    rows: Ints
    """The rows whose act or context may have changed."""
    before: Ints
    """Their rows of `Tagging.state` before the rule."""


class Tagging:
    def __init__(self, frame: FeatureFrame, plan: Plan, acts: Ints, gold: Ints, weights: Ints) -> None:
        """`acts` ends with the boundary row. A row of weight 0 is context only."""
        self.plan, self.acts, self.gold, self.weights = plan, acts.astype(np.int16), gold, weights
        self._rows = frame.rows
        self._readers = [ActReader(frame, name, offset, plan.acts) for name, offset in plan.readers]
        self.state = np.empty((len(frame), len(self._readers) + 1), np.int16)
        """For each row, the act that each reader sees, and last its own."""
        self._read(frame.rows)

        # Row i is read by _dependants[_first_dependant[i]:_first_dependant[i + 1]], itself included.
        edges = np.concatenate([frame.rows[:, None], *(reader.sources for reader in self._readers)], 1)
        edges *= len(frame)
        edges += frame.rows[:, None]
        edges = distinct(edges.ravel())
        self._first_dependant = edges.searchsorted(np.arange(len(frame) + 1) * len(frame))
        self._dependants = np.remainder(edges, len(frame), out=edges)

    def _read(self, rows: Ints) -> None:
        for i, reader in enumerate(self._readers):
            self.state[rows, i] = reader.read(self.acts, rows)
        self.state[rows, -1] = self.acts[rows]

    def matches(self, candidate: Candidate, index: InstanceIndex) -> Ints:
        """The rows that the candidate would change."""
        postings = sorted(map(index.rows_with, candidate.instances), key=len) or [self._rows]
        rows = postings[0]
        acts = self.acts.take(rows)
        rows = rows[acts != candidate.target if candidate.source == ANY else acts == candidate.source]
        for others in postings[1:]:
            rows = rows[others.take(others.searchsorted(rows), mode="clip") == rows]
        for act, (_, readers) in zip(candidate.context, self.plan.contexts[candidate.template]):
            rows = rows[np.logical_or.reduce([self.state[rows, reader] == act for reader in readers])]
        return rows

    def apply(self, rows: Ints, target: int) -> Change:
        self.acts[rows] = target
        first = self._first_dependant.take(rows)
        affected = distinct(self._dependants.take(spans(first, self._first_dependant[1:].take(rows) - first)))
        change = Change(affected, self.state.take(affected, 0))
        self._read(affected)
        return change
