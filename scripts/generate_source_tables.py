"""Writes the tables of sources into two hand-written pages: `python -m scripts.generate`."""

from collections.abc import Iterable
from pathlib import Path

from biorelay_contracts.catalogue import SOURCES
from biorelay_contracts.environment import Environment
from biorelay_contracts.operation import Source
from biorelay_contracts.sources import UPSTREAM_SOURCE_NAMES, upstream_sources
from biorelay_workers.registry import read_upstreams

INDEX = Path(__file__).parents[1] / "docs/sources/README.md"
README = Path(__file__).parents[1] / "README.md"

BEGIN = "<!-- Written by `python -m scripts.generate`; do not edit this table. -->"
END = "<!-- End of the generated table. -->"

API_KEYS = ("NCBI_API_KEY",)
"""The settings that may raise a source's quota."""


def render_index() -> str:
    """The index of sources, with each one's quota as its worker declares it."""
    sources = sorted(SOURCES.values(), key=lambda source: source.name == "graph")
    rows = [(f"[{each.title}]({each.name}.md)", f"`{each.name}`", each.summary, _quota(each)) for each in sources]
    return _with_table(INDEX, ("Source", "Name", "For", "Quota"), rows)


def render_readme() -> str:
    """The README, with each source's provider and terms."""
    rows = [(source.title, source.credit) for source in upstream_sources()]
    return _with_table(README, ("Source", "Provider and terms"), rows)


def _quota(source: Source) -> str:
    if source.name not in UPSTREAM_SOURCE_NAMES:
        return "Uses those of the others"
    quota = read_upstreams(Environment({}))[source.name].quota
    with_key = {
        key: read_upstreams(Environment({key: "placeholder"}))[source.name].quota.per_second for key in API_KEYS
    }
    parts = [
        f"{quota.per_second} a second",
        *(f"or {rate} with `{key}`" for key, rate in with_key.items() if rate != quota.per_second),
        f"{quota.per_minute} a minute" if quota.per_minute else "",
        f"{quota.in_flight} at a time",
        f"with a pause of {quota.rest} s after each answer" if quota.rest else "",
    ]
    return ", ".join(filter(None, parts))


def _with_table(page: Path, head: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    """The page's text with this table between its markers."""
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise SystemExit(f"{page} lacks the markers of its generated table:\n{BEGIN}\n{END}")
    lines = [f"| {' | '.join(cells)} |" for cells in (head, *rows)]
    lines.insert(1, "|---" * len(head) + "|")
    return "\n".join([before + BEGIN, "", *lines, "", END + after])
