"""The promises under any mix of callers, cancellations and a source's habits."""

import random

import anyio
import httpx
from hypothesis import given, settings
from hypothesis import strategies as st

from biorelay_workers.kit import Quota
from tests.support.toy import gather, rig

KEYS = ["bad", "unknown", *(f"k{n}" for n in range(12))]
OWN_ERRORS = {"bad": "UNRESOLVED_ENTITY", "unknown": "ENTITY_NOT_FOUND", "poison": "UPSTREAM_ERROR"}
PATIENT = 300
FLEETS = {"workers": st.integers(1, 3), "fleet": st.booleans(), "seed": st.integers()}


def calls_for(keys):
    call = {
        "after": st.floats(0, 4),
        "key": st.sampled_from(keys),
        "operation": st.sampled_from(["get", "search"]),
        "priority": st.sampled_from(["interactive", "bulk"]),
        "caller": st.sampled_from(["ada", "ben", "pipeline"]),
        "fresh": st.booleans(),
        "timeout": st.sampled_from([0.05, 1, PATIENT]),
        "cancel_after": st.none() | st.floats(0, 2),
    }
    return st.lists(st.fixed_dictionaries(call), min_size=10, max_size=40)


async def make_calls(toy, calls, seed):
    """The key, the time-out and the value or error code of each call that was not cancelled."""

    async def call(after, key, operation, cancel_after, **options):
        await anyio.sleep(after)
        with anyio.move_on_after(cancel_after):
            reply = await getattr(toy, operation)(key, via=chance.randrange(len(toy.callers)), **options)
            return key, options["timeout"], reply.get("value") or reply["error"]["code"]

    chance = random.Random(seed)
    random.seed(seed)
    toy.api.transit = lambda: chance.choice([0, 0.02, 0.9])
    last = {"after": 0, "key": "last", "operation": "get", "cancel_after": None, "timeout": PATIENT}
    return [outcome for outcome in await gather(*(call(**each) for each in [*calls, last])) if outcome]


def assert_own_answers(outcomes):
    for key, timeout, outcome in outcomes:
        too_late = {"RATE_LIMITED", "UPSTREAM_ERROR"} if timeout < PATIENT else set()
        assert outcome in {OWN_ERRORS.get(key, f"value of {key}"), *too_late}


@settings(max_examples=25)
@given(calls=calls_for(KEYS), faults=st.lists(st.sampled_from([None, None, 429, 500, 200]), max_size=3), **FLEETS)
async def test_each_caller_gets_its_own_answer_through_passing_faults(calls, faults, workers, fleet, seed):
    async with rig(workers, fleet=fleet, quota=Quota(3)) as toy:
        toy.api.script = [status and httpx.Response(status) for status in faults]
        assert_own_answers(await make_calls(toy, calls, seed))
    assert toy.api.peak() <= 3


@settings(max_examples=25)
@given(
    calls=calls_for(["poison", *KEYS]),
    largest_batch=st.sampled_from([1, 3, 100]),
    seconds_per_key=st.sampled_from([0, 0.06, 2]),
    **FLEETS,
)
async def test_each_caller_gets_its_own_answer_from_a_rough_source(
    calls, largest_batch, seconds_per_key, workers, fleet, seed
):
    async with rig(workers, fleet=fleet, quota=Quota(3)) as toy:
        toy.api.largest_batch, toy.api.seconds_per_key = largest_batch, seconds_per_key
        assert_own_answers(await make_calls(toy, calls, seed))
    assert toy.api.peak() <= 3


@settings(max_examples=25)
@given(calls=calls_for(KEYS), status=st.sampled_from([403, 429, 500, 503, 504]), **FLEETS)
async def test_requests_into_a_failing_source_are_bounded(calls, status, workers, fleet, seed):
    async with rig(workers, fleet=fleet, quota=Quota(3)) as toy:
        toy.api.status_for_all = status
        outcomes = await make_calls(toy, calls, seed)
    assert {outcome for _, _, outcome in outcomes} <= {"RATE_LIMITED", "UPSTREAM_ERROR"}
    assert toy.api.peak() <= 3
    assert len(toy.api.arrivals) <= (4 * (len(calls) + 1) if status in (500, 504) else 12)
