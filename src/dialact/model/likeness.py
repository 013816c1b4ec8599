"""Utterances as vectors that need no codes and no download: their wording, and the built-in model's view of them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse

from dialact.corpus import Corpus, Floats
from dialact.features import FeatureFrame
from dialact.features.keys import KeyTable, keys_of
from dialact.features.registry import static_values
from dialact.model.model import Model, load

FORM = ("u_first", "u_first2", "u_last", "u_last2", "u_length", "u_punct", "u_short")
WORDS = ("u_mem", "u_bigram", "u_early", "u_longer")
_ENGLISH = "the you and that it what this we of to they have yeah okay but is are not with it's don't"
_MIN_ENGLISH = 0.08


def is_english(frame: FeatureFrame) -> bool:
    """Those few words are a fifth of English talk, and next to none of any other language's."""
    return bool(frame.words.among(KeyTable(keys_of(_ENGLISH.split()))).sum() > _MIN_ENGLISH * len(frame.words))


@cache
def _built_in() -> Model:
    return load()


def built_in_vectors(corpus: Corpus, frame: FeatureFrame, is_alone: bool = False) -> Floats:
    """The roots of the built-in model's probabilities, which are vectors of length 1. `is_alone` hides all context."""
    model = _built_in()
    if is_alone:
        seen = model.frame(Corpus(corpus.table, np.arange(len(corpus) + 1)))
    else:
        seen = model.frame(corpus) if frame.lexicon.keep_case else frame.with_lexicon(model.lexicon)
    return np.sqrt(model.run(seen).belief)


def feature_vectors(frame: FeatureFrame, names: Sequence[str], idf_power: float = 0.5) -> sparse.csr_array:
    """A row of length 1 for each utterance, and a column for each value of these features. Rare values weigh more."""
    parts = []
    for name in names:
        values = static_values(frame, name)
        starts = np.arange(len(frame) + 1) if values.starts is None else values.starts[:-1]
        _, ids, counts = np.unique(values.keys[:-1], return_inverse=True, return_counts=True)
        weights = (np.log((len(frame) + 1) / counts) ** idf_power).astype(np.float32)
        parts.append(sparse.csr_array((weights[ids], ids, starts), (len(frame), max(len(counts), 1))))
    joined = sparse.hstack(parts, "csr")
    lengths = np.sqrt(joined.power(2).sum(1))
    joined.data /= lengths.repeat(np.diff(joined.indptr))
    return joined
