"""The bus over NATS. It connects in the background and keeps at it for as long as it is open."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import anyio
import anyio.lowlevel
import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from biorelay_broker.bus import HEADER_ALLOWANCE, Message, Receiver
from biorelay_broker.settings import NatsSettings

logger = logging.getLogger(__name__)

RECONNECT_PAUSE = 0.25
FIRST_CONNECTION_WAIT = 0.5
CLOSING_WAIT = 1.0
MESSAGES_A_TURN = 100
MAX_WARNINGS_A_CONNECTION = 100

_NATS_ERRORS = (nats.errors.Error, OSError)


class _Connection(Client):
    """nats-py's client, with three of its faults worked around."""

    async def shut_down(self) -> None:
        """Close, and leave no task or socket behind, even if the broker is gone.

        `close` alone does not. It writes out its buffer before it ends the subscriptions' tasks, so a lost
        connection makes it fail half-way. During a reconnection it can raise the `CancelledError` that it meant
        for the reconnecting task, which is why it runs in a task of its own.
        """
        closing = asyncio.create_task(self._try_to_close())
        await asyncio.wait([closing], timeout=CLOSING_WAIT)
        # A reconnection that completes just then can swallow its cancellation and start new tasks.
        while running := [task for task in (closing, *self._tasks()) if task and not task.done()]:
            for task in running:
                task.cancel()
            await asyncio.wait(running, timeout=RECONNECT_PAUSE)
        if self._transport:
            self._transport.close()  # type: ignore[no-untyped-call]

    async def _try_to_close(self) -> None:
        with suppress(*_NATS_ERRORS):
            await self.close()

    def _tasks(self) -> list[asyncio.Task[None] | None]:
        receivers = [subscription._wait_for_msgs_task for subscription in self._subs.values()]
        return [self._reconnection_task, self._reading_task, self._ping_interval_task, self._flusher_task, *receivers]

    async def _send_command(self, cmd: bytes) -> None:
        await super()._send_command(cmd)
        # The flusher gets no turn until all tasks of a burst have published, while the receiver could have begun.
        if len(self._pending) == MESSAGES_A_TURN and self._transport and self._is_drained():
            self._transport.writelines(self._pending)
            self._pending, self._pending_data_size = [], 0

    def _is_drained(self) -> bool:
        """Whether the server has taken all that was written. If not, publishers must wait for the flusher."""
        writer = getattr(self._transport, "_io_writer", None)
        return self.is_connected and writer is not None and not writer.transport.get_write_buffer_size()

    async def _process_msg(self, sid: int, subject: bytes, reply: bytes, data: bytes, headers: bytes) -> None:
        # One subject that is not UTF-8 would otherwise end nats-py's reading of all messages.
        with suppress(UnicodeDecodeError):
            await super()._process_msg(sid, subject, reply, data, headers)


@dataclass(eq=False)
class _Interest:
    """A subscription that outlives the connections on which it is made."""

    subject: str
    receive: Receiver
    queue: str
    registry: list["_Interest"]
    subscription: Subscription | None = None
    received: int = 0

    async def attach(self, connection: Client) -> None:
        self.subscription = await connection.subscribe(self.subject, self.queue, self._on_message)

    async def _on_message(self, message: Msg) -> None:
        self.receive(Message(message.subject, message.data, message.reply, message.headers or {}))
        self.received += 1
        # nats-py hands over a whole burst without a pause, which would hold up heartbeats and the store's answers.
        if self.received % MESSAGES_A_TURN == 0:
            await anyio.lowlevel.checkpoint()

    async def stop(self) -> None:
        if self in self.registry:
            self.registry.remove(self)
        if self.subscription:
            with anyio.move_on_after(CLOSING_WAIT), suppress(*_NATS_ERRORS):
                await self.subscription.drain()  # type: ignore[no-untyped-call]


