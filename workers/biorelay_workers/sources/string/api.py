"""STRING's API: its lists of identifiers, its rows and its version."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from biorelay_workers.kit import (
    DAY,
    Call,
    HttpRequest,
    HttpResponse,
    Lookup,
    ParseResult,
    as_list,
)
from biorelay_workers.sources.string.upstream import found_nothing

ESCAPED_LINE_END = re.compile("%0[ad]", re.IGNORECASE)
"""STRING splits a list here even after decoding it, as its own examples escape the separator twice."""

Row = dict[str, Any]


def identifier_list(identifiers: Iterable[str]) -> str:
    return "\r".join(identifiers)


def api_request(method: str, identifiers: Iterable[str], species: int, **options: str | int) -> HttpRequest:
    """The POST request for one of STRING's methods on a list of identifiers."""
    form = {"identifiers": identifier_list(identifiers), "species": species, **options}
    return HttpRequest(f"/api/json/{method}", form=form)


def rows_of(response: HttpResponse) -> list[Row]:
    """The rows of a reply that passed `check`."""
    if found_nothing(response):
        return []
    return as_list(response.json())


def parse_version(response: HttpResponse, keys: Sequence[str]) -> ParseResult[str, str]:
    [row] = rows_of(response)
    if not re.fullmatch(r"[0-9][\w.]{0,20}", version := str(row["string_version"])):
        raise ValueError("not a version")
    return dict.fromkeys(keys, version)


VERSION = Lookup(
    name="version",
    key=str,
    value=str,
    request=lambda keys: HttpRequest("/api/json/version"),
    parse=parse_version,
    lifetime=DAY,
    essential=False,
)


async def current_version(call: Call) -> str | None:
    """STRING's release, or None and a warning if it cannot be fetched."""
    await call.resolve(version := VERSION.of("current"))
    return call.optional(version, "STRING's version")
