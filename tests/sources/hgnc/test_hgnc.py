import pytest

from biorelay_simulator import Fault
from biorelay_workers.sources.hgnc.genes import GENES, Term


def parse(reply, field, text):
    return GENES.parse(reply, [Term(field, text)])[Term(field, text)]


@pytest.mark.parametrize(
    ("file", "field", "text", "symbols"),
    [
        ("fetch_symbol_CAP2.json", "symbol", "cap2", ["CAP2"]),
        ("fetch_alias_symbol_CAP2_two_genes.json", "alias_symbol", "CAP2", ["SERPINB8", "TMPRSS4"]),
        ("fetch_prev_symbol_MLL.json", "prev_symbol", "MLL", ["KMT2A"]),
        ("fetch_hgnc_id_1101_BRCA2.json", "hgnc_id", "1101", ["BRCA2"]),
        ("fetch_no_hit.json", "symbol", "NOTAGENE", []),
        ("fetch_symbol_CAP2.json", "symbol", "CAP2-AS1", []),
    ],
)
def test_recorded_replies(recording, file, field, text, symbols):
    assert [gene.symbol for gene in parse(recording("hgnc", file), field, text) or []] == symbols


def test_recorded_cross_references(recording):
    (gene,) = parse(recording("hgnc", "fetch_hgnc_id_1101_BRCA2.json"), "hgnc_id", "1101")
    assert gene.cross_references == {
        "hgnc": ["HGNC:1101"],
        "entrez": ["NCBIGene:675"],
        "ensembl_gene": ["ENSG00000139618"],
        "ensembl_transcript": ["ENST00000380152"],
        "uniprot": ["UniProtKB:P51587"],
        "refseq": ["NM_000059"],
        "omim": ["600185"],
        "orphanet": ["119072"],
    }


async def hits(ask, query):
    return [(item["symbol"], item["matched_on"]) for item in (await ask("resolve_gene_symbol", query=query))["items"]]


async def test_every_collision_is_shown(ask):
    assert await hits(ask, "CAP2") == [("CAP2", "symbol"), ("SERPINB8", "alias"), ("TMPRSS4", "alias")]


async def test_a_gene_appears_once_under_its_best_name(ask):
    assert await hits(ask, "sept9") == [("SEPTIN9", "previous_symbol")]


@pytest.mark.parametrize("query", ["NOTAGENE", "../../info", "TP53#x", "a b"])
async def test_no_hit_is_an_empty_page(ask, simulator, query):
    assert await hits(ask, query) == []
    assert all(request.path.startswith("/fetch/") for request in simulator.requests())


@pytest.mark.parametrize("query", ["..", "BRCA*", "HGNC:11998"])
async def test_what_is_no_symbol_costs_nothing(ask, simulator, query):
    assert (await ask("resolve_gene_symbol", query=query))["error"]["code"] == "AMBIGUOUS_QUERY"
    assert simulator.requests() == []


async def test_a_failed_request_never_hides_a_gene_in_silence(ask, simulator):
    simulator.inject("hgnc", Fault(count=99, status=500, path="alias_symbol"))
    assert (await ask("resolve_gene_symbol", query="CAP2"))["warnings"][0]["code"] == "incomplete"
    assert (await ask("resolve_gene_symbol", query="LFS1"))["error"]["code"] == "UPSTREAM_ERROR"


async def test_a_single_403_is_retried(ask, simulator):
    simulator.inject("hgnc", Fault(count=1, status=403))
    assert (await ask("match_hgnc", ids=["HGNC:11998"]))["items"][0]["status"] == "ok"


async def test_every_spelling_of_a_gene_id_is_matched(ask):
    page = await ask("match_hgnc", ids=["hgnc:11998", "HGNC:HGNC:11998", " GeneID: 7157", "ensg00000141510.18", "7157"])
    assert [item["status"] for item in page["items"]] == [*["ok"] * 4, "invalid"]


async def test_403_after_403_means_blocked(ask, simulator):
    simulator.inject("hgnc", Fault(count=99, status=403))
    error = (await ask("resolve_gene_symbol", query="TP53"))["error"]
    assert (error["code"], error["reason"]) == ("RATE_LIMITED", "blocked")
    assert "blocked" in error["message"]


async def test_matching_identifiers(ask):
    page = await ask("match_hgnc", ids=["HGNC:11998", "NCBIGene:7157", "ENSG00000141510.3", "NCBIGene:22059", "TP53"])
    assert [item["status"] for item in page["items"]] == ["ok", "ok", "ok", "not_found", "invalid"]
    assert {item["matches"][0]["symbol"] for item in page["items"][:3]} == {"TP53"}


async def test_a_failed_item_makes_the_reply_incomplete(ask, simulator):
    simulator.inject("hgnc", Fault(count=99, status=500))
    page = await ask("match_hgnc", ids=["HGNC:11998", "TP53"])
    assert [item["status"] for item in page["items"]] == ["error", "invalid"]
    assert [(each["code"], each["reason"]) for each in page["warnings"]] == [("incomplete", "server_error")]
