"""Latency: how long one caller waits for what is not cached."""

from functools import partial

import anyio
import httpx

from benchmarks import questions
from benchmarks.calls import CallStats, background_load, in_turn
from benchmarks.figures import Figure, Target
from benchmarks.processes import peak_memory
from benchmarks.questions import expect
from benchmarks.testbed import open_fleet
from biorelay_simulator import generated

IDLE_PAUSE = 0.15
GENE_QUESTIONS = {
    "`search_genes`": questions.gene_search,
    "full `get_gene`": questions.gene,
    "`get_pubmed_links`": questions.papers,
}


async def idle(quick: bool) -> list[Figure]:
    """A call that costs one request, in turns with a like request sent straight to the simulator."""
    direct, relayed = CallStats(), CallStats()
    async with open_fleet(workers=4) as (testbed, client), httpx.AsyncClient(trust_env=False) as http:

        async def ask_directly(n: int) -> None:
            reply = await http.get(
                f"{testbed.simulator.url}/rest/pug/compound/cid/{generated.cid(n)}/property/Title/JSON"
            )
            expect(generated.compound_name(n) in reply.text, True)

        for n in range(1, 4 if quick else 16):
            for stats, ask in ((direct, ask_directly), (relayed, partial(questions.slim_compound, client))):
                await stats.record(ask(n))
                await anyio.sleep(IDLE_PAUSE)
        traffic = testbed.simulator.traffic()
    added = relayed.verified().percentile(50) - direct.verified().percentile(50)
    return [Figure("Added to a lone request by 4 idle workers, p50", added * 1e3, "ms", Target("at most", 20), traffic)]


async def genes(quick: bool) -> list[Figure]:
    """Calls that take several requests each under Entrez's small quota."""
    calls, figures = 1 if quick else 5, []
    async with open_fleet(workers=1) as (testbed, client):
        for place, (name, question) in enumerate(GENE_QUESTIONS.items()):
            stats = await in_turn(partial(question, client), range(place * calls + 1, (place + 1) * calls + 1))
            label = f"Uncached {name}, one caller, no key, slowest of {calls}"
            figures.append(Figure(label, stats.percentile(100), "s", Target("under", 2), testbed.simulator.traffic()))
            await testbed.simulator.reset()
    return figures


async def huge_gene(quick: bool) -> list[Figure]:
    """A gene record as large as TP53's, and what it does to the worker's memory and its other callers."""
    async with open_fleet(workers=1) as (testbed, client):
        await questions.gene(client, questions.WARM_UP)
        await testbed.simulator.reset()
        with peak_memory(testbed.worker_pids) as peak:
            before = peak.megabytes
            async with background_load(
                lambda _: questions.gene(client, questions.WARM_UP), callers=1, pause=0.005
            ) as others:
                stats = await in_turn(partial(questions.gene, client), [questions.HUGE_GENE])
        traffic = testbed.simulator.traffic()
    return [
        Figure("A gene with 35 MB of XML", stats.seconds, "s", traffic=traffic),
        Figure("Memory that it adds to the worker", peak.megabytes - before, "MB", Target("under", 40)),
        Figure("Cached calls to that worker meanwhile, p50", others.percentile(50) * 1e3, "ms"),
        Figure("The slowest of them", others.percentile(100) * 1e3, "ms", Target("under", 250)),
    ]


async def trace(quick: bool) -> list[Figure]:
    """One call that goes through several sources."""
    async with open_fleet(workers=1) as (testbed, client):
        stats = await in_turn(lambda _: questions.imatinib_trace(client), [1])
        label = "Uncached `trace_drug` with four targets"
        return [Figure(label, stats.seconds, "s", Target("under", 6), testbed.simulator.traffic())]
