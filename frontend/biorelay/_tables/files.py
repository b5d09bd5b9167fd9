"""Files as bytes: a private copy of the input, its decoding into text, and the safe replacing of an output file."""

import gzip
import io
import json
import logging
import os
import secrets
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from .errors import FILE_LIMIT, LINE_LIMIT, TableError, quoted

CHUNK_SIZE = 1 << 16

_GZIP = b"\x1f\x8b"
_ENCODING_ADVICE = "save it as UTF-8, or name its encoding with --encoding, such as cp1251, mac-roman or shift-jis"


# Copying the input


@dataclass(frozen=True)
class Snapshot:
    """A temporary, unpacked copy of the input.

    It lets a pipe be read more than once, and keeps the rows steady if the file is edited during a long job.
    The copy has no name, so that a killed process leaves nothing behind.
    """

    file: IO[bytes]
    origin: os.stat_result | None
    """Which file was copied, and its state at the time."""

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
            snapshot = _copy_input(path, stack.enter_context(tempfile.TemporaryFile()))
            if snapshot.starts_with(_GZIP):
                unpacked = stack.enter_context(tempfile.TemporaryFile())
                _copy(gzip.open(snapshot.open()), unpacked, "The unpacked file")  # noqa: SIM115
                snapshot = Snapshot(unpacked, snapshot.origin)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise TableError(f"The gzip file is damaged or cut short ({error}). Download or pack it again.") from error
        except OSError as error:
            raise TableError(
                f"The file {path!r} cannot be read ({error.strerror}). Check its name and permissions."
            ) from error
        yield snapshot


def _copy_input(path: str, copy: IO[bytes]) -> Snapshot:
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
        origin = None
        with suppress(io.UnsupportedOperation):
            origin = os.fstat(stream.fileno())
            FILE_LIMIT.check(origin.st_size, "The file")
        _copy(stream, copy, "The input")
    return Snapshot(copy, origin)


def _copy(stream: IO[bytes] | gzip.GzipFile, copy: IO[bytes], subject: str) -> None:
    while chunk := stream.read(CHUNK_SIZE):
        copy.write(chunk)
        FILE_LIMIT.check(copy.tell(), subject)


# Decoding it


class Lines:
    """The lines of a text file, with their line ends. They can be iterated any number of times.

    The whole file is in memory once, while the snapshot is rewritten as UTF-8. After that it is streamed.
    """

    def __init__(self, snapshot: Snapshot, encoding: str | None) -> None:
        text, self.encoding = _decode(snapshot.open().read(), encoding)
        if "\0" in text:
            raise TableError(f"The file holds zero bytes, so it is probably not text. If it is, {_ENCODING_ADVICE}.")
        snapshot.file.seek(0)
        for start in range(0, len(text), CHUNK_SIZE):
            snapshot.file.write(text[start : start + CHUNK_SIZE].encode(errors="replace"))
        snapshot.file.truncate()
        self._snapshot = snapshot
        self.notes: list[str] = []
        """Messages for the user about what was assumed."""
        if not encoding and self.encoding != "utf-8":
            self.notes.append(
                f"The file is not UTF-8 and was read as {self.encoding}. If letters look wrong, {_ENCODING_ADVICE}."
            )

    def __iter__(self) -> Iterator[str]:
        text = io.TextIOWrapper(self._snapshot.open(), "utf-8", newline="")
        previous = ""
        for number, line in enumerate(iter(lambda: text.readline(LINE_LIMIT.most + 1), ""), 1):
            LINE_LIMIT.check(len(line), f"Line {number}")
            # Text mode on Windows doubles the CR of a CRLF, and DOS tools end a file with Ctrl-Z.
            if not (line == "\r\n" and previous.endswith("\r")) and line != "\x1a":
                yield line.lstrip("\ufeff")  # Files that were joined have a byte-order mark at each start.
            previous = line


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and its encoding, which is the one that the user named or else the one that was assumed."""
    if encoding:
        try:
            return data.decode(encoding), encoding
        except UnicodeError:
            raise TableError(f"The file is not valid {encoding}. Please {_ENCODING_ADVICE}.") from None
        except (LookupError, ValueError):
            raise TableError(f"The encoding {quoted(encoding)} is unknown. Give one such as cp1251.") from None

    from bs4 import UnicodeDammit  # Slow to import, and not needed for a workbook.

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # Its warning would only repeat the error below.
    decoded = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "windows-1252"])
    if decoded.unicode_markup and decoded.contains_replacement_characters:
        raise TableError(f"The file is neither Unicode nor Windows-1252 text. If it is text, {_ENCODING_ADVICE}.")
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


# Replacing an output file


def check_path(path: str, origin: os.stat_result | None, overwrite_input: bool) -> None:
    """Raise now if `replacing` would fail later, or would replace the input, whose state is `origin`, unasked."""
    with _reporting_failure(path):
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise TableError(f"{path!r} cannot be written, as its folder does not exist. Create the folder first.")
        if target.exists():
            _check_replaceable(path, origin, overwrite_input)
        probe = _temporary_beside(target)
        probe.touch(exist_ok=False)
        probe.unlink()


def _check_replaceable(path: str, origin: os.stat_result | None, overwrite_input: bool) -> None:
    if not os.path.isfile(path):
        raise TableError(f"{path!r} is a folder or a device. Give the name of a file.")
    present = os.stat(path)
    if origin and os.path.samestat(origin, present):
        if not overwrite_input:
            raise TableError(f"{path!r} is the input. Choose another name with -o, or give --overwrite.")
        if (origin.st_mtime_ns, origin.st_size) != (present.st_mtime_ns, present.st_size):
            raise TableError(f"{path!r} was changed after it was read. Run the command again.")
    # Fails for a read-only file, and on Windows for one that is open in a spreadsheet program.
    open(path, "r+b").close()


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """A file to write to, which takes the name `path` only once it is complete."""
    target = Path(os.path.realpath(path))
    temporary = _temporary_beside(target)
    with _reporting_failure(path):
        try:
            with temporary.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def _temporary_beside(target: Path) -> Path:
    """A temporary name in the same folder. `tempfile` would make a file that only its owner may read."""
    return target.with_name(f".biorelay-{secrets.token_hex(8)}.part")


@contextmanager
def _reporting_failure(path: str) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise TableError(
            f"{path!r} cannot be written: it or its folder is read-only, or another program has it open. "
            "Close it there, or choose another name."
        ) from error
    except OSError as error:
        raise TableError(f"{path!r} cannot be written ({error.strerror or error}). Choose another place.") from error
