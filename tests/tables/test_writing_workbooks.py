import re

import openpyxl
import pytest
import xlsxwriter
from openpyxl.styles import Font

from biorelay_jobs.tables import TableError
from biorelay_jobs.tables.writing import check_destination
from tests.support.tables import (
    NAMES,
    annotate,
    open_table,
    parts_of,
    read,
    rewrite,
    save_text,
    save_workbook,
    sheet_rows,
)

ROWS = [["gene", "x"], ["A", 1], ["B", 2]]
ANNOTATED = [["gene", "x", *NAMES], ["A", 1, "ok", "id:A"], ["B", 2, "ok", "id:B"]]


def test_everything_else_in_the_workbook_stays(tmp_path):
    source = tmp_path / "in.xlsx"
    with xlsxwriter.Workbook(source) as book:
        sheet = book.add_worksheet("Data")
        sheet.write_row("A1", ["gene", "x"], book.add_format({"bold": True}))
        sheet.write_row("A2", ["A"])
        sheet.write_formula("B2", "=1+1", book.add_format({"num_format": "0.00"}), 2)
        sheet.write_comment("A2", "check")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!$B$2:$B$2"})
        sheet.insert_chart("H1", chart)
        book.add_worksheet("Totals").write("A1", "kept")
    out = annotate(source, tmp_path / "out.xlsx")
    before, after = parts_of(source), parts_of(out)
    assert [part for part in before if before[part] != after[part]] == ["xl/worksheets/sheet1.xml"]
    assert sheet_rows(out, data_only=True)[1] == ["A", 2, "ok", "id:A"]
    sheet = openpyxl.load_workbook(out).active
    assert (sheet["B2"].value, sheet["B2"].number_format, sheet["A2"].comment.text) == (
        "=1+1",
        "0.00",
        "check",
    )
    assert sheet["C1"].font.bold


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: xml.replace(b"><", b">\n  <").replace(b'"', b"'"),
        lambda xml: xml.replace(b"A1:B3", b"A1"),
        lambda xml: xml.replace(b"</row>", b'<c r="C1" s="0"/></row>', 1),
    ],
    ids=["implied addresses", "prefixes", "indented", "wrong dimension", "formatted blank"],
)
def test_sheets_from_other_writers(tmp_path, change):
    out = annotate(rewrite(save_workbook(tmp_path, ROWS), change), tmp_path / "out.xlsx")
    assert sheet_rows(out) == sheet_rows(out, read_only=True) == ANNOTATED


def test_blank_rows_between_data_are_marked_whether_stored_or_not(tmp_path):
    source = save_workbook(tmp_path, [["Title", None, None, None, "far"], ROWS[0], [], ["A"], [], [], ["B"]])
    rewrite(source, lambda xml: re.sub(rb'(<row r="5".*?)?<row r="7"', b'<row r="5" ht="9"/><row r="7"', xml))
    rows = sheet_rows(annotate(source, tmp_path / "out.xlsx"), read_only=True)
    assert [row[2] for row in rows] == [None, "biorelay_status", "empty", "ok", "empty", "empty", "ok"]
    assert rows[0][4] == "far"


def test_new_columns_avoid_merged_cells(tmp_path):
    source = save_workbook(tmp_path, ROWS, lambda sheet: sheet.merge_cells("B3:C3"))
    assert sheet_rows(annotate(source, tmp_path / "out.xlsx"))[2] == ["B", 2, None, "ok", "id:B"]


@pytest.mark.parametrize("save", [save_workbook, lambda folder, _: save_text(folder, "gene,x\nA,1\n")])
@pytest.mark.parametrize("text", ["=1+1", "SEPT9", " <a&b> ", "\x01_x0041_"])
def test_added_text_is_a_string_and_a_number_a_number(tmp_path, save, text):
    out = annotate(save(tmp_path, ROWS[:2]), tmp_path / "out.xlsx", cells=lambda *_: [text, 1.5])
    sheet = openpyxl.load_workbook(out).active
    assert (sheet["C2"].data_type, sheet["D2"].value) == ("s", 1.5)
    assert openpyxl.utils.escape.unescape(sheet["C2"].value) == text


def test_text_cells_stay_text_in_a_new_workbook(tmp_path):
    out = annotate(save_text(tmp_path, "Title\n\ngene;x;y\n007;1,50;=A1\n"), tmp_path / "out.xlsx")
    assert sheet_rows(out, data_only=True)[3] == ["007", "1,50", "=A1", "ok", "id:007"]


def test_refreshing_moves_no_column(tmp_path):
    rows = [["gene", "biorelay_id", "biorelay_old", "mine"], ["A", "x", "y", "=B2"]]
    out = annotate(save_workbook(tmp_path, rows), tmp_path / "out.xlsx")
    expected = [["gene", "biorelay_id", None, "mine", "biorelay_status"], ["A", "id:A", None, "=B2", "ok"]]
    assert sheet_rows(out) == sheet_rows(annotate(out, tmp_path / "again.xlsx")) == expected


