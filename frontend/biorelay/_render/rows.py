"""A nested reply as flat rows, the remarks that go beside them, and the rows as CSV or TSV."""

from collections.abc import Iterable, Sequence
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from biorelay._render.text import Json, note, one_printable_line
from biorelay_contracts.operation import Operation

ENVELOPE = ("success", "provenance", "warnings", "pagination")
"""The fields that describe the call rather than its subject."""

_MAX_LABELS = 5

Cell = str | int | float | bool
Row = dict[str, Cell]


# The parts of a reply


def main_list(operation: Operation[Any, Any]) -> str | None:
    """The name of the list that a reply is about and that a cursor continues. A plain record has none."""
    fields = operation.reply.model_fields
    if "items" in fields:
        return "items"
    if operation.is_record and "pagination" not in fields:
        return None
    lists = [name for name, field in fields.items() if name not in ENVELOPE and get_origin(field.annotation) is list]
    return lists[-1] if lists else None


def content(reply: Json, *without: str | None) -> Json:
    """A reply without its envelope and without the named fields."""
    return {name: value for name, value in reply.items() if name not in (*ENVELOPE, *without)}


def warnings_of(reply: Json) -> list[str]:
    """The warning messages of a reply, followed by those of the replies among its items."""
    nested = [item for item in reply.get("items", ()) if isinstance(item, dict)]
    own = [warning["message"] for warning in reply.get("warnings", ())]
    return own + [
        f"{item.get('input') or item.get('id', f'Item {place}')}: {message}"
        for place, item in enumerate(nested, 1)
        for message in warnings_of(item)
    ]


def more_pages(operation: Operation[Any, Any], reply: Json) -> str | None:
    """A message that says how to get the next page, or None on the last page."""
    pagination = reply.get("pagination", {})
    if not pagination.get("cursor"):
        return None
    shown, total = len(reply.get(main_list(operation) or "", ())), pagination["total_count"]
    share = f"This page shows {shown:,} of {total:,} results." if total else "There are more results."
    return f"{share} Add --all for the rest, or cursor={pagination['cursor']} for the next page."


# Flat rows


def item_rows(operation: Operation[Any, Any], items: Iterable[Any]) -> list[Row]:
    """One row for each item of a list."""
    return [flatten(content(item)) if isinstance(item, dict) else {_item_name(operation): item} for item in items]


def _item_name(operation: Operation[Any, Any]) -> str:
    """The column name for items that are plain values: `pmid` for a `PmidPage`."""
    return str(operation.reply.__name__).removesuffix("Page").lower()


def flatten(record: Json, prefix: str = "") -> Row:
    """A record as one row.

    Nested names are joined by dots, a list's values by semicolons, and the values of a list of records by bars.
    """
    row: Row = {}
    for name, value in record.items():
        if isinstance(value, dict):
            row |= flatten(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            row |= _joined([flatten({name: item}, prefix) for item in value], " | " if holds_records(value) else "; ")
        elif value is not None:
            row[prefix + name] = value
    return row


def _joined(rows: Sequence[Row], separator: str) -> Row:
    """Several rows as one. A missing value leaves a gap, so the nth value of each column belongs to the nth row."""
    if len(rows) == 1:
        return rows[0]
    return {name: separator.join(cell_text(row.get(name, "")) for row in rows) for name in columns_of(rows)}


def columns_of(rows: Iterable[Row]) -> list[str]:
    """The names used in any row. A name that the first rows lack is placed after its neighbour."""
    columns: list[str] = []
    for names in dict.fromkeys(tuple(row) for row in rows):
        place = next((columns.index(name) for name in names if name in columns), len(columns))
        for name in names:
            if name not in columns:
                columns.insert(place, name)
            place = max(place, columns.index(name) + 1)
    return columns


def holds_records(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def cell_text(value: Cell) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


# CSV and TSV


def print_delimited(operation: Operation[Any, Any], reply: Json, delimiter: str, *, formula_guard: bool = True) -> None:
    """Print a reply as CSV or TSV. With `formula_guard`, a spreadsheet finds no formula in it."""
    from biorelay._tables import delimited_line, spreadsheet_safe  # Other formats start faster without it.

    def guarded(value: Cell) -> str:
        if not isinstance(value, str):
            return cell_text(value)
        return spreadsheet_safe(one_printable_line(value)) if formula_guard else one_printable_line(value)

    field = main_list(operation)
    if field and "pagination" in reply:
        rows = item_rows(operation, reply[field])
        columns = columns_of(rows) or _declared_columns(operation, field)
        _note_omitted(content(reply, field), rows)
    else:
        rows = _record_rows(reply, field)
        columns = columns_of(rows)
    print(delimited_line(map(guarded, columns), delimiter))
    for row in rows:
        print(delimited_line((guarded(row.get(name, "")) for name in columns), delimiter))


def _declared_columns(operation: Operation[Any, Any], field: str) -> list[str]:
    """The columns that the reply's model declares, for a list with no items to take them from."""
    (item,) = get_args(operation.reply.model_fields[field].annotation)
    is_model = isinstance(item, type) and issubclass(item, BaseModel)
    return list(item.model_fields) if is_model else [_item_name(operation)]


def _record_rows(reply: Json, field: str | None) -> list[Row]:
    """One row for each item of a record's main list. With no items there is still a row, to show `no_data`."""
    record = content(reply)
    if field and reply.get(field):
        return [flatten(record | {field: item}) for item in reply[field]]
    return [flatten(record)]


def _note_omitted(fields: Json, rows: list[Row]) -> None:
    """Name the entries of a page's other lists that appear in no row, such as a node without edges."""
    shown = {value for row in rows for value in row.values()}
    for name, values in fields.items():
        if isinstance(values, list):
            labels = [value.get("id", value.get("title")) if isinstance(value, dict) else value for value in values]
            if absent := [str(label) for label in labels if label not in shown]:
                first = ", ".join(absent[:_MAX_LABELS])
                few, many = f"these entries of `{name}`:", f"{len(absent):,} entries of `{name}`, such as"
                note(f"The table leaves out {many if absent[_MAX_LABELS:] else few} {first}. Use --json to see them.")
