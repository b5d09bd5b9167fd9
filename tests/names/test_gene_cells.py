"""What the reader makes of a cell by its form, and of a list as a whole."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from biorelay_contracts.errors import InvalidArgumentError
from biorelay_workers.names.cells import clean_identifier
from biorelay_workers.names.gene_cells import GeneCell, read_gene_cell
from biorelay_workers.names.numbers import gene_numbers
from biorelay_workers.names.proteins import read_protein_cell
from biorelay_workers.sources.entrez.gene_pools import is_refseq
from biorelay_workers.sources.uniprot.matching import _read_value

PIECES = [
    *"|;,/ -_.:()1X", "sp|", "CON__", "REV_", "P04637", "B3GNT2", "_HUMAN", "hg19_", "gene-", "9606.", "STRING:",
    "TP53", "ENSP00000269305", "ENSG00000141510", "UniProtKB:", "LOC", "12345", "MSTRG.", "FBgn", "b2699", "ß",
]  # fmt: skip
CELLS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@pytest.mark.parametrize(
    ("texts", "meant"),
    [
        (["7157", "7157.0", "7157,0", "007157", "NCBIGene:7157", "GeneID: 7157"], ("entrez", "NCBIGene:7157")),
        (["LOC94589"], ("entrez", "NCBIGene:94589")),
        (["HGNC:11998", "hgnc:11998", "HGNC:HGNC:11998"], ("hgnc", "HGNC:11998")),
        (["ensg00000141510", "ENSG00000141510.18", "gene:ENSG00000141510"], ("ensembl_gene", "ENSG00000141510")),
        (["MGI:98834", "MGI:MGI:98834"], ("organism_id", "MGI:98834")),
        (["ZDB-GENE-990415-270", "ZFIN:ZDB-GENE-990415-270"], ("organism_id", "ZDB-GENE-990415-270")),
        (["SGD:S000000364", "S000000364"], ("organism_id", "SGD:S000000364")),
        (["NM_000546", "NM_000546.6", "rna-NM_000546.6"], ("transcript", "NM_000546")),
        (["P04637", "P04637-2", "sp|P04637|P53_HUMAN", "TP53|P04637"], ("protein", "UniProtKB:P04637")),
    ],
)
def test_an_id_has_one_spelling(texts, meant):
    assert {read_gene_cell(text).ids for text in texts} == {(meant,)}


@pytest.mark.parametrize(
    ("text", "taxon"),
    [("ENSMUST00000108658", 10090), ("FBpp0083153", 7227), ("FBN1_HUMAN", None), ("WBP2_HUMAN", None), ("7157", None)],
)
def test_the_organism_that_an_ids_form_shows(text, taxon):
    assert [each.taxon_id for each in read_gene_cell(text).ids] == [taxon]


@pytest.mark.parametrize(
    "text", ["", "-", "#N/A", "2.31E+19", "1.5", "-3", "ENSE00003753508", "HGNC:x", "1939_at", "REV__P04637", "A" * 81]
)
def test_what_cannot_be_a_gene(text):
    assert read_gene_cell(text).problem


@given(st.text() | CELLS)
@example("-" * 1_990 + "x")
@example("hg19_" * 399)
def test_any_cell_has_a_reading_or_a_problem(text):
    cell = read_gene_cell(text)
    assert bool(cell.problem) != bool(cell.names or cell.ids or cell.has_local_id or cell.is_list)


@given(CELLS | st.from_regex(r"[A-Za-z][A-Z0-9]{1,8}([-.][A-Z0-9]{1,6}){0,2}", fullmatch=True))
def test_the_quick_reading_of_a_symbol_loses_nothing(text):
    if text and read_gene_cell(text) == GeneCell(text):
        in_full = read_gene_cell(f" {text}")
        assert (set(in_full.names), in_full.ids, in_full.accessions) == ({text}, (), ())


@given(CELLS)
@example("gene-hg19_GAPDH")
@example("sp|hg19_GAPDH|")
@example("9606.b2699;TP53")
@example("CON__" * 8 + "TP53")
def test_what_match_genes_asks_uniprot_is_never_asked_back(text):
    cell = read_gene_cell(text)
    asked = [each.text for each in (*cell.ids, *cell.accessions) if each.kind == "protein" and not is_refseq(each.text)]
    for value in (each for each in asked if not each.startswith(("ENSP", "FBpp"))):
        assert not any(_read_value(name.text).is_name for name in read_protein_cell(clean_identifier(value)))


@pytest.mark.parametrize(
    ("values", "header"),
    [
        (["1", "2", "3"], "n"),
        (["0.0", "1.0", "2.0"], None),
        (["7", "8", "9"], ""),
        (["1", "2", "", "NA", "Total"], "n"),
    ],
)
def test_row_numbers_are_refused(values, header):
    with pytest.raises(InvalidArgumentError, match="row numbers"):
        gene_numbers(values, header)


@pytest.mark.parametrize(
    ("values", "header"),
    [(["1", "2", "3"], "Entrez Gene ID"), (["1", "2", "9"], "n"), (["3039", "3040"], "n"), (["7", "8", "9"], None)],
)
def test_other_numbers_are_ids(values, header):
    assert gene_numbers(values, header) == "ids"
