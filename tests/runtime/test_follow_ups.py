"""A lookup that takes several requests, such as a job that is polled, and whose handler has a fallback."""

from dataclasses import replace

import anyio
import pytest

from biorelay_workers.kit import FollowUp, Handler, Service
from biorelay_workers.runtime.throttle import Throttle
from tests.support.toy import GET, ITEMS, NAMES, SERVICE, Answer, gather, rig, timed

POLLED = replace(
    NAMES, name="polled", parse=lambda response, keys: FollowUp(ITEMS.request(keys), ITEMS.parse, 2), retries=False
)


async def get_polled(request, call):
    return Answer(value=await call.fetch(POLLED, request.key), provenance=call.provenance())


POLLING = Service((Handler(GET, get_polled), SERVICE.handlers[1]), (POLLED, *SERVICE.lookups))


async def call_with_a_pause_before_the_poll(toy, pause, timeout=120):
    async def refuse():
        await anyio.sleep(1)
        await Throttle(toy.store, "toy").note_refusal(1, pause)

    (reply, seconds), _ = await gather(timed(toy.get("k", timeout=timeout)), refuse())
    return reply, seconds


@pytest.mark.parametrize(("pause", "paths"), [(3, ["/names", "/items"]), (60, ["/names", "/names", "/items"])])
async def test_a_poll_sits_out_a_short_pause_and_starts_anew_after_a_long_one(pause, paths):
    async with rig(service=POLLING) as toy:
        reply, seconds = await call_with_a_pause_before_the_poll(toy, pause)
    assert reply["value"] == "value of k"
    assert seconds > pause
    assert [arrival.path for arrival in toy.api.arrivals] == paths


async def test_a_caller_who_cannot_sit_out_the_pause_is_told_when_the_poll_is_due():
    async with rig(service=POLLING) as toy:
        reply, seconds = await call_with_a_pause_before_the_poll(toy, 20, timeout=15)
    assert reply["error"]["reason"] == "paused"
    assert seconds < 3


@pytest.mark.parametrize("fleet", [True, False])
async def test_a_poll_gets_its_permit_amid_a_flood(fleet):
    async with rig(2, fleet=fleet, service=POLLING) as toy, anyio.create_task_group() as tasks:
        for n in range(100):
            tasks.start_soon(lambda n=n: toy.search(f"agent{n}", via=n % 2, caller="agent", timeout=120))
        reply, seconds = await timed(toy.get("k"))
        tasks.cancel_scope.cancel()
    assert reply["success"]
    assert seconds < 6
