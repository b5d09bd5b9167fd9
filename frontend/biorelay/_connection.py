"""How every interface reaches the workers: through a lab's server, over NATS, or inside this process."""

import asyncio
import logging
import os
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, Any, ClassVar, Self

from biorelay._lab.settings import LabSettings, read_lab_settings
from biorelay_broker.caller import Caller, encode_arguments, open_caller
from biorelay_broker.local_bus import LocalBus
from biorelay_broker.settings import NatsSettings, read_nats_settings
from biorelay_contracts.environment import Environment, without_secrets
from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.protocol import CallOptions
from biorelay_contracts.settings import warn_of_misspelt_settings
from biorelay_workers.runtime.call_logs import CallLog
from biorelay_workers.runtime.gate import take_turn

if TYPE_CHECKING:
    from biorelay._lab.caller import LabCaller
    from biorelay_workers.monitoring.overview import Overview
    from biorelay_workers.runtime.settings import WorkerSettings
    from biorelay_workers.runtime.worker import Worker

logger = logging.getLogger(__name__)

LONG_JSON_BYTES = 20_000
"""Parsing more than this takes long enough to wait for the caller's turn on the event loop."""

_JOURNALLED_SOURCES = frozenset({"chembl", "entrez", "hgnc", "pubchem", "string", "uniprot"})
"""The sources whose addresses name a journal. Adding one would orphan the journals of interrupted jobs."""


