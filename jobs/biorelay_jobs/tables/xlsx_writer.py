"""Writing an Excel workbook: a new one for a table that came as text, or the original with cells added.

The original is patched as XML, and every other byte stays as it was. Loading and saving it with openpyxl would lose
what that does not model, such as the cached values of formulas, text boxes and sparklines.
"""

import io
import math
import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from html import unescape
from itertools import chain, count, islice, pairwise
from typing import IO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from openpyxl.utils.cell import absolute_coordinate
from openpyxl.worksheet.cell_range import CellRange

from .cells import CellValue, Row
from .files import CHUNK_SIZE
from .limits import EXCEL_CELL_LIMIT, EXCEL_ROW_LIMIT
from .placement import AddedColumns
from .xlsx_extent import cell_address
from .xlsx_reader import Sheet, StoredRow, Workbook, reporting_damage
from .xlsx_tags import attribute, tag_pattern, with_attribute
from .xlsx_view import WIDTH_SAMPLE_ROWS, Styles, fitting_widths, frozen_view, show_added_columns, widths_xml

# A new workbook

_SHEET = "xl/worksheets/sheet1.xml"
_STYLES = "xl/styles.xml"
_SHEET_START = b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
_SHEET_END = b"</sheetData></worksheet>"


def write_new_workbook(
    rows: Iterable[Sequence[CellValue]], output: IO[bytes], header_row: int = 1, prose: Collection[int] = ()
) -> None:
    """Write a workbook of one sheet, with fitting widths, a frozen header, and line breaks in the `prose` columns.

    openpyxl supplies only the empty frame, as it would make `=1` a formula.
    """
    empty = io.BytesIO()
    openpyxl.Workbook().save(empty)
    rows = iter(rows)
    first_rows = list(islice(rows, WIDTH_SAMPLE_ROWS))
    widths = fitting_widths(first_rows[header_row - 1 :], prose)
    with ZipFile(empty) as template, _new_archive(output) as archive:
        styles = Styles(template.read(_STYLES))
        for part in template.namelist():
            if part != _SHEET:
                archive.writestr(part, styles.xml if part == _STYLES else template.read(part))
        with _new_part(archive, _SHEET) as sheet:
            sheet.write(_SHEET_START + frozen_view(header_row) + widths_xml(widths) + b"<sheetData>")
            for number, row in enumerate(chain(first_rows, rows), 1):
                EXCEL_ROW_LIMIT.check(number, "The table")
                cells = b"".join(
                    _cell_xml(column, number, value, style=styles.of_cell(column, prose))
                    for column, value in enumerate(row)
                )
                sheet.write(b'<row r="%d">%b</row>' % (number, cells))
            sheet.write(_SHEET_END)


def _new_archive(output: IO[bytes]) -> ZipFile:
    return ZipFile(output, "w", ZIP_DEFLATED, compresslevel=3)  # The default takes twice as long to save a tenth.


def _new_part(archive: ZipFile, name: str) -> IO[bytes]:
    """A part to write to. It is buffered, as a call of the compressor for each row is slow."""
    return io.BufferedWriter(archive.open(name, "w"), CHUNK_SIZE)


# A patched workbook

_SHEET_DATA = tag_pattern("sheetData")
_DIMENSION = tag_pattern("dimension")
_CALCULATION = tag_pattern("calcPr")
_CELL_REFERENCES = tag_pattern(
    *("f", "definedName", "mergeCell", "hyperlink", "conditionalFormatting", "dataValidation"),
    *("autoFilter", "drawing", "legacyDrawing", "tablePart", "worksheetSource"),
)
_LONGEST_TAG = 1000


