"""A program tells a changed API from an outage, and a cut page from a cut result, by `reason` alone."""

import json

import pytest

from biorelay_simulator import Fault, generated

ASPIRIN = {"pubchem_id": "PubChem:CID2244", "slim": True}
IMATINIB = {"chembl_id": "CHEMBL:941"}
TP53 = {"query": "TP53"}


def molecules(rows, total):
    return json.dumps({"molecules": rows, "page_meta": {"next": None, "offset": 0, "total_count": total}})


@pytest.mark.parametrize(
    ("source", "operation", "arguments", "status", "body", "reason"),
    [
        ("pubchem", "get_compound", ASPIRIN, 404, "<html>Moved</html>", "unexpected_status"),
        ("pubchem", "get_compound", ASPIRIN, 200, '{"Fault": {"Code": "PUGREST.ServerError"}}', "server_error"),
        ("string", "search_proteins", TP53, 404, "<html>Moved</html>", "unexpected_status"),
        ("string", "search_proteins", TP53, 200, '[{"error": "database"}]', "server_error"),
        ("chembl", "get_drug", IMATINIB, 200, molecules([], 1), "unreadable"),
        ("chembl", "get_drug", IMATINIB, 200, molecules([{"molecule_chembl_id": "CHEMBL941"}], 1), "unreadable"),
        ("chembl", "get_drug", IMATINIB, 200, molecules([{"molecule_chembl_id": "CHEMBL1"}], 1), "unreadable"),
    ],
)
async def test_a_failure_has_its_reason(ask, simulator, source, operation, arguments, status, body, reason):
    simulator.inject(source, Fault(count=99, status=status, body=body))
    error = (await ask(operation, **arguments))["error"]
    assert (error["code"], error["reason"]) == ("UPSTREAM_ERROR", reason)


async def test_failed_spelling_suggestions_are_an_outage(ask, simulator):
    simulator.inject("pubchem", Fault(count=99, status=200, body='{"status": {"code": 1}}', path="autocomplete"))
    [warning] = (await ask("search_compounds", query="aspirrin"))["warnings"]
    assert (warning["code"], warning["reason"]) == ("incomplete", "server_error")


async def test_only_a_cut_that_a_cursor_continues_has_more_pages(ask):
    ids = [f"STRING:{generated.string_id(n)}" for n in range(1, 11)]
    [continued] = (await ask("get_network", string_ids=ids, required_score=0, limit=1))["warnings"]
    [final] = (await ask("get_drug", **IMATINIB, max_indications=1))["warnings"]
    assert (continued["code"], continued["reason"]) == ("truncated", "more_pages")
    assert (final["code"], final.get("reason")) == ("truncated", None)
