"""Making a step's calls, several at a time. A job waits behind other work, and stops when the source is down."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

import anyio

from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.errors import BiorelayError, ErrorCode, InvalidArgumentError, Reason
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.pacing import Pace
from biorelay_contracts.protocol import CallOptions, new_request_id
from biorelay_jobs.budget import WAITING, budget_warning
from biorelay_jobs.bulk import MIN_DELAY, Backoff, Failure, bulk_options
from biorelay_jobs.host import Listener, Workers
from biorelay_jobs.provenance import SourceUse
from biorelay_jobs.steps import Answer, Step

if TYPE_CHECKING:
    from biorelay_contracts.sources.pubchem import BulkBudget

FAILURES_IN_AN_OUTAGE = 5
"""Failed lookups with no answer between them. Fewer may each have a cause of their own."""
RECENT_ANSWER_SECONDS = 5.0
"""For how long an answer shows that the source is up. A worker's retries take longer than this."""

_OFFLINE = (
    "BIORELAY_OFFLINE is set, so values that neither the index nor the cache can answer are marked error. "
    "They can be filled in once it is unset."
)

Deliver = Callable[[Mapping[str, Answer]], None]


class Runner:
    """Makes the calls of one job, at bulk priority."""

    def __init__(
        self,
        workers: Workers,
        options: CallOptions,
        listener: Listener,
        on_use: Callable[[SourceUse], None],
        *,
        wait: bool = False,
    ) -> None:
        """With `wait`, a spent budget is waited for however long that takes."""
        self.outage: Answer | None = None
        """The failure at which the job stopped."""
        self._workers = workers
        self._options = bulk_options(options)
        self.listener = listener
        self._on_use = on_use
        self._wait = wait
        self._warned: set[str] = set()
        self._failures_in_a_row = 0
        self._last_answered = -math.inf

    async def call(self, operation: Operation[Any, ReplyT], arguments: Mapping[str, Any]) -> ReplyT:
        """Make one call, again and again while it only waits behind other work. Raises any other error."""
        backoff = Backoff(1)
        while True:
            try:
                return await self._send(operation, arguments)
            except BiorelayError as error:
                if not (delay := backoff.retry_delay(operation.name, Failure.of(error))):
                    raise
            await anyio.sleep(delay)

    async def run(self, step: Step, keys: Sequence[str], deliver: Deliver) -> None:
        """Deliver answers as they come, the quickest kind of key first. In an outage, the open keys get none."""
        if self.outage or not keys:
            return
        advance = self.listener.track(step.title, len(keys))

        def deliver_and_count(answers: Mapping[str, Answer]) -> None:
            deliver(answers)
            advance(len(answers))

        by_pace: dict[Pace, list[str]] = defaultdict(list)
        for pace, neighbours in groupby(keys, step.pace):
            by_pace[pace] += neighbours
        for pace in sorted(by_pace, key=lambda pace: -pace.keys_per_second):
            await self._run_calls(step, by_pace[pace][: pace.trial_keys], pace, deliver_and_count)
            await self._run_calls(step, by_pace[pace][pace.trial_keys :], pace, deliver_and_count)

    async def announce_budget(self, requests: int) -> None:
        """Warn if PubChem's budget has no room for so many requests for single records."""
        budget = await self._budget_for(requests) if requests else None
        if budget and budget.left < requests:
            self.warn("budget", budget_warning(requests, budget, wait=self._wait))

    def mute(self, code: str) -> None:
        """Give no warning of this kind."""
        self._warned.add(code)

    def warn(self, code: str, message: str) -> None:
        """Pass on the first warning of each code."""
        if code not in self._warned:
            self._warned.add(code)
            self.listener.warn(message)

    async def _send(self, operation: Operation[Any, ReplyT], arguments: Mapping[str, Any]) -> ReplyT:
        return await self._workers.call(operation, arguments, replace(self._options, request_id=new_request_id()))

    async def _budget_for(self, requests: int) -> "BulkBudget | None":
        """None if the workers cannot tell, in which case the job's own calls will say why."""
        try:
            budget: BulkBudget = await self._send(OPERATIONS["get_bulk_budget"], {"requests": requests})
        except BiorelayError:
            return None
        return budget

    async def _run_calls(self, step: Step, keys: Sequence[str], pace: Pace, deliver: Deliver) -> None:
        parts = pace.divide(keys)
        waiting = iter(parts)
        backoff = Backoff(pace.open_calls, wait=self._wait)

        async def take_parts() -> None:
            while not self.outage and (part := next(waiting, None)):
                await self._ask_until_settled(step, part, backoff, deliver)
            if self.outage:
                tasks.cancel_scope.cancel()

        try:
            async with anyio.create_task_group() as tasks:
                for _ in range(min(pace.open_calls, len(parts))):
                    tasks.start_soon(take_parts)
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    async def _ask_until_settled(self, step: Step, keys: Sequence[str], backoff: Backoff, deliver: Deliver) -> None:
        while keys and not self.outage:
            async with backoff.open_calls:
                began = anyio.current_time()
                answers = await self._ask(step, keys)
            failed = _failed_among(answers)
            backoff.note_answers(len(answers) - len(failed))
            delays = {key: delay for key in failed if (delay := backoff.retry_delay(key, failed[key].failure))}
            if any(failed[key].reason == Reason.BUDGET for key in delays):
                self.warn("budget", WAITING)
            for key in delays:
                del answers[key], failed[key]
            deliver(answers)
            self._watch_for_outage(failed.values(), began)
            keys = list(delays)
            if keys and not self.outage:
                await anyio.sleep(max(delays.values()))

    async def _ask(self, step: Step, keys: Sequence[str]) -> dict[str, Answer]:
        """Each key's answer. What does not fit into one request or one reply goes into further ones."""
        try:
            reply = await self._send(step.call, step.arguments(keys))
        except BiorelayError as error:
            is_too_large = isinstance(error, InvalidArgumentError) and error.reason == Reason.TOO_LARGE
            if is_too_large and (half := len(keys) // 2):
                return await self._ask(step, keys[:half]) | await self._ask(step, keys[half:])
            return dict.fromkeys(keys, step.read_error(error))
        answers = dict(zip(keys, step.read(reply), strict=True))
        failed = _failed_among(answers)
        # A reply's items do not say how long to wait.
        over_budget = [answer for answer in failed.values() if answer.reason == Reason.BUDGET]
        if over_budget and (budget := await self._budget_for(1)):
            for answer in over_budget:
                answer.retry_after = max(MIN_DELAY, budget.wait_seconds)
        for notice in step.job_warnings(reply):
            self.warn(notice.code, notice.message)
        if len(failed) < len(answers):
            self._on_use(SourceUse.of(reply.provenance))
        if not reply.provenance.cached and _came_from_the_source(answers.values()):
            self._failures_in_a_row = 0
            self._last_answered = anyio.current_time()
        left_out = [key for key, answer in failed.items() if answer.reason == Reason.TOO_LARGE]
        return answers | await self._ask(step, left_out) if 0 < len(left_out) < len(keys) else answers

    def _watch_for_outage(self, failures: Iterable[Answer], began: float) -> None:
        """Stop at a block. Count other failures, unless the source answered other lookups while that call was ending.

        Offline or over the budget, a failure concerns only its own lookup: the cache may well answer the next.
        """
        is_answering = self._last_answered >= max(began, anyio.current_time() - RECENT_ANSWER_SECONDS)
        for answer in failures:
            if answer.reason == Reason.BUDGET or self.outage:
                continue
            if answer.reason == Reason.OFFLINE:
                self.warn("offline", _OFFLINE)
            elif answer.reason == Reason.BLOCKED or not is_answering:
                self._failures_in_a_row += 1
                stops_at_once = answer.reason == Reason.BLOCKED or answer.error_code == ErrorCode.SERVICE_UNAVAILABLE
                if stops_at_once or self._failures_in_a_row >= FAILURES_IN_AN_OUTAGE:
                    self.outage = answer


def _failed_among(answers: Mapping[str, Answer]) -> dict[str, Answer]:
    return {key: answer for key, answer in answers.items() if answer.status == "error"}


def _came_from_the_source(answers: Iterable[Answer]) -> bool:
    """Whether the answers show that the source is up. A value can be `invalid` or `not_found` without asking it."""
    statuses = {answer.status for answer in answers if answer.is_final}
    return bool(statuses & {"ok", "ambiguous"}) or ("not_found" in statuses and "error" not in statuses)
