"""Habits: the ways in which real sources fail under bulk work, for a simulated source to keep until it is reset."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from biorelay_simulator.faults import MAX_SECONDS, Fault, is_duration
from biorelay_simulator.source import Request

_ID_SEPARATOR = re.compile(r"[,\r\n]+|[ +]OR[ +]")
_LISTS_OF_FIELDS = ("fields", "only", "property")
"""Parameters and path segments that name the fields wanted, which say nothing about the size of a batch."""


@dataclass(frozen=True)
class Habits:
    """How a source treats every request from now on.

    After `block_after` requests it refuses all for `block_seconds`, and each request into the block starts that
    time anew. A request that names one of `bad_records` gets 500. Each id adds `seconds_per_id` to the latency,
    and a request with more ids than `largest_batch` gets 504.
    """

    block_after: int | None = None
    block_seconds: float = MAX_SECONDS
    bad_records: Sequence[str] = ()
    seconds_per_id: float = 0.0
    largest_batch: int | None = None

    def __post_init__(self) -> None:
        rules = {
            "block_after must be a whole number, 0 or more": _is_unset_or_at_least(self.block_after, 0),
            f"block_seconds must be from 0 to {MAX_SECONDS}": is_duration(self.block_seconds),
            "bad_records must be a list of ids, each as text": isinstance(self.bad_records, list | tuple)
            and all(isinstance(record, str) and record for record in self.bad_records),
            f"seconds_per_id must be from 0 to {MAX_SECONDS}": is_duration(self.seconds_per_id),
            "largest_batch must be a whole number, 1 or more": _is_unset_or_at_least(self.largest_batch, 1),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError("; ".join(broken))

    def fault_for(self, request: Request) -> Fault | None:
        """What the request's ids do to its answer, if anything. A block is `Traffic`'s to keep, as it has a state."""
        if not (self.bad_records or self.seconds_per_id or self.largest_batch):
            return None
        lists = list(_lists_in(request))
        size, status = max(map(len, lists)), None
        if self.largest_batch and size > self.largest_batch:
            status = 504
        elif any(_names(item, record) for record in self.bad_records for items in lists for item in items):
            status = 500
        return Fault(status=status, delay=min(size * self.seconds_per_id, MAX_SECONDS))


def _lists_in(request: Request) -> Iterator[list[str]]:
    """Everything in a request that could be its list of ids. The longest is taken for that."""
    for name, segment in pairwise(request.path.split("/")):
        if name not in _LISTS_OF_FIELDS:
            yield _ID_SEPARATOR.split(segment)
    for name, values in request.params.items():
        if name not in _LISTS_OF_FIELDS:
            yield [item for value in values for item in _ID_SEPARATOR.split(value)]
    content_type = request.headers.get("content-type", "")
    if content_type.startswith("text/plain"):
        yield _ID_SEPARATOR.split(request.body.decode(errors="replace"))
    elif "json" in content_type:
        try:
            yield from _lists_in_json(json.loads(request.body))
        except (ValueError, RecursionError):
            return  # The source answers this in its own way.


def _lists_in_json(document: Any) -> Iterator[list[str]]:
    if isinstance(document, dict):
        for value in document.values():
            yield from _lists_in_json(value)
    else:
        yield [str(item) for item in (document if isinstance(document, list) else [document])]


def _names(text: str, record: str) -> bool:
    return record in text and bool(re.search(rf"(?<!\w){re.escape(record)}(?!\w)", text))


def _is_unset_or_at_least(value: object, least: int) -> bool:
    return value is None or (type(value) is int and value >= least)
