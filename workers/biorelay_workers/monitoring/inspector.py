"""Reading the state of a running worker and its store, and answering NATS service discovery with it."""

import math
import os
import socket
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import anyio

from biorelay_broker.server import Endpoint
from biorelay_contracts import __version__
from biorelay_contracts.errors import ServiceUnavailableError
from biorelay_contracts.protocol import SERVICE_NAME
from biorelay_workers.monitoring.callers import rank_callers
from biorelay_workers.monitoring.report import (
    Activity,
    CallerUse,
    EndpointInfo,
    EndpointStats,
    IndexReport,
    Info,
    Notice,
    Ping,
    QuotaUse,
    ResponseTimes,
    SourceReport,
    WindowUse,
    WorkerStats,
)
from biorelay_workers.runtime.index_folder import IndexFolder
from biorelay_workers.runtime.ratelimit import RateLimiter
from biorelay_workers.runtime.recent import RecentRequests
from biorelay_workers.runtime.stats import OTHER_CALLERS
from biorelay_workers.runtime.stores.base import Store
from biorelay_workers.runtime.throttle import ThrottleState
from biorelay_workers.runtime.worker import SourceEndpoint, Worker

STORE_TIMEOUT = 0.6
"""Seconds to wait for the store. `biorelay status` listens for about one, and a frozen store must not hide a worker."""
MAX_OPEN_DISCOVERY_REQUESTS = 100


@dataclass
class StoreState:
    """What a store tells about the quotas and about itself."""

    quotas: dict[str, QuotaUse] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
    error: str | None = None
    """Why no permit can be had from it."""


class Inspector:
    """Describes one worker in the formats of `report.py`."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        metadata = {"host": socket.gethostname(), "pid": str(os.getpid())}
        self._identity: dict[str, Any] = {"id": worker.id, "version": __version__, "metadata": metadata}

    async def ping(self) -> Ping:
        return Ping(**self._identity)

    async def info(self) -> Info:
        endpoints = [EndpointInfo(**_address(endpoint)) for endpoint in self.worker.endpoints.values()]
        return Info(**self._identity, description="Life-science sources under one shared quota", endpoints=endpoints)

    async def stats(self) -> WorkerStats:
        """The report of a fleet's worker."""
        return self.describe(await self.read_store())

    def describe(self, store: StoreState | None = None) -> WorkerStats:
        store = store or StoreState()
        endpoints = [_stats(endpoint, store, self.worker.offline) for endpoint in self.worker.endpoints.values()]
        indexes, warnings = read_indexes(self.worker.indexes)
        return WorkerStats(
            **self._identity,
            started=self.worker.started,
            endpoints=endpoints,
            indexes=indexes,
            warnings=store.warnings + warnings,
        )

    async def read_store(self) -> StoreState:
        limiters = {
            endpoint.source: endpoint.fetcher.sender.limiter
            for endpoint in self.worker.endpoints.values()
            if endpoint.fetcher
        }
        return await read_store(self.worker.store, limiters, STORE_TIMEOUT)


async def read_store(store: Store, limiters: Mapping[str, RateLimiter], timeout: float = math.inf) -> StoreState:
    """Each source's use of its quota, and whether the store would grant a permit."""
    state = StoreState()
    try:
        with anyio.fail_after(timeout):
            state.quotas = {source: await _read_quota(store, limiter) for source, limiter in limiters.items()}
            state.warnings = [Notice(code="store", message=message) for message in await store.check()]
    except ServiceUnavailableError as error:
        state.error = str(error)
    except TimeoutError:
        state.error = (
            f"The quota store at {store.location} is locked or frozen: it did not answer within {timeout:g} s."
        )
    return state


def read_indexes(folder: IndexFolder) -> tuple[list[IndexReport], list[Notice]]:
    """The indexes in a folder, and a warning for each that is old or cannot be used."""
    found = folder.survey()
    reports = [IndexReport.model_validate(info, from_attributes=True) for info in found]
    return reports, [Notice(code="index", message=info.warning) for info in found if info.warning]


