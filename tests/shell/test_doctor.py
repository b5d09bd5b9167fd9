import re
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from biorelay._doctor.findings import conclusions
from biorelay._doctor.sources import check_source
from biorelay_broker import caller, nats_bus
from biorelay_contracts.catalogue import OPERATIONS, SOURCES
from biorelay_contracts.errors import ErrorDetail, error_from
from biorelay_simulator import Fault
from tests.support.repository import ROOT

UPSTREAMS = [name for name in SOURCES if name != "graph"]
NOWHERE = "127.0.0.1:9"


def problems(ran):
    checks = ran.json["checks"]
    return {(check["part"], check["status"]) for check in checks if check["status"] not in ("ok", "skipped")}


def asked(ran):
    return [check["operation"] for check in ran.json["checks"] if "operation" in check and check["status"] != "skipped"]


def test_every_operation_is_checked(biorelay):
    ran = biorelay("doctor", "--json")
    assert ran.status == 0
    assert ran.json["ok"] is True
    assert problems(ran) == set()
    assert sorted(asked(ran)) == sorted(OPERATIONS)


@pytest.mark.parametrize("source", UPSTREAMS)
def test_drift_is_noticed_behind_a_warm_cache(biorelay, simulator, source):
    assert biorelay("doctor", source).words.endswith("All is well.")
    simulator.drift(source)
    ran = biorelay("doctor", source, "--json")
    assert ran.status == 1
    assert problems(ran) == {(source, "drift")}


def test_drift_is_told_in_plain_words(biorelay, simulator):
    simulator.drift("pubchem")
    words = biorelay("doctor").words
    assert "The answers of pubchem are not what biorelay expects" in words
    assert "canonical_smiles" in words


@pytest.mark.parametrize(("code", "status"), [(500, "outage"), (403, "outage"), (410, "drift")])
def test_a_failing_source_is_told_from_a_changed_one(biorelay, simulator, code, status):
    simulator.inject("uniprot", Fault(status=code, body="{}", count=1000))
    assert problems(biorelay("doctor", "uniprot", "--json", "--timeout", 2)) == {("uniprot", status)}


def test_a_block_that_the_doctor_meets_ends_its_lookups(biorelay, simulator):
    simulator.inject("hgnc", Fault(status=429, body="{}", count=1000))
    biorelay("doctor", "hgnc")
    refused = len(simulator.requests())
    assert problems(biorelay("doctor", "hgnc", "--json")) == {("hgnc", "blocked")}
    assert len(simulator.requests()) == refused <= 12


def test_a_source_that_keeps_failing_is_left_alone(biorelay, simulator):
    simulator.inject("pubchem", Fault(status=500, count=1000))
    assert len(asked(biorelay("doctor", "pubchem", "--json"))) == 2


def test_an_input_that_failed_in_a_list_is_no_sign_of_drift(biorelay, simulator):
    simulator.inject("string", Fault(status=500, path="get_string_ids", count=1000))
    assert problems(biorelay("doctor", "string", "--json")) == {("string", "outage")}


def test_an_incomplete_reply_is_a_finding(biorelay, simulator):
    simulator.inject("pubchem", Fault(status=500, path="synonyms", count=1000))
    assert problems(biorelay("doctor", "pubchem", "--json")) == {("pubchem", "outage")}


def test_one_unreachable_source_is_not_a_missing_network(biorelay, monkeypatch):
    monkeypatch.setenv("BIORELAY_HGNC_URL", f"http://{NOWHERE}")
    assert "There is no connection to hgnc." in biorelay("doctor", "hgnc", "uniprot").words


def test_without_a_network_each_source_is_asked_once(biorelay, monkeypatch):
    for source in UPSTREAMS:
        monkeypatch.setenv(f"BIORELAY_{source.upper()}_URL", f"http://{NOWHERE}")
    ran = biorelay("doctor", "--json")
    assert ran.status == 1
    assert len(asked(ran)) == len(UPSTREAMS)
    assert "no network" in ran.json["conclusions"][0]


