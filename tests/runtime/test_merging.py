import anyio
import httpx
import pytest

from tests.support.toy import ITEMS, gather, rig


def values(replies):
    return [reply.get("value") or reply["error"]["code"] for reply in replies]


@pytest.mark.parametrize("workers", [1, 4])
async def test_separate_calls_fill_their_batches_whatever_the_number_of_workers(workers):
    async with rig(workers) as toy:
        replies = await gather(*(toy.get(f"k{n}") for n in range(500)))
    assert values(replies) == [f"value of k{n}" for n in range(500)]
    assert [len(arrival.keys) for arrival in toy.api.arrivals] == [100] * 5


async def test_only_equal_batch_keys_share_a_request():
    async with rig() as toy:
        await gather(*map(toy.get, ["a", "x/a", "b", "x/b"]))
    assert sorted(arrival.keys for arrival in toy.api.arrivals) == [["a", "b"], ["x/a", "x/b"]]


async def test_an_idle_source_is_asked_at_once():
    async with rig(2) as toy:
        began = anyio.current_time()
        await toy.get("a")
    assert toy.api.arrivals[0].arrived - began < 0.01


async def test_equal_lookups_share_one_fetch_even_once_it_is_in_flight():
    async def late():
        await anyio.sleep(0.1)
        return await toy.get("a")

    async with rig(4) as toy:
        replies = await gather(*(toy.get("a") for _ in range(20)), late())
    assert values(replies) == ["value of a"] * 21
    assert [arrival.keys for arrival in toy.api.arrivals] == [["a"]]


async def test_a_bad_or_unknown_key_fails_only_its_own_call():
    keys = [{13: "bad", 60: "unknown"}.get(n, f"k{n}") for n in range(100)]
    async with rig(2) as toy:
        replies = await gather(*map(toy.get, keys))
    failures = {"bad": "UNRESOLVED_ENTITY", "unknown": "ENTITY_NOT_FOUND"}
    assert values(replies) == [failures.get(key, f"value of {key}") for key in keys]
    assert len(toy.api.arrivals) <= 15


async def test_splitting_has_a_budget():
    async with rig() as toy:
        replies = await gather(*(toy.get(f"bad{n}", timeout=120) for n in range(100)))
    assert len(toy.api.arrivals) <= 120
    assert set(values(replies)) <= {"UNRESOLVED_ENTITY", "UPSTREAM_ERROR"}


@pytest.mark.parametrize("status", [429, 500])
async def test_a_failed_batch_is_retried_whole(status):
    async with rig() as toy:
        toy.api.script = [httpx.Response(status)]
        await gather(*(toy.get(f"k{n}") for n in range(10)))
    assert [len(arrival.keys) for arrival in toy.api.arrivals] == [10, 10]


@pytest.mark.parametrize("damaged", [{"key": "b"}, {"key": "b", "value": {"not": "text"}}])
async def test_a_damaged_record_fails_only_its_own_call(damaged):
    async with rig() as toy:
        toy.api.script = [httpx.Response(200, json=[{"key": "a", "value": "fine"}, damaged]) for _ in range(4)]
        assert values(await gather(toy.get("a"), toy.get("b"))) == ["fine", "UPSTREAM_ERROR"]


async def test_a_caller_who_gives_up_fails_no_other():
    async with rig() as toy:
        toy.api.latency = 2
        assert values(await gather(toy.get("a", timeout=1), toy.get("a"))) == ["UPSTREAM_ERROR", "value of a"]


async def test_calls_are_served_when_the_lease_holder_has_gone():
    async with rig(3) as toy:
        holder = next(worker for worker in toy.workers if worker.endpoints["toy"].fetcher.sender.leader.is_this_worker)
        await holder.server.drain(grace=0)
        assert values(await gather(*(toy.get(f"k{n}") for n in range(20)))) == [f"value of k{n}" for n in range(20)]


async def test_an_answer_too_large_to_forward_is_taken_from_the_cache():
    async with rig(4) as toy:
        large = "x" * 2**20
        toy.api.script = [httpx.Response(200, json=[{"key": "a", "value": large}])]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("biorelay_workers.runtime.responses.MAX_BYTES_PARSED_INLINE", 2**22)
            replies = await gather(*(toy.get("a") for _ in range(12)))
    assert len(toy.api.arrivals) == 1
    assert all("at most" in reply["error"]["message"] for reply in replies)


async def test_a_lookup_may_allow_its_requests_more_time_than_the_source_does(monkeypatch):
    monkeypatch.setitem(vars(ITEMS), "timeout", 10)
    async with rig(timeout=2) as toy:
        toy.api.latency = 5
        assert values(await gather(toy.get("a"), toy.search("b"))) == ["value of a", "UPSTREAM_ERROR"]
