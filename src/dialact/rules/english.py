"""Rules as English sentences."""

from collections.abc import Callable, Sequence

from dialact.rules.printer import format_weight
from dialact.rules.syntax import AnyRule, Condition, Rule, Variable

Wording = Callable[[str, str | None], str]
"""Given a feature and a value, what an utterance is or does: 'starts with "so"'."""

_NEAR = {0: "this utterance", -1: "the previous utterance", 1: "the next utterance"}


def shown(text: str) -> str:
    """Users' text with control characters made visible, so that it cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _places(offsets: tuple[int, ...]) -> str:
    if (
        len(offsets) > 1
        and sorted(map(abs, offsets)) == list(range(1, len(offsets) + 1))
        and min(offsets) * max(offsets) > 0
    ):
        return f"one of the {'previous' if offsets[0] < 0 else 'next'} {len(offsets)} utterances"
    return " or ".join(_NEAR.get(at) or f"the utterance {abs(at)} {'back' if at < 0 else 'ahead'}" for at in offsets)


def describe_conditions(conditions: Sequence[Condition], wording: Wording) -> str:
    """Conditions on the same utterance share their subject."""
    by_place: dict[tuple[int, ...], list[str]] = {}
    for feature, value, offsets in conditions:
        by_place.setdefault(offsets, []).append(wording(feature, value.name if isinstance(value, Variable) else value))
    return " and ".join(f"{_places(offsets)} {' and '.join(dict.fromkeys(said))}" for offsets, said in by_place.items())


def _describe_weights(weights: Sequence[tuple[str, float]], limit: int | None) -> str:
    favoured = sorted((pair for pair in weights if pair[1] >= 0), key=lambda pair: -pair[1])
    disfavoured = sorted((pair for pair in weights if pair[1] < 0), key=lambda pair: pair[1])
    if limit is not None:
        disfavoured = disfavoured[: max(limit - len(favoured), limit // 2)]
        favoured = favoured[: limit - len(disfavoured)]
    said = " and ".join(
        f"{verb} {', '.join(f'{act} ({format_weight(weight)})' for act, weight in pairs)}"
        for verb, pairs in (("favour", favoured), ("disfavour", disfavoured))
        if pairs
    )
    n_more = len(weights) - len(favoured) - len(disfavoured)
    return f"{said}, with {n_more} more weight{'s' * (n_more > 1)}" if n_more else said


def describe(rule: AnyRule, wording: Wording, max_weights: int | None = None) -> str:
    """With `max_weights`, only a weighted rule's largest weights for and against are spelled out."""
    if isinstance(rule, Rule):
        action = f"change {'any act' if rule.source is None else rule.source} to {rule.target}"
    else:
        action = _describe_weights(rule.weights, max_weights)
    return shown(
        f"If {describe_conditions(rule.conditions, wording)}, {action}." if rule.conditions else f"Always {action}."
    )
