"""Explains the acts of a corpus, one utterance at a time."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import accumulate, compress, pairwise
from threading import Lock
from typing import Any

import numpy as np

from dialact.corpus import Corpus, Ints, joined
from dialact.errors import DialactError
from dialact.model.explain.evidence import Evidence
from dialact.model.explain.explanation import Explanation
from dialact.model.explain.marks import Span
from dialact.model.explain.reasons import Reason
from dialact.model.explain.teller import Teller
from dialact.rulebook.book import Rulebook
from dialact.rulebook.stage import Outcome, Vote
from dialact.rulebook.trace import Trace

__all__ = ["Evidence", "Explainer", "Explanation", "Outcome", "Reason", "Span", "Vote"]

_BLOCK = 128
"""Short dialogues are run together, about this many rows at once."""
_IN_ORDER = 2048
"""The same where most rows are asked for, in order."""
_WINDOW, _A_ROW = 300_000, 50
"""Those are explained in windows of about this many characters, where a row counts for some more than it has."""
_SPARSE = 16
"""Explaining a row alone costs about as much as this many in a window."""
_MAX_ROWS = 50_000
"""The rows whose runs are kept, besides those of the latest two runs."""


class _Block:
    def __init__(self, model: Rulebook, corpus: Corpus, first_row: int) -> None:
        self.model, self.first_row, self.frame = model, first_row, model.frame(corpus).bounded()
        self._runs = [Trace(part, part.frame_for(self.frame)) for part in model.parts]
        self._window: object = None
        self._explained: dict[int, list[Explanation]] = {}

    @cached_property
    def code_sets(self) -> Any:
        return self.model.code_sets([run.state for run in self._runs])

    def explain(self, teller: Teller, part: int, row: int, window: range, n_lines: int | None) -> Explanation:
        if self._window != (window, n_lines):
            self._window, self._explained = (window, n_lines), {}
        if part not in self._explained:
            rows = np.array(window) - self.first_row
            self._explained[part] = teller.explain(self._runs[part], rows, self.first_row, n_lines)
        return self._explained[part][row - window.start]

    def let_go(self) -> None:
        self._window, self._explained = None, {}


@lru_cache(2)
def _tellers(model: Rulebook) -> list[Teller]:
    """Kept between calls, because they remember the rules' wording."""
    firsts = accumulate((len(part.rules) for part in model.parts), initial=0)
    codes = model.acts if model.codes else [None]
    return [Teller(*own, model.definitions) for own in zip(model.parts, firsts, codes)]


class Explainer:
    """Runs the model on a dialogue when one of its rows is first asked for. Threads may share one."""

    def __init__(self, model: Rulebook, corpus: Corpus, rows: Sequence[int] = ()) -> None:
        """`rows` are those that will be asked for, if that is known. Many in order are worked on in larger blocks."""
        self.model, self.corpus = model.for_corpus(corpus), corpus
        is_dense = len(rows) > 2 and rows[-1] - rows[0] < _SPARSE * len(rows) and all(a <= b for a, b in pairwise(rows))
        size = _IN_ORDER if is_dense else _BLOCK
        self._cuts: Ints = np.unique([*corpus.starts.searchsorted(np.arange(0, len(corpus), size)), corpus.n_dialogues])
        self._first_rows: list[int] = corpus.starts[self._cuts].tolist()
        self._windows: Sequence[int] = self._window_starts(rows) if is_dense else range(len(corpus) + 1)
        self._blocks: OrderedDict[int, _Block] = OrderedDict()
        self._lock, self._is_skipped, self._tellers = Lock(), model.skipped(corpus), _tellers(self.model)

    def _window_starts(self, rows: Sequence[int]) -> list[int]:
        costs = self.corpus.table["text"].str.len_chars().to_numpy().astype(np.int64) + _A_ROW
        before = costs.cumsum() - costs
        within = (before - before[self._first_rows[:-1]].repeat(np.diff(self._first_rows))) // _WINDOW
        edges = np.clip([rows[0], rows[-1] + 1], 0, len(costs))
        return np.unique([*self._first_rows, *edges, *(np.diff(within).nonzero()[0] + 1)]).tolist()

    def batches(self, rows: Ints) -> list[Ints]:
        """`rows` in parts that share no work."""
        if isinstance(self._windows, range):
            return np.array_split(rows, len(rows) // _BLOCK + 1)
        return np.split(rows, np.diff(np.searchsorted(self._windows, rows, "right")).nonzero()[0] + 1)

    def _block(self, row: int) -> _Block:
        number = bisect_right(self._first_rows, row) - 1
        if (latest := next(reversed(self._blocks), None)) == number:
            return self._blocks[number]
        if latest is not None:
            self._blocks[latest].let_go()
        if number not in self._blocks:
            dialogues = self.corpus.select(np.arange(self._cuts[number], self._cuts[number + 1]))
            self._blocks[number] = _Block(self.model, dialogues, self._first_rows[number])
            while len(self._blocks) > 2 and sum(len(block.frame) for block in self._blocks.values()) > _MAX_ROWS:
                self._blocks.popitem(last=False)
        self._blocks.move_to_end(number)
        return self._blocks[number]

    def explain(self, row: int, n_lines: int | None = None) -> Explanation:
        """`row` is counted from 0 over the whole corpus.

        With `n_lines`, it has just what `to_text` shows: later evidence has only its effect, the reasons have only the
        largest weighted rule, and only the codes that are shown have a place.
        """
        if not 0 <= row < len(self._is_skipped):
            raise DialactError(f"there is no row {row}: the rows are 0 to {len(self.corpus) - 1}.")
        if self._is_skipped[row]:
            speaker, text = self.corpus.table["speaker", "text"].row(row)
            return Explanation(int(row), speaker or "", text, None, 0.0, None, None, (), (), {}, is_skipped=True)
        with self._lock:
            block, end = self._block(row), bisect_right(self._windows, row)
            window = range(self._windows[end - 1], self._windows[end])
            if self.model.codes:
                return self._of_codes(block, int(row), window, n_lines)
            return block.explain(self._tellers[0], 0, row, window, n_lines)

    def _of_codes(self, block: _Block, row: int, window: range, n_lines: int | None) -> Explanation:
        at = row - block.first_row
        given, chances, confidence = (array[at].tolist() for array in block.code_sets)
        codes = self.model.acts
        missed = max((k for k in range(len(codes)) if not given[k]), key=chances.__getitem__, default=None)
        shown = [*compress(range(len(codes)), given), *([] if missed is None else [missed])]
        parts = {}
        for k in dict.fromkeys([*shown, *(() if n_lines else range(len(codes)))]):
            own = block.explain(self._tellers[k], k, row, window, n_lines)
            if given[k] and own.act != codes[k]:
                own = replace(own, act=codes[k], confidence=chances[k], runner_up=own.act)
            parts[codes[k]] = own
        return Explanation(
            row=row,
            speaker=block.frame.speakers[at],
            text=block.frame.texts[at],
            act=joined(compress(codes, given)),
            confidence=confidence,
            runner_up=None if missed is None else codes[missed],
            initial=None,
            reasons=tuple(reason for k in shown for reason in parts[codes[k]].reasons),
            outcomes=(),
            probabilities=dict(zip(codes, chances)),
            context={row: text for own in parts.values() for row, text in own.context.items()},
            codes=parts,
        )
