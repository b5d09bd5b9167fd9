"""Processes keep counting in one SQLite store through forks and deleted files. Slots of a minute stand for permits."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from biorelay_contracts.environment import Environment
from biorelay_workers.runtime.stores import open_store, sqlite_file, store_location

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows neither forks nor deletes open files")

CLAIMS_ON_DEMAND = """
import asyncio, pathlib, sys
from biorelay_workers.runtime.stores import open_store, sqlite_file

async def main():
    sqlite_file.RESTART_DELAY = 0
    async with open_store(pathlib.Path(sys.argv[1])) as store:
        for key in sys.stdin:
            print(await store.claim(key.strip(), "other", 1, 60), flush=True)

asyncio.run(main())
"""
FORKING = """
import asyncio, multiprocessing, os, sys
from biorelay import BlockingClient, Client

context = multiprocessing.get_context("fork")
opened, closed = context.Event(), context.Event()

async def with_async_client():
    async def in_child():
        try:
            await client.search_compounds("Syn-2")
        except RuntimeError as error:
            assert "forked" in str(error)
        async with client:
            await client.search_compounds("Syn-2")
            opened.set()
            closed.wait()
            await client.search_compounds("Syn-3")
            print("done", flush=True)
            done.wait()

    async with Client() as client:
        await client.search_compounds("Syn-1")
        (child := context.Process(target=lambda: asyncio.run(in_child()))).start()
        opened.wait()
    return child

def with_blocking_client():
    def in_child():
        client.search_compounds("Syn-2")
        opened.set()
        closed.wait()
        client.search_compounds("Syn-3")
        print("done", flush=True)
        done.wait()

    with BlockingClient() as client:
        client.search_compounds("Syn-1")
        (child := context.Process(target=in_child)).start()
        opened.wait()
    return child

done = context.Event()
child = asyncio.run(with_async_client()) if sys.argv[1] == "async" else with_blocking_client()
# Only the last user of the store may delete its log, and the child still uses it.
print(os.path.exists(os.environ["BIORELAY_STORE_URL"].removeprefix("sqlite:///") + "-wal"), flush=True)
closed.set()
sys.stdin.read()
done.set()
child.join()
sys.exit(child.exitcode)
"""


@contextmanager
def program(script, argument):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, argument], **options) as process:
        yield process
    assert process.returncode == 0


@pytest.mark.parametrize("deleted", [["-wal", "-shm"], ["-wal"], ["-shm"], [""], ["", "-wal", "-shm"]], ids=str)
async def test_processes_count_together_again_after_files_are_deleted(tmp_path, monkeypatch, deleted):
    def other_claims(key):
        print(key, file=other.stdin, flush=True)
        return other.stdout.readline() == "True\n"

    monkeypatch.setattr(sqlite_file, "RESTART_DELAY", 0)
    path = tmp_path / "store.db"
    with program(CLAIMS_ON_DEMAND, path) as other:
        assert other_claims("before")
        for suffix in deleted:
            os.unlink(f"{path}{suffix}")
        async with open_store(path) as store:
            assert await store.claim("ours", "us", 1, 60)
            assert not other_claims("ours")
            assert other_claims("theirs")
            assert not await store.claim("theirs", "us", 1, 60)


@pytest.mark.parametrize("client", ["async", "blocking"])
async def test_a_forked_child_counts_with_others_after_its_parent_has_closed(simulator, client):
    with program(FORKING, client) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == ["True\n", "done\n"]
        async with open_store(store_location(Environment(os.environ))) as store:
            (permits,) = await store.holders("pubchem:window:minute")
    assert len(permits) == len(simulator.requests("pubchem")) >= 3
