"""The settings of a worker, read and checked once at its start."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from biorelay_contracts.catalogue import SOURCES
from biorelay_contracts.environment import Environment
from biorelay_workers.kit import Service, Upstream
from biorelay_workers.registry import find_services, read_upstreams
from biorelay_workers.runtime.index_folder import index_folder
from biorelay_workers.runtime.stores import store_location


@dataclass(frozen=True)
class WorkerSettings:
    """The sources that a worker serves, and where it keeps quotas and cache."""

    services: Mapping[str, Service]
    upstreams: Mapping[str, Upstream] = field(repr=False)
    store: str | Path = field(repr=False)
    cache_size: int
    margin: float
    """Seconds that a written request may take to reach the source."""
    retry_delays: tuple[float, ...] = (1, 2, 4)
    download_url: str | None = field(default=None, repr=False)
    """Replaces the scheme and host of every file download."""
    index_folder: Path | None = None
    offline: bool = False


def read_worker_settings(environment: Environment, sources: Collection[str] = SOURCES) -> WorkerSettings:
    return WorkerSettings(
        services=find_services(sources),
        upstreams={
            name: _with_overrides(upstream, f"BIORELAY_{name.upper()}", environment)
            for name, upstream in read_upstreams(environment, sources).items()
        },
        store=store_location(environment),
        cache_size=int(environment.number("BIORELAY_CACHE_MB", 256, 0, 1_000_000) * 2**20),
        margin=environment.number("BIORELAY_QUOTA_MARGIN_MS", 250, 250, 10_000) / 1000,
        index_folder=index_folder(environment),
        offline=(environment.text("BIORELAY_OFFLINE", "(?i)[01]|true|false", "1 or 0") or "").lower() in ("1", "true"),
        download_url=_url(environment, "BIORELAY_DOWNLOAD_URL"),
    )


def _with_overrides(upstream: Upstream, prefix: str, environment: Environment) -> Upstream:
    ceiling = upstream.quota.per_second
    return replace(
        upstream,
        url=_url(environment, f"{prefix}_URL") or upstream.url,
        other_hosts={
            name: _url(environment, f"{prefix}_{name.upper()}_URL") or url for name, url in upstream.other_hosts.items()
        },
        quota=replace(upstream.quota, per_second=environment.integer(f"{prefix}_PER_SECOND", ceiling, 1, ceiling)),
    )


def _url(environment: Environment, variable: str) -> str | None:
    url = environment.url(variable, "https", "http")
    return url and url.rstrip("/")
