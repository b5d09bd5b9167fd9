"""MCP over HTTP: the settings, the server and its routes, and the check of each request's token, Host and Origin."""

import asyncio
import hashlib
import hmac
import logging
import re
import socket
from collections.abc import Iterable
from dataclasses import dataclass, field

import anyio
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from biorelay._mcp.server import McpServer
from biorelay._serving import HOST_PATTERN, PORT_PATTERN, Address, HttpServer, stop_signal
from biorelay_broker.local_bus import LocalBus
from biorelay_contracts.environment import Environment, SettingsError
from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.protocol import DEFAULT_TIMEOUT, SERVICE_NAME, CallOptions

logger = logging.getLogger(__name__)

TOKEN = "BIORELAY_MCP_TOKEN"
ALLOWED_HOSTS = "BIORELAY_MCP_ALLOWED_HOSTS"
ALLOWED_ORIGINS = "BIORELAY_MCP_ALLOWED_ORIGINS"

MAX_BODY_BYTES = 2 * 2**20
"""Room for the largest arguments that a call may have, even if a client escapes much of their text."""
SHUTDOWN_TIMEOUT = int(DEFAULT_TIMEOUT) + 2
_FLUSH_DELAY = 0.25
"""Seconds between the end of the last call and the closing of SSE streams, in which its answer is written."""
_KEEP_ALIVE = 75
"""Seconds: longer than proxies and clients keep an idle connection, so that none sends on a closing one."""
_PING_TIMEOUT = 1.0
_SSE_MESSAGE_PATH = "/messages/"

_AUTHORITY = f"{HOST_PATTERN}(?::{PORT_PATTERN})?"
# Allowed at any address: a container listens on all of its own, and is reached through the host's loopback.
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
# Never allowed as a Host: some browsers let a web page reach loopback under these.
_WILDCARD_HOSTS = {"0.0.0.0", "[::]"}
_REFUSALS = {
    401: f"The token is missing or wrong. Send the server's {TOKEN} in the header `Authorization: Bearer`.",
    403: f"Requests from this web page's Origin are not allowed. To allow them, add it to {ALLOWED_ORIGINS}.",
    421: f"The server does not answer to this Host name. To allow the name, add it to {ALLOWED_HOSTS}.",
}


@dataclass(frozen=True)
class HttpSettings:
    """Where MCP is served, and to whom."""

    address: Address
    token: str | None = field(default=None, repr=False)
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.token or self.address.is_loopback):
            raise SettingsError(
                f"Other machines can reach {self.address.host}, so {TOKEN} must be set to a long random secret. "
                "To serve only this machine, use 127.0.0.1."
            )


def read_http_settings(address: str, environment: Environment) -> HttpSettings:
    origin = f"[a-z][a-z0-9+.-]*://{_AUTHORITY}"
    return HttpSettings(
        address=Address.parse("--http", address),
        token=environment.text(TOKEN, "[!-~]+", "printable ASCII without spaces"),
        allowed_hosts=_read_list(environment, ALLOWED_HOSTS, _AUTHORITY, "mcp.example.org"),
        allowed_origins=_read_list(environment, ALLOWED_ORIGINS, origin, "https://app.example.org"),
    )


def _read_list(environment: Environment, variable: str, pattern: str, example: str) -> tuple[str, ...]:
    entries = (environment.text(variable) or "").lower().replace(",", " ").split()
    if not all(re.fullmatch(pattern, entry) for entry in entries):
        raise SettingsError(f"{variable} must list entries like {example}, with commas and without wildcards or paths.")
    return tuple(entries)


