"""One source's pending jobs, the calls that wait for them, and the choice of the next batch. No I/O."""

import asyncio
import heapq
import itertools
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import anyio

from biorelay_broker.server import ADMISSION_SHARE
from biorelay_contracts.catalogue import title_of
from biorelay_contracts.errors import BiorelayError, RateLimitedError, Reason, UpstreamError
from biorelay_contracts.protocol import DEFAULT_TIMEOUT, CallOptions, Priority
from biorelay_workers.kit import Fetch, Lookup, Quota
from biorelay_workers.runtime.cache import Entry

TIME_TO_FINISH = 2.5
"""Seconds that a call must have left for quota to be spent on its start, or half its time if that is less.

Otherwise an overloaded source starts each call just before its deadline, and finishes none.
"""
OPTIONAL_LOOKUP_TIMEOUT = 3.0
INTERACTIVE_STREAK = 4
"""Interactive batches in a row, while bulk work waits, after which that gets one."""
LINGER_WHEN_IDLE, LINGER_WHEN_BUSY = 0.002, 0.025
"""Seconds to wait for more lookups before a batch is sent. Callers who were just answered return that soon."""
BUSY_FOR = 2.0
"""Seconds for which a source counts as busy after two calls overlapped."""
MAX_OPEN_LOOKUPS = 100_000
"""A bound on memory. One call can hold thousands of lookups, so a bound on calls is not enough."""


@dataclass(frozen=True, slots=True)
class Schedule:
    """How urgent a call's lookups are."""

    options: CallOptions
    deadline: float
    """On the event loop's clock."""
    begun: bool = False
    """Whether quota has already been spent on the call."""
    slack: float = 0
    """Seconds of the deadline that do not count in the queue, so that a long time-out costs a call no places."""

    @classmethod
    def for_call(cls, options: CallOptions, deadline: float) -> Self:
        return cls(options, deadline, slack=max(0, options.timeout - DEFAULT_TIMEOUT))


@dataclass
class SplitBudget:
    """The requests that are left for finding the rejected keys of one batch."""

    requests: int


@dataclass(eq=False, slots=True)
class Job:
    """The fetching of one key, shared by all the calls that want it."""

    fetch: Fetch[Any]
    waiters: dict["Waiter", None] = field(default_factory=dict)
    state: Literal["queued", "sent", "backing_off", "finished"] = "queued"
    sent_at: float | None = None
    retry_at: float = 0
    failures: int = 0
    last_error: BiorelayError | None = None
    split_group: Hashable = None
    """After a batch was split, the half that the job stays with."""
    split_budget: SplitBudget | None = None


@dataclass(eq=False, slots=True)
class Waiter:
    """One call's wait for some jobs."""

    schedule: Schedule
    open_jobs: int = 0
    open_essential_jobs: int = 0
    outcomes: dict[Job, Entry | BiorelayError] = field(default_factory=dict)
    _woken: asyncio.Future[None] | None = None

    def join(self, job: Job) -> None:
        job.waiters[self] = None
        self.open_jobs += 1
        self.open_essential_jobs += job.fetch.lookup.essential

    def settle(self, job: Job, outcome: Entry | BiorelayError) -> None:
        del job.waiters[self]
        self.outcomes[job] = outcome
        is_essential = job.fetch.lookup.essential
        self.open_jobs -= 1
        self.open_essential_jobs -= is_essential
        if not self.open_jobs or (is_essential and not self.open_essential_jobs):
            self._wake()

    async def wait(self, jobs: Sequence[Job]) -> None:
        """Wait for the essential jobs for as long as the call can use them, and then briefly for the others."""
        deadline = self.schedule.deadline
        reserve = 0 if self.schedule.begun else min(TIME_TO_FINISH, (deadline - anyio.current_time()) / 2)
        if self.open_essential_jobs:
            await self._sleep_until(deadline - reserve)
        if self.open_essential_jobs and any(job.sent_at for job in jobs):
            await self._sleep_until(deadline)
        if self.open_jobs and not self.open_essential_jobs:
            await self._sleep_until(min(deadline, anyio.current_time() + OPTIONAL_LOOKUP_TIMEOUT))

    async def _sleep_until(self, moment: float) -> None:
        # A future and a timer take a fraction of the memory of an event and a cancel scope.
        loop = asyncio.get_running_loop()
        self._woken, timer = loop.create_future(), loop.call_at(moment, self._wake)
        try:
            await self._woken
        finally:
            timer.cancel()

    def _wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)


