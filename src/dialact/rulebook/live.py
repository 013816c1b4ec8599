"""Tagging a dialogue one utterance at a time."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dialact.corpus import Ints, joined
from dialact.errors import DialactError
from dialact.features import FeatureFrame, lookup
from dialact.metrics.odds import softmax
from dialact.rulebook.book import Rulebook
from dialact.rulebook.state import SCALE, State
from dialact.rulebook.uncoded_roles import SPEAKER, is_uncoded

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


class _Track:
    """For each closed utterance, the act that it had before every step of one part of the model.

    A rule must see an earlier utterance as it was at that point in the list.
    """

    def __init__(self, book: Rulebook) -> None:
        self.book, self._history = book, np.zeros((0, book.first_steps[-1] + 1), np.int16)
        """Its last row is the first open utterance's."""
        self.first_answers: Ints = np.empty(0, np.int16)
        """Every row's act at the book's `first_answer_step`, then the boundary row's."""

    def hear(self, frame: FeatureFrame, n_closed: int) -> tuple[State, State]:
        """The open rows' first answers, and their latest."""
        book, past = self.book, self._history[len(self._history) - n_closed :]
        first = state = book.start(book.frame_for(frame), n_closed, past)
        self.first_answers, closing = state.acts, np.full(past.shape[1], state.acts[n_closed])
        for number in book.advance(state):
            if number == book.revise_from:
                self.first_answers = state.acts.copy()
                first = replace(state, acts=state.acts.copy(), known_belief=state.belief.copy(), changes=[])
                for override in book.overrides:
                    book.runners[override].run(first, book.first_steps[override])
        self.first_answers[:n_closed] = past[:, book.first_answer_step]
        for step, rows, acts in state.changes:
            if len(rows) and rows[0] == n_closed:
                closing[step + 1 :] = acts if isinstance(acts, int) else acts[0]
        self._history = np.concatenate((past, closing[None]))
        return first, state


class Live:
    """One dialogue in progress. Time and memory do not grow with its length.

    The batch code runs on the open rows alone: the new utterance, and if a rule reads ahead, the `HORIZON` before it.
    """

    def __init__(self, book: Rulebook) -> None:
        self._book, self._tracks = book, list(map(_Track, book.parts))
        spans = {(c.feature, min(c.offsets), max(c.offsets)) for c in book.conditions}
        back = max([0, *(lookup(name).back - first for name, first, _ in spans)])
        reads_ahead = any(lookup(name).ahead + last > 0 for name, _, last in spans)
        for own_back, ahead in (stage.reach for part in book.parts for stage in part.stages):
            back, reads_ahead = max(back, own_back), reads_ahead or ahead > 0
        self._n_open = 1 + HORIZON * reads_ahead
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
            given, _, confidence = self._book.code_sets(states)
            acts = [joined(names[k] for k in row.nonzero()[0]) for row in given]
        else:
            ids = states[0].acts.take(rows)
            acts, confidence = [names[act] for act in ids.tolist()], states[0].belief[np.arange(len(ids)), ids]
        skipped = (self._heard[row].is_skipped for row in rows.tolist())
        return [(None, 0.0) if skip else (act or None, p) for act, p, skip in zip(acts, confidence.tolist(), skipped)]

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
