"""Lookups that wait for quota, and the choice of the next batch. No I/O."""

import asyncio
import heapq
import itertools
import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.protocol import Priority
from biorelay_workers.kit import Fetch, Lookup
from biorelay_workers.runtime.outcome import Outcome, Urgency

INTERACTIVE_STREAK = 4
"""Interactive batches in a row, while bulk work waits, after which that gets one."""


@dataclass(eq=False, slots=True)
class Waiter:
    """One call's wait for some jobs."""

    urgency: Urgency
    open_jobs: int = 0
    open_essentials: int = 0
    outcomes: dict["Job", Outcome] = field(default_factory=dict)
    _woken: asyncio.Future[None] | None = None

    def join(self, job: "Job") -> None:
        job.waiters[self] = None
        self.open_jobs += 1
        self.open_essentials += job.wanted.lookup.essential

    def settle(self, job: "Job", outcome: Outcome) -> None:
        del job.waiters[self]
        self.outcomes[job] = outcome
        is_essential = job.wanted.lookup.essential
        self.open_jobs -= 1
        self.open_essentials -= is_essential
        if not self.open_jobs or (is_essential and not self.open_essentials):
            self._wake()

    async def wait(self, deadline: float) -> None:
        """Until the essential jobs are settled or, if they already are, until all are."""
        # A future and a timer take a fraction of the memory of an event and a cancel scope.
        loop = asyncio.get_running_loop()
        self._woken, timer = loop.create_future(), loop.call_at(deadline, self._wake)
        try:
            await self._woken
        finally:
            timer.cancel()

    def _wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)


@dataclass
class SplitBudget:
    """Requests left for finding the rejected inputs of one batch."""

    requests: int


@dataclass(eq=False, slots=True)
class Job:
    """One key's fetch, shared by all the calls that want it."""

    wanted: Fetch[Any]
    waiters: dict[Waiter, None] = field(default_factory=dict)
    state: Literal["queued", "sent", "resting", "finished"] = "queued"
    sent_at: float | None = None
    resting_until: float = 0
    failures: int = 0
    last_error: BiorelayError | None = None
    cohort: Hashable = None
    """After a split, the half that the job stays with."""
    split_budget: SplitBudget | None = None


class _Lane(NamedTuple):
    """Jobs that may share a request."""

    lookup: Lookup[Any, Any]
    batch_key: Hashable
    cohort: Hashable


class _Place(NamedTuple):
    due: float
    number: int
    waiter: Waiter
    job: Job


class Backlog:
    """Each waiter gives its job a place. Places that lost their meaning are dropped when they reach the front."""

    def __init__(self) -> None:
        self._queues: dict[Priority, dict[_Lane, list[_Place]]] = {"interactive": {}, "bulk": {}}
        self._numbers = itertools.count()
        self._streak = 0

    def add(self, job: Job, waiter: Waiter) -> None:
        wanted, urgency = job.wanted, waiter.urgency
        lane = _Lane(wanted.lookup, wanted.lookup.batch_key(wanted.key), job.cohort)
        places = self._queues[urgency.options.priority].setdefault(lane, [])
        heapq.heappush(places, _Place(urgency.deadline - urgency.slack, next(self._numbers), waiter, job))

    def next_priority(self) -> Priority | None:
        """Whose turn it is, or None if nothing waits."""
        interactive, bulk = self._front_lane("interactive"), self._front_lane("bulk")
        if bulk and (not interactive or self._streak >= INTERACTIVE_STREAK):
            return "bulk"
        return "interactive" if interactive else None

    def next_batch_has_room(self) -> bool:
        priority = self.next_priority()
        lane = priority and self._front_lane(priority)
        return bool(lane and sum(len(lanes.get(lane, ())) for lanes in self._queues.values()) < lane.lookup.batch_size)

    def cut(self) -> list[Job]:
        """The job with the earliest deadline, and as many more as can share its request."""
        priority = self.next_priority()
        lane = priority and self._front_lane(priority)
        if not priority or not lane:
            return []
        self._streak = self._streak + 1 if priority == "interactive" and self._queues["bulk"] else 0
        batch: list[Job] = []
        for queue in sorted(self._queues, key=lambda queue: queue != priority):
            places = self._queues[queue].get(lane, [])
            while len(batch) < lane.lookup.batch_size and _front(lane, places):
                job = heapq.heappop(places).job
                job.state = "sent"
                batch.append(job)
        return batch

    def take_due_before(self, moment: float) -> Iterator[tuple[Job, Waiter]]:
        for lanes in self._queues.values():
            for lane, places in lanes.items():
                while (place := _front(lane, places)) and place.waiter.urgency.deadline < moment:
                    heapq.heappop(places)
                    yield place.job, place.waiter

    def requests_needed(self) -> int:
        """An estimate, as it counts places that are yet to be dropped."""
        queued = (item for lanes in self._queues.values() for item in lanes.items())
        return sum(math.ceil(len(places) / lane.lookup.batch_size) for lane, places in queued)

    def _front_lane(self, priority: Priority) -> _Lane | None:
        lanes = self._queues[priority]
        for emptied in [lane for lane, places in lanes.items() if not _front(lane, places)]:
            del lanes[emptied]
        return min(lanes, key=lambda lane: lanes[lane][0], default=None)


def _front(lane: _Lane, places: list[_Place]) -> _Place | None:
    while places:
        _, _, waiter, job = places[0]
        if job.state == "queued" and job.cohort == lane.cohort and waiter in job.waiters:
            return places[0]
        heapq.heappop(places)
    return None
