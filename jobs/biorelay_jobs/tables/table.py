"""Opening a table: from a file to its rows, their layout, and notes on what was assumed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from biorelay_workers.names.cells import tidy

from .added import Naming
from .cells import NUMBER, Row, find_name, without_gaps
from .columns import HeaderOptions, Recogniser, choose_column
from .delimited import TextFile
from .errors import TableError, listing, quoted
from .files import ZIP_SIGNATURE, Lines, Snapshot, take_snapshot, temporary_file
from .layout import Header, Layout, check_shifted_numbers, find_header, make_header, measure, read_head, rows_with_name
from .sdf import SdFile, is_sdf
from .smiles import SmilesList, is_smiles_list

if TYPE_CHECKING:
    from .xlsx_reader import Sheet

_HEADER_ROWS = 10
_UNREADABLE_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (.xls), or a workbook with a password",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"$RXN": "a reaction file",
    b"$RDFILE": "a reaction database (RDfile)",
    b"@<TRIPOS>": "a Mol2 file",
    b"PAR1\x15": "a Parquet file",
    b"BZh91AY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with zstd",
}


class Table(NamedTuple):
    """An open table with one chosen column."""

    source: "TextFile | SdFile | SmilesList | Sheet"
    layout: Layout
    snapshot: Snapshot
    notes: list[str]
    """Messages for the user about what was assumed, each with the option that overrides it."""

    @property
    def sheet(self) -> "Sheet | None":
        """The source, if it is a sheet of a workbook."""
        return None if isinstance(self.source, TextFile | SdFile | SmilesList) else self.source

    @property
    def holds_smiles(self) -> bool:
        """Whether the file's format says that the chosen column holds SMILES."""
        return isinstance(self.source, SmilesList) and self.layout.header.column == 0

    @property
    def column_name(self) -> str:
        """The chosen column's header, which may be blank."""
        return tidy(self.layout.header.column_name)

    @property
    def row_count(self) -> int:
        return len(self.layout.data_rows)

    def rows(self) -> Iterator[Row]:
        """The data rows, in order. Each call starts again."""
        data_rows = self.layout.data_rows
        return islice(without_gaps(self.source.rows()), data_rows.start - 1, data_rows.stop - 1)


@dataclass
class TableFile(AbstractContextManager["TableFile"]):
    """A file, or standard input for "-". It is read once, however often a table is sought in it.

    `sheet` takes a name or a number from 1. The file's tables can be used until the `with` block ends.
    """

    path: str
    sheet: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    no_header: bool = False
    _resources: ExitStack = field(default_factory=ExitStack, init=False)

    def __exit__(self, *exception: Any) -> None:
        self._resources.__exit__(*exception)

    def table(
        self,
        column: str | None = None,
        *,
        naming: Naming | None = None,
        numeric_header: str = "",
        recognise: Recogniser | None = None,
    ) -> Table:
        """Find the table and check all of it. `column` takes a name or a number from 1.

        `HeaderOptions` explains the other arguments. The caller should show `Table.notes` to the user.
        """
        if self.header_row is not None and self.header_row < 1:
            raise TableError("Rows are counted from 1. Give --header-row a number of 1 or more.")
        if self.header_row and self.no_header:
            raise TableError("--header-row and --no-header contradict each other. Give only one of them.")
        naming = naming or Naming()
        options = HeaderOptions(column or None, self.header_row, self.no_header, naming, numeric_header, recognise)
        if self._snapshot.starts_with(ZIP_SIGNATURE):
            return _open_workbook(self._sheets, self._snapshot, options, self.sheet)
        if self.sheet:
            raise TableError("The file is text, which has no sheets. Leave out --sheet.")
        return _open_text(self.path, self._lines, self._snapshot, options, self.delimiter)

    @cached_property
    def _snapshot(self) -> Snapshot:
        snapshot = self._resources.enter_context(take_snapshot(self.path))
        _refuse_unreadable_formats(snapshot)
        return snapshot

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self._snapshot, self.encoding)

    @cached_property
    def _sheets(self) -> "list[Sheet]":
        from .xlsx_reader import Workbook

        return Workbook(self._snapshot, self._resources.enter_context(temporary_file())).sheets


