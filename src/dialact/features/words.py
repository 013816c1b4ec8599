"""Words and phrases of an utterance."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import numpy as np

from dialact.corpus import Bools, Ints, spans
from dialact.features.frame import FeatureFrame, Values, compact, in_order, one_each, several
from dialact.features.keys import STEP, Keys, KeyTable, key_of, key_table
from dialact.features.registry import feature
from dialact.features.tokens import Tokens
from dialact.sentences import SENTENCE_ENDS

_NO_WORD = np.uint64(key_of(""))

text_feature = partial(feature, text=True, quotes=True)
contains = partial(text_feature, wording='contains "{}"', multiple=True, punctuation=True)
MAX_PHRASE, N_EARLY, PREFIX = 200, 4, 4


def phrases(tokens: Tokens, positions: Sequence[tuple[Ints, int]], among: KeyTable | None = None) -> Values:
    """The phrases that start at the given positions, for each (positions, length)."""
    parts = [(at, tokens.phrase_keys(at, length)) for at, length in positions]
    starts, keys = map(np.concatenate, zip(*parts)) if parts[1:] else parts[0]
    kept = among.find(keys)[0] if among else None
    chosen = slice(None) if kept is None else kept
    rows, starts = tokens.rows.take(starts[chosen]), compact(starts)
    ends, lengths = list(accumulate(len(at) for at, _ in positions)), [length for _, length in positions]

    def spell(entry: int) -> str:
        i = entry if kept is None else kept[entry]
        return tokens.phrase(starts[i], lengths[bisect_right(ends, i)])

    return several(len(tokens.lengths), rows, keys[chosen], spell)


def ngrams(tokens: Tokens, *lengths: int, among: KeyTable | None = None) -> Values:
    positions = [((tokens.room >= n).nonzero()[0] if n > 1 else np.arange(len(tokens)), n) for n in lengths]
    return phrases(tokens, positions, among)


def _span_keys(words: Tokens, starts: Ints, lengths: Ints, longest: int) -> Keys:
    """The key of `lengths[i]` words from `starts[i]`."""
    keys = np.where(lengths, words.phrase_keys(starts, 1), _NO_WORD)
    for k in range(1, longest):
        keys = np.where(lengths > k, keys * STEP + words.phrase_keys(starts + k, 1), keys)
    return keys


def _edge(words: Tokens, length: int, at_end: bool = False) -> Values:
    """The first or last `length` words, or as many as there are."""
    lengths = np.minimum(words.lengths, length)
    starts = words.starts[1:] - lengths if at_end else words.starts[:-1]
    return one_each(_span_keys(words, starts, lengths, length), lambda row: words.phrase(starts[row], lengths[row]))


@contains("u_mem", n_tokens=range(1, 2))
def member(frame: FeatureFrame) -> Values:
    return ngrams(frame.tokens, 1)


@contains("u_bigram", n_tokens=range(2, 3))
def bigram(frame: FeatureFrame) -> Values:
    return ngrams(frame.tokens, 2)


@contains("u_trigram", n_tokens=range(3, 4))
def trigram(frame: FeatureFrame) -> Values:
    return ngrams(frame.tokens, 3)


@contains("u_phrase", n_tokens=range(1, MAX_PHRASE + 1), of_length=lambda frame, n: ngrams(frame.tokens, n))
def phrase(frame: FeatureFrame) -> Values:
    """What a template's variable ranges over."""
    return ngrams(frame.tokens, 1, 2, 3)


@contains("u_cue", wording='contains the cue "{}"', n_tokens=range(1, 4), needs=("cues",))
def cue(frame: FeatureFrame) -> Values:
    return ngrams(frame.tokens, 1, 2, 3, among=key_table(frame.lexicon.cues))


@text_feature("u_first", 'starts with "{}"')
def first(frame: FeatureFrame) -> Values:
    return _edge(frame.words, 1)


@text_feature("u_first2", 'starts with "{}"', n_tokens=range(3))
def first_two(frame: FeatureFrame) -> Values:
    return _edge(frame.words, 2)


@text_feature("u_first3", 'starts with "{}"', n_tokens=range(4))
def first_three(frame: FeatureFrame) -> Values:
    return _edge(frame.words, 3)


@text_feature("u_last", 'ends with "{}"')
def last(frame: FeatureFrame) -> Values:
    return _edge(frame.words, 1, at_end=True)


@text_feature("u_last2", 'ends with "{}"', n_tokens=range(3))
def last_two(frame: FeatureFrame) -> Values:
    return _edge(frame.words, 2, at_end=True)


@text_feature("u_short", 'is just "{}"', multiple=True, n_tokens=range(1, 5))
def short(frame: FeatureFrame) -> Values:
    words = frame.words
    rows = ((words.lengths > 0) & (words.lengths <= 4)).nonzero()[0]
    starts, lengths = words.starts.take(rows), words.lengths.take(rows)
    return in_order(
        len(frame), rows, _span_keys(words, starts, lengths, 4), lambda i: words.phrase(starts[i], lengths[i])
    )


@text_feature("u_early", 'has "{}" among its first four words', multiple=True)
def early(frame: FeatureFrame) -> Values:
    words = frame.words
    return phrases(words, [(spans(words.starts[:-1], np.minimum(words.lengths, N_EARLY)), 1)])


def opens_sentence(frame: FeatureFrame) -> Bools:
    """For each word."""
    numbers = frame.tokens.among(key_table(SENTENCE_ENDS)).cumsum()[frame.tokens.is_word] + frame.words.rows
    opens = np.ones(len(numbers), np.bool_)
    opens[1:] = numbers[1:] != numbers[:-1]
    return opens


@text_feature("u_sentence", 'has a sentence that starts with "{}"', multiple=True, n_tokens=range(1, 3))
def sentence(frame: FeatureFrame) -> Values:
    """The first one and two words of each sentence."""
    words, opens = frame.words, opens_sentence(frame)
    return phrases(words, [(opens.nonzero()[0], 1), ((opens & (words.room > 1)).nonzero()[0], 2)])


@text_feature("u_prefix", 'has a longer word that starts with "{}"', multiple=True)
def prefix(frame: FeatureFrame) -> Values:
    """The first four letters of each word of five or more: a stem that needs no knowledge of the language."""
    words = frame.words
    return ngrams(words.where(words.ends - words.begins > PREFIX).cut(PREFIX), 1)
