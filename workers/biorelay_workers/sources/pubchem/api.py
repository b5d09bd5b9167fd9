"""PubChem's HTTP habits: its quota, its throttling header and its faults."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from biorelay_contracts.environment import Environment
from biorelay_contracts.errors import excerpt
from biorelay_contracts.requests import one_line
from biorelay_workers.kit import UNREADABLE, HttpResponse, Quota, SourceBusy, SourceFailure, Upstream

PUBLIC_URL = "https://pubchem.ncbi.nlm.nih.gov"
COMPOUND_PATH = "/rest/pug/compound"

_READING = re.compile(r"(request count|request time|service) status:\s*([a-z]+)")
_SHARES = {"yellow": 0.7, "red": 0.4, "black": 0.0}


class Fault(NamedTuple):
    kind: str
    """The code without its service, such as `NotFound`."""
    message: str


def upstream(environment: Environment) -> Upstream:
    # Five in flight is exactly the 300 s of request time that PubChem allows a minute.
    quota = Quota(per_second=5, per_minute=400, in_flight=5)
    # PubChem gives up on a request after 30 s, and says so.
    return Upstream(PUBLIC_URL, quota, timeout=35, check=check, pace=pace)


def pace(headers: Mapping[str, str]) -> float:
    """Follow the worse of the caller's two readings. The service's own is red on an ordinary day."""
    readings = _READING.findall(headers.get("x-throttling-control", "").lower())
    heeded = [colour for part, colour in readings if part != "service" or colour == "black"]
    return min((_SHARES.get(colour, 1) for colour in heeded), default=1)


def check(response: HttpResponse) -> None:
    """Let a 400 or 404 through only as PubChem's own verdict on the input, and no fault pass as a success."""
    fault = fault_in(response)
    kind = fault.kind if fault else None
    if kind == "ServerBusy":
        raise SourceBusy("is too busy")
    if (response.status, kind) in ((200, None), (400, "BadRequest"), (404, "NotFound")):
        return
    if response.status in (200, 400, 404):
        detail = f"the fault {fault.kind} ({fault.message})" if fault else "a body that is not its own"
        raise SourceFailure(f"answered {response.status} with {detail}")


def fault_in(response: HttpResponse) -> Fault | None:
    if '"Fault"' not in response.opening(100):
        return None
    try:
        fault = response.json()["Fault"]
        return Fault(excerpt(fault["Code"].rpartition(".")[2]), excerpt(one_line(fault.get("Message", ""))))
    except UNREADABLE:
        return None
