"""A lookup, the unit of batching and caching: the HTTP request for a list of keys, and the parser of its response."""

import base64
import json
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any, Generic, NamedTuple, TypeVar
from xml.etree.ElementTree import ParseError

from pydantic import TypeAdapter

from biorelay_contracts.errors import BiorelayError, Reason, error_from

KeyT = TypeVar("KeyT", bound=Hashable)
ValueT = TypeVar("ValueT")
RowT = TypeVar("RowT")

HOUR = 3_600
DAY = 24 * HOUR
PNG_MEDIA_TYPE = "image/png"

UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, ParseError)
"""The exceptions that a parser runs into when a response does not have the shape that it expects."""

Parameters = Mapping[str, str | int | float | Sequence[str]]
"""A query string or a form. A sequence repeats its name, as in `id=1&id=2`."""


@dataclass(frozen=True)
class HttpRequest:
    """A request to a source, without its host and credentials, which the runtime adds."""

    path: str
    """From the host's root, with any user text in it already percent-encoded."""
    query: Parameters = field(default_factory=dict)
    form: Parameters | None = None
    """With a form, the request is a POST."""
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    """With a body, such as JSON or XML, the request is a POST. Name its type in `headers`."""
    host: str = ""
    """The name of one of `Upstream.other_hosts`, if the request goes there."""
    download_from: str = ""
    """The scheme and host of a file that the source keeps outside its API. `BIORELAY_DOWNLOAD_URL` replaces them."""


class HttpResponse(NamedTuple):
    """A source's response, downloaded in full and decompressed."""

    status: int
    headers: Mapping[str, str]
    """By lower-case name."""
    body: IO[bytes]
    """In memory, or on disk if it is large."""

    def stream(self) -> IO[bytes]:
        """The body as a file, from its start."""
        self.body.seek(0)
        return self.body

    def json(self) -> Any:
        # Sources leave raw control characters in their strings now and then.
        return json.loads(self.stream().read(), strict=False)

    def opening(self, size: int = 4096) -> str:
        """The start of the body as text, which is enough to recognise an error page."""
        return self.stream().read(size).decode(errors="replace")


class SourceFailure(Exception):
    """A failure of the source that may pass. It is retried, and then reported as UPSTREAM_ERROR.

    The text completes a sentence that starts with the source's name, such as "sent an empty page".
    """

    hint = "Ask again in a minute. If the failure lasts, run `biorelay doctor` to find its cause."

    def __init__(self, text: str, reason: Reason = Reason.SERVER_ERROR) -> None:
        super().__init__(text)
        self.reason = reason
        self.retry_after: float | None = None


class SourceBusy(SourceFailure):
    """A refusal because of load. It pauses the source for all workers, is retried, and then is RATE_LIMITED."""

    def __init__(self, text: str, reason: Reason = Reason.BUSY, *, too_fast: bool = False) -> None:
        super().__init__(text, reason)
        self.too_fast = too_fast
        """Whether the source says that this address sends too many requests. The runtime sets it for a 429."""
        self.is_contest = False
        """Whether the runtime has found that others compete for the quota, which is worth more retries."""


class InputRejected(Exception):
    """A refusal of one of the request's keys. The batch is split until `error` reaches only that key."""

    def __init__(self, error: BiorelayError) -> None:
        self.error = error


ParseResult = Mapping[KeyT, ValueT | BiorelayError | SourceFailure | None]
"""Each key's value, its own failure, or None for "not found". A key that is left out counts as a failure."""


@dataclass(frozen=True)
class FollowUp(Generic[KeyT, ValueT]):
    """What a parser returns when the values take another request, such as a poll. Each request takes a permit."""

    request: HttpRequest
    parse: "Parser[KeyT, ValueT]"
    delay: float = 0
    """Seconds to wait before sending it."""


Parser = Callable[[HttpResponse, Sequence[KeyT]], ParseResult[KeyT, ValueT] | FollowUp[KeyT, ValueT]]


