"""What a model may not quote from its training data."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from dialact.corpus import Bools, Corpus, Ints
from dialact.features import Feature, FeatureFrame, Values
from dialact.features.copies import independent_groups
from dialact.features.keys import Keys, KeyTable, distinct, first_in_row, keys_of
from dialact.features.speakers import is_role, name_words
from dialact.features.tokens import normalise, split

MANY_DIALOGUES = 5
"""From this many up, a value must occur in two. With fewer that costs much accuracy, so it holds for proper nouns."""

_EMAIL = r"[\w.+%-]+@[\w-]+(?:\.[\w-]+)+"
_PHONE = r"\d(?:[ ()./-]{0,3}\d){6,}"
_CONTACT = f"{_EMAIL}|{_PHONE}"
_ENDING = re.compile(r"'(?:s|d|ll|re|ve)$")
_PARTS = re.compile(r"[^\d_'-]+")
_LONGEST_PHRASE = 4


def _contact_words(texts: pl.Series, words: Counter[str]) -> set[str]:
    """The words that stand mostly in e-mail addresses and phone numbers. `words` counts them everywhere."""
    found = texts.filter(texts.str.contains(r"[@\d]")).str.extract_all(_CONTACT).explode().drop_nulls()
    inside = Counter(token for contact in found for token in split(contact, keep_case=False))
    return {token for token, n in inside.items() if token == "@" or (len(token) > 1 and 2 * n > words[token])}


def _proper_nouns(texts: pl.Series) -> set[str]:
    """Words that have a capital within a sentence, and are never written without one."""
    pattern = r"[\p{Ll},] \p{Lu}\p{Ll}[\p{L}\p{M}]*"
    capitalised = texts.str.extract_all(pattern).explode().drop_nulls().str.slice(2).str.to_lowercase()
    small = texts.str.extract_all(r"\b\p{Ll}[\p{L}\p{M}]*").explode().drop_nulls()
    # Matches cannot overlap, so a second search finds the last word of "Ann Lee".
    second = texts.str.extract_all(r"\p{Lu}\p{Ll}+ \p{Lu}\p{Ll}+").explode().drop_nulls().str.extract(r" (.*)")
    nouns = {*capitalised.unique(), *second.str.to_lowercase().unique()} - set(small.unique())
    return {normalise(noun, keep_case=False) for noun in nouns}


def _stems(token: str) -> list[str]:
    """What may be a name within a token, such as `ann` in ann's, ann-marie and ann92."""
    token = _ENDING.sub("", token.lower())
    return [token] if token.isalpha() or token.endswith("'t") else [token, *_PARTS.findall(token)]


