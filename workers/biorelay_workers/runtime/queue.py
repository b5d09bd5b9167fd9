"""One source's pending jobs, and the choice of the next batch. No I/O."""

import heapq
import itertools
import math
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import anyio

from biorelay_broker.admission import OpenWork
from biorelay_contracts.catalogue import title_of
from biorelay_contracts.errors import BiorelayError, RateLimitedError, Reason, error_from
from biorelay_contracts.protocol import Priority
from biorelay_workers.kit import Fetch, Lookup, Upstream
from biorelay_workers.runtime.batching import BatchPolicy, Bisection
from biorelay_workers.runtime.cache import Entry
from biorelay_workers.runtime.jobs import Job, Waiter
from biorelay_workers.runtime.lateness import Lateness
from biorelay_workers.runtime.schedule import Schedule

INTERACTIVE_STREAK = 4
"""Interactive batches in a row, while bulk work waits, after which that gets one."""
BULK_RIDER_TIME = 0.25
"""Seconds by which the bulk keys that fill up a person's request may be expected to slow it."""
BULK_REQUEST_TIME = 1.0
"""Seconds that a bulk request's keys may take where only one request may be in flight, and a person may need it."""
INTERACTIVE_HOLD_SECONDS = 60.0
"""For how long after an interactive call bulk requests are kept that short."""
LINGER_WHEN_IDLE, LINGER_WHEN_BUSY = 0.002, 0.025
"""Seconds to wait for more lookups before a batch is sent. Callers who were just answered return that soon."""
BUSY_FOR = 2.0
"""Seconds for which a source counts as busy after two calls overlapped."""
SUSPECT_HANDICAP = 30.0
"""Seconds by which a key that failed alone counts as due later."""
MAX_OPEN_LOOKUPS = 100_000
"""A bound on memory. One call can hold thousands of lookups, so a bound on calls is not enough."""


class _Lane(NamedTuple):
    """What jobs must have in common to share a request."""

    lookup: Lookup[Any, Any]
    batch_key: Hashable
    split_group: Hashable


class _Item(NamedTuple):
    """A job's place in a heap. A job has one for each of its waiters."""

    due: float
    is_untried: bool
    """Among equally urgent jobs a retry goes first, as it may show what the untried ones would run into."""
    splits: int
    """Larger parts of a split batch go first, so that good keys do not wait for the search for a bad one."""
    number: int
    waiter: Waiter
    job: Job


class Turn(NamedTuple):
    """The kind of request that is next."""

    priority: Priority
    lane: _Lane


class _RoundRobin:
    """The queued jobs of one priority. Callers take turns, and each caller's own jobs go by deadline.

    Each caller has a heap for each lane. Items that no longer count are removed lazily.
    """

    def __init__(self) -> None:
        self._callers: OrderedDict[str, dict[_Lane, list[_Item]]] = OrderedDict()
        self._last_served: str | None = None

    def push(self, lane: _Lane, item: _Item) -> None:
        schedule = item.waiter.schedule
        caller = schedule.options.caller
        lanes = self._callers.setdefault(caller, {})
        if (schedule.begun or item.job.sent_at) and not _first_lane(lanes):
            # A call's next step continues its turn. Waiting a whole round could waste the quota already spent.
            self._callers.move_to_end(caller, last=False)
            if self._last_served == caller:
                self._last_served = None
        heapq.heappush(lanes.setdefault(lane, []), item)

    def next_lane(self) -> _Lane | None:
        """The lane of the most urgent job of the caller whose turn it is."""
        if self._last_served is not None and self._last_served in self._callers:
            # Requeue the caller after its batch is sent, so that newer callers go first. A lookup that is not
            # essential continues the turn, as its call would not wait a whole round for it.
            lane = _first_lane(self._callers[self._last_served])
            if not lane or lane.lookup.essential:
                self._callers.move_to_end(self._last_served)
        while self._callers:
            if lane := _first_lane(next(iter(self._callers.values()))):
                return lane
            self._callers.popitem(last=False)
        return None

    def end_turn(self) -> None:
        self._last_served = next(iter(self._callers))

    def take(self, lane: _Lane, limit: int) -> list[Job]:
        """Up to `limit` of a lane's jobs, from all callers in their order."""
        jobs: list[Job] = []
        for heap in self._heaps_of(lane):
            while len(jobs) < limit and _front(lane, heap):
                job = heapq.heappop(heap).job
                job.state = "sent"
                jobs.append(job)
        return jobs

    def count(self, lane: _Lane) -> int:
        """A lane's jobs, overestimated by the items that are yet to be removed."""
        return sum(map(len, self._heaps_of(lane)))

    def _heaps_of(self, lane: _Lane) -> list[list[_Item]]:
        return [lanes[lane] for lanes in self._callers.values() if lane in lanes]


