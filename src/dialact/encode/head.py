"""The small network that turns the vectors of an utterance and its neighbours into scores for acts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dialact.caching import cached_property
from dialact.corpus import Floats, Ints

_BLOCK = 2048


class Inputs(NamedTuple):
    """What a head reads of some utterances."""

    vectors: Floats
    """Of the distinct texts."""
    places: Ints
    """(utterances, offsets): the vector of each neighbour, its own first, or -1 beyond the dialogue's edge."""
    flags: Floats
    """(utterances, flags): who speaks, and whether the speaker changes."""

    def matrix(self, rows: Ints | slice, centre: Floats) -> Floats:
        """A row for each utterance, in the type of `centre`. An absent neighbour has the average vector."""
        places = self.places[rows]
        centred = self.vectors[places].astype(centre.dtype) - centre
        centred[places < 0] = 0
        return np.hstack([centred.reshape(len(places), places.shape[1] * len(centre)), self.flags[rows]])


@dataclass(frozen=True, eq=False)
class Head:
    """Dense layers with a ReLU between each two, all in 16-bit floats. A layer's last row is its bias.

    Sums are in 64 bits, so that the scores, once rounded, do not depend on how many rows were multiplied at once.
    """

    centre: Floats
    """The mean vector of the training texts."""
    layers: tuple[Floats, ...]

    @classmethod
    def of(cls, centre: Floats, layers: Sequence[Floats]) -> "Head":
        return cls(centre.astype(np.float16), tuple(layer.clip(-6e4, 6e4).astype(np.float16) for layer in layers))

    def times(self, factor: float) -> "Head":
        return self.of(self.centre, [*self.layers[:-1], self.layers[-1].astype(np.float32) * factor])

    @property
    def sizes(self) -> tuple[int, ...]:
        """The width of a vector, the number of inputs, and each layer's number of outputs."""
        return len(self.centre), len(self.layers[0]) - 1, *(layer.shape[1] for layer in self.layers)

    def to_bytes(self) -> bytes:
        return b"".join(array.astype("<f2").tobytes() for array in (self.centre, *self.layers))

    @classmethod
    def from_bytes(cls, sizes: Sequence[int], stored: bytes) -> "Head":
        """Raises `ValueError` unless the two agree."""
        numbers, (width, *units) = np.frombuffer(stored, "<f2"), sizes
        shapes = [(n_in + 1, n_out) for n_in, n_out in zip(units, units[1:])]
        counts = [width, *(n_in * n_out for n_in, n_out in shapes)]
        if not shapes or min(sizes) < 1 or sum(counts) != len(numbers) or not np.isfinite(numbers).all():
            raise ValueError(sizes)
        centre, *layers = np.split(numbers, np.cumsum(counts)[:-1])
        return cls(centre, tuple(layer.reshape(shape) for layer, shape in zip(layers, shapes)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Head) and (self.sizes, self.to_bytes()) == (other.sizes, other.to_bytes())

    def __hash__(self) -> int:
        return hash(self.sizes)

    @cached_property
    def _wide(self) -> list[Floats]:
        return [array.astype(np.float64) for array in (self.centre, *self.layers)]

    def _sums(self, inputs: Inputs, rows: slice) -> list[Floats]:
        """Each layer's outputs, before the ReLU."""
        centre, *layers = self._wide
        sums: list[Floats] = []
        for layer in layers:
            sums.append((np.maximum(sums[-1], 0) if sums else inputs.matrix(rows, centre)) @ layer[:-1] + layer[-1])
        return sums

    def scores(self, inputs: Inputs) -> Floats:
        starts = range(0, max(len(inputs.places), 1), _BLOCK)
        return np.concatenate([self._sums(inputs, slice(start, start + _BLOCK))[-1] for start in starts])

    def shares(self, inputs: Inputs, parts: Floats, portions: Floats) -> Floats:
        """What each of `parts` of one utterance's own vector adds to its scores, less its portion of the centre.

        With the ReLUs that are on for this utterance held on, the head is linear, so this is exact.
        """
        centre, first, *later = self._wide
        shares = (parts - portions[:, None] * centre) @ first[: len(centre)]
        for sums, layer in zip(self._sums(inputs, slice(0, 1)), later):
            shares = shares * (sums > 0) @ layer[:-1]
        return shares
