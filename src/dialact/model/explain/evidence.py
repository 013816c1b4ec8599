"""The weighted rules that matched an utterance, summed by what they rest on."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from dialact.caching import cached_property
from dialact.corpus import Ints
from dialact.features import lookup
from dialact.features.frame import factorise
from dialact.model.explain.marks import Marks, Span, quotes_of
from dialact.model.explain.phrases import join_phrases
from dialact.rulebook.stage import Outcome
from dialact.rulebook.state import SCALE
from dialact.rules import AnyRule, Condition, WeightedRule

WORDS, BEFORE, AFTER, BASE = "words", "what came before", "what comes after", "how common each act is"
_OWN = {
    **dict.fromkeys(["u_length", "u_longer"], "length"),
    **dict.fromkeys(["s", "s_change", "turn_position"], "speaker"),
    **dict.fromkeys(["dialogue_position", "dialogue_end"], "place"),
    "da": "guess",
    "u_punct": "punctuation",
}
"""What the features of this utterance, other than its words, are about."""
_PLACED = {
    **dict.fromkeys(["u_first", "u_first2", "u_first3"], "starts with"),
    **dict.fromkeys(["u_last", "u_last2", "u_punct"], "ends with"),
    "u_short": "is just",
}
_N_ENCODED = 3

Say = Callable[[Sequence[Condition]], str]


class Evidence(NamedTuple):
    about: str
    effect: float
    """The sum of its rules' effects."""
    numbers: tuple[int, ...]
    """Those of them that have an effect, the largest first."""
    spans: tuple[Span, ...] = ()


@lru_cache(1 << 10)
def _topic(name: str, offsets: tuple[int, ...]) -> str:
    feature, first, last = lookup(name), min(offsets), max(offsets)
    if first < 0 or last > 0:
        return BEFORE if first < 0 else AFTER
    if feature.name in _OWN:
        return _OWN[feature.name]
    return BEFORE if feature.back else AFTER if feature.ahead else WORDS if feature.text else feature.name


def topic_of(conditions: Sequence[Condition]) -> str:
    """In a rule of several conditions the words count most, and the speaker least."""
    topics = [_topic(condition.feature, condition.offsets) for condition in conditions]
    return min(topics, key=lambda topic: (topic != WORDS, topic == "speaker", topic == "guess"), default=BASE)


class Facts:
    """What every explanation needs to know of one rule."""

    def __init__(self, rule: AnyRule, number: int, keep_case: bool, id_of: Mapping[str, int], say: Say) -> None:
        self.rule, self.number, self._say = rule, number, say
        self.quotes, self.is_hand_written = quotes_of(rule.conditions, keep_case), rule.is_hand_written
        self.topic = topic_of(rule.conditions)
        self.added = np.zeros(len(id_of) + 1, np.float32)
        """By act, as the model adds them: in whole thousandths, and twice for an act that is named twice."""
        cells = rule.weights if isinstance(rule, WeightedRule) else ()
        for act, weight in cells:
            self.added[id_of[act]] += round(weight * SCALE)
        self.weights = {act: self.added.item(id_of[act]) / SCALE for act, _ in cells}

    @cached_property
    def verb(self) -> str:
        return next(filter(None, (_PLACED.get(condition.feature) for condition in self.rule.conditions)), "says")

    @cached_property
    def about(self) -> tuple[str, str]:
        """Its topic's evidence in words, where this rule is alone, and where it is the chief of several."""
        if self.is_hand_written:
            return (f"hand-written rule {self.number}: {self._say(self.rule.conditions) or 'always'}",) * 2
        if (topic := self.topic) == BASE:
            return topic, topic
        own = [c for c in self.rule.conditions if _topic(c.feature, c.offsets) == topic]
        said = self._say([c for c in own if c.feature != "s_change"] or own)
        if topic in (BEFORE, AFTER):
            return f"{topic}: {said}", f"{topic}: chiefly that {said}"
        return (said.removeprefix("this utterance "),) * 2


class Pulls(NamedTuple):
    """Each time that a weighted rule matched: by row, and within one by falling size of effect."""

    rows: Ints
    rules: Ints
    """Positions in a list of `Facts`."""
    effects: Ints
    """In thousandths."""


