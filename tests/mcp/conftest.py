import asyncio
import contextlib
import os

import anyio
import pytest
from mcp import Client

from biorelay._connection import Connection
from biorelay._mcp.http import McpHttpServer, read_http_settings
from biorelay._mcp.server import McpServer
from biorelay._mcp.tools import select_tools
from biorelay_contracts.environment import Environment
from tests.support.agents import TOKEN


@pytest.fixture
def connect(simulator, no_waits):
    """`connect(*names)` is a client of a server in memory that offers those sources and tools."""

    @contextlib.asynccontextmanager
    async def open_client(*names, compact=False):
        async with Connection() as connection:
            server = McpServer(connection, select_tools(names, compact=compact), compact=compact)
            async with Client(server.protocol) as client:
                yield client

    return open_client


@pytest.fixture
async def agent(connect):
    async with connect() as client:
        yield client


@pytest.fixture
def serve(simulator, no_waits):
    """`serve(**settings)` runs the HTTP server in this process. It gives the `McpServer`, with a `url`."""

    @contextlib.asynccontextmanager
    async def open_server(**variables):
        environment = {**os.environ, "BIORELAY_MCP_TOKEN": TOKEN, **variables}
        settings = read_http_settings("127.0.0.1:0", Environment(environment))
        mcp = McpServer(Connection(environment), select_tools())
        server, stop = McpHttpServer(mcp, settings), asyncio.Event()
        with settings.address.listen() as listener:
            mcp.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(server.serve, listener, stop)
                yield mcp
                stop.set()

    return open_server


@pytest.fixture
async def server(serve):
    async with serve() as mcp:
        yield mcp