def _refuse_unreadable_formats(snapshot: Snapshot) -> None:
    for signature, description in _UNREADABLE_FORMATS.items():
        if snapshot.starts_with(signature):
            raise TableError(f"The file is {description}. Save it as a plain .xlsx or .csv file.")


def _open_text(path: str, lines: Lines, snapshot: Snapshot, options: HeaderOptions, delimiter: str | None) -> Table:
    is_layout_given = delimiter or options.header_row
    if is_sdf(lines):
        if is_layout_given or options.no_header:
            raise TableError("The file is an SDF or a molfile. Leave out --delimiter, --header-row and --no-header.")
        return _open_sdf(SdFile(lines), snapshot, options, lines.notes)
    if not is_layout_given and is_smiles_list(lines, path):
        options = replace(options, column=options.column or "1")
        return _open_records(SmilesList(lines), snapshot, options, lines.notes)
    return _open_delimited(TextFile(lines, options.column, delimiter), snapshot, options)


def _open_sdf(source: SdFile, snapshot: Snapshot, options: HeaderOptions, notes: list[str]) -> Table:
    """Open an SDF. Unless a column is named, take the field that identifies the compounds."""
    if options.column is None and (name := source.identifying_field):
        note = f"The field {quoted(name)} is looked up. Give --column to choose another."
        return _open_records(source, snapshot, replace(options, column=name), [*notes, note])
    table = _open_records(source, snapshot, options, notes)
    if options.column is None and any(map(NUMBER.fullmatch, table.layout.distinct)):
        raise TableError(
            "The records have no field that identifies them, and their titles may be running numbers. "
            "Export the file with SMILES or InChIKeys, or give --column title if the numbers are identifiers."
        )
    return table


def _open_records(source: SdFile | SmilesList, snapshot: Snapshot, options: HeaderOptions, notes: list[str]) -> Table:
    """Open a chemist's file, whose header is the first row and whose every record is a data row, even a blank one."""
    options = replace(options, is_header_certain=True)
    body = read_head(source.rows(), options)[1:]
    column = choose_column(source.names, body, options)
    header = make_header(1, 2, source.names, column, options)
    layout = measure(source.rows(), header, snapshot.size)
    layout = replace(layout, data_rows=range(2, 2 + source.record_count))
    return Table(source, layout, snapshot, notes)


def _open_delimited(text: TextFile, snapshot: Snapshot, options: HeaderOptions) -> Table:
    header = find_header(read_head(text.rows(), options), options)
    layout = measure(text.rows(), header, snapshot.size)
    notes = [*text.lines.notes]
    if layout.width > len(header.names):
        check_shifted_numbers(text.rows(), layout)
        notes.append("Some rows have more cells than the header. If a cell holds the delimiter, put it in quotes.")
    return Table(text, layout, snapshot, notes + _layout_notes(layout, options))


def _open_workbook(sheets: "list[Sheet]", snapshot: Snapshot, options: HeaderOptions, sheet_name: str | None) -> Table:
    sheet = _named_sheet(sheets, sheet_name) if sheet_name else _sheet_with_the_table(sheets, options)
    sheet.check_extent()
    header = find_header(read_head(sheet.rows(), options), options)
    layout = _with_merged_cells(measure(sheet.rows(), header, snapshot.size), sheet)
    notes = []
    if not sheet_name and len(sheets) > 1:
        notes.append(f"The table was taken from the sheet {quoted(sheet.name)}. Give --sheet to choose another.")
    return Table(sheet, layout, snapshot, notes + _layout_notes(layout, options))


