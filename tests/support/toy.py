"""A source made for the runtime's tests. It also shows all that a source has to declare."""

import bisect
import json
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qs

import anyio
import httpx
import respx

from biorelay_broker.caller import open_caller
from biorelay_broker.local_bus import LocalBus
from biorelay_contracts.errors import BiorelayError, EntityNotFoundError
from biorelay_contracts.operation import Example, Operation
from biorelay_contracts.protocol import CallOptions
from biorelay_contracts.replies import Reply
from biorelay_contracts.requests import Request
from biorelay_workers.kit import HOUR, Handler, HttpRequest, Lookup, Quota, Service, Upstream, each_record
from biorelay_workers.runtime import worker
from biorelay_workers.runtime.settings import WorkerSettings
from tests.support.memory_store import MemoryStore

URL = "http://127.0.0.1:9"
SECRET = "s3cret-key"


class Ask(Request):
    key: str
    extra: bool = False


class Answer(Reply):
    value: str
    extra: str | None = None


def _lookup(name, batch_size):
    def parse(response, keys):
        return dict.fromkeys(keys) | each_record(response.json(), lambda row: row["key"], lambda row: row["value"])

    def request(keys):
        return HttpRequest(f"/{name}", form={"key": keys})

    return Lookup(name, str, str, request, parse, HOUR, batch_size, batch_key=lambda key: key.count("/"))


ITEMS, EXTRAS, NAMES = _lookup("items", 100), _lookup("extras", 100), _lookup("names", 1)


async def get(request, call):
    item, extra = ITEMS.of(request.key), EXTRAS.of(request.key)
    await call.resolve(item, *[extra] * request.extra)
    if (value := item.result()) is None:
        raise EntityNotFoundError("There is no such item.", "Search for it.")
    return Answer(value=value, extra=call.optional(extra, "the extra"), provenance=call.provenance())


async def search(request, call):
    """Two steps, of which the first cannot be merged."""
    await call.fetch(NAMES, request.key)
    return await get(request, call)


GET, SEARCH = (Operation("toy", name, name, name, Ask, Answer, Example({})) for name in ("get", "search"))
SERVICE = Service((Handler(GET, get), Handler(SEARCH, search)), (ITEMS, EXTRAS, NAMES))
UPSTREAM = Upstream(
    URL,
    Quota(per_second=5),
    identity={"api_key": SECRET},
    secrets=(SECRET,),
    pace=lambda headers: float(headers.get("x-pace", 1)),
)


def settings_for(store="", service=SERVICE, **upstream_changes):
    return WorkerSettings({"toy": service}, {"toy": replace(UPSTREAM, **upstream_changes)}, store, 2**24, 0.25)


@dataclass
class Arrival:
    path: str
    keys: list
    arrived: float
    finished: float = float("inf")


@dataclass
class ToyApi:
    """Knows every key but those that start with `unknown`, rejects `bad` ones, fails on `poison` ones, and answers
    in reverse order."""

    latency: float = 0.15
    transit: object = lambda: 0
    script: list = field(default_factory=list)
    """Responses or exceptions for the next requests; None answers as usual."""
    headers: dict = field(default_factory=dict)
    broken_path: str = ""
    seconds_per_key: float = 0
    largest_batch: int = 100
    """A larger one times out."""
    status_for_all: int | None = None
    hangs_on: object = lambda keys: False
    refusal: object = lambda arrival: None
    """The status with which to refuse a request, if any."""
    arrivals: list = field(default_factory=list)

    async def answer(self, request):
        await anyio.sleep(self.transit())
        keys = parse_qs(request.content.decode()).get("key", [])
        self.arrivals.append(arrival := Arrival(request.url.path, keys, anyio.current_time()))
        scripted = self.script.pop(0) if self.script else None
        refusal = self.refusal(arrival)
        if self.hangs_on(keys):
            await anyio.sleep_forever()
        await anyio.sleep(self.latency + self.seconds_per_key * len(keys))
        arrival.finished = anyio.current_time()
        if isinstance(scripted, Exception):
            raise scripted
        if scripted is not None:
            return scripted
        if status := self.status_for_all or refusal:
            return httpx.Response(status)
        if len(keys) > self.largest_batch:
            return httpx.Response(504)
        if arrival.path == self.broken_path or any(key.startswith("poison") for key in keys):
            return httpx.Response(500)
        if any(key.startswith("bad") for key in keys):
            return httpx.Response(400)
        rows = [{"key": key, "value": f"value of {key}"} for key in reversed(keys) if not key.startswith("unknown")]
        return httpx.Response(200, json=rows, headers=self.headers)

    def peak(self, seconds=1):
        times = sorted(arrival.arrived for arrival in self.arrivals)
        return max(bisect.bisect_right(times, start + seconds - 1e-6) - i for i, start in enumerate(times))

    def rate(self, since, until):
        return sum(since <= arrival.arrived < until for arrival in self.arrivals) / (until - since)


async def ask(caller, /, operation, key, extra=False, **options):
    try:
        return json.loads(await caller.call_json(operation, {"key": key, "extra": extra}, CallOptions(**options)))
    except BiorelayError as error:
        return json.loads(error.envelope.encode())


async def gather(*coroutines):
    results = [None] * len(coroutines)

    async def run(place, coroutine):
        results[place] = await coroutine

    async with anyio.create_task_group() as tasks:
        for numbered in enumerate(coroutines):
            tasks.start_soon(run, *numbered)
    return results


async def timed(coroutine):
    began = anyio.current_time()
    reply = await coroutine
    return reply, anyio.current_time() - began


@dataclass
class Rig:
    api: ToyApi
    store: MemoryStore
    callers: list
    workers: list

    async def get(self, key, via=0, **options):
        return await ask(self.callers[via], GET, key, **options)

    async def search(self, key, via=0, **options):
        return await ask(self.callers[via], SEARCH, key, **options)


@asynccontextmanager
async def rig(workers=1, *, fleet=True, store=None, **upstream_changes):
    """Workers that share a store: on one bus as a fleet, or each on its own as a laptop's processes are."""
    result, bus = Rig(ToyApi(), store or MemoryStore(), [], []), LocalBus()
    async with AsyncExitStack() as resources:
        resources.enter_context(respx.mock(assert_all_called=False)).route().mock(side_effect=result.api.answer)
        for _ in range(workers):
            caller = await resources.enter_async_context(open_caller(bus if fleet else LocalBus()))
            opening = worker.open_worker(settings_for(**upstream_changes), result.store, caller, in_fleet=fleet)
            result.callers.append(caller)
            result.workers.append(await resources.enter_async_context(opening))
        yield result
