"""The one task that sends a source's requests: wait for work, get a permit, take a batch, send it, retry it.

The permit comes before the batch, so whatever arrives during the wait for quota still joins the request.
"""

import logging
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import anyio

from biorelay_contracts.catalogue import title_of
from biorelay_contracts.errors import (
    BiorelayError,
    RateLimitedError,
    Reason,
    ServiceUnavailableError,
    UpstreamError,
    internal_error,
)
from biorelay_workers.kit import InputRejected, SourceBusy, SourceFailure
from biorelay_workers.runtime.cache import Cache, Entry
from biorelay_workers.runtime.queue import Job, JobQueue, SplitBudget
from biorelay_workers.runtime.ratelimit import Permit, PermitExpired, RateLimiter, Wait
from biorelay_workers.runtime.responses import ResponseReader
from biorelay_workers.runtime.settings import WorkerSettings
from biorelay_workers.runtime.stats import Stats

if TYPE_CHECKING:
    from biorelay_workers.runtime.http import HttpClient

logger = logging.getLogger(__name__)

MAX_LINGER = 0.1


class Actor:
    """Works through one source's queue."""

    def __init__(
        self, source: str, settings: WorkerSettings, queue: JobQueue, limiter: RateLimiter, cache: Cache, stats: Stats
    ) -> None:
        self._source = source
        self._upstream = settings.upstreams[source]
        self._retry_delays = settings.retry_delays
        self._queue = queue
        self._limiter = limiter
        self._cache = cache
        self._stats = stats
        self._reader = ResponseReader(source, self._upstream)
        self._http: HttpClient | None = None

    async def run(self) -> None:
        """Send batches until cancelled."""
        try:
            async with anyio.create_task_group() as requests:
                while True:
                    await self._queue.wait_for_work()
                    if permit := await self._wait_for_permit():
                        await self._linger()
                        requests.start_soon(self._serve, self._queue.take_batch(), permit)
        finally:
            with anyio.CancelScope(shield=True):
                await self._limiter.fair_queue.leave()
                if self._http:
                    await self._http.close()

    async def _wait_for_permit(self) -> Permit | None:
        """A permit for the next batch, or None if the work has gone away or cannot be done."""
        while priority := self._queue.next_priority():
            try:
                granted = await self._limiter.try_acquire(priority)
            except ServiceUnavailableError as error:
                self._queue.refuse_queued(error)
                return None
            if not isinstance(granted, Wait):
                return granted
            if granted.paused:
                self._queue.refuse_queued(self._pause_error(granted), anyio.current_time() + granted.seconds)
            await granted.sleep()
        await self._limiter.fair_queue.leave()
        return None

    async def _linger(self) -> None:
        latest = anyio.current_time() + MAX_LINGER
        while (until := min(self._queue.linger_until(), latest)) > anyio.current_time():  # noqa: ASYNC110 (it moves)
            await anyio.sleep_until(until)

    async def _serve(self, batch: list[Job], permit: Permit) -> None:
        """Send one batch and deal with whatever comes of it."""
        try:
            if batch := await self._without_cached(batch):
                await self._conclude(dict(zip(batch, await self._send(batch, permit), strict=True)))
            else:
                await permit.release()
        except PermitExpired:
            self._queue.requeue(batch)
        except InputRejected as rejection:
            self._split(batch, rejection.error)
        except SourceFailure as failure:
            await self._retry(dict.fromkeys(batch, failure))
        except BiorelayError as error:
            self._fail(batch, error)
        except Exception as error:
            # Whatever a source's code does, its callers get an answer and its actor lives on.
            logger.exception("A request to %s failed unexpectedly", title_of(self._source))
            self._fail(batch, internal_error(error))

    async def _without_cached(self, batch: list[Job]) -> list[Job]:
        """The jobs that still need a request. Another process may have fetched some while they were queued."""
        entries = await self._cache.read([job.fetch for job in batch]) if batch else []
        for job, entry in zip(batch, entries, strict=True):
            lookup, must_be_fresh = job.fetch.lookup, any(waiter.schedule.options.fresh for waiter in job.waiters)
            if entry and not must_be_fresh and entry.is_current(lookup) and entry.try_fill(lookup.of(job.fetch.key)):
                self._queue.finish(job, entry)
        return [job for job in batch if job.state == "sent"]

    async def _send(self, batch: list[Job], permit: Permit) -> list[Entry | BiorelayError | SourceFailure]:
        lookup, keys = batch[0].fetch.lookup, [job.fetch.key for job in batch]
        for job in batch:
            job.sent_at = anyio.current_time()
        with self._recorded(batch):
            response = await self._connect().send(lookup.request(keys), permit, lookup)
            with closing(response.body):
                await self._limiter.throttle.slow_down(self._upstream.pace(response.headers))
                return await self._reader.read(lookup, keys, response)

    async def _conclude(self, results: Mapping[Job, Entry | BiorelayError | SourceFailure]) -> None:
        # Cached first, so that a caller who asks again at once finds the answer there.
        await self._cache.write({job.fetch: entry for job, entry in results.items() if isinstance(entry, Entry)})
        for job, result in results.items():
            if isinstance(result, Entry):
                self._queue.finish(job, result)
            elif isinstance(result, BiorelayError):
                self._fail([job], result)
        if failed := {job: failure for job, failure in results.items() if isinstance(failure, SourceFailure)}:
            await self._retry(failed)

    async def _retry(self, failed: Mapping[Job, SourceFailure]) -> None:
        """Queue failed jobs again after a delay: the same for all, so that they can share a request again."""
        first = next(iter(failed.values()))
        step = min(max(job.failures for job in failed), len(self._retry_delays) - 1)
        delay = first.retry_after or self._retry_delays[step] * random.uniform(1, 1.25)
        if isinstance(first, SourceBusy):
            await self._limiter.throttle.pause(delay)
        for job, failure in failed.items():
            job.failures += 1
            error = self._reader.error_for(failure, delay)
            if job.failures > len(self._retry_delays):
                self._queue.finish(job, error)
            else:
                self._queue.back_off(job, error, until=anyio.current_time() + delay)
        await anyio.sleep(delay)
        self._queue.requeue(failed)

    def _split(self, batch: list[Job], error: BiorelayError) -> None:
        """Send a rejected batch again in halves, until the key at fault stands alone."""
        if len(batch) == 1:
            return self._fail(batch, error)
        # About what these lookups would have cost one by one, which is enough for one bad key in six.
        budget = batch[0].split_budget or SplitBudget(len(batch) + 16)
        if budget.requests < 2:
            message = f"{title_of(self._source)} rejected a request that this lookup shared with many invalid ones."
            return self._fail(batch, UpstreamError(message, "Ask again.", reason=Reason.SERVER_ERROR))
        budget.requests -= 2
        halves = object(), object()
        for place, job in enumerate(batch):
            job.split_group, job.split_budget = halves[2 * place // len(batch)], budget
        return self._queue.requeue(batch)

    def _fail(self, batch: Sequence[Job], error: BiorelayError) -> None:
        error = self._reader.without_secrets(error)
        for job in batch:
            if job.state == "sent":
                self._queue.finish(job, error)

    def _pause_error(self, pause: Wait) -> RateLimitedError:
        return RateLimitedError(
            f"{title_of(self._source)} has asked for a pause in requests.",
            "Wait for retry_after seconds, then ask again.",
            reason=Reason.PAUSED,
            retry_after=max(1, pause.seconds),
        )

    def _connect(self) -> "HttpClient":
        if self._http is None:
            # Imported on first use, so that a command answered from the cache starts sooner.
            from biorelay_workers.runtime.http import HttpClient

            self._http = HttpClient(self._source, self._upstream, self._limiter, self._stats)
        return self._http

    @contextmanager
    def _recorded(self, batch: Sequence[Job]) -> Iterator[None]:
        """Count and log the request that the block sends."""
        calls = {waiter.schedule.options for job in batch for waiter in job.waiters}
        began, outcome = anyio.current_time(), "ok"
        self._stats.lookups_sent += len(batch)
        try:
            yield
        except BaseException as failure:
            outcome = type(failure).__name__
            self._stats.failed_requests += 1
            raise
        finally:
            fields = {
                "source": self._source,
                "lookup": batch[0].fetch.lookup.name,
                "keys": len(batch),
                "outcome": outcome,
                "seconds": round(anyio.current_time() - began, 3),
                "request_ids": sorted({call.request_id for call in calls}),
                "traceparents": sorted({call.traceparent for call in calls if call.traceparent}),
            }
            logger.info("upstream request", extra={"fields": fields})
