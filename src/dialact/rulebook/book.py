"""Everything that a model file holds, and the run of its stages over a frame."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, Self

import numpy as np
import polars as pl

from dialact.corpus import NO_CODE, Bools, Corpus, Floats, Ints
from dialact.errors import DialactError
from dialact.features import FeatureFrame, Lexicon, needs_of, wording
from dialact.features.cue_table import RANKED, cue_wording
from dialact.features.frame import factorise
from dialact.formats.labels import counts_of, label_key, mapped_acts, merge_labels, renamed, respell
from dialact.metrics.odds import logit, sigmoid
from dialact.rulebook.codes import by_code, chosen_sets, negation
from dialact.rulebook.confidence import rule_probabilities, towards_even_odds
from dialact.rulebook.scheme import renamed_acts
from dialact.rulebook.stage import Runner, Stage
from dialact.rulebook.stages import Pass, RuleList, Threshold
from dialact.rulebook.stages.weighted_pass import PassRunner
from dialact.rulebook.state import NO_ACT, State
from dialact.rulebook.uncoded_roles import Uncoded, uncoded_rows
from dialact.rules import AnyRule, Condition, Counts, Rule, english

MAX_ACTS = 2000
_N_CUES = 5
_ONE_ACT_PRIOR = 25


@dataclass(frozen=True, eq=False, repr=False)
class Rulebook:
    stages: tuple[Stage, ...] = ()
    act_counts: Mapping[str, int] = field(default_factory=dict)
    """The acts of the training data, commonest first."""
    initial: str = NO_ACT
    initial_counts: Counts | None = None
    initial_column: str | None = None
    """A column that gives each utterance's initial act. `initial` serves where it is blank."""
    revise_from: int | None = None
    """The first stage of the rule set that revises a first answer, if there is one."""
    forecast: Pass | None = None
    """Weighted rules for the act of the utterance to come."""
    lexicon: Lexicon = field(default_factory=Lexicon)
    features: tuple[str, ...] = ()
    """The user's columns that conditions may read."""
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns that the training data were read from."""
    training: Mapping[str, str] = field(default_factory=dict)
    """How the model was trained."""
    profile: Mapping[str, float] = field(default_factory=dict)
    """What the training text was like, to notice input that differs."""
    seen: frozenset[str] = frozenset()
    """Fingerprints of the training dialogues."""
    codes: tuple["Rulebook", ...] = ()
    """With several codes a line, a yes-or-no model for each in place of `stages`. `act_counts` then counts the codes,
    and under `NO_CODE` the lines that had none."""
    set_platt: tuple[float, ...] = ()
    """A slope and an intercept for the log odds that a whole set of codes is right."""
    uncoded: Uncoded = field(default_factory=dict)
    boundaries: "Rulebook | None" = None
    """Rules that cut turns into units. Their rows are words."""
    definitions: Mapping[str, str] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def rules(self) -> tuple[AnyRule, ...]:
        return tuple(rule for part in self.parts for stage in part.stages for rule in stage.rules)

    @property
    def n_weights(self) -> int:
        return sum(len(rule.weights) for rule in self.rules if not isinstance(rule, Rule))

    @property
    def parts(self) -> tuple["Rulebook", ...]:
        """The models that run: each code's, or else this one."""
        return self.codes or (self,)

    @cached_property
    def conditions(self) -> frozenset[Condition]:
        rules = [*self.rules, *(self.forecast.rules if self.forecast else ())]
        return frozenset([condition for rule in rules for condition in rule.conditions])

    @cached_property
    def acts(self) -> tuple[str, ...]:
        """Every act that the model can give. An act's position here is its id."""
        if self.codes:
            return tuple(book.acts[1] for book in self.codes)
        rules = [*self.rules, *(self.forecast.rules if self.forecast else ())]
        first = self.stages[0].rules if self.stages and self.stages[0].adds_up else ()
        initial = [] if self.initial == NO_ACT and any(not rule.conditions for rule in first) else [self.initial]
        named = [act for rule in rules for act, _ in ([(rule.target, 0)] if isinstance(rule, Rule) else rule.weights)]
        return tuple(dict.fromkeys([*self.act_counts, *initial, *named]))

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.features, *([self.initial_column] if self.initial_column else []))

    @cached_property
    def first_steps(self) -> list[int]:
        """Each stage's first step, then the number of steps."""
        return list(accumulate((stage.n_steps for stage in self.stages), initial=0))

    @cached_property
    def first_rules(self) -> list[int]:
        """Each stage's first rule, then the number of rules."""
        return list(accumulate((len(stage.rules) for stage in self.stages), initial=0))

    @cached_property
    def prior(self) -> Floats:
        counts = np.array([self.act_counts.get(act, 0) + (act != NO_ACT) for act in self.acts], np.float64)
        return counts / max(counts.sum(), 1)

    @cached_property
    def needs(self) -> frozenset[str]:
        """The fields of the lexicon that some rule reads."""
        return needs_of(c.feature for c in self.conditions)

    def beliefs_of(self, deciders: Sequence[tuple[str, Counts | None]]) -> Floats:
        n_cues = len(self.lexicon.signals) if "signals" in self.needs else 0
        cue_rate = min(n_cues / max(sum(self.act_counts.values()), 1), 0.5)
        return rule_probabilities(deciders, self.acts, self.prior, cue_rate, "taught" in self.training)

    @cached_property
    def runners(self) -> list[Runner]:
        return [stage.runner(self) for stage in self.stages]

    @cached_property
    def forecaster(self) -> PassRunner | None:
        return self.forecast.runner(self) if self.forecast else None

    @property
    def first_answer_step(self) -> int:
        """The step before which an utterance has its first answer."""
        return self.first_steps[-1 if self.revise_from is None else self.revise_from]

    @cached_property
    def overrides(self) -> range:
        """The stages of hand-written rules at the end, which also have the last word on a first answer."""
        first = len(self.stages)
        while self.revise_from is not None and first > self.revise_from:
            if not all(rule.is_hand_written for rule in self.stages[first - 1].rules):
                break
            first -= 1
        is_all_revision = first == self.revise_from and all(rule.is_hand_written for rule in self.rules)
        return range(first + is_all_revision, len(self.stages))

    @cached_property
    def _initial_beliefs(self) -> Floats:
        """For each act, the probabilities of an utterance that starts with it and is never changed."""
        counts = self.initial_counts
        if counts and self.initial_column:  # The counts say how often the column was right, whatever its act.
            n_right = counts.decided[0][1] if counts.decided else 0
            by_act: list[Counts | None] = [counts._replace(decided=((act, n_right),)) for act in self.acts]
        else:
            by_act = [counts] * len(self.acts)
        return self.beliefs_of(list(zip(self.acts, by_act)))

    def start(self, frame: FeatureFrame, first_row: int = 0, past: Ints | None = None) -> State:
        """The state before any rule, for tagging the rows from `first_row` on."""
        default = self.acts.index(self.initial) if self.initial in self.acts else 0
        acts = np.full(len(frame) + 1, default, np.int16)
        if self.initial_column:
            codes, guesses = factorise(frame.columns[self.initial_column])
            id_of = {act: i for i, act in enumerate(self.acts) if act}
            id_of = {label_key(act): i for act, i in reversed(id_of.items())} | id_of
            acts[:-1] = np.take([id_of.get(guess, id_of.get(label_key(guess), default)) for guess in guesses], codes)
        acts[-1] = len(self.acts)
        belief = self._initial_beliefs.take(acts[first_row:-1], 0)
        return State(frame, self.acts, acts, frame.rows[first_row:], belief, past=past)

    def advance(self, state: State, first: int = 0) -> Iterator[int]:
        """Run the stages in turn from `first`, yielding each one's number before it runs."""
        for number in range(first, len(self.stages)):
            yield number
            self.runners[number].run(state, self.first_steps[number])
        if len(self.acts) == 1 and (n := sum(self.act_counts.values())):  # The rest is for acts that are not yet coded.
            state.known_belief = np.full_like(state.belief, towards_even_odds(1, n, _ONE_ACT_PRIOR))

    def run(self, frame: FeatureFrame, acts: Ints | None = None) -> State:
        """Run every stage, from `acts` if they are given."""
        state = self.start(frame)
        if acts is not None:
            state.acts[:-1] = acts
        for _ in self.advance(state):
            pass
        return state

    @cached_property
    def _strongest_cues(self) -> dict[str | None, list[str]]:
        cues: dict[str | None, dict[str, None]] = {}
        for cue in sorted((cue for part in self.parts for cue in part.lexicon.signals), key=lambda cue: -cue.points):
            cues.setdefault(cue.act, {})[cue.phrase] = None
        return {act: list(phrases) for act, phrases in cues.items()}

    def wording(self, feature: str, value: str | None) -> str:
        """What an utterance with that value is or does. A condition on the cue table names the cues."""
        if feature in RANKED and (cues := self._strongest_cues.get(value)):
            return cue_wording(feature, cues[:_N_CUES], len(cues) - _N_CUES, value or "")
        return wording(feature, value)

    def describe(self, rule: AnyRule, max_weights: int | None = None) -> str:
        """The rule as an English sentence, naming at most `max_weights` of its weights."""
        return english.describe(rule, self.wording, max_weights)

    def _guesses(self, corpus: Corpus) -> pl.Series:
        """The column of initial acts, read as the column of acts was in training."""
        column = corpus.column(self.initial_column or "")
        if column is None:
            raise DialactError(
                f"the model starts from the column {self.initial_column!r}, which this input lacks. Add it."
            )
        is_own = all(old == new for old, new in renamed_acts(self, corpus.label_map).items())
        guesses = merge_labels(column, {}, exact=True)[0]
        guesses = renamed(guesses, mapped_acts(counts_of(guesses), corpus.label_map if is_own else {}))
        return respell(corpus.with_acts(guesses), self.acts).table["act"]

    def frame(self, corpus: Corpus) -> FeatureFrame:
        frame = FeatureFrame.of(corpus, self.lexicon, self.features)
        if self.initial_column:
            frame.columns = {**frame.columns, self.initial_column: self._guesses(corpus).fill_null("").to_list()}
        return frame

    def for_corpus(self, corpus: Corpus) -> Self:
        """The model, knowing also any new acts in the corpus's column of initial acts."""
        if not self.initial_column:
            return self
        new = sorted(counts_of(merge_labels(self._guesses(corpus), {}, exact=False)[0]).keys() - set(self.acts))
        if len(new) + len(self.acts) > MAX_ACTS:
            raise DialactError(
                f"the column {self.initial_column!r} has {len(new)} different values. Is it the right one?"
            )
        return replace(self, act_counts={**self.act_counts, **dict.fromkeys(new, 0)}) if new else self

    def frame_for(self, frame: FeatureFrame) -> FeatureFrame:
        """A frame of the whole model, for this part of it, which may have word lists of its own."""
        return frame.with_lexicon(self.lexicon) if frame.lexicon is not self.lexicon else frame

    def skipped(self, corpus: Corpus) -> Bools:
        """The rows that get no act: those that `--only` left out, or else the roles that training did not code."""
        return uncoded_rows(self.uncoded, corpus) if corpus.is_context is None else corpus.is_context

    @cached_property
    def thresholds(self) -> list[float]:
        return [next((s.least for s in book.stages if isinstance(s, Threshold)), 0.5) for book in self.codes]

    def code_sets(self, states: Sequence[State]) -> tuple[Bools, Floats, Floats]:
        """From a run of each code's model: the codes of each row, their probabilities, and the set's.

        If every training line had a code, so has every row, unless a hand-written rule took away all that it might get.
        """
        given = np.stack([state.acts.take(state.rows) == 1 for state in states], 1)
        chances = np.stack([state.belief[:, 1] for state in states], 1)
        is_open = (chances < self.thresholds) & (chances != 0.5) & (self.act_counts.get(NO_CODE) == 0)
        given, confidence = chosen_sets(given, chances, self.thresholds, is_open)
        if self.set_platt:
            confidence = sigmoid(self.set_platt[0] * logit(confidence) + self.set_platt[1])
        return given, chances, confidence

    def with_rules(self, rules: Sequence[AnyRule]) -> Self:
        """The model with rules that run last."""
        if not self.codes:
            kinds: Any = {True: RuleList, False: Pass}
            added = (kinds[is_list](tuple(run)) for is_list, run in groupby(rules, lambda rule: isinstance(rule, Rule)))
            return replace(self, stages=(*self.stages, *added))
        books, routed = dict(zip(self.acts, self.codes)), dict[str, list[AnyRule]]()
        for code, part in (pair for rule in rules for pair in by_code(rule, self.acts)):
            routed.setdefault(code, []).append(part)
        for code, parts in routed.items():
            counts = {negation(code): 0, code: 0}
            blank = Rulebook((), counts, negation(code), lexicon=self.lexicon, features=self.features)
            books[code] = books.get(code, blank).with_rules(parts)
        return replace(self, codes=tuple(books.values()))
