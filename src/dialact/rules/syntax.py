"""The syntax tree of rules, templates and header lines."""

import re
from typing import NamedTuple


class Variable(NamedTuple):
    """A blank in a template. One whose name starts with `$` ranges over word classes."""

    name: str


Value = str | None
"""`None` is the value of every feature beyond the edge of a dialogue, written `#`."""

HAND_WRITTEN = "hand-written"
"""A rule is a person's if it has no counts, or if this starts its comment."""

CLASS_WORD = re.compile(r"(?:^| )\$[^\W\d]")


class Condition(NamedTuple):
    """Holds when `feature` has `value` at any of `offsets` from the utterance."""

    feature: str
    value: Value | Variable
    offsets: tuple[int, ...]

    @property
    def reads_classes(self) -> bool:
        if isinstance(self.value, Variable):
            return self.value.name.startswith("$")
        return self.value is not None and "$" in self.value and bool(CLASS_WORD.search(self.value))


class Counts(NamedTuple):
    """What a replacement rule did to the training data."""

    fixes: int
    breaks: int
    n_decided: int = 0
    """Coded utterances whose act this rule was the last to change."""
    decided: tuple[tuple[str, int], ...] = ()
    """The commonest correct acts among those."""

    @property
    def score(self) -> int:
        return self.fixes - self.breaks


class Rule(NamedTuple):
    """Change act `source` (`None` is any act) to `target` where all conditions hold."""

    source: str | None
    target: str
    conditions: tuple[Condition, ...] = ()
    counts: Counts | None = None
    comment: str = ""

    @property
    def is_hand_written(self) -> bool:
        return self.counts is None or self.comment.startswith(HAND_WRITTEN)


class WeightedRule(NamedTuple):
    """Add each weight to its act's score where all conditions hold."""

    weights: tuple[tuple[str, float], ...]
    conditions: tuple[Condition, ...] = ()
    n_matches: int | None = None
    """Training utterances that it matched."""
    comment: str = ""

    @property
    def is_hand_written(self) -> bool:
        return self.n_matches is None or self.comment.startswith(HAND_WRITTEN)


class Template(NamedTuple):
    source: str | Variable | None
    target: str | Variable
    conditions: tuple[Condition, ...] = ()


class Directive(NamedTuple):
    """A header or section line: `:- name(argument, ...).`"""

    name: str
    arguments: tuple[str, ...] = ()
    counts: Counts | None = None
    line: int = 0


AnyRule = Rule | WeightedRule