class McpHttpServer:
    """Serves an `McpServer` over streamable HTTP and the older SSE transport, with routes for health checks."""

    def __init__(self, mcp: McpServer, settings: HttpSettings) -> None:
        self._mcp = mcp
        self._settings = settings
        self._streamable = StreamableHTTPSessionManager(
            mcp.protocol, stateless=True, max_request_body_size=MAX_BODY_BYTES
        )
        self._sse = SseServerTransport(_SSE_MESSAGE_PATH, max_request_body_size=MAX_BODY_BYTES)
        self._sse_sessions: set[anyio.CancelScope] = set()

    async def serve(self, listener: socket.socket, stop: asyncio.Event | None = None) -> None:
        """Serve until `stop` is set, by default by SIGTERM or Ctrl-C. Then finish the open calls."""
        stop = stop or stop_signal()
        server = HttpServer(self._app(), timeout_keep_alive=_KEEP_ALIVE, timeout_graceful_shutdown=SHUTDOWN_TIMEOUT)
        async with self._mcp.connection, self._streamable.run(), anyio.create_task_group() as tasks:
            tasks.start_soon(self._drain_when_stopped, server, stop)
            logger.info("Serving MCP at http://%s:%d/mcp", self._settings.address.host, listener.getsockname()[1])
            await server.serve([listener])
            tasks.cancel_scope.cancel()

    async def _drain_when_stopped(self, server: HttpServer, stop: asyncio.Event) -> None:
        await stop.wait()
        server.should_exit = True
        # uvicorn waits for every response, and an SSE stream never ends by itself.
        while True:
            was_idle = not self._mcp.open_calls
            await anyio.sleep(_FLUSH_DELAY)
            if was_idle and not self._mcp.open_calls:
                for session in self._sse_sessions:
                    session.cancel()

    def _app(self) -> ASGIApp:
        settings = self._settings
        routes = [
            Route("/mcp", _AccessCheck(self._streamable.handle_request, settings)),
            Route("/sse", _AccessCheck(self._serve_sse_session, settings), methods=["GET"]),
            Route(_SSE_MESSAGE_PATH, _AccessCheck(self._sse.handle_post_message, settings)),
            Route("/healthz", self._liveness),
            Route("/readyz", self._readiness),
        ]
        return CORSMiddleware(
            Starlette(routes=routes),
            allow_origins=settings.allowed_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
        )

    async def _serve_sse_session(self, scope: Scope, receive: Receive, send: Send) -> None:
        protocol = self._mcp.protocol
        async with self._sse.connect_sse(scope, receive, send) as (incoming, outgoing), outgoing:
            with anyio.CancelScope() as session:
                self._sse_sessions.add(session)
                try:
                    await protocol.run(incoming, outgoing, protocol.create_initialization_options())
                finally:
                    self._sse_sessions.remove(session)

    async def _liveness(self, request: Request) -> Response:
        return _health_response("alive", 200)

    async def _readiness(self, request: Request) -> Response:
        caller = self._mcp.connection.caller
        try:
            if not isinstance(caller.bus, LocalBus):
                # Workers answer a ping themselves: it spends no quota, and is not counted as a call.
                await caller.request(
                    f"$SRV.PING.{SERVICE_NAME}", b"", CallOptions(timeout=_PING_TIMEOUT), outage_patience=0
                )
        except BiorelayError:
            return _health_response("no broker" if caller.bus.outage else "no worker", 503)
        return _health_response("ready", 200)


def _health_response(status: str, code: int) -> Response:
    """The answer to a health check. It needs no token, so it tells nothing but the state."""
    return JSONResponse({"version": 1, "status": status}, code, {"Cache-Control": "no-store"})


class _AccessCheck:
    """Middleware that passes on only requests with the token, an allowed Host, and an allowed Origin or none.

    The last two keep out web pages, which could otherwise call a local server through the user's browser.
    """

    def __init__(self, app: ASGIApp, settings: HttpSettings) -> None:
        self._app = app
        self._token_digest = _digest(settings.token) if settings.token else None
        own_host = {settings.address.host} - _WILDCARD_HOSTS
        local_origins = (f"{scheme}://{host}" for scheme in ("http", "https") for host in _LOOPBACK_HOSTS)
        self._host_and_origin = TransportSecurityMiddleware(
            TransportSecuritySettings(
                allowed_hosts=_on_any_port([*_LOOPBACK_HOSTS, *own_host, *settings.allowed_hosts]),
                allowed_origins=[*_on_any_port(local_origins), *settings.allowed_origins],
            )
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = await self._refusal(Request(scope)) or self._app
        await answer(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        if not self._has_token(request):
            return PlainTextResponse(_REFUSALS[401], 401, {"WWW-Authenticate": 'Bearer realm="biorelay"'})
        if refusal := await self._host_and_origin.validate_request(request):
            return PlainTextResponse(_REFUSALS.get(refusal.status_code, refusal.body), refusal.status_code)
        return None

    def _has_token(self, request: Request) -> bool:
        if self._token_digest is None:
            return True
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        return hmac.compare_digest(_digest(offered.strip()), self._token_digest) and scheme.lower() == "bearer"


def _digest(token: str) -> bytes:
    """The token's hash. Hashes are equally long, so the time to compare them does not reveal the token's length."""
    return hashlib.sha256(token.encode()).digest()


def _on_any_port(names: Iterable[str]) -> list[str]:
    return [form for name in names for form in (name, f"{name}:*")]
