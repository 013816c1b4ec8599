"""The same speaker's previous utterance, which others' backchannels often part from this one."""

import numpy as np

from dialact.features.acts import ActReader
from dialact.features.frame import REACH, Frame, Values
from dialact.features.registry import feature, static_values


def _of_own(frame: Frame, name: str) -> Values:
    values, rows = static_values(frame, name), ActReader(frame, "da_own", 0, ()).sources[:, 0]
    return Values(np.concatenate((values.keys.take(rows), values.keys[-1:])), None, lambda row: values.spell(rows[row]))


@feature("own_first", 'follows one by its speaker that starts with "{}"', text=True, quotes=True, back=REACH)
def own_first(frame: Frame) -> Values:
    return _of_own(frame, "u_first")


@feature("own_last", 'follows one by its speaker that ends with "{}"', text=True, quotes=True, back=REACH)
def own_last(frame: Frame) -> Values:
    return _of_own(frame, "u_last")


@feature("own_length", "follows one by its speaker of {} words", back=REACH)
def own_length(frame: Frame) -> Values:
    return _of_own(frame, "u_length")
