"""Values as 64-bit keys, so that whole columns of them are compared, combined and looked up at once.

A key is a hash and needs no vocabulary. Ten million distinct values share one with a chance of 3 in a million.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from dialact.corpus import Ints

Keys = NDArray[np.uint64]

MASK = (1 << 64) - 1
STEP = 0x9E3779B97F4A7C15
"""A phrase's key is its first words' key times this, plus its last word's key."""
BOUNDARY_KEY = 0x5851F42D4C957F2D


def word_key(word: str) -> int:
    return xxh3_64_intdigest(word.encode())


def key_of(value: str | None) -> int:
    if value is None:
        return BOUNDARY_KEY
    key = 0
    for word in value.split(" "):
        key = (key * STEP + word_key(word)) & MASK
    return key


def keys_of(values: Sequence[str | None]) -> Keys:
    return np.array([key_of(value) for value in values], np.uint64)


def first_in_row(rows: Ints, keys: Keys) -> Ints:
    """The position of one entry for each distinct (row, key), in order of row."""
    width = np.uint64(int(rows.max()).bit_length() + 1 if len(rows) else 1)
    packed = (rows.astype(np.uint64) << (np.uint64(64) - width)) | (keys >> width)
    order = packed.argsort()
    packed = packed[order]
    distinct = np.ones(len(order), np.bool_)
    distinct[1:] = packed[1:] != packed[:-1]
    return order[distinct]


class KeyTable:
    """Finds many keys at once among a fixed set of distinct keys."""

    def __init__(self, keys: Keys) -> None:
        order = keys.argsort()
        self._sorted = np.append(keys[order], np.uint64(MASK))
        self._position = np.append(order, -1).astype(np.int32)
        n_bits = min(len(keys).bit_length() + 3, 24)
        self._shift = np.uint64(64 - n_bits)
        in_bucket = np.bincount((keys >> self._shift).view(np.int64), minlength=1 << n_bits)
        self._first_of_bucket = in_bucket.cumsum() - in_bucket

    def find(self, keys: Keys) -> tuple[Ints, Ints]:
        """Which of `keys` are in the set, and the position of each of those in it."""
        at = self._first_of_bucket.take((keys >> self._shift).view(np.int64))
        nearest = self._sorted.take(at)
        further = (nearest < keys).nonzero()[0]
        if len(further):
            at[further] = later = self._sorted.searchsorted(keys[further])
            nearest[further] = self._sorted[later]
        found = (nearest == keys).nonzero()[0]
        return found, self._position.take(at.take(found))
