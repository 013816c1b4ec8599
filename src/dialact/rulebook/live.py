"""Tagging a dialogue one utterance at a time."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from dialact.corpus import Floats, Ints, joined
from dialact.errors import DialactError
from dialact.features import FeatureFrame, lookup
from dialact.metrics.odds import softmax
from dialact.rulebook.book import Rulebook
from dialact.rulebook.stage import Stage
from dialact.rulebook.state import SCALE, State
from dialact.rulebook.uncoded_roles import SPEAKER, is_uncoded
from dialact.rules import AnyRule

HORIZON = 8
"""How many earlier utterances a new one can revise."""
Reading = tuple[str | None, float]


class Revision(NamedTuple):
    position: int
    """The utterance's place in the dialogue, from 0."""
    old_act: str | None
    act: str | None
    confidence: float


class Answer(NamedTuple):
    act: str | None
    confidence: float
    revisions: list[Revision]


class _Heard(NamedTuple):
    text: str
    speaker: str
    start: float
    end: float
    columns: tuple[str, ...]
    is_skipped: bool


def _reach(stages: Sequence[Stage], more: Iterable[AnyRule] = ()) -> tuple[int, int]:
    """How many utterances back and ahead these stages and rules read."""
    rules = chain(more, *(stage.rules for stage in stages))
    read = {(c.feature, c.offsets) for rule in rules for c in rule.conditions}
    reaches = [(lookup(name).back - min(offsets), lookup(name).ahead + max(offsets)) for name, offsets in read]
    back, ahead = zip((0, 0), *reaches, *(stage.reach for stage in stages))
    return max(back), max(ahead)


@lru_cache(8)
def _plan(book: Rulebook) -> tuple[int, int, list[int]]:
    """The rows that stay open, those before them that are read, and for each part the stages that run once a row."""
    back, ahead = _reach([s for part in book.parts for s in part.stages], book.forecast.rules if book.forecast else ())
    firsts = (part.stages[: part.revise_from or 0] for part in book.parts)
    return 1 + HORIZON * (ahead > 0), back, [0 if _reach(stages)[1] else len(stages) for stages in firsts]


class _Track:
    """For each of the latest utterances, the act that it had before every step of one part of the model.

    A rule must see an earlier utterance as it was at that point in the list. The first `n_settled` stages read nothing
    ahead, so they run on the new utterance alone. The steps of the others are written down as an utterance closes.
    """

    def __init__(self, book: Rulebook, n_settled: int) -> None:
        self.book, self._n_settled = book, n_settled
        self._history = np.zeros((0, book.first_steps[-1] + 1), np.min_scalar_type(len(book.acts)))
        self._settled: deque[tuple[Floats, Any]] = deque(maxlen=HORIZON + 1)
        """The open rows' beliefs and scores after those stages."""
        self.first_answers: Ints = np.empty(0, np.int16)
        """Every row's act at the book's `first_answer_step`, then the boundary row's."""

    def _write_down(self, state: State, first_step: int, first_act: int) -> None:
        row, start, act = state.rows.item(0), first_step, first_act
        steps = self._history[row]
        for step, rows, acts in state.changes:
            if len(rows) and rows.item(0) == row:
                steps[start : step + 1] = act
                start, act = step + 1, acts if isinstance(acts, int) else acts.item(0)
        steps[start:] = act

    def _opened(self, frame: FeatureFrame, n_closed: int) -> State:
        """The open rows' state after the settled stages."""
        book, history = self.book, self._history
        if not self._n_settled:
            return book.start(frame, n_closed, history[:n_closed])
        new = book.start(frame, len(frame) - 1, history[:-1])
        first_act = new.acts[-2]
        for runner, step in zip(book.runners[: self._n_settled], book.first_steps):
            runner.run(new, step)
        self._write_down(new, 0, first_act)
        self._settled.append((new.belief, new.scores))
        new.acts[:-1], rows = history[:, book.first_steps[self._n_settled]], frame.rows[n_closed:]
        belief, scores = (None if x[0] is None else np.concatenate(x[-len(rows) :]) for x in zip(*self._settled))
        return State(frame, new.names, new.acts, rows, belief, scores, None, new.is_overridden, history[:n_closed])

    def hear(self, frame: FeatureFrame, n_closed: int) -> tuple[State, State]:
        """The open rows' first answers, and their latest."""
        book, earlier = self.book, self._history
        self._history = np.empty((len(frame), earlier.shape[1]), earlier.dtype)
        self._history[:-1] = earlier[len(earlier) - len(frame) + 1 :]
        first = state = self._opened(book.frame_for(frame), n_closed)
        self.first_answers, first_act = state.acts, state.acts[n_closed]
        for number in book.advance(state, self._n_settled):
            if number == book.revise_from:
                self.first_answers = state.acts.copy()
                first = replace(state, acts=state.acts.copy(), known_belief=state.belief.copy(), changes=[])
                for override in book.overrides:
                    book.runners[override].run(first, book.first_steps[override])
        self.first_answers[:n_closed] = self._history[:n_closed, book.first_answer_step]
        self._write_down(state, book.first_steps[self._n_settled], first_act)
        return first, state


