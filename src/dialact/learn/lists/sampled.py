"""Monte Carlo search: a few random instances for each mistagged utterance, scored on the whole corpus.

The paper draws afresh for every rule. Here a draw's best candidates stay in a pool and are scored again after each
rule, and a new draw is made once the pool's best has fallen well below what it was.
"""

from collections.abc import Sequence

import numpy as np

from dialact.corpus import Ints
from dialact.features.keys import Keys
from dialact.index.instances import instance_key, slot_of, value_key
from dialact.learn.instance_index import InstanceIndex
from dialact.learn.lists import sampled_kernels as kernels
from dialact.learn.lists.plan import ANY, Candidate, generalise
from dialact.learn.lists.tagging import Change, Tagging
from dialact.rules import Rule, Template

_POOL = 4096
_RESCORED = 256
_DECAY = 0.8
"""A draw is used up when its best score falls under this share of its first."""
_PATIENCE = 3
"""Draws without a good enough rule that end the search."""
_BLOCK = 1 << 18


def _padded(lists: Sequence[Sequence[int]], width: int) -> Ints:
    return np.array([[*items, *[-1] * (width - len(items))] for items in lists], np.int32).reshape(len(lists), width)


def _bit_sets(index: InstanceIndex, n_rows: Ints, n_words: int) -> tuple[Ints, Keys]:
    """The rows of each common instance as bits, and each instance's place among those or -1."""
    common = (n_rows * 4 > n_words).nonzero()[0]
    places, bits = np.full(len(index), -1, np.int32), np.zeros((len(common), n_words), np.uint64)
    places[common] = np.arange(len(common))
    for row_bits, instance in zip(bits, common.tolist()):
        rows = index.rows_with(instance)
        np.bitwise_or.at(row_bits, rows >> 6, np.uint64(1) << (rows & 63).astype(np.uint64))
    return places, bits


