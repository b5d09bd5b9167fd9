"""A source's quota as moving windows of `limits`, kept in the shared store."""

import time
from typing import NoReturn

from limits import RateLimitItemPerSecond
from limits.aio.storage import MovingWindowSupport, Storage

from biorelay_workers.kit import Quota
from biorelay_workers.runtime.stores import Store

HOLD = 2.5
"""Seconds for which a permit is good unless it is renewed, and so the most that a dead worker wastes."""


class Window(RateLimitItemPerSecond):
    __slots__ = ["key", "name", "seconds"]

    def __init__(self, source: str, name: str, amount: int, seconds: int) -> None:
        super().__init__(amount)
        self.name = name
        self.seconds = seconds
        # Without the amount, so that processes with and without an API key count together.
        self.key = f"{source}:window:{name}"

    @property
    def counts_arrivals(self) -> bool:
        """Whether an entry's time runs from the request's arrival, and not from the end of its answer."""
        return self.name != "in_flight"

    def get_expiry(self) -> int:
        return self.seconds

    def key_for(self, *identifiers: bytes | str | int | float) -> str:
        return self.key


def windows_of(source: str, quota: Quota) -> list[Window]:
    """The likeliest to be full comes first."""
    windows = [
        Window(source, "second", quota.per_second, 1),
        Window(source, "in_flight", quota.in_flight, quota.rest),
    ]
    return windows + ([Window(source, "minute", quota.per_minute, 60)] if quota.per_minute else [])


class Ledger(Storage, MovingWindowSupport):
    """Storage for `limits` that files entries under one permit's name.

    The stock storages date an entry by the caller's clock when it is granted. The promise is about
    arrivals, so these entries are dated by the store's clock, in the future, and corrected by the permit
    once it knows by when its request arrived.
    """

    STORAGE_SCHEME = None

    def __init__(self, store: Store, holder: str) -> None:
        super().__init__()
        self._store = store
        self._holder = holder

    async def acquire_entry(self, key: str, limit: int, expiry: int, amount: int = 1) -> bool:
        return await self._store.claim(key, self._holder, limit, HOLD + expiry)

    async def get_moving_window(self, key: str, limit: int, expiry: int) -> tuple[float, int]:
        (held,) = await self._store.holders(key)
        return time.time() + min(held.values(), default=0) - expiry, len(held)

    @property
    def base_exceptions(self) -> tuple[type[Exception], ...]:
        return ()

    async def _fixed_windows_only(self, *arguments: object, **options: object) -> NoReturn:
        raise NotImplementedError("this storage serves moving windows only")

    incr = get = get_expiry = check = reset = clear = _fixed_windows_only
