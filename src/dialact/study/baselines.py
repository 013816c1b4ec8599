"""The systems that Samuel, Carberry and Vijay-Shanker (1998) survey or argue against.

They read the same tokens as dialact. An act is an index into the training acts; `n_acts` stands for a dialogue's edge
and for an uncoded utterance. Whatever needs tuning is tuned on a part of the training data.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from dialact.corpus import Corpus, Floats, Ints, joined
from dialact.features import FeatureFrame, Lexicon
from dialact.features.keys import Keys, KeyTable, first_in_row
from dialact.metrics.odds import softmax
from dialact.study import tree
from dialact.study.interpolation import Interpolated, joint
from dialact.training.folds import tuning_folds

_N_PARTS = 5
_N_SPEAKERS = 20
_SCALES = (1.0, 1.4, 0.7, 0.5, 0.35, 0.25, 0.15)
"""Powers of the words' likelihood to try. N-grams are overconfident, and would drown the acts' context."""
_PRUNING, _PRUNING_WHEN_FEW, _FEW = (8.0, 4.0, 2.0), (2.0, 1.0, 0.25), 2000
"""The least impurity, in utterances, that a branch of the tree must remove for each leaf."""
_N_PHRASES = 4000
_LEANS = (0.0, 0.7, 1.4, 2.1, 2.8, -0.7)
"""Log odds to try adding for a code. The likelier answer is seldom the one with the best F1."""


class Talk:
    """A corpus as the baselines see it."""

    def __init__(self, corpus: Corpus, acts: Sequence[str], speakers: Sequence[str]) -> None:
        self.frame, self.n_acts = FeatureFrame.of(corpus, Lexicon()), len(acts)
        ids = corpus.act_ids(acts)
        self.gold = np.append(np.where(ids < 0, len(acts), ids), len(acts))
        """With an entry for the boundary row, like every array of acts here."""
        known = {name: i for i, name in enumerate(speakers, 1)}
        self.turns = np.array([2 * known.get(name, 0) for name in self.frame.speakers]) + self.frame.new_turn
        """Who speaks, times two, plus whether the speaker changed."""

    def act_contexts(self, rows: Ints, acts: Ints) -> list[Keys]:
        last, before = (self.frame.shifted(offset).take(rows) for offset in (-1, -2))
        return [
            *_bigram_contexts(self.turns.take(rows), acts.take(last)),
            joint(self.turns.take(rows), acts.take(last), self.turns.take(last, mode="clip") % 2, acts.take(before)),
        ]

    @cached_property
    def trigrams(self) -> tuple[Ints, Keys]:
        """Each token's row, and (3, n) keys of it and the two before. An end mark, 0, closes each utterance."""
        tokens = self.frame.tokens
        rows = self.frame.rows.repeat(tokens.lengths + 1)
        words = np.insert(tokens.keys, tokens.starts[1:], 0)
        return rows, np.array([np.roll(words, k) * (np.roll(rows, k) == rows) for k in range(3)])

    @cached_property
    def phrases(self) -> tuple[Ints, Keys]:
        """Each distinct phrase of one to three tokens in each row. The marks at its edges give the first and last."""
        rows, trigrams = self.trigrams
        rows, keys = np.tile(rows, 3), np.concatenate([joint(*trigrams[:n]) for n in (1, 2, 3)])
        kept = first_in_row(rows, keys)
        kept = kept[(kept < 2 * trigrams.shape[1]) | (np.tile(trigrams[1], 3)[kept] != 0)]  # One mark is enough.
        return rows[kept], keys[kept]

    def in_order(self, choose: Callable[[Ints, Ints], Ints]) -> Ints:
        """The acts that `choose(rows, acts)` gives from left to right, reading its own two previous answers.

        All rows are answered at once, and then again wherever an earlier answer changed, which ends at the same acts.
        """
        acts, rows = np.full(len(self.gold), self.n_acts), self.frame.rows
        while len(rows):
            answers = choose(rows, acts)
            changed = rows[answers != acts[rows]]
            acts[rows] = answers
            rows = np.setdiff1d([self.frame.shifted(k).take(changed) for k in (1, 2)], [len(self.frame)])
        return acts[:-1]


def _bigram_contexts(turns: Ints, last: Ints) -> list[Keys]:
    return [joint(turns % 2), joint(turns), joint(turns % 2, last), joint(turns, last)]


def _word_contexts(acts: Ints, trigrams: Keys) -> list[Keys]:
    """The first pools all acts, so that a word unseen with one act does not rule it out."""
    return [joint(acts * 0), joint(acts), joint(acts, trigrams[1]), joint(acts, trigrams[1], trigrams[2])]