def write_patched_workbook(sheet: Sheet, added: AddedColumns, output: IO[bytes]) -> None:
    """Write a copy of the sheet's workbook, with the added columns in that sheet."""
    workbook = sheet.workbook
    tables = _ExcelTables(sheet, added)
    settings = _widen_filter_name(workbook.read(workbook.part), sheet, added)
    if added.refreshes:  # Formulas may depend on the cells that change.
        settings = _CALCULATION.sub(lambda tag: with_attribute(tag[0], "fullCalcOnLoad", 1), settings)
    changed = tables.parts | {workbook.part: settings}
    prose_style = None
    if added.prose & added.new:
        for part in workbook.related(workbook.part, "styles").values():
            styles = Styles(workbook.read(part))
            changed[part] = styles.xml
            prose_style = styles.wrapped
    with _new_archive(output) as archive:
        for part in dict.fromkeys(workbook.archive.namelist()):
            with workbook.archive.open(part) as old, _new_part(archive, part) as new:
                if part == sheet.part:
                    _SheetPatcher(old, new, added, tables.header_cells, prose_style).patch(sheet)
                elif part in changed:
                    new.write(changed[part])
                else:
                    shutil.copyfileobj(old, new)


def rows_can_move(workbook: Workbook) -> bool:
    """Whether a header row can be inserted, which it can if nothing refers to a cell by its address."""
    with reporting_damage():
        for part in workbook.archive.namelist():
            if not part.endswith(".xml"):
                continue
            with workbook.archive.open(part) as stream:
                window = b""
                while chunk := stream.read(CHUNK_SIZE):
                    window = window[-_LONGEST_TAG:] + chunk
                    if _CELL_REFERENCES.search(window):
                        return False
    return True


class _SheetPatcher:
    """Copies a sheet's XML from `old` to `new`, adding cells to each row on the way."""

    def __init__(
        self,
        old: IO[bytes],
        new: IO[bytes],
        added: AddedColumns,
        header_cells: Mapping[int, CellValue],
        prose_style: str | None,
    ) -> None:
        self._column_styles = dict.fromkeys(added.prose & added.new, prose_style)
        self._old = old
        self._new = new
        self._added = added
        header = added.layout.header
        self._header = header
        made_up_names = {} if header.row else dict(enumerate(header.names))
        self._header_cells = {**made_up_names, **header_cells}
        self._prefix = ""
        self._rows_down = 0 if header.row else 1
        self._offset = 0
        self._next_row = header.first_data_row

    def patch(self, sheet: Sheet) -> None:
        closing = b""
        for index, stored in enumerate(sheet.stored_rows()):
            before = self._read_to(stored.start)
            self._new.write(closing + before if index else self._opening(before))
            self._insert_rows_before(stored.row.number)
            closing = self._patch_row(stored)
        self._new.write(closing + _widen_ranges(self._old.read(), self._added))

    def _read_to(self, offset: int) -> bytes:
        data = self._old.read(offset - self._offset)
        self._offset = offset
        return data

    def _opening(self, xml: bytes) -> bytes:
        """The XML before the first row, with the new size declared, since streaming readers trust it."""
        self._prefix = _SHEET_DATA.findall(xml)[-1].decode()
        layout = self._added.layout
        width = max(self._added.width, layout.widest_title)
        corner = cell_address(width - 1, layout.last_result_row)
        xml = show_added_columns(xml, self._added, self._prefix)
        return _DIMENSION.sub(lambda tag: with_attribute(tag[0], "ref", f"A1:{corner}"), xml)

    def _insert_rows_before(self, number: int) -> None:
        """Write a missing header, and the blank data rows that the sheet does not store."""
        if number not in self._added.layout.data_rows:
            return
        if self._rows_down and number == self._header.first_data_row:
            self._insert_row(number, self._header_cells)
        for blank in range(self._next_row, number):
            self._insert_row(blank + self._rows_down, self._added_cells(Row(blank, [])))
        self._next_row = number + 1

    def _added_cells(self, row: Row) -> dict[int, CellValue]:
        return self._added.by_column(self._added.cells(row))

    def _insert_row(self, number: int, values: Mapping[int, CellValue]) -> None:
        cells = b"".join(_cell_xml(column, number, values[column], self._prefix) for column in sorted(values))
        self._new.write(f'<{self._prefix}row r="{number}">'.encode() + cells + self._row_end())

    def _row_end(self) -> bytes:
        return f"</{self._prefix}row>".encode()

    def _patch_row(self, stored: StoredRow) -> bytes:
        """Write a row up to its closing tag, and return that tag if the sheet itself has none."""
        row = stored.row
        number = row.number
        if number >= self._header.first_data_row:
            number += self._rows_down
        if number > EXCEL_ROW_LIMIT.most:  # It holds only formats, and the new header pushes it off the sheet.
            self._skip_row(stored)
            return b""
        tag, cells = self._read_row(stored, number)
        if row.number == self._header.row:
            style = attribute(cells.get(self._header.column, b""), "s")
            self._replace(cells, number, self._header_cells, dict.fromkeys(self._header_cells, style))
        elif row.number in self._added.layout.data_rows:
            values = dict.fromkeys(self._added.obsolete) | self._added_cells(row)
            self._replace(cells, number, values, self._column_styles)
        opened = re.sub(rb"/>$", b">", tag)
        self._new.write(opened + b"".join(cells[column] for column in sorted(cells)))
        return b"" if opened == tag else self._row_end()

    def _skip_row(self, stored: StoredRow) -> None:
        xml = self._read_to(stored.content_end)
        is_closed = not stored.cell_starts and xml.endswith(b"/>")
        while not is_closed:
            is_closed = self._read_to(self._offset + 1) == b">"

    def _read_row(self, stored: StoredRow, number: int) -> tuple[bytes, dict[int, bytes]]:
        """A row's opening tag and its cells, with their addresses spelt out, as some programs leave them implied."""
        xml = self._read_to(stored.content_end)
        bounds = [offset - stored.start for offset in (*stored.cell_starts.values(), stored.content_end)]
        tag = with_attribute(xml[: bounds[0]], "spans", None)
        tag = with_attribute(tag, "r", number)
        pieces = (xml[start:end] for start, end in pairwise(bounds))
        cells = dict(zip(stored.cell_starts, pieces, strict=True))
        if number != stored.row.number or not stored.has_addresses:
            cells = {column: with_attribute(cell, "r", cell_address(column, number)) for column, cell in cells.items()}
        return tag, cells

    def _replace(
        self, cells: dict[int, bytes], number: int, values: Mapping[int, CellValue], styles: Mapping[int, str | None]
    ) -> None:
        for column, value in values.items():
            style = styles.get(column)
            if self._added.refreshes and column in cells:
                style = attribute(cells[column], "s") or style
            cells[column] = _cell_xml(column, number, value, self._prefix, style)


