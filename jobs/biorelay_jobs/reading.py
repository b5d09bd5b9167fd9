"""How a job reads its table, and how its provenance describes that."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from biorelay_jobs.tables.added import Naming
from biorelay_jobs.tables.columns import Recogniser
from biorelay_jobs.tables.table import Table, open_table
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

    def open(
        self,
        column: str | None,
        numeric_header: str = "",
        naming: Naming | None = None,
        recognise: Recogniser | None = None,
    ) -> AbstractContextManager[Table]:
        return open_table(
            self.file,
            column,
            sheet=self.sheet,
            delimiter=self.delimiter,
            encoding=self.encoding,
            header_row=self.header_row,
            no_header=self.no_header,
            naming=naming,
            numeric_header=numeric_header,
            recognise=recognise,
        )


def describe_input(path: str, table: Table) -> dict[str, Any]:
    """A table's entry in a provenance file."""
    return {"file": path, "sha256": table.snapshot.sha256, "column": table.column_name, "rows": table.row_count}
