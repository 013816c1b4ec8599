"""The act that an utterance's strongest cue points to. One rule about it replaces a rule for each such cue."""

from functools import lru_cache

import numpy as np

from dialact.corpus import Ints
from dialact.features.frame import Choices, Frame, Values, factorise
from dialact.features.keys import KeyTable, keys_of
from dialact.features.lexicon import Lexicon
from dialact.features.registry import feature


@lru_cache(maxsize=8)
def _ranked(lexicon: Lexicon) -> tuple[KeyTable, Ints, Choices]:
    """The phrases by rank, and for each rank and then for no phrase, its act."""
    codes, acts = factorise([*(act for _, act in lexicon.signals), ""])
    return KeyTable(keys_of([phrase for phrase, _ in lexicon.signals])), codes, Choices(*acts)


def _best_ranks(frame: Frame) -> Ints:
    def compute() -> Ints:
        table, tokens = _ranked(frame.lexicon)[0], frame.tokens
        best = np.full(len(frame), len(frame.lexicon.signals), np.int32)
        for length in (1, 2):
            positions = (tokens.room >= length).nonzero()[0]
            found, ranks = table.find(tokens.phrase_keys(positions, length))
            np.minimum.at(best, tokens.rows.take(positions.take(found)), ranks)
        return best

    return frame.remember("cue ranks", compute)


def strongest_cue(frame: Frame, row: int) -> tuple[str, str]:
    """The phrase and its act, both empty if the utterance has no cue."""
    rank, signals = _best_ranks(frame)[row], frame.lexicon.signals
    return signals[rank] if rank < len(signals) else ("", "")


@feature("u_signal", {"": "has no cue", "{}": "has a strongest cue that points to {}"}, needs=("signals",))
def signal(frame: Frame) -> Values:
    _, codes, acts = _ranked(frame.lexicon)
    return acts.pick(codes.take(_best_ranks(frame)))
