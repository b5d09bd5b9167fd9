"""Whose turn it is on the event loop, for work that needs no request: the index, cached lists, rendering a table.

The loop runs whatever is ready in the order of arrival, and a call takes dozens of its rounds. With a long list in each
round, a cached call would take seconds. So such work is admitted in slices, with a rest after each in which all else
catches up: people's calls, but also permits, leases and heartbeats. A person then waits for the one piece of work that
is running, which is the stretch from one `take_turn` to the next `await`.
"""

import asyncio
import heapq
import itertools
import math
from typing import NamedTuple

from anyio.lowlevel import RunVar

from biorelay_contracts.protocol import CallOptions, Priority

SLICE = 0.005
"""Seconds for which work is admitted before a rest. A piece that has begun runs to its end."""
REST_SHARE = 1 / 4
"""The length of a rest, as a share of the work before it."""
MAX_BULK_REST_SHARE = 4
"""Likewise for bulk work while people keep coming, which leaves it a fifth of the time."""
LONE_AFTER = 60.0
"""Seconds without another caller after which a caller is alone, and its rests take no time."""
LONE_SLICE = 0.02
"""The slice of such a caller. Small calls that run in one round share a trip to the store."""
LONE_REST_ROUNDS = 16
"""Rounds of the loop in its rest: enough for a newcomer's call to get from its socket to the gate. Busy rounds end it
when any other rest would."""


async def take_turn(options: CallOptions) -> None:
    """Wait until this caller may compute for a few milliseconds. Call it before each piece of longer work.

    People go before bulk work, and callers take turns within a priority. It does not suspend while there is no contest.
    """
    gate = _gate.get(None)
    if gate is None:
        gate = _Gate()
        _gate.set(gate)
    await gate.enter(options.priority, options.caller)


class _Place(NamedTuple):
    """A place in a line. Each caller has one place in each round."""

    round: int
    arrival: int


class _Gate:
    """One event loop's lines, and who has come lately."""

    def __init__(self) -> None:
        self._last_change = -math.inf
        """When the latest entry came that was of another caller or priority than the one before it."""
        self._last_priority: Priority | None = None
        self._last_caller = ""
        self._loop = asyncio.get_running_loop()
        people = _Line(self, ahead=None)
        self._lines = {"interactive": people, "bulk": _Line(self, ahead=people)}

    @property
    def has_lone_caller(self) -> bool:
        return self._loop.time() - self._last_change > LONE_AFTER

    async def enter(self, priority: Priority, caller: str) -> None:
        # A client without a name is no second caller: its calls have come here under the name that the worker gave it.
        name = caller or self._last_caller
        if self._last_priority not in (None, priority) or self._last_caller not in ("", name):
            self._last_change = self._loop.time()
        self._last_priority, self._last_caller = priority, name
        await self._lines[priority].enter(caller)


class _Line:
    """The work of one priority. Callbacks move it through slices and rests, so there is no task to own."""

    def __init__(self, gate: _Gate, ahead: "_Line | None") -> None:
        self.busy_until = -math.inf
        """The end of its latest slice or rest."""
        self._gate = gate
        self._ahead = ahead
        self._loop = asyncio.get_running_loop()
        self._waiting: list[tuple[_Place, asyncio.Future[None]]] = []
        self._last_round_of: dict[str, int] = {}
        self._round = 0
        self._arrivals = itertools.count()
        self._is_idle = True
        self._is_open = False
        self._began: float | None = None
        """When the first piece of this round of the loop was admitted."""
        self._slice = SLICE
        self._to_wake = 1
        """Follows how many fit into a slice. Those who are woken and miss it keep their places."""
        self._worked = 0.0
        """Seconds of work since the last rest."""

    async def enter(self, caller: str) -> None:
        if self._is_idle:
            self._open()
        if not self._waiting and self._admits():
            return
        turn = max(self._round, self._last_round_of.get(caller, -1) + 1)
        self._last_round_of[caller] = turn
        place = _Place(turn, next(self._arrivals))
        while True:
            woken = self._loop.create_future()
            heapq.heappush(self._waiting, (place, woken))
            await woken
            if self._admits():
                self._round = max(self._round, place.round)
                self._to_wake += 1
                return
            self._to_wake = max(1, self._to_wake - 1)

    def _admits(self) -> bool:
        if not self._is_open:
            return False
        if self._began is None:
            self._began = self._loop.time()
            return True
        return self._worked + self._loop.time() - self._began < self._slice

    def _open(self) -> None:
        """Admit work for one round of the loop."""
        self._is_idle = False
        self._is_open = True
        self.busy_until = self._loop.time()
        self._slice = LONE_SLICE if self._gate.has_lone_caller else SLICE
        self._to_wake = min(self._to_wake, len(self._waiting) + 1)
        for _ in range(min(self._to_wake, len(self._waiting))):
            _, woken = heapq.heappop(self._waiting)
            if not woken.cancelled():
                woken.set_result(None)
        self._loop.call_soon(self._close)

    def _close(self) -> None:
        now = self._loop.time()
        if self._began is not None:
            self._worked += now - self._began
        self._is_open = False
        self._began = None
        self.busy_until = now
        if self._worked < self._slice:
            self._go_on()
            return
        worked, self._worked = self._worked, 0
        if self._gate.has_lone_caller:
            self._rest_for_rounds(LONE_REST_ROUNDS, now + worked * REST_SHARE)
        else:
            self.busy_until = now + worked * REST_SHARE
            self._loop.call_at(self.busy_until, self._end_rest, now + worked * MAX_BULK_REST_SHARE)

    def _rest_for_rounds(self, rounds: int, latest: float) -> None:
        if rounds and self._loop.time() < latest:
            self._loop.call_soon(self._rest_for_rounds, rounds - 1, latest)
        else:
            self._end_rest(self._loop.time() + SLICE * MAX_BULK_REST_SHARE)

    def _end_rest(self, latest: float) -> None:
        """Go on, unless the line ahead was just busy, whose calls need a moment to be finished."""
        until = min(self._ahead.busy_until + SLICE, latest) if self._ahead else -math.inf
        if self._loop.time() < until:
            self._loop.call_at(until, self._end_rest, latest)
        else:
            self._go_on()

    def _go_on(self) -> None:
        if self._waiting:
            self._open()
        else:
            self._is_idle = True
            self._last_round_of.clear()


_gate: RunVar[_Gate] = RunVar("gate")
