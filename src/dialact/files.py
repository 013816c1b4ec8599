"""Reading text from a file, and replacing a file without ever leaving half of one."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dialact.errors import DialactError

_OPEN_FILES = Path("/proc/self/fd")


class OutputError(DialactError):
    """The fault lies with the place of output, and not with any input."""


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise DialactError(f"cannot be read: {error.strerror}. Check the path.", path) from error


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read()


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    """The text of the file `path`, in the given encoding or the one that chardet finds in all of it."""
    if not encoding:
        import chardet

        era = chardet.EncodingEra.MODERN_WEB
        encoding = chardet.detect(data, encoding_era=era, prefer_superset=True, max_bytes=len(data) + 1)["encoding"]
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        problem = f"is not text in {encoding or 'any known encoding'}. Save it as UTF-8, or give --encoding."
        raise DialactError(problem, path) from error


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(read_bytes(path), path, encoding)


def _nameless_file(folder: Path) -> BinaryIO | None:
    """A new file that vanishes with the process unless it is given a name. Linux has these."""
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _give_name(file: BinaryIO, name: Path) -> None:
    # Only with a folder's descriptor does Python call linkat, which can follow the link to an open file.
    folder = os.open(_OPEN_FILES, os.O_RDONLY)
    try:
        os.link(str(file.fileno()), name, src_dir_fd=folder, follow_symlinks=True)
    finally:
        os.close(folder)


@contextmanager
def _replacement(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".dialact-{os.urandom(6).hex()}.tmp")
    nameless = _nameless_file(target.parent)
    try:
        with nameless or draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, _OPEN_FILES / str(file.fileno()) if nameless else draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless and not target.exists():
                _give_name(file, target)
                return
            if nameless:
                _give_name(file, draft)
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends without an error."""
    try:
        # A device or a pipe, such as /dev/null, must be written to and not replaced.
        is_stream = path.exists() and not stat.S_ISREG(path.stat().st_mode)
        with path.open("wb") if is_stream else _replacement(path.resolve()) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot be written: {error.strerror or error}. Nothing was changed.", path) from error
