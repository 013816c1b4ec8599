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
    act_of: dict[str, str] = {}
    for phrase, act in lexicon.signals:
        act_of.setdefault(phrase, act)
    codes, acts = factorise([*act_of.values(), ""])
    return KeyTable(keys_of(list(act_of))), codes, Choices(*acts)


@feature(
    "u_signal",
    {"": "has no cue", "{}": "has a strongest cue that points to {}"},
    needs=("signals",),
)
def signal(frame: Frame) -> Values:
    table, codes, acts = _ranked(frame.lexicon)
    tokens, best = frame.tokens, np.full(len(frame), len(codes) - 1, np.int32)
    for length in (1, 2):
        positions = (tokens.room >= length).nonzero()[0]
        found, ranks = table.find(tokens.phrase_keys(positions, length))
        np.minimum.at(best, tokens.rows.take(positions.take(found)), ranks)
    return acts.pick(codes.take(best))
