"""The state of a whole fleet, as its workers report it, or of one store, as far as that can tell."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Literal

import anyio
from pydantic import Field, ValidationError, computed_field

from biorelay_broker.bus import Bus, Message
from biorelay_broker.settings import read_nats_settings
from biorelay_contracts.catalogue import SOURCES, title_of
from biorelay_contracts.environment import Environment
from biorelay_contracts.errors import ServiceUnavailableError
from biorelay_contracts.protocol import SERVICE_NAME
from biorelay_contracts.replies import Model
from biorelay_contracts.sources.graph import SOURCE as GRAPH
from biorelay_contracts.wording import duration
from biorelay_workers.monitoring.callers import rank_callers, with_shares
from biorelay_workers.monitoring.health import judge_source, judge_whole
from biorelay_workers.monitoring.report import (
    Activity,
    CallerUse,
    IndexReport,
    Notice,
    SourceReport,
    WorkerStats,
)
from biorelay_workers.monitoring.source_overview import CacheOverview, Health, SourceOverview, add_up_source

if TYPE_CHECKING:
    from biorelay_workers.runtime.settings import WorkerSettings
    from biorelay_workers.runtime.worker import Worker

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


class Totals(Model):
    """The lookups that were answered, by where the answer came from, and the requests that were sent for them."""

    from_index: int
    from_cache: int
    from_sources: int
    requests: int


class RequestsSaved(Model):
    """The requests that were not needed, compared with each call sending the fewest that carry its own lookups."""

    by_merging: int
    by_cache: int
    by_index: int


class Overview(Model):
    """What `biorelay status --json` prints."""

    version: Literal[1] = 1
    mode: Literal["fleet", "local"]
    store: str | None = None
    workers: list[WorkerOverview] = Field(default_factory=list)
    sources: dict[str, SourceOverview] = Field(default_factory=dict)
    callers: list[CallerUse] = Field(default_factory=list)
    """Those with the most recent requests first, and the rest added up as `(others)`."""
    totals: Totals | None = None
    requests_saved: RequestsSaved | None = None
    indexes: list[IndexReport] = Field(default_factory=list)
    """Each build that any worker has, so an index comes twice if their folders differ."""
    problems: list[str] = Field(default_factory=list)
    """What keeps all calls from being served."""
    warnings: list[Notice] = Field(default_factory=list)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def health(self) -> Health:
        return judge_whole(self.sources, self.problems)


@asynccontextmanager
async def open_survey(environment: Environment) -> AsyncIterator[Callable[[], Awaitable[Overview]]]:
    """A function that surveys the fleet or, without a broker, this machine. It starts no worker."""
    if nats := read_nats_settings(environment):
        from biorelay_broker.nats_bus import open_nats_bus

        async with open_nats_bus(nats, "biorelay status") as bus:
            yield partial(survey_fleet, bus)
    else:
        from biorelay_workers.runtime.settings import read_worker_settings

        yield partial(survey_machine, read_worker_settings(environment))


async def survey_fleet(bus: Bus) -> Overview:
    """The state of a fleet, from its workers. They read the store, so this needs no access to it."""
    answers = await _ask_workers(bus)
    if not answers:
        problem = bus.outage or "No worker answers. Start one, or let this login publish on $SRV.STATS.biorelay."
        return Overview(mode="fleet", problems=[problem])
    return _with_verdicts(_add_up(answers))


async def survey_machine(
    settings: "WorkerSettings", worker: "Worker | None" = None, *, cache_sizes: bool = True
) -> Overview:
    """The state of a machine without a fleet: its store, and the work of this process's own worker if it has one.

    `cache_sizes` reads every entry of the cache, which is most of the cost.
    """
    # Imported here, as a fleet's status needs none of the runtime.
    from biorelay_workers.monitoring.inspector import Inspector, read_indexes, read_store
    from biorelay_workers.runtime.index_folder import IndexFolder
    from biorelay_workers.runtime.ratelimit import RateLimiter
    from biorelay_workers.runtime.stores import open_store

    overview = _add_up([Inspector(worker).describe()]) if worker else Overview(mode="local")
    async with nullcontext(worker.store) if worker else open_store(settings.store) as store:
        upstreams = settings.upstreams.items()
        state = await read_store(store, {name: RateLimiter(store, name, each.quota, 0) for name, each in upstreams})
        for name, quota in state.quotas.items():
            source = overview.sources.setdefault(name, SourceOverview())
            source.quota = quota
            source.offline = settings.offline
            if cache_sizes:
                with suppress(ServiceUnavailableError):
                    entries, size = await store.usage(f"{name}:")
                    source.cache = CacheOverview(entries=entries, bytes=size)
    overview.mode, overview.store = "local", store.location
    overview.problems = [state.error] if state.error else []
    overview.indexes, index_warnings = read_indexes(worker.indexes if worker else IndexFolder(settings.index_folder))
    overview.warnings = [*state.warnings, *index_warnings]
    return _with_verdicts(overview)


def describe_block(source: str, seconds: float) -> str:
    return (
        f"{title_of(source)} has probably blocked this network address, so nothing is sent to it for another "
        f"{duration(seconds)}. If you know that the block is over, run `biorelay unblock {source}`."
    )


def _add_up(answers: Sequence[WorkerStats]) -> Overview:
    by_source: dict[str, list[SourceReport]] = {source: [] for source in SOURCES}
    for endpoint in (endpoint for answer in answers for endpoint in answer.endpoints):
        by_source.setdefault(endpoint.name, []).append(endpoint.data)
    reports = [report for each in by_source.values() for report in each]
    sources = {source: add_up_source(each) for source, each in by_source.items()}
    indexes = {(each.title, each.built_at): each for answer in answers for each in answer.indexes}
    warnings = {notice.message: notice for answer in answers for notice in answer.warnings}
    # A call across sources is counted by those that it asks.
    activities = [each.activity for name, each in sources.items() if each.activity and name != GRAPH.name]
    return Overview(
        mode="fleet",
        workers=sorted(map(_worker_overview, answers), key=lambda worker: (worker.sources, worker.started)),
        sources=sources,
        callers=with_shares(rank_callers(use for report in reports for use in report.callers)),
        totals=_totals(activities),
        requests_saved=_requests_saved(activities),
        indexes=sorted(indexes.values(), key=lambda index: index.title),
        problems=sorted({report.store_error for report in reports if report.store_error}),
        warnings=list(warnings.values()),
    )


def _with_verdicts(overview: Overview) -> Overview:
    for source in overview.sources.values():
        source.health = judge_source(source, store_works=not overview.problems)
    overview.warnings[:0] = _blocks(overview.sources)
    return overview


def _blocks(sources: Mapping[str, SourceOverview]) -> Iterator[Notice]:
    for name, source in sources.items():
        if source.quota and source.quota.blocked:
            yield Notice(code="blocked", message=describe_block(name, source.quota.paused_for))


def _totals(activities: Sequence[Activity]) -> Totals:
    return Totals(
        from_index=sum(activity.index_hits for activity in activities),
        from_cache=sum(activity.cache_hits for activity in activities),
        from_sources=sum(activity.lookups_fetched for activity in activities),
        requests=sum(activity.requests for activity in activities),
    )


def _requests_saved(activities: Sequence[Activity]) -> RequestsSaved:
    return RequestsSaved(
        by_merging=sum(max(0, activity.requests_if_alone - activity.requests) for activity in activities),
        by_cache=sum(activity.requests_spared_by_cache for activity in activities),
        by_index=sum(activity.indexed_calls for activity in activities),
    )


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
