"""Labs upgrade one machine at a time, so workers and callers of two releases share a fleet."""

import asyncio
import json
from contextlib import ExitStack

import pytest

from biorelay import Client
from biorelay_simulator import generated
from tests.fleet.deployment import SETTINGS, log_lines
from tests.support.servers import Process, wait_until

PUBCHEM_PER_SECOND = 5


@pytest.fixture
def worker_logs(release, simulator, nats_server, redis_server, monkeypatch, tmp_path):
    """Runs an old and a new worker, each for all sources, and gives the paths of their logs."""
    monkeypatch.setenv("BIORELAY_NATS_URL", nats_server.url)
    monkeypatch.setenv("BIORELAY_STORE_URL", redis_server.url)
    monkeypatch.setenv("BIORELAY_QUOTA_MARGIN_MS", SETTINGS["BIORELAY_QUOTA_MARGIN_MS"])
    logs = old, new = tmp_path / "old.log", tmp_path / "new.log"
    with ExitStack() as stack:
        stack.enter_context(release.command("worker", stderr=stack.enter_context(old.open("wb"))))
        stack.enter_context(Process("biorelay", "worker", stderr=stack.enter_context(new.open("wb"))))
        wait_until(lambda: all(logged(log, "worker started") for log in logs), "the workers", 60)
        yield logs


def logged(log, message):
    return [line for line in log_lines(log) if line["message"] == message]


def questions(numbers):
    """Calls, each with text that only its right answer holds. A search cannot share its request."""
    for n in numbers:
        yield ("search_compounds", {"query": generated.compound_name(n), "slim": True}), f"CID{generated.cid(n)}"
        yield ("search_proteins", {"query": generated.symbol(n)}), f"STRING:{generated.string_id(n)}"
        across_sources = {"ids": [f"UniProtKB:{generated.accession(n)}"], "to": "entrez"}
        yield ("map_identifiers", across_sources), f"NCBIGene:{generated.gene_id(n)}"


async def test_old_and_new_workers_answer_old_and_new_callers_under_one_quota(worker_logs, release, simulator):
    old_calls, old_answers = zip(*questions(range(11, 19)), strict=True)
    new_calls, new_answers = zip(*questions(range(21, 29)), strict=True)

    async def new_caller():
        async with Client(timeout=120) as client:
            replies = await asyncio.gather(*(getattr(client, name)(**arguments) for name, arguments in new_calls))
        return [reply.encode().decode() for reply in replies]

    report, new_replies = await asyncio.gather(asyncio.to_thread(release.call, old_calls, "--together"), new_caller())

    replies = [json.dumps(reply) for _, _, reply in report["exchanges"]] + new_replies
    for answer, reply in zip(old_answers + new_answers, replies, strict=True):
        assert f'{answer}"' in reply
        assert not json.loads(reply).keys() & {"error", "warnings"}, reply
    stats = simulator.stats()
    assert 1 < stats["pubchem"].peak_per_second <= PUBCHEM_PER_SECOND
    assert (stats["string"].peak_per_second, stats["string"].peak_in_flight) == (1, 1)
    for log in worker_logs:
        assert logged(log, "call"), f"{log.name} shows no call"
        # Each release batches by itself, so only the store can have kept the two within the quota.
        assert logged(log, "upstream request"), f"{log.name} shows no request"
