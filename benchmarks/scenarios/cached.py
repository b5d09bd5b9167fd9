"""Cached calls: the cost of biorelay itself, with no source to wait for."""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing
from functools import partial
from itertools import cycle, repeat

import nats

from benchmarks import bare_server, questions
from benchmarks.calls import CallStats, at_once, closed_loop
from benchmarks.figures import Figure, Pair, Target
from benchmarks.http_clients import RawHttpClient
from benchmarks.processes import processor_seconds
from benchmarks.questions import expect
from benchmarks.rough import TrueError
from benchmarks.testbed import HttpServer, open_fleet
from biorelay import RateLimitedError
from biorelay_contracts.protocol import DEFAULT_TIMEOUT
from biorelay_contracts.sources.pubchem import GET_COMPOUND
from biorelay_simulator import generated
from biorelay_workers.runtime.repeats import MAX_REPLIES

COMPOUNDS = range(1, 101)
CALLERS = 64
CONNECTIONS = 400
"""For filling the cache. It is well under the usual limit on open files."""
TIMED_CALLS = 10_000


async def over_nats(quick: bool) -> list[Figure]:
    """A plain NATS client, alone and as one of many."""
    async with open_fleet(workers=1) as (testbed, _), await nats.connect(testbed.nats.url) as connection:

        async def get(curie: str) -> bytes:
            body = b'{"pubchem_id": "%s"}' % curie.encode()
            return (await connection.request(GET_COMPOUND.subject, body, timeout=10)).data

        alone, many = await _repeat_calls(get, quick)
    return [
        Figure("A cached full compound over NATS, p50", alone.percentile(50) * 1e3, "ms"),
        Figure(f"The same for {CALLERS} callers, 1 worker", many.rate, "a second"),
    ]


async def over_http(quick: bool) -> list[Figure]:
    """One `biorelay serve`, before a fleet and with the workers inside it, and the latter beside a bare route."""
    figures = []
    async with open_fleet(workers=1) as (testbed, _):
        before_fleet = testbed.add_http_server(testbed.environment)
        standalone = testbed.add_http_server(testbed.standalone_environment)
        for role, server in (("before a fleet", before_fleet), ("alone", standalone)):
            async with aclosing(RawHttpClient(server)) as http:
                alone, many = await _repeat_calls(partial(_get_compound, http), quick)
            figures += [
                Figure(f"A cached full compound from `biorelay serve` {role}, p50", alone.percentile(50) * 1e3, "ms"),
                Figure(f"The same for {CALLERS} callers", many.rate, "a second"),
            ]
        figures += await _beside_a_bare_route(standalone, testbed.add_bare_server(), quick)
    return figures


async def _beside_a_bare_route(ours: HttpServer, bare: HttpServer, quick: bool) -> list[Figure]:
    """Calls for a hundred compounds, whose replies the worker keeps, and for so many that it keeps none."""
    many = COMPOUNDS if quick else range(1, MAX_REPLIES + 200)
    async with aclosing(RawHttpClient(ours)) as http:
        for start in range(0, len(many), CONNECTIONS):
            await at_once(partial(_fill, partial(_get_compound, http)), many[start : start + CONNECTIONS])
    kinds = {
        "full compounds": _targets(COMPOUNDS, "false"),
        "slim compounds": _targets(COMPOUNDS, "true"),
        "full compounds that were not asked for lately": _targets(many, "false"),
    }
    runs = [partial(_processor_time, bare, repeat("/"), bare_server.BODY)]
    runs += [partial(_processor_time, ours, cycle(targets), b'"cached":true') for targets in kinds.values()]
    rounds = [[await run(0.2 if quick else 1.5) for run in runs] for _ in range(1 if quick else 5)]
    peer, *best = map(min, zip(*rounds, strict=True))
    target = Target("at least", 0.15, aim=0.25)
    return [
        Figure.rate_ratio(
            f"{TIMED_CALLS:,} cached {kind} from `biorelay serve`, in processor time",
            Pair("A bare Starlette route on httptools", seconds, peer),
            goal,
        )
        for kind, seconds, goal in zip(kinds, best, (target, target, None), strict=True)
    ]


def _targets(compounds: range, slim: str) -> list[str]:
    return [f"/v1/get_compound?pubchem_id={questions.compound_id(n)}&slim={slim}" for n in compounds]


async def _fill(get: Callable[[str], Awaitable[bytes]], n: int) -> None:
    await get(questions.compound_id(n))


async def _processor_time(server: HttpServer, targets: Iterator[str], expected: bytes, seconds: float) -> float:
    """What `TIMED_CALLS` cost a server. By the clock, a client in Python would be the limit of a bare route."""
    async with aclosing(RawHttpClient(server)) as http:

        async def ask(n: int) -> None:
            expect(expected in await http.get(next(targets)), True)

        before = processor_seconds(server.pid)
        stats = await closed_loop(ask, CALLERS, seconds)
        return (processor_seconds(server.pid) - before) / stats.served * TIMED_CALLS


async def flood(quick: bool) -> list[Figure]:
    """One client that makes far more calls at once than a worker can hold. Each is served or told to wait."""
    calls = 2_000 if quick else 50_000
    async with open_fleet(workers=1) as (_, patient):
        await at_once(partial(questions.slim_compound, patient), COMPOUNDS)
        client = patient.with_options(timeout=DEFAULT_TIMEOUT)

        async def ask(n: int) -> None:
            try:
                await questions.slim_compound(client, COMPOUNDS[n % len(COMPOUNDS)])
            except RateLimitedError as error:
                raise TrueError("told to wait") from error

        stats = await at_once(ask, range(calls))
    return [
        Figure(f"Served, of {calls:,} cached calls at once", stats.served, "calls", Target("at least", 40_000)),
        Figure("Their time", stats.seconds, "s"),
    ]


async def _get_compound(http: RawHttpClient, curie: str) -> bytes:
    return await http.get(f"/v1/get_compound?pubchem_id={curie}")


async def _repeat_calls(get: Callable[[str], Awaitable[bytes]], quick: bool) -> tuple[CallStats, CallStats]:
    """Fill the cache, then ask with one caller and with many. Only bytes are compared, which costs next to nothing."""
    curies = list(map(questions.compound_id, COMPOUNDS))
    await at_once(partial(_fill, get), COMPOUNDS)
    replies = [await get(curie) for curie in curies]
    for n, reply in zip(COMPOUNDS, map(json.loads, replies), strict=True):
        expect((reply.get("inchikey"), reply.get("provenance", {}).get("cached")), (generated.inchikey(n), True))

    async def ask(n: int) -> None:
        expect(await get(curies[n % len(curies)]), replies[n % len(curies)])

    seconds = 0.3 if quick else 2
    return await closed_loop(ask, 1, seconds), await closed_loop(ask, CALLERS, seconds)