class JobQueue:
    """The jobs of one source, from the first call that wants a key until the last one has its outcome."""

    def __init__(self, source: str, upstream: Upstream) -> None:
        self._title = title_of(source)
        self.lateness = Lateness(self._title, self._seconds_queued)
        self._upstream = upstream
        self._jobs: dict[Lookup[Any, Any], dict[str, Job]] = {}
        self._waiters: set[Waiter] = set()
        self._queued: dict[Priority, _RoundRobin] = {"interactive": _RoundRobin(), "bulk": _RoundRobin()}
        self._policies: dict[Lookup[Any, Any], BatchPolicy] = {}
        self._numbers = itertools.count()
        self._streak = 0
        self._open_lookups = OpenWork()
        self._last_added = -math.inf
        self._last_overlap = -math.inf
        self._last_interactive = -math.inf
        self._work_added = anyio.Event()

    def __len__(self) -> int:
        return sum(map(len, self._jobs.values()))

    def policy_of(self, lookup: Lookup[Any, Any]) -> BatchPolicy:
        if lookup not in self._policies:
            self._policies[lookup] = BatchPolicy(lookup, self._upstream.timeout)
        return self._policies[lookup]

    # The calls' side

    async def fetch(self, fetches: Sequence[Fetch[Any]], schedule: Schedule) -> list[Entry | BiorelayError]:
        """Queue the fetches and wait for their outcomes. A call that gives up takes nothing from the others."""
        if not self._open_lookups.has_room_for(schedule.options, MAX_OPEN_LOOKUPS):
            return [self._full_error()] * len(fetches)
        waiter, began = Waiter(schedule), anyio.current_time()
        if self._waiters:
            self._last_overlap = began
        waiter.jobs = [self._join(fetch, waiter) for fetch in fetches]
        self._waiters.add(waiter)
        self._open_lookups.add(schedule.options.caller, len(fetches))
        try:
            await waiter.wait()
            return [waiter.outcomes.get(job) or self.lateness.error_for(job, schedule, began) for job in waiter.jobs]
        finally:
            self._waiters.remove(waiter)
            self._open_lookups.add(schedule.options.caller, -len(fetches))
            for job in waiter.jobs:
                job.waiters.pop(waiter, None)
                self._drop_if_unwanted(job)

    def _join(self, fetch: Fetch[Any], waiter: Waiter) -> Job:
        jobs = self._jobs.setdefault(fetch.lookup, {})
        if (job := jobs.get(fetch.key_json)) is None:
            is_suspect = self.policy_of(fetch.lookup).is_suspect(fetch.key_json)
            job = Job(fetch, split_group=object() if is_suspect else None)
            jobs[fetch.key_json] = job
        if waiter not in job.waiters:
            waiter.join(job)
            if job.state == "queued":
                self._push(job, waiter)
            elif job.state == "backing_off" and job.last_error and waiter.schedule.deadline < job.retry_at:
                waiter.settle(job, _with_time_left(job.last_error, job.retry_at))
        return job

    def _full_error(self) -> RateLimitedError:
        return RateLimitedError(
            f"The queue for {self._title} is full, and has no room for more of this caller's lookups.",
            "Wait for retry_after seconds and ask again, or make fewer calls at once.",
            reason=Reason.OVERLOADED,
            retry_after=max(1, self._seconds_queued()),
        )

    def _seconds_queued(self) -> float:
        requests = sum(math.ceil(len(jobs) / self.policy_of(lookup).limit) for lookup, jobs in self._jobs.items())
        return requests / self._upstream.quota.per_second

    # The actor's side

    async def wait_for_work(self) -> None:
        self._work_added = anyio.Event()
        if not self.next_turn():
            await self._work_added.wait()

    def next_turn(self) -> Turn | None:
        """The next kind of request, or None if nothing is queued."""
        interactive = self._queued["interactive"].next_lane()
        bulk = self._queued["bulk"].next_lane()
        if bulk and (not interactive or self._streak >= INTERACTIVE_STREAK):
            return Turn("bulk", bulk)
        return Turn("interactive", interactive) if interactive else None

    def skip_bulk_turn(self) -> None:
        self._streak = 0

    def linger_until(self) -> float:
        """The time until which to wait for more lookups before taking a batch. It is past if the batch is full."""
        turn = self.next_turn()
        if not turn or self._queued[turn.priority].count(turn.lane) >= self._batch_limit(turn):
            return -math.inf
        is_busy = self._last_added - self._last_overlap < BUSY_FOR
        return self._last_added + (LINGER_WHEN_BUSY if is_busy else LINGER_WHEN_IDLE)

    def take_batch(self) -> list[Job]:
        """The next job, and as many more as can share its request. Bulk keys fill up a person's batch."""
        if not (turn := self.next_turn()):
            return []
        queued, bulk = self._queued[turn.priority], self._queued["bulk"]
        limit = self._batch_limit(turn)
        passes_bulk_work = turn.priority == "interactive" and bulk.next_lane()
        self._streak = self._streak + 1 if passes_bulk_work else 0
        queued.end_turn()
        batch = queued.take(turn.lane, limit)
        if turn.priority == "interactive":
            self._last_interactive = anyio.current_time()
        # Where requests go one at a time, a person's must not hang on a bulk key, as it could not be given up.
        if turn.priority == "interactive" and self._upstream.quota.in_flight > 1:
            riders = self.policy_of(turn.lane.lookup).keys_within(BULK_RIDER_TIME) or 0
            batch += bulk.take(turn.lane, min(riders, limit - len(batch)))
        return batch

    def finish(self, job: Job, outcome: Entry | BiorelayError) -> None:
        """Give a job's outcome to all its waiters."""
        self._remove(job)
        for waiter in list(job.waiters):
            waiter.settle(job, outcome)

    def back_off(self, job: Job, error: BiorelayError, until: float) -> None:
        """Hold a failed job back for a retry. Those who cannot wait for it get the error now."""
        job.state = "backing_off"
        job.last_error = error
        job.retry_at = until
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

    def fail(self, jobs: Iterable[Job], error: BiorelayError) -> None:
        """Finish with an error those of the jobs that are in flight."""
        for job in jobs:
            if job.state == "sent":
                self.finish(job, error)

    def refuse_bulk(self, jobs: Sequence[Job], error: BiorelayError) -> None:
        """Fail jobs that were taken for a batch, except for the people who wait for them too."""
        for job in jobs:
            for waiter in [waiter for waiter in job.waiters if waiter.schedule.options.priority == "bulk"]:
                waiter.settle(job, error)
        self.requeue(jobs)

    def refuse_queued(self, error: BiorelayError, unless_patient_for: float = math.inf) -> None:
        """Fail the queued jobs of all calls, except those that can wait for so many seconds."""
        moment = anyio.current_time() + unless_patient_for
        for waiter in self._waiters:
            if waiter.wakes_at <= moment:
                for job in waiter.jobs:
                    if job.state == "queued" and waiter in job.waiters:
                        waiter.settle(job, error)

    def _batch_limit(self, turn: Turn) -> int:
        if isinstance(turn.lane.split_group, Bisection):
            return turn.lane.lookup.batch_size  # A failed batch stays together, as one probe will do for all of it.
        policy = self.policy_of(turn.lane.lookup)
        has_recent_interactive_call = anyio.current_time() - self._last_interactive < INTERACTIVE_HOLD_SECONDS
        if turn.priority == "bulk" and self._upstream.quota.in_flight == 1 and has_recent_interactive_call:
            # No place in flight can be kept free for a person, so bulk requests are kept short instead.
            quick = policy.keys_within(BULK_REQUEST_TIME)
            return policy.limit if quick is None else max(1, min(quick, policy.limit))
        return policy.limit

    def _push(self, job: Job, waiter: Waiter) -> None:
        schedule = waiter.schedule
        lane = _Lane(job.lookup, job.lookup.batch_key(job.fetch.key), job.split_group)
        item = _Item(_due(job, schedule), job.sent_at is None, job.splits, next(self._numbers), waiter, job)
        self._queued[schedule.options.priority].push(lane, item)
        self._last_added = anyio.current_time()
        self._work_added.set()

    def _drop_if_unwanted(self, job: Job) -> None:
        # A job in flight stays: its quota is spent, so its answer is worth caching.
        if not job.waiters and job.state in ("queued", "backing_off"):
            self._remove(job)

    def _remove(self, job: Job) -> None:
        job.state = "finished"
        del self._jobs[job.lookup][job.fetch.key_json]


