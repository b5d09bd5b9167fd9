"""What the server shares with a worker's metrics: an address to listen on, an HTTP server, and the signal to stop."""

import asyncio
import ipaddress
import re
import signal
import socket
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Self

import uvicorn
from starlette.types import ASGIApp

from biorelay._server.connections import TimedProtocol, connection_limit
from biorelay_contracts.environment import SettingsError

HOST_PATTERN = r"(?:[A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\])"
PORT_PATTERN = "[0-9]{1,5}"

_ACCEPTS_A_ROUND = 16
"""Few, so that a flood cannot use up the open files before idle connections are closed to make room."""

# Windows sends SIGBREAK where others send SIGTERM.
_STOP_SIGNALS = [member for member in signal.Signals if member.name in ("SIGTERM", "SIGINT", "SIGBREAK")]


@dataclass(frozen=True)
class Address:
    """The HOST:PORT of a command-line option. It is resolved once, so that what was checked is what is bound."""

    option: str
    host: str
    """Spelt as in a URL, so an IPv6 address has its brackets."""
    family: socket.AddressFamily
    resolved: tuple[Any, ...]

    @classmethod
    def parse(cls, option: str, text: str) -> Self:
        parts = re.fullmatch(f"({HOST_PATTERN}):({PORT_PATTERN})", text)
        if not parts or int(parts[2]) > 65_535:
            raise SettingsError(f"{option} takes HOST:PORT, such as 127.0.0.1:8000 or [::1]:8000.")
        host = parts[1].lower()
        try:
            found = socket.getaddrinfo(host.strip("[]"), int(parts[2]), type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise _cannot_listen(option, text, error) from None
        # Where a name has both, IPv4 is the one that every client tries.
        family, _, _, _, resolved = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return cls(option, host, family, resolved)

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.resolved[0]).is_loopback

    def local_url(self, listener: socket.socket) -> str:
        """Where this machine reaches the listener."""
        host = self.host
        if ipaddress.ip_address(self.resolved[0]).is_unspecified:
            host = "127.0.0.1" if self.family == socket.AF_INET else "[::1]"
        return f"http://{host}:{listener.getsockname()[1]}/"

    def listen(self) -> socket.socket:
        try:
            listener = socket.create_server(self.resolved, family=self.family, backlog=socket.SOMAXCONN)
        except OSError as error:
            raise _cannot_listen(self.option, f"{self.host}:{self.resolved[1]}", error) from None
        # asyncio turns Nagle's algorithm off only for sockets of its own making. Connections inherit this.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener


class HttpServer(uvicorn.Server):
    """A uvicorn server that runs on the caller's event loop until `should_exit` is set."""

    def __init__(self, app: ASGIApp, **options: Any) -> None:
        quiet: dict[str, Any] = {"log_config": None, "access_log": False, "server_header": False}
        protocols: dict[str, Any] = {"http": TimedProtocol, "ws": "none", "lifespan": "off", "proxy_headers": False}
        super().__init__(uvicorn.Config(app, backlog=_ACCEPTS_A_ROUND, **protocols, **quiet, **options))

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # asyncio takes one number for the kernel's queue and for the connections that it accepts in one go.
        for listener in sockets or ():
            listener.listen(max(connection_limit(), socket.SOMAXCONN))

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Leave signals alone: uvicorn's handlers would cut off open calls, and end the process by the signal."""
        return nullcontext()


def stop_signal() -> asyncio.Event:
    """An event that is set by SIGTERM or Ctrl-C. After that, Ctrl-C ends the process without waiting."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def on_signal(*details: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop.set)

    # The event loop's own signal handlers do not exist on Windows.
    for number in _STOP_SIGNALS:
        signal.signal(number, on_signal)
    return stop


def _cannot_listen(option: str, address: str, error: Exception) -> SettingsError:
    return SettingsError(f"Cannot listen on {address}: {error}. Give {option} a free port of this machine.")
