"""Probabilities of acts, from a rule's counts."""

from collections.abc import Sequence

import numpy as np

from dialact.corpus import Floats
from dialact.rules import Counts

# A rule was chosen because its counts were good, so they flatter it. These were set on development data.
DISCOUNT = 1.5
"""Correct cases taken off a learned rule's count."""
PRIOR_STRENGTH, PRIOR_MEAN = 20.0, 0.4
"""The Beta prior of a rule's precision."""
OPTIMISM = 1.2
"""Correct training utterances that each rule of a list gains by chance, anywhere in the list."""


def towards_even_odds(confidence: float, n_codes: int, strength: int) -> float:
    """A confidence that rests on so many codes, under a Beta prior that counts as `strength` lines."""
    return (n_codes * confidence + strength / 2) / (n_codes + strength)


def rule_probabilities(
    deciders: Sequence[tuple[str, Counts | None]], names: Sequence[str], prior: Floats, cue_rate: float,
    is_taught: bool = False,
) -> Floats:  # fmt: skip
    """For each (act, counts) of a rule, the probabilities of an utterance that it was the last to change.

    A rule without counts gives its act even odds. Cues were fitted to the same utterances as the counts, and the odds
    of an error on new ones are higher by about `cue_rate`, the number of cues for each training utterance.
    A taught list was fitted to far more lines than the coded ones that it counts, so its counts do not flatter it.
    """
    id_of = {act: i for i, act in enumerate(names)}
    seen = np.zeros((len(deciders), len(names)))
    totals = np.zeros(len(deciders))
    for i, (_, counts) in enumerate(deciders):
        if counts:
            for act, n in counts.decided:
                if act in id_of:
                    seen[i, id_of[act]] = n
            totals[i] = max(counts.n_decided, seen[i].sum())
    targets = np.arange(len(deciders)), np.array([id_of[act] for act, _ in deciders], np.intp)
    n_right = seen[targets] if is_taught else np.maximum(seen[targets] - DISCOUNT, 0)
    right = (n_right + PRIOR_STRENGTH * PRIOR_MEAN) / (totals + PRIOR_STRENGTH)
    if not is_taught:
        right *= 1 - min(OPTIMISM * np.count_nonzero(totals) / max(totals.sum(), 1), 0.2)
        right /= 1 + cue_rate * (1 - right)
    right[[counts is None for _, counts in deciders]] = 0.5

    others = seen + np.outer(totals - seen.sum(1) + PRIOR_STRENGTH, prior)
    others[targets] = 0
    rest = others.sum(1)
    right[rest == 0] = 1
    table = others * ((1 - right) / np.maximum(rest, 1e-12))[:, None]
    table[targets] = right
    return table.astype(np.float32)
