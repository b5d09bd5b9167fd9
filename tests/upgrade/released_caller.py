"""A program for the earlier release. It makes the calls that stdin lists, and prints a report as JSON.

It also fetches each call's second page, if there is one. With `--together` it makes the calls at once.
It reaches into that release's private modules, which can no longer change. Today's code never imports it.
"""

import asyncio
import json
import sys
from dataclasses import replace
from importlib import import_module

from biorelay import Client
from biorelay_contracts.catalogue import OPERATIONS


def lift_quotas():
    """Spare workers in this process their waits. Those of a fleet are not affected."""
    settings = import_module("biorelay_workers.runtime.settings")
    with_overrides = settings._with_overrides

    def without_quota(*arguments):
        upstream = with_overrides(*arguments)
        return replace(upstream, quota=type(upstream.quota)(per_second=10_000, in_flight=100))

    settings._with_overrides = without_quota


def watch_cache():
    """A set that holds the release's lookups until an entry of theirs is cached."""
    services = import_module("biorelay_workers.registry").load_services()
    uncached = {f"{source}:{lookup.name}" for source, service in services.items() for lookup in service.lookups}
    cache = import_module("biorelay_workers.runtime.cache").Cache
    write = cache.write

    async def write_and_note(self, entries):
        await write(self, entries)
        uncached.difference_update(f"{self._source}:{wanted.lookup.name}" for wanted in entries)

    cache.write = write_and_note
    return uncached


async def first_two_pages(client, operation, arguments):
    """The exchanges, each a list of operation, arguments and reply."""
    page = json.loads((await getattr(client, operation)(**arguments)).encode())
    cursor = page.get("pagination", {}).get("cursor")
    if cursor and "cursor" not in arguments:
        return [[operation, arguments, page], *await first_two_pages(client, operation, arguments | {"cursor": cursor})]
    return [[operation, arguments, page]]


async def main(calls, together):
    lift_quotas()
    uncached = watch_cache()
    async with Client(timeout=120) as client:
        asking = [first_two_pages(client, *call) for call in calls]
        answered = await asyncio.gather(*asking) if together else [await each for each in asking]
    report = {
        "exchanges": [exchange for exchanges in answered for exchange in exchanges],
        "uncached_lookups": sorted(uncached),
        "paged_operations": sorted(name for name, each in OPERATIONS.items() if "cursor" in each.arguments),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    asyncio.run(main(json.load(sys.stdin), "--together" in sys.argv))
