"""Learn readable rules from coded conversations, and tag new ones with dialogue acts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name loads on first use, so that `dialact --help` waits for no numerical library.
_HOMES = {
    "Corpus": "corpus",
    "DialactError": "errors",
    "Model": "model",
    "crossval": "study.crossval",
    "find_cues": "training.cues",
    "load": "model",
    "read": "formats",
    "register_feature": "features",
    "train": "training",
    "update": "training.update",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from dialact.corpus import Corpus as Corpus
    from dialact.errors import DialactError as DialactError
    from dialact.features import register_feature as register_feature
    from dialact.formats import read as read
    from dialact.model import Model as Model
    from dialact.model import load as load
    from dialact.study.crossval import crossval as crossval
    from dialact.training import train as train
    from dialact.training.cues import find_cues as find_cues
    from dialact.training.update import update as update


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dialact' has no attribute {name!r}")
    return getattr(import_module(f"dialact.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
