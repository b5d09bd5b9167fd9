"""Operations over plain HTTP, and the OpenAPI document that describes them."""

import asyncio
import csv
import io
import json

import anyio
import httpx
import jsonschema
import openapi_spec_validator
import pytest

from biorelay._server.http import status
from biorelay._server.http.access import MAX_BODY_BYTES
from biorelay._server.http.api import MAX_QUERY_BYTES
from biorelay._server.http.status import _SharedSurvey
from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.errors import RateLimitedError
from biorelay_simulator import Fault
from biorelay_workers.monitoring.overview import Overview
from tests.support.agents import ASPIRIN, HOLDER
from tests.support.servers import until

CSV = {"Accept": "text/csv"}


def outcome(response):
    return response.status_code, response.json()["error"]["code"]


def rows(response):
    assert response.headers["Content-Type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(response.text)))


def without_provenance(text):
    return json.loads(text, object_hook=lambda fields: {**fields, "provenance": None})


async def test_the_document_is_valid_and_its_examples_give_the_replies_that_it_describes(http):
    document = (await http.get("/openapi.json", headers={"Authorization": ""})).json()
    openapi_spec_validator.validate(document, cls=openapi_spec_validator.OpenAPIV31SpecValidator)
    for name in OPERATIONS:
        path = f"/v1/{name}"
        body = document["paths"][path]["post"]["requestBody"]["content"]["application/json"]
        query = {
            each["name"]: each["example"] for each in document["paths"][path]["get"]["parameters"] if "example" in each
        }
        jsonschema.validate(body["example"], body["schema"])
        posted, got = await http.post(path, json=body["example"]), await http.get(path, params=query)
        assert posted.status_code == 200, posted.text
        assert got.status_code == 200, posted.text
        jsonschema.validate(posted.json(), document["components"]["schemas"][f"{name}_reply"])
        assert without_provenance(got.text) == without_provenance(posted.text)
        assert rows(await http.get(path, params=query, headers=CSV)), name
    described = document["paths"]["/status.json"]["get"]["responses"]["200"]["content"]["application/json"]
    jsonschema.validate((await http.get("/status.json")).json(), described["schema"])


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("get_compound?pubchem_id=2244", (400, "UNRESOLVED_ENTITY")),
        ("search_genes?query=a", (400, "AMBIGUOUS_QUERY")),
        ("search_genes", (400, "INVALID_ARGUMENT")),
        ("search_genes?query=TP53&query=KRAS", (400, "INVALID_ARGUMENT")),
        ("search_genes?query=TP53&colour=", (400, "INVALID_ARGUMENT")),
        ("search_genes?query=Gr%F6%DFe", (400, "INVALID_ARGUMENT")),
        (f"search_genes?query={'a' * 2000}", (400, "INVALID_ARGUMENT")),
        ("get_compound?pubchem_id=PubChem:CID406870990", (404, "ENTITY_NOT_FOUND")),
        ("get_compund", (404, "INVALID_ARGUMENT")),
        ("pubchem/get_compound", (404, "INVALID_ARGUMENT")),
        ("", (404, "INVALID_ARGUMENT")),
    ],
    ids=lambda value: str(value)[:45],
)
async def test_an_error_has_its_status_and_envelope_even_when_csv_was_asked_for(http, path, expected):
    assert outcome(await http.get(f"/v1/{path}", headers=CSV)) == expected


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/biorelay/v1/get_gene", 404),
        ("GET", "/status.json/", 404),
        ("PUT", "/v1/get_gene", 405),
        ("PUT", "/mcp", 405),
    ],
)
async def test_an_unknown_path_or_method_has_an_envelope(http, method, path, status):
    response = await http.request(method, path)
    assert outcome(response) == (status, "INVALID_ARGUMENT")
    assert ("POST" in response.headers.get("Allow", "")) == (status == 405)


