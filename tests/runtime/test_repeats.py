"""A reply that the worker has kept is given only where a new one would be the same."""

import time
from dataclasses import replace

import pytest

from biorelay_workers.kit import Handler
from biorelay_workers.runtime import repeats
from biorelay_workers.runtime.cache import Entry
from tests.support import toy as toy_source
from tests.support.toy import GET, ITEMS, SERVICE, rig


class Counting:
    """The toy's service, with a count of how often its handler runs."""

    def __init__(self, first_step=lambda call: None):
        self.runs = 0
        self._first_step = first_step
        self.service = replace(SERVICE, handlers=(Handler(GET, self._get),))

    async def _get(self, request, call):
        self.runs += 1
        self._first_step(call)
        return await toy_source.get(request, call)


async def ask_until_kept(toy, key="a"):
    await toy.get(key)
    return await toy.get(key)


async def test_a_repeated_call_runs_no_handler_and_is_counted_as_cached():
    counting = Counting()
    async with rig(service=counting.service) as toy:
        cached = await ask_until_kept(toy)
        assert await toy.get("a") == cached
        stats = toy.workers[0].endpoints["toy"].stats
    assert counting.runs == 2
    assert (stats.calls, stats.cache_hits, stats.requests_spared_by_cache) == (3, 2, 2)
    assert [count.lookups for count in stats.callers.named.values()] == [3]


async def test_an_entry_that_another_process_renewed_shows_at_once():
    async with rig() as toy:
        await ask_until_kept(toy)
        cache = toy.workers[0].endpoints["toy"].fetcher.cache
        await cache.write({ITEMS.of("a"): Entry(b'"renewed"', time.time() + 1)})
        assert (await toy.get("a"))["value"] == "renewed"


@pytest.mark.parametrize("change", ["cleared", "expired", "fresh"])
async def test_the_source_is_asked_whenever_it_would_have_been(change, monkeypatch):
    async with rig() as toy:
        await ask_until_kept(toy)
        if change == "cleared":
            toy.store.cache.clear()
        if change == "expired":
            later = time.time() + ITEMS.lifetime
            monkeypatch.setattr(time, "time", lambda: later)
        reply = await toy.get("a", fresh=change == "fresh")
    assert not reply["provenance"]["cached"]
    assert len(toy.api.arrivals) == 2


@pytest.mark.parametrize(
    "first_step", [lambda call: call.indexes("genes"), lambda call: call.warn("stale", "It is old.")]
)
async def test_a_reply_that_rests_on_more_than_its_entries_is_made_anew(first_step):
    counting = Counting(first_step)
    async with rig(service=counting.service) as toy:
        await ask_until_kept(toy)
        await toy.get("a")
    assert counting.runs == 3


async def test_only_the_latest_replies_are_kept(monkeypatch):
    monkeypatch.setattr(repeats, "MAX_REPLIES", 2)
    counting = Counting()
    async with rig(service=counting.service) as toy:
        for key in "abc":
            await ask_until_kept(toy, key)
        await toy.get("c")
        assert counting.runs == 6
        await toy.get("a")
    assert counting.runs == 7
