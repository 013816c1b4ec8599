"""How to read users' files."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    dialogue: str | None = None
    """Column that names the dialogue. Without one, a file is one dialogue."""
    speaker: str | None = None
    """Column that names the speaker."""
    text: str | None = None
    """Column that holds the words."""
    act: tuple[str, ...] = ()
    """Column that holds the act. Repeat it for labels split by role; the first filled one wins."""
    encoding: str | None = None
    """Encoding of text files, when the detected one is wrong."""
