"""Joining the words that rules matched into short phrases, for many utterances at once.

The strongest rule's words start a phrase. A rule that overlaps it joins it, and unless it is weak lends it its other
words. One that would make the phrase too long starts a phrase of its own.
"""

import numpy as np

from dialact.corpus import Bools, Ints, spans
from dialact.model.explain.marks import Marks

MAX_WORDS, MAX_CHARACTERS = 5, 40
_WEAK = 4
"""A rule this many times weaker than a phrase's first adds its effect to the phrase, and not its words."""


def _least(values: Ints, firsts: Ints, lasts: Ints) -> Ints:
    """Of `values[first : last + 1]`, for each pair."""
    found, longer = values.take(firsts), (lasts > firsts).nonzero()[0]
    for step in range(1, int((lasts - firsts).max(initial=0)) + 1):
        found[longer] = np.minimum(found.take(longer), values.take(firsts.take(longer) + step))
        longer = longer[lasts.take(longer) - firsts.take(longer) > step]
    return found


def _claim(tokens: Ints, owners: Ints, firsts: Ints, lasts: Ints) -> None:
    lengths = lasts - firsts + 1
    np.minimum.at(tokens, spans(firsts, lengths), owners.repeat(lengths))


def _is_first(owners: Ints) -> Bools:
    return np.diff(owners, prepend=-1) != 0


def _join(marks: Marks, strengths: Ints) -> tuple[Ints, Ints, Ints]:
    """For each owner the head of its phrase, or -1; and for each head, the phrase's first and last token."""
    nobody, (owners, _, firsts, lasts, starts, ends, is_word) = len(strengths), marks
    n_words, phrase_at = np.append(0, is_word.cumsum()), np.full(len(is_word), nobody)
    heads, lefts, rights = np.full(nobody, -1), np.zeros(nobody + 1, np.intp), np.zeros(nobody + 1, np.intp)
    while len(owners):
        met = _least(phrase_at, firsts, lasts)
        left, right = np.minimum(firsts, lefts.take(met)), np.maximum(lasts, rights.take(met))
        is_weak = _WEAK * strengths.take(owners) < strengths.take(met, mode="clip")
        grows = (right - left > rights.take(met) - lefts.take(met)) & ~is_weak
        fits = ends.take(right) - starts.take(left) <= MAX_CHARACTERS
        fits &= n_words.take(right + 1) - n_words.take(left) <= MAX_WORDS
        able = ((met < nobody) & (fits | ~grows)).nonzero()[0]
        able = able[_is_first(owners.take(able))]
        # A phrase grows by one rule a round, so that it stays within its limits.
        growing = able[grows.take(able)]
        growing = growing.take(np.unique(met.take(growing), return_index=True)[1])
        joining = np.concatenate([able[~grows.take(able)], growing])
        heads[owners.take(joining)] = met.take(joining)
        lefts[met.take(growing)], rights[met.take(growing)] = left.take(growing), right.take(growing)
        _claim(phrase_at, met.take(growing), left.take(growing), right.take(growing))

        strongest, new = np.full(len(is_word), nobody), _is_first(owners).nonzero()[0]
        _claim(strongest, owners, firsts, lasts)
        new = new[_least(strongest, firsts.take(new), lasts.take(new)) == owners.take(new)]
        new = new[~np.isin(owners.take(new), owners.take(able), kind="table")]
        at = owners.take(new)
        heads[at], lefts[at], rights[at] = at, firsts.take(new), lasts.take(new)
        _claim(phrase_at, at, firsts.take(new), lasts.take(new))
        is_open = heads.take(owners) < 0
        owners, firsts, lasts = owners[is_open], firsts[is_open], lasts[is_open]
    return heads, lefts, rights


def join_phrases(marks: Marks, strengths: Ints) -> tuple[Ints, Marks]:
    """Each owner's head, or -1 if it has no marks; and each head's phrase. An utterance's owners go by strength."""

    def phrases(marks: Marks, heads: Ints, lefts: Ints, rights: Ints) -> Marks:
        at = (_is_first(marks.owners) & (heads.take(marks.owners) == marks.owners)).nonzero()[0]
        owners = marks.owners.take(at)
        return marks.where(at)._replace(firsts=lefts.take(owners), lasts=rights.take(owners))

    first = _join(marks, strengths)
    second = _join(marks := phrases(marks, *first), strengths)  # Phrases that have grown may now overlap.
    return np.where(first[0] < 0, -1, second[0].take(first[0])), phrases(marks, *second)
