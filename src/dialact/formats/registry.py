"""What a format is, and which one reads which file. Each module in `readers/*/` registers its own."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from typing import Any, BinaryIO, Literal

import polars as pl

from dialact.corpus import Corpus
from dialact.errors import DialactError
from dialact.files import noting_encodings, read_text
from dialact.formats import readers
from dialact.formats.source import Source
from dialact.memory import without_collecting
from dialact.options.reading import ReadOptions


@dataclass(frozen=True)
class Format:
    """How to recognise, read, give back, write and stream one kind of file. Extensions are parted by spaces."""

    name: str
    suffixes: str = ""
    parse: Callable[[str, Path, ReadOptions], list[Source]] | None = None
    """Reads decoded text. A format that needs the bytes, or is a folder, has `read` instead."""
    read: Callable[[Path, ReadOptions], list[Source]] | None = None
    opening: str = ""
    """A pattern that is a sure sign of the format near the start of a text file."""
    fits: Callable[[list[str]], bool] | None = None
    """Whether a text file's first lines have the format's shape. Asked if there is no sure sign and no header."""
    from_json: Callable[[Any, Path, ReadOptions], list[Source] | None] | None = None
    """Reads the one value in a JSON file or the list of its values, or gives None if that is in another format."""
    holds: tuple[str, ...] = ()
    """The names that show a folder to be one corpus in this format."""
    gives_back: str = ""
    """The extensions that files keep in a folder of output, as do those in `writes`. Sources need a `rewrite`."""
    writes: str = ""
    write: Callable[[pl.DataFrame, BinaryIO, Path], None] | None = None
    """Writes any table as a new file, with one of the extensions in `writes`."""
    export: Callable[[Corpus, pl.DataFrame, BinaryIO], None] | None = None
    """Writes any corpus with its added columns, in a format that holds dialogues and no tables."""
    if_named: str = ""
    """Extensions that are read when the user names the file, and are passed over in a folder."""
    streams: str = ""
    blocks: Callable[[Path, ReadOptions, int], Iterator[Source]] | None = None
    """Reads a file with one of the extensions in `streams`, in pieces of about so many bytes."""
    takes: tuple[Literal["encoding", "sheet", "tier", "pattern"], ...] = ("encoding",)
    plural: str = ""
    """What to call such files, when `--sheet`, `--tier` or `--pattern` is refused for others."""
    rank: int = 100
    """Formats are listed and tried by rank, and then by name."""


_REGISTERED: dict[str, Format] = {}


def register(format: Format) -> None:
    _REGISTERED[format.name] = format


@cache
def all_formats() -> list[Format]:
    """This imports every reader, so a reader imports a heavy library only within its functions."""
    for module in walk_packages(readers.__path__, f"{readers.__name__}."):
        import_module(module.name)
    return sorted(_REGISTERED.values(), key=lambda format: (format.rank, format.name))


class _BySuffix(Mapping[str, Format]):
    """An extension belongs to one format, so a loaded format answers for its own without the rest being loaded."""

    def __init__(self, suffixes: Callable[[Format], str]) -> None:
        self._suffixes = suffixes

    def __getitem__(self, suffix: str) -> Format:
        for formats in (_REGISTERED.copy().values, all_formats):
            for format in formats():
                if suffix in self._suffixes(format).split():
                    return format
        raise KeyError(suffix)

    def __iter__(self) -> Iterator[str]:
        return (suffix for format in all_formats() for suffix in self._suffixes(format).split())

    def __len__(self) -> int:
        return sum(1 for _ in self)


FORMATS = _BySuffix(lambda format: format.suffixes)
TABLE_SUFFIXES = _BySuffix(lambda format: format.writes)
_IF_NAMED = _BySuffix(lambda format: format.if_named)


def folder_format(folder: Path) -> Format | None:
    return next((f for f in all_formats() if f.holds and all((folder / name).exists() for name in f.holds)), None)


def find(path: Path) -> Format:
    """A file with an unknown extension is judged by its content, as plain text is."""
    suffix = path.suffix.lower()
    return (folder_format(path) if path.is_dir() else FORMATS.get(suffix) or _IF_NAMED.get(suffix)) or FORMATS[".txt"]


def format_of(path: Path) -> str:
    return find(path).name


def read_file(path: Path, options: ReadOptions) -> list[Source]:
    format = find(path := Path(path))
    with noting_encodings() as encodings, without_collecting():
        if format.read:
            sources = format.read(path, options)
        else:
            assert format.parse
            sources = format.parse(read_text(path, options.encoding), path, options)
    if not (sources := [source for source in sources if source.table.height]):
        raise DialactError("has no utterances. Check that it is the right file.", path)
    notes = [f"Read as {name}. If letters look wrong, give --encoding." for name in dict.fromkeys(encodings.values())]
    return [replace(sources[0], notes=(*notes, *sources[0].notes)), *sources[1:]]
