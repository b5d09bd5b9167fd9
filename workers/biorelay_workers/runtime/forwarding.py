"""Passing cache misses to the worker that holds a source's lease, so that more workers do not mean smaller batches."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import anyio

from biorelay_broker.caller import Caller
from biorelay_broker.server import Incoming
from biorelay_contracts.errors import (
    BiorelayError,
    ErrorDetail,
    InvalidArgumentError,
    ServiceUnavailableError,
    error_from,
)
from biorelay_contracts.replies import Model
from biorelay_workers.kit import Fetch, Lookup
from biorelay_workers.runtime.jobs import Jobs
from biorelay_workers.runtime.lease import Lease
from biorelay_workers.runtime.outcome import Entry, Outcome, Urgency


class _Misses(Model):
    version: Literal[1] = 1
    begun: bool
    slack: float
    keys: list[tuple[str, str]]
    """The lookup's name and the key as JSON."""


class _Outcomes(Model):
    version: Literal[1] = 1
    outcomes: list[Entry | ErrorDetail]


class Forwarder:
    """Both ends: any worker forwards, and any may come to hold the lease."""

    def __init__(
        self, source: str, lookups: Iterable[Lookup[Any, Any]], jobs: Jobs, lease: Lease, caller: Caller
    ) -> None:
        self._source = source
        self._lookups = {lookup.name: lookup for lookup in lookups}
        self._jobs = jobs
        self._lease = lease
        self._caller = caller

    def subject_of(self, worker_id: str) -> str:
        return f"biorelay.internal.v1.{self._source}.{worker_id}"

    async def fetch(self, wanted: Sequence[Fetch[Any]], urgency: Urgency) -> list[Outcome]:
        """If the holder is silent or full, or its answer too large for the bus, this worker does the work."""
        if holder := self._lease.other_holder:
            try:
                return await self._forward(holder, wanted, urgency)
            except BiorelayError as error:
                if isinstance(error, ServiceUnavailableError):
                    self._lease.distrust(holder)
        return await self._jobs.fetch(wanted, urgency)

    async def answer(self, incoming: Incoming) -> bytes:
        try:
            misses = _Misses.model_validate_json(incoming.body)
            lookups = ((self._lookups[name], key_json) for name, key_json in misses.keys)
            wanted = [lookup.of(lookup.keys.validate_json(key_json)) for lookup, key_json in lookups]
        except (ValueError, KeyError):
            raise InvalidArgumentError("These are not lookups of this worker.", "Fetch them yourself.") from None
        outcomes = await self._jobs.fetch(
            wanted, Urgency(incoming.options, incoming.deadline, misses.begun, misses.slack)
        )
        return _Outcomes(outcomes=[each if isinstance(each, Entry) else each.error for each in outcomes]).encode()

    async def _forward(self, holder: str, wanted: Sequence[Fetch[Any]], urgency: Urgency) -> list[Outcome]:
        misses = _Misses(
            begun=urgency.begun, slack=urgency.slack, keys=[(each.lookup.name, each.key_json) for each in wanted]
        )
        options = replace(urgency.options, timeout=urgency.deadline - anyio.current_time())
        reply = await self._caller.request(self.subject_of(holder), misses.encode(), options, gap=0)
        outcomes = _Outcomes.model_validate_json(reply).outcomes
        return [each if isinstance(each, Entry) else error_from(each) for each in outcomes]
