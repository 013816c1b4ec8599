"""Choosing the phrases that point to one act, and the points that each gives it."""

import numpy as np

from dialact.features.lexicon import SIGNAL_FEATURES, Signal
from dialact.learn.instance_index import InstanceIndex
from dialact.learn.weights.regression import fit_one_act_weights
from dialact.rules import Condition, Variable
from dialact.training.problem import TrainingData

_MIN_COUNT = 5
_SMOOTHING = 6
_MIN_SHARE = 0.2
_POINTS = 10
"""For a weight of 1."""


def fit_signals(problem: TrainingData, cues: tuple[str, ...] = ()) -> tuple[Signal, ...]:
    """By act, the strongest first; only among `cues` if there are any.

    A phrase points to the act that it has most often beyond chance.
    """
    coded, n_acts = problem.gold >= 0, len(problem.acts)
    shapes = [(Condition(name, Variable("W"), (0,)),) for name in SIGNAL_FEATURES]
    index = InstanceIndex(problem.view(problem.gold), shapes, coded.astype(np.int32), _MIN_COUNT)
    counts = np.zeros((len(index), n_acts), np.intp)
    for starts in index.starts:
        gold = problem.gold.repeat(np.diff(starts))
        np.add.at(counts.ravel(), (index.ids[starts[0] : starts[-1]] * np.int64(n_acts) + gold)[gold >= 0], 1)
    prior = np.bincount(problem.gold[coded], minlength=n_acts) / coded.sum()
    best = (counts - prior * index.counts[:, None]).argmax(1)
    most = counts[np.arange(len(best)), best]
    kept = ((most >= _MIN_COUNT) & (most / (index.counts + _SMOOTHING) > _MIN_SHARE)).nonzero()[0]
    spelled, allowed = index.spell(kept), set(cues)
    chosen = [i for i, (cue,) in spelled.items() if cue.value and (not allowed or cue.value in allowed)]

    acts = np.full(len(index), -1)
    acts[chosen] = best[chosen]
    points = np.rint(_POINTS * fit_one_act_weights(index, problem.gold, acts, n_acts)).astype(int).tolist()
    ranked = sorted((acts[i], spelled[i][0].feature, -points[i], str(spelled[i][0].value)) for i in chosen)
    return tuple(Signal(problem.acts[act], name, phrase, -n) for act, name, n, phrase in ranked if n)
