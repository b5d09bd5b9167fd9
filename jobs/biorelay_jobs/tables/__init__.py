"""Reading a table as it was saved, writing it back with columns added, and writing new tables.

    from biorelay_jobs.tables.table import TableFile
    from biorelay_jobs.tables.writing import check_destination, write_table

    with TableFile("genes.xlsx") as file:
        table = file.table("gene")
        check_destination(table, "out.xlsx")
        found = look_up(table.layout.distinct)
        write_table(table, "out.xlsx", ["status", "id"], lambda text, earlier: found[text])

The library knows no job and no operation. It prints nothing: what it assumed is in `Table.notes`. A fault of the input
or the destination is a `TableError`, and a full disk a `ServiceUnavailableError`. Rows are streamed; all calls block.

Each module imports only those below it:

    writing.py      `write_table` for a table that gains columns, and `write_rows` for a new one
    formats.py      the format that a destination's name asks for
    table.py        `TableFile`, in which a table is found
    xlsx_writer.py  workbook output
    xlsx_view.py    widths, line breaks and the frozen header of a sheet
    xlsx_tags.py    finding and changing XML tags in place
    xlsx_reader.py  rows from a workbook
    xlsx_extent.py  stray cells, far from a sheet's table
    placement.py    the places of the added columns
    layout.py       where the header and the data lie
    columns.py      the choice of the column to look up
    added.py        the names of added columns, by which earlier results are recognised
    delimited.py    rows from CSV, TSV and bare lists
    sdf.py          rows from an SDF or a molfile
    smiles.py       rows from a SMILES list
    csv_writer.py   a row as a line of CSV or TSV
    files.py        a private copy of the input, its decoding, and the safe replacing of an output file
        staging.py      output files that appear together or not at all
    cells.py        rows, and the names in their cells
    limits.py       the size limits
    errors.py       `TableError`

The xlsx modules load openpyxl, which is slow to import, so they are imported only for a workbook.
"""

from .added import ADDED_PREFIX
from .cells import CellValue
from .csv_writer import csv_line
from .errors import TableError

__all__ = ["ADDED_PREFIX", "CellValue", "TableError", "csv_line"]
