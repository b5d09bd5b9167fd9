"""Where things lie in a table: its header, the chosen column and the data rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, takewhile
from statistics import median_high
from typing import NamedTuple

from biorelay_workers.names.cells import clean_text, tidy

from .added import is_result_header
from .cells import COMMAS_IN_A_NAME, NUMBER, Row, find_name, shorten_preamble, totals_among
from .columns import HeaderOptions, choose_column, holds_numbers, sounds_like_header
from .errors import TableError, listing, quoted
from .limits import growth_limit

_HEAD_ROWS = 1000
_HEAD_CELLS = 200_000
_TITLE_ROWS_OF_A_LIST = 5
_INVERTED_NAME = re.compile(r"(?<![^,])[^,]*[a-z], [a-z]{2}")  # As in "acetic acid, sodium salt".


class Header(NamedTuple):
    """The names of a table's columns, and which of them was chosen."""

    row: int | None
    """The header's row number, or None if the table has no header."""
    first_data_row: int
    names: list[str]
    """One name for each column of the data rows."""
    column: int
    """The index of the chosen column."""
    prefix: str
    """The start of the names of the columns to add."""
    earlier: Mapping[int, str]
    """The field of each column that an earlier run added under that prefix, by index."""

    @property
    def place(self) -> int:
        """The header's row number in a result. A table without a header gains one."""
        return self.row or self.first_data_row

    @property
    def column_name(self) -> str:
        """The chosen column's name as it is spelt. It is blank for a column beyond the header."""
        return self.names[self.column] if self.column < len(self.names) else ""


@dataclass(frozen=True)
class Layout:
    """The extent of a table's data, measured over all its rows."""

    header: Header
    data_rows: range
    """The numbers of the data rows. Blank rows count between data, but not after it."""
    width: int
    """The number of cells of the header or of the widest data row."""
    widest_title: int
    """The most cells of any row above or below the data."""
    longest_cell: int
    distinct: Sequence[str]
    """The cleaned texts of the chosen column, each once and in order, without the blank one."""
    next_table: int | None = None
    """The first filled row after the line that closes the table."""
    merged_texts: Mapping[int, str] = field(default_factory=dict)
    """The chosen column's text in each row that a merged cell covers."""

    @property
    def last_result_row(self) -> int:
        """The number of the last data row in a result, which lies one lower if the table gains a header."""
        last = self.data_rows.stop - 1
        return last if self.header.row else last + 1

    @cached_property
    def totals(self) -> set[str]:
        """Those of the distinct texts that label a row of totals."""
        return totals_among(self.distinct)

    def text_of(self, row: Row) -> str:
        """The cleaned text of a row's cell in the chosen column."""
        if row.number in self.merged_texts:
            return clean_text(self.merged_texts[row.number])
        return clean_text(row.cell(self.header.column))


# Finding the header


def read_head(rows: Iterable[Row], options: HeaderOptions) -> list[Row]:
    """The first rows that are not blank, starting at the header if the user named its row."""
    head = []
    size = 0
    first = options.header_row or 1
    filled = (row for row in rows if row.number >= first and row.holds_data)
    for row in shorten_preamble(filled, lambda row: row.is_comment):
        head.append(row)
        if not row.is_comment:
            size += len(row.cells)
        if len(head) == _HEAD_ROWS or size > _HEAD_CELLS:
            break
    return head


def rows_with_name(head: list[Row], options: HeaderOptions) -> list[Row]:
    """The rows that hold the chosen column's name, if it is given by name."""
    if not options.name:
        return []
    return [row for row in head if find_name(options.name, row.cells)]


def find_header(head: list[Row], options: HeaderOptions) -> Header:
    """Find the header, and the chosen column in it, among the rows of `read_head`."""
    if options.header_row and (not head or head[0].number != options.header_row):
        raise TableError(f"Row {options.header_row} is empty, so it is no header. Give another --header-row.")
    if not head:
        raise TableError("The table is empty. Check that this is the right file and sheet.")
    row = _header_row(head, options)
    if row is None:
        return _without_header(head, options)
    below = [other for other in head if other.number > row.number]
    # Perseus gives each column's type and groups in rows below the header.
    descriptions = list(takewhile(lambda other: other.cell(0).startswith("#!{"), below))
    last = descriptions[-1] if descriptions else row
    body = below[len(descriptions) :]
    names = ["", *row.cells] if _has_row_names(row, body, options) else row.cells
    column = choose_column(names, body, options)
    _check_shifted_names(names, column, body, options)
    return make_header(row.number, last.number + 1, names, column, options)


