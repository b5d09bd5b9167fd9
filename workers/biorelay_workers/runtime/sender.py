"""The parts that get a source's cache misses answered, in this worker or at the fleet's leader."""

from collections.abc import Sequence
from typing import Any

from anyio.abc import TaskGroup

from biorelay_broker.caller import Caller
from biorelay_broker.server import Server
from biorelay_contracts.errors import BiorelayError
from biorelay_workers.kit import Fetch
from biorelay_workers.runtime.actor import Actor
from biorelay_workers.runtime.cache import Cache, Entry
from biorelay_workers.runtime.leader import Leader
from biorelay_workers.runtime.queue import JobQueue
from biorelay_workers.runtime.ratelimit import RateLimiter
from biorelay_workers.runtime.schedule import Schedule
from biorelay_workers.runtime.settings import WorkerSettings
from biorelay_workers.runtime.stats import Stats
from biorelay_workers.runtime.stores.base import Store


class Sender:
    """One source's queue, its quota, and the actor that works through the one within the other."""

    def __init__(
        self, source: str, settings: WorkerSettings, store: Store, cache: Cache, stats: Stats, tasks: TaskGroup
    ) -> None:
        """The actor runs in `tasks`."""
        upstream = settings.upstreams[source]
        self.queue = JobQueue(source, upstream)
        self.limiter = RateLimiter(store, source, upstream.quota, settings.margin)
        self.actor = Actor(source, settings, self.queue, self.limiter, cache, stats)
        self.leader: Leader | None = None
        self._source = source
        self._settings = settings
        self._store = store
        self._tasks = tasks
        tasks.start_soon(self.actor.run)

    async def join_fleet(self, worker_id: str, server: Server, caller: Caller) -> None:
        """From now on, share batches with the other workers of this source."""
        if self._settings.offline:
            return  # A leader sends requests for the others.
        self.leader = Leader(self._source, worker_id, self._settings, self._store, self.queue, caller)
        await self.leader.start(server, self._tasks)

    async def fetch(self, fetches: Sequence[Fetch[Any]], schedule: Schedule) -> Sequence[Entry | BiorelayError]:
        """Each fetch's value from the source, or its error."""
        outcomes = await self.leader.forward(fetches, schedule) if self.leader else None
        return outcomes or await self.queue.fetch(fetches, schedule)
