"""Where in the original text the words of a condition stand."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, pairwise, repeat
from typing import NamedTuple

import numpy as np

from dialact.corpus import Bools, Ints, spans
from dialact.features import ActReader, FeatureFrame, lookup
from dialact.features.cue_table import RANKED, act_keys, cue_matches
from dialact.features.frame import factorise
from dialact.features.keys import Keys, key_of
from dialact.features.registry import static_values
from dialact.features.tokens import is_word, normalise, token_spans
from dialact.features.words import N_EARLY, PREFIX, opens_sentence
from dialact.index.instances import spelled_value
from dialact.rules import Condition
from dialact.sentences import SENTENCE_ENDS

_OF_OWN = {"own_first": "u_first", "own_last": "u_last"}
_FIRST, _LAST = ("u_first", "u_first2", "u_first3", "u_short"), ("u_last", "u_last2", "u_punct", "u_short")


class Span(NamedTuple):
    """The characters `text[start:end]` of the utterance at `row`."""

    row: int
    start: int
    end: int


class Token(NamedTuple):
    text: str
    start: int
    end: int
    after_sentence: bool
    """It opens the utterance or follows the end of a sentence."""


def locate_tokens(text: str, keep_case: bool) -> Iterator[Token]:
    """The tokenizer's tokens, with their places in `text`. Normalising can change a length, as with `…`."""
    after_sentence = True
    for chunk in re.finditer(r"\S+", text):
        spelled, at = normalise(chunk[0], keep_case), chunk.start()
        if chunk[0].isascii():
            parts = [(0, len(spelled))] if spelled.isalnum() else token_spans(spelled)
            places = parts
        else:
            import regex  # It takes as long to load as a transcript takes to tag.

            parts = token_spans(spelled)
            origins = [
                letter.span() for letter in regex.finditer(r"\X", chunk[0]) for _ in normalise(letter[0], keep_case)
            ]
            origins += origins[-1:] * len(spelled)
            places = [(origins[start][0], origins[end - 1][1]) for start, end in parts]
        for (start, end), (first, last) in zip(parts, places):
            token = spelled[start:end]
            yield Token(token, at + first, at + last, after_sentence)
            after_sentence = not is_word(token) and (after_sentence or token in SENTENCE_ENDS)


class _Reading(NamedTuple):
    """How a feature sees an utterance's tokens, and how many of them a value has."""

    feature: str
    classes: bool = False
    length: int = 0


class Quote(NamedTuple):
    """What a condition looks for in one utterance."""

    reading: _Reading
    key: int
    source: tuple[int, bool]
    """The utterance's offset, and whether it is instead the same speaker's before that one."""


@lru_cache(1 << 15)
def _quotes(condition: Condition, keep_case: bool) -> tuple[Quote, ...]:
    name = _OF_OWN.get(condition.feature, condition.feature)
    is_quoted = name in RANKED or name == "u_punct" or lookup(name).text
    if not is_quoted or not (value := spelled_value(condition, keep_case)):
        return ()
    reading = _Reading(name) if name in RANKED else _Reading(name, condition.reads_classes, value.count(" ") + 1)
    return tuple([Quote(reading, key_of(value), (at, name != condition.feature)) for at in condition.offsets])


def quotes_of(conditions: Iterable[Condition], keep_case: bool) -> list[Quote]:
    return [quote for condition in conditions for quote in _quotes(condition, keep_case)]


