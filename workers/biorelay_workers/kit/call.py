"""A handler's view of one call: fetch keys, call other operations, warn, and report provenance."""

import math
import time
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, Protocol

import anyio

from biorelay_contracts.catalogue import title_of
from biorelay_contracts.errors import BiorelayError, Reason, ServiceUnavailableError, error_from
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.replies import Notice, Provenance, Reply
from biorelay_workers.kit.lookup import DAY, HOUR, Fetch, KeyT, Lookup, ValueT

MAX_NESTED_CALLS = 200
"""Nested calls that `ask_each` has open at once: enough to fill batches, and too few to fill a worker."""
DATA_WARNINGS = ("incomplete", "stale", "ignored_words", "unknown_target")
"""The warnings of a nested reply that still hold for a reply that is built from it."""


class Backend(Protocol):
    """The runtime's side of a call. It knows the call's deadline, priority and request id."""

    async def resolve(self, fetches: Sequence[Fetch[Any]]) -> None:
        """Fill in each fetch's value or error."""

    async def find_uncached(self, fetches: Sequence[Fetch[Any]]) -> list[Fetch[Any]]:
        """Those fetches that would need a request."""

    async def ask(self, operation: Operation[Any, ReplyT], arguments: dict[str, Any]) -> ReplyT:
        """Call another operation over the bus."""


class Call:
    """One call while its handler runs. It collects the warnings and the provenance of all that is fetched."""

    def __init__(self, source: str, backend: Backend) -> None:
        self.warnings: list[Notice] = []
        self.outage: ServiceUnavailableError | None = None
        """A missing store or broker. It fails the call even if the handler caught it and did without."""
        self._source = source
        self._backend = backend
        self._oldest_part = math.inf
        self._all_cached = True

    async def resolve(self, *fetches: Fetch[Any]) -> None:
        """Fetch any number of keys concurrently. Each keeps its own value or error; only an outage is raised."""
        try:
            await self._backend.resolve(fetches)
        except ServiceUnavailableError as error:
            self.outage = error
            raise
        for fetch in fetches:
            if not fetch.error and (fetch.lookup.essential or fetch.stale_because):
                self._add_part(fetch.retrieved_at, fetch.cached)
        if stale := {fetch.retrieved_at: fetch.stale_because for fetch in fetches if fetch.stale_because}:
            oldest = min(stale)
            message = f"{title_of(self._source)} is not answering, so this is a copy from {_age(oldest)} ago."
            self.warn("stale", message, stale[oldest].reason)

    async def fetch(self, lookup: Lookup[KeyT, ValueT], key: KeyT) -> ValueT | None:
        """One key's value, or None if the source has none. Raises if the fetch failed."""
        fetch = lookup.of(key)
        await self.resolve(fetch)
        return fetch.result()

    async def fetch_each(self, lookup: Lookup[KeyT, ValueT], keys: Iterable[KeyT]) -> dict[KeyT, Fetch[ValueT]]:
        """The resolved fetch of each distinct key."""
        fetches = {key: lookup.of(key) for key in keys}
        await self.resolve(*fetches.values())
        return fetches

    async def uncached(self, lookup: Lookup[KeyT, Any], keys: Iterable[KeyT]) -> list[KeyT]:
        """The distinct keys that would need a request, for choosing between two ways to fetch them."""
        key_of = {lookup.of(key): key for key in dict.fromkeys(keys)}
        return [key_of[fetch] for fetch in await self._backend.find_uncached(list(key_of))]

    def optional(self, fetch: Fetch[ValueT], part: str) -> ValueT | None:
        """The value of a resolved fetch that the reply can do without. A failure becomes None and a warning."""
        if fetch.error:
            self.warn_missing(part, fetch.error)
        return fetch.value

    async def ask(self, operation: Operation[Any, ReplyT], **arguments: Any) -> ReplyT:
        """The reply of another operation, called with this call's deadline and priority. Raises its error."""
        if self.outage:
            raise error_from(self.outage.error)
        try:
            reply = await self._backend.ask(operation, arguments)
        except ServiceUnavailableError as error:
            # A missing worker affects one source, whereas a missing broker or store stops everything.
            if error.reason != Reason.NO_WORKER:
                self.outage = error
            raise
        self._add_part(reply.provenance.retrieved_at.timestamp(), reply.provenance.cached)
        return reply

    async def try_ask(self, operation: Operation[Any, ReplyT], **arguments: Any) -> ReplyT | BiorelayError:
        """Like `ask`, but returns the error."""
        try:
            return await self.ask(operation, **arguments)
        except BiorelayError as error:
            return error

    async def ask_each(
        self, operation: Operation[Any, ReplyT], curies: Iterable[str], **arguments: Any
    ) -> dict[str, ReplyT | BiorelayError]:
        """The reply or error of a strict operation for each CURIE. The calls run concurrently, so they are batched."""
        name = next(iter(operation.arguments))
        limit = anyio.Semaphore(MAX_NESTED_CALLS)
        replies: dict[str, ReplyT | BiorelayError] = {}

        async def ask(curie: str) -> None:
            async with limit:
                replies[curie] = await self.try_ask(operation, **{name: curie}, **arguments)

        async with anyio.create_task_group() as tasks:
            for curie in dict.fromkeys(curies):
                tasks.start_soon(ask, curie)
        return replies

    def optional_reply(self, reply: ReplyT | BiorelayError, part: str) -> ReplyT | None:
        """A nested reply that ours can do without. Its failure, or its warnings about its data, become our warnings."""
        if isinstance(reply, BiorelayError):
            self.warn_missing(part, reply)
            return None
        self.pass_on_warnings(reply)
        return reply

    def pass_on_warnings(self, reply: Reply, codes: Collection[str] = DATA_WARNINGS) -> None:
        """Repeat those warnings of a nested reply that have one of the codes."""
        for notice in reply.warnings:
            if notice.code in codes:
                self.warn(notice.code, notice.message, notice.reason)

    def warn(self, code: str, message: str, reason: str | None = None) -> None:
        """Add a warning to the reply, unless it is there already."""
        if (notice := Notice(code=code, message=message, reason=reason)) not in self.warnings:
            self.warnings.append(notice)

    def warn_missing(self, part: str, error: BiorelayError) -> None:
        """Warn that a part of the reply, such as "the synonyms", could not be fetched."""
        self._all_cached = False
        message = f"Could not fetch {part}: {error.error.message} Ask again later for the rest."
        self.warn("incomplete", message, error.reason)

    def provenance(self, source_version: str | None = None) -> Provenance:
        """The provenance of everything fetched so far, so a handler takes it last."""
        has_parts = self._oldest_part < math.inf
        return Provenance(
            source=self._source,
            retrieved_at=datetime.fromtimestamp(round(self._oldest_part if has_parts else time.time(), 3), UTC),
            cached=has_parts and self._all_cached,
            source_version=source_version,
        )

    def _add_part(self, retrieved_at: float, cached: bool) -> None:
        self._oldest_part = min(self._oldest_part, retrieved_at)
        self._all_cached &= cached


def _age(moment: float) -> str:
    seconds = max(0, time.time() - moment)
    for unit, length in (("days", DAY), ("hours", HOUR), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} seconds"
