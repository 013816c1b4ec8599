"""Numbers as every view prints them. A figure that is not defined is a dash."""


def percent(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.1%}"


def points(value: float) -> str:
    """A difference between two shares, in percentage points."""
    return f"{100 * value:+.1f}"


def decimal(value: float | None, places: int = 3) -> str:
    return "-" if value is None else f"{value:.{places}f}"


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else decimal(value)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
