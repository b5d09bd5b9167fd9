"""Where the tour takes place: against the simulator, or against the real sources."""

import os
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from biorelay._cli.asking import Ask, ask_through
from biorelay._connection import Connection, in_process
from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.environment import Environment
from biorelay_contracts.protocol import CallOptions
from biorelay_simulator import Simulator, generated
from biorelay_workers.registry import load_services
from biorelay_workers.runtime import settings
from biorelay_workers.runtime.worker import Worker

SIMULATED_BURST = [PUBCHEM_COMPOUND.of(generated.cid(number)) for number in range(1, 301)]
LIVE_BURST = [PUBCHEM_COMPOUND.of(cid) for cid in range(2201, 2251)]

_OPTIONS = CallOptions(timeout=60)


@dataclass(frozen=True)
class Stage:
    ask: Ask
    burst: Sequence[str]
    """Compounds to ask for all at once."""
    requests: Callable[[], Counter[str]] | None
    """Sent to each source so far. Unknown when a fleet does the sending."""


@asynccontextmanager
async def simulated_stage() -> AsyncIterator[Stage]:
    """None of the user's settings apply, and no simulated record gets into the user's cache."""
    with (
        Simulator() as simulator,
        tempfile.TemporaryDirectory(prefix="biorelay-demo-") as folder,
        _direct_connections(),
    ):
        store = {"BIORELAY_STORE_URL": f"sqlite:///{Path(folder, 'store.sqlite3')}"}
        async with _local_stage(simulator.environment | store, SIMULATED_BURST) as stage:
            yield stage


@asynccontextmanager
async def live_stage() -> AsyncIterator[Stage]:
    """Under the user's own quota, which is the fleet's if NATS is set."""
    if Environment(os.environ).text("BIORELAY_NATS_URL"):
        async with Connection() as connection:
            yield Stage(ask_through(connection, _OPTIONS), LIVE_BURST, None)
    else:
        async with _local_stage(os.environ, LIVE_BURST) as stage:
            yield stage


@asynccontextmanager
async def _local_stage(variables: Mapping[str, str], burst: Sequence[str]) -> AsyncIterator[Stage]:
    chosen = settings.read_worker_settings(Environment(variables), load_services())
    started: list[Worker] = []
    async with in_process(chosen, started.append) as caller:
        (worker,) = started
        yield Stage(
            ask_through(caller, _OPTIONS),
            burst,
            lambda: Counter({source: each.stats.requests for source, each in worker.endpoints.items()}),
        )


@contextmanager
def _direct_connections() -> Iterator[None]:
    """httpx takes its proxy and certificates from the process's environment."""
    saved = dict(os.environ)
    for name in saved:
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            del os.environ[name]
    os.environ["NO_PROXY"] = "*"  # Or Windows and macOS would supply the system's proxy.
    try:
        yield
    finally:
        del os.environ["NO_PROXY"]
        os.environ.update(saved)
