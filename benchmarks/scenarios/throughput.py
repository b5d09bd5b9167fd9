"""Throughput: how many lookups the quota serves."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from functools import partial

import anyio

from benchmarks import questions
from benchmarks.calls import at_once, background_load, closed_loop, in_turn
from benchmarks.figures import BenchmarkError, Figure, Target
from benchmarks.processes import peak_memory
from benchmarks.testbed import QUOTAS, open_fleet
from biorelay_contracts.catalogue import SOURCES

UNMERGEABLE = {"pubchem": questions.compound_search, "entrez": questions.gene_search, "string": questions.network}


async def burst(quick: bool) -> list[Figure]:
    """Many calls at the same moment, spread over a fleet."""
    calls = 100 if quick else 1_000
    async with open_fleet(workers=4) as (testbed, client):
        stats = await at_once(partial(questions.compound, client), range(1, calls + 1))
        traffic = testbed.simulator.traffic()
    return [
        Figure(
            f"{calls:,} full compounds at once, 4 workers", stats.seconds, "s", Target("at most", 8, aim=6.5), traffic
        ),
        Figure("Their cost", traffic.requests, "requests", Target("at most", 45)),
    ]


async def callers(quick: bool) -> list[Figure]:
    """Callers who each have one call open, on a small and on a large fleet."""
    figures, rates = [], []
    for workers, fleet in ((1, "1 worker"), (4, "4 workers")):
        async with open_fleet(workers) as (testbed, client):
            stats = await closed_loop(partial(questions.compound, client), callers=50, seconds=1 if quick else 8)
            label = f"Full compounds for 50 callers who ask again when answered, {fleet}"
            figures += [
                Figure(label, stats.rate, "a second", Target("at least", 45), testbed.simulator.traffic()),
                Figure("Their p95", stats.percentile(95), "s", Target("under", 2)),
            ]
        rates.append(stats.rate)
    return [*figures, Figure("4 workers against 1", rates[1] / rates[0], "times", Target("at least", 0.85))]


async def scale(quick: bool) -> list[Figure]:
    """A burst of calls on one worker, and a burst ten times as large."""
    few = 20 if quick else 500
    many = 10 * few
    async with open_fleet(workers=1) as (testbed, client):
        ask = partial(questions.compound, client)
        small = await at_once(ask, range(many + 1, many + few + 1))
        small_traffic = testbed.simulator.traffic()
        await testbed.simulator.reset()
        with peak_memory(testbed.worker_pids) as peak:
            large = await at_once(ask, range(1, many + 1))
        traffic = testbed.simulator.traffic()
    # The first second's permits cost no wait, so even a perfect client takes 13.7 times as long.
    return [
        Figure(f"{few:,} full compounds at once, 1 worker", small.seconds, "s", traffic=small_traffic),
        Figure(f"{many:,} full compounds at once, 1 worker", large.seconds, "s", traffic=traffic),
        Figure("Growth in time", large.seconds / small.seconds, "times", Target("at most", 14)),
        Figure("Growth in requests", traffic.requests / small_traffic.requests, "times", Target("at most", 10.5)),
        Figure("The worker's peak memory", peak.megabytes, "MB", Target("under", 200)),
    ]


async def quota(quick: bool) -> list[Figure]:
    """The share of each quota that is used when every call needs a request of its own."""
    async with open_fleet(workers=4) as (testbed, client):
        async with AsyncExitStack() as load:
            for question in UNMERGEABLE.values():
                await load.enter_async_context(background_load(partial(question, client), callers=20))
            await anyio.sleep(4 if quick else 10)
        return [
            Figure(
                f"{SOURCES[source].title}'s quota in use, under calls that cannot be merged",
                100 * utilisation(testbed.simulator.arrival_times(source), QUOTAS[source]),
                "%",
                Target("at least", 80, aim=90),
                testbed.simulator.traffic(source),
            )
            for source in UNMERGEABLE
        ]


async def mapping(quick: bool) -> list[Figure]:
    """One call that maps a long list of identifiers."""
    accessions = 50 if quick else 1_000
    async with open_fleet(workers=1) as (testbed, client):
        stats = await in_turn(lambda last: questions.genes_of_proteins(client, range(1, last + 1)), [accessions])
        traffic = testbed.simulator.traffic()
    return [
        Figure(f"{accessions:,} UniProt accessions to NCBI Gene", stats.seconds, "s", traffic=traffic),
        Figure("Their cost", traffic.requests, "requests", Target("at most", 25)),
    ]


def utilisation(arrivals: Sequence[float], quota: int) -> float:
    """The share of the quota used. It counts whole rounds of `quota` requests, as the first round never waits."""
    rounds = arrivals[::quota]
    if len(rounds) < 2:
        raise BenchmarkError(f"only {len(arrivals)} requests arrived, too few to tell a rate")
    return (len(rounds) - 1) / (rounds[-1] - rounds[0])
