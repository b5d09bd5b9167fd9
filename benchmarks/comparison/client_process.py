"""One process of one client in a comparison.

It reads an `Assignment`, says that it is ready, starts at the next line of input, and prints how many lookups
it served. So neither its imports nor its exit are timed.
"""

import json
import os
import random
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import anyio

from benchmarks import questions
from benchmarks.comparison.peers import Peer
from benchmarks.comparison.workloads import WORKLOADS
from benchmarks.figures import BIORELAY
from biorelay import Client

REFUSALS = (429, 503)
SERVER_ERRORS = (500, 504)
ATTEMPTS = 3


class Assignment(NamedTuple):
    workload: str
    client: str
    numbers: list[int]
    seconds: float
    simulator_url: str


class OutOfTimeError(Exception):
    """The peer's time is over."""


class BatchFailedError(Exception):
    """The source failed on every attempt at a request."""


class Fetcher:
    """What a careful script puts around its library: a pace, and a retry after about a second.

    It repeats a refused request for as long as it has time, and gives up on one that fails three times.
    """

    def __init__(self, peer: Peer, assignment: Assignment) -> None:
        self._send = partial(peer.send, assignment.simulator_url)
        self._pace = peer.pace
        self._jitter = random.Random(assignment.numbers[0])
        self._next_request = time.monotonic()
        self._stop = self._next_request + assignment.seconds

    def check_time(self) -> None:
        if time.monotonic() >= self._stop:
            raise OutOfTimeError

    def __call__(self, operation: str, ids: str) -> Any:
        failures = 0
        while True:
            time.sleep(max(0, self._next_request - time.monotonic()))
            self._next_request = time.monotonic() + self._pace
            try:
                return self._send(operation, ids)
            except Exception as error:
                status = getattr(error, "code", None)  # The errors of urllib and of PubChemPy both have it.
                if status not in REFUSALS + SERVER_ERRORS:
                    raise
                failures += status in SERVER_ERRORS
            if failures == ATTEMPTS:
                raise BatchFailedError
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


def run_peer(assignment: Assignment) -> int:
    """Look the records up batch by batch, skipping any that fails. Return how many were served in time."""
    workload = WORKLOADS[assignment.workload]
    peer = next(each for each in workload.peers if each.name == assignment.client)
    fetch, served = Fetcher(peer, assignment), 0
    with suppress(OutOfTimeError):
        for start in range(0, len(assignment.numbers), peer.batch_size):
            batch = assignment.numbers[start : start + peer.batch_size]
            fetch.check_time()
            with suppress(BatchFailedError):
                workload.with_peer(fetch, batch)
                served += len(batch)
    return served


async def _run_biorelay(assignment: Assignment) -> None:
    workload = WORKLOADS[assignment.workload]
    async with Client(timeout=assignment.seconds) as client:
        await questions.slim_compound(client, questions.WARM_UP)
        await anyio.to_thread.run_sync(_wait_for_the_start)
        print(await workload.with_biorelay(client, assignment.numbers, workload.habits), flush=True)


def _wait_for_the_start() -> None:
    print("ready", flush=True)
    input()


if __name__ == "__main__":
    given = Assignment(*json.loads(input()))
    if given.client == BIORELAY:
        confine_to([os.environ["BIORELAY_NATS_URL"]])
        anyio.run(_run_biorelay, given)
    else:
        confine_to([given.simulator_url])
        _wait_for_the_start()
        print(run_peer(given), flush=True)
