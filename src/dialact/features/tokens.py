"""Utterances as one array of token ids."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, count

import numpy as np
import regex

from dialact.corpus import Bools, Ints, spans
from dialact.features.keys import STEP, Keys, word_key

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTERS = rf"[^\W{_UNSPACED}]+"
TOKEN = regex.compile(rf"{_LETTERS}(?:['’-]{_LETTERS})*|\.\.\.+|--+|\S\p{{M}}*")
"""A word (`can't`, `uh-huh`), a run of dots or dashes, or one character of punctuation or of a script without spaces."""

_BLOCK = 4096
_SEPARATOR = "\ud800"  # A lone surrogate, which no decoded text holds.


def normalise(text: str, keep_case: bool) -> str:
    """The one spelling under which text and rules are compared."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("’", "'").replace("…", "...")
    return text if keep_case else text.lower()


def split(text: str, keep_case: bool) -> list[str]:
    text = normalise(text, keep_case)
    if text.isascii() and text.isalnum():
        return [text]
    return TOKEN.findall(text)  # type: ignore[no-any-return]


@lru_cache(maxsize=1 << 16)
def _split_short(chunk: str, keep_case: bool) -> list[str]:
    return split(chunk, keep_case)


@dataclass(frozen=True, eq=False)
class Tokens:
    ids: Ints
    """Each token as an index into `types`."""
    starts: Ints
    """Utterance `i` is tokens `starts[i]` to `starts[i + 1]`."""
    types: Sequence[str]
    type_keys: Keys

    @cached_property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def rows(self) -> Ints:
        return np.arange(len(self.lengths)).repeat(self.lengths)

    @cached_property
    def keys(self) -> Keys:
        """Each token's key, then four spare entries, so that a phrase may be read at any position."""
        keys = np.zeros(len(self.ids) + 4, np.uint64)
        self.type_keys.take(self.ids, out=keys[:-4])
        return keys

    @cached_property
    def room(self) -> Ints:
        """How many tokens its utterance has left, counting from each token."""
        return self.starts[1:].repeat(self.lengths) - np.arange(len(self.ids))

    def test(self, predicate: Callable[[str], bool]) -> Bools:
        """`predicate` of each token."""
        return np.fromiter(map(predicate, self.types), np.bool_, len(self.types)).take(self.ids)

    def where(self, keep: Bools) -> "Tokens":
        kept = keep.nonzero()[0]
        return Tokens(self.ids.take(kept), kept.searchsorted(self.starts), self.types, self.type_keys)

    def renamed(self, rename: Callable[[str], str]) -> "Tokens":
        id_of: defaultdict[str, int] = defaultdict(count().__next__)
        new_ids = np.array([id_of[rename(token)] for token in self.types], np.intp)
        return _tokens(new_ids.take(self.ids), self.starts, list(id_of))

    def phrase_keys(self, positions: Ints, length: int) -> Keys:
        keys = self.keys.take(positions)
        for k in range(1, length):
            keys *= np.uint64(STEP)
            keys += self.keys[k:].take(positions)
        return keys

    def phrase(self, position: int, length: int) -> str:
        return " ".join([self.types[i] for i in self.ids[position : position + length].tolist()])


def _tokens(ids: Ints, starts: Ints, types: list[str]) -> Tokens:
    return Tokens(ids, starts, types, np.fromiter(map(word_key, types), np.uint64, len(types)))


def tokenise(texts: Sequence[str], keep_case: bool) -> Tokens:
    """Splitting at spaces is far cheaper than the token pattern, so only each distinct chunk meets the pattern."""
    chunk_id: defaultdict[str, int] = defaultdict(count(1).__next__, {_SEPARATOR: 0})
    blocks = [np.zeros(1, np.intp)]
    for start in range(0, len(texts), _BLOCK):
        block = f" {_SEPARATOR} ".join([*texts[start : start + _BLOCK], ""]).split()
        blocks.append(np.fromiter(map(chunk_id.__getitem__, block), np.intp, len(block)))
    chunks = np.concatenate(blocks)

    pieces = [(_split_short if len(chunk) < 32 else split)(chunk, keep_case) for chunk in chunk_id]
    pieces[0] = []
    type_id: defaultdict[str, int] = defaultdict(count().__next__)
    piece_ids = np.fromiter(map(type_id.__getitem__, chain.from_iterable(pieces)), np.intp)
    sizes = np.fromiter(map(len, pieces), np.intp, len(pieces))
    lengths = sizes.take(chunks)
    ids = piece_ids.take(spans((sizes.cumsum() - sizes).take(chunks), lengths))
    return _tokens(ids, lengths.cumsum()[chunks == 0], list(type_id))


def is_word(token: str) -> bool:
    return token[0].isalnum() or (token[0] in "$_" and len(token) > 1)
