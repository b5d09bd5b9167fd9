import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorelay_workers.sources.entrez.gene_pools import group_test
from biorelay_workers.sources.entrez.matching import Invalid, read_input
from tests.support.entrez import answer_with, hits, summaries, summary_row

FLY = ("Drosophila melanogaster", 7227)


async def match_among(ask, simulator, rows, names, organism="human"):
    """The items for the names, when NCBI's search finds exactly the genes in the rows."""
    answer_with(simulator, "esearch", hits(*range(1, len(rows) + 1)))
    answer_with(simulator, "esummary", summaries(*rows))
    return (await ask("match_genes", symbols=names, organism=organism))["items"]


def found(items, field="symbol"):
    return [[match[field] for match in item["matches"]] for item in items]


@pytest.mark.parametrize(
    ("texts", "meant"),
    [
        (["7157", "7157.0", "7157,0", "007157", "NCBIGene:7157", "GeneID: 7157"], ("entrez", "NCBIGene:7157")),
        (["LOC94589"], ("entrez", "NCBIGene:94589")),
        (["HGNC:11998", "hgnc:11998", "HGNC:HGNC:11998"], ("hgnc", "HGNC:11998")),
        (["ensg00000141510", "ENSG00000141510.18"], ("ensembl_gene", "ENSG00000141510")),
        (["HLA-A", "\u00a0HLA‑A\n"], ("symbol", "HLA-A")),
        (["Su(var)205"], ("symbol", "Su(var)205")),
    ],
)
def test_kinds_of_input(texts, meant):
    assert {read_input(text) for text in texts} == {meant}


@pytest.mark.parametrize(
    "text", ["", "-", "#N/A", "2.31E+19", "1.5", "-3", "ENST00000269305", "HGNC:x", 'A" OR "B', "TP5*", "A" * 81]
)
def test_what_cannot_be_a_gene(text):
    assert isinstance(read_input(text), Invalid)


async def test_a_symbol_in_any_case_beats_an_alias(ask, simulator):
    rows = summary_row(1, "CAP2"), summary_row(2, "SERPINB8", ["Cap2", "PI8"])
    assert found(await match_among(ask, simulator, rows, ["Cap2", "pi8"])) == [["CAP2"], ["SERPINB8"]]


async def test_case_tells_fly_genes_apart(ask, simulator):
    rows = [summary_row(*row, FLY) for row in [(1, "dl", []), (2, "Delta", ["Dl"]), (3, "H", []), (4, "h", [])]]
    *items, capitals = await match_among(ask, simulator, rows, ["dl", "Dl", "H", "h", "DL"], "fly")
    assert found(items) == [["dl"], ["dl", "Delta"], ["H"], ["h"]]
    assert "case matters" in capitals["note"]
    assert capitals["reason"] == "letter_case"


async def test_a_species_goes_before_its_subspecies_and_knows_its_official_symbol(ask, simulator):
    ours = summary_row(1, "ND1", nomenclaturesymbol="MT-ND1")
    rows = ours, summary_row(2, "ND1", [], ("Homo sapiens neanderthalensis", 63221))
    assert found(await match_among(ask, simulator, rows, ["ND1", "MT-ND1"]), "id") == [["NCBIGene:1"]] * 2


def searcher(truth, searched):
    async def search(pools):
        searched.extend(pools)
        return [{uid for each in pool for uid in truth[each]} for pool in pools]

    return search


@given(st.lists(st.sets(st.integers(1, 30), max_size=2), max_size=60))
async def test_pooling_attributes_exactly_whatever_is_shared(genes):
    truth = {f"id{place}": uids for place, uids in enumerate(genes)}
    attributed = await group_test(list(truth), searcher(truth, []))
    assert {each: set(uids) for each, uids in attributed.items()} == truth


async def test_pooling_a_thousand_ids_takes_twenty_searches():
    truth, searched = {f"id{n}": [n] for n in range(1_000)}, []
    assert await group_test(list(truth), searcher(truth, searched)) == truth
    assert len(searched) == 20


async def test_a_symbol_that_names_other_genes_too_lists_them(ask, simulator):
    rows = summary_row(1, "COX2", nomenclaturesymbol="MT-CO2"), summary_row(2, "PTGS2", ["COX2"])
    *shared, own = await match_among(ask, simulator, rows, ["COX2", "cox2", "PTGS2"])
    assert found(shared) == [["COX2"]] * 2
    assert all(item["reason"] == "shared_name" and "PTGS2 (NCBIGene:2)" in item["note"] for item in shared)
    assert "note" not in own


async def test_the_authoritys_symbol_beats_a_phenotype_locus(ask, simulator):
    rows = (
        summary_row(1, "HBD"),
        summary_row(2, "HBD", nomenclaturesymbol="HBD"),
        summary_row(3, "X"),
        summary_row(4, "X"),
    )
    gene, lower_case, unnamed = await match_among(ask, simulator, rows, ["HBD", "hbd", "X"])
    assert found([gene, lower_case, unnamed], "id") == [["NCBIGene:2"], ["NCBIGene:2"], ["NCBIGene:3", "NCBIGene:4"]]
    assert "NCBIGene:1" in gene["note"]


async def test_names_that_r_has_changed(ask, simulator):
    genes = {
        "HLA-A": [],
        "H2-M10.5-ps1": [],
        "0610007P14Rik": [],
        "Gt(ROSA)26Sor": [],
        "si:dkey-28d5.3": [],
        "HOXA@": [],
        "for": [],
        "SEPTIN9": [],
        "CD274": ["PD-L1", "B7-1"],
        "NKX2-5": ["NKX2.5"],
        "KRTAP16-1": [],
        "KRTAP19-1": ["KRTAP16.1"],
        "zp3.2": [],
        "zp3-2": [],
        "zp3": [],
    }
    expected = {
        "HLA.A": ["HLA-A"],
        "H2.M10.5.ps1": ["H2-M10.5-ps1"],
        "X0610007P14Rik": ["0610007P14Rik"],
        "Gt.ROSA.26Sor": ["Gt(ROSA)26Sor"],
        "si.dkey.28d5.3": ["si:dkey-28d5.3"],
        "HOXA.": ["HOXA@"],
        "for.": ["for"],
        "X9.Sep": ["SEPTIN9"],
        "PD.L1": ["CD274"],
        "NKX2.5": ["NKX2-5"],
        "KRTAP16.1": ["KRTAP16-1", "KRTAP19-1"],
        "zp3.2": ["zp3.2"],
        "zp3.1": [],
        "B7.1": [],
        "H2-M10.5.ps1": [],
        "X7157": [],
    }
    rows = [summary_row(uid, *gene) for uid, gene in enumerate(genes.items(), 1)]
    items = await match_among(ask, simulator, rows, list(expected))
    assert dict(zip(expected, found(items), strict=True)) == expected
    assert items[0]["reason"] == "r_name"
    assert "HLA-A" in items[0]["note"]
