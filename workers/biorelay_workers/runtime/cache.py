"""The cache of lookups: its keys, its entries and their lifetimes."""

import asyncio
import hashlib
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from anyio.abc import TaskGroup

from biorelay_contracts.environment import without_secrets
from biorelay_contracts.errors import ServiceUnavailableError, error_from
from biorelay_workers.kit import DAY, Fetch, Lookup, Upstream
from biorelay_workers.runtime.stores.base import Store

FORMAT_VERSION = b"1"
NOT_FOUND = b"null"
MAX_LIFETIMES, MAX_TIME_PAST_EXPIRY = 10, 30 * DAY
"""Bounds on the age of a value that stands in for a source that is down. What changes quickly misleads sooner."""
MAX_KEYS_A_READ = 2_000


class Entry(NamedTuple):
    """One key's value as JSON, which is how it is cached, shared between calls and passed between workers."""

    value_json: bytes
    retrieved_at: float
    cached: bool = False

    def fill(self, fetch: Fetch[Any]) -> None:
        """Give a fetch its own copy of the value."""
        fetch.value = None if self.value_json == NOT_FOUND else fetch.lookup.values.validate_json(self.value_json)
        fetch.retrieved_at, fetch.cached = self.retrieved_at, self.cached

    def try_fill(self, fetch: Fetch[Any]) -> bool:
        """Like `fill`, for an entry from the store, which may be damaged. Returns whether it could be read."""
        try:
            self.fill(fetch)
        except (ValueError, TypeError):
            return False
        return True

    def fill_if_current(self, fetch: Fetch[Any]) -> bool:
        """Like `try_fill`, unless the entry has expired."""
        lookup, is_found = fetch.lookup, self.value_json != NOT_FOUND
        if time.time() - self.retrieved_at >= _lifetime(lookup, is_found) or not self.try_fill(fetch):
            return False
        if is_found and lookup.is_outdated(fetch.value):
            fetch.value = None
            return False
        return True


class Receipt(NamedTuple):
    """Which entries some fetches were filled from. An entry that is written again gets another start."""

    keys: list[str]
    starts: list[bytes]
    expires: float


@dataclass
class _SharedRead:
    """One trip to the store, for all the calls that come in one turn of the event loop."""

    keys: list[str] = field(default_factory=list)
    found: list[bytes | None] | ServiceUnavailableError = field(default_factory=list)
    done: asyncio.Event = field(default_factory=asyncio.Event)


class Cache:
    """One source's entries in the store."""

    def __init__(self, store: Store, tasks: TaskGroup, source: str, upstream: Upstream, max_size: int) -> None:
        self._store = store
        self._tasks = tasks
        self._source = source
        self._url = " ".join(without_secrets(url) for url in (upstream.url, *upstream.other_hosts.values()))
        self._max_size = max_size
        self._next_read: _SharedRead | None = None

    async def read(self, fetches: Sequence[Fetch[Any]], *, any_age: bool = False) -> list[Entry | None]:
        """Each fetch's entry, if it has one that is current or may still stand in. Offline, any may."""
        stored = await self._read_with_others([self._key(fetch) for fetch in fetches])
        return [
            _decode(fetch.lookup, data, any_age) if data else None for fetch, data in zip(fetches, stored, strict=True)
        ]

    async def write(self, entries: Mapping[Fetch[Any], Entry]) -> None:
        if not (entries and self._max_size):
            return
        stored = {self._key(fetch): _start(entry.retrieved_at) + entry.value_json for fetch, entry in entries.items()}
        # The answers are good even if they cannot be kept.
        with suppress(ServiceUnavailableError):
            await self._store.write(stored, self._max_size)

    def receipt(self, fetches: Sequence[Fetch[Any]]) -> Receipt:
        """The receipt for fetches that were all filled from current entries."""
        expires = min(fetch.retrieved_at + _lifetime(fetch.lookup, fetch.value is not None) for fetch in fetches)
        return Receipt(list(map(self._key, fetches)), [_start(fetch.retrieved_at) for fetch in fetches], expires)

    async def still_holds(self, receipt: Receipt) -> bool:
        """Whether the store has the same entries now, and they are still current."""
        stored = await self._read_with_others(receipt.keys)
        is_same = all(data and data.startswith(start) for data, start in zip(stored, receipt.starts, strict=True))
        return is_same and time.time() < receipt.expires

    def _key(self, fetch: Fetch[Any]) -> str:
        lookup = fetch.lookup.caches_as or fetch.lookup
        identity = f"{self._url} {lookup.version} {fetch.key_json}"
        return f"{self._source}:{lookup.name}:{hashlib.blake2s(identity.encode(), digest_size=16).hexdigest()}"

    async def _read_with_others(self, keys: list[str]) -> list[bytes | None]:
        if (found := self._store.read_at_once(keys)) is not None:
            return found
        read = self._next_read
        if read is None or len(read.keys) >= MAX_KEYS_A_READ:
            read = _SharedRead()
            self._next_read = read
            self._tasks.start_soon(self._perform, read)
        start = len(read.keys)
        read.keys += keys
        await read.done.wait()
        if isinstance(read.found, ServiceUnavailableError):
            raise error_from(read.found.error)
        return read.found[start : start + len(keys)]

    async def _perform(self, read: _SharedRead) -> None:
        if self._next_read is read:
            self._next_read = None
        try:
            read.found = await self._store.read(read.keys)
        except ServiceUnavailableError as error:
            read.found = error
        read.done.set()


def _lifetime(lookup: Lookup[Any, Any], is_found: bool) -> float:
    return lookup.lifetime if is_found else min(lookup.lifetime, lookup.not_found_lifetime)


def _start(retrieved_at: float) -> bytes:
    """What stands before an entry's value in the store."""
    return b"%b %.3f " % (FORMAT_VERSION, retrieved_at)


def _decode(lookup: Lookup[Any, Any], data: bytes, any_age: bool) -> Entry | None:
    """The entry in stored bytes, or None if it is damaged, of another format, or too old for any use."""
    try:
        version, retrieved_at, value_json = data.split(b" ", 2)
        entry = Entry(value_json, float(retrieved_at), cached=True)
    except ValueError:
        return None
    oldest_copy = min(lookup.lifetime * MAX_LIFETIMES, lookup.lifetime + MAX_TIME_PAST_EXPIRY)
    usable_for = lookup.not_found_lifetime if value_json == NOT_FOUND else oldest_copy
    is_usable = -DAY < time.time() - entry.retrieved_at < (math.inf if any_age else usable_for)
    return entry if version == FORMAT_VERSION and is_usable else None
