"""BIORELAY_OFFLINE: the index and the cache answer, and nothing is sent."""

import time
from types import SimpleNamespace

import pytest

from biorelay_workers.kit import DAY
from biorelay_workers.runtime import cache

ASPIRIN = ("call", "get_compound", "pubchem_id=PubChem:CID2244", "slim=true")
UNKNOWN_GENE = ("call", "get_gene", "entrez_id=NCBIGene:999", "slim=true")


@pytest.fixture
def go_offline(simulator, monkeypatch):
    def go():
        monkeypatch.setenv("BIORELAY_OFFLINE", "1")
        simulator.reset()

    yield go
    assert not simulator.requests()


def test_what_is_nowhere_is_refused_for_good(biorelay, go_offline):
    go_offline()
    error = biorelay(*ASPIRIN).json["error"]
    assert (error["code"], error["reason"], error["retryable"]) == ("SERVICE_UNAVAILABLE", "offline", False)
    assert "retry_after" not in error


def test_entries_of_any_age_answer_and_say_how_old_they_are(biorelay, go_offline, monkeypatch):
    biorelay(*ASPIRIN)
    biorelay(*UNKNOWN_GENE)
    go_offline()
    assert "warnings" not in biorelay(*ASPIRIN).json
    monkeypatch.setattr(cache, "time", SimpleNamespace(time=lambda: time.time() + 400 * DAY))
    reply = biorelay(*ASPIRIN).json
    assert reply["molecular_formula"] == "C9H8O4"
    assert [(each["code"], each["reason"]) for each in reply["warnings"]] == [("stale", "offline")]
    assert biorelay(*UNKNOWN_GENE).json["error"]["code"] == "ENTITY_NOT_FOUND"


def test_one_input_that_needs_a_request_costs_the_others_nothing(biorelay, go_offline):
    biorelay("index", "add", "genes")
    go_offline()
    matched = biorelay("call", "match_genes", "symbols=TP53,8138").json["items"]
    records = biorelay("call", "get_many", "operation=get_gene", "ids=NCBIGene:7157,NCBIGene:8138").json["items"]
    assert [(item["status"], item.get("reason")) for item in matched] == [("ok", None), ("error", "offline")]
    assert (records[0]["symbol"], records[1]["error"]["reason"]) == ("TP53", "offline")
