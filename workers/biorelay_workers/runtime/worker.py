"""A worker, which serves some sources on a bus, and its endpoint for each. A fleet and a laptop run this same code."""

import logging
import math
import secrets
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import anyio

from biorelay_broker.bus import Message
from biorelay_broker.caller import Caller
from biorelay_broker.server import Endpoint, Incoming, Server, open_server
from biorelay_contracts.catalogue import find_operation
from biorelay_contracts.errors import BiorelayError, InvalidArgumentError, excerpt
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.protocol import (
    CALLER_HEADER,
    REQUEST_ID_HEADER,
    SUBJECT_PREFIX,
    TRACEPARENT_HEADER,
    header,
    missed_deadline,
)
from biorelay_contracts.validation import parse_request
from biorelay_workers.kit import BudgetUse, Call, Fetch, Handler, Lookup, Service
from biorelay_workers.kit.index import Index, IndexInfo, IndexPart
from biorelay_workers.runtime.call_logs import CallLog
from biorelay_workers.runtime.fetcher import Fetcher, open_fetcher
from biorelay_workers.runtime.gate import take_turn
from biorelay_workers.runtime.index_folder import IndexFolder
from biorelay_workers.runtime.jobs import Schedule
from biorelay_workers.runtime.settings import WorkerSettings
from biorelay_workers.runtime.stats import Stats
from biorelay_workers.runtime.stores.base import Store

logger = logging.getLogger(__name__)

DRAIN_GRACE = 15.0
MAX_RESERVED_SHARE = 1 / 4
"""Of the time that a call has left, what a handler may keep back for its later steps."""
NESTED_CALL_RESERVE = 0.4
"""Seconds by which a nested call ends before its parent, so that the parent can still answer with the rest."""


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
                if endpoint.fetcher and endpoint.fetcher.leader:
                    tasks.start_soon(endpoint.fetcher.leader.resign)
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
            endpoints[source] = SourceEndpoint(source, settings, fetcher, stats, caller, indexes)
        server = await resources.enter_async_context(open_server(caller.bus))
        for endpoint in endpoints.values():
            if in_fleet and endpoint.fetcher:
                await endpoint.fetcher.join_fleet(worker_id, server, caller)
        for endpoint in endpoints.values():
            await server.serve(endpoint.subject, endpoint, endpoint.queue_group)
        yield Worker(worker_id, endpoints, store, server, indexes, settings.offline)


class SourceEndpoint(Endpoint):
    """Where one source's calls arrive. It validates each, runs its handler, and counts and logs the outcome.

    Each source has its own limit on open calls, so one that waits on others cannot crowd them out.
    """

    def __init__(
        self,
        source: str,
        settings: WorkerSettings,
        fetcher: Fetcher | None,
        stats: Stats,
        caller: Caller,
        indexes: IndexFolder,
    ) -> None:
        super().__init__(self._answer, self._record)
        self.source = source
        self.subject = f"{SUBJECT_PREFIX}.{source}.>"
        self.queue_group = f"biorelay-{source}"
        self.fetcher = fetcher
        self.stats = stats
        self.caller = caller
        self.indexes = indexes
        self._services = settings.services
        self._log = CallLog(logger)

    @cached_property
    def service(self) -> Service:
        """The source's code, which is imported here if no call has needed it before."""
        return self._services[self.source]

    @cached_property
    def _handlers(self) -> dict[str, Handler[Any, Any]]:
        return {handler.operation.subject: handler for handler in self.service.handlers}

    async def _answer(self, incoming: Incoming) -> bytes:
        self.stats.callers.of(incoming.options.caller).calls += 1
        handler = self._handlers.get(incoming.subject)
        if handler is None:
            raise _wrong_subject(incoming.subject)
        await take_turn(incoming.options)
        request = parse_request(handler.operation.request, incoming.body)
        call = Call(self.source, _CallBackend(self, Schedule.for_call(incoming.options, incoming.deadline)))
        reply = await handler.answer(request, call)
        if call.outage:
            raise call.outage
        reply.warnings += call.warnings
        if self.fetcher and (notice := self.fetcher.actor.refusals.notice_for(incoming.options.caller)):
            reply.warnings.append(notice)
        self.stats.indexed_calls += reply.provenance.indexed
        return bytes(reply.encode())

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