class NatsBus:
    def __init__(self, settings: NatsSettings, name: str) -> None:
        self._settings = settings
        self._name = name
        self._connection = _Connection()
        self._attached = False
        self._interests: list[_Interest] = []
        self._last_error = "no answer"
        self._logged_errors: set[str] = set()

    @property
    def max_data_bytes(self) -> int:
        return self._connection.max_payload - HEADER_ALLOWANCE

    @property
    def outage(self) -> str | None:
        if self._attached and self._connection.is_connected:
            return None
        return f"The NATS broker at {', '.join(self._settings.servers)} cannot be reached ({self._last_error})."

    def new_inbox(self) -> str:
        return f"{self._settings.inbox_prefix}.{secrets.token_hex(12)}"

    async def publish(self, message: Message) -> None:
        if self._attached:
            try:
                headers = dict(message.headers) or None
                await self._connection.publish(message.subject, message.data, message.reply_to, headers)
            except _NATS_ERRORS as error:
                await self._note(error)
        # nats-py can swallow a cancellation.
        await anyio.lowlevel.checkpoint_if_cancelled()

    async def subscribe(self, subject: str, receive: Receiver, queue: str = "") -> _Interest:
        interest = _Interest(subject, receive, queue, self._interests)
        self._interests.append(interest)
        if self._attached:
            with suppress(*_NATS_ERRORS):
                await interest.attach(self._connection)
                await self._flush()
        return interest

    async def keep_connected(self, first_connected: anyio.Event) -> None:
        """nats-py reconnects by itself, but gives up for good after some server errors. Then start afresh."""
        while True:
            closed = anyio.Event()
            try:
                await self._connect(closed)
                first_connected.set()
                await closed.wait()
            except _NATS_ERRORS as error:
                await self._note(error)
            await self.close()
            await anyio.sleep(RECONNECT_PAUSE)

    async def close(self) -> None:
        await self._flush()
        self._attached = False
        with anyio.CancelScope(shield=True):
            await self._connection.shut_down()

    async def _connect(self, closed: anyio.Event) -> None:
        async def on_closed() -> None:
            closed.set()

        settings = self._settings
        self._connection = _Connection()
        await self._connection.connect(
            list(settings.servers),
            name=self._name,
            user=settings.user,
            password=settings.password,
            token=settings.token,
            user_credentials=settings.credentials_file,
            tls=settings.tls,
            # Nodes that a cluster announces have addresses, while certificates usually have names.
            tls_hostname=urlsplit(settings.servers[0]).hostname if len(settings.servers) == 1 else None,
            error_cb=self._note,
            closed_cb=on_closed,
            reconnected_cb=self._forget_errors,
            max_reconnect_attempts=-1,
            reconnect_time_wait=RECONNECT_PAUSE,  # type: ignore[arg-type]
            ping_interval=2,
        )
        for interest in self._interests:
            await interest.attach(self._connection)
        self._attached = True
        await self._forget_errors()

    async def _flush(self) -> None:
        if not self._connection.is_connected:
            return
        with anyio.move_on_after(CLOSING_WAIT), suppress(*_NATS_ERRORS):
            # The first PING overtakes the commands that are still buffered.
            await self._connection.flush()
            await self._connection.flush()

    async def _note(self, error: Exception) -> None:
        # A reset follows the server's refusal of a login, and must not hide it.
        if isinstance(error, ConnectionResetError | BrokenPipeError):
            return
        self._last_error = str(error) or type(error).__name__
        # Refused subjects make every message a new one, so there is a bound.
        if self._last_error not in self._logged_errors and len(self._logged_errors) < MAX_WARNINGS_A_CONNECTION:
            self._logged_errors.add(self._last_error)
            logger.warning("NATS: %s", self._last_error)

    async def _forget_errors(self) -> None:
        if self._logged_errors:
            logger.info("NATS: connected")
        self._last_error = "no answer"
        self._logged_errors.clear()


@asynccontextmanager
async def open_nats_bus(settings: NatsSettings, name: str = "biorelay") -> AsyncIterator[NatsBus]:
    """Opens even while NATS is away: `outage` then says so."""
    bus, connected = NatsBus(settings, name), anyio.Event()
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(bus.keep_connected, connected)
            with anyio.move_on_after(FIRST_CONNECTION_WAIT):
                await connected.wait()
            yield bus
            tasks.cancel_scope.cancel()
    finally:
        with anyio.CancelScope(shield=True):
            await bus.close()
