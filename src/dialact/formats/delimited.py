"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from io import BytesIO, StringIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from dialact.corpus import Ints
from dialact.errors import DialactError
from dialact.files import decode, open_bytes, read_bytes
from dialact.formats import formulas
from dialact.formats.cells import as_text
from dialact.formats.codes import Codes
from dialact.formats.grid import TOP, Header, find_header, grid_of, name_score, table_of
from dialact.formats.limits import MAX_COLUMNS, MAX_UTTERANCE, TOO_LONG, check_size
from dialact.formats.source import Source, without_fence
from dialact.options.reading import ReadOptions

_BOM = "\ufeff"
_SAMPLE = 16_384
_PIECE = 1 << 17
_STRAY_QUOTE = (
    'a quote (") opens a cell and does not close it. Remove it, or put the cell in quotes and double it ("").'
)


@dataclass(frozen=True)
class Layout:
    separator: str = ","
    line_end: str = "\n"
    has_bom: bool = False
    is_spaced: bool = False
    """A space follows each separator."""
    header: Header | None = None
    """None in the later blocks of a streamed file."""
    above: tuple[tuple[str | None, ...], ...] = ()
    blanks: tuple[int, ...] = ()
    """For each empty row within the table, the number of filled rows before it."""


def _layout(sample: str, path: Path, options: ReadOptions) -> Layout:
    """The separator is the one that gives familiar column names, or else the most rows of equal width."""
    lines = re.split(r"\r\n?|\n", sample.removeprefix(_BOM), maxsplit=TOP)[:TOP]

    def merit(separator: str) -> tuple[int, int]:
        try:
            rows = [row for row in csv.reader(lines, delimiter=separator) if len(row) > 1]
        except csv.Error:
            return 0, 0
        widths = Counter(map(len, rows)).most_common(1)
        return max((name_score(row, options) for row in rows[:10]), default=0), widths[0][1] if widths else 0

    usual = "\t" if path.suffix.lower() in (".tsv", ".tab") else ","
    if declared := re.fullmatch(r"sep=([,;\t|])\s*", lines[0]):
        separator = declared[1]
    elif name_score(lines[0].split(usual), options) >= 3:
        separator = usual
    else:
        separator = max((usual, *(other for other in ",;\t|" if other in sample)), key=merit)
    first = next((line for line in lines if separator in line), "")
    is_spaced = first.count(f"{separator} ") == first.count(separator) > 0
    return Layout(separator, "\r\n" if "\r\n" in sample else "\n", sample.startswith(_BOM), is_spaced)


def _swallows_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a quoted cell looks like whole rows, as when one stray quote is closed by another."""
    lines = cell.splitlines()
    if len(lines) < 2 or width < 2:
        return False
    # In prose a space follows a comma. Between cells it does not.
    counts = [line.count(separator) - line.count(f"{separator} ") for line in lines]
    return counts[0] + counts[-1] >= width - 1 and counts[-1] > 0 and all(n >= width - 1 for n in counts[1:-1] if n)


def _opened(data: bytes | Path) -> AbstractContextManager[BinaryIO]:
    return open_bytes(data) if isinstance(data, Path) else BytesIO(data)


def _plain_grid(data: bytes | Path, layout: Layout) -> pl.DataFrame | None:
    """The cells of regular UTF-8, at polars's speed. None for anything else."""
    with _opened(data) as file, ThreadPoolExecutor(1) as beside:
        top = file.read(_SAMPLE)
        is_too_wide = top.partition(b"\n")[0].count(layout.separator.encode()) > MAX_COLUMNS
        if layout.is_spaced or is_too_wide or re.search(rb"\0|\r[^\n]|```", top[:1024]):
            return None
        file.seek(0)
        quoting = beside.submit(_quoting, file, layout.separator)
        origin = data.absolute() if isinstance(data, Path) else data
        try:
            grid = pl.read_csv(origin, has_header=False, infer_schema=False, separator=layout.separator, glob=False)
        except (pl.exceptions.PolarsError, OSError, UnicodeError):
            return None
        has_text_after_quote, n_lines = quoting.result()
    # polars drops the quotes of "so" and "so".
    if has_text_after_quote:
        return None
    # It also takes two stray quotes for one pair.
    columns = grid.get_columns() if n_lines != grid.height else []
    cells = (cell for column in columns for cell in column.filter(column.str.contains("\n", literal=True)))
    return None if any(_swallows_rows(cell, layout.separator, grid.width) for cell in cells) else grid