@dataclass(frozen=True, eq=False)
class Lookup(Generic[KeyT, ValueT]):
    """One kind of request to a source. The runtime batches, limits, retries and caches it.

    Keys and values travel between workers as JSON, so both are types that pydantic can round-trip:
    text, numbers, tuples and named tuples for keys, and also lists and models for values.
    """

    name: str
    """Part of the cache key, so it never changes."""
    key: type[KeyT]
    value: type[ValueT]
    request: Callable[[Sequence[KeyT]], HttpRequest]
    parse: Parser[KeyT, ValueT]
    """A pure function, run in a thread for a large body. What it raises is treated as in `Upstream.check`."""
    lifetime: float
    """Seconds for which a cached value counts as current."""
    batch_size: int = 1
    batch_key: Callable[[KeyT], Hashable] = lambda key: None
    """Only keys with an equal batch key share a request."""
    accepts: Collection[int] = ()
    """Statuses besides 200 that `parse` understands, such as 404."""
    not_found_lifetime: float = 600
    essential: bool = True
    """False for an optional detail, such as a release number.

    That is waited for only briefly, comes from the cache even for a fresh answer, and does not affect `retrieved_at`.
    """
    max_body_bytes: int = 32 * 2**20
    timeout: float | None = None
    """Seconds for one request, where a single record can take longer than `Upstream.timeout`."""
    max_timeout: float = 0
    """Seconds up to which a request may outlast its time-out while a call waits for it, where the source is slow."""
    version: int = 1
    """Part of the cache key. Raising it abandons users' entries, so do that only if they are wrong."""
    is_outdated: Callable[[ValueT], bool] = lambda value: False
    """Whether a cached value lacks what `parse` has gained since. It then counts as expired, and may still stand in."""
    caches_as: "Lookup[KeyT, ValueT] | None" = None
    """Another way to fetch the same values, whose cache entries this lookup reads and writes."""
    retries: bool = True
    """False where the handler has a fallback: only a busy source is then asked again, and no batch is split."""
    pace: float = 1
    """The share of the quota that these requests may use, for a kind that the source resents in bulk."""

    def of(self, key: KeyT) -> "Fetch[ValueT]":
        """A fetch of one key, to pass to `Call.resolve`."""
        return Fetch(self, key, self.keys.dump_json(key).decode())

    @cached_property
    def keys(self) -> TypeAdapter[KeyT]:
        return TypeAdapter(self.key)

    @cached_property
    def values(self) -> TypeAdapter[ValueT]:
        return TypeAdapter(self.value)


@dataclass(eq=False, slots=True)
class Fetch(Generic[ValueT]):
    """One key of one lookup and, after `Call.resolve`, its value or error."""

    lookup: Lookup[Any, ValueT]
    key: Hashable
    key_json: str
    value: ValueT | None = field(default=None, init=False)
    error: BiorelayError | None = field(default=None, init=False)
    retrieved_at: float = field(default=0, init=False)
    """When the source gave the value, as a Unix time."""
    cached: bool = field(default=False, init=False)
    stale_because: BiorelayError | None = field(default=None, init=False)
    """The failure for which an expired value stands in."""

    def result(self) -> ValueT | None:
        """The value, or None if the source has none. Raises if the fetch failed."""
        if self.error:
            # Many calls share one failure, and raising that object in each would pile up their tracebacks.
            raise error_from(self.error.error)
        return self.value


def as_list(value: object) -> list[Any]:
    """A response's value that must be a list. Text would pass for one in a loop, and give its letters."""
    if not isinstance(value, list):
        raise TypeError("not a list")
    return value


def each_record(
    rows: Iterable[RowT], key_of: Callable[[RowT], KeyT], read: Callable[[RowT], ValueT | None]
) -> ParseResult[KeyT, ValueT]:
    """Parse rows one by one, so that a damaged row fails only its own key.

    A row without a readable key fails the whole response, as it could belong to any key.
    """
    parsed: dict[KeyT, ValueT | SourceFailure | None] = {}
    for row in rows:
        key = key_of(row)
        try:
            parsed[key] = read(row)
        except UNREADABLE:
            parsed[key] = SourceFailure("sent a record that cannot be read", Reason.UNREADABLE)
    return parsed


def parse_png(response: HttpResponse, keys: Sequence[KeyT]) -> ParseResult[KeyT, str]:
    """Parse one key's picture into Base64. It is checked, as sources send error pages with status 200."""
    content = response.stream().read()
    if not (content.startswith(b"\x89PNG\r\n\x1a\n") and content.rstrip().endswith(b"IEND\xaeB`\x82")):
        raise SourceFailure("sent something other than a whole PNG picture", Reason.UNREADABLE)
    return {keys[0]: base64.b64encode(content).decode()}
