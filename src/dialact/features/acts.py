"""Features that read the system's current acts.

An array of acts has an entry for each row and one more for the boundary row, whose act is the number of acts.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dialact.corpus import Ints
from dialact.features.frame import REACH, FeatureFrame
from dialact.features.registry import FEATURES, Combine, Feature

_OPEN_SPAN = 6
_NEARER = np.tri(_OPEN_SPAN, k=-1, dtype=np.bool_)


def _within_reach(frame: FeatureFrame, rows: Ints, step: int) -> Ints:
    """`rows` lie before (-1) or after (1) their readers. A reader with none has its own."""
    distances = abs(rows - frame.rows)
    inside = (distances > 0) & (distances <= np.minimum(frame.n_before if step < 0 else frame.n_after, REACH))
    return np.where(inside, rows, len(frame))[:, None]


def _own(frame: FeatureFrame, step: int) -> Ints:
    codes = frame.speaker_codes[0]
    order = codes.argsort(kind="stable")[::-step]
    rows = frame.rows.copy()
    rows[order[1:]] = np.where(codes.take(order[1:]) == codes.take(order[:-1]), order[:-1], order[1:])
    return _within_reach(frame, rows, step)


def _next_turn(frame: FeatureFrame) -> Ints:
    turns = np.append(frame.new_turn.nonzero()[0], len(frame))
    return _within_reach(frame, turns.take(frame.new_turn.cumsum()), 1)


def _nearest_open(frame: FeatureFrame, acts: Sequence[str]) -> Combine:
    id_of = {act: i for i, act in enumerate(acts)}
    closes = np.zeros((len(acts) + 1, len(acts) + 1), np.bool_)
    for opener, closers in frame.lexicon.pairs.items():
        if opener in id_of:
            closes[id_of[opener], [id_of[act] for act in closers if act in id_of]] = True
    opens = closes.sum(1) > 0

    def combine(earlier: Ints) -> Ints:
        is_open = opens[earlier] & ~(closes[earlier[:, :, None], earlier[:, None, :]] & _NEARER).any(2)
        return np.where(is_open.any(1), earlier[np.arange(len(earlier)), is_open.argmax(1)], len(acts))

    return combine


def _define(name: str, wording: str, sources: Callable[[FeatureFrame], Ints], **traits: Any) -> None:
    FEATURES[name] = Feature(name, wording, sources=sources, **traits)


NO_OWN = "follows nothing recent by its speaker"

_define("da", "is tagged {}", lambda frame: frame.rows[:, None])
_define("da_own", "follows its speaker's own {}", lambda frame: _own(frame, -1), back=REACH, at_edge=NO_OWN)
_define(
    "da_other",
    "follows another speaker's {}",
    lambda frame: _within_reach(frame, frame.turn_start - 1, -1),
    back=REACH,
    at_edge="follows nothing recent by another speaker",
)
_define(
    "da_own_next",
    "leads to its speaker's own {}",
    lambda frame: _own(frame, 1),
    ahead=REACH,
    at_edge="is its speaker's last for a while",
)
_define("da_other_next", "leads to another speaker's {}", _next_turn, ahead=REACH, at_edge="gets no reply soon")
_define(
    "da_open",
    "follows an unanswered {}",
    lambda frame: np.stack([frame.shifted(-k) for k in range(1, _OPEN_SPAN + 1)], 1),
    combine=_nearest_open,
    back=_OPEN_SPAN,
    needs=("pairs",),
    at_edge="follows nothing unanswered",
)


class ActReader:
    """Reads one act feature at one offset."""

    def __init__(self, frame: FeatureFrame, name: str, offset: int, acts: Sequence[str]) -> None:
        feature = FEATURES[name]

        def find_sources() -> Ints:
            assert feature.sources
            if name == "da":
                return frame.shifted(offset)[:, None]
            if not offset:
                return feature.sources(frame)
            sources = ActReader(frame, name, 0, acts).sources
            return np.concatenate((sources, np.full((1, sources.shape[1]), len(frame)))).take(frame.shifted(offset), 0)

        self.sources = frame.remember((name, offset), find_sources)
        self._combine = feature.combine and feature.combine(frame, acts)

    def read(self, acts: Ints, rows: Ints) -> Ints:
        return self._combine(acts[self.sources[rows]]) if self._combine else acts.take(self.sources.ravel().take(rows))
