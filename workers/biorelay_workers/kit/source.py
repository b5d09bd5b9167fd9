"""What a source declares: its HTTP API, its quota, and the handlers of its operations."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple

from biorelay_contracts.operation import Operation, ReplyT, RequestT
from biorelay_contracts.replies import PlainPage
from biorelay_workers.kit.call import Call
from biorelay_workers.kit.index import IndexPart
from biorelay_workers.kit.lookup import HttpResponse, Lookup


@dataclass(frozen=True)
class Quota:
    """The requests that a source allows one organisation."""

    per_second: int
    per_minute: int | None = None
    in_flight: int = 20
    rest: int = 0
    """Seconds after a response until its place in flight is free again."""
    bulk_per_hour: int | None = None
    """The requests for a single record that bulk work may send, where long runs of them get an address blocked."""


@dataclass(frozen=True)
class Upstream:
    """A source's HTTP API: where it is, what it allows, and how it reports failure.

    Each source's module `upstream` has a function of that name, which makes one from the settings. Every process reads
    all of them at its start, so that module imports none of the source's models or handlers.
    """

    url: str
    """Scheme and host. `BIORELAY_<SOURCE>_URL` replaces them."""
    quota: Quota
    timeout: float = 20
    """Seconds for one whole request, body included."""
    other_hosts: Mapping[str, str] = field(default_factory=dict)
    """Further hosts under the same quota, by name. `BIORELAY_<SOURCE>_<NAME>_URL` replaces each."""
    user_agent: str = "{product} (rate-limited gateway; {library})"
    identity: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Parameters added to every request's form, or to its query if it has no form."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Values that are blanked in any error, should the source echo them."""
    check: Callable[[HttpResponse], None] = lambda response: None
    """Sees every response first, and raises for the failures that are particular to this source.

    It may raise `SourceFailure`, `SourceBusy`, `InputRejected`, or a `BiorelayError` that fails the whole
    batch without a retry. After it the runtime reads 429 and 503 as busy, 400 as rejected input
    (UNRESOLVED_ENTITY), and other statuses that the lookup does not accept as failures.
    """
    pace: Callable[[Mapping[str, str]], float] = lambda headers: 1
    """The share of the quota, 0 to 1, that a response's headers ask us to keep to. 0 pauses the source."""


class Handler(NamedTuple, Generic[RequestT, ReplyT]):
    """An operation and the function that answers it."""

    operation: Operation[RequestT, ReplyT]
    answer: Callable[[RequestT, Call], Awaitable[ReplyT | PlainPage]]


@dataclass(frozen=True)
class Service:
    """A source as a worker serves it. Each source's module `service` defines one, named `SERVICE`."""

    handlers: tuple[Handler[Any, Any], ...]
    lookups: tuple[Lookup[Any, Any], ...] = ()
    """All that its handlers fetch. Using another is an error, as workers could not batch it together."""
    calls: tuple[str, ...] = ()
    """The other sources whose operations its handlers call. Calling another is an error."""
    indexes: tuple[IndexPart, ...] = ()
    """Its parts in the local indexes."""
    rest: Callable[[], "Service"] | None = None
    """Imports the further handlers and lookups of a large source, so that a job which needs none starts sooner."""

    @cached_property
    def whole(self) -> "Service":
        """The service with its `rest`."""
        if not self.rest:
            return self
        rest = self.rest()
        return replace(self, handlers=self.handlers + rest.handlers, lookups=self.lookups + rest.lookups, rest=None)
