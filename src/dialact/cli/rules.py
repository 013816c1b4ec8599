"""`dialact rules`."""

from pathlib import Path


def rules(model: Path | None = None, /) -> None:
    """List a model's rules, each with its English reading.

    Parameters
    ----------
    model
        Model file. Default: the built-in model.
    """
    from dialact import load
    from dialact.rules import format_line

    loaded = load(model)
    for number, rule in enumerate(loaded.rules, 1):
        print(f"% {number}. {loaded.describe(rule)}\n{format_line(rule)}")