async def _read_quota(store: Store, limiter: RateLimiter) -> QuotaUse:
    """What all processes together are using of one source's quota."""
    signals, tickets, *held = await store.holders(
        limiter.throttle.key, limiter.fair_queue.key, *(each.key for each in limiter.windows)
    )
    throttle = ThrottleState.from_slots(signals)
    windows = zip(limiter.windows, held, strict=True)
    return QuotaUse(
        windows={window.name: WindowUse(used=len(permits), limit=window.amount) for window, permits in windows},
        paused_for=round(throttle.paused_for, 1),
        blocked=throttle.blocked,
        pace=round(throttle.pace, 2),
        slowed_for=round(throttle.slowed_for, 1),
        refusals=throttle.refusals,
        waiting_processes=len(tickets),
    )


async def serve_discovery(inspector: Inspector) -> None:
    """Answer `$SRV` requests to all services, to those with our name, and to this instance.

    `nats.micro` cannot be used for this, as it serves calls one at a time and counts only those.
    """
    worker = inspector.worker
    for verb, describe in {"PING": inspector.ping, "INFO": inspector.info, "STATS": inspector.stats}.items():
        endpoint = _discovery_endpoint(describe)
        for scope in ("", f".{SERVICE_NAME}", f".{SERVICE_NAME}.{worker.id}"):
            await worker.server.serve(f"$SRV.{verb}{scope}", endpoint)


def _discovery_endpoint(describe: Callable[[], Awaitable[Ping]]) -> Endpoint:
    async def answer(_: object) -> bytes:
        return (await describe()).encode()

    return Endpoint(answer, max_calls=MAX_OPEN_DISCOVERY_REQUESTS)


def _address(endpoint: SourceEndpoint) -> dict[str, Any]:
    return {"name": endpoint.source, "subject": endpoint.subject, "queue_group": endpoint.queue_group}


def _stats(endpoint: SourceEndpoint, store: StoreState, offline: bool) -> EndpointStats:
    stats, nanoseconds = endpoint.stats, int(endpoint.stats.call_seconds * 1e9)
    leads = bool(endpoint.fetcher and endpoint.fetcher.sender.leader and endpoint.fetcher.sender.leader.is_this_worker)
    return EndpointStats(
        **_address(endpoint),
        num_requests=stats.calls,
        num_errors=stats.errors.total(),
        last_error=stats.last_error,
        processing_time=nanoseconds,
        average_processing_time=nanoseconds // max(1, stats.calls),
        data=SourceReport(
            activity=_activity(endpoint),
            leads=leads,
            offline=offline and endpoint.fetcher is not None,
            response_times=_response_times(stats.recent),
            quota=store.quotas.get(endpoint.source),
            store_error=store.error,
            callers=_callers(endpoint),
        ),
    )


def _activity(endpoint: SourceEndpoint) -> Activity:
    queue = len(endpoint.fetcher.sender.queue) if endpoint.fetcher else 0
    activity = Activity(open_calls=endpoint.open_calls, queue=queue)
    activity.add(endpoint.stats)
    activity.failures_in_a_row = endpoint.stats.recent.failures_in_a_row()
    return activity


def _response_times(recent: RecentRequests) -> ResponseTimes | None:
    seconds, unanswered = recent.response_seconds(), round(recent.longest_open_seconds(), 3)
    if not seconds:
        return ResponseTimes(unanswered=unanswered) if unanswered else None
    return ResponseTimes(
        median=round(median(seconds), 3),
        slowest=round(max(seconds), 3),
        latest=round(seconds[0], 3),
        unanswered=unanswered,
    )


def _callers(endpoint: SourceEndpoint) -> list[CallerUse]:
    counts, requests = endpoint.stats.callers, endpoint.stats.recent.by_caller()
    rows = [*counts.named.items(), (OTHER_CALLERS, counts.others)]
    uses = [
        CallerUse(name=name, calls=row.calls, lookups=row.lookups) for name, row in rows if row.calls or row.lookups
    ]
    uses += (CallerUse(name=name, requests={endpoint.source: sent}) for name, sent in requests.items())
    return rank_callers(uses)