def _places(frame: FeatureFrame) -> tuple[Ints, Ints]:
    """Each token's start and end in its utterance as that was written."""
    tokens, texts, keep_case = frame.tokens, frame.texts, frame.lexicon.keep_case
    lengths, moved = np.fromiter(map(len, texts), np.intp, len(texts)), []
    for row in () if tokens.text.isascii() and all(map(str.isascii, texts)) else range(len(texts)):
        if not (text := texts[row]).isascii():
            lengths[row] = n = len(normalise(text, keep_case))
            moved += [row] * (n != len(text) or not unicodedata.is_normalized("NFC", text))
    origins = ((lengths + 1).cumsum() - lengths).take(tokens.rows)
    starts, ends = tokens.begins - origins, tokens.ends - origins
    for row in moved:
        for at, token in zip(range(*tokens.starts[row : row + 2]), locate_tokens(texts[row], keep_case)):
            starts[at], ends[at] = token.start, token.end
    return starts, ends


def _phrases(frame: FeatureFrame, reading: _Reading) -> tuple[Ints, Keys, Ints, Ints]:
    """The row, key, first token and last token of each phrase that the feature reads."""
    name, classes, length = reading
    every = (frame.classed if classes else frame).tokens
    is_kept = np.ones(len(every), np.bool_) if lookup(name).punctuation else every.is_word
    is_kept = is_kept & (every.ends - every.begins > PREFIX) if name == "u_prefix" else is_kept
    tokens, kept = every.where(is_kept), is_kept.nonzero()[0]
    is_read, n_before = tokens.room >= length, np.arange(len(tokens)) - tokens.starts.take(tokens.rows)
    if name in _FIRST or name == "u_early":
        is_read &= n_before < (N_EARLY if name == "u_early" else 1)
    if name in _LAST:
        is_read &= tokens.room == length
    if name == "u_sentence":
        is_read &= opens_sentence(frame)
    at, tokens = is_read.nonzero()[0], tokens.cut(PREFIX) if name == "u_prefix" else tokens
    return tokens.rows.take(at), tokens.phrase_keys(at, length), kept.take(at), kept.take(at + length - 1)


def _equal(rows: Ints, keys: Keys, other_rows: Ints, other_keys: Keys) -> tuple[Ints, Ints]:
    """Every pair of positions at which both the rows and the keys are equal."""
    shift = np.uint64(int(max(rows.max(initial=0), other_rows.max(initial=0))).bit_length() + 1)
    own, other = (
        r.astype(np.uint64) << np.uint64(64 - shift) | k >> shift for r, k in ((rows, keys), (other_rows, other_keys))
    )
    order = other.argsort()
    other = other.take(order)
    firsts = other.searchsorted(own)
    counts = other.searchsorted(own, "right") - firsts
    return np.arange(len(own)).repeat(counts), order.take(spans(firsts, counts))


class Marks(NamedTuple):
    """Stretches of tokens, in order of owner and then of place, each once."""

    owners: Ints
    rows: Ints
    firsts: Ints
    lasts: Ints
    starts: Ints
    ends: Ints
    is_word: Bools
    """These three are for each token that `firsts` and `lasts` count."""

    def where(self, at: Ints) -> "Marks":
        return self._replace(owners=self.owners[at], rows=self.rows[at], firsts=self.firsts[at], lasts=self.lasts[at])

    def spans(self, first_row: int = 0) -> list[Span]:
        columns = self.rows + first_row, self.starts.take(self.firsts), self.ends.take(self.lasts)
        # Half the cost of the class's own constructor.
        return list(map(tuple.__new__, repeat(Span), zip(*(column.tolist() for column in columns))))

    def of(self, owners: Ints, first_row: int) -> list[tuple[Span, ...]]:
        firsts = self.owners.searchsorted(owners)
        counts = self.owners.searchsorted(owners, "right") - firsts
        every = tuple(self.where(spans(firsts, counts)).spans(first_row))
        return [every[a:b] for a, b in pairwise([0, *counts.cumsum().tolist()])]


def _cues_for(frame: FeatureFrame, name: str, rows: Ints, acts: Keys) -> tuple[Ints, Ints]:
    """Where the feature `name` of the cue table has the act: positions in `rows`, and each cue there for that act."""
    held = (static_values(frame, name).keys.take(rows) == acts).nonzero()[0]
    at, cues = cue_matches(frame)
    i, j = _equal(rows.take(held), acts.take(held), at, act_keys(frame.lexicon).take(cues))
    return held.take(i), cues.take(j)


