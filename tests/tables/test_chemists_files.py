import csv
import gzip
import io
import sys

import pytest

from biorelay_jobs.tables import TableError
from tests.support.tables import NAMES, annotate, open_table, read, save_text, sheet_rows

ATOM = "    0.0000    0.0000    0.0000 O   0  0\n"
V2000 = f"  1  0  0  0  0  0  0  0  0  0999 V2000\n{ATOM}M  END\n"
V3000 = "  0  0  0     0  0            999 V3000\nM  V30 BEGIN CTAB\nM  V30 COUNTS 1 0 0 0 0\nM  V30 END CTAB\nM  END\n"
SDF = (
    f"\n  a program\n\n{V2000}> <CAS>\n50-78-2\n\n>  <Amount, mg>  (1)\n784\n\n$$$$\n"
    f"Water\n\na comment\n{V2000}> 25 <Notes>\n>10 l\nin the cellar\n\n> <Amount, mg>\n\n> <CAS>\n7732-18-5\n\n$$$$\n"
    f"\n\n\n{V2000}$$$$\n"
)
SDF_ROWS = [
    ["title", "CAS", "Amount, mg", "Notes"],
    ["", "50-78-2", "784", ""],
    ["Water", "7732-18-5", "", ">10 l\nin the cellar"],
    ["", "", "", ""],
]
SAVED_AS = {
    "clean": SDF,
    "V3000": SDF.replace(V2000, V3000),
    "no version": SDF.replace("  0  0  0  0999 V2000", ""),
    "gzip": gzip.compress(SDF.encode()),
    "CRLF": SDF.replace("\n", "\r\n"),
    "UTF-16": SDF.encode("utf-16"),
    "no last terminator": SDF.removesuffix("$$$$\n"),
    "stripped": SDF.strip(),
    "blank lines between records": "\n\n" + SDF.replace("$$$$\n", "$$$$\n\n"),
    "no blank line after values": SDF.replace("\n\n>", "\n>").replace("\n\n$", "\n$"),
    "padded": SDF.replace("\n", "  \n"),
}


def rows_of(path, column=None, **options):
    with open_table(path, column, **options) as table:
        return [table.layout.header.names, *(row.cells for row in table.rows())]


@pytest.mark.parametrize("way", SAVED_AS)
def test_an_sdf_is_the_table_of_its_titles_and_fields(tmp_path, way):
    assert rows_of(save_text(tmp_path, SAVED_AS[way], "any.txt"), "cas") == SDF_ROWS


def test_an_sdf_from_standard_input_is_annotated_as_an_ordinary_table(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SDF.encode()), "utf-8"))
    out = annotate("-", tmp_path / "out.csv", "CAS")
    added = [NAMES, ["ok", "id:50-78-2"], ["ok", "id:7732-18-5"], ["empty", ""]]
    assert list(csv.reader(io.StringIO(out.read_text()))) == [a + b for a, b in zip(SDF_ROWS, added, strict=True)]


def test_a_lone_molfile_needs_no_column(tmp_path):
    out = annotate(save_text(tmp_path, f"2,4-D\n\n\n{V2000}", "in.mol"), tmp_path / "out.xlsx", None)
    assert sheet_rows(out) == [["title", *NAMES], ["2,4-D", "ok", "id:2,4-D"]]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"Amount": "784", "CAS No.": "64-17-5"}, "64-17-5"),
        ({"CAS": "64-17-5", "Canonical_SMILES": "CCO", "Scaffold SMILES": "C", "InChIKey": ""}, "CCO"),
        ({"PUBCHEM_SMILES": "CCO", "PUBCHEM_COMPOUND_CID": "702"}, "702"),
    ],
)
def test_an_sdf_is_looked_up_by_the_field_that_identifies_its_compounds(tmp_path, fields, expected):
    data = "".join(f"> <{name}>\n{value}\n\n" for name, value in fields.items())
    assert read(save_text(tmp_path, f"1\n\n\n{V2000}{data}$$$$\n"), None) == [expected]


