"""The utterances that features read, and the values that features give."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from dialact.caching import cached_property
from dialact.corpus import Bools, Corpus, Floats, Ints
from dialact.features.keys import BOUNDARY_KEY, Keys, first_in_row, keys_of
from dialact.features.lexicon import Lexicon
from dialact.features.tokens import Tokens, normalise, tokenise

T = TypeVar("T")

REACH = 12
"""No feature looks further than this many utterances from its own, which keeps live tagging's cost flat."""

_PART, _N_WHOLE = 1 << 20, 4
"""Features take some 60 bytes for each character. A frame of more than `_N_WHOLE` parts can be read part by part."""

_BOUNDARY = np.array([BOUNDARY_KEY], np.uint64)


class Values(NamedTuple):
    """A feature's values for rows 0 to n - 1 and for row n, which stands for all that is beyond a dialogue's edge."""

    keys: Keys
    starts: Ints | None
    """Row `i` has entries `starts[i]` to `starts[i + 1]`. `None` when each row has exactly one."""
    spell: Callable[[int], str]
    """The text of an entry other than the last."""


def compact(positions: Ints) -> Ints:
    """Positions that are kept only for spelling, in half the memory where that matters."""
    return positions.astype(np.uint32) if len(positions) > 1 << 20 else positions


def one_each(keys: Keys, spell: Callable[[int], str]) -> Values:
    return Values(np.concatenate((keys, _BOUNDARY)), None, spell)


def in_order(n_rows: int, rows: Ints, keys: Keys, spell: Callable[[int], str]) -> Values:
    """Any number of values a row, from distinct (row, key) entries in order of row."""
    starts = rows.searchsorted(np.arange(n_rows + 2))
    starts[-1] += 1
    return Values(np.concatenate((keys, _BOUNDARY)), starts, spell)


def several(n_rows: int, rows: Ints, keys: Keys, spell: Callable[[int], str]) -> Values:
    """The same from entries in any order and with repeats."""
    kept = first_in_row(rows, keys)
    rows, keys, kept = rows.take(kept), keys.take(kept), compact(kept)
    return in_order(n_rows, rows, keys, lambda entry: spell(int(kept[entry])))


class Choices:
    """A fixed set of values, picked by index."""

    def __init__(self, *names: str) -> None:
        self.names = names
        self.keys = keys_of(names)

    def pick(self, codes: Ints | Bools) -> Values:
        return one_each(self.keys.take(codes), lambda entry: self.names[int(codes[entry])])


def factorise(texts: Sequence[T]) -> tuple[Ints, list[T]]:
    code_of: defaultdict[T, int] = defaultdict(count().__next__)
    return np.fromiter(map(code_of.__getitem__, texts), np.intp, len(texts)), list(code_of)


