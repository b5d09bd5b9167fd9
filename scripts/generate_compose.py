"""Writes the parts of compose.yaml that list the sources: `python -m scripts.generate`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from biorelay_contracts.sources import SOURCE_NAMES, UPSTREAM_SOURCE_NAMES
from biorelay_simulator.sources import addresses

TARGET = Path(__file__).parents[1] / "compose.yaml"

BEGIN = "# Written by `python -m scripts.generate`, do not edit: {}."
END = "# End of the generated lines."

OWN_SETTINGS = {"entrez": ("NCBI_API_KEY", "NCBI_EMAIL"), "pubchem": ("BIORELAY_PUBCHEM_BULK_PER_HOUR",)}
"""Settings that only one source's pool is given, so that a secret reaches no other container."""


def render() -> str:
    """The Compose file, with a pool of workers for each source and its address in the simulated fleet."""
    pools = [line for name in SOURCE_NAMES for line in _pool(name)]
    settings = [f"{name}: {url}" for name, url in addresses("http://simulator:8750").items()]
    text = TARGET.read_text(encoding="utf-8")
    return _fill(_fill(text, "a pool for each source", pools), "each source's address", settings)


def _pool(source: str) -> Iterator[str]:
    yield f"worker-{source}:"
    yield "  <<: *pool"
    yield f'  command: [biorelay, worker, {source}, --metrics, "0.0.0.0:9464"]'
    if source in UPSTREAM_SOURCE_NAMES:
        yield "  environment:"
        yield "    <<: *pool-environment"
        for name in (f"BIORELAY_{source.upper()}_PER_SECOND", *OWN_SETTINGS.get(source, ())):
            yield f"    {name}: ${{{name}:-}}"


def _fill(text: str, part: str, lines: Iterable[str]) -> str:
    """The text with these lines between a part's markers, indented as the first marker is."""
    begin = BEGIN.format(part)
    before, _, rest = text.partition(begin)
    _, end, after = rest.partition(END)
    if not end:
        raise SystemExit(f"{TARGET} lacks the markers of a generated part:\n{begin}\n{END}")
    indent = before.rpartition("\n")[2]
    return before + f"\n{indent}".join([begin, *lines, END]) + after
