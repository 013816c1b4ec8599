"""Temperature scaling on so few codes that their held-out scores flatter a model, or mislead by chance."""

from bisect import bisect_left

import numpy as np

from dialact.corpus import Floats
from dialact.learn.weights.regression import calibrate
from dialact.metrics.odds import softmax
from dialact.rulebook.confidence import towards_even_odds
from dialact.training.problem import TrainingData

FEW = 1000
# These were set on the development data of six corpora, with 15 to 300 lines coded in order and at random.
_USUAL, _UNJUDGED = 0.85, 0.55
"""Inverse temperatures."""
_TAUGHT_AT_300, _TAUGHT_GROWTH = 0.55, 0.35
"""Rules that follow a teacher's labels are far surer of them than people's codes warrant, by a factor that varies
little between corpora and grows with this power of the number of codes, up to 300."""
_PRIOR, _TAUGHT_PRIOR = 30, 120
"""The usual temperature counts as this many lines."""
_RUN, _RUN_DISCOUNT, _MAX_DISCOUNT = 5, 4, 0.25
"""Lines coded in a run are held out from their neighbours, which are easier to tag than a new dialogue."""
_EVEN_ODDS_PRIOR = 10
_EXAMPLES = 0.85
_FACTORS = np.geomspace(0.2, 2, 81)


def cautious_scale(data: TrainingData, scores: Floats, applied: float, is_held_out: bool) -> float:
    """The factor for `scores`, which have been multiplied by `applied` so far."""
    judges, is_taught = data.is_human, bool(data.taught and data.taught.n_labelled)
    n = int(judges.sum())
    usual = _TAUGHT_AT_300 * (min(max(n, 10), 300) / 300) ** _TAUGHT_GROWTH
    usual = usual if is_taught else _USUAL if is_held_out else _UNJUDGED
    if not is_held_out:
        return usual / applied
    scores = scores[judges] * np.float32(usual / applied)
    scale = calibrate(scores, data.gold[judges])[0] ** (n / (n + (_TAUGHT_PRIOR if is_taught else _PRIOR)))
    if n > _RUN * len(np.unique(data.corpus.dialogue_of_row[judges])):
        scale *= 1 - min(_RUN_DISCOUNT / n, _MAX_DISCOUNT)

    def confidence(factor: float) -> float:
        return float(softmax(scores * np.float32(scale * factor)).max(1).mean())

    wanted = towards_even_odds(confidence(1), n, _EVEN_ODDS_PRIOR)
    if data.corpus.n_labelled < n:  # A codebook's examples judge, and they are clearer cases than real lines.
        wanted = min(wanted, confidence(1)) * _EXAMPLES
    return float(usual / applied * scale * _FACTORS[bisect_left(_FACTORS[:-1], wanted, key=confidence)])
