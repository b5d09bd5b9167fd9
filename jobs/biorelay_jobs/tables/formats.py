"""Writing a table in the format that its destination's name asks for."""

import codecs
import gzip
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, NamedTuple

from .errors import TableError
from .files import CHUNK_SIZE, replacing
from .staging import StagedFiles

STANDARD_OUTPUT = "-"
TEXT_EXTENSIONS = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
WORKBOOK_EXTENSION = ".xlsx"

_LINES_PER_WRITE = 256


class Content(NamedTuple):
    """A table that is ready to be written in any format."""

    lines: Callable[[str], Iterator[str]]
    """Gives the lines for a delimiter, without their ends."""
    write_workbook: Callable[[IO[bytes]], None]
    workbook_extension: str = WORKBOOK_EXTENSION
    own_delimiter: str | None = None
    """The delimiter of CSV and of standard output, instead of the comma and the tab."""
    line_end: str = "\n"


def extension_of(path: str, workbook_extension: str = WORKBOOK_EXTENSION) -> str:
    """The path's extension, in lower case. Raises unless a table can be written under it."""
    known = (*TEXT_EXTENSIONS, workbook_extension)
    for extension in known:
        if path.lower().endswith(extension):
            return extension
    raise TableError(
        f"The table cannot be written in the format of {path!r}. Give -o a name that ends in {', '.join(known)}, "
        "or - for standard output."
    )


def write_content(content: Content, path: str, *, staged: StagedFiles | None = None) -> None:
    """Write to a file, or to standard output for "-"."""
    if path == STANDARD_OUTPUT:
        _write_standard_output(_encoded(content, content.own_delimiter or "\t"))
        return
    extension = extension_of(path, content.workbook_extension)
    delimiter = "\t" if extension.startswith(".tsv") else content.own_delimiter or ","
    with replacing(path, staged=staged) as output:
        if extension not in TEXT_EXTENSIONS:
            content.write_workbook(output)
        elif extension.endswith(".gz"):
            _write_gzip(_encoded(content, delimiter), output)
        else:
            _write_for_excel(_encoded(content, delimiter), output)


def _encoded(content: Content, delimiter: str) -> Iterator[bytes]:
    """The table in UTF-8, some lines at a time."""
    lines = content.lines(delimiter)
    while batch := list(islice(lines, _LINES_PER_WRITE)):
        text = content.line_end.join(batch) + content.line_end
        yield text.encode(errors="replace")


def _write_standard_output(pieces: Iterator[bytes]) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.writelines(pieces)
    sys.stdout.buffer.flush()


def _write_gzip(pieces: Iterator[bytes], output: IO[bytes]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=output, mtime=0) as packed:
        packed.writelines(pieces)


def _write_for_excel(pieces: Iterator[bytes], output: IO[bytes]) -> None:
    """Write with the byte-order mark that Excel needs for UTF-8. Other tools trip over it, so ASCII gets none."""
    for piece in pieces:
        output.write(piece)
        if not piece.isascii():
            _prepend(codecs.BOM_UTF8, output)
            break
    output.writelines(pieces)


def _prepend(start: bytes, file: IO[bytes]) -> None:
    """Put bytes before all that has been written, and leave the position at the new end."""
    size = file.tell()
    for offset in reversed(range(0, size, CHUNK_SIZE)):
        file.seek(offset)
        chunk = file.read(min(CHUNK_SIZE, size - offset))
        file.seek(offset + len(start))
        file.write(chunk)
    file.seek(0)
    file.write(start)
    file.seek(len(start) + size)
