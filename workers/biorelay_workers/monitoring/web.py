"""A worker's HTTP routes: Prometheus metrics, liveness and readiness. A caller's text never becomes a label."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import CONTENT_TYPE_LATEST, ProcessCollector, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    InfoMetricFamily,
    Metric,
)
from prometheus_client.utils import floatToGoString
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from biorelay_broker.bus import Bus
from biorelay_contracts.errors import ErrorCode
from biorelay_workers.monitoring.inspector import Inspector
from biorelay_workers.monitoring.report import Activity, QuotaUse, WorkerStats
from biorelay_workers.runtime.stats import DURATION_BUCKETS, Stats

_COUNTERS = {
    "calls": "Calls answered, errors included.",
    "index_hits": "Lookups answered from the local index.",
    "cache_hits": "Lookups answered from the cache.",
    "cache_misses": "Lookups that the cache could not answer.",
    "requests": "Requests sent to the source, retries included.",
    "failed_requests": "Requests to the source that failed.",
    "lookups_sent": "Lookups carried by the requests to the source.",
}
_GAUGES = {
    "open_calls": "Calls being served.",
    "queue": "Lookups that wait for quota or for their answer.",
}


def routes(inspector: Inspector, bus: Bus, is_stopping: Callable[[], bool]) -> Starlette:
    """The application that serves `/metrics`, `/healthz` and `/readyz`."""
    process = ProcessCollector(registry=None)
    totals = {source: endpoint.stats for source, endpoint in inspector.worker.endpoints.items()}

    async def scrape(_: Request) -> Response:
        snapshot = _Snapshot(await inspector.stats(), totals, broker_is_up=not bus.outage)
        return Response(generate_latest(snapshot) + generate_latest(process), media_type=CONTENT_TYPE_LATEST)

    async def alive(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def ready(_: Request) -> Response:
        obstacle = "The worker is stopping." if is_stopping() else bus.outage or (await inspector.read_store()).error
        return PlainTextResponse(f"{obstacle or 'ok'}\n", 503 if obstacle else 200)

    return Starlette(routes=[Route("/metrics", scrape), Route("/healthz", alive), Route("/readyz", ready)])


@dataclass
class _Snapshot:
    """A Prometheus collector for the state at one scrape."""

    stats: WorkerStats
    totals: Mapping[str, Stats]
    broker_is_up: bool

    def collect(self) -> Iterator[Metric]:
        reports = {endpoint.name: endpoint.data for endpoint in self.stats.endpoints}
        store_is_up = not any(report.store_error for report in reports.values())
        yield InfoMetricFamily("biorelay_worker", "This worker.", {"id": self.stats.id, "version": self.stats.version})
        yield GaugeMetricFamily("biorelay_broker_up", "Whether NATS is connected.", self.broker_is_up)
        yield GaugeMetricFamily("biorelay_store_up", "Whether the quota store takes writes.", store_is_up)
        leads = {source: float(report.leads) for source, report in reports.items()}
        yield _gauge("leads", "Whether this worker batches the source's lookups.", leads)
        yield from _activity_metrics({source: report.activity for source, report in reports.items()})
        yield from _quota_metrics({source: report.quota for source, report in reports.items() if report.quota})
        yield _durations(self.totals)


def _activity_metrics(activities: dict[str, Activity]) -> Iterator[Metric]:
    for kind, meanings in ((CounterMetricFamily, _COUNTERS), (GaugeMetricFamily, _GAUGES)):
        for name, meaning in meanings.items():
            family = kind(f"biorelay_{name}", meaning, labels=["source"])
            for source, activity in activities.items():
                family.add_metric([source], getattr(activity, name))
            yield family
    errors = CounterMetricFamily("biorelay_errors", "Calls that ended in an error.", labels=["source", "code"])
    for source, activity in activities.items():
        # Zeros too, or `rate` would miss each code's first error.
        for code in ErrorCode:
            errors.add_metric([source, code.value], activity.errors.get(code, 0))
    yield errors


def _quota_metrics(quotas: dict[str, QuotaUse]) -> Iterator[Metric]:
    used = GaugeMetricFamily("biorelay_quota_used", "Permits held by the whole fleet.", labels=["source", "window"])
    limit = GaugeMetricFamily("biorelay_quota_limit", "Permits that may be held.", labels=["source", "window"])
    for source, quota in quotas.items():
        for name, window in quota.windows.items():
            used.add_metric([source, name], window.used)
            limit.add_metric([source, name], window.limit)
    yield from (used, limit)
    pauses = {source: quota.paused_for for source, quota in quotas.items()}
    yield _gauge("paused_seconds", "Time left of a pause that the source asked for.", pauses)
    blocks = {source: float(quota.blocked) for source, quota in quotas.items()}
    yield _gauge("blocked", "Whether the pause is because the source refuses this network address.", blocks)
    paces = {source: quota.pace for source, quota in quotas.items()}
    yield _gauge("pace_ratio", "Share of the quota that the source asked us to keep to.", paces)


def _durations(totals: Mapping[str, Stats]) -> Metric:
    family = HistogramMetricFamily("biorelay_call_seconds", "Time to answer a call.", labels=["source"])
    for source, stats in totals.items():
        buckets = zip(map(floatToGoString, DURATION_BUCKETS), accumulate(stats.calls_by_duration), strict=True)
        family.add_metric([source], list(buckets), stats.call_seconds)
    return family


def _gauge(name: str, meaning: str, by_source: dict[str, float]) -> Metric:
    family = GaugeMetricFamily(f"biorelay_{name}", meaning, labels=["source"])
    for source, value in by_source.items():
        family.add_metric([source], value)
    return family