def _heads(pulls: Pulls, facts: Sequence[Facts], marks: Marks) -> tuple[Ints, Marks]:
    """For each pull, one that stands for its phrase or its topic; and the phrases. A hand-written rule stands alone."""
    topics, names = factorise([own.number if own.is_hand_written else own.topic for own in facts])
    topics, owners = topics.take(pulls.rules), marks.owners
    is_worded = np.array([name in (WORDS, "punctuation") for name in names], np.bool_).take(topics)
    own = (is_worded & (pulls.effects != 0)).take(owners) & (marks.rows == pulls.rows.take(owners))
    heads, phrases = join_phrases(marks.where(own.nonzero()[0]), abs(pulls.effects))
    rest = ((heads < 0) & (pulls.effects != 0)).nonzero()[0]
    keys = pulls.rows.take(rest) * len(names) + topics.take(rest)
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    heads[rest] = rest.take(firsts).take(inverse)
    return heads, phrases


def of_rules(
    pulls: Pulls, facts: Sequence[Facts], marks: Marks, texts: Sequence[str], first_row: int, n_lines: int | None
) -> tuple[Ints, list[Evidence]]:
    """The rows of the evidence, and the evidence, by row and then by falling size. `marks` are the pulls'.

    Past a row's first `n_lines`, a piece of evidence has only its effect.
    """
    heads, phrases = _heads(pulls, facts, marks)
    members = (heads >= 0).nonzero()[0]
    totals = np.bincount(heads.take(members), pulls.effects.take(members), len(heads))
    kept = totals.nonzero()[0]
    rows, sizes = pulls.rows.take(kept), abs(totals.take(kept)).astype(np.int64)
    kept = kept.take((rows * (sizes.max(initial=0) + 1) - sizes).argsort(kind="stable"))
    rows, effects = pulls.rows.take(kept), totals.take(kept) / SCALE
    is_shown = np.arange(len(rows)) - rows.searchsorted(rows) < (n_lines or len(rows))
    kept, (bare, at) = kept[is_shown], np.unique(effects[~is_shown], return_inverse=True)

    members = members[np.isin(heads.take(members), kept, kind="table")]
    members = members.take(heads.take(members).argsort(kind="stable"))
    begins, ends = (heads.take(members).searchsorted(kept, side) for side in ("left", "right"))
    # The chief is the largest rule that pulls the way that they do together.
    along = (pulls.effects.take(members) * totals.take(heads.take(members)) > 0).nonzero()[0]
    chiefs = members.take(along.take(along.searchsorted(begins)))
    numbers = tuple(np.array([own.number for own in facts], np.intp).take(pulls.rules.take(members)).tolist())

    is_phrase = np.isin(kept, phrases.owners, kind="table")
    places = marks.of(np.where(is_phrase, -1, chiefs), first_row)
    rules, kinds = pulls.rules.take(chiefs).tolist(), np.where(is_phrase, -1, ends - begins > 1).tolist()
    abouts = [facts[rule].verb if kind < 0 else facts[rule].about[kind] for rule, kind in zip(rules, kinds)]
    quoted = phrases.where(phrases.owners.searchsorted(kept[is_phrase])).spans(first_row)
    for i, span in zip(is_phrase.nonzero()[0].tolist(), quoted):
        row, start, end = span
        abouts[i], places[i] = f'{abouts[i]} "{" ".join(texts[row - first_row][start:end].split())}"', (span,)
    cited = [numbers[a:b] for a, b in zip(begins.tolist(), ends.tolist())]
    fields = chain(zip(abouts, effects[is_shown].tolist(), cited, places), (("", x, (), ()) for x in bare.tolist()))
    made, order = list(map(tuple.__new__, repeat(Evidence), fields)), is_shown.cumsum() - 1
    order[~is_shown] = len(kept) + at
    return rows, [made[i] for i in order.tolist()]


def of_stage(outcome: Outcome, row: int, text: str, act: str | None, rival: str | None) -> Evidence:
    """What a stage without rules added, with the words that carry most of it."""

    def effect(weights: Mapping[Any, float]) -> float:
        return round(weights.get(act, 0.0) - weights.get(rival, 0.0), 3)

    total = effect(outcome.weights or {})
    words = sorted(((effect(shares) * total, start, end) for start, end, shares in outcome.words), reverse=True)
    marked = tuple(sorted(Span(row, start, end) for pull, start, end in words[:_N_ENCODED] if pull > 0))
    quoted = ", ".join(f'"{text[start:end]}"' for _, start, end in marked)
    return Evidence(f"the {outcome.kind}" + f", chiefly from {quoted}" * bool(marked), total, (), marked)
