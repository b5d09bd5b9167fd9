"""The names of the columns that a result adds, by which those of earlier results are recognised."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from biorelay_workers.names.cells import tidy

from .cells import CellValue

ADDED_PREFIX = "biorelay_"
"""The start of the name of every column that biorelay adds, unless the user chooses another."""
FIXED_FIELDS = ("status", "id", "note")
"""What follows the prefix in the first columns of every result."""


class Unchanged(str):
    """The text of a cell of an earlier result. Given back as an added cell, it leaves that cell as it is."""


CellsFor = Callable[[str, Mapping[str, Unchanged]], Sequence[CellValue]]
"""Gives a row's added cells. It gets the chosen cell's text and the row's cells of an earlier result, by field."""


@dataclass(frozen=True)
class Naming:
    """How the columns of a result are named: a prefix, and then a field."""

    prefix: str = ADDED_PREFIX
    fields: Container[str] | None = None
    """The fields that an earlier result may have after the fixed ones. None allows any under the default prefix."""

    def for_column(self, names: Sequence[str], column: int) -> "Naming":
        """The naming to use once the header and the chosen column are known. A job may decide by them."""
        return self

    def earlier_columns(self, names: Sequence[str]) -> dict[int, str]:
        """The field of each column that an earlier run added under this prefix, by index.

        A prefix such as `gene_` may well start the user's own names, so it counts only from its status column on.
        """
        prefix = self.prefix.lower()
        names = _lower(names)
        prefixes = _result_prefixes(names)
        longer = tuple(other for other in prefixes if other != prefix and other.startswith(prefix))
        fields = {
            index: name.removeprefix(prefix)
            for index, name in enumerate(names)
            if name.startswith(prefix) and not name.startswith(longer)
        }
        if prefix == ADDED_PREFIX and self.fields is None:
            return fields
        if prefix == ADDED_PREFIX and not set(FIXED_FIELDS).isdisjoint(fields.values()):
            first = 0
        elif prefix in prefixes:
            first = names.index(f"{prefix}status")
        else:
            return {}
        known = {field for field in fields.values() if field in FIXED_FIELDS or field in (self.fields or ())}
        return {index: field for index, field in fields.items() if index >= first and field in known}

    def columns_of_any_result(self, names: Sequence[str]) -> set[int]:
        """The indexes of the columns that earlier runs added, under whatever prefix."""
        prefixes = {ADDED_PREFIX, *_result_prefixes(_lower(names))}
        return {index for prefix in prefixes for index in Naming(prefix, self.fields).earlier_columns(names)}


def is_result_header(cells: Sequence[str]) -> bool:
    """Whether these are the names in the header of an annotated table."""
    return f"{ADDED_PREFIX}status" in cells or bool(_result_prefixes(cells))


def _result_prefixes(names: Sequence[str]) -> list[str]:
    """The prefix of each run of columns that a result starts with."""
    prefixes = []
    for index, name in enumerate(names):
        prefix = name.removesuffix("status")
        if prefix in ("", name):
            continue
        expected = [prefix + field for field in FIXED_FIELDS]
        if list(names[index : index + len(expected)]) == expected:
            prefixes.append(prefix)
    return prefixes


def _lower(names: Sequence[str]) -> list[str]:
    return [tidy(name).lower() for name in names]
