"""From documents with coded spans to one table, with a row for each coder of each utterance."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from dialact.corpus import JOIN, NO_CODE
from dialact.errors import DialactError
from dialact.formats.added import is_added
from dialact.formats.cells import distinct_names
from dialact.formats.limits import MAX_CELLS, check_size
from dialact.formats.readers.projects.cutting import Unit
from dialact.formats.source import SPOKEN_ROLES, Roles, Source, counted, listed
from dialact.options.reading import ReadOptions
from dialact.sentences import SENTENCE_ENDS

ACT, OR_NONE = "act", "_or_none"
ROLES: Roles = {**SPOKEN_ROLES, "coder": ("coder",), "utterance": ("unit_id",)}
MAX_CODINGS = MAX_CELLS // 20
_TAKEN = {*ROLES, "unit_id", "act_or_none", "case", "sets", "source_codes", "source_file"}
_SLIP = 12
"""A span that reaches fewer characters than this into a neighbour, and takes in no sentence, is a slip of the mouse."""
_MOST_CODER_COLUMNS = 12


class Mark(NamedTuple):
    """A code that someone gave to a span."""

    coder: str
    code: str
    begin: int
    stop: int
    columns: tuple[str, ...] = (ACT,)
    """Those in which it counts."""


@dataclass
class Document:
    units: list[Unit]
    marks: list[Mark] = field(default_factory=list)
    cells: Mapping[str, str | None] = field(default_factory=dict)
    """What holds for all its utterances."""
    unit_cells: dict[int, dict[str, Any]] = field(default_factory=dict)
    coders: Iterable[str] = ()
    """Those who went through it, even if they gave no code."""


def code_name(name: object) -> str:
    """A semicolon would part the name into two codes."""
    return " ".join(str(name).replace(";", ",").split()) or "unnamed"


def column_name(name: str) -> str:
    """The user's name for a variable or a group of codes, unless it is that of one of dialact's columns."""
    return f"{name} (project)" if name.casefold() in _TAKEN or is_added(name) else name


class Coverage:
    """Which of a document's units a span covers."""

    def __init__(self, units: Sequence[Unit]) -> None:
        self.begins, self.stops = [unit.begin for unit in units], [unit.stop for unit in units]
        self.texts = [unit.text for unit in units]

    def _is_slip(self, number: int, n_covered: int, is_at_end: bool) -> bool:
        if n_covered >= min(_SLIP, (self.stops[number] - self.begins[number]) / 2):
            return False
        text = self.texts[number]
        before = text[-n_covered - _SLIP : -n_covered] if is_at_end else text[:n_covered]
        return not before.rstrip().endswith(SENTENCE_ENDS)

    def is_small_part(self, begin: int, stop: int) -> bool:
        covered = self(begin, stop)
        return len(covered) > 0 and 2 * (stop - begin) < self.stops[covered[-1]] - self.begins[covered[0]]

    def __call__(self, begin: int, stop: int) -> range:
        first, last = bisect_right(self.stops, begin), bisect_left(self.begins, stop) - 1
        if first > last or begin >= stop:
            return range(0)
        if first == last:
            return range(first, first + 1)
        shares = {i: min(stop, self.stops[i]) - max(begin, self.begins[i]) for i in (first, last)}
        slips = {i for i, n in shares.items() if self._is_slip(i, n, is_at_end=begin > self.begins[i])}
        if len(slips) > last - first:
            slips.remove(max(shares, key=shares.__getitem__))
        return range(first + (first in slips), last + 1 - (last in slips))


def check_codings(n_codings: int, path: Path) -> None:
    """A few long spans can give any number of codes to utterances."""
    if n_codings > MAX_CODINGS:
        raise DialactError(f"gives more than the limit of {MAX_CODINGS:,} codes. Split it into several files.", path)


def each_once(ranges: Iterable[range]) -> Iterator[range]:
    done = 0
    for covered in sorted(ranges, key=lambda covered: covered.start):
        yield range(max(done, covered.start), covered.stop)
        done = max(done, covered.stop)


def _label(codes: Iterable[str]) -> str | None:
    return JOIN.join(sorted(set(codes) - {NO_CODE}) or codes) or None


class _Table:
    """Columns that grow a row at a time."""

    def __init__(self, path: Path) -> None:
        self.path, self.height, self.columns = path, 0, dict[str, list[Any]]()

    def add(self, row: Mapping[str, Any]) -> None:
        for name, cell in row.items():
            column = self.columns.setdefault(name, [])
            column += [None] * (self.height - len(column))
            column.append(cell)
        self.height += 1
        check_size(self.height, len(self.columns), self.path)

    def frame(self, numbers: Sequence[str]) -> pl.DataFrame:
        try:
            return pl.DataFrame(
                pl.Series(name, [*cells, *[None] * (self.height - len(cells))], pl.Float64 if is_number else pl.String)
                for name, (key, cells) in zip(distinct_names(list(self.columns)), self.columns.items())
                for is_number in [key in numbers]
            )
        except (UnicodeError, TypeError) as error:
            raise DialactError("has half of a \\u escape pair, which is no character. Remove it.", self.path) from error