def _due(job: Job, schedule: Schedule) -> float:
    """A job's rank among its caller's. A split batch is finished first, except for the keys that were found bad."""
    due = schedule.deadline - schedule.slack
    if job.failures_alone:
        return due + SUSPECT_HANDICAP
    return -math.inf if job.bisection else due


def _first_lane(lanes: dict[_Lane, list[_Item]]) -> _Lane | None:
    """The lane of a caller's most urgent job. Lanes without a job are dropped."""
    for emptied in [lane for lane, heap in lanes.items() if not _front(lane, heap)]:
        del lanes[emptied]
    return min(lanes, key=lambda lane: lanes[lane][0], default=None)


def _front(lane: _Lane, heap: list[_Item]) -> _Item | None:
    """A heap's first item that still counts. Those before it are dropped."""
    while heap:
        waiter, job = heap[0].waiter, heap[0].job
        if job.state == "queued" and job.split_group == lane.split_group and waiter in job.waiters:
            return heap[0]
        heapq.heappop(heap)
    return None


def _with_time_left(error: BiorelayError, retry_at: float) -> BiorelayError:
    """An earlier error, whose `retry_after` now counts from the present."""
    seconds = error.error.retry_after and round(max(1, retry_at - anyio.current_time()), 1)
    return error_from(error.error.model_copy(update={"retry_after": seconds}))
