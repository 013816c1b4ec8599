"""Utterances as arrays of tokens.

A token is a word (`can't`, `uh-huh`), a run of dots or of dashes, one other sign, or one character of a script that is
written without spaces. Text is scanned as an array of code points, so no step costs Python time for each token.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from dialact.caching import cached_property
from dialact.corpus import Bools, Ints
from dialact.features.keys import STEP, Keys, KeyTable, span_keys

_UNKNOWN, _SPACE, _SIGN, _DOT, _DASH, _APOSTROPHE, _MARK, _CHARACTER, _LETTER = range(9)
_JOINERS = {".": _DOT, "-": _DASH, "'": _APOSTROPHE, "’": _APOSTROPHE}
_BEYOND_ASCII = {
    _MARK: r"[\p{M}\u200c\u200d]",
    _CHARACTER: r"(?=\w)[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]",
    _LETTER: r"\w",
}
_kind_of = np.zeros(0x110000, np.uint8)
"""Filled in as characters are met."""

_BLOCK = 1 << 17
"""Characters scanned at once, which keeps the scratch arrays in the processor's cache."""


def normalise(text: str, keep_case: bool) -> str:
    """The one spelling under which text and rules are compared."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("’", "'").replace("…", "...")
    return text if keep_case else text.lower()


def _code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _kind(character: str) -> int:
    if character.isspace() or character in "\u200b\ufeff":
        return _SPACE
    if character.isascii() or character in _JOINERS:
        return _JOINERS.get(character, _LETTER if character.isidentifier() or character.isdigit() else _SIGN)
    import regex  # It takes as long to load as a transcript takes to tag.

    return next((kind for kind, pattern in _BEYOND_ASCII.items() if regex.match(pattern, character)), _SIGN)


def _kinds(codes: Ints) -> Ints:
    kinds = _kind_of.take(codes)
    if not kinds.all():
        for code in set(codes[kinds == _UNKNOWN].tolist()):
            _kind_of[code] = _kind(chr(code))
        kinds = _kind_of.take(codes)
    return kinds


def _scan(codes: Ints) -> tuple[Ints, Ints]:
    """Where each token begins and ends. The text must begin and end with a space."""
    kinds = _kinds(codes)
    in_word, is_mark, shown = kinds == _LETTER, kinds == _MARK, kinds != _SPACE
    if is_mark.any():  # A combining mark is part of whatever it sits on.
        in_word = in_word.take(np.maximum.accumulate(np.arange(len(kinds)) * ~is_mark))
    joins = (kinds == _DASH) | (kinds == _APOSTROPHE)
    in_word[1:-1] |= joins[1:-1] & in_word[:-2] & (kinds[2:] == _LETTER)
    in_run = (kinds == _DOT) | (kinds == _DASH)
    continues = (in_word[1:] & in_word[:-1]) | (in_run[1:] & (kinds[1:] == kinds[:-1])) | (is_mark[1:] & shown[:-1])
    return (shown[1:] > continues).nonzero()[0] + 1, (shown[:-1] > continues).nonzero()[0] + 1


@lru_cache(maxsize=1 << 12)
def token_spans(text: str) -> list[tuple[int, int]]:
    """Where the tokens of a short text are, as it is spelled."""
    begins, ends = _scan(_code_points(f" {text} "))
    return list(zip((begins - 1).tolist(), (ends - 1).tolist()))


@lru_cache(maxsize=1 << 14)
def split(text: str, keep_case: bool) -> tuple[str, ...]:
    """The tokens of a short text, such as a rule's value."""
    text = normalise(text, keep_case)
    return (text,) if text.isascii() and text.isalnum() else tuple(text[a:b] for a, b in token_spans(text))


@lru_cache(maxsize=1 << 12)
def is_word(token: str) -> bool:
    return bool(_kinds(_code_points(token[0]))[0] >= _CHARACTER)


