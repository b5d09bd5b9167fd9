"""A worker of a fleet as a process: its sources on NATS, service discovery, and its metrics over HTTP."""

import gc
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import anyio
from starlette.types import ASGIApp

from biorelay._server.serving import HttpServer, stop_signal
from biorelay_broker.caller import open_caller
from biorelay_broker.nats_bus import open_nats_bus
from biorelay_broker.settings import NatsSettings
from biorelay_contracts import __version__
from biorelay_workers.monitoring.inspector import Inspector, serve_discovery
from biorelay_workers.monitoring.unblocking import serve_unblocking
from biorelay_workers.registry import import_services
from biorelay_workers.runtime.settings import WorkerSettings
from biorelay_workers.runtime.stores import open_store
from biorelay_workers.runtime.worker import open_worker

logger = logging.getLogger(__name__)

MAX_HTTP_CONNECTIONS = 100


async def run_worker(nats: NatsSettings, settings: WorkerSettings, listener: socket.socket | None) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish the open calls. The metrics are served on `listener`."""
    stop = stop_signal()
    import_services(settings.services)
    async with AsyncExitStack() as resources:
        bus = await resources.enter_async_context(open_nats_bus(nats, "biorelay worker"))
        caller = await resources.enter_async_context(open_caller(bus))
        store = await resources.enter_async_context(open_store(settings.store))
        worker = await resources.enter_async_context(open_worker(settings, store, caller, in_fleet=True))
        inspector = Inspector(worker)
        await serve_discovery(inspector)
        await serve_unblocking(worker)
        if listener:
            from biorelay_workers.monitoring.web import routes

            await resources.enter_async_context(_serve_routes(routes(inspector, bus, stop.is_set), listener))
        fields = {"worker": worker.id, "version": __version__, "sources": list(settings.services)}
        logger.info("worker started", extra={"fields": fields | {"store": worker.store.location}})
        gc.freeze()  # What is loaded by now lives as long as the worker, and need not be scanned again and again.
        await stop.wait()
        logger.info("worker draining", extra={"fields": fields})
        await worker.drain()


@asynccontextmanager
async def _serve_routes(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    """Serve HTTP during the block. It runs on the worker's event loop, so that a stuck worker cannot look healthy."""
    server = HttpServer(app, limit_concurrency=MAX_HTTP_CONNECTIONS, timeout_graceful_shutdown=1)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(server.serve, [listener])
        yield
        server.should_exit = True
