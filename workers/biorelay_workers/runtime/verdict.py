"""The one mapping from a source's reply to values, retries or error codes."""

import email.utils
import time
from collections.abc import Hashable, Iterable, Sequence
from typing import Any
from urllib.parse import quote_plus

from pydantic_core import PydanticSerializationError

from biorelay_contracts.errors import (
    BiorelayError,
    ErrorDetail,
    RateLimitedError,
    Reason,
    UnresolvedEntityError,
    UpstreamError,
    error_from,
)
from biorelay_workers.kit import UNREADABLE, HttpResponse, InputRejected, Lookup, SourceBusy, SourceFailure, Upstream
from biorelay_workers.runtime.outcome import NOT_FOUND, Entry
from biorelay_workers.runtime.quota.signals import MAX_PAUSE

_RETRY_HINT = "Ask again in a minute. If it lasts, `biorelay doctor` tells an outage from a changed API."
_NETWORK_HINT = "Check the network. Behind a proxy set HTTPS_PROXY, and SSL_CERT_FILE if it has its own certificates."

Verdict = Entry | BiorelayError | SourceFailure


def read_response(
    upstream: Upstream, lookup: Lookup[Any, Any], keys: Sequence[Hashable], response: HttpResponse
) -> list[Verdict]:
    """One verdict for each key. What concerns the whole request is raised."""
    try:
        upstream.check(response)
        _check_status(lookup, response.status)
        parsed = lookup.parse(response, keys)
    except SourceFailure as failure:
        failure.retry_after = _retry_after(response.headers.get("retry-after", ""))
        raise
    except UNREADABLE:
        _check_status(lookup, response.status)
        raise SourceFailure(f"answered {response.status} with a body that cannot be read", Reason.UNREADABLE) from None
    left_out, now = SourceFailure("left a record out of its answer", Reason.UNREADABLE), time.time()
    return [_verdict(lookup, parsed.get(key, left_out), now) for key in keys]


def _check_status(lookup: Lookup[Any, Any], status: int) -> None:
    if status == 200 or status in lookup.accepts:
        return
    if status in (429, 503):
        raise SourceBusy(f"answered {status}")
    if status in (400, 413, 414):
        hint = "Check its spelling, or find the identifier with a search."
        raise InputRejected(UnresolvedEntityError(f"The source rejects this input (status {status}).", hint))
    if 400 <= status < 500 and status != 408:
        hint = "Run `biorelay doctor`: the source may have changed its API or blocked this address."
        raise UpstreamError(
            f"The source answered {status}.",
            hint,
            reason=Reason.REFUSED if status in (401, 403, 407) else Reason.UNEXPECTED_STATUS,
            retryable=False,
        )
    raise SourceFailure(f"answered {status}")


def _verdict(lookup: Lookup[Any, Any], parsed: object, now: float) -> Verdict:
    if isinstance(parsed, BiorelayError | SourceFailure):
        return parsed
    if parsed is None:
        return Entry(NOT_FOUND, now)
    try:
        value_json = lookup.values.dump_json(parsed, warnings=False)
        # A value of the wrong type must fail here, where it can be retried, and not once it is cached.
        lookup.values.validate_json(value_json)
    except (ValueError, PydanticSerializationError):
        return SourceFailure("sent a record that cannot be read", Reason.UNREADABLE)
    return Entry(value_json, now)


def _retry_after(header: str) -> float | None:
    """The header holds seconds or a date."""
    try:
        seconds = float(header)
    except ValueError:
        date = email.utils.parsedate_tz(header)
        seconds = email.utils.mktime_tz(date) - time.time() if date and 1970 < date[0] < 9999 else 0
    return min(seconds, MAX_PAUSE) if seconds > 0 else None


def as_error(title: str, failure: SourceFailure, retry_after: float) -> BiorelayError:
    if isinstance(failure, SourceBusy):
        hint = "Wait for retry_after seconds, then ask again."
        return RateLimitedError(
            f"{title} is refusing requests: it {failure}.", hint, reason=Reason.BUSY, retry_after=retry_after
        )
    return UpstreamError(
        f"{title} {failure}.",
        _NETWORK_HINT if failure.reason is Reason.UNREACHABLE else _RETRY_HINT,
        reason=failure.reason,
        retry_after=failure.retry_after,
    )


def redacted(error: BiorelayError, secrets: Iterable[str]) -> BiorelayError:
    fields = error.error.model_dump()
    for secret in filter(None, secrets):
        for name in ("message", "recovery_hint", "invalid_input"):
            fields[name] = fields[name] and fields[name].replace(secret, "***").replace(quote_plus(secret), "***")
    return error_from(ErrorDetail(**fields))
