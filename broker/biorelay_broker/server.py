"""Serving calls: admission, deadlines, heartbeats, and the one edge where errors become envelopes."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

import anyio

from biorelay_broker import liveness
from biorelay_broker.admission import OpenWork
from biorelay_broker.bus import Bus, Message, Subscription
from biorelay_contracts.errors import (
    BiorelayError,
    InvalidArgumentError,
    RateLimitedError,
    Reason,
    ServiceUnavailableError,
    internal_error,
)
from biorelay_contracts.protocol import (
    CANCEL_SUBJECT,
    HEARTBEAT_HEADER,
    REQUEST_ID_HEADER,
    CallOptions,
    header,
    missed_deadline,
    new_request_id,
    reply_headers,
)
from biorelay_contracts.resources import resource_error

logger = logging.getLogger(__name__)

REPLY_RESERVE = 0.1
"""Seconds of a call's time that are kept for composing and delivering the reply."""


class Incoming(NamedTuple):
    """A call as an endpoint gets it."""

    subject: str
    body: bytes
    options: CallOptions
    deadline: float


@dataclass(eq=False)
class Endpoint:
    """A subject's handler, and a bound on the work that it holds at once."""

    answer: Callable[[Incoming], Awaitable[bytes]]
    on_reply: Callable[[Message, float, BiorelayError | None], None] = lambda request, seconds, error: None
    max_calls: int = 20_000
    max_bytes: int = 64 * 2**20
    _calls: OpenWork = field(default_factory=OpenWork)
    _bytes: OpenWork = field(default_factory=OpenWork)

    @property
    def open_calls(self) -> int:
        return self._calls.total

    def admits(self, options: CallOptions) -> bool:
        return self._calls.has_room_for(options, self.max_calls) and self._bytes.has_room_for(options, self.max_bytes)

    def count(self, caller: str, calls: int, size: int) -> None:
        self._calls.add(caller, calls)
        self._bytes.add(caller, size)


