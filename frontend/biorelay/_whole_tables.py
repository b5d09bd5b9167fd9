"""The rule that a table is whole, in every interface.

JSON says in its envelope that it is one page. A CSV file or a data frame cannot, so a first page would pass for the
whole result.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from pydantic import PrivateAttr

from biorelay_contracts.errors import InvalidArgumentError, Reason, UpstreamError
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.replies import Notice, Pagination, Reply
from biorelay_contracts.requests import is_blank
from biorelay_contracts.sources.graph import ManyPage, ManyReply
from biorelay_contracts.sources.string import Network
from biorelay_jobs.pages import SIZE_ARGUMENTS, CallOperation, all_pages, next_cursor, pages_in, pagination_of, rows_of

MAX_TABLE_ROWS = 2_000
"""The rows that a table gets unasked. Each hundred of them costs a request of the shared quota."""


def wants_whole_table(operation: Operation[Any, Any], arguments: Mapping[str, Any]) -> bool:
    """Whether a table of this call must hold all pages. It need not if one page was asked for, or is the answer."""
    names_a_page = any(not is_blank(arguments.get(name)) for name in (*SIZE_ARGUMENTS, "cursor"))
    return not names_a_page and not operation.is_ranked(arguments)


async def fetch_table(
    call: CallOperation[ReplyT],
    operation: Operation[Any, ReplyT],
    arguments: Mapping[str, Any],
    *,
    asking_for_all: str | None,
    on_page: Callable[[Reply], None] = lambda page: None,
) -> ReplyT:
    """The reply from which to write a table. The error of any page is raised, and so is that of too many rows.

    `asking_for_all` says how this interface lifts the limit on rows, as in "Add --all". It is None if that was done.
    """
    must_be_whole = wants_whole_table(operation, arguments)
    if asking_for_all and not must_be_whole:
        reply = await call(operation, dict(arguments))
        _refuse_gaps(reply)
        return reply
    fetched = 0

    def check(reply: Reply) -> None:
        nonlocal fetched
        on_page(reply)
        _refuse_gaps(reply)
        pages = pages_in(reply)
        if must_be_whole:
            _refuse_cut_lists(pages, operation)
        fetched += sum(len(rows_of(page)) for page in pages)
        # A network is bounded by its proteins, and all of its edges come from one request.
        if not asking_for_all or isinstance(reply, Network) or not any(map(next_cursor, pages)):
            return
        total = sum(pagination.total_count or 0 for pagination in map(pagination_of, pages) if pagination)
        if total > MAX_TABLE_ROWS or fetched >= MAX_TABLE_ROWS:
            raise _too_many_rows(operation, total, asking_for_all)

    return await all_pages(call, operation, arguments, check)


def _refuse_gaps(reply: Reply) -> None:
    """Raise for a page that lacks rows or cells, unless it has a row for each input, which tells of its own failure."""
    rows = rows_of(reply)
    if not pagination_of(reply) or (rows and hasattr(rows[0], "input")):
        return
    if gap := next((notice for notice in reply.warnings if notice.code == "incomplete"), None):
        message = f"A part of the result is missing, which a table could not show. {gap.message}"
        raise UpstreamError(message, "Ask again, or ask for JSON to get what there is.")


def _refuse_cut_lists(pages: Sequence[Reply], operation: Operation[Any, Any]) -> None:
    """Raise for a result that has rows which no page holds."""
    for page in pages:
        if cut := _cut_of(page):
            rows = f"rows of {page.input}" if isinstance(page, ManyReply) else "rows"
            message = f"A table could not show that {rows} are missing. {cut.message}"
            size = _size_argument(operation)
            ways = f"all pages with a `{size}`, or for JSON" if size else "JSON"
            hint = f"To take the rows that are listed, ask for {ways}."
            raise InvalidArgumentError(message, hint, reason=Reason.TOO_LARGE)


def _cut_of(page: Reply) -> Notice | None:
    """The page's warning that its list ends before the result does, if it has one."""
    return next((notice for notice in page.warnings if notice.reason == Reason.UNLISTED), None)


def _too_many_rows(operation: Operation[Any, Any], total: int, asking_for_all: str) -> InvalidArgumentError:
    count = f"{total:,}" if total > MAX_TABLE_ROWS else f"more than {MAX_TABLE_ROWS:,}"
    size = _size_argument(operation)
    alternative = f"give `{size}` for the first rows only, or narrow the question" if size else "ask for less at a time"
    return InvalidArgumentError(
        f"The result has {count} rows, and a table holds at most {MAX_TABLE_ROWS:,} unless all are asked for.",
        f"{asking_for_all} for all of them, {alternative}.",
        reason=Reason.TOO_LARGE,
    )


def _size_argument(operation: Operation[Any, Any]) -> str | None:
    return next((name for name in SIZE_ARGUMENTS if name in operation.arguments), None)


# Data frames, which are made after the call


class _UnaskedPagination(Pagination):
    """Marks a part of a result whose caller wanted all. The mark survives copying and pickling, and is in no JSON."""

    _advice: str = PrivateAttr()

    @classmethod
    def of(cls, pagination: Pagination, advice: str) -> Self:
        marked = cls(**dict(pagination))
        marked._advice = advice
        return marked


def mark_unasked_pages(reply: Reply, operation: Operation[Any, Any], arguments: Mapping[str, Any]) -> None:
    """Note in a reply what only its call can tell: that `require_whole` must refuse it."""
    for page in pages_in(reply):
        pagination = pagination_of(page)
        is_part = pagination and (pagination.cursor or _cut_of(page))
        if pagination and is_part and wants_whole_table(operation, arguments):
            page.pagination = _UnaskedPagination.of(pagination, _advice(page, operation))  # type: ignore[attr-defined]


def _advice(page: Reply, operation: Operation[Any, Any]) -> str:
    """What to do for a frame of a page that is not the whole result."""
    size = _size_argument(operation)
    every_page = f'the client\'s all_pages("{operation.name}", ...)'
    if cut := _cut_of(page):
        way = f"{every_page} with a `{size}`" if size else "model_dump()"
        return f"{cut.message} To take the rows that are listed, use {way}."
    alternative = f", or give `{size}` to take only the first rows" if size else ""
    return f"Use {every_page} for the whole result{alternative}."


def require_whole(reply: Reply) -> None:
    """Raise if the reply is, or holds, a part that would pass for the whole result."""
    for page in pages_in(reply):
        pagination = pagination_of(page)
        if isinstance(pagination, _UnaskedPagination):
            subject = "An item of this reply" if isinstance(reply, ManyPage) else "This reply"
            total = f" of {pagination.total_count:,}" if pagination.total_count else ""
            first = "the first " if pagination.cursor else ""
            raise ValueError(f"{subject} holds only {first}{len(rows_of(page)):,}{total} rows. {pagination._advice}")
