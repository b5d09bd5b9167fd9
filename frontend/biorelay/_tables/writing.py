"""Writing a table with its added columns, in the format that the destination's name asks for."""

import codecs
import gzip
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO

from .cells import CellValue, Row, delimited_line, spreadsheet_safe, without_gaps
from .delimited import TextFile
from .errors import EXCEL_CELL_LIMIT, EXCEL_COLUMN_LIMIT, EXCEL_ROW_LIMIT, NEW_WORKBOOK_LIMIT, TableError
from .files import check_path, replacing, temporary_file
from .layout import AddedColumns
from .table import Table

_STANDARD_OUTPUT = "-"
_TEXT_EXTENSIONS = (".csv", ".tsv", ".csv.gz", ".tsv.gz")


def check_destination(table: Table, destination: str | os.PathLike[str], *, overwrite_input: bool = False) -> None:
    """Raise now what would keep `write_table` from writing there after a long job."""
    path = os.fspath(destination)
    if path == _STANDARD_OUTPUT:
        return
    if _extension(table, path) not in _TEXT_EXTENSIONS:
        _check_fits_workbook(table, table.layout.width + 1)
    check_path(path, table.origin, overwrite_input)


def write_table(
    table: Table,
    destination: str | os.PathLike[str],
    new_column_names: Sequence[str],
    cells_for: Callable[[str], Sequence[CellValue]],
    *,
    overwrite_input: bool = False,
) -> None:
    """Write the table to a file, or to standard output for "-".

    The names start with `ADDED_PREFIX`. `cells_for` gets each text of `Table.values`, in order, and
    returns one cell for each name.
    """
    path = os.fspath(destination)
    check_destination(table, path, overwrite_input=overwrite_input)
    added = AddedColumns(table.layout, new_column_names, cells_for)
    if path == _STANDARD_OUTPUT:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(_encoded_lines(table, added, _own_delimiter(table, "\t")))
        sys.stdout.buffer.flush()
        return
    extension = _extension(table, path)
    with replacing(path, lambda: check_path(path, table.origin, overwrite_input)) as output:
        if extension in _TEXT_EXTENSIONS:
            _write_text(table, added, extension, output)
        else:
            _write_workbook(table, added, output)


def _extension(table: Table, path: str) -> str:
    """The path's extension, if it is one that this table can be written under.

    A workbook keeps its own, as Excel refuses one with macros under the name .xlsx.
    """
    workbook = ".xlsx" if isinstance(table.source, TextFile) else table.source.workbook.extension
    known = (*_TEXT_EXTENSIONS, workbook)
    for extension in known:
        if path.lower().endswith(extension):
            return extension
    raise TableError(
        f"The table cannot be written in the format of {path!r}. Give -o a name that ends in {', '.join(known)}, "
        "or - for standard output."
    )


def _result_rows(
    table: Table, added: AddedColumns, convert: Callable[[CellValue], CellValue] = lambda value: value
) -> Iterator[tuple[Sequence[CellValue], str | None]]:
    """The cells of each row of the result, with `convert` applied to the added ones.

    A row outside the table, such as a comment, also comes with its original line.
    """
    header = table.layout.header
    columns = [column for column in range(added.width) if column not in added.obsolete]

    def merge(row: Row, cells: Mapping[int, CellValue]) -> list[CellValue]:
        return [convert(cells[column]) if column in cells else row.cell(column) for column in columns]

    for row in without_gaps(table.source.rows()):
        if row.number == (header.row or header.first_data_row):
            yield merge(Row(row.number, header.names), added.names), None
        if row.number in table.layout.data_rows:
            yield merge(row, added.cells(row)), None
        elif row.number != header.row:
            yield row.cells, row.line


# CSV and TSV


def _write_text(table: Table, added: AddedColumns, extension: str, output: IO[bytes]) -> None:
    delimiter = _own_delimiter(table, ",") if extension.startswith(".csv") else "\t"
    lines = _encoded_lines(table, added, delimiter)
    if extension.endswith(".gz"):
        with gzip.GzipFile("", "wb", compresslevel=6, fileobj=output, mtime=0) as packed:
            packed.writelines(lines)
    else:
        _write_for_excel(lines, output)


def _own_delimiter(table: Table, otherwise: str) -> str:
    """The input's delimiter, if it is one that CSV files use."""
    source = table.source
    return source.delimiter if isinstance(source, TextFile) and source.delimiter in ",;|" else otherwise


def _encoded_lines(table: Table, added: AddedColumns, delimiter: str) -> Iterator[bytes]:
    """The result's lines in UTF-8.

    A text input keeps its line end. Under its own delimiter it also keeps its `sep=` line, its decimal mark, and
    the spelling of its comments.
    """
    source = table.source
    line_end = source.line_end if isinstance(source, TextFile) else "\n"
    original = source if isinstance(source, TextFile) and source.delimiter == delimiter else None
    decimal_mark = "," if original and delimiter == ";" and original.has_decimal_commas else "."
    if original and original.declares_delimiter:
        yield f"sep={delimiter}{line_end}".encode()
    for cells, line in _result_rows(table, added, lambda value: _added_text(value, decimal_mark)):
        if line is None or not original:
            line = delimited_line(map(str, cells), delimiter)
        yield (line + line_end).encode(errors="replace")


def _added_text(value: CellValue, decimal_mark: str) -> str:
    if value is None:
        return ""
    return spreadsheet_safe(value) if isinstance(value, str) else str(value).replace(".", decimal_mark)


def _write_for_excel(lines: Iterable[bytes], output: IO[bytes]) -> None:
    """Write with the byte-order mark that Excel needs for UTF-8. Other tools trip over it, so ASCII gets none."""
    with temporary_file() as body:
        is_ascii = True
        for line in lines:
            is_ascii = is_ascii and line.isascii()
            body.write(line)
        output.write(b"" if is_ascii else codecs.BOM_UTF8)
        body.seek(0)
        shutil.copyfileobj(body, output)


# Workbooks


def _write_workbook(table: Table, added: AddedColumns, output: IO[bytes]) -> None:
    from .xlsx_writer import write_new_workbook, write_patched_workbook

    _check_fits_workbook(table, added.width)
    if isinstance(table.source, TextFile):
        write_new_workbook((cells for cells, _ in _result_rows(table, added)), output)
    else:
        write_patched_workbook(table.source, added, output)


def _check_fits_workbook(table: Table, width: int) -> None:
    from .xlsx_writer import rows_can_move

    layout = table.layout
    gains_header = layout.header.row is None
    EXCEL_ROW_LIMIT.check(layout.data_rows.stop - 1 + gains_header, "The table")
    EXCEL_COLUMN_LIMIT.check(max(width, layout.widest_title), "The table with its new columns")
    EXCEL_CELL_LIMIT.check(layout.longest_cell, "A cell")
    if isinstance(table.source, TextFile):
        NEW_WORKBOOK_LIMIT.check(table.row_count * width, "The workbook")
    elif gains_header and not rows_can_move(table.source.workbook):
        raise TableError(
            "The sheet has no header row, and adding one would move cells that the workbook refers to. "
            "Insert a header row, name it with --header-row, or give -o a name that ends in .csv or .tsv."
        )
