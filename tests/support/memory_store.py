"""A store for tests in virtual time, where threads and sockets cannot follow. It passes the stores' suite."""

from collections import defaultdict

import anyio
import anyio.lowlevel

from biorelay_contracts.errors import ServiceUnavailableError
from biorelay_workers.runtime.stores.base import CacheUsage


class MemoryStore:
    location = "memory"
    since = 0
    down = False

    def __init__(self):
        self.slots = defaultdict(dict)
        self.cache = {}

    async def age(self):
        await self._reach()
        return anyio.current_time() - self.since

    async def check(self):
        await self._reach()
        return []

    async def claim(self, key, holder, limit, seconds):
        await self._reach()
        held = self._held(key)
        if granted := holder in held or len(held) < limit:
            self.slots[key][holder] = anyio.current_time() + seconds
        return granted

    async def hold(self, keys, holder):
        await self._reach()
        for key, seconds in keys.items():
            self.slots[key][holder] = anyio.current_time() + seconds

    async def holders(self, *keys):
        await self._reach()
        return [self._held(key) for key in keys]

    def read_at_once(self, keys):
        return None

    async def read(self, keys):
        await self._reach()
        return [self.cache.get(key) for key in keys]

    async def write(self, entries, max_size):
        await self._reach()
        self.cache = {key: value for key, value in self.cache.items() if key not in entries} | entries
        while (await self.usage()).size > max_size:
            del self.cache[next(iter(self.cache))]

    async def usage(self, prefix=""):
        sizes = [len(key) + len(value) for key, value in self.cache.items() if key.startswith(prefix)]
        return CacheUsage(len(sizes), sum(sizes))

    async def clear(self, prefix=""):
        return len([self.cache.pop(key) for key in list(self.cache) if key.startswith(prefix)])

    def _held(self, key):
        now = anyio.current_time()
        self.slots[key] = {holder: end for holder, end in self.slots[key].items() if end > now}
        return {holder: end - now for holder, end in self.slots[key].items()}

    async def _reach(self):
        await anyio.lowlevel.checkpoint()
        if self.down:
            raise ServiceUnavailableError("The quota store is down.", "Start it.")