class SampledSearch:
    def __init__(
        self, tagging: Tagging, index: InstanceIndex, min_score: int, min_precision: float,
        n_samples: int, random: np.random.Generator, recycled: Sequence[Rule], only_recycled: set[Template],
    ) -> None:  # fmt: skip
        self.tagging, self.index, self.min_score, self.min_precision = tagging, index, min_score, min_precision
        self.n_samples, self.random = n_samples, random
        plan = tagging.plan
        self._parts = _padded([[shape for shape, _ in parts] for parts in plan.parts], max(map(len, plan.parts)))
        width = max((len(readers) for contexts in plan.contexts for _, readers in contexts), default=1)
        self._readers = np.full((len(plan.templates), plan.depth, width), -1, np.int32)
        for t, contexts in enumerate(plan.contexts):
            self._readers[t, : len(contexts)] = _padded([readers for _, readers in contexts], width)

        # Combinations are mostly long, and long rules are mostly too rare to help: each length gets a falling share.
        lengths = np.array([len(template.conditions) for template in plan.templates])
        odds = 0.6 ** np.maximum(lengths, 2) / np.bincount(lengths)[lengths] * np.where(lengths, 1, 0.05)
        odds[[template in only_recycled for template in plan.templates]] = 0
        self._odds = odds / odds.sum()
        self._width = plan.depth + 3 + self._parts.shape[1]
        self._mixers = np.random.default_rng(0).integers(1 << 62, size=self._width) | 1
        self._seeds = self._encode(recycled)
        self._pool = self._seeds[:0]
        self._scores: Ints = np.zeros(0, np.int64)
        n_words = len(tagging.gold) // 64 + 1
        self._act_bits = np.empty((tagging.state.shape[1] + 2, len(plan.acts) + 1, n_words), np.uint64)
        self._postings = index.postings(range(len(index.shapes)))
        self._bitset_of, self._instance_bits = _bit_sets(index, np.diff(self._postings[0]), n_words)
        self._drawn_best = 0
        self.update(None)

    def _encode(self, rules: Sequence[Rule]) -> Ints:
        """The rules as candidates, less those whose acts or values this corpus lacks."""
        plan, keep_case = self.tagging.plan, self.index.view.frame.lexicon.keep_case
        template_id = {template: t for t, template in enumerate(plan.templates)}
        act_id: dict[object, int] = {act: i for i, act in enumerate([*plan.acts, None])}
        encoded = []
        for rule in rules:
            t, conditions = template_id[generalise(rule)], rule.conditions
            named = [rule.source, rule.target, *(conditions[i].value for i, _ in plan.contexts[t])]
            instances = [
                self.index.find(shape, instance_key([(slot_of(conditions[i]), value_key(conditions[i], keep_case))]))
                for shape, (i,) in plan.parts[t]
            ]
            if all(act in act_id for act in named) and -1 not in instances:
                source, target, *context = (act_id[act] for act in named)
                context += [-1] * (plan.depth - len(context))
                encoded.append([t, ANY if rule.source is None else source, *context, target, *instances])
        return _padded(encoded, self._width)

    def update(self, change: Change | None) -> None:
        tagging = self.tagging
        kernels.mark(tagging.state, tagging.gold, tagging.weights, self._act_bits)

    def _score(self, candidates: Ints, floor: int) -> Ints:
        tagging, index = self.tagging, self.index
        scores = np.empty(len(candidates), np.int64)
        kernels.score(
            candidates, floor, self.min_precision, tagging.state, tagging.gold, tagging.weights,
            index.starts, index.ids, *self._postings, self._bitset_of, self._instance_bits, self._act_bits,
            self._parts, self._readers, scores,
        )  # fmt: skip
        return scores

    def _draw(self, rows: Ints) -> Ints:
        tagging, plan = self.tagging, self.tagging.plan
        drawn = np.empty((len(rows), self._width), np.int32)
        n_drawn = kernels.draw(
            rows, self.random.choice(len(self._odds), len(rows), p=self._odds), self.random.random(len(rows)),
            tagging.state, tagging.gold, self.index.starts, self.index.ids,
            self._parts, self._readers, plan.any_source, plan.constraints, drawn,
        )  # fmt: skip
        return drawn[:n_drawn]

    def _refill(self, floor: int) -> None:
        tagging = self.tagging
        wrong = ((tagging.acts[:-1] != tagging.gold) & (tagging.weights > 0)).nonzero()[0]
        n_draws = len(wrong) * self.n_samples
        self._pool = np.concatenate([self._pool, self._seeds])
        for first in range(0, max(n_draws, 1), _BLOCK):
            rows = wrong[np.arange(first, min(first + _BLOCK, n_draws)) // self.n_samples]
            pool = np.concatenate([self._pool, self._draw(rows)])
            pool = pool[np.unique(pool @ self._mixers, return_index=True)[1]]
            self._pool, self._scores = pool, self._score(pool, floor)
            self._rank()

    def _rank(self) -> None:
        """Best first. Templates are numbered shortest first, which settles ties."""
        kept = self._scores.nonzero()[0]
        kept = kept[np.lexsort((self._pool[kept, 0], -self._scores[kept]))[:_POOL]]
        self._pool, self._scores = self._pool[kept], self._scores[kept]

    def best(self) -> Candidate | None:
        n_fresh = 0
        while n_fresh < len(self._pool):  # Score again from the top, until the best score is a fresh one.
            chunk = slice(n_fresh, n_fresh + _RESCORED)
            self._scores[chunk] = self._score(self._pool[chunk], self.min_score)
            n_fresh += _RESCORED
            if self._scores.argmax() < n_fresh:
                break
        self._rank()
        if not len(self._pool) or self._scores[0] < _DECAY * self._drawn_best:
            floor = max(self.min_score, int(self._scores[0]) // 2 if len(self._pool) else 0)
            for _ in range(_PATIENCE):
                self._refill(floor)
                if len(self._pool):
                    break
            else:
                return None
            self._drawn_best = self._scores[0]
        template, source, *rest = self._pool[0].tolist()
        depth = self.tagging.plan.depth
        return Candidate(
            template, tuple(i for i in rest[depth + 1 :] if i >= 0), tuple(rest[:depth]), source, rest[depth]
        )
