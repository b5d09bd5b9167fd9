"""Ways of making many calls, and the count of how they went."""

import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import accumulate, count

import anyio

from benchmarks.figures import BenchmarkError
from benchmarks.questions import PartialAnswerError, WrongAnswerError
from biorelay import BiorelayError

Ask = Callable[[int], Awaitable[None]]

WRONG = "wrong answer"


@dataclass
class Tally:
    """The outcomes and latencies of many calls. Latencies are counted to three digits, which bounds its size."""

    latencies: Counter[float] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    began: float = field(default_factory=time.perf_counter)
    seconds: float = 0
    """The time from the tally's creation to the end of the last call."""

    @property
    def calls(self) -> int:
        return self.latencies.total()

    @property
    def rate(self) -> float:
        return self.calls / self.seconds

    async def record(self, call: Awaitable[None]) -> None:
        began = time.perf_counter()
        try:
            await call
        except BiorelayError as error:
            self._note(error.code, error)
        except PartialAnswerError as error:
            self._note("partial answer", error)
        except WrongAnswerError as error:
            self._note(WRONG, error)
        ended = time.perf_counter()
        self.latencies[float(f"{ended - began:.3g}")] += 1
        self.seconds = ended - self.began

    def percentile(self, percent: float) -> float:
        """A percentile of the latencies, by nearest rank, so it is always that of a real call."""
        rank, ordered = math.ceil(self.calls * percent / 100), sorted(self.latencies)
        ranks = accumulate(self.latencies[latency] for latency in ordered)
        return next((latency for latency, reached in zip(ordered, ranks, strict=True) if reached >= rank), math.nan)

    def verified(self) -> "Tally":
        if self.failures:
            kinds = (f"{times} times {kind} ({self.examples[kind]})" for kind, times in self.failures.items())
            raise BenchmarkError(f"of {self.calls} calls: {'; '.join(kinds)}")
        return self

    def _note(self, kind: str, error: Exception) -> None:
        self.failures[kind] += 1
        self.examples.setdefault(kind, str(error))


async def at_once(ask: Ask, numbers: Iterable[int]) -> Tally:
    tally = Tally()
    async with anyio.create_task_group() as tasks:
        for n in numbers:
            tasks.start_soon(tally.record, ask(n))
    return tally.verified()


async def in_turn(ask: Ask, numbers: Iterable[int]) -> Tally:
    tally = Tally()
    for n in numbers:
        await tally.record(ask(n))
    return tally.verified()


async def closed_loop(ask: Ask, callers: int, seconds: float) -> Tally:
    """Each caller asks for a new record as soon as it is answered. The last answers are waited for."""
    tally, numbers = Tally(), count(1)

    async def caller() -> None:
        while tally.seconds < seconds:
            await tally.record(ask(next(numbers)))

    async with anyio.create_task_group() as tasks:
        for _ in range(callers):
            tasks.start_soon(caller)
    return tally.verified()


@asynccontextmanager
async def meanwhile(ask: Ask, callers: int, pause: float = 0) -> AsyncIterator[Tally]:
    """Callers who keep asking while the block runs. What is open at its end is abandoned."""
    tally, numbers = Tally(), count(1)

    async def caller() -> None:
        while True:
            await tally.record(ask(next(numbers)))
            await anyio.sleep(pause)

    async with anyio.create_task_group() as tasks:
        for _ in range(callers):
            tasks.start_soon(caller)
        yield tally
        tasks.cancel_scope.cancel()
    tally.verified()