@pytest.mark.parametrize(
    ("variable", "value", "problem"),
    [
        ("BIORELAY_CACHE_MB", "sesame", ("settings", "misconfigured")),
        ("BIORELAY_NATS_URL", f"nats://me:sesame@{NOWHERE}", ("broker", "unavailable")),
        ("BIORELAY_STORE_URL", f"redis://:sesame@{NOWHERE}", ("store", "unavailable")),
        ("NCBI_API_KEY", "invalidsesame", ("entrez", "misconfigured")),
    ],
)
def test_a_broken_part_is_named_and_no_secret_shown(biorelay, monkeypatch, variable, value, problem):
    monkeypatch.setattr(nats_bus, "FIRST_CONNECTION_WAIT", 0.1)
    monkeypatch.setenv(variable, value)
    ran = biorelay("doctor", "entrez", "--json")
    assert ran.status == 1
    assert problems(ran) == {problem}
    assert variable in ran.out
    assert "sesame" not in ran.out + ran.err


def test_a_missing_worker_is_named(biorelay, nats_server, monkeypatch):
    monkeypatch.setenv("BIORELAY_NATS_URL", nats_server.url)
    ran = biorelay("doctor", "hgnc", "--json", "--timeout", caller.RESEND_PAUSE)
    assert ran.status == 1
    assert problems(ran) == {("hgnc", "no_worker")}


# It names every cause at once, so that a decision by wording would show.
MISLEADING = "No worker has the API key, so the source cannot be reached and cannot be read."


async def finding_for(outcome):
    """The doctor's finding about one operation that raises or returns `outcome`."""

    async def call(operation, arguments):
        if isinstance(outcome, Exception):
            raise outcome
        return SimpleNamespace(as_json=lambda: outcome)

    (finding,) = await check_source(call, SOURCES["entrez"]._replace(operations=(OPERATIONS["match_genes"],)))
    return finding


def error(code, reason):
    return ErrorDetail(code=code, reason=reason, message=MISLEADING, recovery_hint=MISLEADING)


def failure_in(place, code, reason):
    """A failure as an error, or inside a reply."""
    return {
        "error": error_from(error(code, reason)),
        "item": {"items": [{"success": False, "error": error(code, reason).model_dump(exclude_none=True)}]},
        "match": {"items": [{"status": "error", "note": MISLEADING, "error_code": code, "reason": reason}]},
        "warning": {"warnings": [{"code": "incomplete", "message": MISLEADING, "reason": reason}]},
    }[place]


@pytest.mark.parametrize("place", ["error", "item", "match", "warning"])
@pytest.mark.parametrize(
    ("code", "reason", "status"),
    [
        ("RATE_LIMITED", "quota", "busy"),
        ("UPSTREAM_ERROR", "server_error", "outage"),
        ("UPSTREAM_ERROR", "unreachable", "unreachable"),
        ("UPSTREAM_ERROR", "unreadable", "drift"),
        ("UPSTREAM_ERROR", "bad_api_key", "misconfigured"),
        ("UPSTREAM_ERROR", "internal", "bug"),
        ("SERVICE_UNAVAILABLE", "no_worker", "no_worker"),
        ("SERVICE_UNAVAILABLE", "no_store", "unavailable"),
    ],
)
async def test_the_reason_decides(place, code, reason, status):
    assert (await finding_for(failure_in(place, code, reason))).status == status


async def test_a_known_record_that_is_not_found_is_drift():
    assert (await finding_for(error_from(error("ENTITY_NOT_FOUND", None)))).status == "drift"


async def test_a_reply_that_does_not_fit_its_model_is_drift():
    with pytest.raises(ValidationError) as caught:
        OPERATIONS["match_genes"].reply.model_validate({})
    finding = await finding_for(caught.value)
    assert finding.status == "drift"
    assert "provenance" in finding.message


async def test_every_documented_reason_of_a_failure_decides_alone_and_has_a_conclusion():
    codes = ("RATE_LIMITED", "UPSTREAM_ERROR", "SERVICE_UNAVAILABLE")
    manual = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    reasons = re.findall(rf"(?m)^\| `([a-z_]+)` \| `(?:{'|'.join(codes)})`", manual)
    assert {"quota", "internal", "no_store"} <= set(reasons)
    for reason in reasons:
        findings = {await finding_for(failure_in("match", code, reason)) for code in codes}
        assert len(findings) == 1, reason
        assert "entrez" in conclusions(findings)[0]


def test_a_mistyped_setting_is_a_warning(biorelay, monkeypatch):
    monkeypatch.setenv("BIORELAY_REDIS_URL", f"redis://:sesame@{NOWHERE}")
    ran = biorelay("doctor", "hgnc")
    assert ran.status == 0
    assert "Did you mean BIORELAY_STORE_URL?" in ran.words
    assert "All is well" not in ran.words
    assert "sesame" not in ran.out + ran.err