def make_header(row: int | None, first_data_row: int, names: list[str], column: int, options: HeaderOptions) -> Header:
    """A header, with the prefix of the columns to add and the earlier ones that they replace."""
    naming = options.naming.for_column(names, column)
    return Header(row, first_data_row, names, column, naming.prefix, naming.earlier_columns(names))


def _header_row(head: list[Row], options: HeaderOptions) -> Row | None:
    """The row that names the columns, or None if the data starts without one."""
    annotated = next((row for row in head if is_result_header(row.cells)), None)
    if options.no_header:
        return annotated  # An earlier run gave the table a header.
    if options.header_row:
        return head[0]
    if candidates := rows_with_name(head, options):
        return _header_among(candidates, head)
    rows = _without_comments(head)
    if _is_r_vector(rows):
        return rows[0]
    if annotated:
        return annotated
    if _usual_fill(rows) > 1:
        return _commented_header(head, rows) or _header_of_table(rows, options)
    if header := _header_of_list(rows):
        return header
    return rows[0] if options.name else None


def _is_r_vector(rows: list[Row]) -> bool:
    """Whether this is how R's `write.table` writes one column: its name, then a row name and a value."""
    first, *others = rows
    if len(first.cells) != 1 or not others or sounds_like_header(others[0].cell(0)):
        return False
    if not all(map(_is_named_value, others)):
        return False
    if all((row.line or "").startswith('"') for row in rows):
        return True
    is_one_word = first.line is not None and first.line.isidentifier()
    is_adjacent = others[0].number == first.number + 1
    # Without quotes, a name above two columns of numbers may as well be that of the first.
    are_all_numbers = holds_numbers(others, 0) and holds_numbers(others, 1)
    return is_one_word and is_adjacent and not are_all_numbers


def _is_named_value(row: Row) -> bool:
    """Whether the row is a row number and any value, or a row name and a number."""
    if len(row.cells) != 2:
        return False
    name, value = row.cells
    return name.isdecimal() or value == "NA" or bool(NUMBER.fullmatch(value))


def _header_among(candidates: list[Row], head: list[Row]) -> Row:
    """The header among the rows that hold the column's name, which a title, comment or data row may hold too."""
    rows = _without_comments(head)
    usual_fill = _usual_fill(rows)
    numbers = {row.number for row in head}

    def unlikeliness(row: Row) -> tuple[bool, ...]:
        is_set_apart = row.number + 1 not in numbers
        return _is_title(row, usual_fill), row.is_comment, is_set_apart

    row = min(candidates, key=unlikeliness)
    above = _row_above(row, head)
    is_inside_table = above and not above.is_comment and above.filled >= max(row.filled, 2)
    looks_like_data = len(candidates) > 1 or row is head[-1] or _holds_number(row)
    if is_inside_table and looks_like_data:
        names = _header_of_table(rows, HeaderOptions()).cells
        raise TableError(
            f"The name given with --column is in row {row.number}, which looks like data. The columns seem "
            f"to be {listing(names)}. Choose one of them, or give --header-row {row.number}."
        )
    return row


def _commented_header(head: list[Row], rows: list[Row]) -> Row | None:
    """A header that looks like a comment, such as `#node1`: it is as wide as the table, and right above it."""
    above = _row_above(rows[0], head)
    if above is None or above.cell(0).startswith(("# ", "!", "^")):
        return None
    fits = above.filled >= _usual_fill(rows) and len(above.cells) == len(rows[0].cells)
    return above if fits else None


def _header_of_table(rows: list[Row], options: HeaderOptions) -> Row:
    """The first row that is no title."""
    usual_fill = _usual_fill(rows)
    row = next(row for row in rows if not _is_title(row, usual_fill))
    above = _row_above(row, rows)
    if above and _names_all_but_the_first(above, row):
        return above
    is_chosen_by_place = options.position is not None and row.cells.count(str(options.column)) != 1
    if is_chosen_by_place and _holds_number(row):
        raise TableError(
            f"Row {row.number} holds numbers, so it may be a header or data. "
            f"Give --header-row {row.number} or --no-header."
        )
    return row


