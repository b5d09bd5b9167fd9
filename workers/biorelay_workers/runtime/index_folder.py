"""The folder of indexes: what is in it, whether each file is sound, and opening them for reading.

An index file never changes: a new one is renamed over it. So it is read without locks, which suits a network file
system and a read-only mount, and one checksum at opening vouches for every later answer.
"""

import logging
import os
import re
import sqlite3
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import urlsplit

import platformdirs
from zlib_ng import zlib_ng

from biorelay_contracts.environment import Environment
from biorelay_workers.kit.index import FORMAT_VERSION, Index, IndexInfo

logger = logging.getLogger(__name__)

RESCAN_INTERVAL = 1.0
DAMAGED = "is damaged"

_CACHE_KILOBYTES = 4_000
"""Enough for the inner pages of the tables. Reading a page again costs less than fresh memory for it."""
_FILE_NAME = re.compile(r"([a-z]+)-([0-9]{1,10})\.sqlite3")
# SQLite's header has two fields for an application's use: `user_version` and `application_id`.
_MAGIC, _HEADER_SIZE = b"SQLite format 3\0", 100
_FORMAT_FIELD, _CHECKSUM_FIELD = slice(60, 64), slice(68, 72)


def index_folder(environment: Environment) -> Path:
    """The folder in the settings, or else the user's own."""
    if chosen := environment.text("BIORELAY_INDEX_DIR"):
        return Path(os.path.expanduser(chosen)).absolute()
    # Simulated and real records must never answer for each other, and the simulator serves files from this machine.
    downloads = urlsplit(environment.url("BIORELAY_DOWNLOAD_URL", "https", "http") or "")
    name = "index-simulated" if downloads.hostname in ("127.0.0.1", "::1", "localhost") else "index"
    return platformdirs.user_data_path("biorelay", appauthor=False) / name


def file_name(name: str, taxon_id: int) -> str:
    return f"{name}-{taxon_id}.sqlite3"


class _File(NamedTuple):
    """An index file as the folder lists it. Any change to the file makes it another."""

    name: str
    taxon_id: int
    size: int
    inode: int
    modified: int


class IndexFolder:
    """The indexes in a folder, each opened when first needed. One that is added, replaced or removed is noticed."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._files: dict[_File, Index | IndexInfo | None] = {}
        self._next_scan = 0.0

    def find(self, name: str, taxon_id: int | None = None) -> list[Index | IndexInfo]:
        """The indexes of a name, for one organism or all. One that cannot be used is only described."""
        return [
            self._opened(file) for file in self._listed() if file.name == name and taxon_id in (None, file.taxon_id)
        ]

    def survey(self) -> list[IndexInfo]:
        """A description of every index, usable or not."""
        return [each.info if isinstance(each, Index) else each for each in map(self._opened, self._listed())]

    def _listed(self) -> list[_File]:
        if self._path and time.monotonic() >= self._next_scan:
            self._files = {file: self._files.get(file) for file in sorted(_scan(self._path))}
            self._next_scan = time.monotonic() + RESCAN_INTERVAL
        return list(self._files)

    def _opened(self, file: _File) -> Index | IndexInfo:
        assert self._path, "only a folder has files"
        if opened := self._files[file]:
            return opened
        opened = _open(self._path / file_name(file.name, file.taxon_id), file)
        # A file that could not be read, as for want of file handles, is tried again. A faulty one stays faulty.
        if isinstance(opened, Index) or opened.format is not None:
            self._files[file] = opened
            if isinstance(opened, IndexInfo):
                logger.info("%s", opened.warning)
        return opened


def _scan(folder: Path) -> list[_File]:
    files = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            # A file that was removed just now, or a link to nothing, must not hide the others.
            with suppress(OSError):
                if name := _FILE_NAME.fullmatch(entry.name):
                    stat = entry.stat()
                    files.append(_File(name[1], int(name[2]), stat.st_size, stat.st_ino, stat.st_mtime_ns))
    return files


def _open(path: Path, file: _File) -> Index | IndexInfo:
    listed = IndexInfo(name=file.name, taxon_id=file.taxon_id, size=file.size)
    try:
        with path.open("rb") as stream:
            listed.format, listed.problem = _examine(stream)
        if listed.problem:
            return listed
        with ExitStack() as on_failure:
            database = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False)
            on_failure.enter_context(closing(database))
            database.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
            info = IndexInfo.model_validate_json(database.execute("SELECT info FROM about").fetchone()[0])
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if (info.name, info.taxon_id) != (file.name, file.taxon_id):
                return listed.model_copy(update={"problem": f"is a renamed copy of {info.title}"})
            on_failure.pop_all()
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        return listed.model_copy(update={"format": None, "problem": f"cannot be read ({cause})"})
    return Index(info.model_copy(update={"size": file.size}), database, tables)


def _examine(stream: IO[bytes]) -> tuple[int, str | None]:
    """The format of an index file, 0 if it has none, and why it cannot be used."""
    header = stream.read(_HEADER_SIZE)
    version = int.from_bytes(header[_FORMAT_FIELD]) if header.startswith(_MAGIC) else 0
    if version and version != FORMAT_VERSION:
        return version, f"has the format of {'a newer' if version > FORMAT_VERSION else 'an older'} release of biorelay"
    is_sound = version and header[_CHECKSUM_FIELD] == _checksum(stream)
    return version, None if is_sound else DAMAGED


def seal(path: Path) -> None:
    """Put the format and the checksum into a finished index's header, and force the file to the disk."""
    with path.open("r+b") as stream:
        header = bytearray(stream.read(_HEADER_SIZE))
        header[_FORMAT_FIELD] = FORMAT_VERSION.to_bytes(4)
        header[_CHECKSUM_FIELD] = _checksum(stream)
        stream.seek(0)
        stream.write(header)
        stream.flush()
        os.fsync(stream.fileno())


def _checksum(stream: IO[bytes]) -> bytes:
    """The CRC-32 of the rest of a file. SQLite would not notice a changed symbol or score."""
    checksum = 0
    while block := stream.read(2**18):
        checksum = zlib_ng.crc32(block, checksum)
    return checksum.to_bytes(4)
