"""The one error that users see, and help in wording it."""

from collections.abc import Iterable
from os import PathLike


class DialactError(ValueError):
    """A mistake in the user's files or options. The message names the place and the remedy."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None, column: int | None = None
    ) -> None:
        place = [str(path)] if path else []
        place += [f"{name} {number}" for name, number in (("line", line), ("column", column)) if number]
        super().__init__(f"{', '.join(place)}: {message}" if place else message)


def suggest(name: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' for the known name nearest to `name`, or nothing when none is near."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