def _named_sheet(sheets: "list[Sheet]", wanted: str) -> "Sheet":
    names = [sheet.name for sheet in sheets]
    numbers = [str(number) for number in range(1, len(sheets) + 1)]
    found = find_name(wanted, names) or find_name(wanted, numbers)
    if len(found) != 1:
        problem = f"There is no sheet {quoted(wanted)}. Give --sheet one of {listing(names)}."
        raise TableError(problem, option="sheet", choices=names)
    return sheets[found[0]]


def _sheet_with_the_table(sheets: "list[Sheet]", options: HeaderOptions) -> "Sheet":
    """The only visible sheet that has the chosen column, or else the only one that is not empty."""
    if len(sheets) == 1:
        return sheets[0]
    heads = {sheet: read_head(sheet.rows(), options) for sheet in sheets if sheet.is_visible}
    filled = [sheet for sheet, head in heads.items() if head]
    fitting = [sheet for sheet in filled if _has_the_column(heads[sheet], options)]
    candidates = fitting or filled or sheets
    if len(candidates) != 1:
        names = [sheet.name for sheet in candidates]
        problem = f"The table may be on several sheets. Give --sheet one of {listing(names)}."
        raise TableError(problem, option="sheet", choices=names)
    return candidates[0]


def _has_the_column(head: list[Row], options: HeaderOptions) -> bool:
    """Whether a sheet's first rows hold the column's name or, if none is given, a name that would be recognised."""
    if options.column or not options.recognise:
        return bool(rows_with_name(head, options))
    return any(options.recognise(tidy(cell), []) for row in head[:_HEADER_ROWS] for cell in row.cells)


def _with_merged_cells(layout: Layout, sheet: "Sheet") -> Layout:
    """The layout with the text of merged cells, and wide enough that none of them hides an added cell."""
    header = layout.header
    merged_width = sheet.merged_width(range(header.place, layout.data_rows.stop))
    merged_texts = sheet.merged_texts(header.column, layout.data_rows)
    return replace(layout, width=max(layout.width, merged_width), merged_texts=merged_texts)


def _layout_notes(layout: Layout, options: HeaderOptions) -> list[str]:
    return _header_notes(layout.header, options) + _column_notes(layout, options) + _ending_notes(layout)


def _header_notes(header: Header, options: HeaderOptions) -> list[str]:
    """A note on which row was taken as the header, unless the user said so or it is plain to see."""
    is_given = options.no_header or options.header_row
    is_plain = header.row == 1 and options.name
    if is_given or is_plain:
        return []
    if header.row is None:
        first = header.first_data_row
        return [f"The list seems to have no header, so row {first} is a value. Otherwise give --header-row {first}."]
    holding = f", with {quoted(header.column_name)}," if header.column_name.strip() else ""
    return [f"Row {header.row}{holding} is the header. If that is wrong, give --header-row or --no-header."]


def _column_notes(layout: Layout, options: HeaderOptions) -> list[str]:
    """A note on a column that was taken unasked, unless it is the only one with a name."""
    header = layout.header
    if options.column is not None or not layout.distinct:
        return []
    added = options.naming.columns_of_any_result(header.names)
    named = [name for index, name in enumerate(header.names) if tidy(name) and index not in added]
    if not tidy(header.column_name):
        reason = ", as the named one holds numbers" if len(named) == 1 else ""
        taken = f"Column {header.column + 1}, with {quoted(layout.distinct[0])}, is looked up{reason}."
    elif len(named) > 1 and header.row:
        taken = f"The column {quoted(tidy(header.column_name))} is looked up."
    else:
        return []
    return [f"{taken} Give --column to choose another."]


def _ending_notes(layout: Layout) -> list[str]:
    """A note on further tables in the file."""
    if not layout.next_table:
        return []
    return [
        f"The table ends above row {layout.next_table}, and the rest of the file is not looked up. "
        "For a later table, give its --header-row."
    ]
