"""A worker: some sources served on a bus. A fleet and a laptop run this same code."""

import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import anyio

from biorelay_broker.caller import Caller
from biorelay_broker.server import Server, open_server
from biorelay_workers.runtime.desk import Desk
from biorelay_workers.runtime.pipeline import open_pipeline
from biorelay_workers.runtime.settings import WorkerSettings
from biorelay_workers.runtime.stats import Stats
from biorelay_workers.runtime.stores import Store

DRAIN_GRACE = 15.0


@dataclass
class Worker:
    id: str
    desks: list[Desk]
    store: Store
    server: Server

    async def drain(self, grace: float = DRAIN_GRACE) -> None:
        """Hand over the leases, take no more calls, and finish the open ones."""
        give_up = anyio.current_time() + grace
        # Composite calls go first, as their parts may need this very worker.
        await self.server.retire([desk.endpoint for desk in self.desks if not desk.pipeline], grace / 2)
        async with anyio.create_task_group() as tasks:
            for desk in self.desks:
                if desk.pipeline and desk.pipeline.lease:
                    tasks.start_soon(desk.pipeline.lease.resign)
            await self.server.drain(give_up - anyio.current_time())


@asynccontextmanager
async def open_worker(
    settings: WorkerSettings, store: Store, caller: Caller, *, in_fleet: bool
) -> AsyncIterator[Worker]:
    """Serve on the caller's bus. Leaving the block does not wait for open calls; `drain` does."""
    async with AsyncExitStack() as resources:
        desks = []
        for source, service in settings.services.items():
            stats, pipeline = Stats(), None
            if service.upstream:
                pipeline = await resources.enter_async_context(open_pipeline(source, settings, store, stats))
            desks.append(Desk(source, service, pipeline, stats, caller))
        server = await resources.enter_async_context(open_server(caller.bus))
        worker = Worker(secrets.token_hex(8), desks, store, server)
        for desk in desks:
            if in_fleet and desk.pipeline:
                await desk.pipeline.join_fleet(worker.id, server, caller)
        for desk in desks:
            await server.serve(desk.subject, desk.endpoint, desk.queue_group)
        yield worker
