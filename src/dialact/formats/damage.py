"""What other libraries raise on a damaged file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dialact.errors import DialactError


@contextmanager
def blamed_on(path: Path, remedy: str = "Open it and save it again.") -> Iterator[None]:
    """Around a library's parsing. They raise errors of every kind, and those in Rust a panic, which is no Exception."""
    try:
        yield
    except BaseException as error:
        is_fault = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if not is_fault or isinstance(error, DialactError | MemoryError) or getattr(error, "errno", None):
            raise
        cause = str(error).partition("\n")[0]
        raise DialactError(f"is damaged, or no {path.suffix} file ({cause!r:.120}). {remedy}", path) from error
