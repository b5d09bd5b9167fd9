"""One process of one contender.

It reads an `Assignment`, says that it is ready, starts at the next line of input, and prints how many lookups
it finished. So neither its imports nor its exit are timed.
"""

import json
import os
import random
import sys
import time
from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import anyio

from benchmarks import questions
from benchmarks.calls import at_once
from benchmarks.comparison.contenders import CONTENDERS, LOOKUPS, Contender, status_of
from biorelay import Client

REFUSALS = (429, 503)
QUESTIONS = {"compounds": questions.compound, "genes": questions.slim_gene}


class Assignment(NamedTuple):
    work: str
    contender: str
    numbers: list[int]
    seconds: float
    simulator_url: str


class OutOfTimeError(Exception):
    pass


class Fetcher:
    """What a careful script puts around its library: a pace, and a pause of about a second after a refusal."""

    def __init__(self, contender: Contender, assignment: Assignment) -> None:
        self._send = partial(contender.send, assignment.simulator_url)
        self._pace = contender.pace
        self._jitter = random.Random(assignment.numbers[0])
        self._next_request = time.monotonic()
        self._stop = self._next_request + assignment.seconds

    def check_time(self) -> None:
        if time.monotonic() >= self._stop:
            raise OutOfTimeError

    def __call__(self, operation: str, ids: str) -> Any:
        while True:
            time.sleep(max(0, self._next_request - time.monotonic()))
            self._next_request = time.monotonic() + self._pace
            try:
                return self._send(operation, ids)
            except Exception as error:
                if status_of(error) not in REFUSALS:
                    raise
            self.check_time()
            self._next_request = time.monotonic() + self._jitter.uniform(0.5, 1.5)


def confine_to(urls: Collection[str]) -> None:
    """Stop every library in this process from looking up or connecting to any other address."""
    allowed = {(parts.hostname, parts.port) for parts in map(urlsplit, urls)}

    def guard(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.getaddrinfo"):
            address = tuple((arguments[1] if event == "socket.connect" else arguments)[:2])
            if address not in allowed:
                # Not an OSError, which a library would take for an outage and retry.
                raise RuntimeError(f"the benchmark may not reach {address}")

    sys.addaudithook(guard)


def run_other(assignment: Assignment) -> None:
    contender = next(each for each in CONTENDERS[assignment.work] if each.name == assignment.contender)
    confine_to([assignment.simulator_url])
    _wait_for_the_start()
    fetch, finished = Fetcher(contender, assignment), 0
    try:
        while batch := assignment.numbers[finished : finished + contender.batch_size]:
            fetch.check_time()
            LOOKUPS[assignment.work](fetch, batch)
            finished += len(batch)
    except OutOfTimeError:
        pass
    print(finished, flush=True)


async def run_biorelay(assignment: Assignment) -> None:
    confine_to([os.environ["BIORELAY_NATS_URL"]])
    async with Client(timeout=assignment.seconds) as client:
        await questions.slim_compound(client, questions.WARM_UP)
        await anyio.to_thread.run_sync(_wait_for_the_start)
        tally = await at_once(partial(QUESTIONS[assignment.work], client), assignment.numbers)
        print(tally.calls, flush=True)


def _wait_for_the_start() -> None:
    print("ready", flush=True)
    input()


if __name__ == "__main__":
    given = Assignment(*json.loads(input()))
    if given.contender == "biorelay":
        anyio.run(run_biorelay, given)
    else:
        run_other(given)
