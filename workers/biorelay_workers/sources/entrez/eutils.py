"""What all E-utilities share: the quota, the form of a request, and their ways to report failure."""

import json
import re
from collections.abc import Iterable
from urllib.parse import unquote_plus

from biorelay_contracts.environment import Environment
from biorelay_contracts.errors import AmbiguousQueryError, UnresolvedEntityError, UpstreamError
from biorelay_workers.kit import (
    HttpRequest,
    HttpResponse,
    InputRejected,
    Quota,
    SourceBusy,
    SourceFailure,
    Upstream,
)

UIDS = range(1, 2**31)
"""The numbers that can name a gene or an article. Any other could make NCBI refuse its whole batch."""

_BUSY = re.compile(r"rate limit exceeded|too many requests", re.IGNORECASE)
_BAD_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
_BAD_ID = re.compile(r"invalid uid|id list is empty|empty id list|no correct ids", re.IGNORECASE)
_BAD_QUERY = re.compile(r"invalid query|empty term|query syntax|syntax error", re.IGNORECASE)
_OUTAGE = re.compile(
    r"proxy_stream|backend|time[d ]*out|temporar|unavailable|connect|internal|exception|failed to|try again",
    re.IGNORECASE,
)


def upstream(environment: Environment) -> Upstream:
    key = environment.text("NCBI_API_KEY", "[0-9A-Za-z_-]{8,128}", "the key from your NCBI account's settings")
    email = environment.text("NCBI_EMAIL", r"[^@\s]+@[^@\s]+", "one e-mail address")
    identity = {"tool": "biorelay", "email": email, "api_key": key}
    return Upstream(
        url="https://eutils.ncbi.nlm.nih.gov",
        quota=Quota(per_second=10 if key else 3),
        identity={name: value for name, value in identity.items() if value},
        secrets=(key,) if key else (),
        check=check,
    )


def post(utility: str, **form: str | int | list[str]) -> HttpRequest:
    """Never a GET, which would put the key into a URL, where proxies log it."""
    return HttpRequest(f"/entrez/eutils/{utility}.fcgi", form=form)


def id_list(uids: Iterable[int]) -> str:
    return ",".join(map(str, uids))


def check(response: HttpResponse) -> None:
    """Raise for a failure sent as 200 or 400, in words of our own: NCBI's echo the key or the address."""
    complaint = _complaint(response.opening())
    if response.status == 400:
        _raise_if_known(complaint or unquote_plus(response.opening()))
        raise _rejected_input()
    if complaint and response.status in (200, 401, 403, 429):
        _raise_if_known(complaint)
    if complaint and response.status == 200:
        raise SourceFailure("reported an error in place of an answer")


def _complaint(opening: str) -> str | None:
    """The error that a reply states about itself as a whole."""
    # JSON repeats the query without escaping its angle brackets, so only XML can hold the element.
    if element := re.match(r"\s*(?:<.*?)?<ERROR>([^<]*)", opening, re.DOTALL):
        return element[1]
    try:
        document = json.loads(opening, strict=False)
        stated = document.get("error") or document.get("ERROR") or document["esearchresult"]["ERROR"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return str(stated)


def _raise_if_known(complaint: str) -> None:
    if _BUSY.search(complaint):
        raise SourceBusy("reported that the rate limit is exceeded")
    if _BAD_ID.search(complaint):
        raise _rejected_input()
    if _BAD_QUERY.search(complaint):
        raise InputRejected(AmbiguousQueryError("NCBI cannot interpret the query.", "Search again with plain words."))
    if _OUTAGE.search(complaint):
        raise SourceFailure("reported that its backend failed")
    if _BAD_KEY.search(complaint):
        raise UpstreamError(
            "NCBI does not accept the API key.",
            "Correct or unset NCBI_API_KEY where biorelay runs, then restart it.",
            retryable=False,
        )


def _rejected_input() -> InputRejected:
    hint = "Check it, or find it with search_genes or search_articles."
    return InputRejected(UnresolvedEntityError("NCBI rejects the input.", hint))