# Filters and Excel tables must take in the added columns. Left outside, those would stay put when the user sorts,
# and end up beside the wrong rows.

_RANGE_TAGS = tag_pattern("table", "autoFilter", "sortState")
_TABLE = tag_pattern("table")
_COLUMNS = tag_pattern("tableColumns")
_COLUMN = tag_pattern("tableColumn")
_COLUMNS_END = re.compile(rb"</(\w+:|)tableColumns>")
_FILTER_NAME = re.compile(rb"(<[^<>]*_xlnm\._FilterDatabase[^<>]*>)([^<>]*)!([$A-Z0-9:]+)(?=<)")


def _widen_ranges(xml: bytes, added: AddedColumns) -> bytes:
    """The XML with each filter, sort range and table around the data widened to the added columns."""

    def widen(tag: re.Match[bytes]) -> bytes:
        wider = _widened(attribute(tag[0], "ref") or "", added)
        return with_attribute(tag[0], "ref", wider) if wider else tag[0]

    return _RANGE_TAGS.sub(widen, xml)


def _widen_filter_name(workbook_xml: bytes, sheet: Sheet, added: AddedColumns) -> bytes:
    """The workbook's XML with the hidden name that repeats the filter's range widened. LibreOffice uses it."""
    spellings = (sheet.name, "'" + sheet.name.replace("'", "''") + "'")

    def widen(name: re.Match[bytes]) -> bytes:
        wider = _widened(name[3].decode().replace("$", ""), added)
        if not wider or unescape(name[2].decode()) not in spellings:
            return name[0]
        return name[1] + name[2] + b"!" + absolute_coordinate(wider).encode()

    return _FILTER_NAME.sub(widen, workbook_xml)


