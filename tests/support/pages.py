"""Reading paged replies."""

from itertools import cycle


async def all_items(ask, operation, page_sizes, **arguments):
    """The items of every page. The pages take the sizes in turn, and must agree on the total."""
    items, totals, cursor = [], set(), None
    for size in cycle(page_sizes):
        page = await ask(operation, page_size=size, cursor=cursor, **arguments)
        assert len(page["items"]) <= size
        items += page["items"]
        totals.add(page["pagination"]["total_count"])
        if not (cursor := page["pagination"]["cursor"]):
            break
    assert totals == {len(items)}
    return items


def warning_codes(reply):
    return [warning["code"] for warning in reply.get("warnings", ())]
