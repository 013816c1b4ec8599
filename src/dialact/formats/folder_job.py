"""Tagging many files into a folder, one at a time, so that an interrupted job can go on where it stopped."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from xxhash import xxh3_128

from dialact.errors import DialactError
from dialact.files import OutputError, atomic_write, open_bytes
from dialact.formats.reading import read_files
from dialact.formats.receipts import Receipt, add_receipt, receipts_in
from dialact.formats.source import Roles
from dialact.formats.stream import Tagger, open_stream
from dialact.formats.writing import make_folder, output_names, refuse_any_overwrite, write
from dialact.options.reading import ReadOptions


@dataclass(frozen=True)
class Task:
    path: Path
    name: str
    target: str
    """The output's path below the folder."""
    receipt: Receipt


@dataclass(frozen=True)
class Outcome:
    name: str
    was_done: bool = False
    """The output of an earlier run still holds."""
    fault: str | None = None
    notes: list[str] = field(default_factory=list)


def _hash(paths: Iterable[Path], seed: str = "") -> str:
    digest = xxh3_128(seed.encode(errors="replace"))
    for path in paths:
        with open_bytes(path) as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
    return digest.hexdigest()


def tag_file(path: Path, name: str, out: Path, options: ReadOptions, remembered: Roles, tagger: Tagger) -> list[str]:
    """Tag one input into one file, and return notes."""
    if stream := open_stream(path, out, options, remembered):
        with atomic_write(out) as file:
            return stream.write(tagger, file, out)
    corpus = read_files({path: name}, options, remembered)
    added, notices = tagger(corpus)
    write(corpus, added, out)
    return [*corpus.notes, *notices]


@dataclass(frozen=True)
class FolderJob:
    """Call it on each of its `tasks`, in any process that sees the same files."""

    folder: Path
    options: ReadOptions
    remembered: Roles
    tagger: Tagger
    recipe: str
    """Differs whenever the tagger could give another result: the model, its options and dialact's version."""

    def tasks(self, files: Mapping[Path, str]) -> list[Task]:
        targets = output_names(files, self.options.split == "sentences")
        refuse_any_overwrite((self.folder / target for target in targets.values()), files)
        make_folder(self.folder)
        receipts = receipts_in(self.folder)
        for target in targets.values():
            if target not in receipts and (self.folder / target).exists():
                raise OutputError(
                    "exists, and dialact did not write it. Move it, or choose another folder.", self.folder / target
                )
        return [
            Task(path.absolute(), name, targets[path], receipts.get(targets[path], Receipt()))
            for path, name in files.items()
        ]

    def _made_from(self, task: Task) -> str:
        inputs = sorted(path for path in task.path.rglob("*") if path.is_file()) if task.path.is_dir() else [task.path]
        siblings = sorted(task.path.parent.glob("dialogues_act*")) if task.path.name.startswith("dialogues") else []
        settings = replace(self.options, skip_damaged=False)
        label_map = [Path(settings.label_map)] if settings.label_map else []
        return _hash([*inputs, *siblings, *label_map], f"{self.recipe} {settings} {task.name}")

    def __call__(self, task: Task) -> Outcome:
        out = self.folder / task.target
        try:
            made_from = self._made_from(task)
            if task.receipt.made and out.is_file():
                is_edited = _hash([out]) != task.receipt.made
                if task.receipt.made_from == made_from:
                    return Outcome(task.name, True, notes=["Kept the output, which someone has edited."] * is_edited)
                if is_edited:
                    raise OutputError("is out of date, but someone has edited it. Move or delete it.", out)
            add_receipt(self.folder, task.target, Receipt())
            make_folder(out.parent)
            notes = tag_file(task.path, task.name, out, self.options, self.remembered, self.tagger)
        except OutputError:
            raise
        except DialactError as fault:
            # The input is unreadable, so an unedited output holds codes for other content.
            if out.is_file() and _hash([out]) == task.receipt.made:
                out.unlink()
            return Outcome(task.name, fault=str(fault))
        add_receipt(self.folder, task.target, Receipt(made_from, _hash([out])))
        return Outcome(task.name, notes=notes)