class Server:
    """Runs each call that arrives for its endpoints in a task, and publishes the reply."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()
        self._subscriptions: dict[Endpoint, Subscription] = {}
        self._open: dict[str, anyio.CancelScope] = {}
        self._wanting_heartbeats: set[str] = set()
        self._abandoned: set[str] = set()
        self._stopping = False

    async def serve(self, subject: str, endpoint: Endpoint, queue: str = "") -> None:
        self._subscriptions[endpoint] = await self._bus.subscribe(subject, partial(self._receive, endpoint), queue)

    async def retire(self, endpoints: Collection[Endpoint], grace: float) -> None:
        """Take no more calls for these, and wait up to `grace` seconds for their open ones."""
        async with anyio.create_task_group() as stopping:
            for endpoint in endpoints:
                stopping.start_soon(self._subscriptions.pop(endpoint).stop)
        await _until(lambda: not any(endpoint.open_calls for endpoint in endpoints), grace)

    async def drain(self, grace: float) -> None:
        """Take no more calls and finish the open ones. After `grace` seconds, send the rest elsewhere."""
        await self.retire(list(self._subscriptions), grace=0)
        await _until(lambda: not self._tasks, grace)
        self._stopping = True
        for scope in self._open.values():
            scope.cancel()
        await _until(lambda: not self._tasks, 1)

    def cancel(self, notice: Message) -> None:
        """Stop the calls that a caller has given up, and send no reply to them."""
        for reply_subject in self._open.keys() & liveness.calls_in(notice):
            self._abandoned.add(reply_subject)
            self._open[reply_subject].cancel()

    async def send_heartbeats(self) -> None:
        while True:
            await anyio.sleep(liveness.HEARTBEAT_INTERVAL)
            for heartbeat in liveness.heartbeats_for(tuple(self._wanting_heartbeats)):
                await self._bus.publish(heartbeat)

    def _receive(self, endpoint: Endpoint, request: Message) -> None:
        # Nobody could hear the answer to the first, and the second is a copy of a call that is being served.
        if not request.reply_to or request.reply_to in self._open:
            return
        self._open[request.reply_to] = anyio.CancelScope()
        if header(request.headers, HEARTBEAT_HEADER):
            self._wanting_heartbeats.add(request.reply_to)
        # A task group would add a sixth to each open call's memory. `drain` waits for these.
        task = self._loop.create_task(self._reply(endpoint, request, self._loop.time()))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.remove)

    async def _reply(self, endpoint: Endpoint, request: Message, received: float) -> None:
        error, named = None, _with_request_id(request)
        try:
            data = await self._answer(endpoint, named, received)
        except Exception as failure:
            error = as_biorelay_error(failure)
            data = error.envelope.encode()
        del self._open[request.reply_to]
        self._wanting_heartbeats.discard(request.reply_to)
        if request.reply_to in self._abandoned:
            self._abandoned.remove(request.reply_to)
            return
        headers = reply_headers(request.headers, error.error if error else None)
        await self._bus.publish(Message(request.reply_to, data, headers=headers))
        endpoint.on_reply(named, self._loop.time() - received, error)

    async def _answer(self, endpoint: Endpoint, request: Message, received: float) -> bytes:
        options = CallOptions.from_headers(request.headers, _caller_behind(request.reply_to.rpartition(".")[0]))
        if not endpoint.admits(options):
            raise RateLimitedError(
                "The worker has too many open calls to take another.",
                "Wait for retry_after seconds, then ask again.",
                reason=Reason.OVERLOADED,
                retry_after=5,
            )
        deadline = received + options.timeout - min(REPLY_RESERVE, options.timeout / 10)
        endpoint.count(options.caller, 1, len(request.data))
        try:
            with self._open[request.reply_to] as scope:
                # Handlers keep their own deadline and explain a miss. This is for one that does not.
                scope.deadline = received + options.timeout + 0.5
                return self._sendable(await endpoint.answer(Incoming(request.subject, request.data, options, deadline)))
        finally:
            endpoint.count(options.caller, -1, -len(request.data))
        if self._stopping:
            raise ServiceUnavailableError(
                "The worker stopped before it could answer.", "Send the call again.", reason=Reason.STOPPING
            )
        raise missed_deadline()

    def _sendable(self, data: bytes) -> bytes:
        if len(data) > self._bus.max_data_bytes:
            raise InvalidArgumentError(
                f"The reply has {len(data):,} bytes, and a message carries at most {self._bus.max_data_bytes:,}.",
                "Ask for less at a time: fewer identifiers, a smaller page, or slim records.",
                reason=Reason.TOO_LARGE,
            )
        return data


@asynccontextmanager
async def open_server(bus: Bus) -> AsyncIterator[Server]:
    """A server that sends heartbeats and obeys cancellations until the block ends."""
    async with anyio.create_task_group() as tasks:
        server = Server(bus)
        cancellations = await bus.subscribe(CANCEL_SUBJECT, server.cancel)
        tasks.start_soon(server.send_heartbeats)
        try:
            yield server
        finally:
            with anyio.CancelScope(shield=True):
                await server.drain(grace=0)
                await cancellations.stop()
        tasks.cancel_scope.cancel()


@lru_cache
def _caller_behind(inbox: str) -> str:
    """The name of a caller that gave none: its login, or else its connection.

    A reply subject is `PREFIX.CONNECTION.CALL`, and a login is known by its prefix, as it can hear replies nowhere
    else. A connection's inbox is hashed, since whoever knows it could cancel its calls.
    """
    login = inbox.rpartition(".")[0].removeprefix("_INBOX").lstrip("._")
    if login and login.isprintable():
        return login[:100]
    return f"connection-{hashlib.blake2s(inbox.encode(), digest_size=4).hexdigest()}"


def _with_request_id(request: Message) -> Message:
    """The request with an id of its own or a new one, by which its lines in the logs are tied together."""
    if header(request.headers, REQUEST_ID_HEADER):
        return request
    return Message(
        request.subject, request.data, request.reply_to, {REQUEST_ID_HEADER: new_request_id(), **request.headers}
    )


async def _until(condition: Callable[[], bool], seconds: float) -> None:
    with anyio.move_on_after(seconds):
        while not condition():  # noqa: ASYNC110 (an event would cost every call something)
            await anyio.sleep(0.02)


def as_biorelay_error(failure: Exception) -> BiorelayError:
    """The error to answer with, for whatever a call raised. A bug is logged."""
    while isinstance(failure, ExceptionGroup):
        failure = failure.exceptions[0]
    if isinstance(failure, BiorelayError):
        return failure
    if lack := resource_error(failure):
        return lack
    logger.error("A call failed unexpectedly", exc_info=failure)
    return internal_error(failure)
