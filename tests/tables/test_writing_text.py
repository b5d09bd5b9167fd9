import gzip
import signal
import subprocess
import sys
import tracemalloc
from datetime import date

import pandas
import pytest

from biorelay_jobs.tables import TableError
from biorelay_jobs.tables.added import Naming
from biorelay_jobs.tables.writing import check_destination, write_rows, write_table
from tests.support.tables import (
    FIELDS,
    annotate,
    cells_for,
    open_table,
    read,
    save_text,
    save_workbook,
    sheet_rows,
    values,
)

ADDED = "biorelay_status,biorelay_id"


def result(tmp_path, content, name="out.csv", **options):
    return annotate(save_text(tmp_path, content), tmp_path / name, **options).read_bytes().decode()


def test_original_cells_and_rows_stay_and_new_columns_line_up(tmp_path):
    content = '# say "x"\r\n;;\r\nn;gene\r\n007; kras ;1,50\r\n\r\n"a\n;b";TP53\r\n1;TP53\r\n;\r\n'
    assert result(tmp_path, content).split("\r\n") == [
        '# say "x"',
        ";;",
        "n;gene;;biorelay_status;biorelay_id",
        "007; kras ;1,50;ok;id:kras",
        ";;;empty;",
        '"a\n;b";TP53;;ok;id:TP53',
        "1;TP53;;ok;id:TP53",
        ";",
        "",
    ]


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        ("2,4-D\nurea\n", None, f'column_1,{ADDED}\n"2,4-D",ok,"id:2,4-D"\nurea,ok,id:urea\n'),
        ('"gene"\t"x"\n"1"\t"A"\t2\n', "gene", f",gene,x,{ADDED}\n1,A,2,ok,id:A\n"),
        ("sep=|\ngene|x\nA|1\n", "gene", "sep=|\ngene|x|biorelay_status|biorelay_id\nA|1|ok|id:A\n"),
        ("gene,x\n", "gene", f"gene,x,{ADDED}\n"),
        ("gene,é\nA,=1\n".encode("cp1252"), "gene", f"\ufeffgene,é,{ADDED}\nA,=1,ok,id:A\n"),
    ],
)
def test_shapes_of_input(tmp_path, content, column, expected):
    assert result(tmp_path, content, column=column) == expected


@pytest.mark.parametrize("name", ["o.csv", "o.TSV", "o.csv.gz", "o.tsv.gz", "o.xlsx"])
def test_pandas_reads_every_format(tmp_path, name):
    path = annotate(save_text(tmp_path, 'Größe,gene\n007,"a ""b"",\tc"\n'), tmp_path / name)
    if name.endswith("xlsx"):
        frame = pandas.read_excel(path, dtype=str)
    else:
        frame = pandas.read_csv(path, dtype=str, sep="," if "csv" in name else "\t")
    assert frame.to_dict("records") == [
        {"Größe": "007", "gene": 'a "b",\tc', "biorelay_status": "ok", "biorelay_id": 'id:a "b", c'}
    ]


def test_gzip_and_standard_output_hold_the_same_plain_text(tmp_path, capsysbinary):
    source = save_text(tmp_path, "gene,é\nA,1\n")
    annotate(source, "-")
    packed = annotate(source, tmp_path / "out.csv.gz").read_bytes()
    assert capsysbinary.readouterr().out == gzip.decompress(packed) == f"gene,é,{ADDED}\nA,1,ok,id:A\n".encode()


def test_added_text_is_guarded_and_numbers_follow_the_tables_decimal_mark(tmp_path):
    def cells(text, earlier):
        return ["=A1", -1.5]

    assert result(tmp_path, "gene;x\nA;1,5\n", cells=cells).endswith("A;1,5;'=A1;-1,5\n")
    assert result(tmp_path, "gene;x\nA;1.5\n", cells=cells).endswith("A;1.5;'=A1;-1.5\n")


@pytest.mark.parametrize("place", [0, 5_000, 29_999])
def test_one_letter_outside_ascii_anywhere_brings_the_byte_order_mark(tmp_path, place):
    rows = [[f"row {number}"] for number in range(30_000)]
    rows[place] = ["β"]
    write_rows(tmp_path / "out.csv", rows)
    assert (tmp_path / "out.csv").read_bytes().decode().split("\n") == [
        "\ufeff" + rows[0][0],
        *(cell for [cell] in rows[1:]),
        "",
    ]


