"""Why one utterance got its act."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from dialact.display import MOST_ROWS, Block, Displayed, Grid, Note, Quotation, Title
from dialact.formats.source import counted
from dialact.model.explain.evidence import Evidence
from dialact.model.explain.marks import Span
from dialact.model.explain.reasons import Reason
from dialact.rulebook.stage import Outcome
from dialact.rules import Rule
from dialact.rules.english import shown

N_LINES = 5
_N_SHOWN = 5
_EFFECT = re.compile(r"\s*(?:([+-]\d+\.\d\d)  )?(.*)", re.DOTALL)


def _runs(text: str, spans: Iterable[Span]) -> list[str]:
    """The text in runs, of which `spans` cover every second one. The spans are of one row."""
    runs, done = list[str](), 0
    for _, start, end in sorted(spans):
        if start > done or not runs:
            runs += text[done:start], text[start:end]
            done = end
        elif end > done:
            runs[-1] += text[done:end]
            done = end
    return [*runs, text[done:]]


def pieces(text: str, spans: Iterable[Span]) -> Iterator[tuple[str, bool]]:
    """The text in runs, each with whether one of `spans` covers it."""
    return ((run, i % 2 == 1) for i, run in enumerate(_runs(text, spans)) if run)


def bracketed(text: str, spans: Iterable[Span]) -> str:
    runs = _runs(text, spans)
    return ("%s" + "[%s]%s" * (len(runs) // 2)) % tuple(runs)


@dataclass(frozen=True)
class Explanation(Displayed):
    """All that decided an utterance's act. An act is `None` where no rule gave one."""

    row: int
    speaker: str
    text: str
    act: str | None
    confidence: float
    runner_up: str | None
    initial: str | None
    reasons: tuple[Reason, ...]
    """Replacement rules in the order that they fired. The weighted rules of adjacent passes add up, so they stand
    together, with the largest effect for or against first."""
    outcomes: tuple[Outcome, ...]
    probabilities: Mapping[str, float] = field(repr=False)
    """For every act, in the model's order, which breaks ties."""
    context: Mapping[int, str] = field(default_factory=dict, repr=False)
    """The text of each other row that a reason marks."""
    evidence: tuple[Evidence, ...] = ()
    """The weighted rules summed by what they rest on, the largest first."""
    definition: str | None = None
    codes: Mapping[str, "Explanation"] = field(default_factory=dict, repr=False)
    """With several codes, each one's. Its effects are for the code against its absence. The `reasons` here are those
    of the codes given and of `runner_up`, the nearest miss."""
    code: str | None = None
    is_skipped: bool = False
    """The row is context only."""

    @property
    def decider(self) -> Reason | None:
        """The replacement rule that had the last word."""
        for last in () if self.codes else reversed(self.reasons):
            if last.kind == "replacement":
                is_overruled = any(later.act != self.act or later.votes for later in self.outcomes[last.stage :])
                return None if last.member or last.after != self.act or is_overruled else last
        return None

    @property
    def verdict_of_decider(self) -> str:
        return _precision(self.decider)

    def moved(self, places: Mapping[int, int]) -> "Explanation":
        """The same with each row under its number in `places`."""

        def all_moved(items: Iterable[Any]) -> tuple[Any, ...]:
            return tuple(x._replace(spans=tuple(s._replace(row=places[s.row]) for s in x.spans)) for x in items)

        return replace(
            self,
            row=places[self.row],
            reasons=all_moved(self.reasons),
            evidence=all_moved(self.evidence),
            context={places[row]: text for row, text in self.context.items()},
            codes={code: own.moved(places) for code, own in self.codes.items()},
        )

    def summary(self) -> dict[str, Any]:
        """`to_dict` without `reasons` and `codes`, which are most of it."""
        decider = self.decider
        return {name: value for name, value in vars(self).items() if name not in ("reasons", "codes")} | {
            "outcomes": [outcome.to_dict() for outcome in self.outcomes],
            "context": {str(row): text for row, text in self.context.items()},
            "evidence": [
                {"about": about, "effect": effect, "numbers": [*numbers], "spans": [*map(list, spans)]}
                for about, effect, numbers, spans in self.evidence
            ],
            "decider": decider and decider.number,
        }

    def to_dict(self) -> dict[str, Any]:
        reasons, codes = [reason.to_dict() for reason in self.reasons], self.codes.items()
        return vars(self) | self.summary() | {"reasons": reasons, "codes": {code: own.to_dict() for code, own in codes}}

    def to_text(self, max_reasons: int | None = None) -> str:
        """Every rule; or with `max_reasons`, that many lines of evidence, and one member speaks for a committee."""
        marks: list[Span] = []
        if self.is_skipped:
            lines = ["  => no code: this line is context only"]
        elif self.codes:
            lines = [f"  => {self.act} ({_percent(self.confidence)} sure of the whole set)"]
            for own in self._parts():
                lines += (f"  {line}" for line in own._lines(max_reasons, marks))
        else:
            lines = self._lines(max_reasons, marks)
        said = bracketed(self.text, own_marks := [span for span in marks if span.row == self.row])
        if len(own_marks) < len(marks):
            lines += [f"  ({place}) {bracketed(text, spans)}" for place, text, spans in self._neighbours(marks)]
        lines.insert(0, f"{self.speaker}: {said}" if self.speaker else said)
        return "\n".join(lines if "".join(lines).isprintable() else map(shown, lines))

    def _parts(self) -> list["Explanation"]:
        """Those of the codes that were given, and of the nearest miss."""
        return [own for code, own in self.codes.items() if own.act == code or code == self.runner_up]

    def _neighbours(self, marks: list[Span]) -> Iterator[tuple[str, str, list[Span]]]:
        for row in sorted({span.row for span in marks} - {self.row}):
            place = f"{abs(row - self.row)} {'back' if row < self.row else 'ahead'}"
            yield place, self.context[row], [span for span in marks if span.row == row]

    def table(self) -> pl.DataFrame:
        """A row for each piece of evidence and each replacement rule, with several codes for each code."""
        return Explanations([self]).table()

    def _rows(self) -> Iterator[tuple[object, ...]]:
        for own in () if self.is_skipped else self.codes.values() or [self]:
            lead, decider = (self.row, self.act, own.code), own.decider
            yield from ((*lead, x.about, x.effect, " ".join(map(str, x.numbers)), False) for x in own.evidence)
            for rule in (reason for reason in own.reasons if reason.kind == "replacement"):
                yield *lead, rule.english, None, str(rule.number), rule is decider

    def _blocks(self) -> Iterator[Block]:
        marks, blocks = list[Span](), list[Block]()
        if self.is_skipped:
            blocks.append(Title("No code: this line is context only"))
        elif self.codes:
            blocks.append(Title(f"{self.act} ({_percent(self.confidence)} sure of the whole set)"))
        for own in () if self.is_skipped else self._parts() if self.codes else [self]:
            verdict, *lines = own._lines(N_LINES, marks)
            rows = [found.groups() for line in lines if (found := _EFFECT.match(line))]
            blocks += Title(verdict.strip().removeprefix("=> ")), Grid(rows[:MOST_ROWS], (), len(rows), numeric=[0])
        said = pieces(self.text, [span for span in marks if span.row == self.row])
        yield Quotation(self.speaker and f"{self.speaker}:", [*said])
        yield from blocks
        yield from (Quotation(f"{place}:", [*pieces(text, spans)]) for place, text, spans in self._neighbours(marks))

    def _verdict(self, decider: Reason | None) -> str:
        if decider:
            return f"=> {self.act}, by rule {decider.number}: {_precision(decider)}"
        if self.code:
            chance, last = self.probabilities[self.code], next((o for o in self.outcomes if o.threshold), None)
            is_nearest = self.act == self.code and self.outcomes[-1].act != self.code
            why = ", the nearest to its threshold; every training line had a code" * is_nearest
            needs = f"; needs {last.threshold:.0%}" if last else ""
            return f"{self.code}: {'yes' if self.act == self.code else 'no'} ({_percent(chance)}{needs}){why}"
        verdict = f"=> {self.act} ({_percent(self.confidence)})" if self.act else "=> no act"
        return verdict + (
            f"; runner-up {self.runner_up} ({_percent(self.probabilities[self.runner_up])})" if self.runner_up else ""
        )

    def _lines(self, n_lines: int | None, marks: list[Span]) -> list[str]:
        """Adds the words that the lines name to `marks`."""
        decider, polls = self.decider, [outcome for outcome in self.outcomes if outcome.votes]
        lines = [f"  {self._verdict(decider)}"]
        if self.definition:
            lines.append(f"  Defined as: {self.definition}")
        rules = [r for r in self.reasons if r is not decider and (r.kind == "replacement" or n_lines is None)]
        if polls and n_lines is not None:
            speaks = {o.stage: next(v.member for v in o.votes if v.act == o.act) for o in polls}
            rules = [r for r in rules if r.member in (None, speaks.get(r.stage))]
        weighed = [o for o in self.outcomes[: decider.stage] if o.kind == "pass"] if decider else ()
        if decider:
            lines.append(f"  {_rule_line(decider)}")
            marks += decider.spans
        if weighed and n_lines is not None:
            lines.append(f"  Before that, the weighted rules gave {weighed[-1].act or 'no act'}.")
        elif n_lines is not None:
            for about, effect, _, spans in self.evidence[:n_lines]:
                lines.append(f"  {effect:+.2f}  {about}")
                marks += spans
            if rest := [item.effect for item in self.evidence[n_lines:]]:
                lines.append(f"  {sum(rest):+.2f}  {counted(len(rest), 'smaller piece')} of evidence")
        if not self.outcomes or self.outcomes[0].kind != "pass":
            start = "Before that, it started" if decider else "Starts"
            lines.append(f"  {start} as {self.initial or 'no act'}." + " No rule changes it." * (not self.reasons))
        for reason in rules:
            lines.append(f"  {_rule_line(reason)}")
            marks += reason.spans
        if n_lines is None:
            lines += (f"  {item.effect:+.2f}  {item.about}" for item in self.evidence if not item.numbers)
        for outcome in polls:
            votes = Counter(vote.act or "no act" for vote in outcome.votes)
            tally = ", ".join(f"{act} {n}" for act, n in sorted(votes.items(), key=lambda pair: (-pair[1], pair[0])))
            lines.append(f"  The members vote {tally}. Weighed by their confidence, {outcome.act or 'no act'} wins.")
        return lines

    def __str__(self) -> str:
        return self.to_text(N_LINES)


