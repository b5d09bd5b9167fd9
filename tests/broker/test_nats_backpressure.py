import signal

import anyio

from biorelay_broker.bus import Message
from biorelay_broker.nats_bus import open_nats_bus
from biorelay_broker.settings import NatsSettings
from tests.support.servers import until

BURST = 20_000
"""Messages of 10 KB, which is far more than the buffers of a socket hold."""


async def test_a_publisher_waits_for_a_broker_that_takes_nothing(nats_server):
    published = 0
    async with open_nats_bus(NatsSettings((nats_server.url,))) as bus:
        await until(lambda: not bus.outage)
        nats_server.popen.send_signal(signal.SIGSTOP)
        try:
            with anyio.move_on_after(1):
                while published < BURST:
                    await bus.publish(Message("burst", b"x" * 10_000))
                    published += 1
        finally:
            nats_server.popen.send_signal(signal.SIGCONT)
    assert 0 < published < BURST / 4
