"""The address and quota of the E-utilities, and their ways to report failure."""

import json
import re
from typing import Any
from urllib.parse import unquote_plus

from biorelay_contracts.environment import Environment
from biorelay_contracts.errors import AmbiguousQueryError, Reason, UnresolvedEntityError, UpstreamError
from biorelay_workers.kit import (
    HttpResponse,
    InputRejected,
    Quota,
    SourceBusy,
    SourceFailure,
    Upstream,
    check_ncbi_misuse,
)


def upstream(environment: Environment) -> Upstream:
    """NCBI's address and quota, and how biorelay identifies itself there. An API key raises the quota."""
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


# Failures

_BUSY = re.compile(r"rate limit exceeded|too many requests", re.IGNORECASE)
_TOO_LARGE = re.compile(r"transformed to JSON|max(?:imum)? size|10 ?MB", re.IGNORECASE)
_BAD_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
_BAD_ID = re.compile(r"invalid uid|id list is empty|empty id list|no correct ids", re.IGNORECASE)
_BAD_QUERY = re.compile(r"invalid query|empty term|query syntax|syntax error", re.IGNORECASE)
_OUTAGE = re.compile(
    r"proxy_stream|backend|time[d ]*out|temporar|unavailable|connect|internal|exception|failed to|try again",
    re.IGNORECASE,
)


def check(response: HttpResponse) -> None:
    """Raise for a failure that NCBI sent with status 200 or 400, or as a redirect.

    The errors have our own words, because NCBI's repeat the API key or the caller's network address.
    """
    check_ncbi_misuse(response)
    complaint = _stated_error(response.opening())
    if response.status == 400:
        _raise_if_known(complaint or unquote_plus(response.opening()))
        raise _rejected_input()
    if complaint and response.status in (200, 401, 403, 429):
        _raise_if_known(complaint)
    if complaint and response.status == 200:
        raise SourceFailure("reported an error in place of an answer", Reason.SERVER_ERROR)


def _stated_error(opening: str) -> str | None:
    """The error that a reply states about itself as a whole."""
    # JSON repeats the query without escaping its angle brackets, so only XML can hold the element.
    if element := re.match(r"\s*(?:<.*?)?<ERROR>([^<]*)", opening, re.DOTALL):
        return element[1]
    try:
        document = json.loads(opening, strict=False)
        stated = document.get("error") or document.get("ERROR") or _result(document)["ERROR"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return str(stated)


def _result(document: dict[str, Any]) -> Any:
    return document.get("eutilsresult") or document["esearchresult"]


def _raise_if_known(complaint: str) -> None:
    if _TOO_LARGE.search(complaint):
        message, hint = "NCBI's answer would be larger than the 10 MB that it sends as JSON.", "Ask for less at a time."
        raise InputRejected(UpstreamError(message, hint, reason=Reason.TOO_LARGE, retryable=False))
    if _BUSY.search(complaint):
        raise SourceBusy("reported that the rate limit is exceeded")
    if _BAD_ID.search(complaint):
        raise _rejected_input()
    if _BAD_QUERY.search(complaint):
        raise InputRejected(AmbiguousQueryError("NCBI cannot interpret the query.", "Search again with plain words."))
    if _OUTAGE.search(complaint):
        raise SourceFailure("reported a failure on its own servers", Reason.SERVER_ERROR)
    if _BAD_KEY.search(complaint):
        raise UpstreamError(
            "NCBI does not accept the API key.",
            "Correct or unset NCBI_API_KEY where biorelay runs, then restart it.",
            retryable=False,
            reason=Reason.BAD_API_KEY,
        )


def _rejected_input() -> InputRejected:
    """The error that has a batch split, until the one input that NCBI refuses is found."""
    hint = "Check its spelling, or look for it with search_genes or search_articles."
    return InputRejected(UnresolvedEntityError("NCBI does not accept this identifier or query.", hint))
