"""Surface speech act, subject type and verb type, from a language's word lists."""

from functools import cache, lru_cache

import numpy as np

from dialact.corpus import Bools, Ints
from dialact.features.frame import Choices, FeatureFrame, Values
from dialact.features.keys import KeyTable, keys_of
from dialact.features.lexicon import Lexicon
from dialact.features.registry import feature

_SUBJECTS = Choices("i", "you", "third", "we", "they", "who", "this", "other")
_VERBS = Choices("future", "modal", "be", "other")
_MOODS = Choices("suggestive", "wh_question", "yes_no_question", "imperative", "direct", "other")
_SUBJECT_LISTS = [f"subject_{name}" for name in _SUBJECTS.names[:-1]]
_LISTS = [*_SUBJECT_LISTS, *_VERBS.names[:-1], "filler", "wh", "auxiliary", "suggestion", "proposal", "command"]


@cache
def _mask(*lists: str) -> int:
    return sum(1 << _LISTS.index(name) for name in lists)


@lru_cache(maxsize=8)
def _listed(lexicon: Lexicon) -> tuple[KeyTable, Ints]:
    """The listed words, in the spellings that a model which keeps case meets, and each one's mask."""
    masks: dict[str, int] = {}
    for name in _LISTS:
        for word in lexicon.grammar.get(name, ()):
            for spelling in (word, word.capitalize(), word.upper()):
                masks[spelling] = masks.get(spelling, 0) | _mask(name)
    return KeyTable(keys_of(list(masks))), np.array(list(masks.values()), np.int32)


def _masks(frame: FeatureFrame) -> Ints:
    """For each word, a bit for each list that holds it. Two zeros follow, for utterances that lack a word."""

    def compute() -> Ints:
        table, by_word = _listed(frame.lexicon)
        found, words = table.find(frame.words.keys)
        masks = np.zeros(len(frame.words) + 2, np.int32)
        masks[found] = by_word.take(words)
        return masks

    return frame.remember("grammar masks", compute)


def _first(frame: FeatureFrame, wanted: Bools) -> Ints:
    """The position of each utterance's first wanted word, or of the zeros after the last word."""
    starts = frame.words.starts
    positions = np.concatenate((wanted[:-2].nonzero()[0], starts[-1:]))
    found = positions.take(positions.searchsorted(starts[:-1]))
    return np.where(found < starts[1:], found, starts[-1])


def _first_true(*tests: Bools) -> Ints:
    return np.array([*tests, np.ones_like(tests[0])]).argmax(0)


def _first_listed(frame: FeatureFrame, lists: list[str]) -> Ints:
    masks = _masks(frame)
    found = masks.take(_first(frame, masks & _mask(*lists) != 0))
    return _first_true(*(found & np.array([[_mask(name)] for name in lists]) != 0))


@feature("u_subject", "has the subject type {}", needs=("grammar",), values=_SUBJECTS.names)
def subject(frame: FeatureFrame) -> Values:
    return _SUBJECTS.pick(_first_listed(frame, _SUBJECT_LISTS))


@feature("u_verb", "has the verb type {}", needs=("grammar",), values=_VERBS.names)
def verb(frame: FeatureFrame) -> Values:
    return _VERBS.pick(_first_listed(frame, list(_VERBS.names[:-1])))


@feature("u_mood", "has the surface form {}", needs=("grammar",), values=_MOODS.names)
def mood(frame: FeatureFrame) -> Values:
    """Decided by the first two words after any fillers."""
    masks = _masks(frame)
    at = _first(frame, masks & _mask("filler") == 0)
    first, second = masks.take(at), masks.take(at + 1) * (at + 1 < frame.words.starts[1:])
    subjects, verbs = _mask(*_SUBJECT_LISTS), _mask("auxiliary", *_VERBS.names[:-1])
    asks, has_subject = first & _mask("wh") != 0, first & subjects != 0
    inverted = (first & verbs != 0) & ~has_subject
    return _MOODS.pick(
        _first_true(
            (first & _mask("suggestion") != 0) | (asks & (second & _mask("proposal") != 0)),
            asks,
            inverted & ((second & subjects != 0) | (first & _mask("auxiliary") == 0)),
            (first & _mask("command") != 0) | inverted,
            has_subject | (second & verbs != 0),
        )
    )
