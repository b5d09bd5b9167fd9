"""Files as bytes: a private copy of the input, its decoding into text, and the safe replacing of an output file."""

import gzip
import hashlib
import io
import json
import logging
import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from biorelay_contracts.resources import resource_error

from .errors import TableError, quoted
from .limits import FILE_LIMIT, LINE_LIMIT, Limit, growth_limit
from .staging import StagedFiles, reporting_failure, staged_files

CHUNK_SIZE = 1 << 16
ZIP_SIGNATURE = b"PK\x03\x04"

_MAX_BYTES_PER_CHARACTER = 4
_GZIP = b"\x1f\x8b"
_ENCODING_ADVICE = "save it as UTF-8, or name its encoding with --encoding, such as cp1251, mac-roman or shift-jis"


# Temporary files


@contextmanager
def temporary_file() -> Iterator[IO[bytes]]:
    """A file without a name, so that a killed process leaves nothing behind."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):  # Closing repeats a write that failed, and would hide the error that names the cause.
            file.close()


@contextmanager
def writing_to(temporary: IO[bytes]) -> Iterator[None]:
    """Flush a temporary file at the end of the block, and blame a full disk on its folder."""
    try:
        yield
        temporary.flush()
    except OSError as error:
        if fault := resource_error(error, f"the temporary folder {tempfile.gettempdir()}"):
            raise fault from error
        raise


# Copying the input


class Origin(NamedTuple):
    """The file that a table was read from, as it was at the time."""

    path: str
    """Its place, with links resolved."""
    stat: os.stat_result

    def is_at(self, path: str) -> bool:
        """Whether the path leads to this file, or to one that took its place, as when an editor saves."""
        return os.path.realpath(path) == self.path or os.path.samestat(self.stat, os.stat(path))

    def is_unchanged_at(self, path: str) -> bool:
        now = os.stat(path)
        if not os.path.samestat(self.stat, now):
            return False
        return now.st_mtime_ns == self.stat.st_mtime_ns and now.st_size == self.stat.st_size


@dataclass(frozen=True)
class Snapshot:
    """A temporary, unpacked copy of the input.

    It lets a pipe be read more than once, and keeps the rows steady if the file is edited during a long job.
    """

    file: IO[bytes]
    origin: Origin | None
    sha256: str
    """The checksum of the input as it came, before any unpacking."""
    size: int
    """The bytes of the input as it came."""

    def open(self) -> io.BufferedReader:
        """A new reader at the start of the copy. Several may be in use at once."""
        return io.BufferedReader(_Reader(self.file), CHUNK_SIZE)

    def starts_with(self, signature: bytes) -> bool:
        return self.open().read(len(signature)) == signature


class _Reader(io.RawIOBase):
    """A reader with its own position in a file that others read too."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._position = self._file.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@contextmanager
def take_snapshot(path: str) -> Iterator[Snapshot]:
    """Copy a file, or standard input for "-", and unpack it if it is gzipped."""
    with ExitStack() as stack:
        try:
            snapshot = _copy_input(path, stack.enter_context(temporary_file()))
            if snapshot.starts_with(_GZIP):
                unpacked = stack.enter_context(temporary_file())
                growth = growth_limit(snapshot.size, "If it is meant to be so large, unpack it first.")
                with gzip.open(snapshot.open()) as packed:
                    _copy(packed, unpacked, "The unpacked file", [FILE_LIMIT, growth])
                snapshot = replace(snapshot, file=unpacked)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise TableError(f"The gzip file is damaged or cut short ({error}). Download or pack it again.") from error
        except OSError as error:
            raise resource_error(error, "the temporary folder") or TableError(
                f"The file {path!r} cannot be read ({error.strerror}). Check its name and permissions."
            ) from error
        yield snapshot


def _copy_input(path: str, copy: IO[bytes]) -> Snapshot:
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
        origin = None
        with suppress(io.UnsupportedOperation):
            place = os.path.realpath("/dev/stdin" if path == "-" else path)
            origin = Origin(place, os.fstat(stream.fileno()))
            FILE_LIMIT.check(origin.stat.st_size, "The file")
        _copy(stream, copy, "The input", [FILE_LIMIT])
    size = copy.tell()
    checksum = hashlib.file_digest(_Reader(copy), "sha256")
    return Snapshot(copy, origin, checksum.hexdigest(), size)


def _copy(stream: IO[bytes] | gzip.GzipFile, copy: IO[bytes], subject: str, limits: list[Limit]) -> None:
    with writing_to(copy):
        for chunk in _chunks(stream):
            copy.write(chunk)
            for limit in limits:
                limit.check(copy.tell(), subject)


