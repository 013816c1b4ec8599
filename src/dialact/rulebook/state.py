"""One run of a model over a frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dialact.corpus import Floats, Ints
from dialact.features import ActReader, FeatureFrame
from dialact.metrics.odds import softmax

NO_ACT = ""
"""The act that utterances start with when a model names no initial act."""
SCALE = 1000
"""Weights are added as whole thousandths, so that a sum does not depend on the order of its terms."""


class Change(NamedTuple):
    step: int
    rows: Ints
    """Ascending."""
    acts: Ints | int


@dataclass
class State:
    """Every rule of a list, and every pass or vote, is a numbered step."""

    frame: FeatureFrame
    names: Sequence[str]
    acts: Ints
    """Each row's current act, then the boundary row's."""
    rows: Ints
    """The rows to tag: all, or in live tagging the last few."""
    known_belief: Floats | None
    """`belief`, or `None` while it has yet to be worked out from `scores`."""
    scores: Floats | None = None
    """For each of `rows`, each act's summed weight, in thousandths."""
    votes: Floats | None = None
    """For each of `rows`, the share of a committee that chose each act."""
    is_overridden: bool = False
    """Replacement rules have run, so the acts need not be those with the largest `scores`."""
    past: Ints | None = None
    """In live tagging: for each row before `rows`, its act before each step."""
    changes: list[Change] = field(default_factory=list)
    """Live tagging needs only those of the first of `rows`, which is the next to close."""
    memo: dict[Any, Any] = field(default_factory=dict)
    """Readers of acts, and what a stage keeps under its first step in order to give reasons."""

    @property
    def belief(self) -> Floats:
        """For each of `rows`, each act's probability."""
        if self.known_belief is None:
            assert self.scores is not None
            self.known_belief = softmax(self.scores / np.float32(SCALE))
        return self.known_belief

    def recall(self, step: int) -> None:
        if self.past is not None:
            self.acts[: len(self.past)] = self.past[:, step]

    def set(self, step: int, rows: Ints, acts: Ints | int) -> None:
        self.acts[rows] = acts
        self.changes.append(Change(step, rows, acts))

    def reader(self, feature: str, offset: int) -> ActReader:
        if (found := self.memo.get((feature, offset))) is None:
            found = self.memo[feature, offset] = ActReader(self.frame, feature, offset, self.names)
        return found

    def read(self, feature: str, offset: int, rows: Ints) -> Ints:
        return self.reader(feature, offset).read(self.acts, rows)

    def add_scores(self, step: int, added: Floats) -> None:
        """A row takes the act with the largest sum, provided that `added` favours it over the act that it has."""
        current, at = self.acts.take(self.rows), np.arange(len(self.rows))
        earlier = self.belief if self.is_overridden else None
        self.scores = added if self.scores is None else self.scores + added
        if NO_ACT in self.names:
            self.scores = np.where(np.array(self.names) == NO_ACT, np.float32(-1e7), self.scores)
        best = self.scores.argmax(1)
        changes = added[at, best] > added[at, current]
        self.known_belief = None
        if earlier is not None:  # An act that stays keeps the odds that it had, times the added ones.
            kept = softmax(np.log(np.maximum(earlier, 1e-30)) + added / np.float32(SCALE))
            self.known_belief = np.where(changes[:, None], self.belief, kept)
        self.set(step, self.rows, np.where(changes, best, current))
