"""Where a source's calls come in: find the handler, check the arguments, and keep the books."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import anyio

from biorelay_broker.bus import Message
from biorelay_broker.caller import Caller
from biorelay_broker.server import Endpoint, Incoming
from biorelay_contracts.catalogue import find_operation
from biorelay_contracts.errors import (
    BiorelayError,
    InvalidArgumentError,
    RateLimitedError,
    Reason,
    ServiceUnavailableError,
    excerpt,
)
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.protocol import REQUEST_ID_HEADER, SUBJECT_PREFIX, TRACEPARENT_HEADER, header
from biorelay_contracts.validation import parse_request
from biorelay_workers.kit import Call, Fetch, Service
from biorelay_workers.runtime.outcome import Urgency
from biorelay_workers.runtime.pipeline import Pipeline
from biorelay_workers.runtime.stats import Stats

logger = logging.getLogger(__name__)

ROUTINE_LINES_A_SECOND = 100
"""A line costs a good part of a cached call, so further successes without a traceparent are only counted."""


class Desk:
    """Each source admits its own calls, so one that waits on others cannot crowd them out."""

    def __init__(self, source: str, service: Service, pipeline: Pipeline | None, stats: Stats, caller: Caller) -> None:
        self.source = source
        self.subject = f"{SUBJECT_PREFIX}.{source}.>"
        self.queue_group = f"biorelay-{source}"
        self.pipeline = pipeline
        self.stats = stats
        self.endpoint = Endpoint(self._answer, self._record)
        self._caller = caller
        self._handlers = {handler.operation.subject: handler for handler in service.handlers}
        self._second = self._routine_calls = 0

    async def _answer(self, incoming: Incoming) -> bytes:
        handler = self._handlers.get(incoming.subject)
        if handler is None:
            operation = find_operation(incoming.subject.rpartition(".")[2])
            raise InvalidArgumentError(
                f"{operation.name} is not served on this subject.",
                f"Send it to {operation.subject}.",
                invalid_input=incoming.subject,
            )
        request = parse_request(handler.operation.request, incoming.body)
        urgency = Urgency(incoming.options, incoming.deadline, slack=max(0, incoming.options.timeout - 30))
        call = Call(self.source, _Backend(self.pipeline, self._caller, urgency))
        reply = await handler.answer(request, call)
        if call.outage:
            raise call.outage
        reply.warnings += call.warnings
        return bytes(reply.encode())

    def _record(self, request: Message, seconds: float, error: BiorelayError | None) -> None:
        self.stats.calls += 1
        self.stats.call_seconds += seconds
        if error:
            self.stats.errors[error.code] += 1
            self.stats.last_error = error.code
        traceparent = header(request.headers, TRACEPARENT_HEADER)
        if logger.isEnabledFor(logging.INFO if error or traceparent else self._routine_level()):
            fields = {
                "subject": excerpt(request.subject),
                "outcome": error.code if error else "ok",
                "seconds": round(seconds, 4),
                "request_id": excerpt(header(request.headers, REQUEST_ID_HEADER)),
                "traceparent": excerpt(traceparent),
            }
            logger.info("call", extra={"fields": fields})

    def _routine_level(self) -> int:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._routine_calls = second, 0
        self._routine_calls += 1
        return logging.INFO if self._routine_calls <= ROUTINE_LINES_A_SECOND else logging.DEBUG


@dataclass
class _Backend:
    pipeline: Pipeline | None
    caller: Caller
    urgency: Urgency

    async def resolve(self, fetches: Sequence[Fetch[Any]]) -> None:
        if fetches and self.pipeline:
            await self.pipeline.resolver.resolve(fetches, self.urgency)
        for each in fetches:
            if isinstance(each.error, ServiceUnavailableError):
                each.result()
        if any(not (each.error or each.cached) and each.lookup.essential for each in fetches):
            self.urgency = replace(self.urgency, begun=True)

    async def ask(self, operation: Operation[Any, ReplyT], arguments: dict[str, Any]) -> ReplyT:
        seconds = max(0.001, self.urgency.deadline - anyio.current_time() - 0.4)
        with anyio.move_on_after(seconds + 0.4):
            return await self.caller.call(operation, arguments, replace(self.urgency.options, timeout=seconds))
        raise RateLimitedError(
            f"{operation.name} was not served in time.", "Ask again.", reason=Reason.DEADLINE, retry_after=1
        )
