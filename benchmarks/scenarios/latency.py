"""How long one caller waits."""

import json
from functools import partial

import anyio
import httpx
import nats

from benchmarks import questions
from benchmarks.calls import Tally, at_once, closed_loop, in_turn, meanwhile
from benchmarks.figures import Figure, Target
from benchmarks.processes import peak_memory
from benchmarks.questions import expect
from benchmarks.rig import CEILINGS, open_fleet
from biorelay_contracts.sources.pubchem import GET_COMPOUND
from biorelay_simulator import generated

IDLE_PAUSE = 0.15
CACHED_COMPOUNDS = 100
GENE_QUESTIONS = {
    "`search_genes`": questions.gene_search,
    "full `get_gene`": questions.gene,
    "`get_pubmed_links`": questions.papers,
}


async def idle(quick: bool) -> list[Figure]:
    """A call that costs one request, in turns with a like request sent straight to the simulator."""
    direct, relayed = Tally(), Tally()
    async with open_fleet(workers=4) as (rig, client), httpx.AsyncClient(trust_env=False) as http:

        async def ask_directly(n: int) -> None:
            reply = await http.get(f"{rig.simulator.url}/rest/pug/compound/cid/{generated.cid(n)}/property/Title/JSON")
            expect(generated.compound_name(n) in reply.text, True)

        for n in range(1, 4 if quick else 16):
            for tally, ask in ((direct, ask_directly), (relayed, partial(questions.slim_compound, client))):
                await tally.record(ask(n))
                await anyio.sleep(IDLE_PAUSE)
        traffic = rig.simulator.traffic()
    added = relayed.verified().percentile(50) - direct.verified().percentile(50)
    return [Figure("Added to a lone request by 4 idle workers, p50", added * 1e3, "ms", Target("at most", 20), traffic)]


async def genes(quick: bool) -> list[Figure]:
    calls, figures = 1 if quick else 10, []
    async with open_fleet(workers=1) as (rig, client):
        for place, (name, question) in enumerate(GENE_QUESTIONS.items()):
            tally = await in_turn(partial(question, client), range(place * calls + 1, (place + 1) * calls + 1))
            label = f"Uncached {name}, one caller, no key, p95"
            figures.append(Figure(label, tally.percentile(95), "s", Target("under", 2), rig.simulator.traffic()))
            await rig.simulator.start_afresh()
    return figures


async def priority(quick: bool) -> list[Figure]:
    searches = CEILINGS["pubchem"] * (10 if quick else 60)
    async with open_fleet(workers=4) as (rig, client):
        async with meanwhile(partial(questions.compound_search, client.with_options(priority="bulk")), searches):
            await anyio.sleep(2)
            tally = await in_turn(partial(questions.compound, client), range(10_000, 10_001 if quick else 10_005))
        label = f"A full compound behind {searches} bulk searches, slowest of {tally.calls}"
        return [Figure(label, tally.percentile(100), "s", Target("under", 2), rig.simulator.traffic())]


async def cached(quick: bool) -> list[Figure]:
    """Cached calls from a plain NATS client. It only compares bytes, so that its own work hides nothing."""
    seconds = 0.3 if quick else 3
    numbers = range(1, CACHED_COMPOUNDS + 1)
    async with open_fleet(workers=1) as (rig, client), await nats.connect(rig.nats.url) as connection:
        await at_once(partial(questions.compound, client), numbers)
        bodies = [json.dumps({"pubchem_id": questions.compound_id(n)}).encode() for n in numbers]
        replies = [(await connection.request(GET_COMPOUND.subject, body, timeout=10)).data for body in bodies]
        expect([json.loads(reply).get("inchikey") for reply in replies], list(map(generated.inchikey, numbers)))
        await rig.simulator.start_afresh()

        async def ask(n: int) -> None:
            reply = await connection.request(GET_COMPOUND.subject, bodies[n % CACHED_COMPOUNDS], timeout=10)
            expect(reply.data, replies[n % CACHED_COMPOUNDS])

        alone = await closed_loop(ask, callers=1, seconds=seconds)
        crowd = await closed_loop(ask, callers=64, seconds=seconds)
        traffic = rig.simulator.traffic()
    return [
        Figure("A cached full compound over NATS, p50", alone.percentile(50) * 1e3, "ms", Target("under", 2)),
        Figure("The same for 64 callers, 1 worker", crowd.rate, "a second", Target("at least", 2_000), traffic),
    ]


async def huge_gene(quick: bool) -> list[Figure]:
    async with open_fleet(workers=1) as (rig, client):
        await questions.gene(client, questions.WARM_UP)
        await rig.simulator.start_afresh()
        with peak_memory(rig.worker_pids) as peak:
            before = peak.megabytes
            async with meanwhile(lambda _: questions.gene(client, questions.WARM_UP), callers=1, pause=0.005) as others:
                tally = await in_turn(partial(questions.gene, client), [questions.HUGE_GENE])
        traffic = rig.simulator.traffic()
    return [
        Figure("A gene with 16 MB of XML", tally.seconds, "s", traffic=traffic),
        Figure("Memory that it adds to the worker", peak.megabytes - before, "MB", Target("under", 40)),
        Figure("Cached calls to that worker meanwhile, p50", others.percentile(50) * 1e3, "ms"),
        Figure("The slowest of them", others.percentile(100) * 1e3, "ms", Target("under", 250)),
    ]


async def trace(quick: bool) -> list[Figure]:
    async with open_fleet(workers=1) as (rig, client):
        tally = await in_turn(lambda _: questions.imatinib_trace(client), [1])
        label = "Uncached `trace_drug` with four targets"
        return [Figure(label, tally.seconds, "s", Target("under", 6), rig.simulator.traffic())]
