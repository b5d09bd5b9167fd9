"""The simulator's state: what arrived, what is over quota, and which faults are waiting."""

import math
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from biorelay_simulator.faults import Fault
from biorelay_simulator.habits import Habits
from biorelay_simulator.source import Request, Source

LOG_LENGTH = 20_000


@dataclass
class Arrival:
    """One request. Times are from `time.time()`; `finished` and `status` are None until it is answered."""

    source: str
    method: str
    path: str
    params: dict[str, list[str]]
    headers: dict[str, str]
    arrived: float
    finished: float | None = None
    status: int | None = None


@dataclass
class Stats:
    """A source's counters. `refused` counts requests over the quota, and `blocked` those into a block."""

    requests: int = 0
    refused: int = 0
    peak_per_second: int = 0
    peak_in_flight: int = 0
    blocked: int = 0


@dataclass
class _State:
    stats: Stats = field(default_factory=Stats)
    last_second: deque[float] = field(default_factory=deque)
    in_flight: int = 0
    faults: list[Fault] = field(default_factory=list)
    drifted: bool = False
    habits: Habits = field(default_factory=Habits)
    requests_until_block: float = math.inf
    blocked_until: float = -math.inf

    def count_arrival(self, now: float) -> None:
        while self.last_second and now - self.last_second[0] >= 1:
            self.last_second.popleft()
        self.last_second.append(now)
        self.in_flight += 1
        self.stats.requests += 1
        self.stats.peak_per_second = max(self.stats.peak_per_second, len(self.last_second))
        self.stats.peak_in_flight = max(self.stats.peak_in_flight, self.in_flight)

    def is_over_quota(self, source: Source, request: Request) -> bool:
        too_many_in_flight = source.max_in_flight is not None and self.in_flight > source.max_in_flight
        return too_many_in_flight or len(self.last_second) > source.per_second(request)

    def count_towards_block(self, now: float) -> bool:
        """Count a request, and return whether it meets a block. Each that does prolongs it."""
        self.requests_until_block -= 1
        if self.requests_until_block < 0 or now < self.blocked_until:
            self.requests_until_block = math.inf
            self.blocked_until = now + self.habits.block_seconds
            self.stats.blocked += 1
            return True
        return False

    def take_fault(self, path: str) -> Fault | None:
        for position, fault in enumerate(self.faults):
            if fault.path in path:
                remainder = [replace(fault, count=fault.count - 1)] if fault.count > 1 else []
                self.faults[position : position + 1] = remainder
                return fault
        return None


@dataclass(frozen=True)
class Admission:
    """How a request is to be answered. It is decided on arrival, so that faults are taken in order."""

    arrival: Arrival
    refused: bool
    fault: Fault | None
    drifted: bool
    state: _State  # Kept here so that a request which outlives a reset leaves the new counters alone.


class Traffic:
    """The request log, and each source's counters and waiting faults. It is safe to use from any thread."""

    def __init__(self, source_names: Sequence[str], enforce_quota: bool) -> None:
        self._source_names = source_names
        self._enforce_quota = enforce_quota
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        with self._lock:
            self._log: deque[Arrival] = deque(maxlen=LOG_LENGTH)
            self._states = {name: _State() for name in self._source_names}

    def admit(self, source: Source, request: Request) -> Admission:
        """Log and count a request, and decide how it is to be answered."""
        with self._lock:
            state, now = self._states[source.name], time.monotonic()
            state.count_arrival(now)
            request.arrivals_this_second = len(state.last_second)
            refused = self._enforce_quota and state.is_over_quota(source, request)
            state.stats.refused += refused
            refused |= state.count_towards_block(now)
            arrival = Arrival(source.name, request.method, request.path, request.params, request.headers, time.time())
            self._log.append(arrival)
            fault = None if refused else state.take_fault(request.path) or state.habits.fault_for(request)
            return Admission(arrival, refused, fault, state.drifted, state)

    def finish(self, admission: Admission, status: int | None) -> None:
        """Record that a request has ended. Later calls for the same request do nothing."""
        with self._lock:
            if admission.arrival.finished is None:
                admission.arrival.finished, admission.arrival.status = time.time(), status
                admission.state.in_flight -= 1

    def requests(self, source: str | None) -> list[Arrival]:
        with self._lock:
            if source is not None:
                self._state(source)
            return [arrival for arrival in self._log if source in (None, arrival.source)]

    def stats(self) -> dict[str, Stats]:
        with self._lock:
            return {name: replace(state.stats) for name, state in self._states.items()}

    def inject(self, source: str, fault: Fault) -> None:
        with self._lock:
            self._state(source).faults.append(fault)

    def set_habits(self, source: str, habits: Habits) -> None:
        with self._lock:
            state = self._state(source)
            state.habits, state.blocked_until = habits, -math.inf
            state.requests_until_block = math.inf if habits.block_after is None else habits.block_after

    def drift(self, source: str) -> None:
        with self._lock:
            self._state(source).drifted = True

    def _state(self, source: str) -> _State:
        if not isinstance(source, str) or source not in self._states:
            raise ValueError(f"unknown source {source!r:.60}; choose from {', '.join(self._states)}")
        return self._states[source]
