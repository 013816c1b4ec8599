"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import fastexcel
import numpy as np
import polars as pl

from dialact.errors import DialactError, suggest
from dialact.files import read_bytes
from dialact.formats import names
from dialact.formats.cells import as_text
from dialact.formats.codes import Codes
from dialact.formats.damage import blamed_on
from dialact.formats.grid import TOP, Header, find_header, table_of
from dialact.formats.limits import check_size, open_archive
from dialact.formats.source import Source, listed
from dialact.options.reading import ReadOptions

MAX_ROWS = 1_048_576
MAX_CELL = 32_767
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]{0,200}(?<!/)>')
_FILLED_FAR_CELL = re.compile(_FILLED_CELL.pattern.replace(b"{1,3}", b"{2,3}"))


@dataclass(frozen=True)
class Layout:
    data: bytes
    sheet: str
    header: Header
    first_column: int
    """The number of the sheet's column that is the table's first, with A as 1."""


def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _may_be_wide(sheet: bytes) -> bool:
    """Whether a quote is followed by two capitals, as in a reference to a column past Z."""
    codes = np.frombuffer(sheet, np.uint8)
    is_capital = codes - np.uint8(ord("A")) < 26
    return bool(((codes[:-2] == ord('"')) & is_capital[1:-1] & is_capital[2:]).any())


def _check_extent(data: bytes, path: Path) -> None:
    """fastexcel holds a sheet as one rectangle, so a lone cell in the far corner would exhaust memory."""
    with open_archive(data, path) as archive:
        for name in archive.namelist():
            sheet = archive.read(name) if "worksheets/" in name and name.endswith(".xml") else b""
            if _may_be_wide(sheet) and (far := {letters for letters, _ in _FILLED_FAR_CELL.findall(sheet)}):
                n_rows = max(int(row) for _, row in _FILLED_CELL.findall(sheet))
                check_size(n_rows, max(column_number(letters.decode()) for letters in far), path)


def _sheets(data: bytes, path: Path, options: ReadOptions) -> tuple[list[Source], list[str]]:
    """The sheets that are not empty, and the names of the hidden ones."""
    book = fastexcel.read_excel(data)
    wanted = []
    for name in options.sheet:
        if (found := names.find(name, book.sheet_names)) is None:
            hint = suggest(name, book.sheet_names) or f" It has {listed(book.sheet_names)}."
            raise DialactError(f"has no sheet {name!r}.{hint}", path)
        wanted.append(found)
    sources, hidden = [], []
    can_rewrite = path.suffix.lower() in (".xlsx", ".xlsm")
    for name in dict.fromkeys(wanted or book.sheet_names):
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible != "visible":
            hidden.append(name)
        if sheet.width and sheet.height:
            grid = pl.DataFrame(sheet)
            header = find_header(grid.head(TOP).rows(), options)
            layout = Layout(data, name, header, sheet.selected_columns[0].absolute_index + 1)
            sources.append(table_of(grid, header, path, format="workbook" if can_rewrite else None, layout=layout))
    return sources, hidden


def read(path: Path, options: ReadOptions) -> list[Source]:
    data = read_bytes(path)
    with blamed_on(path):
        if path.suffix.lower() != ".xls":
            _check_extent(data, path)
        sources, hidden = _sheets(data, path, options)
    if len(sources) < 2:
        return sources
    chosen = sources
    if not options.sheet:
        shown = [source for source in sources if source.layout.sheet not in hidden] or sources
        chosen = _transcripts(shown, options) or shown
        if len(chosen) > 1 and not any(source.layout.header.score for source in chosen):
            raise DialactError(f"has the sheets {listed(s.layout.sheet for s in chosen)}. Choose with --sheet.", path)
    if left := [source.layout.sheet for source in sources if source not in chosen]:
        note = f"Passed over the sheet {listed(left)}. --sheet reads it."
        chosen[0] = replace(chosen[0], notes=(*chosen[0].notes, note))
    return [replace(source, sheet=source.layout.sheet) for source in chosen] if len(chosen) > 1 else chosen


def _transcripts(sources: list[Source], options: ReadOptions) -> list[Source]:
    """The sheets whose headers name the text and, where any does, the speaker. A codebook names no speaker."""

    def naming(role: str, among: list[Source]) -> list[Source]:
        given = options.named(role)
        return [
            source
            for source in among
            for columns in [source.table.columns]
            if (names.find(given[0], columns) if given else any(names.rank(c, role) is not None for c in columns))
        ]

    with_text = naming("text", sources) or [source for source in sources if source.layout.header.score]
    return naming("speaker", with_text) or with_text


def rewrite(parts: Sequence[Codes], file: BinaryIO) -> None:
    from dialact.formats.sheet_editing import add_columns

    add_columns(parts, file)


def write(table: pl.DataFrame, file: BinaryIO, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    from dialact.formats.markup import xml_text

    table = table.with_columns(as_text(table.select(~(pl.selectors.numeric() | pl.selectors.boolean()))).get_columns())
    is_long = any((column.str.len_chars() > MAX_CELL).any() for column in table if column.dtype == pl.String)
    if table.height >= MAX_ROWS or is_long:
        raise DialactError(
            f"a sheet holds {MAX_ROWS:,} rows and a cell {MAX_CELL:,} characters. Write CSV instead.", path
        )
    book = Workbook()
    sheet = book.active

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value if value == value else None
        # Typed as text, so that a leading = is no formula.
        typed = WriteOnlyCell(sheet, xml_text(value))
        typed.data_type = "s"
        return typed

    for row in (table.columns, *table.iter_rows()):
        sheet.append([cell(value) for value in row])
    book.save(file)
