"""A table of results, read column by column, and the choice of the column that holds its genes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from biorelay_contracts.validation import closest
from biorelay_contracts.wording import did_you_mean, sentences
from biorelay_jobs.enrich.numbers import is_missing, read_number, read_numbers
from biorelay_jobs.reading import GENE_NUMBER_HEADER, TableOptions
from biorelay_jobs.tables import TableError
from biorelay_jobs.tables.cells import Row, find_name, name_key
from biorelay_jobs.tables.columns import column_choices, holds_numbers, sounds_like_header
from biorelay_jobs.tables.delimited import TextFile
from biorelay_jobs.tables.errors import listing, quoted
from biorelay_jobs.tables.table import Table
from biorelay_workers.names.cells import clean_text, tidy
from biorelay_workers.names.gene_cells import read_gene_cell

QUOTES = "`\"' "

_GENE_HEADER = re.compile(
    r"(?:hgnc|mgi|official|external|ensembl)?(?:genes?|symbols?)+(?:names?|ids?)?|ensembl(?:id)?|features?|names"
)
_ROWS_LOOKED_AT = 200
_CUFFDIFF_UNTESTED = frozenset({"NOTEST", "LOWDATA", "HIDATA", "FAIL"})


class Columns:
    """The rows of a table that name a gene."""

    def __init__(self, table: Table, rows: Sequence[Row], gene_column: int) -> None:
        self.table = table
        self.names = [tidy(name) for name in table.layout.header.names]
        self.gene_column = gene_column
        self.rows: list[Row] = []
        self.genes: list[str] = []
        self.unnamed_rows = 0
        """The rows that have data but no gene."""
        self._numbers: dict[int, list[float | None]] = {}
        is_chosen, header = gene_column == table.layout.header.column, self.gene_header
        for row in rows:
            gene = table.layout.text_of(row) if is_chosen else clean_text(row.cell(gene_column))
            # The fly has the genes na and nan, so other words for a missing value are left to matching.
            if gene in ("", "NA", "-"):
                self.unnamed_rows += not row.is_blank
            elif gene != header or not self._is_header(row):
                self.rows.append(row)
                self.genes.append(gene)

    @property
    def gene_header(self) -> str:
        """The name of the column of genes, which is blank for row names."""
        return self.name_of(self.gene_column)

    def name_of(self, column: int) -> str:
        return self.names[column] if column < len(self.names) else ""

    def _is_header(self, row: Row) -> bool:
        """Joined files repeat their header."""
        return [tidy(cell) for cell in row.cells if cell] == [name for name in self.names if name]

    def check_alignment(self) -> None:
        """Raise if a line has more cells than the header, as its values may then stand under the wrong names."""
        width = len(self.names)
        for row in self.rows if isinstance(self.table.source, TextFile) else ():
            if len(row.cells) > width and any(map(tidy, row.cells[width:])):
                raise TableError(
                    f"Row {row.number} has more cells than the header, so its columns cannot be told apart. "
                    "Give every column a name, and put cells that hold the delimiter in quotes.",
                    option="file",
                )

    def index_of(self, name: str, option: str) -> int:
        """The place of the column with this name or number. The error for an unknown one names the near miss."""
        name = name.strip(QUOTES)
        numbers = [str(number) for number in range(1, len(self.names) + 1)]
        found = find_name(name, self.names) or (find_name(name, numbers) if option != "where" else [])
        if len(found) > 1:
            raise TableError(f"Several columns are named {quoted(name)}. Rename all but one of them.", option=option)
        if not found:
            by_lower = {each.lower(): each for each in self.names if each}
            meant = closest(name, by_lower)
            advice = did_you_mean(meant and quoted(by_lower[meant]))
            message = sentences(
                f"There is no column {quoted(name)}.", advice, f"The columns are {listing([*by_lower.values()])}."
            )
            raise TableError(message, option=option, choices=column_choices(self.names))
        return found[0]

    def cells(self, column: int) -> list[str]:
        """Each row's tidied cell."""
        return [tidy(row.cell(column)) for row in self.rows]

    def numbers(self, column: int, option: str) -> list[float | None]:
        """Each row's number, or None where the value is missing. Raises if a cell is other text."""
        if column not in self._numbers:
            try:
                self._numbers[column] = self._read_numbers(column)
            except TableError as error:
                raise TableError(str(error), option=option) from None
        return self._numbers[column]

    def _read_numbers(self, column: int) -> list[float | None]:
        cells, name = self.cells(column), self.name_of(column)
        values = read_numbers(dict.fromkeys(cells), name, self._usual_decimal_mark)
        for row, cell in zip(self.rows, cells, strict=True):
            if column in row.uncalculated:
                raise TableError(
                    f"Row {row.number} has a formula without a value in the column {quoted(name)}. "
                    "Open the workbook in a spreadsheet program, and save it again."
                )
            if cell not in values and not is_missing(cell):
                raise TableError(
                    f"Row {row.number} has {quoted(cell)} in the column {quoted(name)}, which is not a number. "
                    "Correct the cell, or write NA if it has no value."
                )
        return list(map(values.get, cells))

    @property
    def _usual_decimal_mark(self) -> str | None:
        source = self.table.source
        return "," if isinstance(source, TextFile) and source.delimiter == ";" and source.has_decimal_commas else None

    @cached_property
    def marked_untested(self) -> frozenset[int]:
        """The places of the rows that their program did not test. Cuffdiff gives those a p-value of 1 all the same."""
        statuses = (self.cells(index) for index, name in enumerate(self.names) if name_key(name).endswith("status"))
        for cells in statuses:
            if _CUFFDIFF_UNTESTED.issuperset(set(cells) - {"OK", ""}):
                return frozenset(place for place, cell in enumerate(cells) if cell in _CUFFDIFF_UNTESTED)
        return frozenset()


