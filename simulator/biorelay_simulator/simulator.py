"""The simulator as Python programs use it: starting, controlling and stopping it."""

import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Self

from biorelay_simulator.defaults import DEFAULT_HOST, DEFAULT_LATENCY, DEFAULT_PORT
from biorelay_simulator.faults import MAX_SECONDS, Fault, is_duration
from biorelay_simulator.habits import Habits
from biorelay_simulator.server import SERVED, Server
from biorelay_simulator.sources import addresses
from biorelay_simulator.traffic import Arrival, Stats, Traffic

_STOP_POLL_SECONDS = 0.05
_LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Simulator:
    """All sources on one port, served from a background thread while the `with` block lasts."""

    def __init__(
        self,
        host: str = DEFAULT_HOST,
        port: int = 0,
        latency: float = DEFAULT_LATENCY,
        enforce_quota: bool = True,
    ) -> None:
        if port not in range(65536):
            raise ValueError(f"port must be from 0 to 65535, not {port!r}")
        if not is_duration(latency):
            raise ValueError(f"latency must be from 0 to {MAX_SECONDS} seconds, not {latency!r}")
        self._host, self._port, self._latency = host, port, latency
        self._traffic = Traffic([source.name for source in SERVED], enforce_quota)

    def __enter__(self) -> Self:
        self._server = Server(self._host, self._port, self._latency, self._traffic)
        self._port = self._server.server_address[1]
        threading.Thread(
            target=self._server.serve_forever, args=[_STOP_POLL_SECONDS], name="simulator", daemon=True
        ).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def url(self) -> str:
        if not self._port:
            raise RuntimeError("the simulator has no port until its `with` block is entered")
        host = _LOOPBACK_OF_WILDCARD.get(self._host, self._host)
        return f"http://[{host}]:{self._port}" if ":" in host else f"http://{host}:{self._port}"

    @property
    def environment(self) -> dict[str, str]:
        """The settings that point biorelay at this simulator."""
        return addresses(self.url)

    def requests(self, source: str | None = None) -> list[Arrival]:
        """The latest requests to one source or to all, oldest first."""
        return self._traffic.requests(source)

    def stats(self) -> dict[str, Stats]:
        """Each source's counters since the start or the last reset."""
        return self._traffic.stats()

    def inject(self, source: str, fault: Fault) -> None:
        """Queue a fault. A request takes the oldest one that matches its path."""
        self._traffic.inject(source, fault)

    def set_habits(self, source: str, habits: Habits) -> None:
        """Make a source rough from now on. This replaces its earlier habits, and ends a block."""
        self._traffic.set_habits(source, habits)

    def drift(self, source: str) -> None:
        """Rename keys in the source's replies, as real sources do without notice."""
        self._traffic.drift(source)

    def reset(self) -> None:
        """Forget the log, the counters, the quota spent, waiting faults, habits and drift."""
        self._traffic.reset()


def serve(
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    latency: float = DEFAULT_LATENCY,
    enforce_quota: bool = True,
) -> None:
    """Print the settings that point biorelay here, then serve until Ctrl-C or SIGTERM."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), Simulator(host, port, latency, enforce_quota) as simulator:
            print(f"Simulating the sources at {simulator.url}. Stop with Ctrl-C.", file=sys.stderr)
            exports = [f"export {name}={value}" for name, value in simulator.environment.items()]
            print(*exports, sep="\n", flush=True)
            while True:
                time.sleep(1)  # Unlike waiting for an event, this yields to Ctrl-C on Windows too.
    finally:
        signal.signal(signal.SIGTERM, previous)
