import pytest
from defusedxml.ElementTree import fromstring

from biorelay_simulator import generated


def call(http, utility, **form):
    return http.post(f"/entrez/eutils/{utility}.fcgi", data={"db": "gene", "retmode": "json", **form})


def search(http, term, **form):
    return call(http, "esearch", term=term, **form).json()["esearchresult"]


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("KRAS[Preferred Symbol]", {3845, 16653}),
        ("KRAS[Preferred Symbol] AND Homo sapiens[ORGN] AND alive[prop]", {3845}),
        ("KRAS[sym] NOT 9606[Taxonomy ID]", {16653}),
        ('"CAP2"[Gene Name] AND txid9606[Organism]', {10486, 5271, 56649}),
        ("ATM[sym] OR Trp53[pref] AND mouse[orgn]", {22059}),
        ("ATM[sym] OR (Trp53[pref] AND mouse[orgn])", {472, 22059}),
        ("LMP10", {5699, 8138}),
        ("LMP10 AND alive[prop]", {5699}),
        ('"tumor protein p53"', {7157}),
        ('"p53 protein tumor"', set()),
        ("BRCA*[sym]", {672, 675}),
        ('"HGNC:11998" OR ENSG00000135679 OR 25[uid]', {7157, 4193, 25}),
        ("HGNC:11998", set()),
        ("nosuchgene AND alive[prop]", set()),
        ("(BRCA1 AND", {672}),
        (
            f'"{generated.hgnc_id(3)}" OR {generated.ensembl_id(4)}',
            {generated.gene_id(3), generated.gene_id(4)},
        ),
    ],
)
def test_gene_queries(http, term, expected):
    assert set(map(int, search(http, term)["idlist"])) == expected


def test_unknown_words_are_dropped_and_reported(http):
    result = search(http, "BRCA2-17A4.3 nosuchword")
    assert result["idlist"] == ["675"]
    assert result["errorlist"]["phrasesnotfound"] == ["17A4.3", "BRCA2-17A4.3", "nosuchword"]


def test_a_long_disjunction_finds_every_term(http):
    term = " OR ".join(f'"{generated.alias(n)}"[Gene Name]' for n in range(5001, 5201))
    result = search(http, f"({term}) AND human[ORGN]", retmax=500, sort="relevance")
    assert result["idlist"] == [str(generated.gene_id(n)) for n in range(5001, 5201)]


def test_pubmed_stops_at_its_cap(http):
    last = search(http, "simulome", db="pubmed", retstart=9990)
    assert (last["count"], len(last["idlist"])) == ("12000", 9)
    assert "Search Backend failed" in search(http, "simulome", db="pubmed", retstart=9999)["ERROR"]


def test_pubmed_sorts_by_date(http):
    assert search(http, "aspirin", db="pubmed", sort="pub_date")["idlist"] == ["89000003", "89000005"]
    assert search(http, "aspirin AND 1990:2000[dp]", db="pubmed")["idlist"] == ["89000005"]


def test_summaries_mark_retired_and_unknown_genes(http):
    result = call(http, "esummary", id="7157,8138,94589,3").json()["result"]
    states = [(result[uid].get("status"), result[uid].get("currentid")) for uid in result["uids"]]
    assert states == [("", ""), (1, 5699), (2, ""), (None, None)]
    assert result["3"]["error"] == "cannot get document summary"


def test_gene_xml_holds_other_genes_identifiers_too(http):
    record = fromstring(call(http, "efetch", id=7157, retmode="xml").content).find("Entrezgene")
    assert record.findtext("Entrezgene_gene/Gene-ref/Gene-ref_locus") == "TP53"
    tags = [tag for tag in record.iter("Dbtag") if tag.findtext("Dbtag_db") == "UniProtKB/Swiss-Prot"]
    assert [tag.findtext(".//Object-id_str") for tag in tags] == [generated.accession(500_000), "P04637.1"]


def test_the_huge_gene(http):
    assert 34e6 < len(call(http, "efetch", id=generated.HUGE_GENE_ID, retmode="xml").content) < 36e6


def test_articles(http):
    root = fromstring(call(http, "efetch", db="pubmed", id="89000002,89000004,9500320,1").content)
    markup, book, retracted = root
    assert "".join(markup.find(".//ArticleTitle").itertext()).endswith("TP53 in cells exposed to H2O2.")
    assert book.tag == "PubmedBookArticle"
    assert retracted.find(".//CommentsCorrections").get("RefType") == "RetractionIn"


def test_repeated_ids_get_a_link_set_each(http):
    def link_sets(ids):
        return call(http, "elink", dbfrom="gene", db="pubmed", linkname="gene_pubmed", id=ids).json()["linksets"]

    assert [each["ids"] for each in link_sets("7157,472")] == [["7157", "472"]]
    linked, paperless = link_sets([generated.gene_id(1), generated.PAPERLESS_GENE_ID])
    assert linked["linksetdbs"][0]["links"] == [str(pmid) for pmid in generated.pmids(1)]
    assert "linksetdbs" not in paperless


def test_a_bad_key_is_echoed(http):
    reply = call(http, "efetch", id=7157, retmode="xml", api_key="invalid-key")
    assert (reply.status_code, reply.json()["api-key"]) == (400, "invalid-key")
