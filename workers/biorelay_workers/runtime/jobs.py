"""A job, which is the fetching of one key, and the calls that wait for it."""

import asyncio
import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

import anyio

from biorelay_contracts.errors import BiorelayError
from biorelay_workers.kit import Fetch, Lookup
from biorelay_workers.runtime.batching import Bisection
from biorelay_workers.runtime.cache import Entry
from biorelay_workers.runtime.schedule import Schedule

TIME_TO_FINISH = 2.5
"""Seconds that a call must have left for quota to be spent on its start, or half its time if that is less.

Otherwise an overloaded source starts each call just before its deadline, and finishes none.
"""
OPTIONAL_LOOKUP_TIMEOUT = 3.0


@dataclass(eq=False, slots=True)
class Job:
    """The fetching of one key, shared by all the calls that want it."""

    fetch: Fetch[Any]
    waiters: dict["Waiter", None] = field(default_factory=dict)
    state: Literal["queued", "sent", "backing_off", "finished"] = "queued"
    sent_at: float | None = None
    retry_at: float = 0
    failures: int = 0
    failures_alone: int = 0
    """Failed requests that held no other key, and so point to this one."""
    splits: int = 0
    last_error: BiorelayError | None = None
    split_group: Hashable = None
    """The job shares a request only with jobs of the same group, such as its part of a batch that was split."""
    bisection: Bisection | None = None
    was_probe: bool = False

    @property
    def lookup(self) -> Lookup[Any, Any]:
        return self.fetch.lookup

    @property
    def is_bulk(self) -> bool:
        """Whether no person waits for it."""
        return all(waiter.schedule.options.priority == "bulk" for waiter in self.waiters)


@dataclass(eq=False, slots=True)
class Waiter:
    """One call's wait for some jobs."""

    schedule: Schedule
    jobs: list[Job] = field(default_factory=list)
    wakes_at: float = math.inf
    open_jobs: int = 0
    open_essential_jobs: int = 0
    outcomes: dict[Job, Entry | BiorelayError] = field(default_factory=dict)
    _woken: asyncio.Future[None] | None = None

    def join(self, job: Job) -> None:
        job.waiters[self] = None
        self.open_jobs += 1
        self.open_essential_jobs += job.lookup.essential

    def settle(self, job: Job, outcome: Entry | BiorelayError) -> None:
        del job.waiters[self]
        self.outcomes[job] = outcome
        is_essential = job.lookup.essential
        self.open_jobs -= 1
        self.open_essential_jobs -= is_essential
        if not self.open_jobs or (is_essential and not self.open_essential_jobs):
            self._wake()

    async def wait(self) -> None:
        """Wait for the essential jobs for as long as the call can use them, and then briefly for the others."""
        deadline = self.schedule.deadline
        reserve = 0 if self.schedule.begun else min(TIME_TO_FINISH, (deadline - anyio.current_time()) / 2)
        if self.open_essential_jobs:
            await self._sleep_until(deadline - reserve)
        if self.open_essential_jobs and any(job.sent_at for job in self.jobs):
            await self._sleep_until(deadline)
        if self.open_jobs and not self.open_essential_jobs:
            await self._sleep_until(min(deadline, anyio.current_time() + OPTIONAL_LOOKUP_TIMEOUT))

    async def _sleep_until(self, moment: float) -> None:
        # A future and a timer take a fraction of the memory of an event and a cancel scope.
        loop = asyncio.get_running_loop()
        self.wakes_at = moment
        self._woken, timer = loop.create_future(), loop.call_at(moment, self._wake)
        try:
            await self._woken
        finally:
            timer.cancel()

    def _wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)
