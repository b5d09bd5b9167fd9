"""Making sample tables, and reading and annotating them in one step."""

import zipfile
from contextlib import contextmanager

import openpyxl

from biorelay_jobs.tables.table import TableFile
from biorelay_jobs.tables.writing import write_table

FIELDS = ["status", "id"]
NAMES = [f"biorelay_{field}" for field in FIELDS]


def cells_for(text, earlier):
    return ["ok", f"id:{text}"] if text else ["empty", None]


def values(table):
    """Each data row's number, and the text of its chosen cell."""
    return [(row.number, table.layout.text_of(row)) for row in table.rows()]


def texts(table):
    return [text for _, text in values(table)]


def read(path, column="gene", **options):
    with open_table(path, column, **options) as table:
        return texts(table)


def annotate(source, destination, column="gene", fields=FIELDS, cells=cells_for, prose=(), **options):
    with open_table(source, column, **options) as table:
        write_table(table, destination, fields, cells, prose=prose)
    return destination


def save_text(folder, content, name="in.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def save_workbook(folder, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(folder / "in.xlsx")
    return folder / "in.xlsx"


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, change, part="xl/worksheets/sheet1.xml"):
    parts = parts_of(path)
    changed = change(parts[part])
    assert changed != parts[part]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (parts | {part: changed}).items():
            archive.writestr(name, content)
    return path


def sheet_rows(path, **options):
    book = openpyxl.load_workbook(path, **options)
    rows = [list(row) for row in book.active.values]
    book.close()
    return rows


@contextmanager
def open_table(path, column=None, naming=None, numeric_header="", recognise=None, **file_options):
    with TableFile(str(path), **file_options) as file:
        yield file.table(column, naming=naming, numeric_header=numeric_header, recognise=recognise)
