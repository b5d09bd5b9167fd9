"""Pages of a long result: fetching it in blocks, and keeping a default page small."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import TypeVar

from biorelay_contracts.errors import Reason
from biorelay_contracts.replies import Model, Pagination
from biorelay_contracts.requests import MAX_REPLY_BYTES, PagedRequest, count_fitting
from biorelay_workers.kit.call import Call

RowT = TypeVar("RowT")
ItemT = TypeVar("ItemT", bound=Model)

BLOCK_SIZE = 100
"""Rows that are fetched and cached together. Pages of any size are cut from the same blocks."""
DEFAULT_PAGE_BYTES = 16_000
"""What the items of a page may take, about 4,000 tokens, unless the caller chooses another `page_size`."""


def block_numbers(request: PagedRequest) -> range:
    """The blocks, counted from 0, that hold the request's page."""
    return range(request.offset // BLOCK_SIZE, (request.offset + request.page_size - 1) // BLOCK_SIZE + 1)


def rows_of_page(request: PagedRequest, blocks: Mapping[int, Sequence[RowT]]) -> list[RowT]:
    """The request's rows out of blocks by number. They end at the first row that is missing."""
    rows = {place: row for number, block in blocks.items() for place, row in enumerate(block, number * BLOCK_SIZE)}
    places = range(request.offset, request.offset + request.page_size)
    return [rows[place] for place in takewhile(rows.__contains__, places)]


def fitting_items(request: PagedRequest, items: Sequence[ItemT], call: Call) -> list[ItemT]:
    """As many of a page's items as its size in bytes allows, and at least one."""
    is_default = request.page_size == PagedRequest.model_fields["page_size"].default
    return items_within(DEFAULT_PAGE_BYTES if is_default else MAX_REPLY_BYTES, items, call)


def items_within(budget: int, items: Sequence[ItemT], call: Call) -> list[ItemT]:
    """The first items that fit into `budget` bytes, with a warning if that leaves any for the next page."""
    count = count_fitting((len(item.encode()) for item in items), budget)
    if count < len(items):
        message = f"The items are long, so the page ends after {count}. Pass `pagination.cursor` for more."
        call.warn("truncated", message, Reason.MORE_PAGES)
    return list(items[:count])


def fit_page(request: PagedRequest, items: Sequence[ItemT], total: int, call: Call) -> tuple[list[ItemT], Pagination]:
    """The `fitting_items` of a page that begins at the request's offset, and its pagination."""
    kept = fitting_items(request, items, call)
    end = request.offset + len(kept)
    if not kept and end < total:
        message = f"The source counts {total:,} results, but lists only {end:,}. Narrow the query."
        call.warn("truncated", message, Reason.UNLISTED)
    return kept, request.pagination(request.page_size, total, next_offset=end if kept and end < total else None)
