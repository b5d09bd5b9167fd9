"""Replies that were made of cache entries alone, kept so that the same call need not be worked out again.

A handler's reply follows from its request and the values that it fetched. So a kept reply is given only after the store
has shown that it still holds those very entries, and no caller can tell it from a new one.
"""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple

from biorelay_broker.server import Incoming
from biorelay_workers.kit import Fetch
from biorelay_workers.kit.call import LONG_LIST
from biorelay_workers.runtime.cache import Cache, Receipt

MAX_REPLIES = 1_000
MAX_BYTES = 8_000
"""Of one request and its reply. A source's replies thus take less than 10 MB."""


class KeptReply(NamedTuple):
    """A reply, and what it would take to make it again."""

    data: bytes
    receipt: Receipt
    requests: int
    """Those that its entries spare."""


class Repeats:
    """The latest such replies of one source."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._kept: OrderedDict[tuple[str, bytes], KeptReply] = OrderedDict()

    async def find(self, call: Incoming) -> KeptReply | None:
        """The reply that the same call got before, if it would get it again."""
        key = call.subject, call.body
        kept = self._kept.get(key)
        if kept is None or call.options.fresh:
            return None
        self._kept.move_to_end(key)
        if await self._cache.still_holds(kept.receipt):
            return kept
        self._kept.pop(key, None)
        return None

    def keep(self, call: Incoming, data: bytes, fetches: Sequence[Fetch[Any]], requests: int) -> None:
        """Keep a small reply whose handler used nothing but these fetches, if current entries filled them all."""
        is_small = len(call.body) + len(data) <= MAX_BYTES and 0 < len(fetches) < LONG_LIST
        if not is_small or call.options.fresh or not all(each.cached and not each.stale_because for each in fetches):
            return
        self._kept[call.subject, call.body] = KeptReply(data, self._cache.receipt(fetches), requests)
        if len(self._kept) > MAX_REPLIES:
            self._kept.popitem(last=False)
