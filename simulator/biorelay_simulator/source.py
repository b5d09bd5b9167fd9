"""What an imitated source is built from: requests, replies and the `Source` that describes it to the server."""

import json
import struct
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.client import responses

JSON = "application/json"
XML = "text/xml; charset=UTF-8"
HTML = "text/html; charset=utf-8"
TEXT = "text/plain; charset=utf-8"

_MAX_DIGITS = 18
_PNG_SIDE = 100
_PNG_TRUE_COLOUR = (8, 2, 0, 0, 0)  # Bit depth, colour type, compression, filter, interlace.


class Rejection(Exception):
    """An error that ends a request. The source's `error` function gives it that source's format."""

    def __init__(self, status: int, message: str, *details: str) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.details = details


@dataclass
class Request:
    method: str
    path: str  # Percent-decoded, without the query.
    params: dict[str, list[str]]  # From the query and the form.
    headers: dict[str, str]  # Names in lower case.
    body: bytes = b""
    arrivals_this_second: int = 1

    @property
    def origin(self) -> str:
        return f"http://{self.headers.get('host', 'localhost')}"

    def text(self, name: str, default: str = "") -> str:
        return self.params.get(name, [""])[-1] or default

    def items(self, name: str) -> list[str]:
        """The values of a parameter that may be repeated, comma-separated or both."""
        parts = (part.strip() for value in self.params.get(name, ()) for part in value.split(","))
        return [part for part in parts if part]

    def number(self, name: str, default: int) -> int:
        text = self.text(name, str(default))
        if not is_number(text):
            raise Rejection(400, f"Invalid value for '{name}': expected a whole number")
        return int(text)


@dataclass
class Reply:
    body: bytes
    content_type: str
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    """One imitated source: its paths, its answers, its errors and its quota."""

    name: str
    prefixes: tuple[str, ...]  # The sources' usual paths do not overlap, so one port serves them all.
    answer: Callable[[Request], Reply]
    error: Callable[[Request, Rejection], Reply]
    per_second: Callable[[Request], int]  # Arrivals allowed in any second.
    drifted_keys: Mapping[str, str]  # JSON keys and XML tags, with their names after a drift.
    refusal_status: int = 429  # Of a request over the quota.
    max_in_flight: int | None = None
    other_hosts: tuple[str, ...] = ()  # As their settings name them. Each is served under that path: /ensembl_grch37.
    headers: Callable[[Request], Mapping[str, str]] = lambda request: {}

    def reply(self, request: Request) -> Reply:
        """The source's answer, or its error if it rejects the request."""
        try:
            return self.answer(request)
        except Rejection as rejection:
            return self.error(request, rejection)

    def failure(self, request: Request, status: int) -> Reply:
        """The source's own error for a status, whatever was asked."""
        return self.error(request, Rejection(status, responses.get(status, "Error")))

    def drift(self, body: bytes) -> bytes:
        """The body with `drifted_keys` renamed."""
        for old, new in self.drifted_keys.items():
            for form in ('"{}":', "<{}>", "</{}>"):
                body = body.replace(form.format(old).encode(), form.format(new).encode())
        return body


def json_reply(document: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Reply:
    return Reply(json.dumps(document).encode(), JSON, status, dict(headers or {}))


def is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= _MAX_DIGITS


def without_empty(fields: Mapping[str, object]) -> dict[str, object]:
    """The fields that have a value, zero included. Most sources leave a field out instead of sending null."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], (), {})}


def png_reply(subject: str) -> Reply:
    """A valid PNG in one colour, which differs from subject to subject."""
    row = b"\0" + zlib.crc32(subject.encode()).to_bytes(4)[1:] * _PNG_SIDE
    header = _png_chunk(b"IHDR", struct.pack(">2I5B", _PNG_SIDE, _PNG_SIDE, *_PNG_TRUE_COLOUR))
    pixels = _png_chunk(b"IDAT", zlib.compress(row * _PNG_SIDE))
    return Reply(b"\x89PNG\r\n\x1a\n" + header + pixels + _png_chunk(b"IEND", b""), "image/png")


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)
