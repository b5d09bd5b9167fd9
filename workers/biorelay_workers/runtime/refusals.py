"""What a refusal means: load, strangers at our address, one bad query, one kind of request, or a block.

What concerns every process goes to the throttle. What is learned about a kind of request stays in this one.
"""

import logging
import math
import zlib
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

import anyio

from biorelay_contracts.catalogue import title_of
from biorelay_contracts.errors import RateLimitedError, Reason, UpstreamError
from biorelay_contracts.replies import Notice
from biorelay_workers.kit import DAY, InputRejected, Lookup, SourceBusy
from biorelay_workers.runtime.jobs import Job
from biorelay_workers.runtime.throttle import REFUSALS_IN_A_BLOCK, REGAINING_SECONDS, Throttle, ThrottleState

logger = logging.getLogger(__name__)

REFUSALS_OF_A_KIND = 8
"""Refusals in a row of one lookup, while others are answered, after which that lookup is given a rest."""
KIND_REST = 60.0
CONTEST_TIME = 30.0
"""Seconds after an answer in which, among strangers, even many refusals in a row are bad luck and no block."""
NOTICE_INTERVAL = DAY


@dataclass
class _Run:
    """The refusals of one lookup since it was last answered."""

    began: float
    suspects: frozenset[str]
    count: int = 0
    rests_until: float = -math.inf


class Refusals:
    """Watches one source's responses for refusals."""

    def __init__(self, source: str, throttle: Throttle, delay_after: Callable[[int], float]) -> None:
        self._title = title_of(source)
        self._throttle = throttle
        self._delay_after = delay_after
        self._runs: dict[Lookup[Any, Any], _Run] = {}
        self._last_answer = -math.inf
        self._last_too_fast = -math.inf
        self._last_shared_answer = -math.inf
        """The latest answer that followed a refusal for too many requests, as none would in a block."""
        self._last_logged = -math.inf
        self._told: set[str] = set()

    @asynccontextmanager
    async def watching(self, jobs: Sequence[Job], state: ThrottleState) -> AsyncIterator[None]:
        """Learn from the response that the block reads. `state` is the throttle's when the request was permitted."""
        try:
            yield
        except SourceBusy as busy:
            # Requests that are refused together or in a row are one loss.
            if busy.too_fast and not state.refusals:
                self._last_too_fast = anyio.current_time()
                await self._throttle.halve(state.regained_pace)
            busy.is_contest = busy.too_fast and self._has_strangers()
            if busy.is_contest:
                state = replace(state, refusals=min(state.refusals, REFUSALS_IN_A_BLOCK - 2))
            busy.retry_after = await self._note_refusal(jobs, state, busy.retry_after)
            raise
        except UpstreamError as error:
            if error.reason == Reason.REFUSED:
                await self._note_refusal(jobs, state, None)
            raise
        except InputRejected:
            await self._note_answer(jobs, state)
            raise
        await self._note_answer(jobs, state)

    def error_for(self, lookup: Lookup[Any, Any]) -> RateLimitedError | None:
        """The error for a kind of request that is being given a rest, or None if it may be sent."""
        run = self._runs.get(lookup)
        if run is None or (seconds := run.rests_until - anyio.current_time()) <= 0:
            return None
        return RateLimitedError(
            f"{self._title} keeps refusing this kind of request, although it answers others.",
            "Wait for retry_after seconds, then ask again.",
            reason=Reason.BUSY,
            retry_after=max(1, seconds),
        )

    def has_notice_for(self, caller: str) -> bool:
        return caller not in self._told and self._has_strangers()

    def notice_for(self, caller: str) -> Notice | None:
        """The warning about strangers at our address, if it is due. Each caller gets it once a day."""
        if not self.has_notice_for(caller):
            return None
        self._told.add(caller)
        return Notice(code="shared_address", message=self._about_strangers())

    async def _note_refusal(self, jobs: Sequence[Job], state: ThrottleState, asked: float | None) -> float | None:
        """Returns the seconds for which everyone pauses, or None if the refusal concerns only these jobs."""
        marks = frozenset(f"{zlib.crc32(job.fetch.key_json.encode()):x}" for job in jobs)
        self._count_against_kind(jobs[0].lookup, marks)
        refusals, suspects = state.refusals + 1, state.suspects_with(marks)
        is_one_query = bool(suspects) and refusals == REFUSALS_IN_A_BLOCK
        pause = asked or (None if is_one_query else self._delay_after(refusals))
        await self._throttle.note_refusal(refusals, pause or 0, suspects)
        return pause

    def _count_against_kind(self, lookup: Lookup[Any, Any], marks: frozenset[str]) -> None:
        now = anyio.current_time()
        run = self._runs.setdefault(lookup, _Run(now, marks))
        run.count += 1
        run.suspects &= marks
        if run.count >= REFUSALS_OF_A_KIND and not run.suspects and self._last_answer > run.began:
            run.rests_until = now + KIND_REST

    async def _note_answer(self, jobs: Sequence[Job], state: ThrottleState) -> None:
        self._last_answer = anyio.current_time()
        self._runs.pop(jobs[0].lookup, None)
        if self._last_answer - self._last_too_fast < REGAINING_SECONDS:
            self._last_shared_answer = self._last_answer
        if self._has_strangers() and self._last_answer - self._last_logged > NOTICE_INTERVAL:
            self._last_logged = self._last_answer
            self._told.clear()
            logger.warning(self._about_strangers())
        await self._throttle.note_answer(state.refusals)

    def _has_strangers(self) -> bool:
        return anyio.current_time() - self._last_shared_answer < CONTEST_TIME

    def _about_strangers(self) -> str:
        return (
            f"{self._title} refused requests although biorelay kept to its quota, so others probably share this "
            "network address. biorelay has slowed down. If they use it too, one server for all of you "
            "(`biorelay serve`) would share the quota."
        )
