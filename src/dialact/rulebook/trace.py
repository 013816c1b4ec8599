"""One run of a model, with a record of every rule that fired."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from dialact.corpus import Ints
from dialact.features import FeatureFrame
from dialact.rulebook.book import Rulebook
from dialact.rulebook.stage import NO_FIRINGS, Firings, Outcome


class Trace:
    def __init__(self, book: Rulebook, frame: FeatureFrame) -> None:
        self.book, self.frame, self.state = book, frame, book.start(frame)
        self.acts: list[Ints] = [*(self.state.acts.copy() for _ in book.advance(self.state)), self.state.acts]
        """The acts before each stage, then the final ones."""

    def firings(self, rows: Ints) -> Firings:
        """What the rules did to `rows`, which are consecutive, stage by stage."""
        parts = [NO_FIRINGS]
        for runner, step, before, first in zip(
            self.book.runners, self.book.first_steps, self.acts, self.book.first_rules
        ):
            found = runner.firings(self.state, step, before, rows)
            parts.append(found._replace(rules=found.rules + first))
        return Firings(*map(np.concatenate, zip(*parts)))

    def outcomes(self, rows: Ints) -> list[tuple[Outcome, ...]]:
        """For each of `rows`, each stage's."""
        book, names, columns = self.book, [act or None for act in self.book.acts], []
        for n, (stage, runner, step) in enumerate(zip(book.stages, book.runners, book.first_steps), 1):
            acts, plain = self.acts[n].take(rows).tolist(), cache(partial(Outcome, n, stage.kind))
            details = map(partial(runner.details, self.state, step, self.acts[n - 1]), rows.tolist())
            outcomes = (plain(names[act]) for act in acts)
            columns.append([replace(outcome, **own) if own else outcome for outcome, own in zip(outcomes, details)])
        return list(zip(*columns)) or [()] * len(rows)