class NGrams:
    """A trigram model of acts, and for each act a trigram model of words, from the given rows."""

    def __init__(self, talk: Talk, rows: Ints, parts: Ints) -> None:
        self._talk, self._rows, self._parts, self.n_acts = talk, rows, parts, talk.n_acts
        self._acts = Interpolated(talk.gold[rows], talk.act_contexts(rows, talk.gold), parts[rows], talk.n_acts)
        self._likelihoods: dict[Talk, Floats] = {}

    @cached_property
    def _words(self) -> Interpolated:
        rows, trigrams = self._talk.trigrams
        kept = np.isin(rows, self._rows)
        contexts = _word_contexts(self._talk.gold[rows[kept]], trigrams[:, kept])
        return Interpolated(trigrams[0, kept], contexts, self._parts[rows[kept]], len(np.unique(trigrams[0, kept])) + 1)

    def priors(self, contexts: list[Keys]) -> Floats:
        """Each act's probability in each context. Shorter lists of contexts give the lower orders."""
        # The last context holds all that the others do, and few are distinct.
        _, firsts, inverse = np.unique(contexts[-1], return_index=True, return_inverse=True)
        acts = np.tile(np.arange(self.n_acts), len(firsts))
        found = self._acts.probability(acts, [keys.take(firsts).repeat(self.n_acts) for keys in contexts])
        return found.reshape(-1, self.n_acts).take(inverse, 0)

    def likelihoods(self, talk: Talk) -> Floats:
        """log P(words | act), for each row and act."""
        if talk not in self._likelihoods:
            rows, trigrams = talk.trigrams
            _, firsts, inverse = np.unique(joint(*trigrams), return_index=True, return_inverse=True)
            distinct, columns = trigrams[:, firsts], []
            pooled = self._words.probability(distinct[0], _word_contexts(firsts, distinct)[:1])
            for act in range(self.n_acts):
                contexts = _word_contexts(np.full(len(firsts), act), distinct)
                found = self._words.probability(distinct[0], contexts[1:], pooled)
                columns.append(np.bincount(rows, np.log(found)[inverse]))
            self._likelihoods[talk] = np.stack(columns, 1)
        return self._likelihoods[talk]

    def from_codes(self, talk: Talk, scale: float, lean: Floats) -> Ints:
        """The likeliest act after the coded ones before it."""
        return (self.priors(talk.act_contexts(talk.frame.rows, talk.gold)) ** scale * np.exp(lean)).argmax(1)

    def greedy(self, talk: Talk, scale: float, lean: Floats) -> Ints:
        """As Reithinger and Klesen (1997): the likeliest act given the words and its own earlier answers."""
        words = scale * self.likelihoods(talk) + lean
        return talk.in_order(
            lambda rows, acts: (np.log(self.priors(talk.act_contexts(rows, acts))) + words[rows]).argmax(1)
        )

    def forward_backward(self, talk: Talk, scale: float, lean: Floats) -> Ints:
        """As Stolcke et al. (2000): each utterance's likeliest act given the whole dialogue."""
        turns, last = np.indices((talk.turns.max() + 1, self.n_acts + 1)).reshape(2, -1)
        moves = self.priors(_bigram_contexts(turns, last)).reshape(-1, self.n_acts + 1, self.n_acts)
        steps, is_first = [move[:-1] for move in moves], (talk.frame.n_before == 0).tolist()
        emitted, ones = softmax(scale * self.likelihoods(talk)), np.ones(self.n_acts)
        forward, backward, totals = list[Any](), [ones], []
        for turn, opens, own in zip(talk.turns.tolist(), is_first, emitted):
            ahead = (moves[turn, -1] if opens else forward[-1].dot(steps[turn])) * own
            totals.append(ahead.dot(ones))
            forward.append(ahead / totals[-1])
        # The forward pass's totals keep the backward pass in range too (Rabiner 1989).
        for turn, opens, own in zip(talk.turns[:0:-1].tolist(), is_first[::-1], (emitted / np.c_[totals])[::-1]):
            backward.append(ones if opens else steps[turn].dot(own * backward[-1]))
        belief = np.array(forward) * backward[::-1]
        return (belief * np.exp(lean)).argmax(1)


