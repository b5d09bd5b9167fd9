"""The imitated sources. Each is a module that exports a `SOURCE`, with its data in it or beside it."""

from importlib import import_module

from biorelay_simulator.source import Source

_MODULES = (
    "pubchem",
    "string",
    "entrez",
    "uniprot",
    "ensembl",  # Before HGNC, which has the rest of /info.
    "hgnc",
    "chembl",
    "opentargets",
    "clinicaltrials",
    "reactome",
)

SOURCES: tuple[Source, ...] = tuple(import_module(f"{__name__}.{name}").SOURCE for name in _MODULES)


def addresses(url: str) -> dict[str, str]:
    """The settings that point every host of every source, and all downloads, at the simulator that has this URL."""
    hosts = dict.fromkeys([*(source.name for source in SOURCES), "download"], url)
    hosts |= {host: f"{url}/{host}" for source in SOURCES for host in source.other_hosts}
    return {f"BIORELAY_{host.upper()}_URL": address for host, address in hosts.items()}
