"""Models: tagging, scoring, saving and loading."""

from dialact.model.model import Model, UnfamiliarInput, load
from dialact.model.prediction import Prediction
from dialact.model.scores import Evaluation

__all__ = ["Evaluation", "Model", "Prediction", "UnfamiliarInput", "load"]
