"""Writing tables: a new one, or one that was read, with columns added."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, starmap
from typing import IO

from biorelay_workers.names.cells import tidy

from .added import CellsFor
from .cells import CellValue, Row, without_gaps
from .csv_writer import cell_text, csv_line, csv_lines
from .delimited import TextFile
from .errors import TableError, quoted
from .formats import STANDARD_OUTPUT, TEXT_EXTENSIONS, WORKBOOK_EXTENSION, Content, extension_of, write_content
from .limits import EXCEL_CELL_LIMIT, EXCEL_COLUMN_LIMIT, EXCEL_ROW_LIMIT, NEW_WORKBOOK_LIMIT
from .placement import AddedColumns
from .staging import StagedFiles
from .table import Table

_CSV_DELIMITERS = ",;|"
_CELLS_AT_ONCE = 500
"""Enough to save most of the time a row, and few enough that one cell in need of care slows few others."""


def write_rows(
    destination: str | os.PathLike[str],
    rows: Iterable[Sequence[CellValue]],
    *,
    formula_guard: bool = True,
    staged: StagedFiles | None = None,
) -> None:
    """Write a new table, whose first row is its header, to a file or as TSV to standard output for "-".

    Without `formula_guard`, text is written to CSV and TSV as it is.
    With `staged`, the file takes its name together with the others of that group.
    """

    def lines(delimiter: str) -> Iterator[str]:
        return (csv_line(row, delimiter, formula_guard=formula_guard) for row in rows)

    def write_workbook(output: IO[bytes]) -> None:
        from .xlsx_writer import write_new_workbook

        write_new_workbook(rows, output)

    write_content(Content(lines, write_workbook), os.fspath(destination), staged=staged)


def check_destination(table: Table, destination: str | os.PathLike[str]) -> None:
    """Raise now if the table cannot be written in the format that the destination asks for."""
    path = os.fspath(destination)
    if path == STANDARD_OUTPUT:
        return
    if extension_of(path, _workbook_extension(table)) not in TEXT_EXTENSIONS:
        _check_fits_workbook(table, table.layout.width + 1)


def check_names(table: Table, fields: Sequence[str]) -> None:
    """Raise if a column that is to be added would bear the name of one of the user's."""
    header = table.layout.header
    taken = {tidy(name).lower() for index, name in enumerate(header.names) if index not in header.earlier}
    for field in fields:
        name = header.prefix + field
        if name.lower() in taken:
            raise TableError(f"The table has a column {quoted(name)} of its own. Give another --prefix.")


def write_table(
    table: Table,
    destination: str | os.PathLike[str],
    fields: Sequence[str],
    cells_for: CellsFor,
    *,
    formula_guard: bool = True,
    prose: Collection[str] = (),
    staged: StagedFiles | None = None,
) -> None:
    """Write the table to a file, or to standard output for "-", with a column added for each field.

    `cells_for` is called for each of `Table.rows`, in order. `prose` names the fields that hold sentences.
    Without `formula_guard`, added text is written to CSV and TSV as it is.
    With `staged`, the file takes its name together with the others of that group.
    """
    path = os.fspath(destination)
    check_destination(table, path)
    added = AddedColumns(table.layout, fields, cells_for, prose)
    text = table.source if isinstance(table.source, TextFile) else None
    content = Content(
        lines=partial(_lines, table, added, formula_guard),
        write_workbook=partial(_write_workbook, table, added),
        workbook_extension=_workbook_extension(table),
        own_delimiter=text.delimiter if text and text.delimiter in _CSV_DELIMITERS else None,
        line_end=text.line_end if text else "\n",
    )
    write_content(content, path, staged=staged)


def _result_rows(rows: Iterable[Row], added: AddedColumns) -> Iterator[tuple[Row, Sequence[CellValue] | None]]:
    """Each row of the result with its added cells, or with None if it lies outside the table."""
    header = added.layout.header
    for row in rows:
        if row.number == header.place:
            yield Row(row.number, header.names), list(added.names.values())
        if row.number in added.layout.data_rows:
            yield row, added.cells(row)
        elif row.number != header.row:
            yield row, None