def test_a_users_formula_in_an_added_column_is_not_lost(tmp_path):
    with pytest.raises(TableError, match="formula under 'biorelay_mine'"):
        read(save_workbook(tmp_path, [["gene", "biorelay_mine"], ["A", "=A2"]]))


def test_the_filter_takes_in_the_new_columns(tmp_path):
    source = save_workbook(tmp_path, ROWS, lambda sheet: setattr(sheet.auto_filter, "ref", "A1:B3"))
    assert openpyxl.load_workbook(annotate(source, tmp_path / "out.xlsx")).active.auto_filter.ref == "A1:D3"


@pytest.mark.parametrize("name", ["Genes", "R&D's genes"])
def test_the_hidden_name_of_this_sheet_s_filter_follows(tmp_path, name):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        for sheet in (book.add_worksheet(name), book.add_worksheet("Totals")):
            for number, row in enumerate(ROWS):
                sheet.write_row(number, 0, row)
            sheet.autofilter("A1:B3")
    parts = parts_of(annotate(tmp_path / "in.xlsx", tmp_path / "out.xlsx", sheet=name))
    assert re.findall(rb"!([$A-Z0-9:]+)<", parts["xl/workbook.xml"]) == [b"$A$1:$D$3", b"$A$1:$B$3"]


def test_new_columns_are_shown_where_the_unused_ones_are_hidden(tmp_path):
    source = save_workbook(tmp_path, ROWS, lambda sheet: sheet.column_dimensions.group("B", "XFD", hidden=True))
    runs = openpyxl.load_workbook(annotate(source, tmp_path / "out.xlsx")).active.column_dimensions.values()
    assert [(run.min, run.max, run.hidden) for run in runs] == [
        (2, 2, True),
        (3, 3, False),
        (4, 4, False),
        (5, 16_384, True),
    ]


def test_a_merged_cell_counts_for_every_row_that_it_covers(tmp_path):
    rows = [["gene", "lot"], ["A", 1], [None, 2], [None, 3], ["B", 4]]
    source = save_workbook(tmp_path, rows, lambda sheet: sheet.merge_cells("A2:A3"))
    assert read(source) == ["A", "A", "", "B"]
    assert sheet_rows(annotate(source, tmp_path / "out.xlsx"))[2] == [None, 2, "ok", "id:A"]


def test_an_excel_table_stays_in_step_with_its_header(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        columns = [{"header": name} for name in ROWS[0]]
        book.add_worksheet().add_table("A1:B3", {"data": ROWS[1:], "columns": columns})
    first = annotate(tmp_path / "in.xlsx", tmp_path / "first.xlsx")
    second = annotate(first, tmp_path / "second.xlsx", fields=["status"], cells=lambda *_: ["ok"])
    for path in (first, second):
        table = openpyxl.load_workbook(path).active.tables["Table1"]
        assert table.ref == table.autoFilter.ref == "A1:D3"
        assert table.column_names == sheet_rows(path)[0]
        assert [column.id for column in table.tableColumns] == [1, 2, 3, 4]


def test_a_plain_list_gains_a_header(tmp_path):
    def embolden(sheet):
        sheet["A1"].font = Font(bold=True)

    out = annotate(save_workbook(tmp_path, [["A"], [], ["B"]], embolden), tmp_path / "out.xlsx", column=None)
    assert sheet_rows(out) == [
        ["column_1", *NAMES],
        ["A", "ok", "id:A"],
        [None, "empty", None],
        ["B", "ok", "id:B"],
    ]
    assert openpyxl.load_workbook(out).active["A2"].font.bold


def test_rows_that_formulas_refer_to_are_never_moved(tmp_path):
    with open_table(save_workbook(tmp_path, [["A", "=A1"]]), "1", no_header=True) as table:
        check_destination(table, tmp_path / "out.csv")
        with pytest.raises(TableError, match="Insert a header row"):
            check_destination(table, tmp_path / "out.xlsx")


def test_a_workbook_with_macros_keeps_its_extension(tmp_path):
    def enable_macros(xml):
        return re.sub(rb"application/[\w.-]+\.sheet\.main", b"application/vnd.ms-excel.sheet.macroEnabled.main", xml)

    source = rewrite(save_workbook(tmp_path, ROWS), enable_macros, "[Content_Types].xml")
    with pytest.raises(TableError, match=r"\.xlsm"):
        annotate(source, tmp_path / "out.xlsx")
    assert sheet_rows(annotate(source, tmp_path / "out.xlsm")) == ANNOTATED


def test_a_cell_too_long_for_excel_is_refused_beforehand(tmp_path):
    source = save_text(tmp_path, f"gene,sequence\nA,{'ACGT' * 50_000}\n")
    with open_table(source, "gene") as table, pytest.raises(TableError, match=r"32,767.*\.csv"):
        check_destination(table, tmp_path / "out.xlsx")
