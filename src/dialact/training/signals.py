"""Ranking words and bigrams by how surely they point to one act."""

import numpy as np

from dialact.learn.catalogue import Catalogue
from dialact.rules import Condition, Variable
from dialact.training.problem import Problem

_MIN_COUNT = 8
_SMOOTHING = 6
_MIN_STRENGTH = 0.35


def rank_signals(problem: Problem, cues: tuple[str, ...] = ()) -> tuple[tuple[str, str], ...]:
    """(phrase, act), strongest first; only among `cues` if there are any.

    A phrase's strength is the smoothed share of its utterances that have its commonest act.
    """
    coded, n_acts = problem.gold >= 0, len(problem.acts)
    shapes = [(Condition(name, Variable("W"), (0,)),) for name in ("u_mem", "u_bigram")]
    catalogue = Catalogue(problem.view(problem.gold), shapes, coded.astype(np.int32), _MIN_COUNT)
    gold = np.tile(problem.gold, 2).repeat(np.diff(catalogue.starts).ravel())
    cells = catalogue.ids[gold >= 0] * np.int64(n_acts) + gold[gold >= 0]
    counts = np.bincount(cells, minlength=len(catalogue) * n_acts).reshape(-1, n_acts)
    strengths = counts.max(1) / (catalogue.counts + _SMOOTHING)
    kept = ((counts.max(1) >= _MIN_COUNT) & (strengths > _MIN_STRENGTH)).nonzero()[0]
    spelled = catalogue.spell(kept)
    ranked = sorted((-strengths[i], str(spelled[i][0].value), problem.acts[counts[i].argmax()]) for i in kept.tolist())

    signals: dict[str, str] = {}
    allowed = set(cues)
    for _, phrase, act in ranked:
        # A bigram never decides if one of its words ranks higher.
        if (not allowed or phrase in allowed) and signals.keys().isdisjoint(phrase.split(" ")):
            signals[phrase] = act
    return tuple(signals.items())
