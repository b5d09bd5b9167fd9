"""The imitated sources. Each is a module that exports a `SOURCE`, with its data in it or beside it."""

from importlib import import_module

from biorelay_simulator.source import Source

_MODULES = (
    "pubchem",
    "string",
    "entrez",
    "uniprot",
    "hgnc",
    "chembl",
)

SOURCES: tuple[Source, ...] = tuple(import_module(f"{__name__}.{name}").SOURCE for name in _MODULES)
