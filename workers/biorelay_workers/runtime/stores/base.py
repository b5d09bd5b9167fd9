"""The interface of the shared store: a few primitives, above which all policy is written."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

TIMEOUT = 1.5
"""Seconds after which a store that does not answer counts as gone."""
RESTART_DELAY = 1.3
"""Seconds to wait after a store has lost its slots, in which the permits that it forgot run out."""
MAX_EVICTIONS = 5_000


class CacheUsage(NamedTuple):
    entries: int
    size: int


class Store(Protocol):
    """Slots that expire by the store's own clock, and a cache of bounded size.

    Every method raises `ServiceUnavailableError` when the store cannot be used.
    """

    location: str
    """For people to read; it holds no secret."""

    async def age(self) -> float:
        """Seconds since the store was first seen after a restart that may have lost slots."""

    async def check(self) -> list[str]:
        """Try a write, and return a warning for each of the store's own settings that puts quota or cache at risk."""

    async def claim(self, key: str, holder: str, limit: int, seconds: float) -> bool:
        """Take a slot if fewer than `limit` are held, or keep the one already held, for `seconds` from now."""

    async def hold(self, keys: Mapping[str, float], holder: str) -> None:
        """Hold a slot of each key for its seconds from now, whatever the limit. Zero frees the slot."""

    async def holders(self, *keys: str) -> list[dict[str, float]]:
        """For each key, who holds a slot and for how many more seconds."""

    def read_at_once(self, keys: Sequence[str]) -> list[bytes | None] | None:
        """Like `read`, if that needs no wait. Otherwise None."""

    async def read(self, keys: Sequence[str]) -> list[bytes | None]: ...

    async def write(self, entries: Mapping[str, bytes], max_size: int) -> None:
        """Add cache entries, then drop the oldest until keys and values take at most `max_size` bytes.

        One write drops at most `MAX_EVICTIONS`, so that a lowered bound holds up nobody's permits.
        """

    async def usage(self, prefix: str = "") -> CacheUsage: ...

    async def clear(self, prefix: str = "") -> int:
        """Drop the cache entries whose keys start so, and count them."""
