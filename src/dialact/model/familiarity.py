"""How some input compares with a model's training data."""

from collections.abc import Iterator

import numpy as np

from dialact.corpus import Corpus
from dialact.features import FeatureFrame, lookup
from dialact.features.copies import copies_in
from dialact.features.keys import KeyTable, keys_of
from dialact.features.tokens import normalise
from dialact.features.turns import TIME_FEATURES
from dialact.rulebook import dead_rules
from dialact.rulebook.book import Rulebook
from dialact.segment.lengths import length_notices, unit_length

COUNT = "n"
"""In `seen`, it stands between a fingerprint, which has no such letter, and the number of the dialogue's codes."""


def n_codes_of(entry: str) -> int | None:
    count = entry.partition(COUNT)[2]
    return int(count) if count.isdecimal() else None


def overlap_warnings(book: Rulebook, corpus: Corpus) -> list[str]:
    """Whether the model is being judged on dialogues whose codes it was trained on, or on near-copies of them."""
    corpus, seen = corpus.rejoined(), frozenset(entry for entry in book.seen if n_codes_of(entry) != 0)
    # With no acts, the codes that judge it are in other columns.
    coded = np.unique(corpus.dialogue_of_row[corpus.table["act"].is_not_null().to_numpy() | (not corpus.n_labelled)])
    n_seen = np.isin(coded, copies_in(corpus).matches(seen)["dialogue"]).sum() if seen else 0
    problem = f"the model was trained on {n_seen:,} of these {len(coded):,} dialogues"
    return [f"{problem}, so the scores are too high. Use held-out dialogues, or crossval."] if n_seen else []


class Familiarity:
    def __init__(self, book: Rulebook) -> None:
        self.book = book
        self._features = {condition.feature for condition in book.conditions}
        textual = {name for name in self._features if lookup(name).text}
        values = [(c.feature, c.value) for c in book.conditions if isinstance(c.value, str)]
        self._tokens = set(" ".join([value for feature, value in values if feature in textual]).split())
        for part in (part for part in book.parts if "signals" in part.needs):
            self._tokens.update(word for cue in part.lexicon.signals for word in cue.phrase.split())
        self._known = KeyTable(keys_of(list(self._tokens)))
        self._speakers = {normalise(value, book.lexicon.keep_case) for feature, value in values if feature == "s"}
        self._has_own_rules = any(rule.is_hand_written or rule.comment for rule in book.rules)

    def profile(self, frame: FeatureFrame) -> dict[str, float]:
        """The shares of utterances with punctuation, and of words that some rule names; the mean length."""
        each = ((p.words.among(self._known), p.words.lengths, p.tokens.lengths) for p in frame.parts())
        known, n_words, n_tokens = map(np.concatenate, zip(*each))
        return {
            "punctuated": round(float((n_words < n_tokens).mean()), 2),
            "known_words": round(float(known.sum()) / max(len(known), 1), 2),
            "unit_words": unit_length(n_words),
        }

    def notices(self, corpus: Corpus, frame: FeatureFrame) -> Iterator[str]:
        """`frame` is the corpus or its first dialogues."""
        head = next(frame.parts())
        yield from length_notices(corpus, head, self.book.profile)
        for name in self._features.intersection(self.book.features):
            if corpus.column(name) is None:
                yield f"the model reads the column {name!r}, which this input lacks. Add it, or expect lower accuracy."
        if not all(
            getattr(part.lexicon, name) for part in self.book.parts for name in part.needs & {"cues", "signals"}
        ):
            yield "some rules read cues, but the model lists none. Train with these rules as --rules to add them."
        speakers = frame.speaker_codes[1]
        yield from dead_rules.notices(self.book, corpus) if self._has_own_rules else ()
        if self._speakers and self._speakers.isdisjoint(speakers):
            yield (
                f"the model has rules about the speakers {_some(sorted(self._speakers))}, but this input has "
                f"{_some(speakers)}. If they are the same roles, name them alike."
            )
        if self._features & TIME_FEATURES and np.isnan(frame.times[0]).all():
            yield "the model reads start and end times, which this input lacks. Expect lower accuracy."
        if len(head.words) < 30 or not self.book.profile:
            return
        own, trained = self.profile(head), self.book.profile
        reads_marks = "u_punct" in self._features or not self._tokens.isdisjoint(".,?!。，？！")
        if reads_marks and own["punctuated"] < 0.1 and trained.get("punctuated", 0) > 0.35:
            yield "the training data had punctuation, and this input has next to no punctuation. Expect lower accuracy."
        if own["known_words"] < 0.5 * trained.get("known_words", 0):
            yield (
                f"most words here are unknown to the model: its rules name {own['known_words']:.0%} of them, against "
                f"{trained['known_words']:.0%} in its training data. Is this another language or kind of talk?"
            )


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:4])) + (" and others" if len(names) > 4 else "")
