"""The server: MCP, the JSON API, the jobs and the pages on one port."""

import asyncio
import logging
import socket
from contextlib import nullcontext

import anyio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from biorelay._server.http import api, openapi, pages
from biorelay._server.http.access import LOOPBACK_ORIGIN, AccessControl, HttpSettings
from biorelay._server.http.calls import CallsApi
from biorelay._server.http.health import HealthApi
from biorelay._server.http.jobs import JobsApi
from biorelay._server.http.sign_in import SignInLink
from biorelay._server.http.status import StatusApi
from biorelay._server.jobs.scheduler import Scheduler
from biorelay._server.jobs.store import JobStore
from biorelay._server.mcp.server import McpServer
from biorelay._server.mcp.transports import McpTransports
from biorelay._server.serving import HttpServer, stop_signal
from biorelay_contracts.errors import InvalidArgumentError, Reason, ServiceUnavailableError, excerpt
from biorelay_contracts.protocol import DEFAULT_TIMEOUT

logger = logging.getLogger(__name__)

DRAIN_SECONDS = DEFAULT_TIMEOUT
"""What open calls get to finish in when the server is told to stop."""
_SHUTDOWN_TIMEOUT = int(DRAIN_SECONDS) + 2
_KEEP_ALIVE = 75
"""Seconds: longer than proxies and clients keep an idle connection, so that none sends on a closing one."""


class Server:
    """Serves MCP and health checks and, unless `mcp_only`, every operation as JSON or CSV, jobs and the pages."""

    def __init__(self, mcp: McpServer, settings: HttpSettings, *, mcp_only: bool = False) -> None:
        self._connection = mcp.connection
        self._settings = settings
        self._mcp_only = mcp_only
        self._access = AccessControl(settings)
        self._operations = api.OperationsApi(self._connection, self._access)
        self._transports = McpTransports(mcp)
        self._jobs = JobStore(settings.jobs)
        self._scheduler = Scheduler(self._jobs, self._connection)
        self.sign_in = SignInLink(self._access)

    async def serve(self, listener: socket.socket, stop: asyncio.Event | None = None) -> None:
        """Serve until `stop` is set, by default by SIGTERM or Ctrl-C. Then finish the open calls."""
        stop = stop or stop_signal()
        server = HttpServer(
            self._app(),
            timeout_keep_alive=_KEEP_ALIVE,
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT,
        )
        jobs = nullcontext() if self._mcp_only else self._scheduler.running(stop)
        async with self._connection, jobs, self._transports.running(), anyio.create_task_group() as tasks:
            tasks.start_soon(self._drain_when_stopped, server, stop)
            tasks.start_soon(self._end_calls_when_overdue, stop)
            tasks.start_soon(self._access.end_revoked_requests)
            logger.info(self._greeting(port=listener.getsockname()[1]))
            await server.serve([listener])
            tasks.cancel_scope.cancel()

    async def _drain_when_stopped(self, server: HttpServer, stop: asyncio.Event) -> None:
        await stop.wait()
        server.should_exit = True
        await self._transports.end_idle_streams()  # uvicorn waits for every response.

    async def _end_calls_when_overdue(self, stop: asyncio.Event) -> None:
        """Fail the calls that outlast the drain, so that each gets an envelope before its connection is closed."""
        await stop.wait()
        await anyio.sleep(DRAIN_SECONDS)
        message = "The server stopped before it could answer."
        await self._connection.caller.close(
            ServiceUnavailableError(message, "Send the call again when it is back.", reason=Reason.STOPPING)
        )

    def _app(self) -> ASGIApp:
        app = Starlette(routes=self._routes(), exception_handlers={404: self._no_such_path, 405: _wrong_method})
        # That redirect names a whole URL, without the scheme and the path prefix that a proxy adds.
        app.router.redirect_slashes = False
        for_all = CORSMiddleware(
            app,
            allow_origin_regex=LOOPBACK_ORIGIN,
            allow_origins=self._settings.allowed_origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=api.REPLY_HEADERS,
        )

        async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
            # A program's call needs neither routing nor CORS, which would add a tenth to the time of a cached one.
            is_direct = not self._mcp_only and api.is_call(scope) and b"origin" not in dict(scope["headers"])
            await (self._operations.app if is_direct else for_all)(scope, receive, send)

        return dispatch

    def _routes(self) -> list[Route]:
        connection, access = self._connection, self._access
        mcp_and_health = [*self._transports.routes(access), *HealthApi(connection).routes()]
        if self._mcp_only:
            return mcp_and_health
        return [
            *self._operations.routes(),
            *CallsApi(connection).routes(access),
            *mcp_and_health,
            *StatusApi(connection).routes(access),
            *openapi.routes(access),
            *JobsApi(self._jobs, self._scheduler).routes(access),
            *pages.routes(access),
            *self.sign_in.routes(),
        ]

    async def _no_such_path(self, request: Request, error: Exception) -> Response:
        paths = "MCP is at /mcp." if self._mcp_only else "Operations are at /v1/OPERATION, and MCP is at /mcp."
        hint = f"{paths} A proxy that serves biorelay under a path must remove that path."
        message = f"The server has nothing at {excerpt(request.scope['path'])!r}."
        return api.error_response(InvalidArgumentError(message, hint), 404)

    def _greeting(self, port: int) -> str:
        url = f"http://{self._settings.address.host}:{port}"
        if self._mcp_only:
            return f"Serving MCP at {url}/mcp"
        return f"Serving the page for tables at {url}/, MCP at {url}/mcp and the operations at {url}/v1/OPERATION"


async def _wrong_method(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    headers = error.headers or {}
    refusal = InvalidArgumentError(
        f"This path does not take {excerpt(request.method)}.", f"It takes {headers['Allow']}."
    )
    return api.error_response(refusal, 405, headers)
