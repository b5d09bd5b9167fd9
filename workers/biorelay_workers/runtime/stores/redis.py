"""The store of a fleet. A slot is a member of a sorted set, scored by when it expires on Redis's clock."""

import asyncio
import logging
import math
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import anyio
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.commands.core import AsyncScript
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import ReadOnlyError, ResponseError

from biorelay_contracts.environment import without_secrets
from biorelay_contracts.errors import Reason, ServiceUnavailableError
from biorelay_workers.runtime.stores.base import MAX_EVICTIONS, TIMEOUT, CacheUsage

logger = logging.getLogger(__name__)

MEMORY_SHARE = 0.8
"""The share of Redis's `maxmemory` past which the cache gives way, so that slots and connections always have room."""
CHECK_INTERVAL = 60.0
TIMEOUT_STEPS = 30
"""More than the turns of the event loop that a command takes, even on a new connection."""

_MAKE_ROOM = "Raise its maxmemory, or remove other programs' data from it."

_SLOTS = "biorelay:1:slots:"
_STATE = "biorelay:1:state"
_CACHE = ["biorelay:1:cache:entries", "biorelay:1:cache:order", "biorelay:1:cache:size"]

_SLOT_FUNCTIONS = """
local state = table.remove(KEYS)
local time = redis.call('TIME')
local last, offset = unpack(redis.call('HMGET', state, 'last', 'offset'))
local now = time[1] * 1000 + time[2] / 1000 + (offset or 0)
-- When the machine's clock is set back, ours stands still instead, or slots would outlast the step.
if last and now < tonumber(last) - 1 then
    redis.call('HSET', state, 'offset', (offset or 0) + last - now)
    now = tonumber(last)
end
redis.call('HSET', state, 'last', now)
local function hold(key, holder, seconds)
    redis.call('ZADD', key, now + seconds * 1000, holder)
    redis.call('ZREMRANGEBYSCORE', key, '-inf', now)
end
"""
# A restart from a snapshot keeps our keys but not the latest slots, so it is known by the server's own id.
_AGE = f"""{_SLOT_FUNCTIONS}
local run = string.match(tostring(redis.pcall('INFO', 'server')), 'run_id:(%x+)') or 'not told'
if redis.call('HGET', state, 'run') ~= run then redis.call('HSET', state, 'run', run, 'since', now) end
return tostring((now - redis.call('HGET', state, 'since')) / 1000)
"""
_CLAIM = f"""{_SLOT_FUNCTIONS}
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
if not redis.call('ZSCORE', KEYS[1], ARGV[1]) and redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[2]) then
    return 0
end
hold(KEYS[1], ARGV[1], ARGV[3])
return 1
"""
_HOLD = f"""{_SLOT_FUNCTIONS}
for i, key in ipairs(KEYS) do hold(key, ARGV[1], ARGV[i + 1]) end
"""
_HOLDERS = f"""{_SLOT_FUNCTIONS}
local found = {{}}
for i, key in ipairs(KEYS) do
    local slots = redis.call('ZRANGEBYSCORE', key, now, '+inf', 'WITHSCORES')
    for j = 2, #slots, 2 do slots[j] = tostring((slots[j] - now) / 1000) end
    found[i] = slots
end
return found
"""

# INFO tells these even where CONFIG is forbidden, as in hosted Redis.
_MEMORY_FUNCTIONS = f"""
local function memory(field)
    return string.match(tostring(redis.pcall('INFO', 'memory')), '\\n' .. field .. ':(%S+)')
end
local function excess_memory()
    local limit = tonumber(memory('maxmemory') or 0)
    return limit > 0 and memory('used_memory') - limit * {MEMORY_SHARE} or 0
end
"""
_MEMORY_SETTINGS = f"""{_MEMORY_FUNCTIONS}
return {{memory('maxmemory_policy') or '', excess_memory() > 0 and redis.call('EXISTS', KEYS[1]) == 0 and 1 or 0}}
"""

