import csv
import gzip
import io
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biorelay_jobs.tables import TableError, limits
from biorelay_jobs.tables.delimited import RowReader
from tests.support.tables import annotate, open_table, read, save_text, save_workbook, texts, values

CLEAN = "probe,gene,Größe\n007,TP53,1.5\n008,KRAS,2.5\n"
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")},
    **{repr(end): CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n")},
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Results, March; draft\n\n,,\n" + CLEAN,
    "title that is the column's name": "Gene\n" + CLEAN,
    "comments": '# by a tool, "v1\n# gene,probe\n' + CLEAN,
    "settings above": "Exported,2024-01-01\nFilter,none\n\n" + CLEAN,
    "setting with the column's name": "Gene:,all\n\nid,gene\n1,TP53\n2,KRAS\n",
    "commented header": "#gene\tx\nTP53\t1\nKRAS\t2\n",
    "ragged": "probe,gene,x\n1,TP53\n2,KRAS,3,4,5\n",
    "spelling of the name": "probe, GENE\u00a0\n1,TP53\n2,KRAS\n",
    "stray spaces": "probe,gene\n1, TP53\u00a0\n2,\u200bKRAS \n",
    "space before a quote": 'probe, gene\n"a, b", "TP53"\n "c, d" , KRAS\n',
    "quoted line ends": '"pro\nbe",gene\n"a\r\nb, c\n",TP53\nd,KRAS\n',
    "quotes in the text": 'note\tgene\n"big" one\tTP53\n5" disk\tKRAS\n',
    "trailing blanks": "probe,gene,,\n1,TP53,,\n2,KRAS,,\n,,,\n\n",
    "trailing delimiter": "gene,x\nTP53,1,\nKRAS,2,\n",
    "semicolons in every cell": "gene,aliases\nTP53,a;b;c\nKRAS,d;e;f\n",
    "R table": '"gene"\t"x"\n"a"\t"TP53"\t1\n"b"\t"KRAS"\t2\n',
    "R table with spaces": '"gene" "x"\n"1" "TP53" 1\n"2" "KRAS" 2\n',
    "R table unquoted": "gene\tx\n1\tTP53\t1\n2\tKRAS\t2\n",
    "R table of one column": '"gene"\n"1","TP53"\n"2","KRAS"\n',
    "R table with row names": "x\tgene\nENSG1\t1.5\tTP53\nENSG2\t2.5\tKRAS\n",
    "R csv": '"","gene"\n"1","TP53"\n"2","KRAS"\n',
    "name again in the data": ",gene,type\n1,TP53,gene\n2,KRAS,gene\n",
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_reads_alike(tmp_path, way):
    assert read(save_text(tmp_path, SAVED_AS[way], "whatever.xlsx")) == ["TP53", "KRAS"]


CHEMICALS = ["2,4-D", "1,2-dichloroethane", "N,N-dimethylformamide", "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3"]


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize(("header", "column"), [("", None), ("Compound name\n", None), ("stock\n", "stock")])
def test_commas_in_a_list_of_chemicals_are_text(tmp_path, quote, header, column):
    content = header + "".join(f"{quote}{name}{quote}\n" for name in CHEMICALS)
    assert read(save_text(tmp_path, content), column) == CHEMICALS


def test_any_comma_is_text_under_a_header_with_one_name(tmp_path):
    path = save_text(tmp_path, "name\nbenzene, chloro-\nacetic acid, sodium salt\n")
    assert read(path, "name") == ["benzene, chloro-", "acetic acid, sodium salt"]


@pytest.mark.parametrize(
    "above", ["", "gene\n", "Gene Symbol\n", "# hits\n", "```\ngene\n", "My best hits\n\nsymbol\n"]
)
def test_a_bare_list_needs_no_column_and_says_what_was_assumed(tmp_path, above):
    with open_table(save_text(tmp_path, f"{above}TP53\n\nKRAS\n\n")) as table:
        assert texts(table) == ["TP53", "", "KRAS"]
        assert "--header-row" in table.notes[0]


def test_rows_wider_than_the_header_are_pointed_out(tmp_path):
    with open_table(save_text(tmp_path, "name,kg\nurea,1\nwater,2, in the cold room\n"), "name") as table:
        assert "more cells than the header" in table.notes[0]


def test_a_number_that_a_stray_delimiter_moved_into_the_column_is_refused(tmp_path):
    with pytest.raises(TableError, match="Row 3 has more cells than the header, so its '5'"):
        read(save_text(tmp_path, "dose,gene\n1,TP53\n1,5,KRAS\n"))
    assert read(save_text(tmp_path, "dose,gene\n1,7157\n1,KRAS,a remark\n")) == ["7157", "KRAS"]


@pytest.mark.parametrize("column", ["name", "cas"])
def test_a_name_split_at_its_comma_is_not_looked_up_by_halves(tmp_path, column):
    with pytest.raises(TableError, match=r"Row 3 .* double quotes"):
        read(save_text(tmp_path, "name,cas\nurea,57-13-6\nacetic acid, sodium salt,127-09-3\n"), column)


@pytest.mark.parametrize("cells", [["NO", "CO"], ["Rn", "Xe"], ["acetic acid", "sodium chloride", "NO", "water"]])
def test_a_chemical_is_no_header(tmp_path, cells):
    assert read(save_text(tmp_path, "\n".join(cells)), None) == cells


@pytest.mark.parametrize("header", ["#node1\tnode2", "#\tgene", "# a comment\tin two cells\nfrom\tto"])
def test_a_header_may_start_like_a_comment(tmp_path, header):
    assert read(save_text(tmp_path, f"{header}\nMDM2\tTP53\nRAF1\tKRAS\n"), "2") == ["TP53", "KRAS"]


def test_an_assumed_header_is_quoted(tmp_path):
    with open_table(save_text(tmp_path, "TP53,up\nKRAS,down\n"), "1") as table:
        assert "Row 1, with 'TP53', is the header" in table.notes[0]


@pytest.mark.parametrize("header", ['"","baseMean"', "baseMean"])
@pytest.mark.parametrize("column", [None, "gene"])
def test_row_names_are_offered_as_a_column(tmp_path, header, column):
    with pytest.raises(TableError, match="with 'TP53', has no name: it is --column 1"):
        read(save_text(tmp_path, f'{header},padj\n"TP53",1.5,0.1\n"KRAS",2.5,0.2\n'), column)


def test_a_header_with_a_blank_corner_is_no_title(tmp_path):
    assert read(save_text(tmp_path, ",gene\n1,TP53\n2,gene\n")) == ["TP53", "gene"]


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    with open_table(save_text(tmp_path, 'Title\n\nx,gene\n"a\nb",TP53\nc,KRAS\n'), "gene") as table:
        assert values(table) == [(4, "TP53"), (5, "KRAS")]
        assert table.row_count == 2


def test_a_windows_byte_late_in_a_big_file(tmp_path):
    content = "gene\n" + "TP53\n" * 20_000 + "Größe\n"
    assert read(save_text(tmp_path, content.encode("cp1252")))[-1] == "Größe"


@pytest.mark.parametrize(
    ("saved", "assumed"),
    [("cp1252", "windows-1252"), ("utf-16", "utf-16le"), ("utf-16-be", "utf-16-be"), ("utf-32", "utf-32le")],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_assumed_encoding_is_reported(tmp_path, saved, assumed, pack):
    with open_table(save_text(tmp_path, pack("gene\n5 µg “Größe”\n".encode(saved))), "gene") as table:
        assert values(table) == [(2, "5 µg “Größe”")]
        assert f"read as {assumed}. " in table.notes[0]


@pytest.mark.parametrize(("saved", "named"), [("utf-8", None), ("utf-8-sig", None), ("cp1251", "cp1251")])
def test_utf_8_and_a_named_encoding_need_no_note(tmp_path, saved, named):
    with open_table(save_text(tmp_path, "gene\nфактор\n".encode(saved)), "gene", encoding=named) as table:
        assert values(table) == [(2, "фактор")]
        assert table.notes == []


@pytest.mark.parametrize("content", ["gene\nфактор\n".encode("cp1251"), "gene\nβ\n".encode() + "ö\n".encode("cp1252")])
def test_cyrillic_and_mixed_encodings_get_the_advice_to_save_as_utf_8(tmp_path, content):
    with open_table(save_text(tmp_path, content), "gene") as table:
        assert "read as windows-1252. If letters look wrong, save it as UTF-8" in table.notes[0]


@pytest.mark.parametrize(("source", "unwanted"), [("in.csv", "openpyxl"), ("in.xlsx", "bs4")])
def test_a_format_imports_only_its_own_library(tmp_path, source, unwanted):
    save_text(tmp_path, "gene\nTP53\n")
    save_workbook(tmp_path, [["gene"], ["TP53"]])
    program = f"""
import sys
from biorelay_jobs.tables.table import TableFile
from biorelay_jobs.tables.writing import write_table
with TableFile({source!r}) as file:
    write_table(file.table(), "out.csv", ["id"], lambda text, earlier: [text])
assert {unwanted!r} not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_standard_input_can_be_read_twice_and_side_by_side(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"gene\n" + b"TP53\nKRAS\n" * 10_000), "utf-8"))
    with open_table("-", "gene") as table:
        assert sum(a == b for a, b in zip(table.rows(), table.rows(), strict=True)) == 20_000


@pytest.mark.parametrize(
    ("content", "asked", "message", "settled"),
    [
        ("gene,gene\nx,TP53\n", {}, "--column 1 or --column 2", {"column": "2"}),
        ("a,symbol\nx,TP53\n", {}, "The columns are 'a', 'symbol'", {"column": "symbol"}),
        ("symbol,type\nTP53,gene\n", {}, "looks like data", {"column": "symbol"}),
        ("a,b\nx,TP53\n", {"column": None}, "several columns", {"column": "b"}),
        ("TP53\n", {}, "--no-header", {"no_header": True}),
        ("TP53,1.5\n", {"column": "1"}, "--header-row 1 or --no-header", {"no_header": True}),
        ("a:gene\nx:TP53\n", {}, "--delimiter", {"delimiter": ":"}),
        ("gene,x\nTP53,因子、\n".encode("shift-jis"), {}, "--encoding", {"encoding": "shift-jis"}),
        ("β,gene\nx,TP53\n".encode("utf-16-le"), {}, "--encoding", {"encoding": "utf-16-le"}),
        ("x\n" * 1000 + "gene\nTP53\n", {}, "--header-row", {"header_row": 1001}),
    ],
)
def test_doubt_names_the_option_that_settles_it(tmp_path, content, asked, message, settled):
    path = save_text(tmp_path, content)
    with pytest.raises(TableError, match=message):
        read(path, **asked)
    assert read(path, **asked | settled) == ["TP53"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("\ufeff", {}, "empty"),
        ('gene,x\nTP53,"a\nKRAS,b\n', {}, "Row 2 opens a quote"),
        ('gene,x\nTP53,"a\nKRAS,"b"\n', {}, "Row 2 opens a quote"),
        ('gene,x\nTP53,"\nKRAS,b\nEGFR,"\n', {}, "Row 2 opens a quote"),
        ('gene\n"TP53\nKRAS\nEGFR"\n', {}, "Row 2 opens a quote"),
        ("gene,x\nTP53,1,5\nKRAS,2,5\n", {}, "--column 1 for 'TP53' or --column 2 for '1'"),
        ("name,kg\nurea,1\n2,4-D,5\n", {"column": "name"}, "Row 3 has more cells"),
        ("name,kg\n2,4-D,5\n1,2-dichloroethane,3\n", {"column": "name"}, "Row 2 has more cells"),
        ("gene,biorelay_id\nTP53,x\n", {"column": "biorelay_id"}, "would be replaced"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", {}, r"\.xls\).*Save it"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "not text"),
        ("<html><table><tr><td>gene", {}, "HTML"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "cut short"),
        (CLEAN, {"encoding": "klingon"}, "unknown"),
        (CLEAN, {"encoding": "ascii"}, "not valid ascii"),
        (CLEAN, {"delimiter": "ab"}, "one character"),
        (CLEAN, {"sheet": "a"}, "no sheets"),
        (CLEAN, {"header_row": 9}, "Row 9 is empty"),
        ("a,\x1b[2Jb\n1,2\n", {}, r"'\\x1b\[2Jb'"),
    ],
)
def test_a_faulty_table_is_refused_on_opening(tmp_path, content, options, message):
    with (
        pytest.raises(TableError, match=message),
        open_table(save_text(tmp_path, content), **{"column": "gene"} | options),
    ):
        pass


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(TableError, match=r"absent\.csv"):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("limit", "pack", "subject"),
    [
        (limits.FILE_LIMIT, bytes, "The file"),
        (limits.FILE_LIMIT, gzip.compress, "The unpacked file"),
        (limits.CELL_LIMIT, bytes, "A cell in row 2"),
        (limits.LINE_LIMIT, bytes, "Line 2"),
    ],
)
def test_input_over_a_limit_is_refused(tmp_path, monkeypatch, limit, pack, subject):
    monkeypatch.setattr(limit, "most", 1000)
    with pytest.raises(TableError, match=f"{subject} is over the limit of 1,000"):
        read(save_text(tmp_path, pack(b"gene\n" + b"A" * 1001)))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text('a ,;"\r\n', max_size=6), min_size=2, max_size=4), st.sampled_from([",", ";", "\t"]))
def test_what_the_csv_module_writes_is_read_back(cells, delimiter):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter).writerow(cells)
    text.seek(0)
    assert [row.cells for row in RowReader(text, delimiter)] == [cells]


# Choosing the column


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ('"","count"\n"MDM2",7157\n"EGFR",3845\n', ["MDM2", "EGFR"]),
        (",x\nMDM2,NA\nEGFR,2.5\n", ["MDM2", "EGFR"]),
        ('"count"\n"MDM2" 7157\n"EGFR" 3845\n', ["MDM2", "EGFR"]),
        ('"","my hits"\n"1","MDM2"\n"2","EGFR"\n', ["MDM2", "EGFR"]),
        (",symbol\nprobe a,MDM2\nprobe b,EGFR\n", ["MDM2", "EGFR"]),
        ('"","Entrez ID"\n"MDM2",4193\n"EGFR",1956\n', ["4193", "1956"]),
        ("id\n4193\n1956\n", ["4193", "1956"]),
    ],
)
def test_numbers_are_taken_unasked_only_under_a_fitting_header_or_alone(tmp_path, content, cells):
    assert read(save_text(tmp_path, content), None, numeric_header="entrezid") == cells


@pytest.mark.parametrize("content", ['"","x"\n"1",7157\n"2",3845\n', ",direction\nMDM2,up\nEGFR,down\n"])
def test_a_doubtful_column_has_to_be_named(tmp_path, content):
    with pytest.raises(TableError, match=r"is --column 2\..*it is --column 1"):
        read(save_text(tmp_path, content), None)


METADATA = {
    "repurposing hub": "!Source\tA lab, somewhere\t\n!Date\t1/2/2020\t\ngene\tx\ty\nTP53\t1\t2\nKRAS\t3\t4\n",
    "series matrix": '!Series_title\t"a, b"\n' * 9
    + '!Sample_title\t"a"\t"b"\n!series_matrix_table_begin\n"gene"\t"a"\t"b"\n"TP53"\t1\t2\n"KRAS"\t3\t4\n'
    + "!series_matrix_table_end\n",
    "soft": "^PLATFORM = GPL1\n!Platform_title = a, b\n#gene = c\n!platform_table_begin\ngene\tx\nTP53\t1\nKRAS\t2\n",
    "soft of a much used platform": "!Platform_sample_id = GSM1\n" * 3000 + "gene\tx\nTP53\t1\nKRAS\t2\n",
    "matrix of many samples": ("!Sample_title" + '\t"a title"' * 5000 + "\n") * 30 + "gene\tx\nTP53\t1\nKRAS\t2\n",
    "stray quotes": '!Series_title\t"called "x""\n!Series_summary\t"5 in.""\n"gene"\t"a"\n"TP53"\t1\n"KRAS"\t3\n',
    "perseus": "gene\tx\n#!{Type}T\tE\n#!{C:Group}\ta\nTP53\t1\nKRAS\t2\n",
    "quoted": '"!Source","gene"\n"gene","x"\n"TP53",1\n"KRAS",2\n',
}


@pytest.mark.parametrize("column", ["gene", "1"])
@pytest.mark.parametrize("kind", METADATA)
def test_metadata_lines_are_no_header(tmp_path, kind, column):
    assert read(save_text(tmp_path, METADATA[kind]), column) == ["TP53", "KRAS"]


@pytest.mark.parametrize("column", [None, "1"])
@pytest.mark.parametrize("header", ["", "Protein IDs\n"])
@pytest.mark.parametrize(
    "cells",
    [
        ["P04637;K7PPA8", "CON__P00533;P23975-2;A0A000ZZZ1"],
        [">sp|P04637|P53_HUMAN Tumor antigen, p53 OS=Homo sapiens", "tr|K7PPA8|K7PPA8_HUMAN"],
    ],
)
def test_a_list_of_protein_groups_or_fasta_headers_is_not_split(tmp_path, header, cells, column):
    assert read(save_text(tmp_path, header + "\n".join(cells) + "\n"), column) == cells


def test_pairs_of_accessions_under_two_names_are_two_columns(tmp_path):
    assert read(save_text(tmp_path, "bait;prey\nP04637;P00533\nP04637;P23975\n"), "2") == ["P00533", "P23975"]


def test_only_one_table_of_a_soft_family_is_read_and_the_others_stay(tmp_path):
    rest = "!platform_table_end\n^SAMPLE = GSM1\n!sample_table_begin\nID_REF\tVALUE\na\t7157\n!sample_table_end\n"
    source = save_text(tmp_path, "!platform_table_begin\nID\tgene\na\tTP53\n" + rest)
    with open_table(source, "gene") as table:
        assert texts(table) == ["TP53"]
        assert "ends above row 5" in table.notes[-1]
    assert annotate(source, tmp_path / "out.tsv").read_text().endswith("a\tTP53\tok\tid:TP53\n" + rest)
    assert read(source, "VALUE", header_row=7) == ["7157"]


@pytest.mark.parametrize(
    "rows",
    [
        [[None, "count"], ["TP53", 7157], ["KRAS", 3845]],
        [[None, "x"], [1, "TP53"], [2, "KRAS"]],
        [[None, 0], [0, "TP53"], [1, "KRAS"]],
    ],
)
def test_row_names_in_a_workbook_are_read_as_in_text(tmp_path, rows):
    assert read(save_workbook(tmp_path, rows), None) == ["TP53", "KRAS"]


@pytest.mark.parametrize("text", ["count\nTP53\t12\nKRAS\t15\n", "x\n1\tTP53\n2\tKRAS\n"])
def test_r_writes_one_column_without_quotes(tmp_path, text):
    assert read(save_text(tmp_path, text), None) == ["TP53", "KRAS"]


def test_counts_under_a_name_that_is_one_place_off_are_not_taken_for_ids(tmp_path):
    source = save_text(tmp_path, "gene\nTP53\t7157\nKRAS\t3845\n")
    assert read(source, None, numeric_header="gene(id)?") == ["TP53", "KRAS"]
    with pytest.raises(TableError, match="--column"):
        read(save_text(tmp_path, "GeneID\n7157\t12\n3845\t15\n"), None, numeric_header="gene(id)?")


def test_a_header_that_a_spreadsheet_shifted_does_not_turn_counts_into_genes(tmp_path):
    rows = [["count", "gene"], ["a", 7157, "TP53"], ["b", 3845, "KRAS"]]
    for source in (save_workbook(tmp_path, rows), save_text(tmp_path, "count,gene,\na,7157,TP53\nb,3845,KRAS\n")):
        with pytest.raises(TableError, match="--column 3 for 'TP53'"):
            read(source)
        assert read(source, "3") == ["TP53", "KRAS"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Protein.Names", ["P53_HUMAN;EGFR_HUMAN", "HBA_HUMAN;HBB_HUMAN"]),
        ("PG.ProteinGroups", ["P04637", "P00533"]),
        ("Majority protein IDs", ["P04637", "P00533"]),
        ("smiles", ["CC(=O)O |r|", "C[C@H](N)O |&1:1,r|"]),
        ("Product Name", ["Imatinib (STI571, CGP057148B)", "Erlotinib (OSI-774; CP358774)"]),
        ("CAS Registry Number", ["50-78-2", "64-17-5"]),
        ("gene", ["NONO", "TP53"]),
        ("gene", ["IDS", "TP53"]),
    ],
)
def test_a_column_that_was_cut_out_reads_alike_with_and_without_its_header(tmp_path, header, cells):
    for lines in (cells, [header, *cells]):
        assert read(save_text(tmp_path, "\n".join(lines)), None) == cells
