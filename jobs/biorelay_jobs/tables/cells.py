"""The rows of a table, whatever format it came from, and the names in their cells."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import TypeVar

from biorelay_workers.names.cells import tidy

CellValue = str | int | float | None
LineT = TypeVar("LineT")

REMEMBERED_VALUES = 1 << 15
"""For how many distinct values the work on a cell is remembered. Long tables repeat their genes or compounds."""
LIST_SEPARATOR = "; "
"""What joins several values in one cell."""
NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")

# Rows

# Neither "#N/A" nor "#12" starts a comment. A list pasted from a chat starts with a Markdown fence. GEO and the
# Drug Repurposing Hub start their metadata with "!" or "^".
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]$|\d)|```|[!^]")
_CLOSING_LINE = re.compile(r"\s*(?:```|!\w+_table_end)\s*")
_PREAMBLE_ENDS = 50
"""The lines that are looked at, at either end of the comments above a header."""


@dataclass(slots=True)
class Row:
    """A row of a table."""

    number: int
    """The row's number as a spreadsheet shows it, from 1."""
    cells: list[str]
    line: str | None = None
    """The row as a text file spelt it, without its line end."""
    formulas: Collection[int] = ()
    """The columns that hold a formula."""
    uncalculated: Collection[int] = ()
    """The columns whose formula was saved without a value."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        """The number of cells that are not blank."""
        return sum(1 for cell in self.cells if tidy(cell))

    @property
    def is_blank(self) -> bool:
        return not self.formulas and not any(map(tidy, self.cells))

    @property
    def holds_data(self) -> bool:
        """Whether the row is neither blank nor the line that closes a table of GEO's or a Markdown code block."""
        if self.cells and self.cells[0][:1].isalnum():  # The usual case, made quick.
            return True
        if self.is_blank:
            return False
        return not _CLOSING_LINE.fullmatch(self.cell(0)) or self.filled > 1

    @property
    def ends_table(self) -> bool:
        """Whether this is the line that closes a table of GEO's, after which a file may hold others."""
        return self.cell(0).startswith("!") and not self.holds_data

    @property
    def is_comment(self) -> bool:
        return bool(_COMMENT.match(self.cell(0)))


def shorten_preamble(lines: Iterable[LineT], is_comment: Callable[[LineT], bool]) -> Iterator[LineT]:
    """The lines without the middle of the comments at their start, of which a file from GEO can have 100,000."""
    rest = iter(lines)
    last: deque[LineT] = deque(maxlen=_PREAMBLE_ENDS)
    for index, line in enumerate(rest):
        if not is_comment(line):
            yield from chain(last, [line], rest)
            return
        if index < _PREAMBLE_ENDS:
            yield line
        else:
            last.append(line)
    yield from last


def without_gaps(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows, with a blank one for each that a workbook does not store."""
    expected = 1
    for row in rows:
        if row.number > expected:
            yield from (Row(number, []) for number in range(expected, row.number))
        yield row
        expected = row.number + 1


# Names

_NAME_SEPARATORS = re.compile(r"[\s_.-]+")

_TOTAL = re.compile(r"(?:(?:grand|sub)[ -]?)?totals?:?|sum:?", re.IGNORECASE)

_LOCANT = r"(?:\d{1,2}[a-zA-Z]?|[NOSRZEopmαβγ]|alpha|beta)['′]*"
COMMAS_IN_A_NAME = re.compile(
    rf"(?<![\w.])(?:{_LOCANT},){{1,12}}{_LOCANT}[)\]]?-(?=[^\W\d]|[(\[]|\d+[-,H])|InChI=[\w/,;()+*?.=-]+"
)
"""Matches the part of a chemical name whose commas separate nothing: `2,4-`, `N,N-`, `(2R,3S)-` or an InChI."""


def find_name(name: str, cells: Sequence[str]) -> list[int]:
    """The indexes of the cells that hold a name: as it is spelt, or else in any letter case and spacing."""
    wanted = name_key(name)
    if wanted.isalnum() and wanted not in name_key(" ".join(cells)):  # Most rows are data, and some are wide.
        return []
    loose = [index for index, cell in enumerate(cells) if name_key(cell) == wanted]
    exact = [index for index in loose if tidy(cells[index]) == tidy(name)]
    return exact or loose


def totals_among(texts: Iterable[str]) -> set[str]:
    """Those of the texts that label a row of totals."""
    return set(filter(_TOTAL.fullmatch, texts))


@lru_cache
def name_key(name: str) -> str:
    """A name without the letter case, spacing and punctuation that a person would overlook."""
    return _NAME_SEPARATORS.sub("", tidy(name).casefold()).strip("#:*") or name
