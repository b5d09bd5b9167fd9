import time

import anyio

from biorelay_workers.runtime.stores import redis


async def test_a_process_that_is_behind_with_its_work_does_not_blame_redis(redis_server, monkeypatch):
    async def keep_busy():
        while True:
            time.sleep(0.05)  # noqa: ASYNC251 (each turn of the event loop is to take long)
            await anyio.lowlevel.checkpoint()

    monkeypatch.setattr(redis, "TIMEOUT", 0.2)
    async with redis.open_redis_store(redis_server.url) as store, anyio.create_task_group() as tasks:
        tasks.start_soon(keep_busy)
        assert await store.read(["key"]) == [None]
        tasks.cancel_scope.cancel()
