"""Turns on the event loop. Work moves the virtual clock, so each wait is exact."""

import asyncio
from collections import Counter
from contextlib import asynccontextmanager

import anyio
import anyio.lowlevel
import pytest

from biorelay_contracts.protocol import CallOptions
from biorelay_workers.kit import Handler
from biorelay_workers.runtime.gate import take_turn
from tests.support import toy as toy_source
from tests.support.toy import rig, timed

PIECE = 0.03


def compute(seconds):
    asyncio.get_running_loop()._clock.now += seconds


@asynccontextmanager
async def loops(*callers):
    """Each (priority, name) computes piece after piece. Yields the pieces that each name has done."""
    done = Counter()

    async def loop(priority, caller):
        while True:
            await take_turn(CallOptions(priority=priority, caller=caller))
            compute(PIECE)
            done[caller] += 1
            await anyio.lowlevel.checkpoint()

    async with anyio.create_task_group() as tasks:
        for each in callers:
            tasks.start_soon(loop, *each)
        yield done
        tasks.cancel_scope.cancel()


async def small_call():
    """Like a cached call, it needs many rounds of the loop and little time."""
    for _ in range(10):
        await anyio.lowlevel.checkpoint()
    await take_turn(CallOptions(caller="person"))
    for _ in range(20):
        await anyio.lowlevel.checkpoint()


@pytest.mark.parametrize(("priority", "pieces"), [("bulk", 1), ("interactive", 3)])
async def test_a_person_does_not_wait_for_another_callers_backlog(priority, pieces):
    async with loops(*[(priority, "pipeline")] * 8):
        for _ in range(20):
            await anyio.sleep(0.37)
            _, seconds = await timed(small_call())
            assert seconds <= pieces * PIECE + 0.001


async def test_callers_take_turns_however_many_calls_each_has_open():
    async with loops(*[("bulk", "greedy")] * 8, ("bulk", "modest")) as done:
        await anyio.sleep(5)
    assert done["modest"] == pytest.approx(done["greedy"], abs=2)


async def test_bulk_work_gets_a_minor_share_beside_people():
    async with loops(("bulk", "job"), *[("interactive", "person")] * 8) as done:
        await anyio.sleep(10)
    assert 0.1 < done["job"] / done.total() < 0.35


@pytest.mark.parametrize("names", [["job", "job", "job"], ["", "job", "job"]], ids=["named", "with a nameless client"])
async def test_a_lone_job_has_all_the_time(names):
    async with loops(*[("bulk", name) for name in names]) as done:
        _, seconds = await timed(anyio.sleep(3))
    assert done.total() * PIECE == pytest.approx(seconds, abs=2 * PIECE)


async def test_a_cancelled_call_holds_up_nobody():
    async with loops(*[("bulk", "job")] * 100):
        await anyio.sleep(0.1)
    with anyio.fail_after(1):
        await take_turn(CallOptions(priority="bulk", caller="job"))


async def test_permits_and_people_are_served_while_bulk_calls_compute():
    async def heavy(request, call):
        compute(PIECE)
        return toy_source.Answer(value="", provenance=call.provenance())

    async def pipeline():
        while True:
            await toy.search("any", priority="bulk", caller="pipeline")

    service = toy_source.Service(
        (Handler(toy_source.GET, toy_source.get), Handler(toy_source.SEARCH, heavy)),
        toy_source.SERVICE.lookups,
    )
    async with rig(service=service) as toy, anyio.create_task_group() as tasks:
        for _ in range(8):
            tasks.start_soon(pipeline)
        await anyio.sleep(2)
        (new, new_seconds), (cached, cached_seconds) = [await timed(toy.get("a", caller="person")) for _ in range(2)]
        tasks.cancel_scope.cancel()
    assert cached["value"] == new["value"]
    assert cached_seconds < 0.1
    assert new_seconds < 0.5
