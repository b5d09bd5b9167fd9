import itertools
from collections import Counter

import anyio
import httpx
import pytest

from biorelay_workers.kit import Quota
from biorelay_workers.runtime.ratelimit import PermitExpired, RateLimiter, Wait
from tests.support.memory_store import MemoryStore
from tests.support.toy import gather, rig


async def press(toy, seconds, callers=12, **options):
    """Callers spread over the processes, each asking again when answered. Counts each process's answers."""
    numbers, served, end = itertools.count(), Counter(), anyio.current_time() + seconds

    async def caller(via):
        while anyio.current_time() < end:
            served[via] += (await toy.search(f"k{next(numbers)}", via=via, **options))["success"]

    await gather(*(caller(n % len(toy.callers)) for n in range(callers)))
    return served


@pytest.mark.parametrize("quota", [Quota(5, 400, in_flight=5), Quota(1, in_flight=1, rest=1), Quota(10)])
async def test_separate_processes_use_most_of_the_quota_and_share_it_evenly(quota):
    async with rig(4, fleet=False, quota=quota) as toy:
        began, seconds = anyio.current_time(), 100 / quota.per_second
        served = await press(toy, seconds, callers=8)
    assert toy.api.peak() == quota.per_second
    assert toy.api.rate(began, began + seconds) >= 0.8 * quota.per_second
    assert min(served.values()) >= 0.6 * max(served.values())


async def test_the_minute_window_binds_too():
    async with rig(quota=Quota(5, per_minute=20)) as toy:
        await press(toy, 70, timeout=100)
    assert toy.api.peak(60) == 20


async def test_slow_answers_never_overlap_where_one_may_be_in_flight():
    async with rig(3, fleet=False, quota=Quota(1, in_flight=1, rest=1)) as toy:
        toy.api.latency = 8
        await gather(*(toy.get(f"k{n}", via=n, timeout=60) for n in range(3)))
    assert len(toy.api.arrivals) == 3
    assert all(b.arrived >= a.finished + 1 - 1e-6 for a, b in itertools.pairwise(toy.api.arrivals))


async def test_processes_with_different_ceilings_count_together():
    store = MemoryStore()
    with_key, without = RateLimiter(store, "toy", Quota(10), 0.25), RateLimiter(store, "toy", Quota(3), 0.25)
    for _ in range(3):
        await with_key.acquire(timeout=1)
    assert isinstance(await without.try_acquire("interactive"), Wait)


async def test_a_permit_that_was_not_used_in_time_is_void():
    permit = await RateLimiter(MemoryStore(), "toy", Quota(1), 0.25).acquire(timeout=1)
    permit.check()
    await anyio.sleep(2.4)
    with pytest.raises(PermitExpired):
        permit.check()


async def test_a_store_that_comes_back_empty_grants_no_fresh_window():
    async def restart():
        for _ in range(4):
            await anyio.sleep(2.9)
            toy.store.slots.clear()
            toy.store.since = anyio.current_time()

    async with rig() as toy:
        await gather(press(toy, 12), restart())
    assert toy.api.peak() == 5


async def test_one_refusal_pauses_every_process():
    async with rig(3, fleet=False) as toy:
        toy.api.script = [None] * 7 + [httpx.Response(503, headers={"Retry-After": "5"})]
        await press(toy, 10)
    refused = toy.api.arrivals[7].finished
    assert toy.api.rate(refused + 0.02, refused + 5) == 0
    assert toy.api.rate(refused + 5, refused + 8) > 3


async def test_a_strained_source_is_spared_and_then_gradually_less():
    async with rig(2) as toy:
        toy.api.headers = {"X-Pace": "0.4"}
        await press(toy, 10)
        toy.api.headers, eased = {}, anyio.current_time()
        await press(toy, 45)
    slow, recovering, recovered = (toy.api.rate(eased + start, eased + start + 8) for start in (0, 16, 34))
    assert slow <= 2.2 < recovering < 4 <= recovered