async def test_calls_that_outlast_the_server_get_an_envelope(serve, simulator, monkeypatch):
    monkeypatch.setattr("biorelay._server.app.DRAIN_SECONDS", 0)
    simulator.inject("pubchem", Fault(mode="hang"))
    tool = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_compound", "arguments": ASPIRIN}}
    async with httpx.AsyncClient(headers=HOLDER | {"Accept": "application/json"}, timeout=60) as http:
        async with serve() as server:
            plain = asyncio.create_task(http.post(f"{server.url}/v1/get_compound", json=ASPIRIN))
            over_mcp = asyncio.create_task(http.post(f"{server.url}/mcp", json=tool))
            await until(lambda: server.open_calls and len(server.connection.caller._calls) >= 2)
        assert outcome(await plain) == (503, "SERVICE_UNAVAILABLE")
        envelope = json.loads((await over_mcp).json()["result"]["content"][0]["text"])
    assert envelope["error"]["reason"] == "stopping"


async def test_a_failing_source_is_502_and_a_pause_429_with_its_time(http, simulator):
    simulator.inject("pubchem", Fault(status=500, count=100))
    assert outcome(await http.post("/v1/get_compound", json=ASPIRIN)) == (502, "UPSTREAM_ERROR")
    simulator.inject("entrez", Fault(status=429, headers={"Retry-After": "50"}))
    paused = await http.get("/v1/search_genes?query=TP53")
    assert outcome(paused) == (429, "RATE_LIMITED")
    assert 0 <= int(paused.headers["Retry-After"]) - paused.json()["error"]["retry_after"] < 1


async def test_a_missing_answer_offline_is_503(serve):
    async with serve(BIORELAY_OFFLINE="1") as server, httpx.AsyncClient(headers=HOLDER, timeout=60) as http:
        assert outcome(await http.post(f"{server.url}/v1/get_compound", json=ASPIRIN)) == (503, "SERVICE_UNAVAILABLE")


async def test_a_body_is_json_whatever_its_declared_type(http):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for body in (json.dumps(ASPIRIN).encode(), json.dumps(ASPIRIN).encode("utf-8-sig")):
        assert (await http.post("/v1/get_compound", content=body, headers=form)).json()["name"] == "Aspirin"
    for body in (b"pubchem_id=PubChem:CID2244", b"[]", b"\xff{", b"[" * 100_000, rb'{"pubchem_id": "\ud800"}'):
        assert outcome(await http.post("/v1/get_compound", content=body)) == (400, "INVALID_ARGUMENT")


async def test_arguments_beside_a_body_are_not_dropped(http):
    assert outcome(await http.post("/v1/get_compound?slim=false", json=ASPIRIN)) == (400, "INVALID_ARGUMENT")
    assert (await http.post("/v1/get_compound", params=ASPIRIN)).json()["name"] == "Aspirin"


@pytest.mark.parametrize(
    ("query", "inputs"),
    [
        ("symbols=TP53&symbols=KRAS", ["TP53", "KRAS"]),
        ('symbols=["TP53","KRAS"]', ["TP53", "KRAS"]),
        ("symbols=TP53&organism=", ["TP53"]),
        ("symbols=TNF-%CE%B1&symbols=2,4-D&organism=human", ["TNF-α", "2,4-D"]),
    ],
)
async def test_a_list_in_a_query(http, query, inputs):
    assert [item["input"] for item in (await http.get(f"/v1/match_genes?{query}")).json()["items"]] == inputs


@pytest.mark.parametrize("size", [10**6, MAX_BODY_BYTES + 1])
async def test_a_background_that_is_too_large_is_not_to_be_split(http, size):
    refused = await http.post("/v1/enrich_genes", content=b" " * size)
    assert "biorelay enrich" in refused.json()["error"]["recovery_hint"]


async def test_sizes_are_bounded(http):
    body = b" " * (MAX_BODY_BYTES + 1)

    async def in_chunks():
        yield body

    for content in (body, in_chunks()):
        assert outcome(await http.post("/v1/get_compound", content=content)) == (413, "INVALID_ARGUMENT")
    assert (await http.post("/v1/match_genes", json={"symbols": ["a" * 10**6]})).json()["error"][
        "reason"
    ] == "too_large"
    # httpx refuses to write so long a URL.
    target = {"target": b"/v1/search_genes?query=" + b"a" * MAX_QUERY_BYTES}
    assert outcome(await http.get("/", extensions=target)) == (414, "INVALID_ARGUMENT")


