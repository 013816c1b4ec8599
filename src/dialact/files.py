"""Reading text from a file, and replacing a file without ever leaving half of one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dialact.errors import DialactError


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise DialactError(f"cannot be read: {error.strerror}. Check the path.", path) from error


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, in the given encoding or the one that chardet finds."""
    import chardet

    data = read_bytes(path)
    found = encoding or chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)["encoding"]
    try:
        return data.decode(found or "utf-8").removeprefix("\ufeff")
    except (UnicodeDecodeError, LookupError) as error:
        raise DialactError(f"is not text in {found or 'any known encoding'}. Save it as UTF-8.", path) from error


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends without an error."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise DialactError(f"cannot be written: {error.strerror or error}. Nothing was changed.", path) from error
    finally:
        draft.unlink(missing_ok=True)
