"""The store of one machine.

Slots expire by the monotonic clock, which all of a machine's processes share and nobody sets. It is read inside
each transaction, so waiting for the lock skews nothing.
"""

import math
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
import anyio.to_thread
from pydantic_core import to_json

from biorelay_contracts.errors import Reason, ServiceUnavailableError
from biorelay_contracts.resources import disk_full, resource_error
from biorelay_workers.runtime.stores.base import MAX_EVICTIONS, TIMEOUT, CacheUsage
from biorelay_workers.runtime.stores.sqlite_file import primary_code, shared_file

ResultT = TypeVar("ResultT")

FORMAT_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS slots (key TEXT, holder TEXT, begins REAL, expires REAL, PRIMARY KEY (key, holder));
CREATE TABLE IF NOT EXISTS cache (place INTEGER PRIMARY KEY, key TEXT UNIQUE, size INTEGER, value BLOB);
CREATE TABLE IF NOT EXISTS cache_size AS SELECT 0 AS total;
CREATE TRIGGER IF NOT EXISTS grow AFTER INSERT ON cache BEGIN UPDATE cache_size SET total = total + new.size; END;
CREATE TRIGGER IF NOT EXISTS shrink AFTER DELETE ON cache BEGIN UPDATE cache_size SET total = total - old.size; END;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

# The clock starts anew with the machine, so a slot that begins in the future is from before a restart.
_IS_HELD = "(begins <= ?2 AND ?2 < expires)"
# A range, which uses the index.
_STARTS_WITH = "key >= ?1 AND key < ?1 || char(0x10FFFF)"
_KEYS_READ_AT_ONCE = 10
_USAGE_STEP = 1_000
"""The entries that are measured in one transaction. Permits and cached calls get their turn between two."""