async def test_the_headers_of_nats_set_the_calls_options(http, monkeypatch):
    seen = []

    async def refuse(operation, arguments, options):
        seen.append((options.timeout, options.priority, options.request_id, options.fresh, options.caller))
        raise RateLimitedError("It is busy.", "Wait.")

    monkeypatch.setattr(http.server.connection, "call_json", refuse)
    headers = {
        "Biorelay-Timeout-Ms": "1500",
        "Biorelay-Priority": "bulk",
        "Biorelay-Request-Id": "step-7",
        "Cache-Control": "no-cache",
        "Biorelay-Caller": "Ärzte".encode(),
    }
    response = await http.post("/v1/get_compound", json=ASPIRIN, headers=headers)
    assert seen == [(1.5, "bulk", "step-7", True, "Ärzte")]
    assert response.headers["Biorelay-Request-Id"] == "step-7"
    assert response.headers["Retry-After"] == "1"
    wrong = await http.post("/v1/get_compound", json=ASPIRIN, headers=headers | {"Biorelay-Priority": "urgent"})
    assert outcome(wrong) == (400, "INVALID_ARGUMENT")
    assert wrong.headers["Biorelay-Request-Id"] == "step-7"


@pytest.mark.parametrize("padding", [0, 100_000])
async def test_a_call_ends_when_its_client_hangs_up(http, simulator, padding):
    body = b'{"pubchem_id": "PubChem:CID2244", "slim": true}' + b" " * padding

    async def late_body():
        await anyio.sleep(0.05)
        yield body

    async def ask():
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        await http.post("/v1/get_compound", content=late_body(), headers=headers)

    simulator.inject("pubchem", Fault(mode="hang"))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(ask)
        await until(simulator.requests)
        tasks.cancel_scope.cancel()
    await until(lambda: not http.server.connection.caller._calls, 10)


@pytest.mark.parametrize(
    ("accept", "kind"),
    [
        ("TEXT/CSV; charset=utf-8", "text/csv"),
        ("text/csv, */*", "text/csv"),
        ("application/json;q=0.5, text/csv", "text/csv"),
        ("application/json, text/csv", "application/json"),
        ("text/csv;q=0", "application/json"),
        ("text/html,*/*;q=0.8", "application/json"),
    ],
)
async def test_accept_chooses_the_format(http, accept, kind):
    response = await http.post("/v1/get_compound", json=ASPIRIN, headers={"Accept": accept})
    assert response.headers["Content-Type"].startswith(kind)


async def test_the_pages_of_a_table_follow_from_its_headers(http):
    asked = {"entrez_id": "NCBIGene:7157", "limit": 2}
    whole = (await http.post("/v1/get_pubmed_links", json=asked | {"limit": 4})).json()
    first = await http.post("/v1/get_pubmed_links", json=asked, headers=CSV)
    asked["cursor"] = first.headers["Biorelay-Cursor"]
    second = await http.post("/v1/get_pubmed_links", json=asked, headers=CSV)
    assert [row["pmid"] for row in rows(first) + rows(second)] == whole["items"]
    assert int(first.headers["Biorelay-Total-Count"]) == whole["pagination"]["total_count"]
    assert json.loads(first.headers["Biorelay-Provenance"])["source"] == whole["provenance"]["source"]


async def test_a_table_is_whole_or_refused(http, monkeypatch):
    path = "/v1/get_interactions?string_id=STRING:9606.ENSP00000269305"
    total = (await http.get(path)).json()["pagination"]["total_count"]
    monkeypatch.setattr("biorelay_jobs.pages._largest_sizes", lambda operation: {"limit": 4})
    whole = await http.get(path, headers=CSV)
    assert len(rows(whole)) == total > 10
    assert "Biorelay-Cursor" not in whole.headers
    monkeypatch.setattr("biorelay._whole_tables.MAX_TABLE_ROWS", 10)
    refused = await http.get(path, headers=CSV)
    assert outcome(refused) == (400, "INVALID_ARGUMENT")
    assert "Biorelay-All-Pages: on" in refused.json()["error"]["recovery_hint"]
    everything = {"Biorelay-All-Pages": "on"}
    assert rows(await http.get(path, headers=CSV | everything)) == rows(whole)
    assert len((await http.get(path, headers=everything)).json()["interactions"]) == total


