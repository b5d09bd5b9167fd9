"""Finds each source's package by its name in the catalogue."""

import importlib
from collections.abc import Iterable

from biorelay_contracts.catalogue import SOURCES
from biorelay_workers.kit import Service


def load_services(names: Iterable[str] = SOURCES) -> dict[str, Service]:
    return {name: importlib.import_module(f"biorelay_workers.sources.{name}").SERVICE for name in names}