class Connection:
    """A connection to the workers. It checks the settings when it is made, and serves calls inside `async with`.

    A background task holds its task groups. In the user's task, they would wrap the user's exceptions in groups,
    and could not be opened in one notebook cell and closed in another. A forked process does not inherit that
    task, so it may open the connection again for itself.
    """

    _inherited: ClassVar[list[object]] = []
    """The tasks that forked processes have from their parents, kept so that the garbage collector does not end them."""

    def __init__(
        self, settings: Mapping[str, str] | None = None, *, inherit: bool = True, ignore_server: bool = False
    ) -> None:
        """`settings` are environment variables. They override the process's own or, without `inherit`, replace those
        and the saved login. Commands about this machine, such as `serve`, set `ignore_server`.
        """
        variables = {**(os.environ if inherit else {}), **(settings or {})}
        warn_of_misspelt_settings(variables)
        environment = Environment(variables)
        lab = None if ignore_server else read_lab_settings(environment, use_login=inherit)
        self._settings = lab or _read_settings(environment)
        self._caller: Caller | LabCaller | None = None
        self._holder: asyncio.Task[None] | None = None
        self._holder_process: int | None = None
        self._closing = asyncio.Event()
        self._own_worker: Worker | None = None
        self._log = CallLog(logger)

    @property
    def destination(self) -> str:
        """The addresses of the server, the broker or the sources. It is part of the identity of a job's journal."""
        if isinstance(self._settings, LabSettings):
            return self._settings.url
        if isinstance(self._settings, NatsSettings):
            return " ".join(self._settings.servers)
        upstreams = self._settings.upstreams
        return " ".join(without_secrets(upstreams[name].url) for name in upstreams if name in _JOURNALLED_SOURCES)

    @property
    def caller(self) -> Caller:
        """The caller on the bus, which a connection through a lab's server does not have."""
        caller = self._open_caller
        assert isinstance(caller, Caller)
        return caller

    @property
    def _open_caller(self) -> "Caller | LabCaller":
        if self._caller is None:
            raise RuntimeError("The client is not open. Use it inside its `with` or `async with` block.")
        if self._holder_process != os.getpid():
            raise RuntimeError("The client was opened before this process forked. Open it again with `async with`.")
        return self._caller

    async def call(
        self, operation: Operation[Any, ReplyT], arguments: Mapping[str, Any], options: CallOptions
    ) -> ReplyT:
        """Call an operation and return its reply. An error envelope is raised as a `BiorelayError`."""
        reply = await self.call_json(operation, arguments, options)
        if len(reply) > LONG_JSON_BYTES:
            await take_turn(options)
        return operation.reply.model_validate_json(reply)

    async def call_json(
        self, operation: Operation[Any, Any], arguments: Mapping[str, Any], options: CallOptions
    ) -> bytes:
        """Like `call`, with the reply as the worker sent it, for passing on."""
        return await self.call_encoded(operation, encode_arguments(arguments, operation.request), options)

    async def call_encoded(self, operation: Operation[Any, Any], body: bytes, options: CallOptions) -> bytes:
        """Like `call_json`, with arguments that are JSON already."""
        try:
            reply = await self._open_caller.request(operation.subject, body, options)
        except BiorelayError as error:
            self._record(operation, options, error)
            raise
        self._record(operation, options, None)
        return reply

    def _record(self, operation: Operation[Any, Any], options: CallOptions, error: BiorelayError | None) -> None:
        if self._log.admits(is_routine=not (error or options.traceparent)):
            fields = {
                "operation": operation.name,
                "caller": options.caller,
                "request_id": options.request_id,
                "traceparent": options.traceparent,
                "outcome": error.code if error else "ok",
            }
            logger.info("call relayed", extra={"fields": fields})

    def requests_by_source(self) -> Counter[str] | None:
        """The requests that the workers in this process have sent. None when another process does the sending."""
        if self._own_worker is None:
            return None
        return Counter({source: each.stats.requests for source, each in self._own_worker.endpoints.items()})

    async def overview(self, *, cache_sizes: bool = True) -> "Overview":
        """What `biorelay status --json` prints. Over NATS it takes a second, in which the workers answer."""
        from biorelay_workers.monitoring.overview import survey_fleet, survey_machine

        if isinstance(self._settings, LabSettings):
            caller = self._open_caller
            assert not isinstance(caller, Caller)
            return await caller.overview(cache_sizes=cache_sizes)
        if isinstance(self._settings, NatsSettings):
            return await survey_fleet(self.caller.bus)
        return await survey_machine(self._settings, self._own_worker, cache_sizes=cache_sizes)

    async def __aenter__(self) -> Self:
        if self._holder and self._holder_process == os.getpid():
            raise RuntimeError("The client is already open. Use it inside one `with` or `async with` block at a time.")
        if self._holder:
            self._inherited.append((self._holder, self._closing))
        opened = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._holder = asyncio.create_task(self._hold(opened))
        self._holder_process = os.getpid()
        try:
            await asyncio.wait([opened, self._holder], return_when=asyncio.FIRST_COMPLETED)
        finally:
            if not opened.done():
                await self.__aexit__()
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self._holder and self._holder_process == os.getpid():
            holder, self._holder = self._holder, None
            self._closing.set()
            await asyncio.shield(holder)

    async def _hold(self, opened: asyncio.Future[None]) -> None:
        try:
            async with self._open() as self._caller:
                opened.set_result(None)
                await self._closing.wait()
        finally:
            self._caller = None
            self._own_worker = None

    def _open(self) -> AbstractAsyncContextManager["Caller | LabCaller"]:
        if isinstance(self._settings, LabSettings):
            from biorelay._lab.caller import open_lab_caller

            return open_lab_caller(self._settings)
        if isinstance(self._settings, NatsSettings):
            return _over_nats(self._settings)
        return in_process(self._settings, self._keep_worker)

    def _keep_worker(self, worker: "Worker") -> None:
        self._own_worker = worker


def _read_settings(environment: Environment) -> "NatsSettings | WorkerSettings":
    if nats := read_nats_settings(environment):
        return nats
    # With NATS set, an interface holds no source logic, and starts faster by not importing it.
    from biorelay_workers.runtime.settings import read_worker_settings

    return read_worker_settings(environment)


@asynccontextmanager
async def _over_nats(settings: NatsSettings) -> AsyncIterator[Caller]:
    from biorelay_broker.nats_bus import open_nats_bus

    async with open_nats_bus(settings) as bus, open_caller(bus) as caller:
        yield caller


@asynccontextmanager
async def in_process(
    settings: "WorkerSettings", on_start: Callable[["Worker"], None] = lambda worker: None
) -> AsyncIterator[Caller]:
    """Run a worker for every source in this process, and yield the caller that reaches it."""
    from biorelay_workers.runtime.stores import open_store
    from biorelay_workers.runtime.worker import open_worker

    async with (
        open_caller(LocalBus()) as caller,
        open_store(settings.store) as store,
        open_worker(settings, store, caller, in_fleet=False) as worker,
    ):
        on_start(worker)
        yield caller
