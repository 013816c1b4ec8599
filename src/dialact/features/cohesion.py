"""How an utterance's words tie it to earlier ones."""

from collections.abc import Callable

import numpy as np

from dialact.corpus import Bools, Ints
from dialact.features.frame import REACH, Choices, FeatureFrame, Values
from dialact.features.keys import distinct, key_table
from dialact.features.lexicon import Lexicon
from dialact.features.registry import feature
from dialact.features.tokens import Tokens

_DISTANCES = Choices("1", "2", "3", "4", "none")
_SHARES = Choices("none", "some", "most", "all")
_TOPICS = Choices("none", "shift", "same")
_TOPIC_SPAN = 8


class _Occurrences:
    """Each distinct (word, utterance) as one number, sorted: the top of the word's key, then the row."""

    def __init__(self, frame: FeatureFrame, words: Tokens) -> None:
        self.frame = frame
        self.stride = 1 << (len(frame) + REACH).bit_length()
        self.packed = distinct(self.pack(words))
        self.rows = self.packed & (self.stride - 1)

    def pack(self, words: Tokens) -> Ints:
        return (words.keys >> 2).view(np.int64) & -self.stride | words.rows

    def gaps(self) -> Ints:
        """How many utterances back each word last occurred in its dialogue; more than `REACH` if it did not."""
        gaps = np.diff(self.packed, prepend=-self.stride)
        return np.where(gaps <= np.minimum(self.frame.n_before.take(self.rows), REACH), gaps, REACH + 1)

    def count(self, wanted: Bools | slice = slice(None)) -> Ints:
        return np.bincount(self.rows[wanted], minlength=len(self.frame))


def _uncommon(frame: FeatureFrame) -> Tokens:
    return frame.words.where(~frame.words.among(key_table(frame.lexicon.common)))


def _content(frame: FeatureFrame) -> _Occurrences:
    return frame.remember("uncommon words", lambda: _Occurrences(frame, _uncommon(frame)))


def _closest(n_rows: int, rows: Ints, gaps: Ints) -> Values:
    nearest = np.full(n_rows, 5)
    np.minimum.at(nearest, rows, gaps)
    return _DISTANCES.pick(nearest - 1)


def _distance_wording(verb: str) -> dict[str, str]:
    near = {name: f"{verb} a word from {name} back, and none nearer" for name in _DISTANCES.names}
    return near | {"1": f"{verb} a word of the one before it", "none": f"{verb} no recent word"}


@feature("u_repeat", _distance_wording("repeats"), back=4, needs=("common",))
def repeat(frame: FeatureFrame) -> Values:
    found = _content(frame)
    return _closest(len(frame), found.rows, found.gaps())


def _family_of(lexicon: Lexicon) -> Callable[[str], str]:
    """A function that gives related words one name: their class, their co-occurring group or their stem."""
    import Stemmer

    language = lexicon.grammar.get("stemmer", ("",))[0]
    stem = Stemmer.Stemmer(language).stemWord if language in Stemmer.algorithms() else str
    group = {word: words[0] for words in lexicon.related for word in words}

    def family(word: str) -> str:
        named = lexicon.classed(word)
        return named if named != word else str(stem(group.get(word, word).lower()))

    return family


@feature("u_related", _distance_wording("is related to"), back=4, needs=("common", "related", "classes", "grammar"))
def related(frame: FeatureFrame) -> Values:
    found, words = _content(frame), _uncommon(frame)
    by_word, first = np.unique(found.pack(words), return_index=True)
    by_family, rows = found.pack(words.renamed(_family_of(frame.lexicon)))[first], words.rows[first]
    families = np.sort(by_family)

    def n_at(packed: Ints, wanted: Ints) -> Ints:
        return packed.searchsorted(wanted, "right") - packed.searchsorted(wanted)

    gaps = np.full(len(rows), 5)
    for gap in (4, 3, 2, 1):
        others = n_at(families, by_family - gap) > n_at(by_word, by_word - gap)
        gaps[others & (frame.n_before.take(rows) >= gap)] = gap
    return _closest(len(frame), rows, gaps)


@feature("u_echo", {name: f"takes {name} of its words from the last turn" for name in _SHARES.names}, back=REACH)
def echo(frame: FeatureFrame) -> Values:
    found = _Occurrences(frame, frame.words)
    own_start = frame.turn_start
    last_start = np.where(frame.n_before.take(own_start) > 0, own_start.take(own_start - 1), own_start)
    last_start = np.maximum(last_start, frame.rows - REACH)
    # A word's first occurrence in a turn decides, and the entry before that one is its last before the turn.
    words = found.packed - found.rows
    turns = words + own_start.take(found.rows)
    before = np.arange(-1, len(turns) - 1)
    before[1:][turns[1:] == turns[:-1]] = -1
    np.maximum.accumulate(before, out=before)
    repeated = (before >= 0) & (found.packed.take(before) >= words + last_start.take(found.rows))
    n_repeated, n_words = found.count(repeated), found.count()
    return _SHARES.pick((n_repeated > 0) * (1 + (2 * n_repeated >= n_words) + (n_repeated == n_words)))


@feature(
    "u_topic",
    {"none": "has too few uncommon words for a topic", "shift": "shifts the topic", "same": "keeps to the topic"},
    back=_TOPIC_SPAN,
    needs=("common",),
)
def topic(frame: FeatureFrame) -> Values:
    """A shift is two or more uncommon words, under a quarter of which occurred lately."""
    found = _content(frame)
    n_content, n_seen = found.count(), found.count(found.gaps() <= _TOPIC_SPAN)
    return _TOPICS.pick((n_content >= 2) * (1 + (4 * n_seen >= n_content)))
