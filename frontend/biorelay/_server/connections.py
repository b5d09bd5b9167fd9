"""HTTP connections that cannot be held without sending a request.

uvicorn times only the pause between two requests. A client that sends nothing, or half a request, would keep its
connection for ever, and a thousand of them would use up the files that the process may open.
"""

import asyncio
import functools
import sys

from biorelay._server.parsing import ParsingProtocol

REQUEST_TIMEOUT = 15.0
"""Seconds for which the rest of a request is waited for."""
MIN_BYTES_A_SECOND = 1_000
"""Whatever arrives earns more time at this rate, so a large upload may take long, and a trickle may not."""
MAX_CONNECTIONS = 4_096
CONNECTION_LOST = "connection_lost"
"""In a request's state, a future that is done once the client has hung up. It spares each call a task to watch."""


@functools.cache
def connection_limit() -> int:
    """How many connections a server keeps: half of the files that it may open, after raising that limit if it can."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_CONNECTIONS
    files = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return files // 2


class TimedProtocol(ParsingProtocol):
    """Closes a connection whose request is late. At the limit, the longest wait makes room for a new connection."""

    _waiting_since: float | None = None
    """When the wait for a request began. It is None while a whole one is being answered."""
    _deadline: float | None = None
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._lost = self.loop.create_future()
        self._wait_for_more(received=0)
        if len(self.connections) > connection_limit():
            waiting = (each for each in self.connections if isinstance(each, TimedProtocol) and each._waiting_since)
            min(waiting, key=lambda each: each._waiting_since or 0)._drop()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.scope["state"][CONNECTION_LOST] = self._lost

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.has_whole_request:
            self._stop_waiting()
        else:
            self._wait_for_more(received=len(data))

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete:
            self._waiting_since = self.loop.time()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        self._lost.set_result(None)
        super().connection_lost(exc)

    def _wait_for_more(self, received: int) -> None:
        now = self.loop.time()
        latest = now + REQUEST_TIMEOUT
        self._deadline = min((self._deadline or latest) + received / MIN_BYTES_A_SECOND, latest)
        self._waiting_since = now
        self._timer = self._timer or self.loop.call_at(self._deadline, self._check_deadline)

    def _stop_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._deadline = self._waiting_since = None

    def _check_deadline(self) -> None:
        if self.flow.read_paused:  # The application is behind, and the client is not to blame.
            self._deadline = self.loop.time() + REQUEST_TIMEOUT
        if self._deadline and self._deadline > self.loop.time():
            self._timer = self.loop.call_at(self._deadline, self._check_deadline)
        else:
            self._drop()

    def _drop(self) -> None:
        self._stop_waiting()
        self.connections.discard(self)
        self.transport.close()