async def test_a_table_holds_no_formula_and_loses_no_warning_silently(http, monkeypatch):
    table = await http.post("/v1/match_genes", json={"symbols": ["=1+1", "TP53"]}, headers=CSV)
    assert [row["input"] for row in rows(table)] == ["'=1+1", "TP53"]
    assert "Biorelay-Warnings" not in table.headers

    async def warn(*call):
        warnings = [{"code": "note", "message": f"α\r\n{number}"} for number in range(1_000)]
        provenance = {"source": "pubchem", "retrieved_at": "2026-01-01T00:00:00Z", "cached": False}
        return json.dumps({"id": "PubChem:CID2244", "provenance": provenance, "warnings": warnings}).encode()

    monkeypatch.setattr(http.server.connection, "call_json", warn)
    header = (await http.post("/v1/get_compound", json=ASPIRIN, headers=CSV)).headers["Biorelay-Warnings"]
    *shown, rest = json.loads(header)
    assert shown[0] == "α\r\n0"
    assert rest == f"The JSON reply has {1_000 - len(shown)} more."
    assert len(header) < 2_100


async def test_the_cache_is_measured_unless_that_is_declined(http):
    await http.post("/v1/get_compound", json=ASPIRIN)
    assert (await http.get("/status.json")).json()["sources"]["pubchem"]["cache"]["entries"] == 1
    assert "cache" not in (await http.get("/status.json?cache_sizes=false")).json()["sources"]["pubchem"]


async def test_a_large_cache_is_measured_in_steps_and_once_a_minute(http, monkeypatch):
    await http.get("/readyz")
    store, entries = http.server.connection._own_worker.store, status._LARGE_CACHE_ENTRIES

    async def state():
        pubchem = (await http.get("/status.json")).json()["sources"]["pubchem"]
        return pubchem["cache"], pubchem["activity"]["calls"]

    await store.write({f"pubchem:{n:05}": b"x" for n in range(entries)} | {"pubchem;": b"x"}, 2**30)
    measured = {"entries": entries, "bytes": 14 * entries}
    with monkeypatch.context() as patch:
        patch.setattr(status, "_CACHE_SIZES_MAX_AGE", 0)
        assert await state() == (measured, 0)
    await store.write({"pubchem:00000a": b""}, 2**30)
    measured = {"entries": entries + 1, "bytes": 14 * (entries + 1)}
    assert await state() == (measured, 0)
    await http.post("/v1/get_compound", json=ASPIRIN)
    assert await state() == (measured, 1)


async def test_a_script_can_have_a_table_without_apostrophes(http):
    async def ask(guard):
        return await http.get("/v1/match_genes?symbols=-A1", headers=CSV | {"Biorelay-Formula-Guard": guard})

    assert [rows(await ask(guard))[0]["input"] for guard in ("on", "Off")] == ["'-A1", "-A1"]
    assert outcome(await ask("no")) == (400, "INVALID_ARGUMENT")


@pytest.mark.parametrize(
    ("path", "advice", "is_given"),
    [
        ("search_structures?structure=[Na+].[Cl-]", "%2B", True),
        ("search_structures?structure=[Na%20].[Cl-]", "%2B", False),
        ("get_compound?pubchem_id=PubChem:CID2244&fresh=true", "no-cache", True),
        ("get_compound?pubchem_id=fresh", "no-cache", False),
    ],
)
async def test_a_hint_names_a_cause_that_lies_in_http(http, path, advice, is_given):
    assert (advice in (await http.get(f"/v1/{path}")).json()["error"]["recovery_hint"]) == is_given


async def test_requests_that_arrive_during_a_survey_share_the_next():
    surveys, results, all_have_asked = [], [], anyio.Event()

    async def survey():
        surveys.append(None)
        await all_have_asked.wait()
        return Overview(mode="local", store=f"survey {len(surveys)}")

    async def ask():
        results.append(json.loads(await shared.result())["store"])

    shared = _SharedSurvey(survey)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(ask)
        await until(lambda: surveys)
        for _ in range(20):
            tasks.start_soon(ask)
        await anyio.wait_all_tasks_blocked()
        all_have_asked.set()
    assert results == ["survey 1"] + ["survey 2"] * 20