def _quoting(file: BinaryIO, separator: str) -> tuple[bool, int]:
    """Whether text follows a closing quote, and the number of lines."""
    n_quotes = n_lines = 0
    # Whole lines, in pieces that fit the processor's cache.
    while piece := file.read(_PIECE) + file.readline():
        codes = np.frombuffer(piece, np.uint8)
        n_lines += int(np.count_nonzero(codes == ord("\n"))) + (not piece.endswith(b"\n"))
        if b'"' in piece:
            quotes = np.flatnonzero(codes == ord('"'))
            after_closing = codes.take(quotes[1 - n_quotes % 2 :: 2] + 1, mode="clip")
            if after_closing.tobytes().translate(None, f'{separator}"\r\n'.encode()):
                return True, n_lines
            n_quotes += len(quotes)
    return False, n_lines


def _records(text: str, layout: Layout, path: Path, quoted: bool) -> tuple[list[list[str]], Ints]:
    """The rows and the line where each begins."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_UTTERANCE))
    reader = csv.reader(
        StringIO(text, newline=""),
        delimiter=layout.separator,
        skipinitialspace=layout.is_spaced,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
    )
    rows, lines = [], [1]
    try:
        for row in reader:
            if reader.line_num > lines[-1] and any(_swallows_rows(c, layout.separator, len(row)) for c in row):
                raise DialactError(_STRAY_QUOTE, path, lines[-1])
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        is_long = "limit" in str(error) and reader.line_num == lines[-1]
        raise DialactError(TOO_LONG if is_long else _STRAY_QUOTE, path, lines[-1]) from error
    return rows, np.array(lines[:-1], np.int64)


def _careful_grid(text: str, layout: Layout, path: Path) -> tuple[pl.DataFrame, Ints]:
    """The cells of any file with one reading, and otherwise the line at fault."""
    try:
        rows, lines = _records(text, layout, path, quoted=True)
    except DialactError:
        # Many programs write TSV with no quoting at all. Equal rows prove it.
        if layout.separator != "\t":
            raise
        rows, lines = _records(text, layout, path, quoted=False)
        if len({len(row) for row in rows if row}) > 1:
            raise
    width = max(map(len, rows[:TOP]), default=0) or max(map(len, rows), default=0)
    check_size(len(rows), width, path)
    for row, line in zip(rows, lines):
        if any(row[width:]):
            raise _too_wide(width, layout, path, line)
    return grid_of([row[:width] for row in rows]), lines


def _too_wide(width: int, layout: Layout, path: Path, line: int) -> DialactError:
    problem = f"has more cells than the table's {width}. Put text that holds {layout.separator!r} in quotes."
    return DialactError(problem, path, int(line))


def _check_width(grid: pl.DataFrame, lines: Ints, header_line: str, header: Header, layout: Layout, path: Path) -> None:
    """A row wider than the header has a separator in its text, which moves every later cell."""
    width = max(header_line.count(layout.separator) + 1, *(i + 1 for i, c in enumerate(header.cells or "x") if c), 1)
    for column in grid.slice(header.first_data_row).get_columns()[width:]:
        if len(extra := column.is_not_null().arg_true()):
            raise _too_wide(width, layout, path, lines[header.first_data_row + extra[0]])


def _source(grid: pl.DataFrame, header: Header, layout: Layout, path: Path, lines: Ints | None) -> Source:
    source = table_of(grid, header, path, lines, format="delimited")
    blanks: tuple[int, ...] = ()
    if source.lines is not None and source.table.height < grid.height - header.first_data_row:
        every = (np.arange(1, grid.height + 1) if lines is None else lines)[header.first_data_row :]
        blanks = tuple(source.lines.searchsorted(np.setdiff1d(every, source.lines)).tolist())
    above = tuple(grid.head(header.row).rows()) if header.row else ()
    return replace(source, layout=replace(layout, header=header, above=above, blanks=blanks))


def parse(data: bytes | Path, path: Path, options: ReadOptions) -> Source:
    """`data` is the file's content, or the file itself, which polars maps into memory without a copy."""
    with _opened(data) as file:
        layout = _layout(file.read(_SAMPLE).decode(errors="replace"), path, options)
    if not options.encoding and (grid := _plain_grid(data, layout)) is not None:
        grid = formulas.unescape(grid)
        return _source(grid, find_header(grid.head(TOP).rows(), options), layout, path, None)
    data = read_bytes(data) if isinstance(data, Path) else data
    text = decode(data, path, options.encoding)
    # Excel needs the mark to open UTF-8, which a file in another encoding becomes.
    has_bom = text.encode(errors="replace") != data
    text = without_fence(text)
    layout = replace(_layout(text[:_SAMPLE], path, options), has_bom=has_bom)
    grid, lines = _careful_grid(text, layout, path)
    grid = formulas.unescape(grid)
    header = find_header(grid.head(TOP).rows(), options)
    if header.cells is not None:
        header_line = next(islice(StringIO(text, newline=""), lines[header.row] - 1, None))
        _check_width(grid, lines, header_line, header, layout, path)
    return _source(grid, header, layout, path, lines)


