"""Making calls. The bus delivers at most once and every operation is a read, so lost calls are sent again."""

import itertools
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import anyio

from biorelay_broker import liveness
from biorelay_broker.bus import Bus, Message
from biorelay_broker.encoding import encode_arguments
from biorelay_contracts.errors import (
    ErrorEnvelope,
    InvalidArgumentError,
    Reason,
    ServiceUnavailableError,
    error_from,
)
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.protocol import ERROR_HEADER, HEARTBEAT_HEADER, CallOptions

GAP = 6.0
"""Seconds for which a missing part is waited for: the five that are promised, and one to reconnect."""
RESEND_PAUSE = 0.25
INTAKE_RATE = 1_000
"""Calls a second that a worker takes in, at the least. A burst is given that time before it counts as lost."""
REPLY_GRACE = 1.0
"""Seconds past the deadline to wait for the worker's own, better explained, refusal."""


@dataclass(eq=False)
class _Call:
    subject: str
    body: bytes
    options: CallOptions
    deadline: float
    token: str
    sent_at: float = 0
    taken_in_by: float = 0
    last_heard: float = 0
    silences: int = 0
    silent_since: float | None = None
    reply: Message | None = None
    woken: anyio.Event = field(default_factory=anyio.Event)


class Caller:
    def __init__(self, bus: Bus) -> None:
        self.bus = bus
        self.inbox = bus.new_inbox()
        self._tokens = map(str, itertools.count())
        self._calls: dict[str, _Call] = {}
        self._abandoned: list[str] = []
        self._closed = False
        self._unheard = 0
        self._live_subjects: dict[str, float] = {}
        """When a worker of each subject was last heard, if lately."""

    async def call(
        self, operation: Operation[Any, ReplyT], arguments: Mapping[str, Any], options: CallOptions
    ) -> ReplyT:
        """The reply as a model. An error envelope is raised."""
        return operation.reply.model_validate_json(await self.call_json(operation, arguments, options))

    async def call_json(
        self, operation: Operation[Any, Any], arguments: Mapping[str, Any], options: CallOptions
    ) -> bytes:
        """The reply as the worker sent it. An error envelope is raised."""
        return await self.request(operation.subject, encode_arguments(arguments), options)

    async def request(self, subject: str, body: bytes, options: CallOptions, gap: float = GAP) -> bytes:
        """Send until answered, riding out a missing worker, broker or store for `gap` seconds."""
        call = _Call(subject, body, options, anyio.current_time() + options.timeout, next(self._tokens))
        self._calls[call.token] = call
        try:
            return await self._send_until_answered(call, gap)
        except anyio.get_cancelled_exc_class():
            self._abandoned.append(self._reply_subject(call))
            raise
        finally:
            del self._calls[call.token]

    async def _send_until_answered(self, call: _Call, gap: float) -> bytes:
        # By hint, which names the missing part: one part's outage must not use up the patience for the next.
        missing_since: dict[str, float] = {}
        while True:
            sent = anyio.current_time()
            try:
                return await self._attempt(call)
            except ServiceUnavailableError as outage:
                now = anyio.current_time()
                was_being_served = now - sent > 2 * liveness.SILENCE
                if was_being_served:
                    missing_since.clear()
                # A frozen broker first looks like a silent worker, and has been missing for all that silence.
                began = (self.bus.outage and call.silent_since) or max(sent, now - liveness.SILENCE)
                since = missing_since.setdefault(outage.error.recovery_hint, began)
                # `retry_after` marks a gap as ridden out, so that a nested call's parent does not wait again.
                if outage.error.retry_after or now - since >= gap or now + RESEND_PAUSE >= call.deadline:
                    outage.error.retry_after = GAP
                    raise
            await anyio.sleep(RESEND_PAUSE)

    async def _attempt(self, call: _Call) -> bytes:
        if call.reply is None and not self._closed:
            # A frozen worker keeps its share of the queue group, and a lone copy might go to it again and again.
            await self._send_and_wait(call, copies=min(2**call.silences, 8))
        # While other calls are served, silence is no outage, and more copies could swamp workers that are behind.
        while call.reply is None and self._others_are_served(call):
            await self._send_and_wait(call, copies=2)
        reply, call.reply = call.reply, None
        if reply is None:
            call.silences += 1
            call.silent_since = call.silent_since or call.last_heard
            raise self._silence(call)
        if reply.says_no_responders:
            raise _no_worker(call, "No worker serves")
        if ERROR_HEADER in reply.headers:
            raise error_from(ErrorEnvelope.model_validate_json(reply.data).error)
        return reply.data

    def _others_are_served(self, call: _Call) -> bool:
        is_usable = not self._closed and not self.bus.outage
        return is_usable and call.subject in self._live_subjects and anyio.current_time() < call.deadline

    def _is_overdue(self, call: _Call, now: float) -> bool:
        heard_by = max(call.last_heard, call.taken_in_by if call.last_heard == call.sent_at else 0) + liveness.SILENCE
        return self._closed or now >= min(heard_by, call.deadline + REPLY_GRACE)

    async def _send_and_wait(self, call: _Call, copies: int) -> None:
        if self.bus.outage:
            raise _no_broker(self.bus.outage)
        if len(call.body) > self.bus.max_data_bytes:
            raise InvalidArgumentError(
                f"The request is larger than the {self.bus.max_data_bytes:,} bytes that this broker carries.",
                "Split the input over several calls, or raise max_payload in NATS.",
                reason=Reason.TOO_LARGE,
            )
        call.sent_at = call.last_heard = anyio.current_time()
        call.taken_in_by = call.sent_at + self._unheard / INTAKE_RATE
        self._unheard += 1
        headers = call.options.headers(call.deadline - call.last_heard) | {HEARTBEAT_HEADER: "1"}
        for _ in range(copies):
            await self.bus.publish(Message(call.subject, call.body, self._reply_subject(call), headers))
        # After a stall of this process, a heartbeat can arrive between being woken and running.
        while call.reply is None and not self._is_overdue(call, anyio.current_time()):
            call.woken = anyio.Event()
            await call.woken.wait()

    def _reply_subject(self, call: _Call) -> str:
        return f"{self.inbox}.{call.token}"

    def _silence(self, call: _Call) -> Exception:
        if self._closed:
            return ServiceUnavailableError(
                "The client was closed.", "Open it and ask again.", reason=Reason.CLOSED, retry_after=GAP
            )
        if self.bus.outage:
            return _no_broker(self.bus.outage)
        if call.sent_at < call.last_heard > anyio.current_time() - liveness.SILENCE:
            return liveness.missed_deadline()
        return _no_worker(call, "No worker answers")

    def receive(self, message: Message) -> None:
        token, now = message.subject.rpartition(".")[2], anyio.current_time()
        if token == liveness.HEARTBEAT_TOKEN:
            for served in filter(None, map(self._calls.get, liveness.calls_in(message))):
                served.last_heard, served.silent_since = now, None
                self._live_subjects[served.subject] = now
        elif (call := self._calls.get(token)) and call.reply is None:
            call.reply, call.silent_since = message, None
            call.woken.set()
            if not message.says_no_responders:
                self._live_subjects[call.subject] = now

    async def watch(self) -> None:
        """One timer for all calls, as a timer each would keep a burst's worth of tasks waking."""
        while True:
            await anyio.sleep(0.1)
            now = anyio.current_time()
            self._unheard = sum(call.last_heard == call.sent_at for call in self._calls.values())
            self._live_subjects = {name: at for name, at in self._live_subjects.items() if now - at < liveness.SILENCE}
            for call in self._calls.values():
                if self._is_overdue(call, now):
                    call.woken.set()
            await self._report_abandoned()

    async def close(self) -> None:
        """Fail the open calls, which nothing would wake any more."""
        self._closed = True
        for call in self._calls.values():
            self._abandoned.append(self._reply_subject(call))
            call.woken.set()
        await self._report_abandoned()

    async def _report_abandoned(self) -> None:
        abandoned, self._abandoned = self._abandoned, []
        for cancellation in liveness.cancellations_for(abandoned):
            await self.bus.publish(cancellation)


@asynccontextmanager
async def open_caller(bus: Bus) -> AsyncIterator[Caller]:
    caller = Caller(bus)
    subscription = await bus.subscribe(f"{caller.inbox}.*", caller.receive)
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(caller.watch)
            yield caller
            tasks.cancel_scope.cancel()
    finally:
        with anyio.move_on_after(2, shield=True):
            await caller.close()
            await subscription.stop()


def _no_broker(outage: str) -> ServiceUnavailableError:
    return ServiceUnavailableError(
        outage,
        "Start nats-server, correct BIORELAY_NATS_URL, or unset it to run the workers in this process.",
        reason=Reason.NO_BROKER,
    )


def _no_worker(call: _Call, opening: str) -> ServiceUnavailableError:
    source = call.subject.split(".")[-2]
    return ServiceUnavailableError(
        f"{opening} {source}.", f"Start one with `biorelay worker {source}`.", reason=Reason.NO_WORKER
    )
