"""Values as 64-bit keys, so that whole columns of them are compared, combined and looked up at once.

A key is a hash and needs no vocabulary. Ten million distinct values share one with a chance of 3 in a million.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dialact.corpus import Ints

Keys = NDArray[np.uint64]

MASK = (1 << 64) - 1
STEP = 0x9E3779B97F4A7C15
"""A phrase's key is its first words' key times this, plus its last word's key."""
BOUNDARY_KEY = 0x5851F42D4C957F2D


_BASE = 0xD1342543DE82EF95
"""A word's key is the polynomial of its code points in this number, scrambled."""
_SCRAMBLER = 0xBF58476D1CE4E5B9
_FEW = 400


def _scrambled(value: Any) -> Any:
    """Of one number or an array of them."""
    # The constant keeps the empty word from the key 0, which would vanish from sums.
    value = (value ^ (value >> 32) ^ STEP) * _SCRAMBLER & MASK
    return value ^ (value >> 29)


@lru_cache(maxsize=1 << 14)
def word_key(word: str) -> int:
    total = 0
    for character in reversed(word):
        total = (total * _BASE + ord(character) + 1) & MASK
    return _scrambled(total)


@lru_cache(maxsize=8)
def _powers(n_bits: int) -> tuple[Keys, Keys]:
    """The base's powers from the 0th, and those of its inverse."""
    powers = np.empty((2, 1 << n_bits), np.uint64)
    powers[0], powers[1], powers[:, 0] = _BASE, pow(_BASE, -1, 1 << 64), 1
    powers.cumprod(1, out=powers)
    return powers[0], powers[1]


def span_keys(codes: Ints, begins: Ints, ends: Ints) -> Keys:
    """`word_key` of each span of an array of code points."""
    rising, falling = _powers(max(len(codes).bit_length(), 12))
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.multiply(codes + 1, rising[: len(codes)], out=sums[1:])
    sums.cumsum(out=sums)
    return _scrambled((sums.take(ends) - sums.take(begins)) * falling.take(begins))


def key_of(value: str | None) -> int:
    if value is None:
        return BOUNDARY_KEY
    key = 0
    for word in value.split(" "):
        key = (key * STEP + word_key(word)) & MASK
    return key


def keys_of(values: Sequence[str | None]) -> Keys:
    return np.array([key_of(value) for value in values], np.uint64)


def distinct(keys: NDArray[Any]) -> NDArray[Any]:
    """Sorted, and several times faster than `np.unique`."""
    keys = np.sort(keys)
    return np.concatenate((keys[:1], keys[1:][keys[1:] != keys[:-1]]))


def first_in_row(rows: Ints, keys: Keys) -> Ints:
    """The position of one entry for each distinct (row, key), in order of row."""
    if len(keys) < 2:
        return np.arange(len(keys))
    row_bits, index_bits = int(np.maximum.reduce(rows)).bit_length() or 1, len(keys).bit_length()
    packed = rows.astype(np.uint64)
    packed <<= 64 - row_bits
    packed |= keys >> row_bits
    distinct = np.empty(len(keys), np.bool_)
    distinct[0] = True
    if index_bits > 9 and row_bits + index_bits <= 36:
        # The positions fit beside enough of the keys, and on long arrays sort is far faster than argsort.
        marked = packed & np.uint64(MASK << index_bits & MASK)
        marked |= np.arange(len(keys), dtype=np.uint64)
        marked.sort()
        marked &= (1 << index_bits) - 1
        order = marked.view(np.int64)
    else:
        order = packed.argsort()
    packed = packed.take(order)
    np.not_equal(packed[1:], packed[:-1], out=distinct[1:])
    return order[distinct]


class KeyTable:
    """Finds many keys at once among a fixed set of distinct keys.

    A key's top bits name a bucket, which holds one position. Keys that share a bucket are found by binary search.
    """

    def __init__(self, keys: Keys) -> None:
        n, order = len(keys), keys.argsort()
        self._sorted, self._order = keys.take(order), np.append(order, n)
        # Position n stands for no key. It holds the first, which equals nothing that an empty bucket can be asked for.
        self._keys = np.append(keys, keys[:1])
        n_bits = min(n.bit_length() + 4, 24)
        self._shift = np.uint64(64 - n_bits)
        buckets = (self._sorted >> self._shift).view(np.int64)
        self._in_bucket = np.full(1 << n_bits, n, np.uint16 if n < 1 << 16 else np.int32)
        self._in_bucket[buckets] = order
        self._is_shared = np.zeros(n + 1, np.bool_)
        self._is_shared[self._in_bucket.take(buckets[1:][buckets[1:] == buckets[:-1]])] = True

    def find(self, keys: Keys) -> tuple[Ints, Ints]:
        """Which of `keys` are in the set, and the position of each of those in it."""
        if not len(self._keys):
            return np.empty(0, np.intp), np.empty(0, np.intp)
        if len(keys) < _FEW:  # Binary search alone takes fewer calls.
            at = self._order.take(self._sorted.searchsorted(keys))
            return (found := (self._keys.take(at) == keys).nonzero()[0]), at.take(found)
        # No position is out of range, and wrapping is cheaper than the check for that.
        at = self._in_bucket.take((keys >> self._shift).view(np.int64), mode="wrap").astype(np.intp)
        is_found = self._keys.take(at, mode="wrap") == keys
        if len(unsure := (self._is_shared.take(at, mode="wrap") > is_found).nonzero()[0]):
            sought = keys.take(unsure)
            at[unsure] = later = self._order.take(self._sorted.searchsorted(sought))
            is_found[unsure] = self._keys.take(later) == sought
        found = is_found.nonzero()[0]
        return found, at.take(found)


@lru_cache(maxsize=16)
def key_table(values: tuple[str, ...]) -> KeyTable:
    return KeyTable(keys_of(list(set(values))))
