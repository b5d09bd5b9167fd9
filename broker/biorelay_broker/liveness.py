"""Heartbeats, by which a worker says that calls are slow and not lost, and cancellations, by which callers give up.

One message speaks for many calls, so that a burst of ten thousand does not cost ten thousand heartbeats.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from biorelay_broker.bus import Message
from biorelay_contracts.protocol import CANCEL_SUBJECT

HEARTBEAT_INTERVAL = 0.5
HEARTBEAT_TOKEN = "heartbeat"
SILENCE = 1.5
"""Seconds without a heartbeat after which a caller takes its call for lost."""

_CALLS_A_MESSAGE = 200


def heartbeats_for(reply_subjects: Iterable[str]) -> Iterator[Message]:
    """The heartbeats for open calls: to each inbox, the last tokens of its calls' reply subjects."""
    calls: dict[str, list[str]] = defaultdict(list)
    for subject in reply_subjects:
        inbox, _, call = subject.rpartition(".")
        calls[inbox].append(call)
    calls.pop("", None)
    for inbox, tokens in calls.items():
        yield from _messages(f"{inbox}.{HEARTBEAT_TOKEN}", tokens)


def cancellations_for(reply_subjects: Sequence[str]) -> Iterator[Message]:
    """The cancellations of calls. They go to all workers, as the caller cannot know which of them has a call."""
    return _messages(CANCEL_SUBJECT, reply_subjects)


def calls_in(message: Message) -> list[str]:
    """The calls that a heartbeat or cancellation names."""
    try:
        return [str(call) for call in json.loads(message.data)["calls"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        return []


def _messages(subject: str, calls: Sequence[str]) -> Iterator[Message]:
    for start in range(0, len(calls), _CALLS_A_MESSAGE):
        yield Message(subject, json.dumps({"version": 1, "calls": calls[start : start + _CALLS_A_MESSAGE]}).encode())
