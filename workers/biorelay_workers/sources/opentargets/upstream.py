"""The address and quota of Open Targets, and its refusal of a query."""

from biorelay_contracts.environment import Environment
from biorelay_contracts.errors import Reason, UpstreamError, excerpt
from biorelay_contracts.replies import Json
from biorelay_workers.kit import UNREADABLE, HttpResponse, Quota, Upstream


def upstream(environment: Environment) -> Upstream:
    return Upstream("https://api.platform.opentargets.org", Quota(per_second=3), timeout=30, check=check)


def check(response: HttpResponse) -> None:
    """Raise for status 400, with which the server rejects a query."""
    if response.status != 400:
        return
    try:
        error = rejected_query(response.json())
    except UNREADABLE:
        error = rejected_query({"syntaxError": "HTTP status 400"})
    raise error


def rejected_query(document: Json) -> UpstreamError:
    """The error for a rejected query. Users' text cannot cause that, so the schema has moved and no retry helps."""
    complaint = document.get("syntaxError") or document["errors"][0]["message"]
    return UpstreamError(
        f"Open Targets refused biorelay's query: {excerpt(complaint).rstrip('.')}.",
        "Its API may have changed. Run `biorelay doctor` to check, and look for a newer biorelay.",
        reason=Reason.UNEXPECTED_STATUS,
        retryable=False,
    )