def test_a_new_table_takes_the_format_of_its_name(tmp_path, capsys):
    rows = [["term", "p"], ["=a, b", -0.5], ["c", None]]
    for destination in ("-", tmp_path / "o.CSV", tmp_path / "o.tsv.gz", tmp_path / "o.xlsx"):
        write_rows(destination, iter(rows))
    assert capsys.readouterr().out == "term\tp\n'=a, b\t-0.5\nc\t\n"
    assert gzip.decompress((tmp_path / "o.tsv.gz").read_bytes()) == b"term\tp\n'=a, b\t-0.5\nc\t\n"
    assert (tmp_path / "o.CSV").read_text() == 'term,p\n"\'=a, b",-0.5\nc,\n'
    assert sheet_rows(tmp_path / "o.xlsx", data_only=True) == rows
    with pytest.raises(TableError, match=r"ends in \.csv"):
        write_rows(tmp_path / "o.txt", rows)


def test_a_workbook_as_text(tmp_path):
    def pad(sheet):
        sheet["A4"].number_format = "000"

    rows = [["Title"], [], ["n", "gene", "day"], [7, "A", date(2024, 9, 9)], [0.1, "B", "=1+1"]]
    assert annotate(save_workbook(tmp_path, rows, pad), tmp_path / "out.csv").read_text("utf-8") == (
        f"Title\n\nn,gene,day,{ADDED}\n007,A,2024-09-09,ok,id:A\n0.1,B,=1+1,ok,id:B\n"
    )


def test_the_apostrophes_of_earlier_releases_are_read_past_and_not_written_again(tmp_path):
    content = "gene,biorelay_status,biorelay_id,biorelay_note,biorelay_symbol\nA,ok,x,,'OCT4\nB,ok,y,,'58-08-2\n"
    source = save_text(tmp_path, content, "old.csv")
    assert read(source, "biorelay_symbol", naming=Naming("next_")) == ["OCT4", "58-08-2"]
    refreshed = result(tmp_path, content, fields=["symbol"], cells=lambda *_: ["OCT4"])
    assert refreshed == "gene,biorelay_symbol\nA,OCT4\nB,OCT4\n"


def test_annotating_again_refreshes(tmp_path):
    content = "gene,biorelay_status,biorelay_old,mine,biorelay_status\nA,error,x,keep,y\n"
    assert result(tmp_path, content) == "gene,biorelay_status,mine,biorelay_id\nA,ok,keep,id:A\n"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("T\n\ngene,x\nA\nB,1,2\n", {}),
        ("A\nB\n", {"column": None}),
        ("A,1\nB,2\n", {"column": "1", "no_header": True}),
    ],
)
def test_the_same_command_on_its_own_result_changes_nothing(tmp_path, content, options):
    once = result(tmp_path, content, **options)
    assert result(tmp_path, once, **options) == once


def test_an_unknown_format_is_refused_beforehand(tmp_path):
    with open_table(save_text(tmp_path, "gene\nA\n")) as table, pytest.raises(TableError, match=r"ends in \.csv"):
        check_destination(table, tmp_path / "out.xls")


def test_an_edit_during_the_job_is_not_read(tmp_path):
    source = save_text(tmp_path, "gene\nA\n")
    with open_table(source) as table:
        source.write_bytes(b"gene\nB\nC\n")
        assert values(table) == [(2, "A")]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.xlsx"])
def test_an_interruption_leaves_the_folder_as_it_was(tmp_path, name):
    def interrupt(text, earlier):
        raise KeyboardInterrupt

    source, earlier = save_text(tmp_path, "gene\nA\n"), save_text(tmp_path, "earlier", name)
    with pytest.raises(KeyboardInterrupt):
        annotate(source, earlier, cells=interrupt)
    assert earlier.read_bytes() == b"earlier"
    assert set(tmp_path.iterdir()) == {source, earlier}


def test_the_result_has_ordinary_permissions(tmp_path):
    source = save_text(tmp_path, "gene\nA\n")
    assert annotate(source, tmp_path / "out.csv").stat().st_mode == source.stat().st_mode


def test_only_decoding_holds_the_file_in_memory(tmp_path):
    source = save_text(tmp_path, "gene,x\n" + f"TP53,{'x' * 1000}\n" * 20_000)
    tracemalloc.start()
    with open_table(source, "gene") as table:
        peak_of_opening = tracemalloc.get_traced_memory()[1]
        tracemalloc.reset_peak()
        write_table(table, tmp_path / "out.csv", FIELDS, cells_for)
    peak_of_writing = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_of_opening < source.stat().st_size * 2.5
    assert peak_of_writing < source.stat().st_size / 2


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGTERM")
def test_termination_during_the_writing_leaves_no_file(tmp_path):
    program = """
import signal
from biorelay_jobs.tables.files import replacing
with replacing("out.csv"):
    signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=False).returncode == -signal.SIGTERM
    assert not list(tmp_path.glob("*.part"))
