"""One model's acts for the lines under review."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from dialact.corpus import Bools, Corpus, Ints
from dialact.features import FeatureFrame
from dialact.model import Model, Prediction
from dialact.model.explain import Explainer
from dialact.model.familiarity import overlap_warnings
from dialact.options.tagging import TagOptions
from dialact.rulebook.stages import RuleList
from dialact.rules import Rule
from dialact.study.teaching_order import teaching_order

_MOST_PROBABILITIES = 20_000_000
"""Beyond that, the order for teaching does without them."""


class Suggestions:
    """Its acts never change, so a request that holds one sees one model throughout. Acts have the model's names."""

    def __init__(self, corpus: Corpus, learned: Model | None, kept: Sequence[Rule]) -> None:
        """`kept` are the rules kept on the page. They run last, and so override."""
        self.corpus, self.learned = corpus, learned
        model = learned or Model()
        self.model = model.with_rules(kept) if kept else model
        self.has_model = bool(learned or kept)
        are_few = len(corpus) * len(self.model.acts) <= _MOST_PROBABILITIES
        self.prediction = self.model.predict(corpus, probabilities=are_few)
        self.columns = replace(self.prediction, shows_probabilities=False).columns()
        self.acts = self.columns["predicted_act"]
        self.confidence = self.columns["confidence"].fill_null(0).to_numpy()
        self.is_skipped = np.asarray(self.model.skipped(corpus))
        self.notices = [text[:1].upper() + text[1:] for text in self.prediction.notices]
        self.has_seen_codes = bool(corpus.n_labelled and overlap_warnings(model, corpus))
        self._trying = threading.Lock()
        self._teaching: Ints | None = None

    def teaching_rows(self, known: pl.Series, is_waiting: Bools) -> Ints:
        """Worked out on the first call, and kept: its first lines are chosen to differ from each other."""
        if self._teaching is None:
            corpus = replace(self.corpus.with_acts(known), several=self.corpus.several or bool(self.model.codes))
            self._teaching = teaching_order(corpus, self.prediction if self.has_model else None, is_waiting)
        return self._teaching

    @property
    def teaches(self) -> bool:
        return self._teaching is not None

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.model, self.corpus)

    @cached_property
    def _frame(self) -> FeatureFrame:
        return self.model.frame(self.corpus)

    def after(self, rules: Sequence[Rule]) -> pl.Series:
        """The acts if `rules` ran last. With one act to a line only they run, from the present acts."""
        if self.model.codes:
            return self.model.with_rules(rules).predict(self.corpus).labels
        names = dict.fromkeys(self.prediction.names, 0)
        tried = Model((RuleList(tuple(rules)),), names, lexicon=self.model.lexicon, features=self.model.features)
        with self._trying:
            state = tried.run(self._frame, self.prediction.acts)
        return Prediction.of(state, TagOptions(), {}).labels.set(pl.Series(self.is_skipped), None)
