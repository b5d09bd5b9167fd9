"""A process's connection to a SQLite file that many share, kept sound through forks, deletion and damage."""

import logging
import os
import sqlite3
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from biorelay_workers.runtime.stores.base import RESTART_DELAY, TIMEOUT

logger = logging.getLogger(__name__)

ResultT = TypeVar("ResultT")


class SqliteFile:
    """The one connection of this process to a file in WAL mode. Get it from `shared_file`.

    SQLite keeps a file's locks and shared memory once for each process. A second connection would hold on to deleted
    files while the first tried to reopen them.
    """

    def __init__(self, path: Path, prepare: Callable[[sqlite3.Connection], None]) -> None:
        self.path = path
        self.lock = threading.RLock()
        self._prepare = prepare
        self._wal = Path(f"{path}-wal")
        self._shm = Path(f"{path}-shm")
        self._connection: sqlite3.Connection | None = None
        self._inodes: list[int | None] = []

    def transact(self, work: Callable[[sqlite3.Connection], ResultT], *, writes: bool) -> ResultT:
        """Do the work in one transaction. A damaged file is set aside, and the work is done in a new one."""
        with self.lock:
            try:
                return self._transact(work, writes)
            except sqlite3.DatabaseError as error:
                if primary_code(error) not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    raise
                self._set_aside(error)
                return self._transact(work, writes)

    def try_reading(self, read: Callable[[sqlite3.Connection], ResultT]) -> ResultT | None:
        """Run one query if the file is open, sound and not in use here. Any wait or repair is left to `transact`."""
        if not self.lock.acquire(blocking=False):
            return None
        try:
            return read(self._connection) if self._connection and self._inodes == self._current_inodes() else None
        except (sqlite3.Error, OSError):
            return None
        finally:
            self.lock.release()

    def close(self) -> None:
        """Close the connection. The next transaction opens it again."""
        with self.lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _transact(self, work: Callable[[sqlite3.Connection], ResultT], writes: bool) -> ResultT:
        # Counting on in files that were deleted or set aside would give this process a quota of its own.
        if self._connection and self._inodes != self._current_inodes():
            self.close()
            time.sleep(RESTART_DELAY)
        connection = self._connection or self._open()
        with connection:
            connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            return work(connection)

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._is_partly_deleted():
            self._remove_leftovers()
        self._make_private()
        connection = sqlite3.connect(self.path, timeout=TIMEOUT, isolation_level=None, check_same_thread=False)
        self._inodes = self._current_inodes()
        try:
            self._prepare(connection)
        except sqlite3.Error:
            connection.close()
            raise
        self._connection, self._inodes = connection, self._current_inodes()
        return connection

    def _make_private(self) -> None:
        """Keep the files from other users, as the cache shows what was looked up.

        Using a store takes the right to write, which SQLite never gives. So those who have it were let in on purpose,
        and stay. SQLite gives a new log and its index the permissions of the database.
        """
        # Only if it is new: closing any descriptor of a file drops this process's locks on it.
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        for part in (self.path, self._wal, self._shm):
            with suppress(OSError):  # It is missing, or another user's.
                mode = part.stat().st_mode
                if not mode & stat.S_IWOTH:
                    mode &= ~stat.S_IRWXO
                if not mode & (stat.S_IWGRP | stat.S_IWOTH):
                    mode &= ~stat.S_IRWXG
                part.chmod(mode)

    def _current_inodes(self) -> list[int | None]:
        """Those of the log, its index and the database."""
        return [_inode(part) for part in (self._wal, self._shm, self.path)]

    def _is_partly_deleted(self) -> bool:
        """Whether the log's index describes files that are gone. An idle process can keep it alive for ever."""
        return not (self.path.exists() and self._wal.exists()) and self._shm.exists()

    def _remove_leftovers(self) -> None:
        with self._one_process_at_a_time():
            if self._is_partly_deleted():
                self._wal.unlink(missing_ok=True)
                self._shm.unlink(missing_ok=True)
        time.sleep(RESTART_DELAY)

    def _set_aside(self, error: sqlite3.DatabaseError) -> None:
        self.close()
        with self._one_process_at_a_time():
            if self._inodes[-1] == _inode(self.path):
                aside = f"{self.path}.damaged-{time.time_ns() // 10**6}"
                for suffix in ("-wal", "-shm", ""):
                    with suppress(FileNotFoundError):
                        Path(f"{self.path}{suffix}").replace(aside + suffix)
                logger.warning("The store was damaged (%s). It is now %s, and a new one is in use.", error, aside)
        time.sleep(RESTART_DELAY)

    @contextmanager
    def _one_process_at_a_time(self) -> Iterator[None]:
        """Several processes may find the same fault at once, and the second must not undo the first one's repair."""
        with closing(sqlite3.connect(f"{self.path}.lock", timeout=TIMEOUT, isolation_level=None)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            yield


def primary_code(error: Exception) -> int:
    """SQLite's result code without its detail, or 0 for another kind of error."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _inode(path: Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None


_files: WeakValueDictionary[Path, SqliteFile] = WeakValueDictionary()
_files_lock = threading.RLock()
_held_for_fork = ExitStack()


def shared_file(path: Path, prepare: Callable[[sqlite3.Connection], None]) -> SqliteFile:
    """This process's connection to a file. `prepare` runs each time that it is opened."""
    # SQLite puts the log beside the file that a link leads to.
    path = Path(os.path.realpath(path))
    with _files_lock:
        return _files.setdefault(path, SqliteFile(path, prepare))


def _close_before_fork() -> None:
    """Close every connection, and keep them closed until the fork is over.

    A child inherits SQLite's belief that it holds the file's locks, but not the locks, and so never takes them.
    The parent would then think itself the last user, and delete the log that the children still count in.
    """
    _held_for_fork.enter_context(_files_lock)
    for file in list(_files.values()):
        _held_for_fork.enter_context(file.lock)
        file.close()


def _release_after_fork() -> None:
    _held_for_fork.pop_all().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_close_before_fork, after_in_parent=_release_after_fork, after_in_child=_release_after_fork
    )
