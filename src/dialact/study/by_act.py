"""The view by act: each act with its strongest evidence for and against, in plain words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from dialact.corpus import Ints
from dialact.display import Displayed
from dialact.errors import DialactError
from dialact.formats.source import counted
from dialact.model import Model
from dialact.model.verbs import verb
from dialact.options.keywords import ByActCall
from dialact.rulebook.scheme import renamed_acts
from dialact.rules import AnyRule, Rule
from dialact.rules.english import Wording, describe_conditions
from dialact.study.act_evidence import Finding, findings
from dialact.study.excerpts import Excerpt, Excerpts
from dialact.study.rule_use import Trial, named_acts

ONE_PAGE = 150
"""A model with at most this many weights and replacement rules is shown whole."""
_TOP, _N_PLACES = 5, 3
_PRIOR = 10
"""Pseudo-counts that keep a line with a handful of matches from looking sure."""
_BEST_LENGTH, _EXAMPLE_WIDTH = 40, 80

Say = Callable[[int], str]
"""The conditions of the rule at a position, in words."""


@dataclass(frozen=True)
class Line:
    """One piece of evidence about an act."""

    is_for: bool
    evidence: str
    effect: str
    """The weight, or the change that a replacement rule makes."""
    weight: float | None
    rules: tuple[int, ...]
    """Numbered as `dialact rules` numbers them."""
    is_hand_written: bool
    stored: str
    """What the model's file says of the rule's use in training."""
    also: tuple[str, ...] = ()
    """The same words in other places, each with its effect."""
    n_matches: int | None = None
    n_coded: int | None = None
    n_act: int | None = None
    """Of the coded matches in the data, those that have the act."""
    example: str | None = None
    excerpt: Excerpt | None = field(default=None, repr=False)

    @property
    def counts(self) -> str:
        if self.n_matches is None:
            return self.stored
        return f"{self.n_act:,} of {self.n_coded:,}" if self.n_coded else f"matches {self.n_matches:,}"


@dataclass(frozen=True)
class ActView:
    act: str
    definition: str | None
    n_training: int | None
    """Training utterances that had the act."""
    lines: tuple[Line, ...]
    """Those for the act, then those against it; the strongest first."""
    n_more: int
    """Weaker lines that are left out."""
    is_initial: bool = False

    def side(self, is_for: bool) -> list[Line]:
        return [line for line in self.lines if line.is_for == is_for]

    @property
    def exemplar(self) -> Line | None:
        """The line whose example stands for the act: the surest of those about its own words, if there are any."""

        def merit(line: Line) -> tuple[bool, float]:
            is_worded = bool(line.excerpt and {span.row for span in line.excerpt.spans} == {line.excerpt.row})
            return is_worded, (line.n_act or 0) / ((line.n_coded or 0) + _PRIOR)

        return max((line for line in self.side(True) if line.excerpt), key=merit, default=None)

    @property
    def example(self) -> str | None:
        return line.example if (line := self.exemplar) else None


@dataclass(frozen=True)
class ByAct(Displayed):
    acts: tuple[ActView, ...]
    notes: tuple[str, ...]
    """How to read the figures, and what the lines leave out."""

    def to_dict(self) -> dict[str, Any]:
        found = asdict(self)
        for line in (line for act in found["acts"] for line in act["lines"]):
            excerpt = line.pop("excerpt")
            line["utterance"] = excerpt and excerpt.row + 1
        return found

    def table(self) -> pl.DataFrame:
        """A row for each line, and one for an act that has none."""
        texts = ["act", "definition", "direction", "evidence", "effect", "also", "rules", "stored", "example"]
        schema = {**dict.fromkeys(texts, pl.String), "weight": pl.Float64}
        schema |= dict.fromkeys(["n_matches", "n_coded", "n_act"], pl.Int64)

        def cells(line: Line) -> dict[str, Any]:
            lists = {"also": "; ".join(line.also), "rules": " ".join(map(str, line.rules))}
            own = {one.name: getattr(line, one.name) for one in fields(line) if one.name in schema}
            return own | lists | {"direction": "for" if line.is_for else "against"}

        rows = [
            {"act": view.act, "definition": view.definition, **own}
            for view in self.acts
            for own in [*map(cells, view.lines)] or [{}]
        ]
        return pl.DataFrame(rows, schema)


def _effect(finding: Finding) -> str:
    if finding.weight is not None:
        return f"{finding.weight:+.2f}"
    if not finding.others:
        return "gives it" if finding.is_for else "takes it away"
    return f"{'in place of' if finding.is_for else 'changed to'} {' or '.join(finding.others)}"


def _line(model: Model, group: list[Finding], say: Say) -> Line:
    chief, rule = group[0], model.rules[group[0].positions[0]]
    if isinstance(rule, Rule):
        stored = f"fixes {rule.counts.fixes:,}, breaks {rule.counts.breaks:,}" if rule.counts else ""
    else:
        stored = "" if rule.n_matches is None else f"matches {rule.n_matches:,}"
    return Line(
        chief.is_for,
        say(chief.positions[0]),
        _effect(chief) + ", hand-written" * rule.is_hand_written,
        chief.weight,
        tuple(dict.fromkeys(position + 1 for finding in group for position in finding.positions)),
        rule.is_hand_written,
        stored,
        tuple(f"{say(finding.positions[0])} {_effect(finding)}" for finding in group[1:]),
    )


def sayer(rules: Sequence[AnyRule], wording: Wording) -> Say:
    def say(position: int) -> str:
        said = describe_conditions(rules[position].conditions, wording, guesses=not isinstance(rules[position], Rule))
        return said.removeprefix("this utterance ").replace(" and this utterance ", " and it ") or "always"

    return say


def _matches(trial: Trial, chiefs: list[Finding]) -> list[Ints]:
    """The rows on which any rule of each finding fired."""
    firsts = list(accumulate((len(part.rules) for part in trial.book.parts), initial=0))
    is_wanted = np.zeros(firsts[-1], np.bool_)
    is_wanted[[position for chief in chiefs for position in chief.positions]] = True
    pairs = [np.empty((2, 0), np.intp)]
    for part, rows, rules, _ in trial.firings():
        positions = rules + firsts[part]
        pairs.append(np.stack([positions, rows])[:, is_wanted[positions]])
    positions, rows = np.hstack(pairs)
    order = positions.argsort(kind="stable")
    by_rule = np.split(rows[order], positions[order].searchsorted(np.arange(1, firsts[-1])))
    return [np.unique(np.concatenate([by_rule[position] for position in chief.positions])) for chief in chiefs]


def _counted(trial: Trial, lines: list[tuple[str, Finding, Line]]) -> Iterator[Line]:
    """A line's example bears it out, and is of a handy length."""
    excerpts, id_of = Excerpts(trial.book, trial.corpus), {act: i for i, act in enumerate(trial.book.acts)}
    misfit = np.abs(trial.corpus.table["text"].str.len_chars().fill_null(0).to_numpy().astype(np.intp) - _BEST_LENGTH)
    counted, matches = list[Line](), dict[int, tuple[int, int]]()
    for (act, chief, line), rows in zip(lines, _matches(trial, [chief for _, chief, _ in lines])):
        is_coded, has = trial.is_coded[rows], trial.has[rows, id_of[act]]
        line = replace(line, n_matches=len(rows), n_coded=int(is_coded.sum()), n_act=int(has.sum()))
        if len(rows := rows[is_coded & (has == line.is_for)] if is_coded.any() else rows):
            matches[len(counted)] = chief.positions[0], int(rows[misfit[rows].argmin()])
        counted.append(line)
    found = excerpts.of(matches.values())
    for i, line in enumerate(counted):
        excerpt = found[matches[i]] if i in matches else None
        yield replace(line, example=excerpts.text(excerpt, _EXAMPLE_WIDTH), excerpt=excerpt) if excerpt else line


