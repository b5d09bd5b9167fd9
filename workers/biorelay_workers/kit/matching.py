"""The reply of an operation that matches a list of inputs.

A handler works out a `MatchResult` for each distinct input, turns each into an item, and returns `match_page`.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, Protocol, TypeVar

from biorelay_contracts.errors import ErrorCode, Reason
from biorelay_contracts.replies import Json, MatchStatus, Model, Page, PlainPage, single_page
from biorelay_contracts.requests import MAX_REPLY_BYTES
from biorelay_workers.kit.call import Call

ItemT = TypeVar("ItemT", bound=Model)
PageT = TypeVar("PageT", bound=Page[Any])


class MatchedItem(Protocol):
    """A reply's item for one input: a `Match`, or one that has another name for its matches."""

    status: MatchStatus
    reason: str | None


def match_page(call: Call, page_type: type[PageT], items: Sequence[MatchedItem], version: str | None = None) -> PageT:
    """The reply with as much of these items as fits. If any is an `error`, it warns with their most common reason."""
    page = page_type(items=list(items), pagination=single_page(len(items)), provenance=call.provenance(version))
    if len(page.encode()) > MAX_REPLY_BYTES:
        page.items = fit_in_reply(page.items, _left_out)
    if reasons := Counter(item.reason for item in page.items if item.status == "error"):
        message = f"{reasons.total():,} of {len(items):,} inputs could not be looked up. Ask again for those."
        call.warn("incomplete", message, reasons.most_common(1)[0][0])
    return page


def plain_match_page(call: Call, page_type: type[PageT], items: list[Json]) -> PageT | PlainPage:
    """Like `match_page`, for items in the form in which they are sent. They become models only if it has work to do."""
    page = PlainPage(items=items, pagination=single_page(len(items)), provenance=call.provenance())
    if len(page.encoded_items) > MAX_REPLY_BYTES or "error" in map(itemgetter("status"), items):
        return match_page(call, page_type, page_type.model_validate_json(page.encode()).items)
    return page


def fit_in_reply(items: Sequence[ItemT], left_out: Callable[[ItemT], ItemT]) -> list[ItemT]:
    """The items in their places, each whole while there is room, and otherwise as the error that `left_out` makes."""
    fitted = [min(item, left_out(item), key=_size) for item in items]
    room = MAX_REPLY_BYTES - sum(map(_size, fitted))
    for place, item in enumerate(items):
        growth = _size(item) - _size(fitted[place])
        if growth <= room:
            fitted[place] = item
            room -= growth
    return fitted


def _left_out(item: Model) -> Model:
    note = "The reply is full. Ask again for these inputs, which the cache then answers."
    if _size(item) > MAX_REPLY_BYTES:
        note = "This result alone is larger than a reply may be. Ask for less detail."
    emptied: dict[str, object] = {name: [] for name, value in item if isinstance(value, list)}
    error = {"status": "error", "note": note, "reason": Reason.TOO_LARGE, "error_code": ErrorCode.INVALID_ARGUMENT}
    return item.model_copy(update=emptied | error)


def _size(item: Model) -> int:
    return len(item.encode()) + len(",")