def _names_all_but_the_first(header: Row, below: Row) -> bool:
    """Whether a sheet's row is the header of row names and one column, rather than a title above the second column."""
    fits = not header.cell(0) and bool(header.cell(1)) and below.filled == 2
    if not fits or sounds_like_header(below.cell(0)):
        return False
    return _holds_number(below) or sounds_like_header(header.cell(1))


def _header_of_list(rows: list[Row]) -> Row | None:
    """The header of a one-column list, if it has one.

    In doubt a line is a value: a header that is looked up shows in the result, but a skipped value does not.
    """
    header = None
    for row, below in zip(rows[:_TITLE_ROWS_OF_A_LIST], [*rows[1:], rows[-1]], strict=False):
        text = tidy(" ".join(row.cells))
        if sounds_like_header(text) or row.filled > 1:
            header = row
            if below.number == row.number + 1:
                break
        elif " " not in text and below.number == row.number + 1:
            break  # This is no title, so the values have begun.
    return header


def _without_header(head: list[Row], options: HeaderOptions) -> Header:
    """A made-up header, `column_1` and so on, for data that has none."""
    body = _without_comments(head)
    used = {index for row in body for index, cell in enumerate(row.cells) if tidy(cell)} or {0}
    if options.name and len(used) > 1:
        raise TableError("With --no-header the columns have no names. Give a number, such as --column 1.")
    width = max(len(row.cells) for row in body)
    names = [f"column_{index + 1}" for index in range(width)]
    is_list = len(used) == 1 and options.position is None
    column = min(used) if is_list else choose_column(names, body, options)
    return make_header(None, body[0].number, names, column, options)


def _without_comments(head: list[Row]) -> list[Row]:
    """The rows that are no comments, or all of them if each looks like one."""
    return [row for row in head if not row.is_comment] or head


def _row_above(row: Row, rows: list[Row]) -> Row | None:
    return next((other for other in rows if other.number == row.number - 1), None)


def _usual_fill(rows: list[Row]) -> int:
    """The median number of filled cells in a row."""
    return median_high(row.filled for row in rows)


