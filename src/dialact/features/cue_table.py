"""The acts that an utterance's cues point to. One rule about them replaces a rule for each such cue."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dialact.corpus import Ints
from dialact.features.frame import Choices, FeatureFrame, Values, factorise
from dialact.features.keys import MASK, Keys, KeyTable, key_of
from dialact.features.lexicon import Lexicon, Signal
from dialact.features.registry import feature, static_values
from dialact.features.tokens import normalise

RANKED = ("u_signal", "u_signal2")
_LEADS = Choices("slight", "fair", "clear", "strong")
_LEAD_EDGES = np.array([10, 20, 35])


class _Tables(NamedTuple):
    features: list[str]
    """Those that the cues read."""
    keys: KeyTable
    """Each cue's phrase, plus the number of its feature."""
    positions: Ints
    """Of those keys among the cues."""
    acts: Ints
    """Each cue's act, counted from 2. The two before stand for no act, and win over an act with no points."""
    points: Ints
    names: Choices


@lru_cache(maxsize=8)
def _tables(lexicon: Lexicon) -> _Tables:
    numbers, features = factorise([cue.feature for cue in lexicon.signals])
    keys = (key_of(normalise(cue.phrase, lexicon.keep_case)) for cue in lexicon.signals)
    at = {(key + number) & MASK: i for i, (key, number) in enumerate(zip(keys, numbers.tolist()))}
    acts, names = factorise([cue.act for cue in lexicon.signals])
    points = np.array([cue.points for cue in lexicon.signals], np.int32)
    return _Tables(
        features,
        KeyTable(np.array([*at], np.uint64)),
        np.array([*at.values()], np.intp),
        acts + 2,
        points,
        Choices("", "", *names),
    )


def cue_matches(frame: FeatureFrame) -> tuple[Ints, Ints]:
    """Each cue in each row, as (row, cue)."""
    tables, rows, keys = _tables(frame.lexicon), [frame.rows[:0]], [np.empty(0, np.uint64)]
    for number, name in enumerate(tables.features):
        own, starts, _ = static_values(frame, name)
        rows.append(frame.rows if starts is None else frame.rows.repeat(starts[1:-1] - starts[:-2]))
        keys.append(own[:-1] + number)
    entries, found = tables.keys.find(np.concatenate(keys))
    return np.concatenate(rows).take(entries), tables.positions.take(found)


def _ranking(frame: FeatureFrame) -> tuple[Ints, Ints, Ints]:
    """For each row, the two acts with the most points, and the gap between them. The first named wins a tie."""

    def compute() -> tuple[Ints, Ints, Ints]:
        tables, (rows, cues) = _tables(frame.lexicon), cue_matches(frame)
        sums = np.zeros((len(frame), len(tables.names.names)), np.int32)
        np.add.at(sums.ravel(), rows * sums.shape[1] + tables.acts.take(cues), tables.points.take(cues))
        first = sums.argmax(1)
        most, sums[frame.rows, first] = sums[frame.rows, first], -1
        second = sums.argmax(1)
        return first, second, most - sums[frame.rows, second]

    return frame.remember("cue ranking", compute)


def act_keys(lexicon: Lexicon) -> Keys:
    """Of each cue's act."""
    return _tables(lexicon).names.keys.take(_tables(lexicon).acts)


def cues_by_row(frame: FeatureFrame) -> list[list[Signal]]:
    """Each row's cues, those with the most points first."""
    (rows, cues), table = cue_matches(frame), frame.lexicon.signals
    order = np.lexsort((-_tables(frame.lexicon).points.take(cues), rows))
    found = [table[cue] for cue in cues.take(order).tolist()]
    return [found[a:b] for a, b in pairwise(rows.take(order).searchsorted(np.arange(len(frame) + 1)).tolist())]


def cue_wording(name: str, phrases: Sequence[str], n_more: int, act: str) -> str:
    """A condition on `RANKED` in terms of the cues that it stands for."""
    quoted = ", ".join(f'"{phrase}"' for phrase in phrases) + f" or {n_more:,} more" * (n_more > 0)
    return (
        f"has words such as {quoted} (its {'strongest' if name == RANKED[0] else 'second strongest'} cues are {act}'s)"
    )


@feature("u_signal", {"": "has no cue", "{}": "has cues that point most to {}"}, needs=("signals",))
def signal(frame: FeatureFrame) -> Values:
    return _tables(frame.lexicon).names.pick(_ranking(frame)[0])


@feature("u_signal2", {"": "has no cue for a second act", "{}": "has cues that point next to {}"}, needs=("signals",))
def second_signal(frame: FeatureFrame) -> Values:
    return _tables(frame.lexicon).names.pick(_ranking(frame)[1])


@feature("u_signal_lead", "has cues that give one act a {} lead", needs=("signals",), values=_LEADS.names)
def lead(frame: FeatureFrame) -> Values:
    return _LEADS.pick(_LEAD_EDGES.searchsorted(_ranking(frame)[2], "right"))
