"""All pages of a result as one reply, for `biorelay call --all` and the clients' `all_pages`."""

from collections.abc import Awaitable, Callable
from typing import Any

from biorelay_contracts.errors import BiorelayError, Reason
from biorelay_contracts.operation import Operation
from biorelay_contracts.replies import Notice
from biorelay_contracts.rows import Json, has_more


def with_largest_pages(operation: Operation[Any, Any], arguments: Json) -> Json:
    """The arguments with the largest page size, unless the user gave one. Fewer pages spend less of the quota."""
    schemas = operation.request.model_json_schema()["properties"]
    sizes = {name: schemas[name]["maximum"] for name in ("page_size", "limit") if "maximum" in schemas.get(name, ())}
    return sizes | arguments if "cursor" in schemas else arguments


async def follow_pages(
    ask: Callable[[Operation[Any, Any], Json], Awaitable[Json]],
    operation: Operation[Any, Any],
    arguments: Json,
    reply: Json,
    on_progress: Callable[[int], None] = lambda count: None,
) -> None:
    """Add the other pages to `reply`. After a failure, its cursor leads to the page that failed."""
    field = operation.reply.main_list
    try:
        while field and has_more(reply):
            on_progress(len(reply[field]))
            _append_page(reply, await ask(operation, arguments | {"cursor": reply["pagination"]["cursor"]}), field)
    except BiorelayError as error:
        message = f"The list stops early, because a page could not be fetched. {error.error.message}"
        warning = Notice(code="incomplete", message=message, reason=error.reason)
        reply.setdefault("warnings", []).append(warning.model_dump(mode="json", exclude_none=True))
        raise


def _append_page(reply: Json, page: Json, field: str) -> None:
    reply[field] += page[field]
    reply["pagination"] = page["pagination"] | {"page_size": len(reply[field])}
    ours, theirs = reply["provenance"], page["provenance"]
    ours["cached"] &= theirs["cached"]
    ours["retrieved_at"] = min(ours["retrieved_at"], theirs["retrieved_at"])
    # A warning without a reason, as older workers send, stays: it may tell of results that no page has.
    kept = [warning for warning in reply.pop("warnings", ()) if warning.get("reason") != Reason.MORE_PAGES]
    if warnings := kept + [warning for warning in page.get("warnings", ()) if warning not in kept]:
        reply["warnings"] = warnings
