"""Between probabilities and log odds."""

import numpy as np

from dialact.corpus import Floats


def sigmoid(scores: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(scores, -30, 30)))


def logit(chances: Floats) -> Floats:
    chances = np.clip(chances.astype(np.float64), 1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances))


def softmax(scores: Floats) -> Floats:
    # argmax and einsum are several times faster than max and sum along a short axis.
    odds = scores - scores[np.arange(len(scores)), scores.argmax(1)][:, None]
    np.exp(odds, out=odds)
    odds /= np.einsum("ij->i", odds)[:, None]
    return odds
