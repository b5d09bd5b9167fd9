"""The way of a lookup past the index: the cache, else the source, else an expired entry."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import anyio
from anyio.abc import TaskGroup

from biorelay_broker.server import Incoming
from biorelay_contracts.catalogue import title_of
from biorelay_contracts.errors import (
    BiorelayError,
    RateLimitedError,
    Reason,
    ServiceUnavailableError,
    UpstreamError,
    error_from,
)
from biorelay_contracts.protocol import CallOptions
from biorelay_contracts.replies import Notice
from biorelay_workers.kit import Fetch
from biorelay_workers.kit.call import LONG_LIST
from biorelay_workers.runtime.cache import Cache, Entry
from biorelay_workers.runtime.gate import take_turn
from biorelay_workers.runtime.repeats import KeptReply, Repeats
from biorelay_workers.runtime.schedule import Schedule
from biorelay_workers.runtime.settings import WorkerSettings
from biorelay_workers.runtime.stats import Stats
from biorelay_workers.runtime.stores.base import Store

if TYPE_CHECKING:
    from biorelay_workers.runtime.sender import Sender


class Fetcher:
    """Answers one source's fetches."""

    def __init__(self, source: str, settings: WorkerSettings, store: Store, stats: Stats, tasks: TaskGroup) -> None:
        self.cache = Cache(store, tasks, source, settings.upstreams[source], settings.cache_size)
        self.repeats = Repeats(self.cache)
        self._source = source
        self._settings = settings
        self._store = store
        self._stats = stats
        self._tasks = tasks
        self._sender: Sender | None = None

    @property
    def sender(self) -> "Sender":
        """It is started on first use, as a command that the cache or an index answers needs none."""
        if self._sender is None:
            from biorelay_workers.runtime.sender import Sender

            self._sender = Sender(self._source, self._settings, self._store, self.cache, self._stats, self._tasks)
        return self._sender

    def notice_for(self, caller: str) -> Notice | None:
        """A warning that is due to this caller, about how the source has lately treated our requests."""
        return self._sender.actor.refusals.notice_for(caller) if self._sender else None

    async def find_repeat(self, call: Incoming) -> KeptReply | None:
        """The reply that the same call got before, unless this one would differ."""
        if self._sender and self._sender.actor.refusals.has_notice_for(call.options.caller):
            return None
        return await self.repeats.find(call)

    async def resolve(self, fetches: Sequence[Fetch[Any]], schedule: Schedule) -> None:
        """Fill in each fetch's value or error. Only a missing store is raised."""
        misses = await self._fill_from_cache(fetches, schedule.options)
        self._stats.cache_hits += len(fetches) - len(misses)
        self._stats.cache_misses += len(misses)
        if not misses:
            return
        if self._settings.offline:
            for fetch, expired in misses.items():
                _fail(fetch, self._offline_error, expired)
            return
        outcomes = await self.sender.fetch(list(misses), schedule)
        await take_turn(schedule.options)  # One response wakes hundreds of calls, which would hold up the next permit.
        for fetch, outcome in zip(misses, outcomes, strict=True):
            if isinstance(outcome, Entry):
                outcome.fill(fetch)
            else:
                _fail(fetch, outcome, expired=misses[fetch])

    async def find_uncached(self, fetches: Sequence[Fetch[Any]], schedule: Schedule) -> list[Fetch[Any]]:
        """Those fetches that would need a request."""
        return list(await self._fill_from_cache(fetches, schedule.options))

    async def _fill_from_cache(
        self, fetches: Sequence[Fetch[Any]], options: CallOptions
    ) -> dict[Fetch[Any], Entry | None]:
        """Returns the misses, each with the expired entry that may stand in for it."""
        misses: dict[Fetch[Any], Entry | None] = {}
        entries = await self.cache.read(fetches, any_age=self._settings.offline)
        if len(fetches) >= LONG_LIST:
            await take_turn(options)
        for fetch, entry in zip(fetches, entries, strict=True):
            if options.fresh and fetch.lookup.essential:
                misses[fetch] = None
            elif not (entry and entry.fill_if_current(fetch)):
                misses[fetch] = entry
        return misses

    @cached_property
    def _offline_error(self) -> ServiceUnavailableError:
        return ServiceUnavailableError(
            f"biorelay is offline, and neither the index nor the cache has this answer from {title_of(self._source)}.",
            "Ask again where there is a network, without BIORELAY_OFFLINE.",
            reason=Reason.OFFLINE,
            retryable=False,
        )


def _fail(fetch: Fetch[Any], error: BiorelayError, expired: Entry | None) -> None:
    is_offline = error.reason == Reason.OFFLINE
    if isinstance(error, ServiceUnavailableError) and not is_offline:
        raise error_from(error.error)
    # A lookup without retries has a fallback in its handler, which a copy would hide.
    source_failed = isinstance(error, UpstreamError | RateLimitedError) and fetch.lookup.retries
    if (is_offline or source_failed) and expired and expired.try_fill(fetch):
        fetch.stale_because = error
    else:
        fetch.error = error


@asynccontextmanager
async def open_fetcher(source: str, settings: WorkerSettings, store: Store, stats: Stats) -> AsyncIterator[Fetcher]:
    """A fetcher whose tasks run until the block ends."""
    async with anyio.create_task_group() as tasks:
        yield Fetcher(source, settings, store, stats, tasks)
        tasks.cancel_scope.cancel()
