"""The one place that grants a source's permits."""

from typing import NamedTuple

import anyio

from biorelay_contracts.protocol import Priority
from biorelay_workers.kit import Quota
from biorelay_workers.runtime.quota.line import Line
from biorelay_workers.runtime.quota.permit import Permit
from biorelay_workers.runtime.quota.signals import Signals, restraint_of
from biorelay_workers.runtime.quota.windows import windows_of
from biorelay_workers.runtime.stores import Store

LONGEST_NAP = 0.1
"""A held permit's entry can end sooner than it says, so waiters look again this often."""
TURN_POLL = 0.03
QUARANTINE = 1.3
"""Seconds in which the permits that a restarted store has forgotten run out."""


class Wait(NamedTuple):
    seconds: float
    paused: bool = False

    async def nap(self) -> None:
        await anyio.sleep(min(max(self.seconds, 0.001), LONGEST_NAP))


class Gate:
    def __init__(self, store: Store, source: str, quota: Quota, margin: float) -> None:
        self.signals = Signals(store, source)
        self.line = Line(store, source)
        self.windows = windows_of(source, quota)
        self._store = store
        self._quota = quota
        self._margin = margin
        self._spacing_key = f"{source}:spacing"

    async def try_acquire(self, priority: Priority) -> Permit | Wait:
        """A permit to use at once, or how long to wait. Waiting keeps a place in line until `line.leave`."""
        granted = await self._attempt(priority)
        await (self.line.stand(priority) if isinstance(granted, Wait) else self.line.leave())
        return granted

    async def acquire(self, priority: Priority) -> Permit:
        while isinstance(granted := await self.try_acquire(priority), Wait):
            await granted.nap()
        return granted

    async def _attempt(self, priority: Priority) -> Permit | Wait:
        signals, tickets, spacing = await self._store.holders(self.signals.key, self.line.key, self._spacing_key)
        paused_for, pace = restraint_of(signals)
        if paused_for:
            return Wait(paused_for, paused=True)
        if (quarantine := QUARANTINE - await self._store.age()) > 0:
            return Wait(quarantine)
        if not self.line.is_our_turn(tickets, priority):
            return Wait(TURN_POLL)
        # Evenly spaced bulk requests free their places one by one, so a person never waits a whole window.
        spaced = priority == "bulk" or pace < 1
        if spaced and spacing:
            return Wait(max(spacing.values()))
        permit = Permit(self._store, self.windows, self._margin)
        if (seconds := await permit.take()) is not None:
            return Wait(seconds)
        if spaced:
            await self._store.hold({self._spacing_key: 1 / (self._quota.per_second * pace)}, "last")
        return permit
