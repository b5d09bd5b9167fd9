"""The one worker that batches a source's lookups for a fleet, and the forwarding of cache misses to it.

A queue group divides calls among workers, so without a leader more workers would mean smaller batches.
The leader only saves requests: the quota holds without it.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import anyio
from anyio.abc import TaskGroup

from biorelay_broker.caller import Caller
from biorelay_broker.server import Endpoint, Incoming, Server
from biorelay_contracts import __version__
from biorelay_contracts.environment import without_secrets
from biorelay_contracts.errors import (
    BiorelayError,
    ErrorDetail,
    InvalidArgumentError,
    ServiceUnavailableError,
    error_from,
)
from biorelay_contracts.replies import Model
from biorelay_workers.kit import Fetch
from biorelay_workers.runtime.cache import Entry
from biorelay_workers.runtime.queue import JobQueue
from biorelay_workers.runtime.schedule import Schedule
from biorelay_workers.runtime.settings import WorkerSettings
from biorelay_workers.runtime.stores.base import Store

LEASE_LIFETIME = 3.0
RENEWAL_INTERVAL = 0.5
BYPASS_TIME = 2.0
"""Seconds for which a leader that failed to answer is not asked again."""


class _ForwardedLookups(Model):
    version: Literal[1] = 1
    begun: bool
    slack: float
    keys: list[tuple[str, str]]
    """Each lookup's name, and its key as JSON."""


class _ForwardedOutcomes(Model):
    version: Literal[1] = 1
    outcomes: list[Entry | ErrorDetail]


class Leader:
    """A source's leader as one worker sees it: whoever holds a lease in the store, which may be this worker."""

    def __init__(
        self, source: str, worker_id: str, settings: WorkerSettings, store: Store, queue: JobQueue, caller: Caller
    ) -> None:
        self._source = source
        self._worker_id = worker_id
        self._lookups = {lookup.name: lookup for lookup in settings.services[source].whole.lookups}
        self._store = store
        self._queue = queue
        self._caller = caller
        # Workers of another release, or aimed at another address, must not answer for each other.
        identity = f"{__version__} {without_secrets(settings.upstreams[source].url)}"
        self._lease_key = f"{source}:lease:{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
        self._holder: str | None = None
        self._bypassed: tuple[str | None, float] = (None, 0)
        self._resigned = False

    @property
    def is_this_worker(self) -> bool:
        return self._holder == self._worker_id

    async def start(self, server: Server, tasks: TaskGroup) -> None:
        """Listen for forwarded lookups, and compete for the lease from now on."""
        await server.serve(self._subject_of(self._worker_id), Endpoint(self._answer))
        with suppress(ServiceUnavailableError):
            await self._store.age()  # Starts a new store's restart delay, so that the first call does not wait for it.
            await self._refresh_lease()
        tasks.start_soon(self._keep_refreshing)

    async def resign(self) -> None:
        """Give up the lease for good."""
        self._resigned = True
        with suppress(ServiceUnavailableError):
            await self._store.hold({self._lease_key: 0}, self._worker_id)

    async def forward(self, fetches: Sequence[Fetch[Any]], schedule: Schedule) -> list[Entry | BiorelayError] | None:
        """The leader's outcome for each fetch, or None if this worker must do the work itself.

        That is when it leads, or the leader is silent or full, or the answer is too large for the bus.
        """
        holder, (bypassed, until) = self._holder, self._bypassed
        if not holder or self.is_this_worker or (holder == bypassed and anyio.current_time() < until):
            return None
        keys = [(fetch.lookup.name, fetch.key_json) for fetch in fetches]
        body = _ForwardedLookups(begun=schedule.begun, slack=schedule.slack, keys=keys).encode()
        try:
            options = replace(schedule.options, timeout=schedule.deadline - anyio.current_time())
            reply = await self._caller.request(self._subject_of(holder), body, options, outage_patience=0)
        except BiorelayError as error:
            if isinstance(error, ServiceUnavailableError):
                self._bypassed = holder, anyio.current_time() + BYPASS_TIME
            return None
        outcomes = _ForwardedOutcomes.model_validate_json(reply).outcomes
        return [each if isinstance(each, Entry) else error_from(each) for each in outcomes]

    async def _answer(self, incoming: Incoming) -> bytes:
        try:
            forwarded = _ForwardedLookups.model_validate_json(incoming.body)
            lookups = ((self._lookups[name], key_json) for name, key_json in forwarded.keys)
            fetches = [lookup.of(lookup.keys.validate_json(key_json)) for lookup, key_json in lookups]
        except (ValueError, KeyError):
            raise InvalidArgumentError("This worker does not know these lookups.", "Fetch them yourself.") from None
        schedule = Schedule(incoming.options, incoming.deadline, forwarded.begun, forwarded.slack)
        outcomes = [
            each if isinstance(each, Entry) else each.error for each in await self._queue.fetch(fetches, schedule)
        ]
        return _ForwardedOutcomes(outcomes=outcomes).encode()

    def _subject_of(self, worker_id: str) -> str:
        return f"biorelay.internal.v1.{self._source}.{worker_id}"

    async def _keep_refreshing(self) -> None:
        while True:
            await anyio.sleep(RENEWAL_INTERVAL)
            with suppress(ServiceUnavailableError):
                await self._refresh_lease()

    async def _refresh_lease(self) -> None:
        if not self._resigned and await self._store.claim(self._lease_key, self._worker_id, 1, LEASE_LIFETIME):
            self._holder = self._worker_id
        else:
            (holders,) = await self._store.holders(self._lease_key)
            self._holder = next(iter(holders), None)
