import tracemalloc

import pytest

from biorelay_workers.kit import UNREADABLE, SourceFailure
from biorelay_workers.sources.entrez.gene_summaries import GENE_SUMMARY
from biorelay_workers.sources.entrez.gene_xml import GENE_DETAILS
from biorelay_workers.sources.entrez.genes import GENE_PAPERS
from biorelay_workers.sources.entrez.search import Search, read_hits
from tests.support.entrez import summaries, summary_row
from tests.support.replies import response

TRACK = (
    "<Entrezgene_track-info><Gene-track><Gene-track_geneid>1</Gene-track_geneid></Gene-track></Entrezgene_track-info>"
)


def test_real_summaries(recording):
    genes = GENE_SUMMARY.parse(recording("entrez", "esummary_gene_5699_8138_19171.json"), [])
    assert (genes[5699].symbol, genes[5699].is_live, genes[5699].omim) == ("PSMB10", True, ["176847"])
    assert genes[5699].aliases == ["LMP10", "MECL1", "PRAAS5", "beta2i"]
    assert (genes[8138].is_live, genes[8138].replaced_by, genes[8138].chromosome) == (False, 5699, None)
    assert (genes[19171].organism, genes[19171].taxon_id) == ("Mus musculus", 10090)


def test_real_summaries_of_dead_and_unknown_genes(recording):
    dead = GENE_SUMMARY.parse(recording("entrez", "esummary_gene_94589_discontinued.json"), [])[94589]
    assert (dead.is_live, dead.replaced_by) == (False, None)
    assert GENE_SUMMARY.parse(recording("entrez", "esummary_gene_unknown_uid.json"), []) == {100134859: None}


def test_a_damaged_summary_fails_only_itself():
    body = summaries(summary_row(1, "ARG56", ["ARG5,6"]), {"uid": "2"}, {"uid": "3", "error": "backend down"})
    genes = GENE_SUMMARY.parse(response(body), [1, 2, 3])
    assert genes[1].aliases == ["ARG5,6"]
    assert all(isinstance(genes[uid], SourceFailure) for uid in (2, 3))


@pytest.mark.parametrize(
    ("name", "count", "first", "ignored"),
    [
        ("esearch_gene_KRAS_preferred_symbol_alive.json", 1, [3845], []),
        ("esearch_gene_no_hits.json", 0, [], ["CDDG1"]),
        ("esearch_gene_unmatched_words_dropped.json", 357, [6106], ["17A4.3", "RP11-17A4.3"]),
    ],
)
def test_real_searches(recording, name, count, first, ignored):
    hits = read_hits(recording("entrez", name), Search(""))
    assert (hits.count, hits.uids[:1], hits.ignored) == (count, first, ignored)


def test_real_record_gives_the_genes_own_references(recording):
    nefl = GENE_DETAILS.parse(recording("entrez", "efetch_gene_4747_NEFL.xml.gz"), [])[4747]
    assert nefl.model_dump() == {
        "gene_type": "protein-coding",
        "hgnc": ["HGNC:7739"],
        "ensembl_gene": ["ENSG00000277586"],
        "uniprot": ["UniProtKB:P07196"],
        "refseq": ["NM_006158"],
        "omim": ["162280"],
    }


def test_real_records_of_the_rat(recording):
    genes = GENE_DETAILS.parse(recording("entrez", "efetch_gene_rat_293522_54232_287167_24464.xml.gz"), [])
    assert set(genes) == {293522, 54232, 287167, 24464}
    assert genes[24464].uniprot[0] == "UniProtKB:P06866"
    assert not any(gene.hgnc or gene.omim for gene in genes.values())


def test_real_large_records(recording):
    genes = GENE_DETAILS.parse(recording("entrez", "efetch_gene_348_7124_7157_105694156.xml.gz"), [])
    assert (genes[7157].uniprot, genes[7157].omim) == (["UniProtKB:P04637"], ["191170"])
    assert genes[7157].refseq[0] == "NM_000546"
    assert (genes[105694156].gene_type, genes[105694156].uniprot) == ("other", [])


def test_commentary_is_not_held_in_memory():
    entry = "<Gene-commentary><Gene-commentary_text>binds another protein</Gene-commentary_text></Gene-commentary>"
    comments = f"<Gene-commentary><Gene-commentary_comment>{entry * 20_000}</Gene-commentary_comment></Gene-commentary>"
    record = f"<Entrezgene>{TRACK}<Entrezgene_comments>{comments}</Entrezgene_comments></Entrezgene>"
    reply = response(f"<Entrezgene-Set>{record}</Entrezgene-Set>")
    tracemalloc.start()
    try:
        genes = GENE_DETAILS.parse(reply, [1])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert list(genes) == [1]
    assert peak < len(record) / 2


@pytest.mark.parametrize(
    "body",
    [
        f'<!DOCTYPE x [<!ENTITY a "b">]><Entrezgene-Set><Entrezgene>{TRACK}&a;</Entrezgene></Entrezgene-Set>',
        f"<Entrezgene-Set><Entrezgene>{TRACK}</Entrezgene>",
        "<html><body>Maintenance</body></html>",
        "<Entrezgene-Set>" + "<a>" * 1_000 + "</a>" * 1_000 + "</Entrezgene-Set>",
    ],
    ids=["entity", "cut off", "not genes", "too deep"],
)
def test_unsound_xml_is_refused(body):
    with pytest.raises((SourceFailure, *UNREADABLE)):
        GENE_DETAILS.parse(response(body), [1])


def test_links_are_matched_by_id_and_sorted_as_numbers():
    groups = [{"linkname": "gene_pubmed_rif", "links": ["5"]}, {"linkname": "gene_pubmed", "links": ["9", "10"]}]
    linksets = [{"ids": ["3"], "ERROR": "failed"}, {"ids": ["2"]}, {"ids": ["1"], "linksetdbs": groups}]
    papers = GENE_PAPERS.parse(response({"linksets": linksets}), [1, 2, 3])
    assert (papers[1], papers[2]) == ([10, 9], [])
    assert isinstance(papers[3], SourceFailure)


def test_real_links(recording):
    assert GENE_PAPERS.parse(recording("entrez", "elink_no_links.json"), []) == {568815597: []}
    with pytest.raises(UNREADABLE):
        GENE_PAPERS.parse(recording("entrez", "elink_gene_omim_comma_ids_merged.json"), [])
