import re
import zipfile
from datetime import date

import pytest
import xlsxwriter

from biorelay_jobs.tables import TableError, limits
from tests.support.tables import open_table, read, rewrite, save_workbook, values

ROWS = [["probe", "gene"], ["007", "TP53"], ["008", "KRAS"]]


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}, {"date_1904": True}], ids=str)
def test_cells_of_every_type(tmp_path, options):
    with xlsxwriter.Workbook(tmp_path / "book.csv", options) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C1", "Gene")
        sheet.write_row("A3", [" GENE ", "x"])
        sheet.write_row("A4", ["\u00a0TP53 ", 1])
        sheet.write_row("A5", [2244.0, 1])
        sheet.write_datetime("A6", date(2024, 9, 9), book.add_format({"num_format": "d-mmm"}))
        sheet.write_formula("A7", '=UPPER("kras")', None, "KRAS")
        sheet.write_formula("A8", "=NA()", None, "#N/A")
        sheet.write_rich_string("A10", "BR", book.add_format({"bold": True}), "CA1")
        sheet.write_row("A11", ["a_x0041_\r", 1])
        sheet.write_row("A12", [True, 1])
        for row in range(5, 10):
            sheet.write(row, 1, 1)
        sheet.write_blank("Z5000", None, book.add_format({"bold": True}))
    with open_table(tmp_path / "book.csv", "gene", header_row=3) as table:
        texts = ["TP53", "2244", "2024-09-09", "KRAS", "#N/A", "", "BRCA1", "a_x0041_", "TRUE"]
        assert values(table) == list(enumerate(texts, 4))


def test_a_merged_title_is_skipped_even_if_it_is_the_columns_name(tmp_path):
    path = save_workbook(tmp_path, [["Gene"], [], *ROWS], lambda sheet: sheet.merge_cells("A1:B1"))
    assert read(path) == ["TP53", "KRAS"]


def test_a_wrong_dimension_hides_no_row(tmp_path):
    path = rewrite(save_workbook(tmp_path, ROWS), lambda xml: xml.replace(b"A1:B3", b"A1"))
    assert read(path) == ["TP53", "KRAS"]


def test_phonetic_guides_are_not_text(tmp_path):
    guide = b'TP53</t><rPh sb="0" eb="1"><t>x</t></rPh>'
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        book.add_worksheet().write_column("A1", ["gene", "TP53"])
    rewrite(tmp_path / "in.xlsx", lambda xml: xml.replace(b"TP53</t>", guide), "xl/sharedStrings.xml")
    assert read(tmp_path / "in.xlsx") == ["TP53"]


def test_a_formula_without_a_value_is_refused(tmp_path):
    with pytest.raises(TableError, match=r"row 4 .* without its value"):
        read(save_workbook(tmp_path, [*ROWS, ["009", "=B2"]]))


def test_a_placeholder_zero_is_no_value(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        book.add_worksheet().write_column("A1", ["gene", '="TP53"'])
    with pytest.raises(TableError, match="without its value"):
        read(tmp_path / "in.xlsx")


def test_the_one_sheet_with_the_column_is_chosen_and_named(tmp_path):
    path = save_workbook(tmp_path, ROWS, lambda sheet: sheet.parent.create_sheet("Notes", 0).append(["hi"]))
    with open_table(path, "gene") as table:
        assert table.row_count == 2
        assert "'Sheet'. Give --sheet" in table.notes[0]


def test_several_fitting_sheets_need_the_option(tmp_path):
    def add_sheet(sheet):
        other = sheet.parent.copy_worksheet(sheet)
        other.title, other["B2"] = "Day 2", "EGFR"

    path = save_workbook(tmp_path, ROWS, add_sheet)
    for options in ({}, {"sheet": "absent"}):
        with pytest.raises(TableError, match="--sheet one of 'Sheet', 'Day 2'"):
            read(path, **options)
    assert read(path, sheet="day 2") == read(path, sheet="2") == ["EGFR", "KRAS"]


@pytest.mark.parametrize("part", ["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/styles.xml"])
def test_entities_are_refused(tmp_path, part):
    def declare(xml):
        return b'<!DOCTYPE x [<!ENTITY a "b">]>' + re.sub(rb"<\?.*?\?>", b"", xml)

    with pytest.raises(TableError, match="entities"):
        read(rewrite(save_workbook(tmp_path, ROWS), declare, part))


def test_damage_is_reported(tmp_path):
    path = rewrite(save_workbook(tmp_path, ROWS), lambda xml: xml[:-40])
    with pytest.raises(TableError, match="damaged"):
        read(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(TableError, match="damaged"):
        read(path)


def test_another_kind_of_archive_is_refused_with_advice(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    with pytest.raises(TableError, match=r"\.ods.*save it as \.xlsx"):
        read(tmp_path / "in.ods")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits.UNPACKED_WORKBOOK_LIMIT, "most", 10_000)
    with pytest.raises(TableError, match="unpacked workbook is over the limit"):
        read(save_workbook(tmp_path, ROWS))
