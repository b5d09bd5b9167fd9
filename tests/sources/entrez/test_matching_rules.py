import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorelay_workers.sources.entrez.gene_summaries import GENE_SUMMARY
from biorelay_workers.sources.entrez.matching.inputs import ForeignId, GeneNumber, Invalid, Symbol, read_input
from biorelay_workers.sources.entrez.matching.pooling import attribute
from biorelay_workers.sources.entrez.matching.symbol_index import SymbolIndex
from biorelay_workers.sources.entrez.organisms import read_organism
from tests.support.entrez import summaries, summary_row
from tests.support.replies import response

FLY = ("Drosophila melanogaster", 7227)


def index_of(organism, *rows):
    return SymbolIndex(GENE_SUMMARY.parse(response(summaries(*rows)), []).values(), read_organism(organism))


def found(index, name):
    return [gene.symbol for gene in index.find(name).genes]


@pytest.mark.parametrize(
    ("texts", "meant"),
    [
        (["7157", "7157.0", "7157,0", "007157", "NCBIGene:7157", "GeneID: 7157"], GeneNumber(7157)),
        (["LOC94589"], GeneNumber(94589)),
        (["HGNC:11998", "hgnc:11998", "HGNC:HGNC:11998"], ForeignId("hgnc", "HGNC:11998")),
        (["ensg00000141510", "ENSG00000141510.18"], ForeignId("ensembl_gene", "ENSG00000141510")),
        (["HLA-A", "\u00a0HLA‑A\n"], Symbol("HLA-A")),
        (["Su(var)205"], Symbol("Su(var)205")),
    ],
)
def test_kinds_of_input(texts, meant):
    assert {read_input(text) for text in texts} == {meant}


@pytest.mark.parametrize(
    "text", ["", "-", "#N/A", "2.31E+19", "1.5", "-3", "ENST00000269305", "HGNC:x", 'A" OR "B', "TP5*", "A" * 81]
)
def test_what_cannot_be_a_gene(text):
    assert isinstance(read_input(text), Invalid)


def test_a_symbol_in_any_case_beats_an_alias():
    index = index_of("human", summary_row(1, "CAP2"), summary_row(2, "SERPINB8", ["Cap2", "PI8"]))
    assert (found(index, "Cap2"), found(index, "pi8")) == (["CAP2"], ["SERPINB8"])


def test_case_tells_fly_genes_apart():
    rows = [(1, "dl", []), (2, "Delta", ["Dl"]), (3, "H", []), (4, "h", [])]
    index = index_of("fly", *(summary_row(*row, FLY) for row in rows))
    assert [found(index, name) for name in ("dl", "Dl", "H", "h")] == [["dl"], ["dl", "Delta"], ["H"], ["h"]]
    assert "case matters" in index.find("DL").note


def test_a_species_goes_before_its_subspecies_and_knows_its_official_symbol():
    ours = summary_row(1, "ND1", nomenclaturesymbol="MT-ND1")
    index = index_of("human", ours, summary_row(2, "ND1", [], ("Homo sapiens neanderthalensis", 63221)))
    assert [gene.uid for name in ("ND1", "MT-ND1") for gene in index.find(name).genes] == [1, 1]


def searcher(truth, searched):
    async def search(pools):
        searched.extend(pools)
        return [{uid for each in pool for uid in truth[each]} for pool in pools]

    return search


@given(st.lists(st.sets(st.integers(1, 30), max_size=2), max_size=60))
async def test_pooling_attributes_exactly_whatever_is_shared(genes):
    truth = {f"id{place}": uids for place, uids in enumerate(genes)}
    attributed = await attribute(list(truth), searcher(truth, []))
    assert {each: set(uids) for each, uids in attributed.items()} == truth


async def test_pooling_a_thousand_ids_takes_twenty_searches():
    truth, searched = {f"id{n}": [n] for n in range(1_000)}, []
    assert await attribute(list(truth), searcher(truth, searched)) == truth
    assert len(searched) == 20
