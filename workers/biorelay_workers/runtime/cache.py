"""The cache of lookups: its keys, its entries and their lifetimes."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import anyio
from anyio.abc import TaskGroup

from biorelay_contracts.environment import without_secrets
from biorelay_contracts.errors import ServiceUnavailableError, error_from
from biorelay_workers.kit import DAY, Fetch, Lookup
from biorelay_workers.runtime.outcome import NOT_FOUND, Entry
from biorelay_workers.runtime.stores import Store

FORMAT_VERSION = b"1"
STALE_LIFETIME = 30 * DAY
"""How long past its lifetime a value may stand in for a source that is down."""
MAX_KEYS_A_READ = 2_000


class Cached(NamedTuple):
    entry: Entry
    value: Any
    expired: bool


@dataclass
class _Read:
    keys: list[str] = field(default_factory=list)
    found: list[bytes | None] | ServiceUnavailableError = field(default_factory=list)
    done: anyio.Event = field(default_factory=anyio.Event)


class Cache:
    def __init__(self, store: Store, tasks: TaskGroup, source: str, url: str, max_size: int) -> None:
        self._store = store
        self._tasks = tasks
        self._source = source
        self._url = without_secrets(url)
        self._max_size = max_size
        self._next_read: _Read | None = None

    async def read(self, wanted: Sequence[Fetch[Any]]) -> list[Cached | None]:
        stored = await self._read_with_others([self._key(each) for each in wanted])
        return [_decode(each.lookup, data) if data else None for each, data in zip(wanted, stored, strict=True)]

    async def write(self, entries: Mapping[Fetch[Any], Entry]) -> None:
        if not self._max_size:
            return
        stored = {
            self._key(wanted): b"%b %.3f %b" % (FORMAT_VERSION, entry.retrieved_at, entry.value_json)
            for wanted, entry in entries.items()
        }
        # The answers are good even if they cannot be kept.
        with suppress(ServiceUnavailableError):
            await self._store.write(stored, self._max_size)

    def _key(self, wanted: Fetch[Any]) -> str:
        identity = f"{self._url} {wanted.lookup.version} {wanted.key_json}"
        return f"{self._source}:{wanted.lookup.name}:{hashlib.blake2s(identity.encode(), digest_size=16).hexdigest()}"

    async def _read_with_others(self, keys: list[str]) -> list[bytes | None]:
        """Calls that come in one turn of the event loop share a trip to the store."""
        read = self._next_read
        if read is None or len(read.keys) >= MAX_KEYS_A_READ:
            read = self._next_read = _Read()
            self._tasks.start_soon(self._perform, read)
        start = len(read.keys)
        read.keys += keys
        await read.done.wait()
        if isinstance(read.found, ServiceUnavailableError):
            raise error_from(read.found.error)
        return read.found[start : start + len(keys)]

    async def _perform(self, read: _Read) -> None:
        if self._next_read is read:
            self._next_read = None
        try:
            read.found = await self._store.read(read.keys)
        except ServiceUnavailableError as error:
            read.found = error
        read.done.set()


def value_of(lookup: Lookup[Any, Any], entry: Entry) -> Any:
    return None if entry.value_json == NOT_FOUND else lookup.values.validate_json(entry.value_json)


def _decode(lookup: Lookup[Any, Any], data: bytes) -> Cached | None:
    """None for an entry that is unreadable or of no more use."""
    try:
        version, retrieved_at, value_json = data.split(b" ", 2)
        entry = Entry(value_json, float(retrieved_at), cached=True)
        value = value_of(lookup, entry)
    except (ValueError, TypeError):
        return None
    age = time.time() - entry.retrieved_at
    usable_for = lookup.not_found_lifetime if value is None else lookup.lifetime + STALE_LIFETIME
    if version != FORMAT_VERSION or not -DAY < age < usable_for:
        return None
    return Cached(entry, value, expired=age >= lookup.lifetime)
