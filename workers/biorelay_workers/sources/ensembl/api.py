"""What all requests to Ensembl share: the host of each assembly, its ways to fail, and its release."""

import json
import re

from biorelay_contracts.errors import Reason, UpstreamError
from biorelay_contracts.sources.ensembl import Assembly
from biorelay_workers.kit import (
    DAY,
    Call,
    Fetch,
    HttpRequest,
    HttpResponse,
    Lookup,
    Parameters,
    SourceFailure,
)

LIFETIME = 30 * DAY
"""Of every cached record. The service gets no release after 116, so its data no longer change."""
BATCH_SIZE = 20
"""Ensembl allows 200 or more, but works through them one by one, at up to 2 s each. Slow batches shrink further."""
MAX_TIMEOUT = 300
"""Seconds that a request may take if its call waits that long. One homology has taken nearly three minutes."""

_HOSTS: dict[Assembly, str] = {"GRCh38": "", "GRCh37": "grch37"}
_JSON = {"Content-Type": "application/json", "Accept": "application/json"}


def request(assembly: Assembly, path: str, query: Parameters | None = None, **body: list[str]) -> HttpRequest:
    """A request to the host that serves an assembly. With lists for its body, it is a POST."""
    content = json.dumps(body).encode() if body else None
    return HttpRequest(path, query or {}, headers=_JSON, body=content, host=_HOSTS[assembly])


def require_assembly(given: str, asked: Assembly) -> None:
    """Raise if a host answered with the other human assembly, whose positions would look just as valid."""
    if given != asked and given in _HOSTS:
        raise UpstreamError(
            f"Ensembl answered with positions on {given} when asked for {asked}.",
            "Check BIORELAY_ENSEMBL_URL and BIORELAY_ENSEMBL_GRCH37_URL, which must not name the same server.",
            reason=Reason.BAD_SETTINGS,
            retryable=False,
        )


# Failures

_OWN_FAULT = re.compile(r"something bad|DBD::|DBI |mysql|connect to|timed? ?out", re.IGNORECASE)


def complaint(response: HttpResponse, about_input: re.Pattern[str]) -> str:
    """The text of a status 400 that is about the input. Raises for any other, as Ensembl's own faults are 400 too."""
    text = str(response.json()["error"])
    if _OWN_FAULT.search(text) or not about_input.search(text):
        raise SourceFailure("reported a failure on its own servers")
    return text


def require_success(response: HttpResponse) -> None:
    """Raise for a status 400 to a request that holds nothing that Ensembl could reject."""
    if response.status == 400:
        raise SourceFailure("reported a failure on its own servers")


# The release

RELEASE = Lookup[Assembly, str](
    "release",
    Assembly,  # type: ignore[arg-type]  # A Literal is a type to pydantic.
    str,
    request=lambda assemblies: request(assemblies[0], "/info/data"),
    parse=lambda response, assemblies: {assemblies[0]: str(max(map(int, response.json()["releases"])))},
    lifetime=DAY,
    essential=False,
)


def release_of(call: Call, release: Fetch[str]) -> str | None:
    """The number in a resolved fetch of `RELEASE`, or None and a warning if it failed."""
    return call.optional(release, "Ensembl's release number")
