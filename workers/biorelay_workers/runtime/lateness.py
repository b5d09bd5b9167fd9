"""Why a job was not done before its call's deadline. The quota is named only if it was in the way."""

import math
from collections.abc import Callable

import anyio

from biorelay_contracts.errors import BiorelayError, RateLimitedError, Reason, UpstreamError
from biorelay_contracts.protocol import missed_deadline
from biorelay_workers.runtime.jobs import Job
from biorelay_workers.runtime.schedule import Schedule

STALL = 5.0
"""Seconds of waiting for one permit, behind requests in flight, from which those count as slow."""


class Lateness:
    """Remembers what one source's queue has been waiting for."""

    def __init__(self, title: str, seconds_queued: Callable[[], float]) -> None:
        self._title = title
        self._seconds_queued = seconds_queued
        self._last_wait = -math.inf
        self._last_stall = -math.inf

    def note_wait(self, since: float, *, for_a_response: bool) -> None:
        """Record that a permit which is wanted since that moment is not to be had yet."""
        self._last_wait = anyio.current_time()
        if for_a_response and self._last_wait - since > STALL:
            self._last_stall = self._last_wait

    def error_for(self, job: Job, schedule: Schedule, waiting_since: float) -> BiorelayError:
        """The job's last failure, a slow source, the quota, or else nothing that concerns the source."""
        if job.last_error:
            return job.last_error
        halfway = (waiting_since + anyio.current_time()) / 2
        if job.state == "sent" and job.sent_at and (job.sent_at < halfway or job.bisection):
            message = f"{self._title} did not answer before the call's deadline."
            return UpstreamError(message, "Ask again, or allow more time.", reason=Reason.TIMEOUT)
        if job.bisection or self._last_stall >= waiting_since:
            message = f"{self._title} is slow or failing on other records, which held this one up past its deadline."
            return RateLimitedError(message, "Ask again, or allow more time.", reason=Reason.DEADLINE, retry_after=1)
        if self._last_wait < schedule.deadline - schedule.options.timeout:
            return missed_deadline()
        return RateLimitedError(
            f"Too many other calls are waiting for {self._title}'s quota to serve this one before its deadline.",
            "Wait for retry_after seconds and ask again, or allow more time.",
            reason=Reason.QUOTA,
            retry_after=max(1, self._seconds_queued()),
        )