@contextmanager
def open_columns(options: TableOptions, column: str | None) -> Iterator[Columns]:
    """Open a table at the named column of genes, or else at the one that plainly holds them."""
    with options.open() as file:
        table = file.table(column or "1", numeric_header=GENE_NUMBER_HEADER)
        rows = list(table.rows())
        yield Columns(table, rows, table.layout.header.column if column else _gene_column(table, rows, options.file))


@contextmanager
def open_ranks(options: TableOptions) -> Iterator[Columns]:
    """Open GSEA's .rnk file: a gene and its value on each line, perhaps under a header."""
    with replace(options, no_header=not options.header_row).open() as file:
        table = file.table("1")
        rows = list(table.rows())
        first = tidy(rows[0].cell(1)) if rows else ""
        is_data = is_missing(first) or any(read_number(first, mark) is not None for mark in ".,")
        yield Columns(table, rows if is_data else rows[1:], 0)


def _gene_column(table: Table, rows: list[Row], path: str) -> int:
    """The column that holds the genes. Numbers may be row numbers, so their header has to say that they are ids."""
    names, head = table.layout.header.names, rows[:_ROWS_LOOKED_AT]
    filled = [index for index in range(max(len(names), 1)) if any(tidy(row.cell(index)) for row in head)]
    if len(filled) < 2:
        if len(table.layout.distinct) > 1 and all(" " in each for each in table.layout.distinct):
            raise TableError(f"{path!r} reads as one column. If spaces separate its cells, give --delimiter space.")
        return filled[0] if filled else 0
    keys = {index: name_key(names[index]) for index in filled}
    texts = [index for index in filled if not holds_numbers(head, index)]
    named = [
        index
        for index, key in keys.items()
        if (index in texts and _GENE_HEADER.fullmatch(key))
        or (index not in texts and re.fullmatch(GENE_NUMBER_HEADER, key))
    ]
    first = [0] if 0 in texts and (not tidy(names[0]) or sounds_like_header(names[0])) else []
    has_ids_first = first and 2 * sum(bool(read_gene_cell(row.cell(0)).ids) for row in head) > len(head)
    # Row names must be unique, so Seurat numbers a gene's later rows. That turns KLF1 into KLF11, which is a gene too.
    candidates = [
        *(index for index in named if keys[index] == "gene" and index in texts),
        *(first if has_ids_first else []),
        *(index for index in named if index in texts or not first),
        *first,
        *(index for index in texts if len(texts) == 1 and sounds_like_header(names[index])),
    ]
    if not candidates:
        choices = column_choices(names)
        message = f"Name the column of genes with --column: one of {listing(choices)}."
        raise TableError(message, option="column", choices=choices)
    return candidates[0]