# biorelay evicts by itself, because Redis's own eviction could take quota keys.
_CACHE_FUNCTIONS = """
local entries, order, size = KEYS[1], KEYS[2], KEYS[3]
local function drop(key)
    local length = redis.call('HSTRLEN', entries, key)
    redis.call('ZREM', order, key)
    if redis.call('HDEL', entries, key) == 1 then redis.call('DECRBY', size, #key + length) end
end
"""
# A full Redis lets a script go on whose first write is a removal, as in `drop`.
_WRITE = f"""{_CACHE_FUNCTIONS}{_MEMORY_FUNCTIONS}
local place = redis.call('ZRANGE', order, -1, -1, 'WITHSCORES')[2] or 0
for i = 2, #ARGV, 2 do
    drop(ARGV[i])
    redis.call('HSET', entries, ARGV[i], ARGV[i + 1])
    redis.call('ZADD', order, place + i, ARGV[i])
    redis.call('INCRBY', size, #ARGV[i] + #ARGV[i + 1])
end
local function used() return tonumber(redis.call('GET', size) or 0) end
local bound = math.max(0, math.min(ARGV[1], used() - excess_memory()))
for dropped = 0, {MAX_EVICTIONS - 1} do
    if used() <= bound then return dropped end
    local oldest = redis.call('ZRANGE', order, 0, 0)[1]
    if oldest then drop(oldest) else redis.call('DEL', entries, size) end
end
return {MAX_EVICTIONS}
"""
_DROP = f"""{_CACHE_FUNCTIONS}
for _, key in ipairs(ARGV) do drop(key) end
"""
_SIZE_OF = """
local total = 0
for _, key in ipairs(ARGV) do total = total + #key + redis.call('HSTRLEN', KEYS[1], key) end
return total
"""


class RedisStore:
    """A `Store` in Redis. Each method is one Lua script, and so atomic."""

    def __init__(self, redis: Redis, location: str) -> None:
        self.location = location
        self._redis = redis
        self._age = redis.register_script(_AGE)
        self._claim = redis.register_script(_CLAIM)
        self._hold = redis.register_script(_HOLD)
        self._holders = redis.register_script(_HOLDERS)
        self._write = redis.register_script(_WRITE)
        self._drop = redis.register_script(_DROP)
        self._size_of = redis.register_script(_SIZE_OF)
        self._memory_settings = redis.register_script(_MEMORY_SETTINGS)
        self._warned: list[str] = []
        self._warned_at = -math.inf

    async def age(self) -> float:
        age = float(await self._run(self._on_slots(self._age)))
        # Every process asks this before it sends, so each hears of a risk to the quota.
        if time.monotonic() - self._warned_at > CHECK_INTERVAL:
            self._warned_at = time.monotonic()
            self._log_new(await self._warnings())
        return age

    async def check(self) -> list[str]:
        await self.hold({"check": 1}, "")
        return await self._warnings()

    async def claim(self, key: str, holder: str, limit: int, seconds: float) -> bool:
        return bool(await self._run(self._on_slots(self._claim, [key], [holder, limit, seconds])))

    async def hold(self, keys: Mapping[str, float], holder: str) -> None:
        await self._run(self._on_slots(self._hold, list(keys), [holder, *keys.values()]))

    async def holders(self, *keys: str) -> list[dict[str, float]]:
        found = await self._run(self._on_slots(self._holders, keys))
        return [dict(zip(map(bytes.decode, flat[::2]), map(float, flat[1::2]), strict=True)) for flat in found]

    def read_at_once(self, keys: Sequence[str]) -> None:
        return None

    async def read(self, keys: Sequence[str]) -> list[bytes | None]:
        return list(await self._run(self._redis.hmget(_CACHE[0], list(keys))))

    async def write(self, entries: Mapping[str, bytes], max_size: int) -> None:
        flat: list[Any] = [part for entry in entries.items() for part in entry]
        await self._run(self._write(_CACHE, [max_size, *flat]))

    async def usage(self, prefix: str = "") -> CacheUsage:
        entries = size = 0
        async for keys in self._scan(prefix):
            entries += len(keys)
            size += await self._run(self._size_of(_CACHE, keys))
        return CacheUsage(entries, size)

    async def clear(self, prefix: str = "") -> int:
        dropped = 0
        async for keys in self._scan(prefix):
            await self._run(self._drop(_CACHE, keys))
            dropped += len(keys)
        return dropped

    async def _scan(self, prefix: str) -> AsyncIterator[list[bytes]]:
        """The cache keys with a prefix, in steps, so that Redis keeps granting permits meanwhile."""
        cursor = None
        while cursor != 0:
            cursor, found = await self._run(self._redis.zscan(_CACHE[1], cursor or 0, f"{prefix}*", 2_000))
            yield [key for key, _ in found]

    async def _on_slots(self, script: AsyncScript, keys: Sequence[str] = (), arguments: Sequence[Any] = ()) -> Any:
        """Run a script on slots. While Redis is too full for it, the cache gives way."""
        while True:
            try:
                return await script([*(_SLOTS + key for key in keys), _STATE], arguments)
            except ResponseError as error:
                if not (_is_full(error) and await self._write(_CACHE, [sys.maxsize])):
                    raise

    async def _warnings(self) -> list[str]:
        policy, has_no_room = await self._run(self._memory_settings(_CACHE[:1]))
        warnings = []
        # The volatile policies take only keys with an expiry time, which ours do not have.
        if policy.startswith(b"allkeys"):
            warnings.append(
                f"Redis at {self.location} evicts by {policy.decode()}, so it can drop the count of requests, "
                "and the quota can then be exceeded. Set its maxmemory-policy to noeviction."
            )
        if has_no_room:
            warnings.append(f"Redis at {self.location} is too full to keep a cache. {_MAKE_ROOM}")
        return warnings

    def _log_new(self, warnings: list[str]) -> None:
        for warning in warnings:
            if warning not in self._warned:
                logger.warning(warning)
        self._warned = warnings

    async def _run(self, command: Awaitable[Any]) -> Any:
        try:
            with _fail_on_silence():
                return await command
        except Exception as error:  # Besides its own errors, redis-py lets those of sockets, TLS and parsing out.
            raise ServiceUnavailableError(
                f"The quota store, Redis at {self.location}, cannot be used ({str(error) or 'no answer'}).",
                f"{_remedy(error)} Without the store nothing is sent to a source.",
                reason=Reason.NO_STORE,
            ) from None