@dataclass(frozen=True, eq=False)
class Tokens:
    text: str
    codes: Ints
    """The text's code points."""
    begins: Ints
    ends: Ints
    keys: Keys
    starts: Ints
    """Utterance `i` is tokens `starts[i]` to `starts[i + 1]`."""

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def rows(self) -> Ints:
        return np.arange(len(self.lengths)).repeat(self.lengths)

    @cached_property
    def room(self) -> Ints:
        """How many tokens its utterance has left, counting from each token."""
        return self.starts[1:].repeat(self.lengths) - np.arange(len(self))

    @cached_property
    def is_word(self) -> Bools:
        """Each token is a word or a class of words, not punctuation."""
        first = self.codes.take(self.begins)
        return (_kinds(first) >= _CHARACTER) | ((first == ord("$")) & (self.ends - self.begins > 1))

    @cached_property
    def vocabulary(self) -> tuple[Ints, list[str]]:
        """Each token as an index into the distinct tokens, and those."""
        distinct, ids = np.unique(self.keys, return_inverse=True)
        example = np.empty(len(distinct), np.intp)
        example[ids] = np.arange(len(ids))
        return ids, [self.text[a:b] for a, b in zip(self.begins[example].tolist(), self.ends[example].tolist())]

    def among(self, table: KeyTable) -> Bools:
        found = np.zeros(len(self), np.bool_)
        found[table.find(self.keys)[0]] = True
        return found

    def where(self, keep: Bools) -> "Tokens":
        kept = keep.nonzero()[0]
        parts = self.begins.take(kept), self.ends.take(kept), self.keys.take(kept)
        return Tokens(self.text, self.codes, *parts, kept.searchsorted(self.starts))

    def cut(self, length: int) -> "Tokens":
        """Each token's first `length` characters, less a final apostrophe or hyphen. No token may be shorter."""
        codes = self.codes.take(self.begins[:, None] + np.arange(length))
        lengths = length - ((codes[:, -1] == ord("'")) | (codes[:, -1] == ord("-")))
        begins = np.arange(len(self)) * length
        keys = span_keys(codes.ravel(), begins, begins + lengths)
        return Tokens(self.text, self.codes, self.begins, self.begins + lengths, keys, self.starts)

    def renamed(self, rename: Callable[[str], str]) -> "Tokens":
        ids, types = self.vocabulary
        names = list(map(rename, types))
        text, sizes = "".join(names), np.fromiter(map(len, names), np.intp, len(names))
        codes, ends = _code_points(text), sizes.cumsum()
        keys = span_keys(codes, ends - sizes, ends)
        return Tokens(text, codes, (ends - sizes).take(ids), ends.take(ids), keys.take(ids), self.starts)

    def phrase_keys(self, positions: Ints, length: int) -> Keys:
        """The keys of the phrases at `positions`. One that runs past the last token has a meaningless key."""
        if not self.keys.size:
            return np.zeros(len(positions), np.uint64)
        keys = self.keys.take(positions, mode="clip")
        for k in range(1, length):
            keys *= STEP
            keys += self.keys.take(positions + k, mode="clip")
        return keys

    def phrase(self, position: int, length: int) -> str:
        return " ".join([self.text[self.begins[i] : self.ends[i]] for i in range(position, position + length)])


def _scan_block(codes: Ints, first: int, last: int) -> tuple[Ints, Ints, Keys]:
    begins, ends = _scan(codes[first : last + 1])
    return begins + first, ends + first, span_keys(codes[first:last], begins, ends)


def tokenise(texts: Sequence[str], keep_case: bool) -> Tokens:
    text = normalise("\n".join(["", *texts, ""]), keep_case)
    codes = _code_points(text)
    if len(breaks := (codes == ord("\n")).nonzero()[0]) > len(texts) + 1:  # Some are within an utterance.
        breaks = breaks.take(np.cumsum([0, *(text.count("\n") + 1 for text in texts)]))
    if len(codes) <= _BLOCK:
        begins, ends, keys = _scan_block(codes, 0, len(codes) - 1)
    else:
        cuts = dict.fromkeys([*breaks.take(breaks.searchsorted(np.arange(0, breaks[-1], _BLOCK))).tolist(), breaks[-1]])
        begins, ends, keys = map(np.concatenate, zip(*(_scan_block(codes, *cut) for cut in pairwise(cuts))))
    return Tokens(text, codes, begins, ends, keys, begins.searchsorted(breaks))