def _chunks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    """The stream in pieces. A line that is too long in any encoding is refused here, before it has to fit in memory."""
    chunk = stream.read(CHUNK_SIZE)
    has_lines = not chunk.startswith(ZIP_SIGNATURE)
    line_size = 0
    while chunk:
        yield chunk
        if b"\n" in chunk or b"\r" in chunk:
            line_size = 0
        elif has_lines:
            line_size += len(chunk)
            LINE_LIMIT.check(line_size // _MAX_BYTES_PER_CHARACTER, "A line")
        chunk = stream.read(CHUNK_SIZE)


# Decoding it


class Lines:
    """The lines of a text file, with their line ends. They can be iterated any number of times.

    The whole file is in memory once, while the snapshot is rewritten as UTF-8. After that it is streamed.
    """

    def __init__(self, snapshot: Snapshot, encoding: str | None) -> None:
        text, used_encoding = _decode(snapshot.open().read(), encoding)
        if "\0" in text:
            raise TableError(f"The file holds zero bytes, so it is probably not text. If it is, {_ENCODING_ADVICE}.")
        _rewrite(snapshot.file, _without_file_marks(text))
        self._snapshot = snapshot
        if len(text) > LINE_LIMIT.most and max(map(len, self)) > LINE_LIMIT.most:
            for number, line in enumerate(self, 1):
                LINE_LIMIT.check(len(line), f"Line {number}")
        self.notes: list[str] = []
        """Messages for the user about what was assumed."""
        if not encoding and used_encoding != "utf-8":
            self.notes.append(
                f"The file is not UTF-8 and was read as {used_encoding}. If letters look wrong, {_ENCODING_ADVICE}."
            )

    def __iter__(self) -> Iterator[str]:
        return io.TextIOWrapper(self._snapshot.open(), "utf-8", newline="")


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and its encoding, which is the one that the user named or else the one that was assumed."""
    if encoding:
        try:
            return data.decode(encoding), encoding
        except UnicodeError:
            raise TableError(f"The file is not valid {encoding}. Please {_ENCODING_ADVICE}.") from None
        except (LookupError, ValueError):
            raise TableError(f"The encoding {quoted(encoding)} is unknown. Give one such as cp1251.") from None

    from bs4.dammit import UnicodeDammit  # Slow to import, and a workbook needs no decoding.

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # Its warning would only repeat the error below.
    decoded = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "windows-1252"])
    used = decoded.original_encoding or "utf-8"
    # Past those two, the library guesses with whichever detector happens to be installed.
    is_guess = decoded.contains_replacement_characters or not used.startswith(("utf", "windows-1252"))
    if decoded.unicode_markup and is_guess:
        raise TableError(f"The file is neither Unicode nor Windows-1252 text. If it is text, {_ENCODING_ADVICE}.")
    return decoded.unicode_markup or "", used


def _without_file_marks(text: str) -> str:
    text = text.replace("\r\r\n", "\r\n")  # Text mode on Windows doubles the CR of a CRLF.
    text = text.removesuffix("\x1a")  # DOS tools end a file with Ctrl-Z.
    return text.replace("\n\ufeff", "\n").lstrip("\ufeff")  # Joined files have a byte-order mark at each start.


def _rewrite(file: IO[bytes], text: str) -> None:
    with writing_to(file):
        file.seek(0)
        for start in range(0, len(text), CHUNK_SIZE):
            file.write(text[start : start + CHUNK_SIZE].encode(errors="replace"))
        file.truncate()


# Replacing an output file


def check_path(path: str, origin: Origin | None, overwrite_input: bool) -> None:
    """Raise now if `replacing` would fail later, or would replace the input unasked or after it has changed."""
    with reporting_failure(path):
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise TableError(f"{path!r} cannot be written, as its folder does not exist. Create the folder first.")
        if target.exists():
            _check_replaceable(path, origin, overwrite_input)
        tempfile.TemporaryFile(dir=target.parent).close()


def _check_replaceable(path: str, origin: Origin | None, overwrite_input: bool) -> None:
    if not os.path.isfile(path):
        raise TableError(f"{path!r} is a folder or a device. Give the name of a file.")
    if origin and origin.is_at(path):
        if not overwrite_input:
            raise TableError(f"{path!r} is the input. Choose another name with -o, or give --overwrite.")
        if not origin.is_unchanged_at(path):
            raise TableError(f"{path!r} was changed after it was read. Run the command again.")
    # Fails for a read-only file, and on Windows for one that is open in a spreadsheet program.
    open(path, "r+b").close()


@contextmanager
def replacing(path: str, *, staged: StagedFiles | None = None) -> Iterator[IO[bytes]]:
    """A file to write to, which takes the name `path` once it is complete, or with the others of `staged`."""
    with nullcontext(staged) if staged else staged_files() as files, files.create(path) as file:
        yield file
