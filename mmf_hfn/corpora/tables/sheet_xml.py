"""What calamine does not tell of a sheet: formulas with no value, ids padded by a format, and ods's merged cells."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from mmf_hfn.corpora.tables.cells import Unreadable
from mmf_hfn.errors import UserError

MAX_CELLS = 100_000_000
Changes = dict[int, list[tuple[int, Callable[[Any], Any]]]]
"""For a row, the columns whose value must be changed, and how. Both count from 0."""
Span = tuple[tuple[int, int], tuple[int, int]]

_UNSAVED = Unreadable("it holds a formula with no saved value; open the workbook in a spreadsheet, and save it")
_FORMULA = re.compile(
    rb"<(?:\w+:)?c ([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_PLACE = re.compile(rb'\br="([A-Z]+)(\d+)"')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def xlsx_changes(file: Path, sheet: str) -> Changes:
    with zipfile.ZipFile(file) as archive:
        book = archive.read("xl/workbook.xml")
        xml = archive.read(_part_of(sheet, book, archive.read("xl/_rels/workbook.xml.rels")))
        widths = _zero_padded_styles(archive.read("xl/styles.xml")) if "xl/styles.xml" in archive.namelist() else {}
    _check_size(file, xml)

    found: list[tuple[bytes, Callable[[Any], Any]]] = []
    for style, width in widths.items():
        found += [(tag, partial(_padded, width)) for tag in re.findall(rb'c ([^>]*\bs="%d"[^>]*)>' % style, xml)]
    if b"f>" in xml:
        # A library that cannot calculate writes no value, or writes 0 and asks for the calculation.
        unsaved = (b"", b"0") if b'fullCalcOnLoad="1"' in book else (b"",)
        formulas = (tag for tag, value in _FORMULA.findall(xml) if value in unsaved and b't="str"' not in tag)
        found += [(tag, lambda _: _UNSAVED) for tag in formulas]
    changes: Changes = defaultdict(list)
    for tag, change in found:
        if place := _PLACE.search(tag):
            changes[int(place[2]) - 1].append((_column_number(place[1]) - 1, change))
    return changes


def _part_of(sheet: str, book: bytes, relations: bytes) -> str:
    entry = next(node for node in ElementTree.fromstring(book).iterfind(".//{*}sheet") if node.get("name") == sheet)
    relation = next(value for name, value in entry.items() if name.endswith("}id"))
    target = next(node.attrib["Target"] for node in ElementTree.fromstring(relations) if node.get("Id") == relation)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _zero_padded_styles(styles: bytes) -> dict[int, int]:
    """Each style with a format such as 00000, and its number of digits."""
    tree = ElementTree.fromstring(styles)
    codes = {node.get("numFmtId"): node.get("formatCode", "") for node in tree.iterfind(".//{*}numFmt")}
    of_style = (codes.get(node.get("numFmtId"), "") for node in tree.iterfind("{*}cellXfs/{*}xf"))
    return {style: len(code) for style, code in enumerate(of_style) if re.fullmatch("00+", code)}


def _padded(width: int, value: Any) -> Any:
    return f"{int(value):0{width}}" if type(value) in (int, float) and value == int(value) else value


def _check_size(file: Path, xml: bytes) -> None:
    """Calamine keeps every cell up to the farthest, so one stray value could take all the memory."""
    last = _PLACE.findall(xml, max(0, xml.rfind(b"sheetData>") - 2**16))
    far = set(re.findall(rb' r="([A-Z][A-Z]+)\d+"[^>/]*>', xml))
    if last and far and int(last[-1][1]) * (width := max(map(_column_number, far))) > MAX_CELLS:
        size = f"{int(last[-1][1]):,} rows by {width:,} columns"
        raise UserError(f"{file} spans {size}, over {MAX_CELLS:,} cells. Clear any stray cells, or save it as CSV.")


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), letters, 0)


def ods_spans(file: Path, sheet: str) -> list[Span]:
    with zipfile.ZipFile(file) as archive:
        xml = archive.read("content.xml")
    if not re.search(rb'number-rows-spanned="(?!1")', xml):
        return []
    table = next(
        node for node in ElementTree.fromstring(xml).iter(f"{_TABLE}table") if node.get(f"{_TABLE}name") == sheet
    )
    spans, row = [], 0
    for line in table.iter(f"{_TABLE}table-row"):
        column = 0
        for cell in line:
            spans.append(((row, column), (row + int(cell.get(f"{_TABLE}number-rows-spanned", 1)) - 1, column)))
            column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        row += int(line.get(f"{_TABLE}number-rows-repeated", 1))
    return spans
