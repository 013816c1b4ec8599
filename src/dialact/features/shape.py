"""An utterance's length and punctuation."""

import numpy as np

from dialact.features.frame import Choices, FeatureFrame, Values, in_order, one_each
from dialact.features.keys import key_of
from dialact.features.registry import feature

_LENGTHS = Choices("0", "1", "2", "3", "4", "5-7", "8-10", ">10")
_LENGTH_EDGES = np.array([1, 2, 3, 4, 5, 8, 11])
_THRESHOLDS = np.array([1, 2, 3, 5, 10, 20, 40])
_LONGER = Choices(*map(str, _THRESHOLDS))
_NONE = np.uint64(key_of("none"))


LENGTHS = {n: n.replace("-", " to ").replace(">", "more than ") + " word" + "s" * (n != "1") for n in _LENGTHS.names}


@feature("u_length", {name: f"has {said}" for name, said in LENGTHS.items()})
def length(frame: FeatureFrame) -> Values:
    return _LENGTHS.pick(_LENGTH_EDGES.searchsorted(frame.words.lengths, "right"))


@feature(
    "u_longer", {name: f"has more than {name} word" + "s" * (name != "1") for name in _LONGER.names}, multiple=True
)
def longer(frame: FeatureFrame) -> Values:
    rows, codes = (frame.words.lengths[:, None] > _THRESHOLDS).nonzero()
    return in_order(len(frame), rows, _LONGER.keys.take(codes), lambda entry: _LONGER.names[codes[entry]])


@feature("u_punct", {"none": "has no final punctuation", "{}": 'ends with the mark "{}"'}, punctuation=True)
def punctuation(frame: FeatureFrame) -> Values:
    tokens = frame.tokens
    last = tokens.starts[1:] - 1
    marked = (tokens.lengths > 0) & ~np.concatenate((tokens.is_word, (True,))).take(last)
    keys = np.where(marked, tokens.phrase_keys(last, 1), _NONE)
    return one_each(keys, lambda row: tokens.phrase(last[row], 1) if marked[row] else "none")
