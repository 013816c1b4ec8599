"""The features that conditions can name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dialact.corpus import Ints
from dialact.errors import DialactError
from dialact.features.frame import Choices, FeatureFrame, Values, factorise, several

Extract = Callable[[FeatureFrame], Values]
Combine = Callable[[Ints], Ints]


@dataclass(frozen=True)
class Feature:
    """A static feature, which `extract` reads from the dialogue, or one that reads the system's current acts."""

    name: str
    wording: str | Mapping[str, str]
    """What an utterance does when it has a value: a phrase with `{}` for the value, or one for each value."""
    extract: Extract | None = None
    at_edge: str = ""
    """The wording for the boundary value, if that means more than that there is no such utterance."""
    values: Sequence[str] = ()
    """All that it can have, if they are few. A `wording` for each value says so too."""
    multiple: bool = False
    """An utterance may have any number of values."""
    quotes: bool = False
    """Its values are the users' own words or names."""
    text: bool = False
    """Its values are tokens, so case is folded and word classes apply."""
    n_tokens: range = range(2)
    """How many tokens such a value can have."""
    punctuation: bool = False
    """Its tokens include punctuation."""
    of_length: Callable[[FeatureFrame, int], Values] | None = None
    """For a feature whose values have any length: those of one length."""
    back: int = 0
    """How many earlier utterances it reads."""
    ahead: int = 0
    """How many later utterances it reads."""
    needs: tuple[str, ...] = ()
    """The fields of the lexicon that it reads."""
    sources: Callable[[FeatureFrame], Ints] | None = None
    """For a feature that reads acts: the rows whose acts it reads, shape (n_rows, m)."""
    combine: Callable[[FeatureFrame, Sequence[str]], Combine] | None = None
    """When m > 1: given the acts' names, a function from those m acts to the value."""

    @property
    def reads_acts(self) -> bool:
        return self.sources is not None


FEATURES: dict[str, Feature] = {}
_USERS: set[str] = set()


def feature(name: str, wording: str | Mapping[str, str], **traits: object) -> Callable[[Extract], Extract]:
    def register(extract: Extract) -> Extract:
        FEATURES[name] = Feature(name, wording, extract, **traits)  # type: ignore[arg-type]
        return extract

    return register


def lookup(name: str) -> Feature:
    """The feature of that name. Any other name is one of the user's columns."""
    if name in FEATURES:
        return FEATURES[name]

    def extract(frame: FeatureFrame) -> Values:
        codes, names = factorise(frame.columns[name])
        return Choices(*names).pick(codes)

    return Feature(name, f'has {name} "{{}}"', extract, quotes=True)


def needs_of(names: Iterable[str]) -> frozenset[str]:
    """The fields of the lexicon that these features read."""
    return frozenset(part for name in set(names) for part in lookup(name).needs)


def static_values(frame: FeatureFrame, name: str, length: int = 0) -> Values:
    found: Any = lookup(name)
    frame = frame if frame.plain is None or found.needs else frame.plain
    if length:
        return frame.remember((name, "length", length), lambda: found.of_length(frame, length))
    return frame.remember(name, lambda: found.extract(frame))


def wording(name: str, value: str | None) -> str:
    found = lookup(name)
    if value is None:
        return found.at_edge
    if isinstance(found.wording, str):
        if found.text and not value:
            return found.wording.replace('"{}"', "no word")
        return found.wording.replace("{}", value)
    return found.wording.get(value) or found.wording.get("{}", f"has {name} {{}}").replace("{}", value)


class Utterance(NamedTuple):
    """What a function given to `register_feature` sees."""

    text: str
    speaker: str
    tokens: list[str]


def register_feature(name: str, function: Callable[[Utterance], object]) -> None:
    """Let rules and templates use `function` as the feature `name`.

    The function returns one value, a list or set of values, or `None`. `True` and `False` are the values `yes` and
    `no`. A model stores the name only, so register the function again before loading such a model.
    """
    if name in FEATURES and name not in _USERS:
        raise DialactError(f"{name!r} is a built-in feature. Choose another name.")

    def extract(frame: FeatureFrame) -> Values:
        tokens = frame.tokens
        spelled = [tokens.text[a:b] for a, b in zip(tokens.begins.tolist(), tokens.ends.tolist())]
        rows, texts = [], []
        for row, (start, end) in enumerate(zip(tokens.starts[:-1].tolist(), tokens.starts[1:].tolist())):
            found = function(Utterance(frame.texts[row], frame.speakers[row], spelled[start:end]))
            for value in found if isinstance(found, Iterable) and not isinstance(found, str) else [found]:
                if value is not None:
                    rows.append(row)
                    texts.append(("no", "yes")[value] if isinstance(value, bool) else str(value))
        codes, names = factorise(texts)
        return several(len(frame), np.array(rows, np.intp), Choices(*names).keys.take(codes), texts.__getitem__)

    _USERS.add(name)
    FEATURES[name] = Feature(name, f'has {name} "{{}}"', extract, multiple=True, quotes=True)