def _notes(model: Model, lines: Sequence[Line], trial: Trial | None) -> Iterator[str]:
    if any(line.weight is not None for line in lines):
        decides = "a code applies where its sum is high enough" if model.codes else "the act with the largest sum wins"
        yield f"The weights of all that matches add up, and {decides}."
    if any(line.weight is None for line in lines):
        is_voted = any(stage.kind == "committee" for part in model.parts for stage in part.stages)
        yield f"Replacement rules run in turn{', in lists that then vote' * is_voted}; each matches what it changes."
    if trial and trial.is_coded.any():
        among = counted(int((trial.is_coded & ~trial.is_skipped).sum()), "coded utterance")
        yield f'"3 of 4" means that 4 of {among} match, and 3 of those have the act.'
    elif trial:
        yield f"Matches are among {counted(int((~trial.is_skipped).sum()), 'uncoded utterance')}."
    elif any(line.stored for line in lines):
        yield "Counts are of the training data."
    if trial and any(old != new for old, new in renamed_acts(model, trial.corpus.label_map).items()):
        yield "The acts are the model's own. A match is counted as having one if both are the same under the label map."
    if any(stage.kind == "encoder" for part in model.parts for stage in part.stages):
        yield "An encoder adds evidence of its own, which is not in words and is not shown."


def size_of(model: Model) -> int:
    return model.n_weights + sum(isinstance(rule, Rule) for rule in model.rules)


def view_of(model: Model, trial: Trial | None, say: Say, act: Sequence[str] = (), top: int | None = None) -> ByAct:
    if top is not None and top < 1:
        raise DialactError("--top must be 1 or more.")
    size = size_of(model)
    top, wanted = top or (_TOP if size > ONE_PAGE else size), named_acts(model, act)
    found = findings(model, dict.fromkeys(name for name in model.acts if name and (name in wanted or not act)))
    chosen = [
        (name, group[0], _line(model, group if size <= ONE_PAGE or top >= len(groups) else group[:_N_PLACES], say))
        for name, groups in found.items()
        for is_for in (True, False)
        for group in [group for group in groups if group[0].is_for == is_for][:top]
    ]
    lines = list(_counted(trial, chosen)) if trial else [line for _, _, line in chosen]
    by_name: dict[str, list[Line]] = {name: [] for name in found}
    for (name, _, _), line in zip(chosen, lines):
        by_name[name].append(line)
    starts_alike = not (model.codes or model.initial_column or any(stage.adds_up for stage in model.stages[:1]))
    views = (
        ActView(
            name,
            model.definitions.get(name),
            None if "taught" in model.training or "codebook" in model.training else model.act_counts.get(name),
            tuple(own),
            len(found[name]) - len(own),
            starts_alike and name == model.initial,
        )
        for name, own in by_name.items()
    )
    return ByAct(tuple(views), tuple(_notes(model, lines, trial)))


@verb(ByActCall)
def by_act(model: Model, data: Any = None, *, act: str | Sequence[str] = (), top: int | None = None) -> ByAct:
    """Each act's `top` lines for it and against it: by default all of a small model's, and else five.

    With `data`, each line has its counts there, and an example.
    """
    trial, acts = None if data is None else Trial(model, data), [act] if isinstance(act, str) else act
    return view_of(model, trial, sayer(model.rules, model.wording), acts, top)
