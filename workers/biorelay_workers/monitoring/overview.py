"""The state of a whole fleet, as its workers report it, or of one store, as far as that can tell."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Literal

import anyio
from pydantic import Field, ValidationError

from biorelay_broker.bus import Bus, Message
from biorelay_contracts.catalogue import SOURCES
from biorelay_contracts.errors import ServiceUnavailableError
from biorelay_contracts.protocol import SERVICE_NAME
from biorelay_contracts.replies import Model
from biorelay_workers.monitoring.report import Activity, QuotaUse, SourceReport, WorkerStats

if TYPE_CHECKING:
    from biorelay_workers.runtime.settings import WorkerSettings

LISTENING_TIME = 1.0
"""Seconds for which the workers' answers are collected, as nobody knows how many there are."""
FIRST_ANSWER_WAIT = 4.0


class WorkerOverview(Model):
    id: str
    version: str
    host: str | None
    pid: str | None
    started: datetime
    sources: list[str]
    leads: list[str]


class CacheOverview(Model):
    entries: int
    bytes: int


class SourceOverview(Model):
    workers: int | None = None
    quota: QuotaUse | None = None
    activity: Activity | None = None
    lookups_per_request: float | None = None
    cache_hit_ratio: float | None = None
    cache: CacheOverview | None = None


class Overview(Model):
    """What `biorelay status --json` prints."""

    version: Literal[1] = 1
    mode: Literal["fleet", "local"]
    store: str | None = None
    workers: list[WorkerOverview] = Field(default_factory=list)
    sources: dict[str, SourceOverview] = Field(default_factory=dict)
    problems: list[str] = Field(default_factory=list)


async def survey_fleet(bus: Bus) -> Overview:
    """The state of a fleet, from its workers. They read the store, so this needs no access to it."""
    answers = await _ask_workers(bus)
    if not answers:
        problem = bus.outage or "No worker answers. Start one, or let this login publish on $SRV.STATS.biorelay."
        return Overview(mode="fleet", problems=[problem])
    reports: dict[str, list[SourceReport]] = {source: [] for source in SOURCES}
    for endpoint in (endpoint for answer in answers for endpoint in answer.endpoints):
        reports.setdefault(endpoint.name, []).append(endpoint.data)
    return Overview(
        mode="fleet",
        workers=sorted(map(_worker_overview, answers), key=lambda worker: (worker.sources, worker.started)),
        sources={source: _source_overview(each) for source, each in reports.items()},
        problems=sorted({report.store_error for each in reports.values() for report in each if report.store_error}),
    )


async def survey_store(settings: "WorkerSettings") -> Overview:
    """The state of a machine without a fleet, as far as its store can tell."""
    # Imported here, as a fleet's status needs none of the runtime.
    from biorelay_workers.monitoring.inspector import read_quota
    from biorelay_workers.runtime.ratelimit import RateLimiter
    from biorelay_workers.runtime.stores import open_store

    async with open_store(settings.store) as store:
        overview = Overview(mode="local", store=store.location)
        try:
            for source, upstream in settings.upstreams.items():
                quota = await read_quota(store, RateLimiter(store, source, upstream.quota, settings.margin))
                entries, size = await store.usage(f"{source}:")
                overview.sources[source] = SourceOverview(quota=quota, cache=CacheOverview(entries=entries, bytes=size))
        except ServiceUnavailableError as error:
            overview.problems.append(str(error))
    return overview


async def _ask_workers(bus: Bus) -> list[WorkerStats]:
    answers: dict[str, WorkerStats] = {}

    def receive(message: Message) -> None:
        with suppress(ValidationError):
            answer = WorkerStats.model_validate_json(message.data)
            answers[answer.id] = answer

    inbox = f"{bus.new_inbox()}.status"
    subscription = await bus.subscribe(inbox, receive)
    give_up = anyio.current_time() + FIRST_ANSWER_WAIT
    while not answers and anyio.current_time() < give_up:
        await bus.publish(Message(f"$SRV.STATS.{SERVICE_NAME}", reply_to=inbox))
        await anyio.sleep(LISTENING_TIME)
    await subscription.stop()
    return list(answers.values())


def _worker_overview(stats: WorkerStats) -> WorkerOverview:
    return WorkerOverview(
        id=stats.id,
        version=stats.version,
        host=stats.metadata.get("host"),
        pid=stats.metadata.get("pid"),
        started=stats.started,
        sources=[endpoint.name for endpoint in stats.endpoints],
        leads=[endpoint.name for endpoint in stats.endpoints if endpoint.data.leads],
    )


def _source_overview(reports: Sequence[SourceReport]) -> SourceOverview:
    if not reports:
        return SourceOverview(workers=0)
    activity = _total([report.activity for report in reports])
    return SourceOverview(
        workers=len(reports),
        # The use is the same for all, but the limits that count are those of the worker that sends.
        quota=max(reports, key=lambda report: (report.quota is not None, report.leads)).quota,
        activity=activity,
        lookups_per_request=_ratio(activity.lookups_sent, activity.requests),
        cache_hit_ratio=_ratio(activity.cache_hits, activity.cache_hits + activity.cache_misses),
    )


def _total(activities: Sequence[Activity]) -> Activity:
    counts: Counter[str] = Counter()
    errors: Counter[str] = Counter()
    for activity in activities:
        counts.update(activity.model_dump(exclude={"errors"}))
        errors.update(activity.errors)
    return Activity(errors=errors, **counts)


def _ratio(part: int, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None
