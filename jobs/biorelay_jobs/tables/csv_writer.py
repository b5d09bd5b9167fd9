"""Rows as lines of CSV or TSV, in which a spreadsheet finds no formula.

Only formulas are guarded. An apostrophe before `OCT4` or `58-08-2` would keep a spreadsheet from making it a date, but
would change the value for every other program.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from .cells import CellValue

_FORMULA_START = "[-=+@＝＋－＠]"
_FORMULA = re.compile(rf"\s*{_FORMULA_START}")
_NO_FORMULA = re.compile(r"[-+]|[-+][0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?|[<=>~]{1,2}")
"""A sign, a signed number or a relation."""
_NEEDS_QUOTES = re.compile(rf'["\r\n,;\t](?:(?<=["\r\n])| *{_FORMULA_START})')
"""A quote, a line end, or a formula behind any delimiter. Starting with one set of characters makes it quick."""

_JOINER = "\0"
_FORMULA_IN_CELLS = re.compile(_JOINER + _FORMULA.pattern)


def csv_line(cells: Sequence[CellValue], delimiter: str, *, formula_guard: bool, decimal_mark: str = ".") -> str:
    """One line of CSV or TSV, without its line end."""
    return delimiter.join(_csv_cells(cells, delimiter, formula_guard, decimal_mark))


def csv_lines(
    rows: Sequence[Sequence[CellValue]], delimiter: str, *, formula_guard: bool, decimal_mark: str = "."
) -> Iterator[str]:
    """The lines of some rows, which all have the same number of cells."""
    texts = iter(_csv_cells(list(chain.from_iterable(rows)), delimiter, formula_guard, decimal_mark))
    return map(delimiter.join, zip(*[texts] * len(rows[0]), strict=True))


def _csv_cells(cells: Sequence[CellValue], delimiter: str, formula_guard: bool, decimal_mark: str) -> list[str]:
    """Each cell as it is written. Few need more than quotes around a delimiter, so all are searched at once first."""
    texts = [cell if isinstance(cell, str) else _number_text(cell, decimal_mark) for cell in cells]
    joined = _JOINER + _JOINER.join(texts)
    if formula_guard and _FORMULA_IN_CELLS.search(joined):
        texts = [cell_text(cell, formula_guard=True, decimal_mark=decimal_mark) for cell in cells]
    if _NEEDS_QUOTES.search(joined):
        return [_quoted(text, delimiter) for text in texts]
    if delimiter in joined:
        return [f'"{text}"' if delimiter in text else text for text in texts]
    return texts


def cell_text(cell: CellValue, *, formula_guard: bool, decimal_mark: str) -> str:
    """A cell's text before any quoting. The guard puts an apostrophe before what a spreadsheet would run."""
    if not isinstance(cell, str):
        return _number_text(cell, decimal_mark)
    if formula_guard and _FORMULA.match(cell) and not _NO_FORMULA.fullmatch(cell.strip()):
        return f"'{cell}"
    return cell


def _number_text(number: float | None, decimal_mark: str) -> str:
    return "" if number is None else str(number).replace(".", decimal_mark)


def _quoted(text: str, delimiter: str) -> str:
    """The text, in quotes if it needs them.

    Unlike `csv.writer` this also quotes a cell such as `a;=1`, since a spreadsheet that is set to another
    delimiter would split it there and find a formula.
    """
    if delimiter in text or _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text
