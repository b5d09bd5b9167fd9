import pytest

from biorelay_contracts.environment import Environment, SettingsError
from biorelay_contracts.errors import UpstreamError
from biorelay_simulator import Fault, generated
from biorelay_simulator.sources.entrez import formats
from biorelay_workers.kit import InputRejected, SourceBusy, SourceFailure
from biorelay_workers.sources.entrez import upstream
from tests.support.entrez import answer_with

KEY = "0123456789abcdef"


def test_a_key_raises_the_quota_and_is_a_secret():
    without = upstream.upstream(Environment({}))
    with_key = upstream.upstream(Environment({"NCBI_API_KEY": KEY, "NCBI_EMAIL": "lab@example.org"}))
    assert (without.quota.per_second, without.identity) == (3, {"tool": "biorelay"})
    assert (with_key.quota.per_second, with_key.secrets) == (10, (KEY,))
    assert with_key.identity == {"tool": "biorelay", "email": "lab@example.org", "api_key": KEY}


@pytest.mark.parametrize(("variable", "value"), [("NCBI_API_KEY", f'"{KEY}"'), ("NCBI_EMAIL", "nobody")])
def test_a_malformed_setting_is_named_but_not_shown(variable, value):
    with pytest.raises(SettingsError, match=variable) as raised:
        upstream.upstream(Environment({variable: value}))
    assert value not in str(raised.value)


@pytest.mark.parametrize(
    ("status", "body", "code"),
    [
        (200, {"esearchresult": {"ERROR": "Search Backend failed"}}, "UPSTREAM_ERROR"),
        (200, "<eSearchResult><ERROR>Search Backend failed</ERROR></eSearchResult>", "UPSTREAM_ERROR"),
        (200, {"error": "something new", "api-key": "192.0.2.1"}, "UPSTREAM_ERROR"),
        (200, {"esearchresult": {"count": "5", "idlist": []}}, "UPSTREAM_ERROR"),
        (200, "<html>Maintenance</html>", "UPSTREAM_ERROR"),
        (200, '{"esearchresult": {"count": "1", "idl', "UPSTREAM_ERROR"),
        (200, {"esearchresult": {"ERROR": "Invalid query"}}, "AMBIGUOUS_QUERY"),
        (200, {"error": "API rate limit exceeded", "api-key": "192.0.2.1"}, "RATE_LIMITED"),
        (429, {"error": "API rate limit exceeded", "api-key": "192.0.2.1"}, "RATE_LIMITED"),
        (400, "Error: CEFetchPApplication::proxy_stream(): Failed", "UPSTREAM_ERROR"),
        (400, "Error%3A+Failed+to+retrieve", "UPSTREAM_ERROR"),
        (400, "ID list is empty! Possibly it has no correct IDs.", "UNRESOLVED_ENTITY"),
        (502, "Bad Gateway", "UPSTREAM_ERROR"),
    ],
)
async def test_each_failure_has_its_code_and_echoes_nothing(ask, simulator, status, body, code):
    answer_with(simulator, "esearch", body, status)
    reply = await ask("search_articles", query="aspirin")
    assert reply["error"]["code"] == code
    assert "192.0.2.1" not in str(reply)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"esearchresult": {"ERROR": "Search Backend failed"}}, "server_error"),
        ({"error": "something new"}, "server_error"),
        ({"esearchresult": {"count": "5", "idlist": []}}, "unreadable"),
        ({"renamed": {"count": "0", "idlist": []}}, "unreadable"),
    ],
)
async def test_the_reason_tells_an_outage_from_a_changed_api(ask, simulator, body, reason):
    answer_with(simulator, "esearch", body)
    assert (await ask("search_articles", query="aspirin"))["error"]["reason"] == reason


async def test_a_query_that_is_echoed_cannot_pose_as_an_error(ask, simulator):
    query = "<ERROR>API rate limit exceeded"
    answer_with(simulator, "esearch", {"esearchresult": {"count": "0", "idlist": [], "querytranslation": query}})
    assert (await ask("search_articles", query=query))["items"] == []