@dataclass(eq=False)
class FeatureFrame:
    """Whole dialogues, or the latest utterances of one. It remembers whatever was worked out about them."""

    texts: Sequence[str]
    speakers: Sequence[str]
    starts: Ints
    lexicon: Lexicon
    times: tuple[Floats, Floats]
    """Start and end in seconds, NaN when unknown."""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    plain: "FeatureFrame | None" = None
    """The same tokens under another lexicon. It holds the values of the features that need none."""
    _memo: dict[Hashable, Any] = field(default_factory=dict)
    cuts: Ints | None = None
    """If set, words are read from one `part` at a time, and these rows begin the parts."""

    @classmethod
    def of(cls, corpus: Corpus, lexicon: Lexicon, columns: Sequence[str] = ()) -> "FeatureFrame":
        """A column that the corpus lacks is empty on every row."""
        table = corpus.table
        extra = {
            name: [""] * len(corpus) if found is None else found.fill_null("").str.strip_chars().to_list()
            for name, found in ((name, corpus.column(name)) for name in columns)
        }
        times = table["start"].to_numpy(), table["end"].to_numpy()
        return cls(table["text"].to_list(), table["speaker"].to_list(), corpus.starts, lexicon, times, extra)

    def __len__(self) -> int:
        return len(self.texts)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def with_lexicon(self, lexicon: Lexicon) -> "FeatureFrame":
        """The same utterances under a lexicon with the same case setting, without tokenising them again."""
        other = FeatureFrame(self.texts, self.speakers, self.starts, lexicon, self.times, self.columns)
        other.plain, other.cuts = self.plain or self, self.cuts
        if self.cuts is None:
            other.tokens, other.words = self.tokens, self.words
        return other

    def bounded(self, slack: int = 1) -> "FeatureFrame":
        """The frame, with `cuts` if the features of all its text at once would take much memory, times `slack`."""
        if sum(map(len, self.texts)) <= slack * _N_WHOLE * _PART:
            return self
        ends = np.fromiter(map(len, self.texts), np.intp, len(self)).cumsum()
        return replace(self, cuts=np.unique(np.append(0, ends.searchsorted(np.arange(_PART, ends[-1], _PART)))))

    def part(self, first: int, end: int) -> "FeatureFrame":
        """Those rows, as if their dialogues had no others."""
        rows, starts = slice(first, end), np.unique(self.starts.clip(first, end)) - first
        times, columns = (self.times[0][rows], self.times[1][rows]), {k: v[rows] for k, v in self.columns.items()}
        return FeatureFrame(self.texts[rows], self.speakers[rows], starts, self.lexicon, times, columns)

    def parts(self) -> Iterator["FeatureFrame"]:
        """For reading each utterance's own words."""
        if self.cuts is None:
            return iter([self])
        return (self.part(first, end) for first, end in pairwise([*self.cuts.tolist(), len(self)]) if first < end)

    @cached_property
    def rows(self) -> Ints:
        return np.arange(len(self))

    @cached_property
    def dialogues(self) -> Ints:
        return np.arange(len(self.starts) - 1).repeat(self.starts[1:] - self.starts[:-1])

    @cached_property
    def n_before(self) -> Ints:
        """How many utterances of its dialogue come before each."""
        return self.rows - self.starts.take(self.dialogues)

    @cached_property
    def n_after(self) -> Ints:
        return self.starts[1:].take(self.dialogues) - self.rows - 1

    def shifted(self, offset: int) -> Ints:
        """For each row, the row at `offset` from it, or the boundary row."""
        if not offset:
            return self.rows
        if (found := self._memo.get(offset)) is None:
            found = self.rows + offset
            found[(self.n_before if offset < 0 else self.n_after) < abs(offset)] = len(self.texts)
            self._memo[offset] = found  # Only when it is whole, because threads share a frame.
        return found

    @cached_property
    def tokens(self) -> Tokens:
        return tokenise(self.texts, self.lexicon.keep_case)

    @cached_property
    def words(self) -> Tokens:
        """The tokens without punctuation."""
        return self.tokens.where(self.tokens.is_word)

    @cached_property
    def classed(self) -> "FeatureFrame":
        """The same utterances with each word of a class replaced by the class."""
        other = FeatureFrame(self.texts, self.speakers, self.starts, self.lexicon, self.times, self.columns)
        other.tokens = self.tokens.renamed(self.lexicon.classed)
        return other

    @cached_property
    def speaker_codes(self) -> tuple[Ints, list[str]]:
        codes, names = factorise(self.speakers)
        merged, names = factorise([normalise(name, self.lexicon.keep_case) for name in names])
        return merged.take(codes), names

    @cached_property
    def new_turn(self) -> Bools:
        codes = self.speaker_codes[0]
        changed = self.n_before == 0
        changed[1:] |= codes[1:] != codes[:-1]
        return changed

    def speaker_changes(self, offset: int) -> Bools:
        """For each row, whether a turn ends between it and the row before (-1) or after (1)."""
        return self.new_turn if offset < 0 else np.append(self.new_turn, True).take(self.shifted(1))

    @cached_property
    def turn_start(self) -> Ints:
        """The first row of each row's turn."""
        return np.maximum.accumulate(self.rows * self.new_turn)