def _is_title(row: Row, usual_fill: int) -> bool:
    """Whether a row fills too few cells to be part of the table."""
    # pandas and R leave the cell above their row names blank.
    has_blank_corner = row.line is not None and not row.cell(0) and bool(row.cell(1))
    filled = row.filled + 1 if has_blank_corner else row.filled
    enough = max(2, usual_fill * 2 // 3)
    return filled < min(usual_fill, enough)


def _holds_number(row: Row) -> bool:
    return any(NUMBER.fullmatch(tidy(cell)) for cell in row.cells)


def _has_row_names(header: Row, body: list[Row], options: HeaderOptions) -> bool:
    """Whether each row starts with a name that has no header cell above it, as R writes them."""
    is_one_short = {len(row.cells) for row in body} == {len(header.cells) + 1}
    if header.line is None or not is_one_short or not any(row.cells[-1].strip() for row in body):
        return False
    row_names = {row.cells[0] for row in body}
    if len(row_names) < len(body) or all(COMMAS_IN_A_NAME.search(_unquoted(row)) for row in body):
        return False
    if header.line.startswith('"') or all(map(str.isdecimal, row_names)):
        return True
    named = find_name(options.name, header.cells) if options.name else []
    if len(body) == 1:
        return False
    if not named:
        return True
    if _is_numeric(body, named[0]) and not _is_numeric(body, named[0] + 1):
        return True
    raise _either_column(header.cells[named[0]], named[0], body[0])


def _check_shifted_names(names: Sequence[str], column: int, body: list[Row], options: HeaderOptions) -> None:
    """Refuse a name above numbers if it seems meant for the text beside them.

    A spreadsheet that opens R's `write.table` output puts each name one column too far left.
    """
    unnamed = next((index for index, name in enumerate([*names, ""]) if not tidy(name)))
    if not options.name or not body or column >= unnamed:
        return
    if not all(tidy(row.cell(unnamed)) for row in body):
        return
    if options.names_identifiers(names[column]) or COMMAS_IN_A_NAME.search(_unquoted(body[0])):
        return
    if holds_numbers(body, column) and not holds_numbers(body, column + 1):
        raise _either_column(names[column], column, body[0])


def _either_column(name: str, column: int, row: Row) -> TableError:
    return TableError(
        f"The header is one cell shorter than the rows, so {quoted(name)} may name either of two columns. "
        f"Give --column {column + 1} for {quoted(row.cell(column))} "
        f"or --column {column + 2} for {quoted(row.cell(column + 1))}."
    )


def _unquoted(row: Row) -> str:
    return re.sub('"[^"]*"', "", row.line or "")


def _is_numeric(body: list[Row], column: int) -> bool:
    return all(NUMBER.fullmatch(row.cells[column]) for row in body)


# Measuring and checking the data


def measure(rows: Iterable[Row], header: Header, file_size: int) -> Layout:
    """Measure the table. This reads every row, so that a fault shows before any work is spent on it."""
    _check_column_stays(header)
    last = Row(header.first_data_row - 1, [])
    width = len(header.names)
    widest_row = header.place
    growth = growth_limit(file_size, "Remove the columns that most rows lack.")
    widest_title = longest_cell = 0
    texts: dict[str, None] = {}
    has_ended = False
    next_table = None
    for row in rows:
        if row.line is None or len(row.line) > longest_cell:
            longest_cell = max([longest_cell, *map(len, row.cells)])
        if row.number < header.first_data_row or has_ended:
            widest_title = max(widest_title, len(row.cells))
            if has_ended and not next_table and row.holds_data:
                next_table = row.number
        elif not row.holds_data:
            has_ended = row.ends_table
        else:
            if row.formulas:
                _check_formulas(row, header)
            if len(row.cells) > len(header.names):
                _check_split_name(row, header)
                if len(row.cells) > width:
                    width, widest_row = len(row.cells), row.number
            cell_count = (row.number - header.first_data_row) * width
            if cell_count > growth.most:
                growth.check(cell_count, f"With every row as wide as row {widest_row} ({width:,} cells), the table")
            texts[row.cell(header.column)] = None
            last = row
    data_rows = range(header.first_data_row, last.number + 1)
    distinct = list(dict.fromkeys(filter(None, map(clean_text, texts))))
    return Layout(header, data_rows, width, widest_title, longest_cell, distinct, next_table)


def check_shifted_numbers(rows: Iterable[Row], layout: Layout) -> None:
    """Refuse a number that an unquoted delimiter, as in 1,5, may have moved into the chosen column. It would match."""
    header = layout.header
    has_regular_row = False
    shifted = None
    for row in rows:
        if row.number not in layout.data_rows or not row.holds_data:
            continue
        if not any(map(tidy, row.cells[len(header.names) :])):
            has_regular_row = True
        elif not shifted and header.column > 0 and NUMBER.fullmatch(tidy(row.cell(header.column))):
            shifted = row
    if shifted and has_regular_row:
        raise TableError(
            f"Row {shifted.number} has more cells than the header, so its {quoted(shifted.cell(header.column))} may "
            "belong to another column. Put a cell that holds the delimiter in double quotes, or name the last column."
        )


def _check_column_stays(header: Header) -> None:
    if header.column in header.earlier:
        raise TableError(
            f"The column {quoted(header.names[header.column])} would be replaced by the result. "
            "Choose another with --column, or give the new columns another --prefix."
        )


def _check_formulas(row: Row, header: Header) -> None:
    """Refuse a chosen cell whose formula has no value, and a formula that the result would overwrite."""
    if header.column in row.uncalculated:
        raise TableError(
            f"The formula in row {row.number} of the chosen column was saved without its value. Open the "
            "workbook in a spreadsheet program and save it again, or choose another with --column."
        )
    for index in row.formulas:
        if index in header.earlier:
            raise TableError(
                f"Row {row.number} has a formula under {quoted(header.names[index])}, which the result would "
                "replace. Rename that column to keep it."
            )


def _check_split_name(row: Row, header: Header) -> None:
    """Refuse an unquoted name that its commas split, since the wrong text would be looked up."""
    if row.line is None:
        return
    line = ",".join(row.cells)
    chosen_end = len(",".join(row.cells[: header.column + 1]))
    has_surplus = any(map(tidy, row.cells[len(header.names) :]))
    is_spaced = any(name.startswith(" ") for name in header.names)
    inverted = _INVERTED_NAME.finditer(line) if has_surplus and not is_spaced else ()
    for name in chain(COMMAS_IN_A_NAME.finditer(line), inverted):
        is_split = name[0] in row.line and not any(name[0] in cell for cell in row.cells)
        if is_split and name.start() < chosen_end:
            raise TableError(
                f"Row {row.number} has more cells than the header, as the commas of a name split it: "
                f"{quoted(line[name.start() :])}. Put the name in double quotes, "
                "or give --delimiter none if each whole line is one value."
            )
