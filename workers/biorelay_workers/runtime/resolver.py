"""Answering lookups: from the cache, else from the source, else from an expired entry."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from biorelay_contracts.errors import RateLimitedError, UpstreamError
from biorelay_workers.kit import Fetch
from biorelay_workers.runtime.cache import Cache, Cached, value_of
from biorelay_workers.runtime.outcome import Entry, Outcome, Urgency
from biorelay_workers.runtime.stats import Stats


@dataclass
class Resolver:
    cache: Cache
    fetch: Callable[[Sequence[Fetch[Any]], Urgency], Awaitable[list[Outcome]]]
    stats: Stats

    async def resolve(self, wanted: Sequence[Fetch[Any]], urgency: Urgency) -> None:
        """Fill in each one's value or error."""
        misses: dict[Fetch[Any], Cached | None] = {}
        for each, cached in zip(wanted, await self.cache.read(wanted), strict=True):
            if urgency.options.fresh and each.lookup.essential:
                misses[each] = None
            elif cached and not cached.expired:
                _fill(each, cached.entry, None)
            else:
                misses[each] = cached
        self.stats.cache_hits += len(wanted) - len(misses)
        self.stats.cache_misses += len(misses)
        if misses:
            for each, outcome in zip(misses, await self.fetch(list(misses), urgency), strict=True):
                _fill(each, outcome, misses[each])


def _fill(wanted: Fetch[Any], outcome: Outcome, expired: Cached | None) -> None:
    if expired and isinstance(outcome, UpstreamError | RateLimitedError):
        wanted.stale_because, outcome = outcome, expired.entry
    if isinstance(outcome, Entry):
        wanted.value = value_of(wanted.lookup, outcome)
        wanted.retrieved_at, wanted.cached = outcome.retrieved_at, outcome.cached
    else:
        wanted.error = outcome
