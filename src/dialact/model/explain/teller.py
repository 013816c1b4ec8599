"""The explanations of one model's answers, which are worked out for a window of rows at once."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import accumulate, compress, pairwise, repeat
from typing import Any, TypeVar, cast

import numpy as np

from dialact.corpus import Ints
from dialact.features import FeatureFrame
from dialact.features.cue_table import RANKED, cue_wording, cues_by_row
from dialact.features.lexicon import Signal
from dialact.model.explain import evidence
from dialact.model.explain.evidence import Facts, Pulls
from dialact.model.explain.explanation import Explanation
from dialact.model.explain.marks import find_marks
from dialact.model.explain.reasons import Reason
from dialact.rulebook.book import Rulebook
from dialact.rulebook.stage import Firings
from dialact.rulebook.state import SCALE
from dialact.rulebook.trace import Trace
from dialact.rules import Rule, WeightedRule, english

T = TypeVar("T")
_MAX_WEIGHTS, _N_CUES = 2, 4
_N_CACHED = 1 << 16


def _by_row(items: Sequence[T], rows: Ints, window: Ints) -> list[tuple[T, ...]]:
    every, bounds = tuple(items), rows.searchsorted(np.append(window, window[-1] + 1)).tolist()
    return [every[a:b] for a, b in pairwise(bounds)]


class Teller:
    """For a whole model, or for a code's, whose rules are numbered from `first_rule`."""

    def __init__(self, book: Rulebook, first_rule: int, code: str | None, definitions: Mapping[str, str]) -> None:
        self.book, self.first_rule, self.code, self.definitions = book, first_rule, code, definitions
        self._names, id_of = [act or None for act in book.acts], {act: i for i, act in enumerate(book.acts)}
        say = partial(english.describe_conditions, wording=book.wording, guesses=True)
        self._facts = cache(lambda i: Facts(book.rules[i], first_rule + i + 1, book.lexicon.keep_case, id_of, say))
        self._weighted = lru_cache(_N_CACHED)(self._weighted_blank)
        self._replacing = lru_cache(_N_CACHED)(self._replacing_blank)
        self._cues_read = cache(self._cues_read_by)
        # Adjacent passes share a number, because their weights are one sum.
        is_pass = [stage.adds_up for stage in book.stages]
        self._sum_of_stage = list(accumulate(int(not (a and b)) for a, b in zip([False, *is_pass], is_pass)))

    def explain(self, run: Trace, rows: Ints, first_row: int, n_lines: int | None) -> list[Explanation]:
        """`rows` are consecutive rows of the run, whose first is `first_row` of the corpus."""
        names, belief, winners = self._names, run.state.belief.take(rows, 0), run.state.acts.take(rows)
        others = belief.copy()
        others[np.arange(len(rows)), winners] = -1
        seconds = np.where(others.argmax(1) == winners, len(names), others.argmax(1))
        sides = np.tile([[1], [0]], len(rows)) if self.code else np.stack([winners, seconds])
        reasons, found = self._reasons_and_evidence(run, rows, sides, first_row, n_lines)
        acts, texts, speakers = [act for act in names if act], run.frame.texts, run.frame.speakers
        names, explained = [*names, None], []
        columns = rows, run.acts[0].take(rows), winners, seconds, belief, *sides
        for outcomes, own, pieces, at, initial, winner, second, chances, act, rival in zip(
            run.outcomes(rows), reasons, found, *(column.tolist() for column in columns)
        ):
            row, text = first_row + at, texts[at]
            if added := [evidence.of_stage(o, row, text, names[act], names[rival]) for o in outcomes if o.weights]:
                pieces = tuple(sorted((x for x in (*pieces, *added) if x.effect), key=lambda x: -abs(x.effect)))
            near = {span.row for items in (own, pieces[:n_lines]) for item in items for span in item.spans}
            explained.append(Explanation(
                row, speakers[at], text, names[winner], chances[winner], names[second], names[initial], own, outcomes,
                dict(zip(acts, compress(chances, names))),
                {other: texts[other - first_row] for other in sorted(near) if other != row},
                pieces, self.definitions.get(names[act] or ""), code=self.code,
            ))  # fmt: skip
        return explained

    def _reasons_and_evidence(
        self, run: Trace, window: Ints, sides: Ints, first_row: int, n_lines: int | None
    ) -> tuple[list[tuple[Reason, ...]], list[tuple[evidence.Evidence, ...]]]:
        """`sides` are each row's act and its rival."""
        rows, positions, _, replaced = firings = run.firings(window)
        is_fired = np.bincount(positions, minlength=1) > 0
        facts, rules = list(map(self._facts, is_fired.nonzero()[0].tolist())), (is_fired.cumsum() - 1).take(positions)
        added = np.array([own.added for own in facts], np.float32).reshape(len(facts), len(self._names) + 1)
        acts, rivals = sides.take(rows - window[0], 1)
        effects, is_weighted = (added[rules, acts] - added[rules, rivals]).astype(np.int64), replaced < 0
        # Weighted rules go by effect, and the others by the order in which they fired.
        sizes = np.where(is_weighted, abs(effects), -1)
        order = ((rows - window[0]) * len(is_fired) + positions).argsort()
        order = order.take(((rows - window[0]) * (sizes.max(initial=0) + 2) - sizes).take(order).argsort(kind="stable"))
        ranks = np.arange(len(order)) - rows.take(order).searchsorted(window).take(rows.take(order) - window[0])
        is_worded = (ranks < (1 if n_lines else len(order))) | ~is_weighted.take(order)
        is_needed = is_worded | (effects.take(order) != 0)
        order, worded = order[is_needed], is_worded[is_needed].nonzero()[0]
        pulls = Pulls(rows.take(order), rules.take(order), effects.take(order))
        marks = find_marks(run.frame, pulls.rows, pulls.rules, [own.quotes for own in facts])
        evidence_rows, found = evidence.of_rules(pulls, facts, marks, run.frame.texts, first_row, n_lines)

        stages = np.searchsorted(self.book.first_rules, positions.take(order.take(worded)), "right")
        sums = np.array([0, *self._sum_of_stage]).take(stages)
        worded = worded.take(np.lexsort((sums, pulls.rows.take(worded)))) if sums.max(initial=0) > 1 else worded
        at = order.take(worded)
        # Far fewer wordings are needed if an act that the rule does not weigh counts as none.
        acts, rivals = (np.where(added[rules[at], side], side, len(self._names)) for side in (acts[at], rivals[at]))
        fired = Firings(*(column.take(at) for column in firings))
        made = self._reasons(run.frame, fired, acts, rivals, effects.take(at), marks.of(worded, first_row))
        return _by_row(made, fired.rows, window), _by_row(found, evidence_rows, window)

    def _reasons(
        self, frame: FeatureFrame, fired: Firings, acts: Ints, rivals: Ints, effects: Ints, marked: Sequence[object]
    ) -> list[Reason]:
        is_weighted, shape = fired.replaced < 0, (len(self.book.rules) + 1, *[len(self._names) + 1] * 2)
        keys, ids = np.ravel_multi_index((fired.rules, acts, rivals), shape), np.empty(len(acts), np.intp)
        keys, ids[is_weighted] = np.unique(keys[is_weighted], return_inverse=True)
        ids[~is_weighted] = len(keys) + np.arange(np.count_nonzero(~is_weighted))
        blanks = list(map(self._weighted, *(column.tolist() for column in np.unravel_index(keys, shape))))
        cues: list[list[Signal]] = []
        for row, position, member, replaced in zip(*(column[~is_weighted].tolist() for column in fired)):
            if (read := self._cues_read(position)) and not cues:
                cues = cues_by_row(frame.part(fired.rows[0], fired.rows[-1] + 1))
            own = [cue for cue in cues[row - fired.rows.item(0)] if cue.act in read] if read else ()
            blanks.append(self._replacing(position, member, replaced, *own))
        # Columns are gathered and zipped, because a loop over the rules would take most of an explanation's time.
        fields = dict(zip(Reason._fields, (np.fromiter(column, object).take(ids).tolist() for column in zip(*blanks))))
        sizes = (effects / SCALE).astype(object)
        sizes[~is_weighted] = None
        fields |= {"spans": marked, "effect": sizes.tolist()}
        return list(map(tuple.__new__, repeat(Reason), zip(*fields.values())))

    def _weighted_blank(self, position: int, act: int, rival: int) -> Reason:
        """Without spans and effect. Of a rule's many weights, those for the act and the rival make its effect."""
        facts, named = self._facts(position), self._names[act : act + 1] + self._names[rival : rival + 1]
        rule = cast(WeightedRule, facts.rule)
        if own := tuple(pair for pair in rule.weights if pair[0] in named):
            rest = ", among other weights." if len(own) < len(rule.weights) else "."
            said = self.book.describe(rule._replace(weights=own))[:-1] + rest
        else:
            said = self.book.describe(rule, _MAX_WEIGHTS)
        stage = bisect_right(self.book.first_rules, position)
        return Reason(rule, facts.number, said, "weighted", stage, weights=facts.weights)

    def _cues_read_by(self, position: int) -> set[Any]:
        """The acts whose cues the rule reads, if it reads only this utterance's."""
        read = [condition for condition in self.book.rules[position].conditions if condition.feature in RANKED]
        return {c.value for c in read if c.value} if all(c.offsets == (0,) for c in read) else set()

    def _replacing_blank(self, position: int, member: int, replaced: int, *cues: Signal) -> Reason:
        """Without spans. It names this utterance's cues in place of the table's."""

        def wording(feature: str, value: str | None) -> str:
            if feature not in RANKED or value not in self._cues_read(position):
                return self.book.wording(feature, value)
            phrases = dict.fromkeys(cue.phrase for cue in cues if cue.act == value)
            return cue_wording(feature, list(phrases)[:_N_CUES], 0, value or "")

        rule, stage = cast(Rule, self.book.rules[position]), bisect_right(self.book.first_rules, position)
        said, change = english.describe(rule, wording), (self._names[replaced], rule.target)
        return Reason(rule, self.first_rule + position + 1, said, "replacement", stage, (), member or None, *change)