@dataclass(frozen=True, eq=False)
class Privacy:
    """The default hides nothing."""

    words: frozenset[str] = frozenset()
    """Names and parts of addresses, in lower case. No quoted value holds one."""
    dialogues: Ints | None = None
    """Each row's dialogue, with copies as one, if a value must occur in two."""
    is_on: bool = False
    shared: Mapping[tuple[str, bool], KeyTable] | None = None
    """For frames that are parts of the data: the values that do occur in two, by feature and by the use of classes."""

    @classmethod
    def of(cls, corpus: Corpus, frame: FeatureFrame, hide_proper_nouns: bool = False) -> "Privacy":
        has_words = frame.cuts is None and not frame.lexicon.keep_case
        originals = independent_groups(corpus, frame.words if has_words else None)
        are_many = len(np.unique(originals)) >= MANY_DIALOGUES
        labels = corpus.table["speaker"].unique()
        names = {token for label in labels for word in name_words(label) for token in split(word, keep_case=False)}
        texts = pl.concat([corpus.table["text"], labels])
        if texts.str.contains(_CONTACT).any():
            counts = Counter[str]()
            for ids, types in (part.tokens.vocabulary for part in frame.parts()):
                for token, n in zip(types, np.bincount(ids).tolist()):
                    counts[token.lower()] += n
            names |= _contact_words(texts, counts)
        if hide_proper_nouns or not are_many:
            nouns = {noun for noun in _proper_nouns(corpus.table["text"]) if not is_role(noun)}
            names |= nouns if hide_proper_nouns else nouns - _recurring(frame, originals.take(frame.dialogues))
        return cls(frozenset(names), originals.take(frame.dialogues) if are_many else None, is_on=True)

    def hides_word(self, token: str) -> bool:
        return not self.words.isdisjoint(_stems(token))

    def hides(self, text: str) -> bool:
        """Whether a phrase or a cell holds a name or a way to reach someone."""
        is_contact = self.is_on and re.search(_CONTACT, text[:1000]) is not None
        return is_contact or any(map(self.hides_word, split(text, keep_case=False)))

    def _hidden_keys(self, frame: FeatureFrame) -> tuple[KeyTable, KeyTable]:
        """The keys of every phrase that holds a hidden word, and those of the words' prefixes."""
        ids, types = frame.tokens.vocabulary
        hidden = np.array(list(map(self.hides_word, types)), np.bool_)
        names = [*self.words, *map(str.title, self.words)]
        prefixes = [types[i][:4].rstrip("'-") for i in hidden.nonzero()[0]]
        keys = []
        for tokens, marks in ((frame.tokens, hidden[ids]), (frame.words, hidden[ids][frame.tokens.is_word])):
            at = marks.nonzero()[0]
            keys += [tokens.phrase_keys(at - k, n) for n in range(1, _LONGEST_PHRASE + 1) for k in range(n)]
        return KeyTable(distinct(np.concatenate(keys))), KeyTable(distinct(keys_of([*prefixes, *names])))

    def allowed(self, frame: FeatureFrame, feature: Feature, values: Values, classes: bool = False) -> Bools:
        """Which of a feature's entries a rule may quote."""
        keys, allowed = values.keys[:-1], np.ones(len(values.keys), np.bool_)
        if self.shared is not None:
            allowed[:-1] = False
            allowed[self.shared[feature.name, classes].find(keys)[0]] = True
        elif self.dialogues is not None:
            dialogues = self.dialogues if values.starts is None else self.dialogues.repeat(np.diff(values.starts[:-1]))
            allowed[:-1] = _in_two(dialogues, keys)
        if feature.text and self.words:
            phrases, prefixes = frame.remember(self, lambda: self._hidden_keys(frame))
            allowed[(prefixes if feature.name == "u_prefix" else phrases).find(keys)[0]] = False
        elif not feature.text and self.is_on:
            known, firsts = np.unique(keys, return_index=True)
            hidden = [
                not is_role(frame.speakers[entry]) if feature.name == "s" else self.hides(values.spell(entry))
                for entry in firsts.tolist()
            ]
            allowed[KeyTable(known[np.array(hidden, np.bool_)]).find(keys)[0]] = False
        return allowed

    def allowed_words(self, frame: FeatureFrame) -> Bools:
        """Which of the types in `frame.words.vocabulary` a model may list."""
        ids, types = frame.words.vocabulary
        allowed = ~np.array(list(map(self.hides_word, types)), np.bool_)
        if self.dialogues is not None:
            allowed[ids] &= _in_two(self.dialogues.take(frame.words.rows), frame.words.keys)
        return allowed


OPEN = Privacy()


def _in_two(dialogues: Ints, keys: Keys) -> Bools:
    """Whether each key occurs in two dialogues."""
    once = np.sort(keys.take(first_in_row(dialogues, keys)))
    shared = np.zeros(len(keys), np.bool_)
    shared[KeyTable(distinct(once[1:][once[1:] == once[:-1]])).find(keys)[0]] = True
    return shared


def outermost(dialogues: Ints, keys: Keys) -> pl.DataFrame:
    """Each key's first and last dialogue, in one part of the data."""
    return pl.DataFrame({"key": keys, "at": dialogues}).group_by("key").agg(low=pl.min("at"), high=pl.max("at"))


def shared_keys(parts: Sequence[pl.DataFrame]) -> KeyTable:
    """Those that occur in two dialogues, from each part's `outermost`."""
    spread = pl.concat(parts).group_by("key").agg(is_shared=pl.min("low") < pl.max("high"))
    return KeyTable(spread.filter("is_shared")["key"].to_numpy())


def _recurring(frame: FeatureFrame, dialogues: Ints) -> set[str]:
    ids, types = frame.words.vocabulary
    shared = np.unique(ids[_in_two(dialogues.take(frame.words.rows), frame.words.keys)])
    return {types[i].lower() for i in shared.tolist()}