class Live:
    """One dialogue in progress. Time and memory do not grow with its length.

    The batch code runs on the open rows alone: the new utterance, and if a rule reads ahead, the `HORIZON` before it.
    """

    def __init__(self, book: Rulebook) -> None:
        self._n_open, back, n_settled = _plan(book)
        self._book, self._tracks = book, list(map(_Track, book.parts, n_settled))
        self._heard: deque[_Heard] = deque(maxlen=self._n_open + back)
        self._said: deque[str | None] = deque(maxlen=self._n_open)
        self._states: Sequence[State] = ()
        self._latest: list[Reading] = []
        self.n_utterances = 0

    def add(
        self, text: str, speaker: str = "", start: float | None = None, end: float | None = None,
        columns: Mapping[str, object] | None = None,
    ) -> Answer:  # fmt: skip
        """Hear the next utterance. `columns` gives the values of the model's own feature columns."""
        book, cells = (
            self._book,
            {name: str(cell).strip() for name, cell in (columns or {}).items() if cell is not None},
        )
        labels = cells | {SPEAKER: speaker}
        is_skipped = any(is_uncoded(labels.get(name, ""), roles) for name, roles in book.uncoded.items())
        times = [np.nan if time is None else float(time) for time in (start, end)]
        extra = tuple(cells.get(name, "") for name in book.columns)
        self._heard.append(_Heard(text, speaker.strip(), times[0], times[1], extra, is_skipped))
        self.n_utterances += 1
        texts, speakers, starts, ends, extras, _ = zip(*self._heard)
        by_name, clock = dict(zip(book.columns, zip(*extras))), (np.array(starts), np.array(ends))
        frame = FeatureFrame(texts, speakers, np.array([0, len(texts)]), book.lexicon, clock, by_name)

        firsts, self._states = zip(*(track.hear(frame, max(len(frame) - self._n_open, 0)) for track in self._tracks))
        self._latest = self._readings(self._states)
        is_revised = any(first is not state for first, state in zip(firsts, self._states))
        act, confidence = (self._readings(firsts) if is_revised else self._latest)[-1]
        self._said.append(act)
        return Answer(act, confidence, self._revise(len(self._said) - 1))

    def finish(self) -> list[Revision]:
        """End the dialogue. With two rule sets, this gives the last utterance its revised act."""
        return self._revise(len(self._said))

    def _readings(self, states: Sequence[State]) -> list[Reading]:
        names, rows = self._book.acts, states[0].rows
        if self._book.codes:
            given, _, sure = self._book.code_sets(states)
            acts, confidence = [joined(names[k] for k in row.nonzero()[0]) for row in given], sure.tolist()
        else:
            ids = states[0].acts.take(rows).tolist()
            acts = [names[act] for act in ids]
            confidence = list(map(states[0].belief.item, range(len(ids)), ids))
        skipped = (self._heard[row].is_skipped for row in rows.tolist())
        return [(None, 0.0) if skip else (act or None, p) for act, p, skip in zip(acts, confidence, skipped)]

    def _revise(self, n_rows: int) -> list[Revision]:
        revisions = []
        for i, (act, confidence) in enumerate(self._latest[:n_rows]):
            if act != self._said[i]:
                revisions.append(Revision(self.n_utterances - len(self._said) + i, self._said[i], act, confidence))
                self._said[i] = act
        return revisions

    def predict_next(self) -> dict[str, float]:
        """Each act's probability for the utterance to come, most probable first."""
        book = self._book
        if not book.forecaster:
            raise DialactError("this model cannot predict the next act. Train it with --predict-next.")
        chances = book.prior
        for state in self._states:
            last = State(state.frame, state.names, self._tracks[0].first_answers, state.rows[-1:], state.belief[-1:])
            chances = softmax(book.forecaster.scores(last) / SCALE)[0]
        return {book.acts[i]: float(chances[i]) for i in (-chances).argsort(kind="stable") if book.acts[i]}
