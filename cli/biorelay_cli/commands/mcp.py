"""`biorelay mcp`: serve the operations to AI agents.

The MCP SDK takes most of a second to import, so it is imported only when the command runs, not for --help.
"""

import argparse
import gc
import logging
import os
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from biorelay_cli.logs import configure_logging
from biorelay_cli.usage import UsageError, no_such
from biorelay_cli.views.messages import note
from biorelay_contracts.environment import Environment, SettingsError

if TYPE_CHECKING:
    from biorelay._server.mcp.files import FileTool
    from biorelay._server.mcp.server import McpServer
    from biorelay._server.serving import Address

logger = logging.getLogger(__name__)

EXAMPLES = ["biorelay mcp --compact", "biorelay mcp --tools pubchem,search_genes,get_gene"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--http", metavar="HOST:PORT", help="Serve streamable HTTP at /mcp and SSE at /sse, instead of stdio."
    )
    add_server_arguments(parser)


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that `biorelay serve` has too."""
    parser.add_argument(
        "--no-auth", action="store_true", help="Ask for no token over HTTP. Only on loopback, and never behind a proxy."
    )
    parser.add_argument(
        "--compact", action="store_true", help="Offer all operations through four tools, to save an agent's context."
    )
    parser.add_argument(
        "--tools",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="Offer only these sources and tools, such as pubchem,get_gene.",
    )


def run(options: argparse.Namespace) -> int:
    if options.http is None:
        import anyio

        from biorelay._server.mcp.files import FILE_TOOLS

        if options.no_auth:
            raise UsageError("--no-auth needs --http. Over stdio, no token is asked for.")
        # Only warnings are logged here: a client that never reads stderr would otherwise block the server.
        anyio.run(_build_server(options, FILE_TOOLS).serve_stdio)
    else:
        from biorelay._server.serving import Address

        serve_http(Address.parse("--http", options.http), options, mcp_only=True)
    return 0


def serve_http(
    address: "Address", options: argparse.Namespace, *, mcp_only: bool = False, opens_page: bool = False
) -> None:
    """Run the server until it is told to stop."""
    import anyio

    from biorelay._server.app import Server
    from biorelay._server.http.access import read_http_settings
    from biorelay_workers.registry import import_services

    environment = Environment(os.environ)
    settings = read_http_settings(address, environment, no_auth=options.no_auth)
    server = Server(_build_server(options, ignore_server=True), settings, mcp_only=mcp_only)
    configure_logging(environment, service=True)
    with address.listen() as listener:
        if settings.makes_owner and settings.tokens_file:
            _make_owner_token(settings.tokens_file)
        if opens_page:
            fragment = "" if options.no_auth else f"#{server.sign_in.new_fragment()}"
            _open_in_browser(address.local_url(listener), fragment)
        import_services()
        gc.freeze()  # What is loaded by now lives as long as the server, and need not be scanned again and again.
        anyio.run(server.serve, listener)


def _open_in_browser(url: str, fragment: str) -> None:
    """The browser's request waits at the listener until the server is ready. Some browsers block their caller."""
    import webbrowser

    def open_page() -> None:
        if not webbrowser.open(url + fragment):
            logger.warning("No browser could be opened. The page is at %s", url)
            if fragment and sys.stderr.isatty():
                note(f"This link signs you in, once: {url}{fragment}")

    threading.Thread(target=open_page, daemon=True).start()


def _make_owner_token(tokens_file: Path) -> None:
    """Make the first token. Only a terminal is shown it, as a log is kept and read by others."""
    from biorelay._server.http.tokens import TOKENS_FILE, TokensFileError, add_owner_token, owner_token_path

    try:
        token = add_owner_token(tokens_file)
    except TokensFileError as error:
        raise SettingsError(f"{error} Name another in {TOKENS_FILE}, and run `biorelay token add NAME`.") from None
    if token is None:
        return
    logger.warning("Callers need a token. The first one, `owner`, is in %s.", owner_token_path(tokens_file))
    if sys.stderr.isatty():
        note(f"It is {token}")


def _build_server(
    options: argparse.Namespace, file_tools: Sequence["FileTool"] = (), *, ignore_server: bool = False
) -> "McpServer":
    """The MCP server with the tools that the options choose."""
    from biorelay._connection import Connection
    from biorelay._server.mcp.server import McpServer
    from biorelay._server.mcp.tools import read_ignored_arguments, select_tools

    names = _chosen_names(options, [tool.name for tool in file_tools])
    return McpServer(
        Connection(ignore_server=ignore_server),
        select_tools(names, compact=options.compact),
        compact=options.compact,
        ignored=read_ignored_arguments(Environment(os.environ)),
        file_tools=[tool for tool in file_tools if not names or tool.name in names],
    )


def _chosen_names(options: argparse.Namespace, other_tools: Sequence[str]) -> list[str]:
    """The sources and tools that --tools names."""
    from biorelay._server.mcp.tools import select_tools

    names = " ".join(options.tools or ()).lower().replace(",", " ").split()
    if options.tools and not names:
        raise UsageError("--tools takes the names of sources and tools, such as pubchem,get_gene.")
    tools = select_tools(compact=options.compact)
    known = [*dict.fromkeys(tool.source for tool in tools.values()), *tools, *other_tools]
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"--tools: {no_such('name', unknown[0], known)}")
    return names
