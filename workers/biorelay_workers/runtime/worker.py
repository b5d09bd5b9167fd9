"""A worker, which serves some sources on a bus, and its endpoint for each. A fleet and a laptop run this same code."""

import logging
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import anyio

from biorelay_broker.bus import Message
from biorelay_broker.caller import Caller
from biorelay_broker.server import Endpoint, Incoming, Server, open_server
from biorelay_contracts.catalogue import find_operation
from biorelay_contracts.errors import BiorelayError, InvalidArgumentError, excerpt
from biorelay_contracts.protocol import (
    CALLER_HEADER,
    REQUEST_ID_HEADER,
    SUBJECT_PREFIX,
    TRACEPARENT_HEADER,
    header,
)
from biorelay_contracts.validation import parse_request
from biorelay_workers.kit import Call, Handler, Service
from biorelay_workers.runtime.backend import CallBackend, SourceParts
from biorelay_workers.runtime.call_logs import CallLog
from biorelay_workers.runtime.fetcher import open_fetcher
from biorelay_workers.runtime.gate import take_turn
from biorelay_workers.runtime.index_folder import IndexFolder
from biorelay_workers.runtime.schedule import Schedule
from biorelay_workers.runtime.settings import WorkerSettings
from biorelay_workers.runtime.stats import Stats
from biorelay_workers.runtime.stores.base import Store

logger = logging.getLogger(__name__)

DRAIN_GRACE = 15.0


@dataclass
class Worker:
    """A running worker."""

    id: str
    endpoints: dict[str, "SourceEndpoint"]
    store: Store
    server: Server
    indexes: IndexFolder
    offline: bool
    started: datetime = field(default_factory=lambda: datetime.now(UTC))

    async def drain(self, grace: float = DRAIN_GRACE) -> None:
        """Hand over the leases, take no more calls, and finish the open ones."""
        give_up = anyio.current_time() + grace
        endpoints = self.endpoints.values()
        # Calls that only combine others go first, as their parts may need this very worker.
        await self.server.retire([endpoint for endpoint in endpoints if not endpoint.fetcher], grace / 2)
        async with anyio.create_task_group() as tasks:
            for endpoint in endpoints:
                if endpoint.fetcher and endpoint.fetcher.sender.leader:
                    tasks.start_soon(endpoint.fetcher.sender.leader.resign)
            await self.server.drain(give_up - anyio.current_time())


@asynccontextmanager
async def open_worker(
    settings: WorkerSettings, store: Store, caller: Caller, *, in_fleet: bool
) -> AsyncIterator[Worker]:
    """Serve on the caller's bus. Leaving the block does not wait for open calls; `Worker.drain` does."""
    worker_id = secrets.token_hex(8)
    indexes = IndexFolder(settings.index_folder)
    async with AsyncExitStack() as resources:
        endpoints = {}
        for source in settings.services:
            stats, fetcher = Stats(), None
            if source in settings.upstreams:
                fetcher = await resources.enter_async_context(open_fetcher(source, settings, store, stats))
            endpoints[source] = SourceEndpoint(SourceParts(source, fetcher, stats, caller, indexes), settings.services)
        server = await resources.enter_async_context(open_server(caller.bus))
        for endpoint in endpoints.values():
            if in_fleet and endpoint.fetcher:
                await endpoint.fetcher.sender.join_fleet(worker_id, server, caller)
        for endpoint in endpoints.values():
            await server.serve(endpoint.subject, endpoint, endpoint.queue_group)
        yield Worker(worker_id, endpoints, store, server, indexes, settings.offline)


class SourceEndpoint(Endpoint):
    """Where one source's calls arrive. It validates each, runs its handler, and counts and logs the outcome.

    Each source has its own limit on open calls, so one that waits on others cannot crowd them out.
    """

    def __init__(self, parts: SourceParts, services: Mapping[str, Service]) -> None:
        super().__init__(self._answer, self._record)
        self.source = parts.source
        self.subject = f"{SUBJECT_PREFIX}.{parts.source}.>"
        self.queue_group = f"biorelay-{parts.source}"
        self.fetcher = parts.fetcher
        self.stats = parts.stats
        self._parts = parts
        self._services = services
        self._routes: dict[str, tuple[Handler[Any, Any], Service]] = {}
        self._log = CallLog(logger)

    def _route(self, subject: str) -> tuple[Handler[Any, Any], Service]:
        """The handler of a subject, and its service. Their code is imported when the first call needs it."""
        if subject not in self._routes:
            service = self._services[self.source]
            if all(handler.operation.subject != subject for handler in service.handlers):
                service = service.whole
            self._routes |= {handler.operation.subject: (handler, service) for handler in service.handlers}
        if subject not in self._routes:
            raise _wrong_subject(subject)
        return self._routes[subject]

    async def _answer(self, incoming: Incoming) -> bytes:
        callers_count = self.stats.callers.of(incoming.options.caller)
        callers_count.calls += 1
        await take_turn(incoming.options)
        kept = await self.fetcher.find_repeat(incoming) if self.fetcher else None
        if kept is None:
            return await self._run_handler(incoming)
        callers_count.lookups += len(kept.receipt.keys)
        self.stats.cache_hits += len(kept.receipt.keys)
        self.stats.requests_spared_by_cache += kept.requests
        return kept.data

    async def _run_handler(self, incoming: Incoming) -> bytes:
        handler, service = self._route(incoming.subject)
        request = parse_request(handler.operation.request, incoming.body)
        backend = CallBackend(self._parts, service, Schedule.for_call(incoming.options, incoming.deadline))
        call = Call(self.source, backend)
        reply = await handler.answer(request, call)
        if call.outage:
            raise call.outage
        reply.warnings += call.warnings
        if self.fetcher and (notice := self.fetcher.notice_for(incoming.options.caller)):
            reply.warnings.append(notice)
        self.stats.indexed_calls += reply.provenance.indexed
        data: bytes = reply.encode()
        if self.fetcher and backend.has_only_fetched and not reply.warnings:
            self.fetcher.repeats.keep(incoming, bytes(data), backend.fetches, backend.spared_requests)
        return data

    def _record(self, request: Message, seconds: float, error: BiorelayError | None) -> None:
        self.stats.count_call(seconds, error)
        traceparent = header(request.headers, TRACEPARENT_HEADER)
        if self._log.admits(is_routine=not (error or traceparent)):
            fields = {
                "subject": excerpt(request.subject),
                "caller": excerpt(header(request.headers, CALLER_HEADER)),
                "outcome": error.code if error else "ok",
                "seconds": round(seconds, 4),
                "request_id": excerpt(header(request.headers, REQUEST_ID_HEADER)),
                "traceparent": excerpt(traceparent),
            }
            logger.info("call", extra={"fields": fields})


def _wrong_subject(subject: str) -> InvalidArgumentError:
    operation = find_operation(subject.rpartition(".")[2])
    return InvalidArgumentError(
        f"{operation.name} is not served on this subject.", f"Send it to {operation.subject}.", invalid_input=subject
    )