def read(path: Path, options: ReadOptions) -> list[Source]:
    return [parse(path if path.is_file() else read_bytes(path), path, options)]


def blocks(path: Path, options: ReadOptions, size: int) -> Iterator[Source]:
    """A UTF-8 file in pieces of about `size` bytes. Only the first piece has the header."""
    first, n_lines = None, 0
    with open_bytes(path) as file:
        while data := file.read(size) + file.readline():
            # An odd number of quotes means that the last line end lies within a cell.
            if data.count(b'"') % 2:
                data += _rest_of_cell(file)
            if first is None:
                data.decode()
                yield (first := parse(data, path, options))
            else:
                grid, lines = _plain_grid(data, first.layout), None
                if grid is None:
                    grid, lines = _careful_grid(data.decode(), first.layout, path)
                if grid.width > first.table.width:
                    raise DialactError("has a row with more cells than the header.", path)
                gaps = (pl.lit(None, pl.String).alias(f"gap {i}") for i in range(grid.width, first.table.width))
                block = _source(formulas.unescape(grid.with_columns(gaps)), Header(0, None), first.layout, path, lines)
                block.table.columns = first.table.columns
                assert block.lines is not None
                yield replace(block, layout=replace(block.layout, header=None), lines=block.lines + n_lines, notes=())
            n_lines += data.count(b"\n")


def _rest_of_cell(file: BinaryIO) -> bytes:
    rest = bytearray()
    for line in file:
        rest += line
        if line.count(b'"') % 2 or len(rest) > MAX_UTTERANCE:
            break
    return bytes(rest)


def _rows_text(table: pl.DataFrame, layout: Layout) -> str:
    numbers = [name for name, dtype in table.schema.items() if dtype.is_numeric()]
    cells = table.with_columns(as_text(table.drop(numbers)).get_columns())
    return formulas.escape(cells).write_csv(
        include_header=False, separator=layout.separator, line_terminator=layout.line_end
    )


def _row_text(cells: Sequence[str | None], layout: Layout) -> str:
    row = pl.DataFrame({str(i): pl.Series([cell or None], dtype=pl.String) for i, cell in enumerate(cells)})
    return _rows_text(row, layout)


def csv_text(table: pl.DataFrame, separator: str = ",", *, header: bool = True) -> str:
    """The table as CSV in which a spreadsheet runs no cell."""
    layout = Layout(separator)
    return (_row_text(table.columns, layout) if header else "") + _rows_text(table, layout)


def write(table: pl.DataFrame, file: BinaryIO, path: Path) -> None:
    file.write(csv_text(table, "\t" if path.suffix.lower() in (".tsv", ".tab") else ",").encode())


def rewrite(parts: Sequence[Codes], file: BinaryIO) -> None:
    (codes,) = parts
    layout, table = codes.source.layout, codes.table()
    if layout.header:
        written = dict(zip(codes.source.table.columns, layout.header.cells or ()))
        # Excel's "sep=;" line must keep its single separator.
        above = [row[:2] if row[0] == "sep=" else row for row in layout.above]
        rows = [*above, [written.get(name, name) for name in table.columns]]
        text = "".join(_row_text(row, layout) for row in rows)
        file.write((_BOM * layout.has_bom + text).encode())
    if layout.blanks:
        rows_or_gaps = np.insert(np.arange(table.height, dtype=float), layout.blanks, np.nan)
        table = table.select(pl.all().gather(pl.Series(rows_or_gaps, nan_to_null=True).cast(pl.UInt32)))
    file.write(_rows_text(table, layout).encode())