async def test_an_outage_sent_as_400_is_retried(ask, simulator):
    answer_with(simulator, "efetch", "<ERROR>proxy_stream(): no backend</ERROR>", 400, count=2)
    assert (await ask("get_articles", pmids=["9500320"]))["items"][0]["pmid"] == "9500320"


async def test_a_bad_key_is_named_and_not_retried(ask, simulator):
    answer_with(simulator, "esummary", {"error": "API key invalid", "api-key": KEY}, 400)
    error = (await ask("get_gene", entrez_id="NCBIGene:7157"))["error"]
    assert (error["code"], error["reason"], error["retryable"]) == ("UPSTREAM_ERROR", "bad_api_key", False)
    assert "NCBI_API_KEY" in error["recovery_hint"]
    assert KEY not in str(error)
    assert len(simulator.requests()) == 1


async def test_every_request_is_a_post_that_names_the_tool(ask, simulator):
    await ask("search_genes", query="TP53")
    await ask("get_gene", entrez_id="NCBIGene:7157")
    await ask("get_pubmed_links", entrez_id="NCBIGene:7157")
    assert {(each.method, *each.params["tool"]) for each in simulator.requests()} == {("POST", "biorelay")}


@pytest.mark.parametrize(
    ("name", "raised"),
    [
        ("error_400_api_key_invalid.json", UpstreamError),
        ("esearch_error_backend_failed.xml", SourceFailure),
        ("esummary_gene_invalid_uid.json", InputRejected),
        ("esummary_gene_invalid_uid.xml", InputRejected),
        ("error_429_rate_limit.json", SourceBusy),
    ],
)
def test_real_failures(recording, name, raised):
    with pytest.raises(raised):
        upstream.check(recording("entrez", name))


async def test_batches_shrink_when_their_json_is_too_large(ask, simulator, monkeypatch):
    monkeypatch.setattr(formats, "MAX_JSON_BYTES", 10_000)
    page = await ask("match_genes", symbols=[str(generated.gene_id(n)) for n in range(1, 41)])
    assert [item["status"] for item in page["items"]] == ["ok"] * 40
    assert 1 < len(simulator.requests("entrez")) < 16


async def test_a_lone_answer_that_is_too_large_is_not_asked_for_again(ask, simulator, monkeypatch):
    monkeypatch.setattr(formats, "MAX_JSON_BYTES", 10)
    error = (await ask("get_gene", entrez_id="NCBIGene:7157"))["error"]
    assert (error["reason"], len(simulator.requests("entrez"))) == ("too_large", 1)


@pytest.mark.parametrize(
    "refusal",
    [
        {"status": 302, "headers": {"Location": "https://misuse.ncbi.nlm.nih.gov/error/abuse.shtml"}},
        {"status": 200, "body": "<!DOCTYPE html>\n<html><title>NCBI - WWW Error Blocked Diagnostic</title></html>"},
    ],
)
async def test_the_page_about_misuse_is_a_refusal_and_several_are_a_block(ask, simulator, refusal):
    simulator.inject("entrez", Fault(count=99, **refusal))
    errors = [(await ask("search_articles", query=query))["error"] for query in ("aspirin", "imatinib", "metformin")]
    assert {error["code"] for error in errors} == {"RATE_LIMITED"}
    assert (errors[-1]["reason"], len(simulator.requests("entrez"))) == ("blocked", 5)


async def test_a_record_as_large_as_that_of_tp53(ask, simulator):
    track = formats.leaf("Entrezgene_track-info/Gene-track/Gene-track_geneid", 7157)
    comments = formats.element("Entrezgene_comments", formats.leaf("Gene-commentary", "x" * 35_000) * 1_000)
    record = f'<Entrezgene>{track}{comments}<Entrezgene_type value="protein-coding"/></Entrezgene>'
    answer_with(simulator, "efetch", f"<Entrezgene-Set>{record}</Entrezgene-Set>")
    assert (await ask("get_gene", entrez_id="NCBIGene:7157"))["gene_type"] == "protein-coding"