@dataclass(slots=True)
class _CallBackend:
    """Fetches and calls for one handler, on its call's schedule and within what its source has declared."""

    endpoint: SourceEndpoint
    schedule: Schedule

    async def resolve(self, fetches: Sequence[Fetch[Any]]) -> None:
        stats = self.endpoint.stats
        stats.callers.of(self.schedule.options.caller).lookups += len(fetches)
        if fetches:
            await self._fetcher_for(fetches).resolve(fetches, self.schedule)
        fetched = [fetch for fetch in fetches if not (fetch.cached or fetch.error)]
        stats.lookups_fetched += len(fetched)
        requests = _requests_for(fetched)
        stats.requests_if_alone += requests
        stats.requests_spared_by_cache += _requests_for(fetch for fetch in fetches if not fetch.error) - requests
        if any(fetch.lookup.essential for fetch in fetched):
            self.schedule = replace(self.schedule, begun=True)

    async def give_way(self) -> None:
        await take_turn(self.schedule.options)

    async def budget(self, requests: int) -> BudgetUse:
        budget = self._fetcher_for(()).limiter.budget
        assert budget, "only a source with a budget asks about it"
        return await budget.use(requests)

    async def find_uncached(self, fetches: Sequence[Fetch[Any]]) -> list[Fetch[Any]]:
        return await self._fetcher_for(fetches).find_uncached(fetches, self.schedule) if fetches else []

    async def ask(self, operation: Operation[Any, ReplyT], arguments: dict[str, Any]) -> ReplyT:
        if operation.source not in self.endpoint.service.calls:
            raise LookupError(f"{self.endpoint.source} must declare {operation.source} in SERVICE.calls")
        seconds = max(0.001, self.schedule.deadline - anyio.current_time() - NESTED_CALL_RESERVE)
        # `Caller` would wait a little longer for a worker that froze, and the rest of the reply would be lost.
        with anyio.move_on_after(seconds + NESTED_CALL_RESERVE):
            return await self.endpoint.caller.call(
                operation, arguments, replace(self.schedule.options, timeout=seconds)
            )
        raise missed_deadline()

    @contextmanager
    def reserving(self, seconds: float) -> Iterator[None]:
        deadline = self.schedule.deadline
        reserve = min(seconds, max(0, deadline - anyio.current_time()) * MAX_RESERVED_SHARE)
        self.schedule = replace(self.schedule, deadline=deadline - reserve)
        try:
            yield
        finally:
            self.schedule = replace(self.schedule, deadline=deadline)

    @property
    def index_parts(self) -> Sequence[IndexPart]:
        return self.endpoint.service.indexes

    def find_indexes(self, name: str, taxon_id: int | None) -> Sequence[Index | IndexInfo]:
        return () if self.schedule.options.fresh else self.endpoint.indexes.find(name, taxon_id)

    def count_indexed(self, lookups: int) -> None:
        self.endpoint.stats.index_hits += lookups
        self.endpoint.stats.callers.of(self.schedule.options.caller).lookups += lookups

    def _fetcher_for(self, fetches: Sequence[Fetch[Any]]) -> Fetcher:
        declared = self.endpoint.service.lookups
        if undeclared := {fetch.lookup.name for fetch in fetches if fetch.lookup not in declared}:
            raise LookupError(f"{self.endpoint.source} must declare {undeclared} in SERVICE.lookups")
        assert self.endpoint.fetcher, "a service with lookups has an upstream"
        return self.endpoint.fetcher


def _requests_for(fetches: Iterable[Fetch[Any]]) -> int:
    """The fewest requests that carry these fetches."""
    lanes: dict[tuple[Lookup[Any, Any], object], int] = {}
    for fetch in fetches:
        lane = fetch.lookup, fetch.lookup.batch_key(fetch.key)
        lanes[lane] = lanes.get(lane, 0) + 1
    return sum(math.ceil(keys / lookup.batch_size) for (lookup, _), keys in lanes.items())


def _wrong_subject(subject: str) -> InvalidArgumentError:
    operation = find_operation(subject.rpartition(".")[2])
    return InvalidArgumentError(
        f"{operation.name} is not served on this subject.", f"Send it to {operation.subject}.", invalid_input=subject
    )
