"""Adding columns to a workbook by editing its sheets' XML.

Loading and saving with openpyxl would lose charts, images and the stored results of formulas. Here every other part
of the file stays as it was.
"""

import posixpath
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

from dialact.formats.codes import Codes
from dialact.formats.damage import blamed_on
from dialact.formats.limits import open_archive
from dialact.formats.markup import parse_xml, xml_text
from dialact.formats.workbook import column_number


def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number else ""


def _sheet_parts(archive: ZipFile, path: Path) -> dict[str, str]:
    """Each sheet's part of the archive, by the sheet's name."""
    links = parse_xml(archive.read("xl/_rels/workbook.xml.rels"), path)
    targets = {link.get("Id"): posixpath.normpath(posixpath.join("/xl", link.get("Target", ""))) for link in links}
    return {
        sheet.get("name"): targets[value].lstrip("/")
        for sheet in parse_xml(archive.read("xl/workbook.xml"), path).iter("{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _cells_by_column(row: Any, number: int) -> dict[int, Any]:
    cells, column = {}, 0
    for cell in row.iterchildren("{*}c"):
        column = column_number(cell.get("r").rstrip("0123456789")) if cell.get("r") else column + 1
        cell.set("r", f"{_letters(column)}{number}")
        cells[column] = cell
    return cells


def _put(row: Any, number: int, values: Mapping[int, Any], style_from: int | None) -> None:
    """Set some of a row's cells. A cell keeps its format, and a new one takes that of the column `style_from`."""
    cells, space = _cells_by_column(row, number), row.tag.removesuffix("row")
    row.attrib.pop("spans", None)
    for column, value in values.items():
        if (cell := cells.get(column)) is None:
            if value is None:
                continue
            cell = row.makeelement(f"{space}c", r=f"{_letters(column)}{number}")
            row.insert(sum(other < column for other in cells), cell)
            cells[column] = cell
            if style_from in cells and (style := cells[style_from].get("s")):
                cell.set("s", style)
        del cell[:]
        cell.attrib.pop("t", None)
        if isinstance(value, int | float):
            etree.SubElement(cell, f"{space}v").text = repr(value + 0)
        elif value is not None:
            cell.set("t", "inlineStr")
            etree.SubElement(etree.SubElement(cell, f"{space}is"), f"{space}t").text = xml_text(str(value))


def _edit(sheet: Any, codes: Codes) -> None:
    source, layout = codes.source, codes.source.layout
    assert source.lines is not None
    rows, number = {}, 0
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        rows[number := int(row.get("r", number + 1))] = row
    own = {name: column for column, name in enumerate(source.table.columns, layout.first_column)}
    # A formula with no stored result is unseen by the reader, and must not be written over.
    formulas = [column_number(f.getparent().get("r", "A").rstrip("0123456789")) for f in sheet.iterfind(".//{*}c/{*}f")]
    last = max([*own.values(), *formulas])
    fresh = count(last + 1)
    places = [own[name] if name in codes.stale else next(fresh) for name in codes.added.columns]
    emptied = dict.fromkeys(own[name] for name in codes.stale)
    if layout.header.cells is not None:
        number = layout.header.row + 1
        _put(rows[number], number, emptied | dict(zip(places, codes.added.columns)), style_from=last)
    for number, values in zip(source.lines.tolist(), codes.added.iter_rows()):
        _put(rows[number], number, emptied | dict(zip(places, values)), style_from=None)
    if (dimension := sheet.find("{*}dimension")) is not None:
        columns = [*places, last, *_cells_by_column(rows[min(rows)], min(rows))]
        dimension.set("ref", f"A1:{_letters(max(columns))}{max(rows)}")


def add_columns(parts: Sequence[Codes], file: BinaryIO) -> None:
    """`parts` are sheets of one workbook."""
    path = parts[0].source.path
    assert path is not None
    archive = open_archive(parts[0].source.layout.data, path)
    with blamed_on(path, "Save it again, or write CSV."), archive, ZipFile(file, "w", ZIP_DEFLATED) as out:
        sheet_parts = _sheet_parts(archive, path)
        edits = {sheet_parts[codes.source.layout.sheet]: codes for codes in parts}
        for part in archive.infolist():
            data = archive.read(part)
            if part.filename in edits:
                _edit(sheet := parse_xml(data, path), edits[part.filename])
                data = etree.tostring(sheet, xml_declaration=True, encoding="UTF-8", standalone=True)
            out.writestr(part, data)
