"""How an utterance's words tie it to earlier ones."""

from collections.abc import Callable

import numpy as np

from dialact.corpus import Bools, Ints
from dialact.features.frame import REACH, Choices, Frame, Values
from dialact.features.lexicon import Lexicon
from dialact.features.registry import feature
from dialact.features.tokens import Tokens

_DISTANCES = Choices("1", "2", "3", "4", "none")
_SHARES = Choices("none", "some", "most", "all")
_TOPICS = Choices("none", "shift", "same")
_TOPIC_SPAN = 8


class _Occurrences:
    """Each distinct (word, utterance), sorted by word and then by utterance."""

    def __init__(self, frame: Frame, words: Tokens) -> None:
        self.stride = len(frame) + 1
        packed = words.ids * self.stride + words.rows
        packed.sort()
        self.packed = packed[np.diff(packed, prepend=-1) != 0]
        self.ids, self.rows = np.divmod(self.packed, self.stride)
        self.n_rows = len(frame)
        self._n_before = frame.n_before.take(self.rows)

    def gaps(self) -> Ints:
        """How many utterances back each word last occurred in its dialogue; more than `REACH` if it did not."""
        gaps = np.diff(self.packed, prepend=-self.stride)
        return np.where(gaps <= self._n_before, gaps, REACH + 1)

    def count(self, wanted: Bools) -> Ints:
        return np.bincount(self.rows[wanted], minlength=self.n_rows)


def _occurrences(frame: Frame) -> tuple[_Occurrences, Bools]:
    """The occurrences of words, and which of them are not of common words."""

    def compute() -> tuple[_Occurrences, Bools]:
        found, common = _Occurrences(frame, frame.words), frozenset(frame.lexicon.common)
        return found, np.array([token not in common for token in frame.words.types], np.bool_).take(found.ids)

    return frame.remember("occurrences", compute)


def _closest(n_rows: int, rows: Ints, gaps: Ints) -> Values:
    nearest = np.full(n_rows, 5)
    np.minimum.at(nearest, rows, gaps)
    return _DISTANCES.pick(nearest - 1)


def _distance_wording(verb: str) -> dict[str, str]:
    near = {name: f"{verb} a word from {name} back, and none nearer" for name in _DISTANCES.names}
    return near | {"1": f"{verb} a word of the one before it", "none": f"{verb} no recent word"}


@feature("u_repeat", _distance_wording("repeats"), back=4, needs=("common",))
def repeat(frame: Frame) -> Values:
    found, content = _occurrences(frame)
    return _closest(len(frame), found.rows[content], found.gaps()[content])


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
def related(frame: Frame) -> Values:
    found, content = _occurrences(frame)
    ids, rows, types = found.ids[content], found.rows[content], frame.words.types
    families = Tokens(ids, rows, types, frame.words.type_keys).renamed(_family_of(frame.lexicon)).ids
    by_word, by_family = found.packed[content], np.sort(families * found.stride + rows)

    def n_at(packed: Ints, wanted: Ints) -> Ints:
        return packed.searchsorted(wanted, "right") - packed.searchsorted(wanted)

    gaps = np.full(len(rows), 5)
    for gap in (4, 3, 2, 1):
        others = n_at(by_family, families * found.stride + rows - gap) > n_at(by_word, by_word - gap)
        gaps[others & (frame.n_before.take(rows) >= gap)] = gap
    return _closest(len(frame), rows, gaps)


@feature("u_echo", {name: f"takes {name} of its words from the last turn" for name in _SHARES.names}, back=REACH)
def echo(frame: Frame) -> Values:
    found, _ = _occurrences(frame)
    own_start = frame.turn_start
    last_start = np.where(frame.n_before.take(own_start) > 0, own_start.take(own_start - 1), own_start)
    last_start = np.maximum(last_start, frame.rows - REACH)
    origin = found.packed - found.rows
    before = found.packed.searchsorted(origin + own_start.take(found.rows)) - 1
    repeated = (before >= 0) & (found.packed.take(before) >= origin + last_start.take(found.rows))
    n_repeated, n_words = found.count(repeated), np.bincount(found.rows, minlength=len(frame))
    return _SHARES.pick((n_repeated > 0) * (1 + (2 * n_repeated >= n_words) + (n_repeated == n_words)))


@feature(
    "u_topic",
    {"none": "has too few uncommon words for a topic", "shift": "shifts the topic", "same": "keeps to the topic"},
    back=_TOPIC_SPAN,
    needs=("common",),
)
def topic(frame: Frame) -> Values:
    """A shift is two or more uncommon words, under a quarter of which occurred lately."""
    found, content = _occurrences(frame)
    n_content, n_seen = found.count(content), found.count(content & (found.gaps() <= _TOPIC_SPAN))
    return _TOPICS.pick((n_content >= 2) * (1 + (4 * n_seen >= n_content)))
