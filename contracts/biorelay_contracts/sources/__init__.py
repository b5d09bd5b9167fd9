"""One module for each source. Its `SOURCE` lists the source's operations."""

import importlib
import pkgutil

from biorelay_contracts.operation import Source


def upstream_sources() -> list[Source]:
    """Every source that has an API of its own, by name. A new module in this package is found without being listed.

    `graph` is left out, as it is built on the others.
    """
    names = (module.name for module in pkgutil.iter_modules(__path__) if module.name != "graph")
    return [importlib.import_module(f"{__name__}.{name}").SOURCE for name in names]