def test_no_field_of_an_sdf_is_lost(tmp_path):
    fields = "> <Title>\nown\n\n> <IC50 > 1>\na\n\nb\n\n> DT7\nc\n\n> <Title>\nagain\n\n"
    assert rows_of(save_text(tmp_path, f"Water\n\n\n{V2000}{fields}"), "1") == [
        ["molfile_title", "Title", "IC50 > 1", "DT7"],
        ["Water", "own\nagain", "a\n\nb", "c"],
    ]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (SDF.replace("CAS", "Lot"), {"column": None}, r"'title', 'Lot', .* by name or number\.$"),
        (f"784\n\n\n{V2000}", {"column": None}, "may be running numbers"),
        (SDF, {"delimiter": "none"}, "is an SDF"),
        (SDF.replace("$$$$\n", "", 1), {}, "Record 1 .* second structure"),
        (SDF + "Cut sh", {}, "Record 4 .* does not start like a molfile"),
        (SDF + "> <CAS>\n64-17-5\n\n$$$$\n", {}, "Record 4 .* does not start like a molfile"),
        ("$RXN\n\n\n\n  1  1\n$MOL\n", {}, "reaction file"),
    ],
)
def test_a_doubtful_sdf_is_refused(tmp_path, content, options, message):
    with pytest.raises(TableError, match=message):
        read(save_text(tmp_path, content), **{"column": "CAS"} | options)


def test_records_that_share_no_field_cannot_make_a_huge_table(tmp_path):
    content = "".join(f"x\n\n\n{V2000}> <field {number}>\n1\n\n$$$$\n" for number in range(4_000))
    with pytest.raises(TableError, match=r"\(4,001 cells\), the table is over the limit"):
        read(save_text(tmp_path, gzip.compress(content.encode())), "title")


def test_a_table_with_molfiles_in_its_cells_stays_a_table(tmp_path):
    assert read(save_text(tmp_path, f'name,molfile\nwater,"\n\n\n{V2000}"\n'), "name") == ["water"]


SMILES_ROWS = [["CC(=O)O", "acetic acid, glacial"], ["C[C@H](N)O |&1:1,r|", "2244"], ["CCO"]]
SMI = "CC(=O)O acetic acid, glacial\nC[C@H](N)O |&1:1,r| 2244\nCCO\n"


@pytest.mark.parametrize("name", ["in.smi", "in.txt"])
@pytest.mark.parametrize(
    "content",
    [
        SMI,
        "smiles name\n" + SMI,
        "#smiles name\n" + SMI,
        "# From a vendor\n\n" + SMI.replace("\n", " \r\n\r\n"),
        SMI.replace("O a", "O\ta").replace("| ", "|\t"),
        SMI.replace("O a", "O    a").replace("O |", "O\t|"),
        gzip.compress(SMI.encode()),
    ],
)
def test_a_smiles_list_needs_no_column(tmp_path, content, name):
    path = save_text(tmp_path, content, name)
    assert rows_of(path) == [["smiles", "name"], *SMILES_ROWS]
    assert read(path, None) == [row[0] for row in SMILES_ROWS]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("CO\nCCO\n", [["smiles"], ["CO"], ["CCO"]]),
        ("CO a b\t1\n\tblank\n", [["smiles", "name", "column_3"], ["CO", "a b", "1"], ["", "blank"]]),
        ("SMILES ID MW\nCO Z1 32\nO a b 18\n", [["SMILES", "ID", "MW"], ["CO", "Z1", "32"], ["O", "a b 18"]]),
        ("Canonical SMILES\tID no\nCO\tZ 1\n", [["Canonical SMILES", "ID no"], ["CO", "Z 1"]]),
        ("CO methanol\nnonsense x\n", [["smiles", "name"], ["CO", "methanol"], ["nonsense", "x"]]),
    ],
)
def test_columns_of_a_smi_file(tmp_path, content, rows):
    path = save_text(tmp_path, content, "in.SMI")
    assert rows_of(path) == rows
    assert read(path, None) == [row[0] for row in rows[1:]]


def test_an_annotated_smiles_list_is_an_ordinary_table(tmp_path):
    out = annotate(save_text(tmp_path, "CO wood alcohol\nO\n", "in.smi"), tmp_path / "out.csv", None)
    assert out.read_text() == "smiles,name,biorelay_status,biorelay_id\nCO,wood alcohol,ok,id:CO\nO,,ok,id:O\n"


@pytest.mark.parametrize("content", ["smiles,name\nCO,wood alcohol\n", "id\tsmiles\nC1\tCO\n"])
def test_a_table_under_the_name_of_a_smi_file_stays_a_table(tmp_path, content):
    assert read(save_text(tmp_path, content, "in.smi"), "smiles") == ["CO"]


@pytest.mark.parametrize("lines", [["CC(=O)O", "CI 1040"], ["CC(=O)O x", "acetic acid"], ["NO donor", "CO"]])
def test_names_that_start_like_a_smiles_are_not_split(tmp_path, lines):
    assert read(save_text(tmp_path, "\n".join(lines), "in.txt"), None) == lines