class Tree:
    """As Mast et al. (1995): a pruned tree that asks about words, phrases, length, speaker and the previous act."""

    def __init__(self, talk: Talk, rows: Ints, least_pruning: float) -> None:
        """Grown on the training `rows`."""
        phrases, counts = np.unique(talk.phrases[1], return_counts=True)
        self._phrases = KeyTable(phrases[(-counts).argsort(kind="stable")[:_N_PHRASES]])
        self._lengths, self._questions = np.unique(talk.frame.words.lengths)[1:], dict[Talk, Any]()
        self._nodes = tree.grow(self._answers(talk, rows, talk.gold), talk.gold[rows], talk.n_acts, least_pruning / 2)

    def _answers(self, talk: Talk, rows: Ints, acts: Ints) -> Any:
        from scipy.sparse import csr_matrix, eye, hstack

        if talk not in self._questions:
            found, columns = self._phrases.find(talk.phrases[1])
            phrases = csr_matrix(
                (np.ones(len(found)), (talk.phrases[0][found], columns)), (len(talk.frame), _N_PHRASES)
            )
            others = csr_matrix(
                np.column_stack([talk.frame.words.lengths[:, None] >= self._lengths, talk.turns % 2 > 0])
            )
            speakers = eye(_N_SPEAKERS + 1, format="csr")[talk.turns // 2]
            self._questions[talk] = hstack([phrases, others, speakers], "csr")
        last = eye(talk.n_acts + 1, format="csr")[acts.take(talk.frame.shifted(-1).take(rows))]
        return hstack([self._questions[talk][rows], last], "csr")

    def tag(self, talk: Talk, pruning: float, lean: Floats) -> Ints:
        nodes, odds = tree.pruned(self._nodes, pruning / 2, pruning), np.exp(lean)
        return talk.in_order(
            lambda rows, acts: (tree.leaf_counts(nodes, self._answers(talk, rows, acts)) * odds).argmax(1)
        )


class Baselines:
    """Trained on one corpus, to tag another. Systems share the models that they have in common."""

    def __init__(self, training: Corpus, held_out: Corpus, seed: int = 0, code: str | None = None) -> None:
        """With `code`, systems are tuned for that act's F1, and not for accuracy."""
        self._acts = list(training.act_counts)
        self._is_code = np.array([act == code for act in self._acts], np.float64)
        speakers = [name for name, _ in Counter(training.table["speaker"]).most_common(_N_SPEAKERS)]
        self._training, self._held_out = (Talk(corpus, self._acts, speakers) for corpus in (training, held_out))
        folds = tuning_folds(training, _N_PARTS, seed)
        self._coded, self._check = np.concatenate(folds), folds[0]
        self._rest = np.concatenate(folds[1:] or folds)
        self._parts = np.zeros(len(training), np.intp)
        self._parts[self._coded] = np.arange(len(folds)).repeat(list(map(len, folds)))
        self._checked = Talk(training.select(np.unique(training.dialogue_of_row[self._check])), self._acts, speakers)
        self._checked_rows = training.rows_of(np.unique(training.dialogue_of_row[self._check]))

    def _best(self, choices: Sequence[float], tag: Callable[[Talk, float, Floats], Ints]) -> tuple[float, Floats]:
        """The choice and the lean that do best on the part of the training data that `_rest` leaves out."""
        at, gold = self._checked_rows.searchsorted(self._check), self._training.gold[self._check]

        def merit(choice: float, lean: float) -> float:
            answers = tag(self._checked, choice, lean * self._is_code)[at]
            if not self._is_code.any():
                return float((answers == gold).sum())
            has, gets = self._is_code[gold], self._is_code[answers]
            return float(has @ gets / max(has.sum() + gets.sum(), 1))

        start = _LEANS[1] * self._is_code.any()
        choice = max(choices, key=lambda choice: merit(choice, start)) if choices[1:] else choices[0]
        return choice, self._is_code * (start and max(_LEANS, key=partial(merit, choice)))

    @cached_property
    def _ngrams(self) -> NGrams:
        return NGrams(self._training, self._coded, self._parts)

    @cached_property
    def _trial_ngrams(self) -> NGrams:
        return NGrams(self._training, self._rest, self._parts)

    def tag(self, system: str) -> pl.Series:
        talk = self._held_out
        if system == "majority":
            acts: Ints = np.zeros(len(talk.frame), np.intp)
        elif system == "act-ngrams":
            acts = self._ngrams.from_codes(talk, *self._best([1.0], self._trial_ngrams.from_codes))
        elif system == "word-ngrams":
            acts = self._ngrams.greedy(talk, *self._best(_SCALES, self._trial_ngrams.greedy))
        elif system == "hmm":
            acts = self._ngrams.forward_backward(talk, *self._best(_SCALES, self._trial_ngrams.forward_backward))
        else:
            choices = _PRUNING_WHEN_FEW if len(self._coded) < _FEW else _PRUNING
            pruning, lean = self._best(choices, Tree(self._training, self._rest, min(choices)).tag)
            acts = Tree(self._training, self._coded, pruning).tag(talk, pruning, lean)
        return pl.Series("label", self._acts).gather(acts)


def _yes_or_no(corpus: Corpus, code: str) -> Corpus:
    answers = pl.Series(["no", "yes"]).gather(corpus.code_matrix([code])[:, 0].astype(np.intp))
    return replace(corpus.with_acts(answers.set(corpus.table["act"].is_null(), None)), several=False)


def tag_codes(training: Corpus, held_out: Corpus, systems: Sequence[str], seed: int = 0) -> pl.DataFrame:
    """Each system's sets of codes, by binary relevance. `majority` gives the commonest set."""
    codes, given = list(training.act_counts), {system: list[pl.Series]() for system in systems if system != "majority"}
    for code in codes if given else ():
        baselines = Baselines(_yes_or_no(training, code), _yes_or_no(held_out, code), seed, "yes")
        for system, answers in given.items():
            answers.append(baselines.tag(system) == "yes")
    sets = {system: [joined(compress(codes, row)) for row in zip(*answers)] for system, answers in given.items()}
    commonest = training.table["act"].drop_nulls().mode().sort()[0]
    return pl.DataFrame({system: sets.get(system) or [commonest] * len(held_out) for system in systems})