@contextmanager
def _fail_on_silence() -> Iterator[None]:
    """Raise TimeoutError after `TIMEOUT`, counted in steps so that a long turn of our own event loop is only one.

    Otherwise a worker that is behind blames Redis and fails all its calls, whose re-sending keeps it behind.
    """
    loop, scope = asyncio.get_running_loop(), anyio.CancelScope()
    timer: asyncio.TimerHandle

    def count_down(steps: int) -> None:
        nonlocal timer
        if steps:
            timer = loop.call_later(TIMEOUT / TIMEOUT_STEPS, count_down, steps - 1)
        else:
            scope.cancel()

    timer = loop.call_later(TIMEOUT / TIMEOUT_STEPS, count_down, TIMEOUT_STEPS - 1)
    try:
        with scope:
            yield
    finally:
        timer.cancel()
    if scope.cancelled_caught:
        raise TimeoutError


def _is_full(error: Exception) -> bool:
    # Before version 7, Redis gives all errors inside a script one code.
    return isinstance(error, ResponseError) and "'maxmemory'" in str(error)


def _remedy(error: Exception) -> str:
    if _is_full(error):
        return f"Redis is full, even without biorelay's cache. {_MAKE_ROOM}"
    if isinstance(error, ReadOnlyError):
        return "This is a read-only replica, so name its primary in BIORELAY_STORE_URL."
    if isinstance(error, ResponseError):
        return "Redis runs but refuses the command, so correct what its answer names."
    return "Start redis-server or correct BIORELAY_STORE_URL."


@asynccontextmanager
async def open_redis_store(url: str) -> AsyncIterator[RedisStore]:
    # The one retry replaces a pooled connection that died in a restart. Every command can safely run twice.
    retry = Retry(NoBackoff(), 1, supported_errors=(RedisConnectionError,))
    pool = BlockingConnectionPool.from_url(url, max_connections=16, timeout=None, socket_timeout=None, retry=retry)
    try:
        yield RedisStore(Redis(connection_pool=pool), without_secrets(url))
    finally:
        with anyio.move_on_after(TIMEOUT, shield=True):
            await pool.disconnect()
