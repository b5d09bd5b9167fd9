"""Faults that a test can inject into a source."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

Mode = Literal["hang", "drip", "cut"]

MAX_SECONDS = 3600

_HEADER = re.compile(r"[A-Za-z0-9_-]+\n[ -~]*")


@dataclass(frozen=True)
class Fault:
    """A failure of a source's next `count` requests whose path contains `path`.

    A `status` replaces the reply, with `body` or else the source's own error. `headers` are added and
    `delay` seconds pass on top of the latency. `mode` then never answers ("hang"), sends the body a byte
    at a time ("drip") or closes the connection half-way through it ("cut").
    """

    count: int = 1
    status: int | None = None
    body: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0.0
    mode: Mode | None = None
    path: str = ""

    def __post_init__(self) -> None:
        rules = {
            "count must be a whole number, 1 or more": type(self.count) is int and self.count >= 1,
            "status must be from 200 to 599": self.status is None or self.status in range(200, 600),
            "body and path must be text": isinstance(self.body, str) and isinstance(self.path, str),
            "a body needs a status, such as 200": not self.body or self.status is not None,
            "headers must map names to single lines of ASCII text": _are_headers(self.headers),
            f"delay must be from 0 to {MAX_SECONDS} seconds": is_duration(self.delay),
            "mode must be hang, drip or cut": self.mode in (None, *get_args(Mode)),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError("; ".join(broken))


def is_duration(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= MAX_SECONDS


def _are_headers(headers: object) -> bool:
    return isinstance(headers, Mapping) and all(
        isinstance(value, str) and _HEADER.fullmatch(f"{name}\n{value}") for name, value in headers.items()
    )
