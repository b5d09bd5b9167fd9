"""Where the columns that a result adds go in the table."""

from collections.abc import Collection, Sequence
from itertools import count

from .added import CellsFor, Unchanged
from .cells import CellValue, Row
from .layout import Layout


class AddedColumns:
    """The columns that a result adds: their places, and their cells for each row.

    A column from an earlier run keeps its place, so that formulas which refer to it stay right.
    The others follow the user's last column.
    """

    def __init__(self, layout: Layout, fields: Sequence[str], cells_for: CellsFor, prose: Collection[str]) -> None:
        self.layout = layout
        self._cells_for = cells_for
        earlier = layout.header.earlier
        self._earlier: dict[str, int] = {}
        for index, field in sorted(earlier.items()):
            self._earlier.setdefault(field, index)
        self.user_width = 1 + max(index for index in range(layout.width) if index not in earlier)
        """The number of columns up to the user's last."""

        kept = {field: self._earlier[field] for field in fields if field in self._earlier}
        free = (index for index in count(self.user_width) if index not in kept.values())
        places = {field: kept[field] if field in kept else next(free) for field in fields}
        self.names = {index: layout.header.prefix + field for field, index in places.items()}
        """The name of each added column, by its index."""
        self.prose = {places[field] for field in prose}
        """The columns of sentences, which a workbook shows on several lines."""
        self.new = self.names.keys() - kept.values()
        """The columns that no earlier run added."""
        self.obsolete = earlier.keys() - self.names.keys()
        """The columns of an earlier run that are no longer asked for."""
        self.refreshes = bool(earlier)
        self.width = max(layout.width, max(self.names, default=0) + 1)

    def only_gain_cells(self, rows: Sequence[Row]) -> bool:
        """Whether each of these neighbouring rows holds data and merely gains cells at its end, as is usual."""
        ends = (rows[0].number, rows[-1].number)
        are_data = all(number in self.layout.data_rows and number > self.layout.header.place for number in ends)
        are_even = {len(row.cells) for row in rows} == {self.user_width}
        return are_data and are_even and not self.refreshes

    def cells(self, row: Row) -> Sequence[CellValue]:
        """The added cells of a data row, in the order of `names`."""
        text = self.layout.text_of(row)
        if not self.refreshes:
            return self._cells_for(text, {})
        earlier = {field: Unchanged(row.cell(index)) for field, index in self._earlier.items()}
        return self._cells_for(text, earlier)

    def by_column(self, cells: Sequence[CellValue]) -> dict[int, CellValue]:
        """A row's added cells by their index, without those that stay as they are."""
        placed = zip(self.names, cells, strict=True)
        return {index: cell for index, cell in placed if not isinstance(cell, Unchanged)}
