"""How a job reads its table, and how its provenance describes that."""

from dataclasses import dataclass
from typing import Any

from biorelay_jobs.tables.table import Table, TableFile
from biorelay_workers.names.numbers import GENE_ID_HEADER

GENE_NUMBER_HEADER = f"{GENE_ID_HEADER}|gene"
"""The headers under which a column of numbers is taken for the genes, if no column is named."""


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The options that every job has. All but `file` are for a table that is not read correctly by itself."""

    file: str
    """A path, or "-" for standard input."""
    sheet: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    no_header: bool = False

    def open(self) -> TableFile:
        return TableFile(self.file, self.sheet, self.delimiter, self.encoding, self.header_row, self.no_header)


def describe_input(path: str, table: Table) -> dict[str, Any]:
    """A table's entry in a provenance file."""
    return {"file": path, "sha256": table.snapshot.sha256, "column": table.column_name, "rows": table.row_count}