def _merged(row: Row, cells: Mapping[int, CellValue], added: AddedColumns) -> list[CellValue]:
    """The row with the added cells in their places, and without the obsolete columns."""
    merged: list[CellValue] = [*row.cells[: added.width]]
    merged += [""] * (added.width - len(merged))
    for column, cell in cells.items():
        merged[column] = cell
    for column in sorted(added.obsolete, reverse=True):
        del merged[column]
    return merged


# CSV and TSV


def _lines(table: Table, added: AddedColumns, formula_guard: bool, delimiter: str) -> Iterator[str]:
    """The result's lines. Only added cells are guarded: the user's own stay as they are.

    Under its own delimiter, a text input keeps its `sep=` line, its decimal mark, and the spelling of its comments.
    """
    source = table.source
    original = source if isinstance(source, TextFile) and source.delimiter == delimiter else None
    decimal_mark = original.decimal_mark if original else "."
    added_text = partial(cell_text, formula_guard=formula_guard, decimal_mark=decimal_mark)

    def line(row: Row, cells: Sequence[CellValue] | None) -> str:
        if cells is not None:
            texts = {column: added_text(cell) for column, cell in added.by_column(cells).items()}
            return csv_line(_merged(row, texts, added), delimiter, formula_guard=False)
        return row.line if original and row.line is not None else csv_line(row.cells, delimiter, formula_guard=False)

    if original and original.declares_delimiter:
        yield f"sep={delimiter}"
    rows = without_gaps(source.rows())
    while batch := list(islice(rows, _CELLS_AT_ONCE // added.width + 1)):
        if not added.only_gain_cells(batch):
            yield from starmap(line, _result_rows(batch, added))
            continue
        new = list(map(added.cells, batch))
        starts = csv_lines([row.cells for row in batch], delimiter, formula_guard=False)
        ends = csv_lines(new, delimiter, formula_guard=formula_guard, decimal_mark=decimal_mark)
        yield from map(delimiter.join, zip(starts, ends, strict=True))


# Workbooks


def _workbook_extension(table: Table) -> str:
    """A workbook keeps its own extension, as Excel refuses one with macros under the name .xlsx."""
    return table.sheet.workbook.extension if table.sheet else WORKBOOK_EXTENSION


def _write_workbook(table: Table, added: AddedColumns, output: IO[bytes]) -> None:
    from .xlsx_writer import write_new_workbook, write_patched_workbook

    _check_fits_workbook(table, added.width)
    if table.sheet:
        write_patched_workbook(table.sheet, added, output)
        return
    rows = (
        row.cells if cells is None else _merged(row, added.by_column(cells), added)
        for row, cells in _result_rows(without_gaps(table.source.rows()), added)
    )
    written = [column for column in range(added.width) if column not in added.obsolete]
    prose = {written.index(column) for column in added.prose}
    write_new_workbook(rows, output, table.layout.header.place, prose)


def _check_fits_workbook(table: Table, width: int) -> None:
    from .xlsx_writer import rows_can_move

    layout = table.layout
    EXCEL_ROW_LIMIT.check(layout.last_result_row, "The table")
    EXCEL_COLUMN_LIMIT.check(max(width, layout.widest_title), "The table with its new columns")
    EXCEL_CELL_LIMIT.check(layout.longest_cell, "A cell")
    if table.sheet is None:
        NEW_WORKBOOK_LIMIT.check(table.row_count * width, "The workbook")
    elif layout.header.row is None and not rows_can_move(table.sheet.workbook):
        raise TableError(
            "The sheet has no header row, and adding one would move cells that the workbook refers to. "
            "Insert a header row, name it with --header-row, or give -o a name that ends in .csv or .tsv."
        )
