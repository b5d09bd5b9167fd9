"""PubChem's API: its quota and budget, its throttling header and its faults."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from biorelay_contracts.environment import Environment
from biorelay_contracts.errors import Reason, excerpt
from biorelay_contracts.requests import one_line
from biorelay_workers.kit import (
    UNREADABLE,
    HttpResponse,
    Quota,
    SourceBusy,
    SourceFailure,
    Upstream,
    check_ncbi_misuse,
)

PUBLIC_URL = "https://pubchem.ncbi.nlm.nih.gov"
COMPOUND_PATH = "/rest/pug/compound"

_READING = re.compile(r"(request count|request time|service) status:\s*([a-z]+)")
_SHARES = {"yellow": 0.7, "red": 0.4, "black": 0.0}
_SHARE_OF_A_BLACK_SERVICE = 0.5


class Fault(NamedTuple):
    """An error as PubChem reports it in a response's body."""

    kind: str
    """The code without its service, such as `NotFound`."""
    message: str


def upstream(environment: Environment) -> Upstream:
    # Users report blocks after 340 to 410 requests in a row.
    bulk_per_hour = environment.integer("BIORELAY_PUBCHEM_BULK_PER_HOUR", 300, 1, 1_000_000)
    # Five in flight is exactly the 300 s of request time that PubChem allows a minute.
    quota = Quota(per_second=5, per_minute=400, in_flight=5, bulk_per_hour=bulk_per_hour)
    # PubChem gives up on a request after 30 s, and says so.
    return Upstream(PUBLIC_URL, quota, timeout=35, check=check, pace=pace)


def pace(headers: Mapping[str, str]) -> float:
    """The share of the quota to use, from the colours in PubChem's throttling header.

    The service's own colour is about one server's load, not about us. It is red on an ordinary day, and good
    replies come even when it is black, so that slows us down but is no reason to pause.
    """
    readings = _READING.findall(headers.get("x-throttling-control", "").lower())
    shares = [_SHARES.get(colour, 1) for part, colour in readings if part != "service"]
    return min([*shares, _SHARE_OF_A_BLACK_SERVICE if ("service", "black") in readings else 1])


def check(response: HttpResponse) -> None:
    """Raise for a fault, unless it is PubChem's own answer that the input is malformed or unknown."""
    check_ncbi_misuse(response)
    fault = fault_in(response)
    kind = fault.kind if fault else None
    if kind == "ServerBusy":
        # Only this remark tells our own excess from the load of a server.
        too_fast = "too many requests" in response.headers.get("x-throttling-control", "")
        raise SourceBusy("is too busy", too_fast=too_fast)
    if (response.status, kind) in ((200, None), (400, "BadRequest"), (404, "NotFound")):
        return
    if response.status not in (200, 400, 404):
        return
    if fault:
        raise SourceFailure(f"reported the error {fault.kind} ({fault.message})", Reason.SERVER_ERROR)
    text = f"answered with HTTP status {response.status} and a page that is not from its API"
    raise SourceFailure(text, Reason.UNEXPECTED_STATUS)


def fault_in(response: HttpResponse) -> Fault | None:
    """The fault that a response holds, or None."""
    if '"Fault"' not in response.opening(100):
        return None
    try:
        fault = response.json()["Fault"]
        return Fault(excerpt(fault["Code"].rpartition(".")[2]), excerpt(one_line(fault.get("Message", ""))))
    except UNREADABLE:
        return None
