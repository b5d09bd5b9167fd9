"""The bus inside one process. It carries the same bytes as NATS, by the same rules."""

import random
import re
import secrets
from collections import defaultdict
from dataclasses import dataclass

from biorelay_broker.bus import HEADER_ALLOWANCE, NO_RESPONDERS, Message, Receiver

_WILDCARDS = {"*": "[^.]+", ">": ".+"}


@dataclass(eq=False)
class _Subscription:
    pattern: re.Pattern[str]
    receive: Receiver
    queue: str
    registry: list["_Subscription"]

    async def stop(self) -> None:
        if self in self.registry:
            self.registry.remove(self)


class LocalBus:
    max_data_bytes = 2**20 - HEADER_ALLOWANCE
    outage = None

    def __init__(self) -> None:
        self._subscriptions: list[_Subscription] = []

    def new_inbox(self) -> str:
        return f"_INBOX.{secrets.token_hex(12)}"

    async def publish(self, message: Message) -> None:
        if not self._deliver(message) and message.reply_to:
            self._deliver(Message(message.reply_to, headers=NO_RESPONDERS))

    async def subscribe(self, subject: str, receive: Receiver, queue: str = "") -> _Subscription:
        subscription = _Subscription(_pattern_for(subject), receive, queue, self._subscriptions)
        self._subscriptions.append(subscription)
        return subscription

    def _deliver(self, message: Message) -> bool:
        groups: dict[object, list[_Subscription]] = defaultdict(list)
        for subscription in self._subscriptions:
            if subscription.pattern.fullmatch(message.subject):
                groups[subscription.queue or subscription].append(subscription)
        for members in groups.values():
            random.choice(members).receive(message)
        return bool(groups)


def _pattern_for(subject: str) -> re.Pattern[str]:
    return re.compile(r"\.".join(_WILDCARDS.get(token, re.escape(token)) for token in subject.split(".")))