class SqliteStore:
    """A `Store` in a SQLite file. Its transactions run one at a time, in a thread unless they only read a little."""

    def __init__(self, path: Path) -> None:
        self.location = str(path)
        self._file = shared_file(path, _prepare)
        self._one_at_a_time = anyio.CapacityLimiter(1)
        self._last_failure: Exception | None = None

    async def age(self) -> float:
        return math.inf

    async def check(self) -> list[str]:
        # A worker's report must not wait for a lock that another process keeps.
        await self._run(lambda database: _hold(database, "check", "", 1), writes=True, abandon_on_cancel=True)
        return []

    async def claim(self, key: str, holder: str, limit: int, seconds: float) -> bool:
        def claim(database: sqlite3.Connection) -> bool:
            held = _holders(database, key)
            if granted := holder in held or len(held) < limit:
                _hold(database, key, holder, seconds)
            return granted

        return await self._run(claim, writes=True)

    async def hold(self, keys: Mapping[str, float], holder: str) -> None:
        def hold(database: sqlite3.Connection) -> None:
            for key, seconds in keys.items():
                _hold(database, key, holder, seconds)

        await self._run(hold, writes=True)

    async def holders(self, *keys: str) -> list[dict[str, float]]:
        return await self._run(lambda database: [_holders(database, key) for key in keys], writes=False)

    def read_at_once(self, keys: Sequence[str]) -> list[bytes | None] | None:
        """A few entries take less time to read than to hand to a thread, and no writer holds up a reader."""
        if len(keys) > _KEYS_READ_AT_ONCE:
            return None
        return self._file.try_reading(partial(_read, keys))

    async def read(self, keys: Sequence[str]) -> list[bytes | None]:
        return await self._run(partial(_read, keys), writes=False)

    async def write(self, entries: Mapping[str, bytes], max_size: int) -> None:
        def write(database: sqlite3.Connection) -> None:
            database.executemany("DELETE FROM cache WHERE key = ?", zip(entries))
            rows = ((key, len(key) + len(value), value) for key, value in entries.items())
            database.executemany("INSERT INTO cache (key, size, value) VALUES (?, ?, ?)", rows)
            drop_oldest = """
                DELETE FROM cache
                WHERE place = (SELECT min(place) FROM cache) AND (SELECT total FROM cache_size) > ?
            """
            for _ in range(MAX_EVICTIONS):
                if not database.execute(drop_oldest, [max_size]).rowcount:
                    break

        await self._run(write, writes=True)

    async def usage(self, prefix: str = "") -> CacheUsage:
        query = """
            SELECT count(*), coalesce(sum(size), 0), max(key) || char(1) FROM (
                SELECT key, size FROM cache WHERE key >= ?2 AND key < ?1 || char(0x10FFFF) ORDER BY key LIMIT ?3
            )
        """
        entries, size, next_key = 0, 0, prefix

        def measure(database: sqlite3.Connection) -> tuple[int, int, str]:
            return tuple(database.execute(query, [prefix, next_key, _USAGE_STEP]).fetchone())

        while True:
            counted, measured, next_key = await self._run(measure, writes=False)
            entries, size = entries + counted, size + measured
            if counted < _USAGE_STEP:
                return CacheUsage(entries, size)

    async def clear(self, prefix: str = "") -> int:
        query = f"DELETE FROM cache WHERE {_STARTS_WITH}"
        return await self._run(lambda database: database.execute(query, [prefix]).rowcount, writes=True)

    async def close(self) -> None:
        await anyio.to_thread.run_sync(self._file.close, limiter=self._one_at_a_time)

    async def _run(
        self, work: Callable[[sqlite3.Connection], ResultT], *, writes: bool, abandon_on_cancel: bool = False
    ) -> ResultT:
        failure_before = self._last_failure

        def transact() -> ResultT:
            # Those queued behind a time-out would each sit through one of their own.
            if self._last_failure and self._last_failure is not failure_before:
                raise self._last_failure
            try:
                return self._file.transact(work, writes=writes)
            except sqlite3.OperationalError as error:
                self._last_failure = error
                raise

        try:
            return await anyio.to_thread.run_sync(
                transact, abandon_on_cancel=abandon_on_cancel, limiter=self._one_at_a_time
            )
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> ServiceUnavailableError:
        folder, code = self._file.path.parent, primary_code(error)
        if code == sqlite3.SQLITE_FULL:
            return disk_full(folder)
        if lack := resource_error(error, folder):
            return lack
        remedy = {
            sqlite3.SQLITE_BUSY: "End the process that keeps it locked",
            sqlite3.SQLITE_CANTOPEN: f"Make it and {folder} writable, raise the limit on open files if that is low",
            sqlite3.SQLITE_IOERR: f"See whether the disk under {folder} is full or failing",
        }.get(code, f"Make it and {folder} writable")
        return ServiceUnavailableError(
            f"The quota store, the file {self.location}, cannot be used ({error}).",
            f"{remedy}, or name another store in BIORELAY_STORE_URL. Without one nothing is sent to a source.",
            reason=Reason.NO_STORE,
        )


def _read(keys: Sequence[str], database: sqlite3.Connection) -> list[bytes | None]:
    query = "SELECT key, value FROM cache WHERE key IN (SELECT value FROM json_each(?))"
    return list(map(dict(database.execute(query, [to_json(keys).decode()])).get, keys))


def _holders(database: sqlite3.Connection, key: str) -> dict[str, float]:
    query = f"SELECT holder, expires - ?2 FROM slots WHERE key = ?1 AND {_IS_HELD}"
    return dict(database.execute(query, [key, time.monotonic()]))


def _hold(database: sqlite3.Connection, key: str, holder: str, seconds: float) -> None:
    now = time.monotonic()
    database.execute("REPLACE INTO slots VALUES (?, ?, ?, ?)", [key, holder, now, now + seconds])
    database.execute(f"DELETE FROM slots WHERE key = ?1 AND NOT {_IS_HELD}", [key, now])


@asynccontextmanager
async def open_sqlite_store(path: Path) -> AsyncIterator[SqliteStore]:
    store = SqliteStore(path)
    try:
        yield store
    finally:
        with anyio.CancelScope(shield=True):
            await store.close()


def _prepare(connection: sqlite3.Connection) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise sqlite3.OperationalError("a newer biorelay wrote it")
    if version < FORMAT_VERSION:
        _switch_to_wal(connection)
        connection.executescript(_SCHEMA)
    connection.execute("PRAGMA synchronous = NORMAL")


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """Turn on write-ahead logging. SQLite does not wait for the lock that this needs, so it is retried here."""
    give_up = time.monotonic() + TIMEOUT
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
        else:
            return
