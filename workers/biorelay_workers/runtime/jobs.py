"""The jobs of one source, from the first call that wants a key until the last one has its outcome."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import anyio

from biorelay_broker.server import ADMISSION_SHARE
from biorelay_contracts.errors import BiorelayError, RateLimitedError, Reason, UpstreamError
from biorelay_workers.kit import Fetch
from biorelay_workers.runtime.backlog import Backlog, Job, Waiter
from biorelay_workers.runtime.outcome import Outcome, Urgency

TIME_TO_FINISH = 2.5
"""Seconds that a call must have left for quota to be spent on its start, or half its time if that is less.

Otherwise an overloaded source starts each call just before its deadline, and finishes none.
"""
PATIENCE_FOR_INCIDENTALS = 3.0
QUIET_WHEN_IDLE, QUIET_WHEN_BUSY = 0.002, 0.025
"""Callers who were just answered return within milliseconds, so a short wait fills a busy source's batches."""
BUSY_FOR = 2.0
MAX_OPEN_LOOKUPS = 100_000
"""One call can hold thousands, so a bound on calls alone does not bound memory."""


class Jobs:
    def __init__(self, title: str, per_second: int) -> None:
        self.backlog = Backlog()
        self._last_added = self._last_crowded = -math.inf
        self._title = title
        self._per_second = per_second
        self._by_key: dict[tuple[str, str], Job] = {}
        self._open_lookups = 0
        self._work_added = anyio.Event()

    def __len__(self) -> int:
        return len(self._by_key)

    @property
    def quiet_at(self) -> float:
        """When no more calls are to be expected soon, unless another comes first."""
        is_busy = self._last_added - self._last_crowded < BUSY_FOR
        return self._last_added + (QUIET_WHEN_BUSY if is_busy else QUIET_WHEN_IDLE)

    async def fetch(self, wanted: Sequence[Fetch[Any]], urgency: Urgency) -> list[Outcome]:
        """Wait until the deadline at most. A caller that leaves takes nothing from the others."""
        if self._open_lookups >= MAX_OPEN_LOOKUPS * ADMISSION_SHARE[urgency.options.priority]:
            return [self._overloaded()] * len(wanted)
        if self._open_lookups:
            self._last_crowded = anyio.current_time()
        self._open_lookups += len(wanted)
        try:
            return await self._fetch(wanted, urgency)
        finally:
            self._open_lookups -= len(wanted)

    async def _fetch(self, wanted: Sequence[Fetch[Any]], urgency: Urgency) -> list[Outcome]:
        waiter, began = Waiter(urgency), anyio.current_time()
        jobs = [self._join(each, waiter) for each in wanted]
        for job in dict.fromkeys(jobs):
            if job.last_error and job.state == "resting" and urgency.deadline < job.resting_until:
                waiter.settle(job, job.last_error)
        try:
            await _wait_for(waiter, jobs)
            return [waiter.outcomes.get(job) or self._missed_deadline(job, began) for job in jobs]
        finally:
            for job in jobs:
                job.waiters.pop(waiter, None)
                self._forget_if_unwanted(job)

    async def wait_for_work(self) -> None:
        self._work_added = anyio.Event()
        if not self.backlog.next_priority():
            await self._work_added.wait()

    def finish(self, job: Job, outcome: Outcome) -> None:
        job.state = "finished"
        del self._by_key[_key(job.wanted)]
        for waiter in list(job.waiters):
            waiter.settle(job, outcome)

    def rest(self, job: Job, error: BiorelayError, until: float) -> None:
        """Hold a failed job back for a retry. Those who cannot wait for it get the failure now."""
        job.state, job.last_error, job.resting_until = "resting", error, until
        for waiter in [waiter for waiter in job.waiters if waiter.urgency.deadline < until]:
            waiter.settle(job, error)
        self._forget_if_unwanted(job)

    def requeue(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            if job.state != "finished":
                job.state = "queued"
                for waiter in job.waiters:
                    self._queue(job, waiter)
                self._forget_if_unwanted(job)

    def refuse_queued(self, error: BiorelayError, due_before: float = math.inf) -> None:
        for job, waiter in self.backlog.take_due_before(due_before):
            waiter.settle(job, error)

    def _join(self, wanted: Fetch[Any], waiter: Waiter) -> Job:
        job = self._by_key.get(_key(wanted)) or Job(wanted)
        if waiter not in job.waiters:
            if job.state == "queued":
                self._queue(job, waiter)
            self._by_key[_key(wanted)] = job
            waiter.join(job)
        return job

    def _queue(self, job: Job, waiter: Waiter) -> None:
        self.backlog.add(job, waiter)
        self._last_added = anyio.current_time()
        self._work_added.set()

    def _forget_if_unwanted(self, job: Job) -> None:
        # A job in flight stays: its quota is spent, so its answer is worth caching.
        if not job.waiters and job.state in ("queued", "resting"):
            job.state = "finished"
            del self._by_key[_key(job.wanted)]

    def _missed_deadline(self, job: Job, waiting_since: float) -> BiorelayError:
        if job.last_error:
            return job.last_error
        halfway = (waiting_since + anyio.current_time()) / 2
        if job.state == "sent" and job.sent_at and job.sent_at < halfway:
            return UpstreamError(
                f"{self._title} did not answer before the deadline.",
                "Ask again, or allow more time.",
                reason=Reason.TIMEOUT,
            )
        return self._overloaded()

    def _overloaded(self) -> RateLimitedError:
        return RateLimitedError(
            f"The quota of {self._title} cannot serve this call before its deadline.",
            "Wait for retry_after seconds and ask again, or allow more time.",
            reason=Reason.QUOTA,
            retry_after=max(1, self.backlog.requests_needed() / self._per_second),
        )


async def _wait_for(waiter: Waiter, jobs: Sequence[Job]) -> None:
    deadline = waiter.urgency.deadline
    reserve = 0 if waiter.urgency.begun else min(TIME_TO_FINISH, (deadline - anyio.current_time()) / 2)
    if waiter.open_essentials:
        await waiter.wait(deadline - reserve)
    if waiter.open_essentials and any(job.sent_at for job in jobs):
        await waiter.wait(deadline)
    if waiter.open_jobs and not waiter.open_essentials:
        await waiter.wait(min(deadline, anyio.current_time() + PATIENCE_FOR_INCIDENTALS))


def _key(wanted: Fetch[Any]) -> tuple[str, str]:
    return wanted.lookup.name, wanted.key_json
