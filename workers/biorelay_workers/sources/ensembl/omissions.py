"""The keys that Ensembl leaves out of its answer to a batch: unknown ones, but also those that it failed on.

Only a request for one key tells which. A few keys get one, and the others are taken for unknown only if all of
those were. So neither an outage nor a long list of unknown ids is probed key by key.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic

from biorelay_contracts.errors import UnresolvedEntityError
from biorelay_workers.kit import UNREADABLE, FollowUp, HttpRequest, HttpResponse, ParseResult, SourceFailure
from biorelay_workers.kit.lookup import KeyT, ValueT

MAX_ASKED_ALONE = 5
"""Of one batch. The batch's other keys wait for these requests."""

Outcome = ParseResult[KeyT, ValueT] | FollowUp[KeyT, ValueT]


@dataclass(frozen=True)
class Omissions(Generic[KeyT, ValueT]):
    """How one lookup settles the keys that a batch left out."""

    request_one: Callable[[KeyT], HttpRequest]
    parse_one: Callable[[HttpResponse, KeyT], ParseResult[KeyT, ValueT]]
    settle_rest: Callable[[ParseResult[KeyT, ValueT], Sequence[KeyT]], Outcome[KeyT, ValueT]]
    """Adds the keys that were not asked alone to the results so far, once the others have proved unknown."""

    def settle(self, results: ParseResult[KeyT, ValueT], omitted: Sequence[KeyT]) -> Outcome[KeyT, ValueT]:
        """The batch's results with those of the omitted keys, of which the first are asked alone."""
        return self._ask_next(results, omitted[:MAX_ASKED_ALONE], omitted[MAX_ASKED_ALONE:])

    def _ask_next(
        self, results: ParseResult[KeyT, ValueT], sample: Sequence[KeyT], rest: Sequence[KeyT]
    ) -> Outcome[KeyT, ValueT]:
        if not sample:
            return self.settle_rest(results, rest) if rest else results
        key, *others = sample

        def parse(response: HttpResponse, keys: Sequence[KeyT]) -> Outcome[KeyT, ValueT]:
            try:
                own = self.parse_one(response, key).get(key, fault())
            except (SourceFailure, *UNREADABLE):
                own = fault()
            if rest and not (own is None or isinstance(own, UnresolvedEntityError)):
                return {**results, key: own, **dict.fromkeys([*others, *rest], fault())}
            return self._ask_next({**results, key: own}, others, rest)

        return FollowUp(self.request_one(key), parse)


def fault() -> SourceFailure:
    """The result for a key that was not left out for being unknown. Such keys are retried as a batch."""
    return SourceFailure("failed to look this up on its own servers")
