"""Read a table as it was really saved, and write it back with columns added. Knows nothing of sources.

    from biorelay._tables.table import open_table
    from biorelay._tables.writing import check_destination, write_table

    with open_table("genes.xlsx", column="gene") as table:
        check_destination(table, "out.xlsx")
        found = look_up({value.text for value in table.values()})
        write_table(table, "out.xlsx", ["biorelay_status", "biorelay_id"], found.__getitem__)

`open_table` reads the whole input once, so a fault in it shows before a long job starts. What it had to
assume is in `Table.notes`, for the command to show. Every failure is a `TableError`, whose message names the
cause and the command-line option that settles it. Rows are streamed, and all calls block.

`clean_text` gives values from elsewhere the cleaning that cells get, and `spreadsheet_safe` guards text for
CSV or TSV that is written elsewhere. Only such light parts are imported here, as `table` and `writing` load openpyxl.
"""

from .cells import CellValue, clean_text, delimited_line, spreadsheet_safe
from .errors import TableError
from .header import ADDED_PREFIX

__all__ = ["ADDED_PREFIX", "CellValue", "TableError", "clean_text", "delimited_line", "spreadsheet_safe"]
