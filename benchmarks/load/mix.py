"""The callers, and what they ask."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import anyio

from benchmarks import questions
from benchmarks.calls import Tally
from benchmarks.questions import Question
from biorelay import Client
from biorelay_contracts.protocol import DEFAULT_TIMEOUT, Priority

POPULAR = range(1, 101)
NEW = range(1_000, 900_000)
CALLERS_PER_BULK_JOB = 10
SEED = 1


class Share(NamedTuple):
    question: Question
    popular: float
    """The weight of asking for a record that is soon in the cache."""
    new: float


class Habit(NamedTuple):
    shares: list[Share]
    mean_pause: float
    timeout: float


# Searches cannot be merged, so they are as rare as the quotas demand. The rest fills batches.
HABITS: dict[Priority, Habit] = {
    "interactive": Habit(
        [
            Share(questions.compound, popular=25, new=12),
            Share(questions.slim_gene, popular=12, new=8),
            Share(questions.protein, popular=10, new=8),
            Share(questions.partners, popular=8, new=4),
            Share(questions.drug, popular=4, new=2),
            Share(questions.papers, popular=2, new=1),
            Share(questions.mapping, popular=1, new=1),
            Share(questions.approved_symbol, popular=0, new=0.8),
            Share(questions.compound_search, popular=0, new=0.7),
            Share(questions.gene, popular=0, new=0.35),
            Share(questions.gene_search, popular=0, new=0.15),
        ],
        mean_pause=1,
        timeout=DEFAULT_TIMEOUT,
    ),
    "bulk": Habit(
        [
            Share(question, popular=0, new=1)
            for question in (questions.compound, questions.slim_gene, questions.protein)
        ],
        mean_pause=0,
        timeout=120,
    ),
}


class MixedLoad:
    def __init__(self, client: Client) -> None:
        self.tallies = {priority: Tally() for priority in HABITS}
        self._client = client
        self._random = random.Random(SEED)
        self._new = _again_and_again(NEW)

    async def ask_until(self, end: float, callers: int) -> None:
        """Keep the callers asking until the end. Calls that are open then are waited for, and count."""
        async with anyio.create_task_group() as tasks:
            for place in range(1, callers + 1):
                tasks.start_soon(self._caller, "interactive" if place % CALLERS_PER_BULK_JOB else "bulk", end)

    async def _caller(self, priority: Priority, end: float) -> None:
        habit = HABITS[priority]
        client = self._client.with_options(priority=priority, timeout=habit.timeout)
        while anyio.current_time() < end:
            await anyio.sleep(self._random.uniform(0, 2 * habit.mean_pause))
            question, n = self._choose(habit.shares)
            await self.tallies[priority].record(question(client, n))

    def _choose(self, shares: list[Share]) -> tuple[Question, int]:
        (share,) = self._random.choices(shares, [each.popular + each.new for each in shares])
        is_popular = self._random.uniform(0, share.popular + share.new) < share.popular
        return share.question, self._random.choice(POPULAR) if is_popular else next(self._new)


def _again_and_again(numbers: range) -> Iterator[int]:
    """The numbers, over and over. Unlike `itertools.cycle`, it keeps no copy."""
    while True:
        yield from numbers
