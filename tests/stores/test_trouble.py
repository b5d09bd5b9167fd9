import sqlite3
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import redis

from biorelay_contracts.environment import Environment, SettingsError
from biorelay_contracts.errors import ServiceUnavailableError
from biorelay_workers.runtime import stores
from biorelay_workers.runtime.stores import open_store, sqlite, sqlite_file
from tests.support import servers
from tests.support.servers import free_port


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "RESTART_DELAY", 0)
    return tmp_path / "store.db"


@pytest.mark.parametrize("intact_bytes", [0, 100, 4_096])
async def test_a_damaged_file_is_set_aside_with_a_warning(path, caplog, intact_bytes):
    async with open_store(path) as store:
        await store.write({f"k{n}": b"v" * 100 for n in range(100)}, 2**20)
    damaged = path.read_bytes()[:intact_bytes].ljust(path.stat().st_size, b"?")
    path.write_bytes(damaged)
    async with open_store(path) as store:
        assert await store.read(["k1"]) == [None]
        assert await store.claim("k", "a", 1, 10)
    (aside,) = (file for file in path.parent.glob("store.db.damaged-*") if file.name[-1].isdigit())
    assert aside.read_bytes() == damaged
    assert str(aside) in caplog.text


async def test_processes_keep_counting_together_after_the_file_is_deleted(path):
    async with open_store(path) as old:
        await old.claim("k", "a", 1, 0)
        for file in path.parent.glob("store.db*"):
            file.unlink()
        async with open_store(path) as new:
            assert await new.claim("k", "b", 1, 60)
            assert not await old.claim("k", "a", 1, 60)


async def test_a_file_of_a_newer_format_is_left_alone(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    async with open_store(path) as store:
        with pytest.raises(ServiceUnavailableError, match="newer biorelay"):
            await store.holders("k")


async def test_a_missing_redis_is_named_without_its_password():
    port = free_port()
    async with open_store(f"redis://user:hunter2@127.0.0.1:{port}") as store:
        with pytest.raises(ServiceUnavailableError, match=f"Redis at redis://127.0.0.1:{port}") as caught:
            await store.holders("k")
    assert "hunter2" not in str(caught.value)


async def test_redis_is_used_again_after_a_restart(redis_server):
    async with open_store(redis_server.url) as store:
        await store.claim("k", "a", 1, 60)
        redis_server.kill()
        redis_server.start()
        assert await store.claim("k", "b", 1, 60)


async def test_a_restart_from_a_snapshot_is_noticed(tmp_path):
    with servers.redis_server("--dir", tmp_path) as server:
        async with open_store(server.url) as store:
            await store.age()
            with redis.Redis(port=server.port) as operator:
                operator.hincrbyfloat("biorelay:1:state", "since", -100_000)
                operator.save()
            assert await store.age() >= 100
            server.kill()
            server.start()
            assert await store.age() == 0


async def test_setting_back_the_clock_of_redis_does_not_lengthen_slots(redis_server):
    async with open_store(redis_server.url) as store:
        await store.claim("k", "a", 1, 10)
        with redis.Redis(port=redis_server.port) as operator:
            operator.hincrbyfloat("biorelay:1:state", "last", 3_600_000)
            operator.zincrby("biorelay:1:slots:k", 3_600_000, "a")
        assert await store.holders("k") == [{"a": pytest.approx(5, abs=5.1)}]


async def test_sqlite_slots_ignore_the_wall_clock_and_end_with_a_reboot(path, monkeypatch):
    async with open_store(path) as store:
        await store.claim("k", "a", 1, 60)
        monkeypatch.setattr(sqlite, "time", SimpleNamespace(time=lambda: 4e9, monotonic=time.monotonic))
        assert not await store.claim("k", "b", 1, 60)
        monkeypatch.setattr(sqlite, "time", SimpleNamespace(monotonic=lambda: 0.5))
        assert await store.claim("k", "b", 1, 60)


@pytest.mark.parametrize("url", ["sqlite:///data/a.db", "sqlite:////data/a.db"])
def test_a_sqlite_path_starts_at_the_root(url):
    assert stores.store_location(Environment({stores.VARIABLE: url})).resolve() == Path("/data/a.db").resolve()


@pytest.mark.parametrize(
    "url", ["sqlite://", "memory://", "redis://", "redis://h:port", "redis://:a/b@host", "redis://h?ssl=1"]
)
def test_a_bad_store_url_names_the_variable(url):
    with pytest.raises(SettingsError, match="BIORELAY_STORE_URL"):
        stores.store_location(Environment({stores.VARIABLE: url}))


@pytest.mark.parametrize(("file_system", "shared"), [("ext4", True), ("nfs4", False), ("fuse.sshfs", False)])
def test_a_cache_folder_on_the_network_is_avoided(tmp_path, monkeypatch, caplog, file_system, shared):
    kinds = [("/", "ext4"), (str(tmp_path), "autofs"), (str(tmp_path), file_system)]
    mounts = [SimpleNamespace(mountpoint=folder, fstype=kind, opts="rw") for folder, kind in kinds]
    monkeypatch.setattr(stores.psutil, "disk_partitions", lambda all: mounts)
    monkeypatch.setattr(stores.platformdirs, "user_cache_path", lambda *names, **options: tmp_path / "cache")
    assert stores.store_location(Environment({})).is_relative_to(tmp_path) == shared
    assert ("network file system" in caplog.text) != shared
