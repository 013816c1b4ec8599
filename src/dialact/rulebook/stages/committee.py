"""Lists that vote."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dialact.corpus import Ints
from dialact.formats.source import counted
from dialact.rulebook.stage import Book, Section, Stage, Vote, section_lines
from dialact.rulebook.stages.rule_list import TBL, ListRunner, RuleList
from dialact.rulebook.state import State
from dialact.rules import AnyRule, Rule

VOTE_POWER = 0.75
"""How much an act's share of the votes adds to its pooled log probability."""


@dataclass(frozen=True)
class Committee(Stage):
    members: tuple[RuleList, ...]
    kind, section = "committee", "member"
    remark = "A member of the committee: a list that starts from the initial acts."
    holds = Rule

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(rule for member in self.members for rule in member.rules)

    @property
    def n_steps(self) -> int:
        """Each member's rules, and then a step that returns to the first acts, or after the last member the vote."""
        return len(self.rules) + len(self.members)

    def runner(self, book: Book) -> "CommitteeRunner":
        return CommitteeRunner(self.members, book)

    def where(self, keep: Callable[[int, AnyRule], bool]) -> "Committee":
        """The members grow in turn."""
        turns = sorted((i, m) for m, member in enumerate(self.members) for i in range(len(member.rules)))
        rank = {turn: rank for rank, turn in enumerate(turns)}
        kept = ([r for i, r in enumerate(member.rules) if keep(rank[i, m], r)] for m, member in enumerate(self.members))
        return Committee(tuple(RuleList(tuple(rules)) for rules in kept))

    def summary(self, n_rules: int) -> str:
        return f"a committee of {len(self.members)} rule lists with {counted(n_rules, 'rule')} in all, found by {TBL}"

    @classmethod
    def read(cls, sections: Sequence[Section]) -> list["Committee"]:
        return [cls(tuple(RuleList(tuple(section.rules)) for section in sections))]

    def lines(self) -> Iterator[str]:
        return (line for member in self.members for line in section_lines(self.section, self.remark, member.rules))


class CommitteeRunner(ListRunner):
    first_member = 1

    def run(self, state: State, first_step: int) -> None:
        start, n_rules = state.acts.take(state.rows), len(self.targets)
        state.memo[first_step], total = state.belief, np.zeros_like(state.belief)
        deciders = self.deciders(state, first_step)
        deciders = np.where(deciders < 0, np.arange(n_rules, n_rules + len(start), dtype=np.int32), deciders)
        votes = np.concatenate((self.targets, start)).take(deciders)
        beliefs = np.concatenate((self.beliefs, state.belief))
        for own in deciders:
            total += beliefs.take(own, 0)
        cells = votes + np.arange(len(total)) * total.shape[1]
        state.votes = np.bincount(cells.ravel(), minlength=total.size).reshape(total.shape) / len(votes)
        odds = total * np.exp(VOTE_POWER * state.votes, dtype=np.float32)
        state.known_belief = odds / odds.sum(1, keepdims=True)
        state.set(first_step + n_rules + len(votes) - 1, state.rows, (odds * (state.votes > 0)).argmax(1))

    def details(self, state: State, first_step: int, before: Ints, row: int) -> dict[str, Any]:
        """A member none of whose rules fires keeps the act and the probabilities that the committee started from."""
        _, rules, members, _ = self.firings(state, first_step, before, state.rows[row : row + 1])
        last = dict(zip(members.tolist(), rules.tolist()))
        choices = [
            (self.targets[last[m]], self.beliefs[last[m]]) if m in last else (before[row], state.memo[first_step][row])
            for m in range(1, len(self._bounds))
        ]
        chosen = sorted({int(act) for act, _ in choices})
        votes = (
            Vote(m, state.names[int(act)] or None, {state.names[other]: float(belief[other]) for other in chosen})
            for m, (act, belief) in enumerate(choices, 1)
        )
        return {"votes": tuple(votes), "vote_power": VOTE_POWER}
