"""Replacement rules that run in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, islice, pairwise

import numpy as np

from dialact.corpus import Ints
from dialact.features import lookup
from dialact.formats.source import counted
from dialact.index.instances import View
from dialact.index.matcher import Matcher
from dialact.rulebook.stage import Book, Firings, Runner, Section, Stage
from dialact.rulebook.state import Change, State
from dialact.rules import AnyRule, Rule

TBL = "transformation-based learning (Brill, 1995; Samuel, Carberry and Vijay-Shanker, 1998)"


@dataclass(frozen=True)
class RuleList(Stage):
    rules: tuple[Rule, ...] = ()
    kind = section = "list"
    remark = "Each rule in turn changes the acts that it matches."
    holds = Rule

    @property
    def n_steps(self) -> int:
        return len(self.rules)

    def runner(self, book: Book) -> "ListRunner":
        return ListRunner([self], book)

    def where(self, keep: Callable[[int, AnyRule], bool]) -> "RuleList":
        return RuleList(tuple(rule for rank, rule in enumerate(self.rules) if keep(rank, rule)))

    def summary(self, n_rules: int) -> str:
        return f"an ordered list of {counted(n_rules, 'replacement rule')}, found by {TBL}"

    @classmethod
    def read(cls, sections: Sequence[Section]) -> list["RuleList"]:
        return [cls(tuple(section.rules)) for section in sections if section.rules]


@cache
def _rows_in(n_rows: int) -> list[tuple[int, ...]]:
    """For each number under 2 to this power, the places of its bits."""
    return [tuple(row for row in range(n_rows) if bits >> row & 1) for bits in range(1 << n_rows)]


class ListRunner(Runner):
    """Runs a list, or a committee's lists with a step between them. All static conditions are matched together."""

    first_member = 0
    """As `Firings` counts them."""

    def __init__(self, lists: Sequence[RuleList], book: Book) -> None:
        rules, sizes = [rule for each in lists for rule in each.rules], [len(each.rules) for each in lists]
        self._bounds, self._lists = list(accumulate(sizes, initial=0)), np.arange(len(lists)).repeat(sizes)
        reads_acts = {name: lookup(name).reads_acts for name in {c.feature for rule in rules for c in rule.conditions}}
        statics = [tuple([c for c in rule.conditions if not reads_acts[c.feature]]) for rule in rules]
        self._matcher = Matcher(statics, book.lexicon.keep_case)
        id_of: dict[object, int] = {act: i for i, act in enumerate([*book.acts, None])}
        never = len(id_of)
        on_acts = [[c for c in rule.conditions if reads_acts[c.feature]] for rule in rules]
        self._readers = sorted({(c.feature, offset) for each in on_acts for c in each for offset in c.offsets})
        number = {reader: i for i, reader in enumerate(self._readers)}
        self._rules = [
            (
                -1 if rule.source is None else id_of.get(rule.source, never),
                id_of[rule.target],
                [([number[c.feature, at] for at in c.offsets], id_of.get(c.value, never)) for c in each],
            )
            for rule, each in zip(rules, on_acts)
        ]
        self._reads_single_acts = not any(lookup(name).combine for name in reads_acts)
        self._sources, self.targets = (np.array([rule[i] for rule in self._rules], np.intp) for i in (0, 1))
        self.beliefs = book.beliefs_of([(rule.target, rule.counts) for rule in rules])
        """For each rule, the probabilities that it leaves."""

    def run(self, state: State, first_step: int) -> None:
        (deciders,) = self.deciders(state, first_step)
        decided = (deciders >= 0).nonzero()[0]
        state.belief[decided] = self.beliefs.take(deciders.take(decided), 0)

    def deciders(self, state: State, first_step: int) -> Ints:
        """Run each list from the acts as they stand. For each list and row: the last rule to change it, or -1."""
        (at, patterns), state.is_overridden = self._matcher.match(View(state.frame), state.rows), True
        is_live = state.past is not None and self._reads_single_acts
        return (self._on_few_rows if is_live else self._on_arrays)(state, first_step, at, patterns)

    def _on_arrays(self, state: State, first_step: int, at: Ints, patterns: Ints) -> Ints:
        # NumPy sorts 16-bit integers by radix.
        order = patterns.astype(np.uint16 if self._matcher.n_patterns < 1 << 16 else np.int32).argsort(kind="stable")
        counts = np.bincount(patterns, minlength=self._matcher.n_patterns)
        ends, counts = counts.cumsum().take(self._matcher.patterns), counts.take(self._matcher.patterns)
        matched, live = state.rows.take(at.take(order)), counts.nonzero()[0]
        turns = zip(live.tolist(), (ends - counts).take(live).tolist(), ends.take(live).tolist())
        acts, before = state.acts, state.acts.take(state.rows)
        deciders = np.full((len(self._bounds) - 1, len(acts)), -1, np.int32)
        for m, (first, last) in enumerate(pairwise(live.searchsorted(self._bounds).tolist())):
            if m:
                state.set(first_step + m - 1 + self._bounds[m], state.rows, before)
            present, decider = {-1, *np.bincount(before).nonzero()[0].tolist()}, deciders[m]
            for r, start, end in islice(turns, last - first):
                source, target, on_acts = self._rules[r]
                if source not in present or source == target:
                    continue
                rows = matched[start:end]
                rows = rows[acts.take(rows) != target if source < 0 else acts.take(rows) == source]
                if on_acts and len(rows):
                    state.recall(first_step + m + r)
                    for readers, act in on_acts:
                        holds = state.read(*self._readers[readers[0]], rows) == act
                        for reader in readers[1:]:
                            holds |= state.read(*self._readers[reader], rows) == act
                        rows = rows[holds]
                if len(rows):
                    state.set(first_step + m + r, rows, target)
                    decider[rows] = r
                    present = {-1, target} if len(rows) == len(state.rows) else present | {target}
        return deciders.take(state.rows, 1)

    def _on_few_rows(self, state: State, first_step: int, at: Ints, patterns: Ints) -> Ints:
        """The same for the open rows of a live dialogue, where a call of NumPy would cost more than its work.

        A set of rows is the bits of a number. They are counted from the first open row, so closed ones are negative.
        """
        assert state.past is not None
        n_closed, recalled, rules = len(state.past), state.past.item, self._rules
        read = [(state.reader(*reader).sources[n_closed:, 0] - n_closed).tolist() for reader in self._readers]
        sets = np.bincount(patterns, 1 << at, self._matcher.n_patterns).astype(np.int16).take(self._matcher.patterns)
        live, before, rows_in = (sets > 0).nonzero()[0], state.acts[n_closed:].tolist(), _rows_in(len(state.rows))
        turns = zip(live.tolist(), sets.take(live).tolist(), self._sources.take(live).tolist())
        having_before, closing = [0] * (len(state.names) + 2) + [-1], state.rows[:1]
        deciders: list[list[int]] = []
        for row, act in enumerate(before[:-1]):
            having_before[act] |= 1 << row
        for m, (first, last) in enumerate(pairwise(live.searchsorted(self._bounds).tolist())):
            acts, having, decider = before.copy(), having_before.copy(), [-1] * len(state.rows)
            if m and deciders[-1][0] >= 0:
                state.changes.append(Change(first_step + m - 1 + self._bounds[m], closing, acts[0]))
            for r, matched, source in islice(turns, last - first):
                if not (matched := matched & having[source]):
                    continue
                _, target, on_acts = rules[r]
                for readers, act in on_acts:
                    holds = 0
                    for row in rows_in[matched]:
                        for reader in readers:
                            seen = read[reader][row]
                            if act == (acts[seen] if seen >= 0 else recalled(seen, first_step + m + r)):
                                holds |= 1 << row
                    if not (matched := holds):
                        break
                else:
                    for row in rows_in[matched := matched & ~having[target]]:
                        having[acts[row]] ^= 1 << row
                        acts[row], decider[row] = target, r
                    having[target] |= matched
                    if matched & 1:
                        state.changes.append(Change(first_step + m + r, closing, target))
            deciders.append(decider)
        state.acts[n_closed:] = acts
        return np.array(deciders)

    def _all_firings(self, state: State, first_step: int, before: Ints) -> Firings:
        steps = first_step + np.arange(len(self._lists)) + self._lists
        rule_of_step = {step: r for r, step in enumerate(steps.tolist())}
        changes = [change for change in state.changes if change.step in rule_of_step]
        rows = np.concatenate([np.empty(0, np.intp), *(change.rows for change in changes)])
        rules = np.array([rule_of_step[c.step] for c in changes], np.intp).repeat([len(c.rows) for c in changes])
        order = rows.argsort(kind="stable")
        rows, rules = rows[order], rules[order]
        members, replaced = self._lists[rules] + self.first_member, before[rows].astype(np.intp)
        goes_on = ((np.diff(rows) == 0) & (np.diff(members) == 0)).nonzero()[0]
        replaced[goes_on + 1] = self.targets[rules[goes_on]]
        return Firings(rows, rules, members, replaced)

    def firings(self, state: State, first_step: int, before: Ints, rows: Ints) -> Firings:
        if (self, first_step) not in state.memo:
            state.memo[self, first_step] = self._all_firings(state, first_step, before)
        found: Firings = state.memo[self, first_step]
        part = slice(*found.rows.searchsorted([rows[0], rows[-1] + 1]))
        return Firings(*(array[part] for array in found))
