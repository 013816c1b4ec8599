"""Where in the original text the words of a condition stand."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from dialact.features import ActReader, Frame, Lexicon, lookup
from dialact.features.keys import key_of
from dialact.features.tokens import is_word, normalise, token_spans
from dialact.features.words import SENTENCE_ENDS
from dialact.index.instances import value_key
from dialact.rules import Condition

_LONGEST_PHRASE = 4
_WITH_PUNCTUATION = frozenset(["u_mem", "u_bigram", "u_trigram", "u_cue", "u_punct"])
_OF_OWN = {"own_first": "u_first", "own_last": "u_last"}
_N_KEPT = 32


class Span(NamedTuple):
    """The characters `text[start:end]` of the utterance at `row`."""

    row: int
    start: int
    end: int


class Token(NamedTuple):
    text: str
    start: int
    end: int
    after_mark: bool
    """It opens the utterance or follows punctuation."""
    after_sentence: bool


def locate_tokens(text: str, keep_case: bool) -> Iterator[Token]:
    """The tokenizer's tokens, with their places in `text`. Normalising can change a length, as with `…`."""
    after_mark = after_sentence = True
    for chunk in re.finditer(r"\S+", text):
        if chunk[0].isascii() and chunk[0].isalnum():
            yield Token(normalise(chunk[0], keep_case), *chunk.span(), after_mark, after_sentence)
            after_mark = after_sentence = False
            continue
        letters = regex.finditer(r"\X", chunk[0])
        origins = [letter.span() for letter in letters for _ in normalise(letter[0], keep_case)]
        spelled = normalise(chunk[0], keep_case)
        for start, end in token_spans(spelled):
            token = spelled[start:end]
            first, last = (origins[min(at, len(origins) - 1)] for at in (start, end - 1))
            yield Token(token, chunk.start() + first[0], chunk.start() + last[1], after_mark, after_sentence)
            after_mark = not is_word(token)
            after_sentence = after_mark and (after_sentence or token in SENTENCE_ENDS)


# Given the tokens and a phrase's first and one-past-last position: whether the feature reads the phrase there.
_PLACES: dict[str, Callable[[list[Token], int, int], bool]] = {
    **dict.fromkeys(["u_first", "u_first2", "u_first3"], lambda tokens, first, end: first == 0),
    **dict.fromkeys(["u_last", "u_last2", "u_punct"], lambda tokens, first, end: end == len(tokens)),
    "u_short": lambda tokens, first, end: end - first == len(tokens),
    "u_early": lambda tokens, first, end: first < 4,
    "u_sentence": lambda tokens, first, end: tokens[first].after_sentence,
    "u_clause": lambda tokens, first, end: tokens[first].after_mark,
}


class _Phrases:
    """One utterance's tokens as a family of features sees them, and the positions of each phrase by its key."""

    def __init__(self, text: str, lexicon: Lexicon, classes: bool, punctuation: bool, prefixes: bool) -> None:
        tokens = [token for token in locate_tokens(text, lexicon.keep_case) if punctuation or is_word(token.text)]
        if classes:
            tokens = [token._replace(text=lexicon.classed(token.text)) for token in tokens]
        if prefixes:
            tokens = [token._replace(text=token.text[:4].rstrip("'-")) for token in tokens if len(token.text) > 4]
        self.tokens = tokens
        self.positions: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        words = [token.text for token in tokens]
        for first in range(len(words)):
            for end in range(first + 1, min(first + _LONGEST_PHRASE, len(words)) + 1):
                self.positions[key_of(" ".join(words[first:end]))].append((first, end))


class Marker:
    """Marks the words that conditions matched in a frame, whose first row is `first_row` of the corpus."""

    def __init__(self, frame: Frame, first_row: int = 0) -> None:
        self._frame, self._first_row = frame, first_row
        self._phrases: dict[tuple[int, bool, bool, bool], _Phrases] = {}

    def _of(self, row: int, feature: str, classes: bool) -> _Phrases:
        key = row, classes, feature in _WITH_PUNCTUATION, feature == "u_prefix"
        if (found := self._phrases.get(key)) is None:
            if len(self._phrases) >= _N_KEPT:
                self._phrases = {}
            found = self._phrases[key] = _Phrases(self._frame.texts[row], self._frame.lexicon, *key[1:])
        return found

    def spans(self, condition: Condition, row: int) -> Iterator[Span]:
        """Nothing for a condition that quotes no words. `row` is counted in the frame."""
        frame, feature = self._frame, _OF_OWN.get(condition.feature, condition.feature)
        if not (lookup(feature).text or feature == "u_punct"):
            return
        key, is_read = value_key(condition, frame.lexicon.keep_case), _PLACES.get(feature, lambda *_: True)
        for offset in condition.offsets:
            is_own = condition.feature in _OF_OWN
            at = int(ActReader(frame, "da_own" if is_own else "da", offset, ()).sources[row, 0])
            if at < len(frame):
                phrases = self._of(at, feature, condition.reads_classes)
                for first, end in phrases.positions.get(key, ()):
                    if is_read(phrases.tokens, first, end):
                        yield Span(self._first_row + at, phrases.tokens[first].start, phrases.tokens[end - 1].end)
