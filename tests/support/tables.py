"""Writing rows in each format that the readers take."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow
import xlwt
from odf import opendocument, table, teletype, text
from pyarrow import parquet

from mmf_hfn.corpora.sources import read_table
from mmf_hfn.corpora.tables.layout import Layout


def delimited(rows, separator=",", ending="\n"):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=ending).writerows(rows)
    return stream.getvalue()


def written(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def opened(source, text="text", **settings):
    columns = {role: settings.pop(role, None) for role in ("images", "target", "label", "id")}
    return read_table(source, Layout.of({"text": text, **columns}, **settings))


def write_xlsx(file, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for first, last, column in merged:
        book.active.merge_cells(None, first + 1, column + 1, last + 1, column + 1)
    book.save(file)


def write_xls(file, rows, merged=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet", cell_overwrite_ok=True)
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell)
    for first, last, column in merged:
        sheet.merge(first, last, column, column)
    book.save(str(file))


def write_ods(file, rows, merged=()):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Sheet")
    spans = {(first, column): last - first + 1 for first, last, column in merged}
    for number, row in enumerate(rows):
        sheet.addElement(line := table.TableRow())
        for column, value in enumerate(row):
            line.addElement(
                cell := table.TableCell(valuetype="string", numberrowsspanned=spans.get((number, column), 1))
            )
            for part in value.split("\n"):
                cell.addElement(paragraph := text.P())
                teletype.addTextToElement(paragraph, part)
    book.spreadsheet.addElement(sheet)
    book.save(str(file))


def _records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


WRITERS = {
    "t.csv": lambda file, rows: file.write_bytes(delimited(rows).encode()),
    "excel.csv": lambda file, rows: file.write_bytes(delimited(rows, ";", "\r\n").encode("utf-8-sig")),
    "t.tsv": lambda file, rows: file.write_bytes(delimited(rows, "\t").encode()),
    "t.csv.gz": lambda file, rows: file.write_bytes(gzip.compress(delimited(rows).encode())),
    "t.json": lambda file, rows: file.write_text(json.dumps(_records(rows), indent=1)),
    "t.jsonl": lambda file, rows: file.write_text("\n".join(map(json.dumps, _records(rows)))),
    "t.json.gz": lambda file, rows: file.write_bytes(gzip.compress(json.dumps(_records(rows)).encode())),
    "t.parquet": lambda file, rows: parquet.write_table(pyarrow.Table.from_pylist(_records(rows)), file),
    "t.xlsx": write_xlsx,
    "t.xls": write_xls,
    "t.ods": write_ods,
}