def _matched(frame: FeatureFrame, rows: Ints, ids: Ints, quotes: Sequence[Quote]) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Where `rows[i]` has `quotes[ids[i]]`: `i`, the first token and the last."""
    codes, readings = factorise([quote.reading for quote in quotes])
    codes, keys = codes.take(ids), np.array([quote.key for quote in quotes], np.uint64).take(ids)
    for code, reading in enumerate(readings):
        own = (codes == code).nonzero()[0]
        if reading.feature in RANKED:
            at, cues = _cues_for(frame, reading.feature, rows.take(own), keys.take(own))
            own, (cues, inverse), table = own.take(at), np.unique(cues, return_inverse=True), frame.lexicon.signals
            conditions = (Condition(table[cue].feature, table[cue].phrase, (0,)) for cue in cues.tolist())
            positions, inner, every = _expanded(inverse, [_quotes(c, frame.lexicon.keep_case) for c in conditions])
            own = own.take(positions)
            for i, firsts, lasts in _matched(frame, rows.take(own), inner, every):
                yield own.take(i), firsts, lasts
        else:
            at, phrases, firsts, lasts = frame.remember(reading, partial(_phrases, frame, reading))
            i, j = _equal(rows.take(own), keys.take(own), at, phrases)
            yield own.take(i), firsts.take(j), lasts.take(j)


def _expanded(ids: Ints, quotes: Sequence[Sequence[Quote]]) -> tuple[Ints, Ints, list[Quote]]:
    """For each of `quotes[ids[i]]`: `i`, and its position among all the quotes, which follow."""
    counts = np.fromiter(map(len, quotes), np.intp, len(quotes))
    lengths = counts.take(ids)
    return np.arange(len(ids)).repeat(lengths), spans((counts.cumsum() - counts).take(ids), lengths), [*chain(*quotes)]


def find_marks(frame: FeatureFrame, rows: Ints, ids: Ints, quotes: Sequence[Sequence[Quote]]) -> Marks:
    """The words that `quotes[ids[i]]` match for `rows[i]`, with `i` as their owner."""
    owners, ids, every = _expanded(ids, quotes)
    (codes, sources), rows = factorise([quote.source for quote in every]), rows.take(owners)
    codes = codes.take(ids)
    for code, (offset, is_of_own) in enumerate(sources):
        read = ActReader(frame, "da_own", offset, ()).sources[:, 0] if is_of_own else frame.shifted(offset)
        np.copyto(rows, read.take(rows, mode="clip"), where=codes == code)
    owners, ids, rows = (column[rows < len(frame)] for column in (owners, ids, rows))
    # Only the utterances that are quoted are cut into tokens.
    first = rows.min(initial=len(frame))
    is_quoted = np.bincount(rows - first, minlength=1) > 0
    quoted, rows = is_quoted.nonzero()[0] + first, (is_quoted.cumsum() - 1).take(rows - first)
    texts, nothing = [frame.texts[row] for row in quoted.tolist()], np.empty(0, np.intp)
    alone = FeatureFrame(texts, [""] * len(texts), np.arange(len(texts) + 1), frame.lexicon, frame.times)
    i, firsts, lasts = map(np.concatenate, zip((nothing,) * 3, *_matched(alone, rows, ids, every)))
    places = owners.take(i) * len(alone.tokens) + firsts
    order = np.lexsort((lasts, places))
    is_new = np.diff(places.take(order), prepend=-1) | np.diff(lasts.take(order), prepend=-1)
    i, firsts, lasts = (column.take(order[is_new != 0]) for column in (i, firsts, lasts))
    return Marks(owners.take(i), quoted.take(rows.take(i)), firsts, lasts, *_places(alone), alone.tokens.is_word)
