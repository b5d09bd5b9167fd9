"""Subjects and headers of the NATS protocol."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from biorelay_contracts.errors import ErrorCode, ErrorDetail, InvalidArgumentError, RateLimitedError, Reason

SERVICE_NAME = "biorelay"
"""The name under which workers answer `$SRV` discovery."""
SUBJECT_PREFIX = "biorelay.v1"
CANCEL_SUBJECT = f"{SUBJECT_PREFIX}.cancel"

TIMEOUT_HEADER = "Biorelay-Timeout-Ms"
PRIORITY_HEADER = "Biorelay-Priority"
REQUEST_ID_HEADER = "Biorelay-Request-Id"
CALLER_HEADER = "Biorelay-Caller"
HEARTBEAT_HEADER = "Biorelay-Heartbeat"
CACHE_CONTROL_HEADER = "Cache-Control"
TRACEPARENT_HEADER = "traceparent"
ERROR_HEADER = "Nats-Service-Error"
ERROR_CODE_HEADER = "Nats-Service-Error-Code"

DEFAULT_TIMEOUT = 30.0
MAX_TIMEOUT = 3_600.0

Priority = Literal["interactive", "bulk"]

# NATS services give numeric codes, after HTTP's.
SERVICE_ERROR_CODES = {
    ErrorCode.INVALID_ARGUMENT: "400",
    ErrorCode.UNRESOLVED_ENTITY: "400",
    ErrorCode.AMBIGUOUS_QUERY: "400",
    ErrorCode.ENTITY_NOT_FOUND: "404",
    ErrorCode.RATE_LIMITED: "429",
    ErrorCode.UPSTREAM_ERROR: "502",
    ErrorCode.SERVICE_UNAVAILABLE: "503",
}

_MILLISECONDS = re.compile(r"[0-9]{1,9}")
_REQUEST_ID = re.compile(r"[ -~]{1,200}")
_CALLER = re.compile(r"[^\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]{0,100}")
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")


def new_request_id() -> str:
    return os.urandom(8).hex()


@dataclass(frozen=True, slots=True)
class CallOptions:
    """How a call is to be served, as opposed to what it asks."""

    timeout: float = DEFAULT_TIMEOUT
    priority: Priority = "interactive"
    fresh: bool = False
    request_id: str = field(default_factory=new_request_id)
    traceparent: str | None = None
    caller: str = ""
    """Who asks. Callers take turns within a priority; one without a name is known by its login or connection."""

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= MAX_TIMEOUT:
            raise _bad_option("timeout", f"above zero and at most {MAX_TIMEOUT:.0f} s", self.timeout)
        if self.priority not in ("interactive", "bulk"):
            raise _bad_option("priority", "interactive or bulk", self.priority)
        if not _REQUEST_ID.fullmatch(self.request_id):
            raise _bad_option("request id", "1 to 200 printable ASCII characters", self.request_id)
        if not _CALLER.fullmatch(self.caller):
            raise _bad_option("caller's name", "one line of at most 100 characters", self.caller)
        if self.traceparent is not None and not _TRACEPARENT.fullmatch(self.traceparent):
            # Trace Context tells receivers to ignore a malformed header.
            object.__setattr__(self, "traceparent", None)

    @classmethod
    def from_headers(cls, headers: Mapping[str, str], default_caller: str = "") -> "CallOptions":
        values = {name.lower(): value.strip() for name, value in headers.items()}
        milliseconds = values.get(TIMEOUT_HEADER.lower())
        if milliseconds and not _MILLISECONDS.fullmatch(milliseconds):
            raise _bad_option(TIMEOUT_HEADER, "a whole number of milliseconds", milliseconds)
        return cls(
            timeout=int(milliseconds) / 1000 if milliseconds else DEFAULT_TIMEOUT,
            priority=values.get(PRIORITY_HEADER.lower(), "").lower() or "interactive",  # type: ignore[arg-type]
            fresh="no-cache" in values.get(CACHE_CONTROL_HEADER.lower(), "").lower(),
            request_id=values.get(REQUEST_ID_HEADER.lower()) or new_request_id(),
            traceparent=values.get(TRACEPARENT_HEADER) or None,
            caller=values.get(CALLER_HEADER.lower()) or default_caller,
        )

    def headers(self, seconds_left: float) -> dict[str, str]:
        headers = {
            TIMEOUT_HEADER: str(max(1, round(seconds_left * 1000))),
            PRIORITY_HEADER: self.priority,
            REQUEST_ID_HEADER: self.request_id,
        }
        if self.fresh:
            headers[CACHE_CONTROL_HEADER] = "no-cache"
        if self.caller:
            headers[CALLER_HEADER] = self.caller
        if self.traceparent:
            headers[TRACEPARENT_HEADER] = self.traceparent
        return headers


def header(headers: Mapping[str, str], name: str) -> str:
    """A header's value, or "". Clients differ in the letter case of names."""
    if name in headers:
        return headers[name].strip()
    wanted = name.lower()
    for key, value in headers.items():
        if key.lower() == wanted:
            return value.strip()
    return ""


def reply_headers(request_headers: Mapping[str, str], error: ErrorDetail | None) -> dict[str, str]:
    """A reply's headers: the request's id and, for an error, those that NATS services set."""
    request_id = header(request_headers, REQUEST_ID_HEADER)
    headers = {REQUEST_ID_HEADER: request_id} if _REQUEST_ID.fullmatch(request_id) else {}
    if error:
        headers |= {ERROR_HEADER: error.code.value, ERROR_CODE_HEADER: SERVICE_ERROR_CODES[error.code]}
    return headers


def missed_deadline() -> RateLimitedError:
    """The error for a call that a live worker held until its time ran out, whichever side notices first."""
    message = "The call was not served before its deadline."
    return RateLimitedError(message, "Ask again, or allow more time.", reason=Reason.DEADLINE, retry_after=1)


def _bad_option(name: str, allowed: str, value: object) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"The {name} must be {allowed}.", "Correct it, or leave it out for the default.", invalid_input=value
    )
