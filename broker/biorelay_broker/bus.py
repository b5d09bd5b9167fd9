"""The interface of a message bus, which NATS and the in-process bus both implement."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple, Protocol

NO_RESPONDERS = {"Status": "503"}
"""The headers of the empty message that a bus sends back when nobody listens to a request."""

HEADER_ALLOWANCE = 2_048


class Message(NamedTuple):
    """One message on a bus."""

    subject: str
    data: bytes = b""
    reply_to: str = ""
    headers: Mapping[str, str] = MappingProxyType({})

    @property
    def says_no_responders(self) -> bool:
        # Newer servers add further headers.
        return not self.data and NO_RESPONDERS.items() <= self.headers.items()


Receiver = Callable[[Message], None]
"""A subscription's callback. It runs on the event loop, and must neither block nor raise."""


class Subscription(Protocol):
    async def stop(self) -> None:
        """Receive what is already on its way, and nothing more."""


class Bus(Protocol):
    """Publish and subscribe, with NATS's rules for subjects and queue groups."""

    @property
    def max_data_bytes(self) -> int:
        """The largest `data` that a message can carry, leaving room for headers."""

    @property
    def outage(self) -> str | None:
        """Why the bus cannot be used now, if it cannot."""

    def new_inbox(self) -> str:
        """A subject prefix for replies that is this process's alone."""

    async def publish(self, message: Message) -> None:
        """Deliver at most once. During an outage the message may be lost."""

    async def subscribe(self, subject: str, receive: Receiver, queue: str = "") -> Subscription:
        """Listen until stopped, across outages. One member of a queue group gets each message."""
