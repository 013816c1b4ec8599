"""Rules as English sentences."""

from collections.abc import Callable

from dialact.rules.printer import format_weight
from dialact.rules.syntax import AnyRule, Condition, Rule

Wording = Callable[[str, str | None], str]
"""Given a feature and a value, what an utterance is or does: 'starts with "so"'."""

_NEAR = {0: "this utterance", -1: "the previous utterance", 1: "the next utterance"}


def shown(text: str) -> str:
    """Users' text with control characters made visible, so that it cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _place(offset: int) -> str:
    return _NEAR.get(offset) or f"the utterance {abs(offset)} {'back' if offset < 0 else 'ahead'}"


def describe_condition(condition: Condition, wording: Wording) -> str:
    value = getattr(condition.value, "name", condition.value)
    return f"{' or '.join(map(_place, condition.offsets))} {wording(condition.feature, value)}"


def describe(rule: AnyRule, wording: Wording, max_weights: int | None = None) -> str:
    """With `max_weights`, only a weighted rule's largest weights are spelled out."""
    if isinstance(rule, Rule):
        action = f"change {'any act' if rule.source is None else rule.source} to {rule.target}"
    else:
        largest = sorted(rule.weights, key=lambda pair: -abs(pair[1]))[:max_weights]
        sides = (("favour", [w for w in largest if w[1] >= 0]), ("disfavour", [w for w in largest if w[1] < 0]))
        action = " and ".join(
            f"{verb} {', '.join(f'{act} ({format_weight(weight)})' for act, weight in weights)}"
            for verb, weights in sides
            if weights
        )
        if n_more := len(rule.weights) - len(largest):
            action += f", with {n_more} smaller weight{'s' * (n_more > 1)}"
    if not rule.conditions:
        return shown(f"Always {action}.")
    return shown(f"If {' and '.join(describe_condition(c, wording) for c in rule.conditions)}, {action}.")