def _given(document: Document, path: Path, room: int) -> tuple[dict[tuple[int, str], dict[str, list[str]]], int, int]:
    """Each unit's codes by coder and column; how many they are; and how many marks lie on no unit."""
    coverage, ranges = Coverage(document.units), defaultdict(list)
    for mark in document.marks:
        ranges[mark.coder, mark.code, mark.columns].append(coverage(mark.begin, mark.stop))
    merged = {key: list(each_once(found)) for key, found in ranges.items()}
    check_codings(
        MAX_CODINGS - room + (size := sum(len(covered) for found in merged.values() for covered in found)), path
    )
    given: dict[tuple[int, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (coder, code, columns), found in merged.items():
        for number in (number for covered in found for number in covered):
            for column in columns:
                given[number, coder][column].append(code)
    return dict(given), size, sum(not covered for found in ranges.values() for covered in found)


class Coded(NamedTuple):
    source: Source
    places: list[tuple[int, int]]
    """For each row, its document and its unit there."""


def tabulate(documents: Sequence[Document], path: Path, options: ReadOptions, *, are_dialogues: bool = True) -> Coded:
    """If the documents are no dialogues but one utterance each, their cells hold the text, and roles are guessed."""
    marks = [mark for document in documents for mark in document.marks]
    coders = sorted({mark.coder for mark in marks})
    schemes = sorted(dict.fromkeys(name for mark in marks for name in mark.columns), key=ACT.__ne__)
    asked = {name.casefold() for name in options.act}
    taken = {name.casefold() for name in (*schemes, *ROLES, "dialogue", "unit_id")}
    own = [name for name in coders if name.casefold() not in taken and ACT in schemes]
    own = [name for name in own if 1 < len(coders) <= _MOST_CODER_COLUMNS or {name.casefold()} & asked]
    total = [name for name in (*schemes, *own) if name == ACT or f"{name}{OR_NONE}".casefold() in asked]
    is_timed = {key: any(getattr(u, key) is not None for d in documents for u in d.units) for key in ("start", "end")}
    spoken = ["speaker", "text", *(key for key in is_timed if is_timed[key])] if are_dialogues else []
    table, places, room = _Table(path), list[tuple[int, int]](), MAX_CODINGS
    n_units = n_lost = n_bare = n_partly = 0
    for d, document in enumerate(documents):
        given, size, n_outside = _given(document, path, room)
        present = sorted({mark.coder for mark in document.marks}.union(set(document.coders).intersection(coders)))
        room, n_lost = room - max(size, len(present) * len(document.units)), n_lost + n_outside
        check_codings(MAX_CODINGS - room, path)
        for u, unit in enumerate(document.units):
            n_units += 1
            codes = {coder: given.get((u, coder), {}) for coder in present}
            n_coding = sum(ACT in found for found in codes.values())
            n_bare, n_partly = n_bare + (bool(present) and not n_coding), n_partly + (0 < n_coding < len(present))
            first = {"dialogue": document.cells["dialogue"]} if are_dialogues else document.cells
            first = {**first, **{key: getattr(unit, key) for key in spoken}}
            for coder in present or [""]:
                row = {**first, **({"unit_id": str(n_units), "coder": coder or None} if len(coders) > 1 else {})}
                row |= {name: _label(codes.get(coder, {}).get(name, ())) for name in schemes}
                row |= {name: _label(codes.get(name, {}).get(ACT, ())) for name in own}
                for name in total:
                    row[name + OR_NONE] = row[name] or (NO_CODE if (name if name in own else coder) in codes else None)
                rest = {**(document.cells if are_dialogues else {}), **document.unit_cells.get(u, {})}
                table.add(row | {name: cell for name, cell in rest.items() if name not in row})
                places.append((d, u))

    notes = []
    if n_lost:
        notes.append(f"Left out {counted(n_lost, 'coding')} on text in no utterance, such as a title or a name.")
    coverages = ((Coverage(document.units), document.marks) for document in documents if are_dialogues)
    n_small = sum(coverage.is_small_part(mark.begin, mark.stop) for coverage, found in coverages for mark in found)
    if n_small and options.split != "sentences":
        notes.append(
            f"Of {counted(len(marks), 'coding')}, {n_small:,} cover less than half of the utterance that gets their "
            "code. --split sentences gives it only to the sentences that they cover."
        )
    if (n_bare or n_partly) and ACT in schemes and not asked:
        partly = f", and {n_partly:,} from only some of their coders" if n_partly else ""
        notes.append(
            f"In coded texts, {counted(n_bare, 'utterance')} got no code{partly}. That is read as not coded yet. "
            f"If it means that no code applies, give --act {ACT}{OR_NONE}."
        )
    if len(coders) > 1:
        notes.append(f"The coders are {listed(coders)}." + " --act NAME reads the codes of one." * bool(own))
    if len(schemes) > 1 + are_dialogues * (ACT in schemes) and not asked and (are_dialogues or schemes[2:]):
        notes.append(f"The codes fall under {listed(name for name in schemes if name != ACT)}. --act NAME reads one.")
    frame = table.frame(spoken[2:])
    frame = frame if n_bare or n_partly or asked else frame.drop(ACT + OR_NONE, strict=False)
    names = tuple(dict.fromkeys(mark.code for mark in marks))
    return Coded(
        Source(frame, path, roles=ROLES if are_dialogues else None, notes=tuple(notes), code_names=names), places
    )
