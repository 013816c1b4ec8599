"""An utterance that a rule matched, with the matched words and the neighbours that the rule read."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from dialact.corpus import Corpus
from dialact.features import ActReader, FeatureFrame, lookup
from dialact.features.frame import factorise
from dialact.model import Model
from dialact.model.explain.explanation import bracketed
from dialact.model.explain.marks import Span, find_marks, quotes_of
from dialact.rules import Condition

_LEAD = 15


class Excerpt(NamedTuple):
    row: int
    spans: tuple[Span, ...]
    rows: tuple[int, ...]
    """`row` and the others that the rule read, in order."""


def _neighbours(condition: Condition, frame: FeatureFrame, row: int) -> Iterator[int]:
    feature = lookup(condition.feature)
    reader = "da_own" if feature.name.startswith("own_") else feature.name if feature.reads_acts else None
    for offset in condition.offsets:
        if reader:
            yield from ActReader(frame, reader, offset, ()).sources[row].tolist()
        else:
            places = {offset, offset - (feature.back == 1)} - {0}
            yield from (int(frame.shifted(place)[row]) for place in places)


class Excerpts:
    def __init__(self, model: Model, corpus: Corpus) -> None:
        self._model, self._frame = model, model.frame(corpus)
        self._frames = [part.frame_for(self._frame) for part in model.parts]
        self._parts = [k for k, part in enumerate(model.parts) for _ in part.rules]

    def of(self, matches: Iterable[tuple[int, int]]) -> dict[tuple[int, int], Excerpt]:
        """For each (position of a rule in the model, row). Ask for many at once, which costs little more than one."""
        matches, rules = list(dict.fromkeys(matches)), self._model.rules
        marked: dict[tuple[int, int, Condition], tuple[Span, ...]] = {}
        for k, own in groupby(sorted(matches), lambda match: self._parts[match[0]]):
            asked = [(position, row, condition) for position, row in own for condition in rules[position].conditions]
            (ids, conditions), frame = factorise([condition for *_, condition in asked]), self._frames[k]
            quotes = [quotes_of([condition], frame.lexicon.keep_case) for condition in conditions]
            marks = find_marks(frame, np.array([row for _, row, _ in asked], np.intp), ids, quotes)
            marked.update(zip(asked, marks.of(np.arange(len(asked)), 0)))

        def excerpt(position: int, row: int) -> Excerpt:
            spans, rows = set[Span](), {row}
            for condition in rules[position].conditions:
                spans.update(found := marked[position, row, condition])
                rows.update([span.row for span in found] or _neighbours(condition, self._frame, row))
            return Excerpt(row, tuple(sorted(spans)), tuple(sorted(rows - {len(self._frame)})))

        return {match: excerpt(*match) for match in matches}

    def text(self, excerpt: Excerpt, width: int) -> str:
        """With the matched words in brackets. Long utterances are cut around them."""
        rows = sorted({excerpt.row, *(span.row for span in excerpt.spans)})
        return " / ".join(self._cut(row, excerpt.spans, width // len(rows)) for row in rows)

    def _cut(self, row: int, spans: tuple[Span, ...], width: int) -> str:
        own = [span for span in spans if span.row == row]
        text = bracketed(self._frame.texts[row], own)
        if len(text) > width and own and own[0].end + 3 > width:
            text = "…" + text[max(min(own[0].start - _LEAD, len(text) - width + 1), 0) :]
        return clipped(" ".join(text.split()), width)


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
