"""What the page shows of a table before a job starts: its first rows as they were read, and what would be taken."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from biorelay_contracts.errors import BiorelayError, excerpt
from biorelay_contracts.replies import Json
from biorelay_jobs.annotate.guessing import kind_of, plain_table
from biorelay_jobs.annotate.table import AnnotateOptions
from biorelay_jobs.enrich.columns import Columns, open_columns
from biorelay_jobs.enrich.inputs import read_selection
from biorelay_jobs.enrich.options import EnrichOptions
from biorelay_jobs.enrich.p_values import find_p_values
from biorelay_jobs.host import Listener
from biorelay_jobs.reading import TableOptions
from biorelay_jobs.tables import TableError
from biorelay_jobs.tables.cells import Row
from biorelay_jobs.tables.columns import column_choices, holds_numbers
from biorelay_jobs.tables.table import Table
from biorelay_workers.names.cells import tidy

ROWS_SHOWN = 5
MAX_COLUMNS = 500
MAX_CELL_CHARACTERS = 100

_ROWS_LOOKED_AT = 200
_REFUSALS = (TableError, BiorelayError)


def describe_table(options: AnnotateOptions | EnrichOptions) -> Json:
    """As much as can be read. Why the rest cannot is for the job itself to say."""
    with suppress(*_REFUSALS):
        return _to_annotate(options) if isinstance(options, AnnotateOptions) else _to_enrich(options)
    with suppress(*_REFUSALS):
        return _without_a_column(options)
    return {}


def _to_annotate(options: AnnotateOptions) -> Json:
    with options.open() as file:
        table = plain_table(file, options.column, options.kind, options.prefix)
        description = _describe(table, table.rows(), table.layout.header.column)
        with suppress(*_REFUSALS):
            description["kind"] = options.kind or kind_of(table)
        return description


def _to_enrich(options: EnrichOptions) -> Json:
    try:
        columns, selection = read_selection(options, Listener())
    except _REFUSALS:
        with open_columns(options, options.column) as columns:
            return _describe_results(columns)
    if options.is_ranked:
        return _describe_results(columns)
    tested_rows = len(columns.rows) - selection.untested_rows
    return _describe_results(columns) | {"hits": len(selection.hits), "tested_rows": tested_rows}


def _without_a_column(options: TableOptions) -> Json:
    with options.open() as file:
        table = file.table("1")
        return _describe(table, table.rows(), None)


def _describe_results(columns: Columns) -> Json:
    p_values = [columns.name_of(index) for index in find_p_values(columns).columns]
    return _describe(columns.table, columns.rows, columns.gene_column) | {"p_values": p_values}


def _describe(table: Table, rows: Iterable[Row], chosen: int | None) -> Json:
    head = list(islice(rows, _ROWS_LOOKED_AT))
    given_names = table.layout.header.names
    width = min(max([len(given_names), *(len(row.cells) for row in head)]), MAX_COLUMNS)
    names = [*given_names, *[""] * width][:width]
    columns = [
        {"value": value, "name": _short(tidy(name)), "holds_numbers": holds_numbers(head, index)}
        for index, (name, value) in enumerate(zip(names, column_choices(names), strict=True))
    ]
    return {
        "sheets": [sheet.name for sheet in table.sheet.workbook.sheets] if table.sheet else [],
        "sheet": table.sheet.name if table.sheet else None,
        "columns": columns,
        "column": columns[chosen]["value"] if chosen is not None and chosen < width else None,
        "row_count": table.row_count,
        "rows": [
            {"number": row.number, "cells": [_short(row.cell(index)) for index in range(width)]}
            for row in head[:ROWS_SHOWN]
        ],
    }


def _short(text: str) -> str:
    return excerpt(text, MAX_CELL_CHARACTERS)
