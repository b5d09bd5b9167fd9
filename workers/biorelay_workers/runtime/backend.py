"""The runtime's side of a handler's `Call`: its fetches, its calls of other operations, and the indexes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import anyio

from biorelay_broker.caller import Caller
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.protocol import (
    missed_deadline,
)
from biorelay_workers.kit import BudgetUse, Fetch, Lookup, Service
from biorelay_workers.kit.index import Index, IndexInfo, IndexPart
from biorelay_workers.runtime.fetcher import Fetcher
from biorelay_workers.runtime.gate import take_turn
from biorelay_workers.runtime.index_folder import IndexFolder
from biorelay_workers.runtime.schedule import Schedule
from biorelay_workers.runtime.stats import Stats

MAX_RESERVED_SHARE = 1 / 4
"""Of the time that a call has left, what a handler may keep back for its later steps."""
NESTED_CALL_RESERVE = 0.4
"""Seconds by which a nested call ends before its parent, so that the parent can still answer with the rest."""


class SourceParts(NamedTuple):
    """What all calls of one source share."""

    source: str
    fetcher: Fetcher | None
    """None for a source that only calls others."""
    stats: Stats
    caller: Caller
    indexes: IndexFolder


class CallBackend:
    """Fetches and calls for one handler, on its call's schedule and within what its source has declared."""

    def __init__(self, parts: SourceParts, service: Service, schedule: Schedule) -> None:
        self.fetches: list[Fetch[Any]] = []
        self.spared_requests = 0
        """What those that the cache answered would have cost."""
        self.has_only_fetched = True
        """Whether the handler has learnt nothing in another way, such as from an index or another operation."""
        self._parts = parts
        self._service = service
        self._schedule = schedule

    async def resolve(self, fetches: Sequence[Fetch[Any]]) -> None:
        stats = self._parts.stats
        stats.callers.of(self._schedule.options.caller).lookups += len(fetches)
        if fetches:
            await self._fetcher_for(fetches).resolve(fetches, self._schedule)
        fetched = [fetch for fetch in fetches if not (fetch.cached or fetch.error)]
        stats.lookups_fetched += len(fetched)
        requests = _requests_for(fetched)
        stats.requests_if_alone += requests
        spared = _requests_for(fetch for fetch in fetches if not fetch.error) - requests
        stats.requests_spared_by_cache += spared
        self.spared_requests += spared
        self.fetches += fetches
        if any(fetch.lookup.essential for fetch in fetched):
            self._schedule = self._schedule._replace(begun=True)

    async def give_way(self) -> None:
        await take_turn(self._schedule.options)

    async def budget(self, requests: int) -> BudgetUse:
        self.has_only_fetched = False
        budget = self._fetcher_for(()).sender.limiter.budget
        assert budget, "only a source with a budget asks about it"
        return await budget.use(requests)

    async def find_uncached(self, fetches: Sequence[Fetch[Any]]) -> list[Fetch[Any]]:
        self.has_only_fetched = False
        return await self._fetcher_for(fetches).find_uncached(fetches, self._schedule) if fetches else []

    async def ask(self, operation: Operation[Any, ReplyT], arguments: dict[str, Any]) -> ReplyT:
        self.has_only_fetched = False
        if operation.source not in self._service.calls:
            raise LookupError(f"{self._parts.source} must declare {operation.source} in SERVICE.calls")
        seconds = max(0.001, self._schedule.deadline - anyio.current_time() - NESTED_CALL_RESERVE)
        # `Caller` would wait a little longer for a worker that froze, and the rest of the reply would be lost.
        with anyio.move_on_after(seconds + NESTED_CALL_RESERVE):
            return await self._parts.caller.call(operation, arguments, replace(self._schedule.options, timeout=seconds))
        raise missed_deadline()

    @contextmanager
    def reserving(self, seconds: float) -> Iterator[None]:
        deadline = self._schedule.deadline
        reserve = min(seconds, max(0, deadline - anyio.current_time()) * MAX_RESERVED_SHARE)
        self._schedule = self._schedule._replace(deadline=deadline - reserve)
        try:
            yield
        finally:
            self._schedule = self._schedule._replace(deadline=deadline)

    @property
    def index_parts(self) -> Sequence[IndexPart]:
        return self._service.indexes

    def find_indexes(self, name: str, taxon_id: int | None) -> Sequence[Index | IndexInfo]:
        self.has_only_fetched = False
        return () if self._schedule.options.fresh else self._parts.indexes.find(name, taxon_id)

    def count_indexed(self, lookups: int) -> None:
        self._parts.stats.index_hits += lookups
        self._parts.stats.callers.of(self._schedule.options.caller).lookups += lookups

    def _fetcher_for(self, fetches: Sequence[Fetch[Any]]) -> Fetcher:
        declared = self._service.lookups
        if undeclared := {fetch.lookup.name for fetch in fetches if fetch.lookup not in declared}:
            raise LookupError(f"{self._parts.source} must declare {undeclared} in SERVICE.lookups")
        assert self._parts.fetcher, "a service with lookups has an upstream"
        return self._parts.fetcher


def _requests_for(fetches: Iterable[Fetch[Any]]) -> int:
    """The fewest requests that carry these fetches."""
    lanes: dict[tuple[Lookup[Any, Any], object], int] = {}
    for fetch in fetches:
        lane = fetch.lookup, fetch.lookup.batch_key(fetch.key)
        lanes[lane] = lanes.get(lane, 0) + 1
    return sum(math.ceil(keys / lookup.batch_size) for (lookup, _), keys in lanes.items())
