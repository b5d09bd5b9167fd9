"""How bulk work makes its calls: behind people's, with a long deadline, and patiently when the workers are full."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple, Self

import anyio

from biorelay_contracts.errors import BiorelayError, Reason
from biorelay_contracts.protocol import CallOptions

MIN_TIMEOUT = 120.0
"""The shortest deadline of a bulk call, in seconds. It covers a worker's retries and a long wait in its queue."""
MIN_OPEN_CALLS = 20
MIN_DELAY, MAX_DELAY = 1.0, 120.0
MAX_MISSED_DEADLINES = 5
MAX_BUDGET_WAIT = 600.0
"""Seconds for which a job waits for a source's hourly budget, unless it is told to wait for as long as it takes."""

_NOT_TRIED = (Reason.QUOTA, Reason.OVERLOADED, Reason.PAUSED)


def bulk_options(options: CallOptions) -> CallOptions:
    return replace(options, priority="bulk", timeout=max(options.timeout, MIN_TIMEOUT))


class Failure(NamedTuple):
    """Why a lookup failed, as told by an error, an `error` match or an `incomplete` warning."""

    code: str | None = None
    reason: str | None = None
    retry_after: float | None = None

    @classmethod
    def of(cls, error: BiorelayError) -> Self:
        return cls(error.code, error.reason, error.error.retry_after)


class Backoff:
    """The retry policy of one bulk job: which lookups to send again, when, and how many calls to keep open.

    A lookup that only waited behind other work is sent again for as long as it takes. One that the source failed
    or refused is not, because the worker has already retried it. A missed deadline may be a long queue or a stuck
    worker, so it is retried a few times, counted from the job's last success. A spent budget is waited for briefly
    or, with `wait`, until it is renewed.
    """

    def __init__(self, max_open_calls: int, *, wait: bool = False) -> None:
        self.open_calls = anyio.CapacityLimiter(max_open_calls)
        """Hold this during each call. Its size halves when a call is turned away, and grows with each success."""
        self._max_open_calls = max_open_calls
        self._missed_deadlines: Counter[Hashable] = Counter()
        self._patience = math.inf if wait else MAX_BUDGET_WAIT
        self._waits_until = -math.inf

    def note_answers(self, lookups: int) -> None:
        """Record that so many lookups were answered."""
        if lookups:
            self._missed_deadlines.clear()
            self._resize(self.open_calls.total_tokens + lookups)

    def retry_delay(self, lookup: Hashable, failure: Failure) -> float | None:
        """Record a lookup's failure. Return the seconds to wait before sending it again, or None if it is settled."""
        if failure.reason == Reason.BUDGET:
            return self._wait_for_budget(failure.retry_after or MAX_DELAY)
        if failure.reason == Reason.DEADLINE:
            self._missed_deadlines[lookup] += 1
            if self._missed_deadlines[lookup] > MAX_MISSED_DEADLINES:
                del self._missed_deadlines[lookup]
                return None
        elif failure.reason not in _NOT_TRIED:
            return None
        self._resize(self.open_calls.total_tokens // 2)
        growing_delay = MIN_DELAY * 2.0 ** self._missed_deadlines[lookup]
        return min(max(growing_delay, failure.retry_after or 0), MAX_DELAY)

    def _wait_for_budget(self, seconds: float) -> float | None:
        """Lookups that wait at the same time use up the job's patience only once."""
        now = anyio.current_time()
        counted_until = max(now, self._waits_until)
        if now + seconds - counted_until > self._patience:
            return None
        delay = min(max(MIN_DELAY, seconds), MAX_DELAY)
        self._waits_until = max(counted_until, now + delay)
        self._patience -= self._waits_until - counted_until
        self._resize(MIN_OPEN_CALLS)
        return delay

    def _resize(self, size: float) -> None:
        self.open_calls.total_tokens = min(max(int(size), MIN_OPEN_CALLS), self._max_open_calls)
