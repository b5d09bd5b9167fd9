"""Opaque cursors. They hold all their state, so they work on any worker, and a digest ties them to a query."""

import base64
import hashlib
import re
from typing import NamedTuple

from biorelay_contracts.errors import InvalidArgumentError

_FORMAT = re.compile(r"1:(?P<digest>[0-9a-f]{12}):(?P<offset>[0-9]{1,7}):(?P<token>[!-~]*)")


class Position(NamedTuple):
    """The place in a result at which a page begins."""

    offset: int = 0
    token: str = ""
    """The source's own cursor, where it has no offsets."""


def encode(query: str, position: Position) -> str:
    """The cursor for a position in the result of a query."""
    text = f"1:{_digest(query, position)}:{position.offset}:{position.token}"
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def decode(query: str, cursor: str) -> Position:
    """The position that a cursor holds. Raises if it is damaged or belongs to another query."""
    try:
        parts = _FORMAT.fullmatch(base64.urlsafe_b64decode(cursor + "==").decode())
    except ValueError:
        parts = None
    if parts:
        position = Position(int(parts["offset"]), parts["token"])
        if parts["digest"] == _digest(query, position):
            return position
    raise InvalidArgumentError(
        "The cursor does not belong to this query.",
        "Pass `pagination.cursor` unchanged with the arguments that gave it, or leave it out to start over.",
        invalid_input=cursor,
    )


def _digest(query: str, position: Position) -> str:
    return hashlib.sha256(f"{query}:{position.offset}:{position.token}".encode()).hexdigest()[:12]