class _Lane(NamedTuple):
    """What jobs must have in common to share a request."""

    lookup: Lookup[Any, Any]
    batch_key: Hashable
    split_group: Hashable


class _Item(NamedTuple):
    """A job's place in a heap. A job has one for each of its waiters."""

    due: float
    number: int
    waiter: Waiter
    job: Job


class JobQueue:
    """The jobs of one source, from the first call that wants a key until the last one has its outcome.

    Queued jobs lie in a heap for each priority and lane. Items that no longer count are removed lazily.
    """

    def __init__(self, source: str, quota: Quota) -> None:
        self._title = title_of(source)
        self._quota = quota
        self._jobs: dict[tuple[str, str], Job] = {}
        self._heaps: dict[Priority, dict[_Lane, list[_Item]]] = {"interactive": {}, "bulk": {}}
        self._numbers = itertools.count()
        self._streak = 0
        self._open_lookups = 0
        self._last_added = self._last_overlap = -math.inf
        self._work_added = anyio.Event()

    def __len__(self) -> int:
        return len(self._jobs)

    # The calls' side

    async def fetch(self, fetches: Sequence[Fetch[Any]], schedule: Schedule) -> list[Entry | BiorelayError]:
        """Queue the fetches and wait for their outcomes. A call that gives up takes nothing from the others."""
        if self._open_lookups >= MAX_OPEN_LOOKUPS * ADMISSION_SHARE[schedule.options.priority]:
            return [self._quota_error()] * len(fetches)
        waiter, began = Waiter(schedule), anyio.current_time()
        if self._open_lookups:
            self._last_overlap = began
        jobs = [self._join(fetch, waiter) for fetch in fetches]
        self._open_lookups += len(jobs)
        try:
            await waiter.wait(jobs)
            return [waiter.outcomes.get(job) or self._deadline_error(job, began) for job in jobs]
        finally:
            self._open_lookups -= len(jobs)
            for job in jobs:
                job.waiters.pop(waiter, None)
                self._drop_if_unwanted(job)

    def _join(self, fetch: Fetch[Any], waiter: Waiter) -> Job:
        job = self._jobs.setdefault((fetch.lookup.name, fetch.key_json), Job(fetch))
        if waiter not in job.waiters:
            waiter.join(job)
            if job.state == "queued":
                self._push(job, waiter)
            elif job.state == "backing_off" and job.last_error and waiter.schedule.deadline < job.retry_at:
                waiter.settle(job, job.last_error)
        return job

    def _deadline_error(self, job: Job, waiting_since: float) -> BiorelayError:
        """Why a job was not done in time: its last failure, a slow source, or else the queue."""
        if job.last_error:
            return job.last_error
        halfway = (waiting_since + anyio.current_time()) / 2
        if job.state == "sent" and job.sent_at and job.sent_at < halfway:
            message = f"{self._title} did not answer before the call's deadline."
            return UpstreamError(message, "Ask again, or allow more time.", reason=Reason.TIMEOUT)
        return self._quota_error()

    def _quota_error(self) -> RateLimitedError:
        heaps = (item for lanes in self._heaps.values() for item in lanes.items())
        requests = sum(math.ceil(len(heap) / lane.lookup.batch_size) for lane, heap in heaps)
        return RateLimitedError(
            f"Too many other calls are waiting for {self._title}'s quota to serve this one before its deadline.",
            "Wait for retry_after seconds and ask again, or allow more time.",
            reason=Reason.QUOTA,
            retry_after=max(1, requests / self._quota.per_second),
        )

    # The actor's side

    async def wait_for_work(self) -> None:
        self._work_added = anyio.Event()
        if not self.next_priority():
            await self._work_added.wait()

    def next_priority(self) -> Priority | None:
        """The priority whose turn it is, or None if nothing is queued."""
        interactive, bulk = self._next_lane("interactive"), self._next_lane("bulk")
        if bulk and (not interactive or self._streak >= INTERACTIVE_STREAK):
            return "bulk"
        return "interactive" if interactive else None

    def linger_until(self) -> float:
        """The time until which to wait for more lookups before taking a batch. It is past if the batch is full."""
        priority = self.next_priority()
        lane = priority and self._next_lane(priority)
        if not lane or sum(len(lanes.get(lane, ())) for lanes in self._heaps.values()) >= lane.lookup.batch_size:
            return -math.inf
        is_busy = self._last_added - self._last_overlap < BUSY_FOR
        return self._last_added + (LINGER_WHEN_BUSY if is_busy else LINGER_WHEN_IDLE)

    def take_batch(self) -> list[Job]:
        """The job with the earliest deadline, and as many more as can share its request."""
        priority = self.next_priority()
        lane = priority and self._next_lane(priority)
        if not priority or not lane:
            return []
        self._streak = self._streak + 1 if priority == "interactive" and self._heaps["bulk"] else 0
        batch: list[Job] = []
        for each in sorted(self._heaps, key=lambda each: each != priority):
            heap = self._heaps[each].get(lane, [])
            while len(batch) < lane.lookup.batch_size and _front(lane, heap):
                job = heapq.heappop(heap).job
                job.state = "sent"
                batch.append(job)
        return batch

    def finish(self, job: Job, outcome: Entry | BiorelayError) -> None:
        """Give a job's outcome to all its waiters."""
        self._remove(job)
        for waiter in list(job.waiters):
            waiter.settle(job, outcome)

    def back_off(self, job: Job, error: BiorelayError, until: float) -> None:
        """Hold a failed job back for a retry. Those who cannot wait for it get the error now."""
        job.state, job.last_error, job.retry_at = "backing_off", error, until
        for waiter in [waiter for waiter in job.waiters if waiter.schedule.deadline < until]:
            waiter.settle(job, error)
        self._drop_if_unwanted(job)

    def requeue(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            if job.state != "finished":
                job.state = "queued"
                for waiter in job.waiters:
                    self._push(job, waiter)
                self._drop_if_unwanted(job)

    def refuse_queued(self, error: BiorelayError, due_before: float = math.inf) -> None:
        """Fail the queued jobs for those calls whose deadline is before a time."""
        for lanes in self._heaps.values():
            for lane, heap in lanes.items():
                while (item := _front(lane, heap)) and item.waiter.schedule.deadline < due_before:
                    item.waiter.settle(item.job, error)

    def _push(self, job: Job, waiter: Waiter) -> None:
        lookup, schedule = job.fetch.lookup, waiter.schedule
        lane = _Lane(lookup, lookup.batch_key(job.fetch.key), job.split_group)
        heap = self._heaps[schedule.options.priority].setdefault(lane, [])
        heapq.heappush(heap, _Item(schedule.deadline - schedule.slack, next(self._numbers), waiter, job))
        self._last_added = anyio.current_time()
        self._work_added.set()

    def _next_lane(self, priority: Priority) -> _Lane | None:
        lanes = self._heaps[priority]
        for emptied in [lane for lane, heap in lanes.items() if not _front(lane, heap)]:
            del lanes[emptied]
        return min(lanes, key=lambda lane: lanes[lane][0], default=None)

    def _drop_if_unwanted(self, job: Job) -> None:
        # A job in flight stays: its quota is spent, so its answer is worth caching.
        if not job.waiters and job.state in ("queued", "backing_off"):
            self._remove(job)

    def _remove(self, job: Job) -> None:
        job.state = "finished"
        del self._jobs[job.fetch.lookup.name, job.fetch.key_json]


def _front(lane: _Lane, heap: list[_Item]) -> _Item | None:
    """A heap's first item that still counts. Those before it are dropped."""
    while heap:
        _, _, waiter, job = heap[0]
        if job.state == "queued" and job.split_group == lane.split_group and waiter in job.waiters:
            return heap[0]
        heapq.heappop(heap)
    return None
