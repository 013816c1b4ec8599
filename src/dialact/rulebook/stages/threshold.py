"""The decision on one code, from its probability."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dialact.corpus import Ints
from dialact.metrics.odds import logit, sigmoid
from dialact.rulebook.stage import NO_FIRINGS, Book, Firings, Runner, Section, Stage
from dialact.rulebook.state import State
from dialact.rules import AnyRule


@dataclass(frozen=True)
class Threshold(Stage, Runner):
    """Of a model's two acts, gives the second where its probability reaches `least`."""

    least: float
    platt: tuple[float, ...] = ()
    """A slope and an intercept that first calibrate the log odds."""
    kind = section = "threshold"
    remark = "The code applies where its probability is at least this."
    holds, rules = type(None), ()

    def runner(self, book: Book) -> "Threshold":
        return self

    def where(self, keep: Callable[[int, AnyRule], bool]) -> "Threshold":
        return self

    def summary(self, n_rules: int) -> str:
        return "a threshold for each code"

    @classmethod
    def read(cls, sections: Sequence[Section]) -> list["Threshold"]:
        least, *platt = map(float, sections[-1].arguments)
        if not 0 <= least <= 1 or len(platt) not in (0, 2) or not np.isfinite(platt).all():
            raise ValueError(least)
        return [cls(least, tuple(platt))]

    def lines(self) -> Iterator[str]:
        numbers = ", ".join(f"{number:g}" for number in (self.least, *self.platt))
        yield f"\n:- threshold({numbers}).  % {self.remark}" + " The others calibrate it." * bool(self.platt)

    def run(self, state: State, first_step: int) -> None:
        chances = state.belief[:, -1]
        if self.platt:
            chances = sigmoid(self.platt[0] * logit(chances) + self.platt[1]).astype(np.float32)
            state.known_belief = np.stack([1 - chances, chances], 1)
        state.is_overridden = True
        state.set(first_step, state.rows, (chances >= self.least).astype(np.int16))

    def firings(self, state: State, first_step: int, before: Ints, rows: Ints) -> Firings:
        return NO_FIRINGS

    def details(self, state: State, first_step: int, before: Ints, row: int) -> dict[str, Any]:
        return {"threshold": self.least, "platt": self.platt}