class Explanations(list[Explanation], Displayed):
    def table(self) -> pl.DataFrame:
        """Each one's `table`. An utterance with no evidence has an empty row."""
        rows = [row for one in self for row in [*one._rows()] or [(one.row, one.act, *[None] * 4, False)]]
        texts = dict.fromkeys(["act", "code", "evidence"], pl.String)
        schema = {"row": pl.Int64, **texts, "effect": pl.Float64, "rules": pl.String, "decides": pl.Boolean}
        return pl.DataFrame(rows, schema, orient="row")

    def _blocks(self) -> Iterator[Block]:
        for one in self[:_N_SHOWN]:
            yield from one._blocks()
        if len(self) > _N_SHOWN:
            yield Note(f"The first {_N_SHOWN} of {len(self):,} explanations.")

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """IPython keeps this beside the HTML, and would otherwise spell out every rule of a thousand."""
        printer.text("\n\n".join([*map(str, self[:_N_SHOWN]), *["..."] * (len(self) > _N_SHOWN)]))


def _precision(decider: Reason | None) -> str:
    rule = decider and decider.rule
    if not isinstance(rule, Rule) or not rule.counts or not rule.counts.n_decided:
        return "its precision has not been measured"
    n_right, n = dict(rule.counts.decided).get(rule.target), rule.counts.n_decided
    return f"in training it was right on {'few' if n_right is None else f'{n_right:,}'} of the {n:,} that it decided"


def _rule_line(reason: Reason) -> str:
    member = f"member {reason.member}: " if reason.member else ""
    what = f"{reason.effect:+.2f}" if reason.kind == "weighted" else f"{reason.before or 'no act'} > {reason.after}"
    return f"{member}{what}  rule {reason.number}: {reason.english}"


def _percent(chance: float) -> str:
    """Rounding must not claim certainty."""
    return "over 99%" if chance >= 0.995 else "under 1%" if chance < 0.005 else f"{chance:.0%}"
