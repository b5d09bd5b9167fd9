import asyncio

import anyio
import pytest

from biorelay_broker.bus import Message
from biorelay_broker.nats_bus import open_nats_bus
from biorelay_broker.settings import NatsSettings
from tests.support.servers import until


@pytest.mark.parametrize("turns", [0, 1, 2, 3, 50])
async def test_closing_after_the_broker_died_raises_nothing_and_leaves_no_task(nats_server, turns):
    """`turns` of the event loop decide how far nats-py has come in noticing the loss."""
    before = asyncio.all_tasks()
    async with open_nats_bus(NatsSettings((nats_server.url,))) as bus:
        await until(lambda: not bus.outage)
        for subject in ("a", "b"):
            await bus.subscribe(subject, print)
        nats_server.kill()
        for _ in range(turns):
            await anyio.lowlevel.checkpoint()
        await bus.publish(Message("stays.in.the.buffer"))
    assert asyncio.all_tasks() <= before
