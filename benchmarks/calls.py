"""Ways of making many calls, and the statistics of how they went."""

import asyncio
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
from benchmarks.rough import TrueError
from biorelay import BiorelayError

Ask = Callable[[int], Awaitable[None]]
"""A function that asks about the generated record of a number, and checks the answer."""

WRONG = "wrong answer"


@dataclass
class CallStats:
    """The outcomes and latencies of many calls. Latencies are counted to three digits, which bounds its size."""

    latencies: Counter[float] = field(default_factory=Counter)
    true_errors: Counter[str] = field(default_factory=Counter)
    """Errors that the source's habits or the load explain, by cause."""
    failures: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    began: float = field(default_factory=time.perf_counter)
    seconds: float = 0
    """The time from `began` to the end of the last call."""

    @property
    def calls(self) -> int:
        return self.latencies.total()

    @property
    def served(self) -> int:
        return self.calls - self.true_errors.total() - self.failures.total()

    @property
    def rate(self) -> float:
        return self.calls / self.seconds

    async def record(self, call: Awaitable[None]) -> None:
        began = time.perf_counter()
        try:
            await call
        except TrueError as error:
            self.true_errors[str(error)] += 1
        except BiorelayError as error:
            self._add_failure(f"{error.code} ({error.reason})" if error.reason else error.code, error)
        except PartialAnswerError as error:
            self._add_failure("partial answer", error)
        except WrongAnswerError as error:
            self._add_failure(WRONG, error)
        ended = time.perf_counter()
        self.latencies[float(f"{ended - began:.3g}")] += 1
        self.seconds = ended - self.began

    def percentile(self, percent: float) -> float:
        """A percentile of the latencies, by nearest rank, so it is always that of a real call."""
        rank, ordered = math.ceil(self.calls * percent / 100), sorted(self.latencies)
        ranks = accumulate(self.latencies[latency] for latency in ordered)
        return next((latency for latency, reached in zip(ordered, ranks, strict=True) if reached >= rank), math.nan)

    def verified(self) -> "CallStats":
        """These statistics, unless a call failed."""
        if self.failures:
            kinds = (f"{times} times {kind}, such as: {self.examples[kind]}" for kind, times in self.failures.items())
            raise BenchmarkError(f"of {self.calls} calls: {'; '.join(kinds)}")
        return self

    def _add_failure(self, kind: str, error: Exception) -> None:
        self.failures[kind] += 1
        self.examples.setdefault(kind, str(error))


async def at_once(ask: Ask, numbers: Iterable[int]) -> CallStats:
    """Make all the calls at the same time."""
    stats = CallStats()
    await asyncio.gather(*(stats.record(ask(n)) for n in numbers))
    return stats.verified()


async def in_turn(ask: Ask, numbers: Iterable[int], pause: float = 0) -> CallStats:
    """Make one call after the other."""
    stats = CallStats()
    for n in numbers:
        await stats.record(ask(n))
        await anyio.sleep(pause)
    return stats.verified()


async def closed_loop(ask: Ask, callers: int, seconds: float) -> CallStats:
    """Have each caller ask for a new record as soon as it is answered. The last answers are waited for."""
    stats, numbers = CallStats(), count(1)

    async def caller() -> None:
        while stats.seconds < seconds:
            await stats.record(ask(next(numbers)))

    async with anyio.create_task_group() as tasks:
        for _ in range(callers):
            tasks.start_soon(caller)
    return stats.verified()


@asynccontextmanager
async def background_load(ask: Ask, callers: int, pause: float = 0) -> AsyncIterator[CallStats]:
    """Keep callers asking while the block runs. What is open at its end is abandoned."""
    stats, numbers = CallStats(), count(1)

    async def caller() -> None:
        while True:
            await stats.record(ask(next(numbers)))
            await anyio.sleep(pause)

    async with anyio.create_task_group() as tasks:
        for _ in range(callers):
            tasks.start_soon(caller)
        yield stats
        tasks.cancel_scope.cancel()
    stats.verified()
