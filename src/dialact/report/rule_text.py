"""Rules, their use and the effect of an edit, as plain text."""

import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from dialact.model import Model
from dialact.report import terminal
from dialact.rules import Directive, Rule, format_line, format_rule
from dialact.rules.english import shown
from dialact.study.excerpts import Excerpt, Excerpts, clipped
from dialact.study.rule_use import RuleUse, claims

if TYPE_CHECKING:
    from dialact.study.edits import Diff

_WIDEST = 160
_BLOCK = 256
"""The rules whose examples are marked at once."""


class Listing:
    """Rules in their notation, each below comments that read it in English and say what it did on some data."""

    def __init__(self, model: Model, use: RuleUse | None = None) -> None:
        self._model, self._use, self._claims = model, use, claims(model)
        self._excerpts = Excerpts(model, use.corpus) if use else None
        self._of_block = lru_cache(1)(self._excerpts_of)

    def _excerpts_of(self, block: int) -> dict[tuple[int, int], Excerpt]:
        assert self._use and self._excerpts
        examples = enumerate(self._use.examples[block * _BLOCK :][:_BLOCK], block * _BLOCK)
        return self._excerpts.of((position, row) for position, rows in examples for row in rows[rows >= 0].tolist())

    def _examples(self, position: int) -> Iterator[dict[str, Any]]:
        assert self._use and self._excerpts
        rows, table = self._use.examples[position], self._use.corpus.table
        for is_wrong, row in ((bool(kind), row) for kind in (0, 1) for row in rows[kind].tolist() if row >= 0):
            text = self._excerpts.text(self._of_block(position // _BLOCK)[position, row], sys.maxsize)
            act = table["act"][row]
            yield {"utterance": row + 1, "act": act, "right": None if act is None else not is_wrong, "text": text}

    def record(self, position: int) -> dict[str, Any]:
        rule, use = self._model.rules[position], self._use
        record: dict[str, Any] = {
            "number": position + 1,
            "rule": format_rule(rule),
            "english": self._model.describe(rule),
        }
        if use:
            n_coded, n_right = int(use.n_coded[position]), int(use.n_right[position])
            record |= {"n_matches": int(use.n_matches[position]), "n_coded": n_coded, "n_right": n_right}
            record |= {"precision": n_right / n_coded if n_coded else None, "examples": list(self._examples(position))}
            if isinstance(rule, Rule):
                record |= {"n_fixes": int(use.n_fixes[position]), "n_breaks": int(use.n_breaks[position])}
        return record

    def _comments(self, position: int) -> Iterator[str]:
        rule = self._model.rules[position]
        yield f"% {position + 1}. {self._model.describe(rule)}"
        if not self._use:
            return
        found, (act, is_for) = self.record(position), self._claims[position]
        line = f"%    {'Changes' if isinstance(rule, Rule) else 'Matches'} {found['n_matches']:,} here"
        if found["n_coded"]:
            line += f"; {found['n_right']:,} of {found['n_coded']:,} coded are {'not ' * (not is_for)}{act}"
            line += f" (precision {found['precision']:.0%})"
            line += f"; fixes {found['n_fixes']:,}, breaks {found['n_breaks']:,}" if "n_fixes" in found else ""
        yield shown(line + ".")
        for example in found["examples"]:
            verdict = {True: "right", False: f"coded {example['act']}", None: "uncoded"}[example["right"]]
            yield shown(f"%    utterance {example['utterance']}, {verdict}: {clipped(example['text'], _WIDEST)}")

    def whole(self) -> Iterator[str]:
        """The model's file with the comments added, so it loads as the same model."""
        positions = iter(range(len(self._model.rules)))
        others = (rule for part in (self._model.forecast, self._model.boundaries) if part for rule in part.rules)
        for line in self._model.to_text().removesuffix("\n").split("\n"):
            if line.startswith("da:"):
                position = next(positions, None)
                yield from (
                    [f"% {self._model.describe(next(others))}"] if position is None else self._comments(position)
                )
            yield line

    def some(self, positions: Sequence[int]) -> Iterator[str]:
        """Bare rules, which load too."""
        yield from (format_line(Directive("feature", (name,))) for name in self._model.features)
        for position in positions:
            yield from self._comments(position)
            yield format_line(self._model.rules[position])


def diff(found: "Diff", limit: int) -> str:
    parts = [terminal.changes(found.rules, limit)]
    if (changed := found.utterances) is None:
        return parts[0]
    lines = [f"Utterances: {changed.height:,} of {found.n_utterances:,} get another act."]
    if found.accuracy:
        before, after = found.accuracy
        fixed, broken = found.n_with("fixed"), found.n_with("broken")
        lines.append(f"Fixed {fixed:,}, broke {broken:,}: {found.measure} {before:.1%} to {after:.1%}.")
    parts.append("\n".join([*lines, *(f"Warning: {warning}" for warning in found.warnings)]))
    if changed.height:
        columns = ["utterance", "effect", "act", "before", "after", "text"]
        rows = ([clipped(str(cell or ""), 80) for cell in row] for row in changed[columns].head(limit).iter_rows())
        parts.append(terminal.table(["Utterance", "Effect", "Coded", "Before", "After", "Text"], rows, 6))
    if changed.height > limit:
        parts.append(f"... and {changed.height - limit:,} more. -o FILE writes them all.")
    return "\n\n".join(parts)
