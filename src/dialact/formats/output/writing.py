"""The ways out: the user's own files with codes added, or a table."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from dialact.corpus import Corpus
from dialact.errors import DialactError
from dialact.files import OutputError
from dialact.formats import registry
from dialact.formats.added import REVIEWED, as_joined, as_lists
from dialact.formats.codes import codes_by_source, one_table, with_codes
from dialact.formats.inputs import expand, is_earlier_output, is_within
from dialact.formats.source import Codes, Source
from dialact.outputs import Kind, check_replaceable, write_output

AnyPath = str | os.PathLike[str]


def refuse_overwrite(out: AnyPath, inputs: Iterable[AnyPath | None]) -> None:
    """Stop if `out` is one of the inputs, under any name, or a file that an input folder already holds."""
    out = Path(out)
    if not os.path.exists(out):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        return
    given = [path for path in expand(filter(None, inputs)) if os.path.exists(path)]  # noqa: PTH110
    is_read = out.is_file() and is_within(out, given) and out.suffix.lower() in registry.FORMATS
    if any(map(out.samefile, given)) or (is_read and not is_earlier_output(out)):
        raise DialactError("is also an input, and would be overwritten. Choose another name for the output.", out)


def is_folder(out: AnyPath) -> bool:
    """Whether the user means a folder: one that exists, or a new name with no extension."""
    path = Path(out)
    return path.is_dir() or (not path.suffix and not path.exists())


def check_table_name(out: Path) -> None:
    if out.suffix and out.suffix.lower() not in registry.TABLE_SUFFIXES:
        kinds = ", ".join(registry.TABLE_SUFFIXES)
        raise DialactError(f"this input cannot be written as {out.suffix}. End the name in one of {kinds}.", out)


def write_table(
    table: pl.DataFrame, out: AnyPath, *, force: bool = False, kind: Kind = "dialogues", spare: str | None = None
) -> None:
    """Write CSV, TSV, xlsx, Parquet, JSON or JSON Lines, by the extension. A spreadsheet runs none of the cells."""
    out = Path(out)
    check_table_name(out)
    with write_output(out, force=force, kind=kind, spare=spare) as file:
        writer = registry.TABLE_SUFFIXES[out.suffix.lower() or ".csv"].write
        assert writer
        writer(table, file, out)


def _keeps_name(name: str, is_split: bool) -> bool:
    """Units that were cut from a file's rows have no place in it, so they need a format that holds any table."""
    suffix = Path(name).suffix.lower()
    format = registry.FORMATS.get(suffix)
    return bool(format and suffix in (format.writes if is_split else f"{format.writes} {format.gives_back}").split())


def output_names(files: Mapping[Path, str], are_split: bool) -> dict[Path, str]:
    """Each input's name in a folder of output: its own, with .csv for a format that has no place for codes."""
    kept = {path: name for path, name in files.items() if _keeps_name(name, are_split) and not path.is_dir()}
    short = {path: kept.get(path) or Path(name).with_suffix(".csv").as_posix() for path, name in files.items()}
    uses = Counter(name.casefold() for name in short.values())
    return {
        path: name if path in kept or uses[name.casefold()] == 1 else f"{files[path]}.csv"
        for path, name in short.items()
    }


def gives_back(source: Source, out: Path) -> bool:
    """Whether `out` asks for the source's own format."""
    return bool(source.rewrite and source.path and source.path.suffix.lower() == out.suffix.lower())


def _is_json(out: Path) -> bool:
    return out.suffix.lower() in (".json", ".jsonl", ".ndjson")


def shaped_for(codes: Codes, out: Path) -> Codes:
    """Sets of codes are lists in JSON."""
    return replace(codes, added=as_lists(codes.added, codes.sets)) if codes.sets and _is_json(out) else codes


def _table_for(parts: Sequence[Codes], out: Path, name_files: bool) -> pl.DataFrame:
    return as_lists(one_table(parts, name_files), parts[0].sets if _is_json(out) else ())


def _write_file(parts: Sequence[Codes], out: Path, force: bool, kind: Kind, spare: str | None = None) -> None:
    """`parts` are from one file."""
    if (rewrite := parts[0].source.rewrite) and all(gives_back(part.source, out) for part in parts):
        with write_output(out, force=force, kind=kind, spare=spare) as file:
            rewrite([shaped_for(part, out) for part in parts], file)
    else:
        write_table(_table_for(parts, out, len(parts) > 1), out, force=force, kind=kind, spare=spare)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot be made a folder: {error.strerror}. Choose another output.", folder) from error


def names_in_folder(corpus: Corpus) -> dict[Path, str]:
    """The name that each of the corpus's files gets in a folder of output."""
    files = {source.path: source.name for source in corpus.sources if source.path}
    split = (source.path.name for source in corpus.sources if source.path and source.in_sentences)
    return output_names(files, any(_keeps_name(name, False) != _keeps_name(name, True) for name in split))


def write(
    corpus: Corpus, added: pl.DataFrame, out: AnyPath, *, force: bool = False, spare: str | None = None
) -> list[Path]:
    """Give the corpus's files back with the columns `added`, and return the paths written.

    A folder gets a file for each input. A name with the input's extension gets that file with all it held. Any other
    name gets one table. Only `force` replaces a person's work, and nothing replaces an input.
    """
    out = Path(out)
    files = {source.path: source.name for source in corpus.sources if source.path}
    refuse_overwrite(out, files)
    kind: Kind = "decisions" if REVIEWED in added.columns else "dialogues"
    if not is_folder(out) and (format := registry.FORMATS.get(out.suffix.lower())) and format.export:
        with write_output(out, force=force, kind=kind, spare=spare) as file:
            format.export(corpus, as_joined(added)[0], file)
        return [out]
    if not files or (len(files) > 1 and not is_folder(out)):
        parts = codes_by_source(corpus, added) if files else []
        write_table(
            _table_for(parts, out, True) if parts else with_codes(corpus, added),
            out,
            force=force,
            kind=kind,
            spare=spare,
        )
        return [out]
    by_file: dict[Path | None, list[Codes]] = {}
    for part in codes_by_source(corpus, added):
        by_file.setdefault(part.source.path, []).append(part)
    if not is_folder(out):
        _write_file(by_file[next(iter(files))], out, force, kind, spare)
        return [out]
    targets = {path: out / name for path, name in names_in_folder(corpus).items() if path in by_file}
    refuse_any_overwrite(targets.values(), files)
    for target in targets.values():
        check_replaceable(target, force=force, mark="".join(added.columns[:1]).encode(), kind=kind)
    for path, target in targets.items():
        make_folder(target.parent)
        _write_file(by_file[path], target, force, kind)
    return list(targets.values())


def refuse_any_overwrite(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """`refuse_overwrite` for many files at once."""
    taken = {path.resolve() for path in inputs}
    for target in targets:
        if target.resolve() in taken:
            refuse_overwrite(target, [target])