def _widened(reference: str, added: AddedColumns) -> str | None:
    area = _area_of_data(reference, added)
    if area is None:
        return None
    area.max_col = max(area.max_col, max(added.names) + 1)
    return area.coord


def _area_of_data(reference: str, added: AddedColumns) -> CellRange | None:
    """The range, if it spans from the chosen column to the user's last one."""
    header = added.layout.header
    if not added.names or not re.fullmatch(r"[A-Z]+\d+:[A-Z]+\d+", reference):
        return None
    area = CellRange(reference)
    starts_with_data = area.min_row in (header.row, header.first_data_row)
    reaches = area.min_col <= header.column + 1 and area.max_col >= added.user_width
    return area if starts_with_data and reaches else None


class _ExcelTables:
    """The widened `parts` of a sheet's Excel tables, and the `header_cells` that match them.

    An Excel table repeats its header cells, and Excel calls the workbook corrupt if the two differ.
    """

    def __init__(self, sheet: Sheet, added: AddedColumns) -> None:
        self._added = added
        self.header_cells: dict[int, str] = dict.fromkeys(added.obsolete, "") | added.names
        self.parts: dict[str, bytes] = {}
        with reporting_damage():
            for part in sheet.workbook.related(sheet.part, "table").values():
                xml = sheet.workbook.read(part)
                tag = _TABLE.search(xml)
                reference = attribute(tag[0], "ref") if tag else None
                if area := _area_of_data(reference or "", added):
                    self.parts[part] = _widen_ranges(self._with_columns(xml, area), added)

    def _with_columns(self, xml: bytes, area: CellRange) -> bytes:
        width = max(area.max_col, max(self._added.names) + 1)
        columns = range(area.min_col - 1, width)
        self._name_blank_columns(columns)
        last_id = max(int(attribute(tag[0], "id") or 0) for tag in _COLUMN.finditer(xml))
        ids = count(last_id + 1)
        added = [f'tableColumn id="{next(ids)}"/>'.encode() for _ in range(area.max_col, columns.stop)]
        xml = _COLUMNS_END.sub(lambda end: b"".join(b"<" + end[1] + tag for tag in added) + end[0], xml)
        xml = _COLUMNS.sub(lambda tag: with_attribute(tag[0], "count", len(columns)), xml)
        remaining = iter(columns)
        return _COLUMN.sub(lambda tag: self._named(tag[0], next(remaining)), xml)

    def _name_blank_columns(self, columns: range) -> None:
        for column in self._added.obsolete.intersection(columns):
            self.header_cells[column] = f"Unused{column + 1}"

    def _named(self, tag: bytes, column: int) -> bytes:
        name = self.header_cells.get(column)
        return with_attribute(tag, "name", escape(name, {'"': "&quot;"})) if name else tag


# The XML of cells

# XML cannot hold these characters, so workbooks spell them _xHHHH_, and escape text that looks like that.
_NEEDS_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def _cell_xml(column: int, row: int, value: CellValue, prefix: str = "", style: str | None = None) -> bytes:
    """The XML of a cell. Text goes into a string cell, which a spreadsheet never takes for a formula or a date."""
    if value is None or value == "":
        return b""
    attributes = f'r="{cell_address(column, row)}"'
    if style:
        attributes += f' s="{style}"'
    if not isinstance(value, str | bool) and math.isfinite(value):
        return f"<{prefix}c {attributes}><{prefix}v>{value}</{prefix}v></{prefix}c>".encode()
    text = escape(_truncated(str(value)))
    text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    content = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return f'<{prefix}c {attributes} t="inlineStr">{content}</{prefix}c>'.encode()


def _truncated(text: str) -> str:
    """The text, cut to Excel's limit, since Excel calls a workbook with a longer cell corrupt."""
    if len(text) <= EXCEL_CELL_LIMIT.most:
        return text
    mark = " [cut]"
    return text[: EXCEL_CELL_LIMIT.most - len(mark)] + mark
