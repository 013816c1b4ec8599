"""What conditions can read: one module for each family of features."""

from dialact.features import acts, cohesion, grammar, own, shape, signals, turns, words
from dialact.features.acts import ActReader
from dialact.features.frame import REACH, Frame, Values
from dialact.features.lexicon import Lexicon
from dialact.features.registry import FEATURES, Feature, Utterance, lookup, needs_of, register_feature, wording

__all__ = [
    "FEATURES",
    "REACH",
    "ActReader",
    "Feature",
    "Frame",
    "Lexicon",
    "Utterance",
    "Values",
    "acts",
    "cohesion",
    "grammar",
    "lookup",
    "needs_of",
    "own",
    "register_feature",
    "shape",
    "signals",
    "turns",
    "wording",
    "words",
]
