import asyncio
import os

import pytest

from biorelay._connection import in_process
from biorelay_contracts.environment import Environment
from biorelay_contracts.protocol import CallOptions
from biorelay_workers.runtime.settings import read_worker_settings
from tests.support.relay import asker, without_waits


@pytest.fixture
async def relay(simulator):
    """A way to ask, and each source's endpoint."""
    settings, workers = without_waits(read_worker_settings(Environment(os.environ))), []
    async with in_process(settings, workers.append) as caller:
        yield asker(caller), workers[0].endpoints


def calls_to(endpoint):
    """A list that gains every call which the endpoint admits."""
    calls, answer = [], endpoint.answer

    async def record(incoming):
        calls.append(incoming)
        return await answer(incoming)

    endpoint.answer = record
    return calls


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("trace_drug", {"id": "PubChem:CID2244"}),
        ("map_identifiers", {"ids": ["UniProtKB:P04637"], "to": "entrez"}),
        ("get_many", {"operation": "get_gene", "ids": ["NCBIGene:7157"]}),
    ],
)
async def test_callers_that_fill_the_admission_limit_are_all_served(relay, operation, arguments):
    ask, endpoints = relay
    endpoints["graph"].max_calls = 4
    replies = await asyncio.gather(*(ask(operation, **arguments) for _ in range(6)))
    assert [reply["error"]["code"] for reply in replies if not reply["success"]] == ["RATE_LIMITED"] * 2
    assert not any("warnings" in reply for reply in replies)


async def test_a_source_that_admits_nothing_more_leaves_a_gap(relay):
    ask, endpoints = relay
    endpoints["string"].max_calls = 0
    trace = await ask("trace_drug", id="CHEMBL:941")
    assert "gene_papers" in trace["targets"][0]["proteins"][0]
    assert "partners from STRING" in trace["warnings"][0]["message"]


async def test_every_hop_gets_the_callers_options_and_an_earlier_deadline(relay):
    ask, endpoints = relay
    calls = {
        source: calls_to(endpoints[source]) for source in ("graph", "pubchem", "chembl", "uniprot", "string", "entrez")
    }
    await ask("trace_drug", CallOptions(20, "bulk", fresh=True, request_id="trace-1"), id="PubChem:CID5291")
    (outer,) = calls.pop("graph")
    assert all(calls.values())
    for hop in (hop for hops in calls.values() for hop in hops):
        assert (hop.options.priority, hop.options.fresh, hop.options.request_id) == ("bulk", True, "trace-1")
        assert hop.options.timeout < outer.options.timeout
