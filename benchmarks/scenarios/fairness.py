"""Fairness: how long a person waits while others use the whole quota."""

from functools import partial

import anyio

from benchmarks import questions
from benchmarks.calls import Ask, CallStats, background_load, in_turn
from benchmarks.figures import Figure, Target
from benchmarks.testbed import open_fleet
from biorelay_simulator import Habits

_HEAD_START = 2
"""Seconds in which the others fill the queue."""
_FIRST_RECORD = 500_000
"""The person's records lie beyond those that the others reach."""


async def priority(quick: bool) -> list[Figure]:
    """A person behind more than a minute of bulk work."""
    searches = 50 if quick else 300
    async with open_fleet(workers=4) as (testbed, client):
        async with background_load(partial(questions.compound_search, client.with_options(priority="bulk")), searches):
            person = await _person(partial(questions.compound, client), quick)
        label = f"A full compound behind {searches} bulk searches, slowest of {person.calls}"
        return [Figure(label, person.percentile(100), "s", Target("under", 2), testbed.simulator.traffic())]


async def slow_source(quick: bool) -> list[Figure]:
    """A person beside bulk work, when a full batch takes the source more than six seconds."""
    async with open_fleet(workers=2, latency=0.4) as (testbed, client):
        testbed.simulator.set_habits("pubchem", Habits(seconds_per_id=0.06))
        ask_in_bulk = partial(questions.slim_compound, client.with_options(priority="bulk"))
        async with background_load(ask_in_bulk, callers=300 if quick else 1_000) as bulk:
            person = await _person(partial(questions.slim_compound, client), quick, pause=1)
        label = f"A compound beside bulk work, at 0.4 s a request and 60 ms an id, slowest of {person.calls}"
        return [
            Figure(label, person.percentile(100), "s", Target("under", 3), testbed.simulator.traffic()),
            Figure("Bulk lookups served meanwhile", bulk.served, "lookups", Target("at least", 100)),
        ]


async def greedy_caller(quick: bool) -> list[Figure]:
    """A person beside a caller who keeps many searches open at the same priority, as agents do."""
    searches = 50 if quick else 200
    async with open_fleet(workers=2) as (testbed, client):
        async with background_load(partial(questions.compound_search, client.with_options(caller="agent")), searches):
            person = await _person(partial(questions.compound, client.with_options(caller="person")), quick)
        label = f"A full compound beside another caller's {searches} searches, slowest of {person.calls}"
        return [Figure(label, person.percentile(100), "s", Target("under", 2.5), testbed.simulator.traffic())]


async def _person(ask: Ask, quick: bool, pause: float = 0) -> CallStats:
    await anyio.sleep(_HEAD_START)
    return await in_turn(ask, range(_FIRST_RECORD, _FIRST_RECORD + (1 if quick else 5)), pause)
