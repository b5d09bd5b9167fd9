"""Finds each source's modules by its name in the catalogue."""

import importlib
from collections.abc import Iterable, Mapping

from biorelay_contracts.catalogue import SOURCES
from biorelay_contracts.environment import Environment
from biorelay_contracts.lazy import LazyMapping
from biorelay_contracts.sources import UPSTREAM_SOURCE_NAMES
from biorelay_workers.kit import Service, Upstream


def find_services(names: Iterable[str] = SOURCES) -> Mapping[str, Service]:
    """The services of these sources. Each is imported when it is first used, as most commands need one or two."""
    return LazyMapping(names, lambda name: importlib.import_module(f"biorelay_workers.sources.{name}.service").SERVICE)


def import_services(names: Iterable[str] = SOURCES) -> list[Service]:
    """Import all handlers at once. A server does, so that no call waits for them or meets a broken installation."""
    return [service.whole for service in find_services(names).values()]


def read_upstreams(environment: Environment, names: Iterable[str] = SOURCES) -> dict[str, Upstream]:
    """The API of each of these sources that has one, with the source's own settings."""
    return {
        name: importlib.import_module(f"biorelay_workers.sources.{name}.upstream").upstream(environment)
        for name in names
        if name in UPSTREAM_SOURCE_NAMES
    }
