"""A source's actor: wait for work, then for a permit, then cut the batch from whatever is pending."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass

import anyio
from anyio.abc import TaskGroup

from biorelay_contracts.errors import (
    BiorelayError,
    RateLimitedError,
    Reason,
    ServiceUnavailableError,
    UpstreamError,
    internal_error,
)
from biorelay_workers.kit import InputRejected, SourceBusy, SourceFailure
from biorelay_workers.runtime.backlog import Job, SplitBudget
from biorelay_workers.runtime.cache import Cache
from biorelay_workers.runtime.jobs import Jobs
from biorelay_workers.runtime.outcome import Entry
from biorelay_workers.runtime.quota.gate import Gate, Wait
from biorelay_workers.runtime.quota.permit import Permit, PermitLapsed
from biorelay_workers.runtime.sender import Sender
from biorelay_workers.runtime.stats import Stats
from biorelay_workers.runtime.verdict import Verdict, as_error, redacted

logger = logging.getLogger(__name__)

MAX_LINGER = 0.1


@dataclass
class Actor:
    source: str
    title: str
    jobs: Jobs
    gate: Gate
    sender: Sender
    cache: Cache
    stats: Stats
    tasks: TaskGroup
    retry_delays: Sequence[float]
    secrets: Sequence[str]

    async def run(self) -> None:
        while True:
            await self.jobs.wait_for_work()
            try:
                permit = await self._wait_for_permit()
            except ServiceUnavailableError as error:
                self.jobs.refuse_queued(error)
                continue
            if permit:
                await self._linger()
                self.tasks.start_soon(self._serve, self.jobs.backlog.cut(), permit)

    async def _wait_for_permit(self) -> Permit | None:
        """None if the work went away meanwhile."""
        while priority := self.jobs.backlog.next_priority():
            granted = await self.gate.try_acquire(priority)
            if not isinstance(granted, Wait):
                return granted
            if granted.paused:
                message, hint = (
                    f"{self.title} asked for a pause.",
                    "Wait for retry_after seconds, then ask again.",
                )
                refusal = RateLimitedError(message, hint, reason=Reason.PAUSED, retry_after=max(1, granted.seconds))
                self.jobs.refuse_queued(refusal, due_before=anyio.current_time() + granted.seconds)
            await granted.nap()
        await self.gate.line.leave()
        return None

    async def _linger(self) -> None:
        latest = anyio.current_time() + MAX_LINGER
        while self.jobs.backlog.next_batch_has_room():
            until = min(self.jobs.quiet_at, latest)
            if until <= anyio.current_time():
                return
            await anyio.sleep_until(until)

    async def _serve(self, batch: list[Job], permit: Permit) -> None:
        try:
            batch = await self._without_cached(batch)
            if batch:
                await self._conclude(batch, await self._send(batch, permit))
            else:
                await permit.give_back()
        except PermitLapsed:
            self.jobs.requeue(batch)
        except InputRejected as rejection:
            self._split(batch, rejection.error)
        except SourceFailure as failure:
            await self._conclude(batch, [failure] * len(batch))
        except BiorelayError as error:
            self._fail(batch, error)
        except Exception as error:
            # Whatever a source's code does, its callers get an answer and its actor lives on.
            logger.exception("A request to %s failed unexpectedly", self.title)
            self._fail(batch, internal_error(error))

    async def _without_cached(self, batch: list[Job]) -> list[Job]:
        """Another process, or a job that ended while these calls read the cache, may have fetched them since."""
        found = await self.cache.read([job.wanted for job in batch]) if batch else []
        for job, cached in zip(batch, found, strict=True):
            wanted_fresh = any(waiter.urgency.options.fresh for waiter in job.waiters)
            if cached and not cached.expired and not wanted_fresh:
                self.jobs.finish(job, cached.entry)
        return [job for job in batch if job.state == "sent"]

    async def _send(self, batch: list[Job], permit: Permit) -> list[Verdict]:
        lookup, began = batch[0].wanted.lookup, anyio.current_time()
        calls = {waiter.urgency.options for job in batch for waiter in job.waiters}
        for job in batch:
            job.sent_at = began
        outcome = "ok"
        try:
            return await self.sender.send(lookup, [job.wanted.key for job in batch], permit)
        except BaseException as failure:
            outcome = type(failure).__name__
            self.stats.failed_requests += 1
            raise
        finally:
            fields = {
                "source": self.source,
                "lookup": lookup.name,
                "keys": len(batch),
                "outcome": outcome,
                "seconds": round(anyio.current_time() - began, 3),
                "request_ids": sorted({call.request_id for call in calls}),
                "traceparents": sorted({call.traceparent for call in calls if call.traceparent}),
            }
            logger.info("upstream request", extra={"fields": fields})

    async def _conclude(self, batch: list[Job], verdicts: Sequence[Verdict]) -> None:
        judged = list(zip(batch, verdicts, strict=True))
        # Cached first, so that a caller who asks again at once finds the answer there.
        if entries := {job.wanted: verdict for job, verdict in judged if isinstance(verdict, Entry)}:
            await self.cache.write(entries)
        for job, verdict in judged:
            if isinstance(verdict, Entry):
                self.jobs.finish(job, verdict)
            elif isinstance(verdict, BiorelayError):
                self._fail([job], verdict)
        if failed := {job: verdict for job, verdict in judged if isinstance(verdict, SourceFailure)}:
            await self._retry(failed)

    async def _retry(self, failed: dict[Job, SourceFailure]) -> None:
        """The jobs rest together, so that they can share a request again."""
        first = next(iter(failed.values()))
        step = min(max(job.failures for job in failed), len(self.retry_delays) - 1)
        delay = first.retry_after or self.retry_delays[step] * random.uniform(1, 1.25)
        if isinstance(first, SourceBusy):
            await self.gate.signals.pause(delay)
        for job, failure in failed.items():
            job.failures += 1
            error = redacted(as_error(self.title, failure, delay), self.secrets)
            if job.failures > len(self.retry_delays):
                self.jobs.finish(job, error)
            else:
                self.jobs.rest(job, error, until=anyio.current_time() + delay)
        await anyio.sleep(delay)
        self.jobs.requeue(failed)

    def _split(self, batch: list[Job], error: BiorelayError) -> None:
        if len(batch) == 1:
            return self._fail(batch, error)
        # About what these lookups would have cost unmerged, which is enough for one bad key in six.
        budget = batch[0].split_budget or SplitBudget(len(batch) + 16)
        if budget.requests < 2:
            message = f"{self.title} rejected a request that this lookup shared with many bad ones."
            return self._fail(batch, UpstreamError(message, "Ask again."))
        budget.requests -= 2
        halves = object(), object()
        for place, job in enumerate(batch):
            job.cohort, job.split_budget = halves[2 * place // len(batch)], budget
        return self.jobs.requeue(batch)

    def _fail(self, batch: list[Job], error: BiorelayError) -> None:
        error = redacted(error, self.secrets)
        for job in batch:
            if job.state == "sent":
                self.jobs.finish(job, error)
