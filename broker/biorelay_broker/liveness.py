"""How a worker tells callers that their calls are slow, not lost, and how callers say that they have given up.

One message speaks for many calls, so that a burst of ten thousand does not cost ten thousand heartbeats.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from biorelay_broker.bus import Message
from biorelay_contracts.errors import RateLimitedError, Reason
from biorelay_contracts.protocol import CANCEL_SUBJECT

HEARTBEAT_INTERVAL = 0.5
HEARTBEAT_TOKEN = "heartbeat"
SILENCE = 1.5
"""Seconds without a heartbeat after which a caller takes its call for lost."""

_CALLS_A_MESSAGE = 200


def heartbeats_for(reply_subjects: Iterable[str]) -> Iterator[Message]:
    """To each inbox, the last tokens of its open calls' reply subjects."""
    calls: dict[str, list[str]] = defaultdict(list)
    for subject in reply_subjects:
        inbox, _, call = subject.rpartition(".")
        calls[inbox].append(call)
    calls.pop("", None)
    for inbox, tokens in calls.items():
        yield from _messages(f"{inbox}.{HEARTBEAT_TOKEN}", tokens)


def cancellations_for(reply_subjects: Sequence[str]) -> Iterator[Message]:
    """To all workers, as the caller cannot know which of them has a call."""
    return _messages(CANCEL_SUBJECT, reply_subjects)


def calls_in(message: Message) -> list[str]:
    try:
        return [str(call) for call in json.loads(message.data)["calls"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        return []


def missed_deadline() -> RateLimitedError:
    """For a call that a live worker held to its end, whichever side notices first."""
    return RateLimitedError(
        "The call was not served by its deadline.",
        "Ask again, or allow more time.",
        reason=Reason.DEADLINE,
        retry_after=1,
    )


def _messages(subject: str, calls: Sequence[str]) -> Iterator[Message]:
    for start in range(0, len(calls), _CALLS_A_MESSAGE):
        yield Message(subject, json.dumps({"version": 1, "calls": calls[start : start + _CALLS_A_MESSAGE]}).encode())
