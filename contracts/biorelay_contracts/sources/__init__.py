"""One module for each source. Its `SOURCE` lists the source's operations."""

import importlib
import pkgutil
from typing import Any

from biorelay_contracts.operation import Operation, Source

SOURCE_NAMES = sorted(module.name for module in pkgutil.iter_modules(__path__))
"""A new module in this package is found without being listed."""
UPSTREAM_SOURCE_NAMES = [name for name in SOURCE_NAMES if name != "graph"]
"""The sources that have an API of their own. `graph` is built on the others."""


def load_source(name: str) -> Source:
    source: Source = importlib.import_module(f"{__name__}.{name}").SOURCE
    return source


def load_operation(source: str, name: str) -> Operation[Any, Any]:
    """An operation by its constant, for which a large source need not be imported whole."""
    operation: Operation[Any, Any] = getattr(importlib.import_module(f"{__name__}.{source}"), name.upper())
    return operation


def upstream_sources() -> list[Source]:
    return [load_source(name) for name in UPSTREAM_SOURCE_NAMES]
