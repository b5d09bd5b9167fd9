"""`biorelay call`: call one operation, with all its pages and its picture if asked, and print the reply.

A cached call is nearly all imports, so the code for pages, tables, graphs and files is imported only where it is used.
"""

import argparse
import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biorelay._connection import Connection
from biorelay_cli.arguments import describe_operation, list_operations, read_arguments
from biorelay_cli.asking import call_options
from biorelay_cli.streams import write_to_stderr
from biorelay_cli.usage import FAILED, UsageError, add_formula_guard_option, no_such
from biorelay_cli.views.messages import note
from biorelay_cli.views.replies import page_progress, print_error, print_reply
from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.operation import Operation
from biorelay_contracts.protocol import DEFAULT_TIMEOUT
from biorelay_contracts.replies import Json, Reply

if TYPE_CHECKING:
    from biorelay_jobs.pages import CallOperation

FORMATS = ("table", "json", "csv", "tsv", "graphml")
_FILE_FORMATS = ("csv", "tsv", "graphml")

EXAMPLES = [
    "biorelay call search_compounds query=aspirin",
    "biorelay call match_genes symbols=TP53,MLL,9-Sep --format csv",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s OPERATION [name=value ...] [options]"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.set_defaults(parser=parser)
    add = parser.add_argument
    add("operation", nargs="?", help=argparse.SUPPRESS)
    add("words", nargs="*", help=argparse.SUPPRESS)
    add("-h", "--help", action="store_true", help="List the operations, or describe the one named.")
    add("--format", choices=FORMATS, help="The default is a table on a terminal, and JSON in a pipe or file.")
    add("--json", action="store_const", dest="format", const="json", help="Print JSON, like --format json.")
    add_formula_guard_option(parser)
    add("--all", action="store_true", help="Fetch every page of the result, however many there are.")
    add("--save-image", metavar="FILE", help="Save a picture of the structure or network as a PNG.")
    add("--fresh", action="store_true", help="Ask the source, even if the answer is in the cache.")
    add(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="Wait this long for each page (default: %(default)g).",
    )
    add(
        "--priority",
        choices=["interactive", "bulk"],
        default="interactive",
        help="Choose bulk to let other people's calls go first.",
    )
    add("--encoding", metavar="NAME", help="Read an @FILE in this encoding, such as cp1250.")


def run(options: argparse.Namespace) -> int:
    if options.operation is None:
        if not options.help:
            write_to_stderr(list_operations(options.parser) + "\n")
            raise UsageError("Name an operation from the list above.")
        print(list_operations(options.parser))
        return 0
    if options.operation not in OPERATIONS:
        raise UsageError(no_such("operation", options.operation, OPERATIONS))
    operation = OPERATIONS[options.operation]
    if options.help:
        print(describe_operation(operation, options.parser))
        return 0

    # Whatever cannot work is refused before any quota is spent.
    options.format = options.format or ("table" if sys.stdout.isatty() else "json")
    if options.format == "graphml":
        _check_has_network(operation)
    if options.save_image is not None:
        _check_picture(operation, options.save_image)
    arguments = read_arguments(operation, options.words, options.encoding)

    outcome = asyncio.run(_fetch(operation, arguments, options))
    reply, error = outcome.reply, outcome.error
    if reply:
        print_reply(operation, reply.as_json(), options.format, formula_guard=options.formula_guard)
    if error:
        print_error(error, as_json=options.format == "json" and not reply)
    return FAILED if error else 0


@dataclass(repr=False)  # `asyncio.run` takes the `repr` of its result, which is slow for a whole table.
class _Outcome:
    """The reply and the error. If a later page or the picture fails, there are both."""

    reply: Reply | None
    error: BiorelayError | None


async def _fetch(operation: Operation[Any, Any], arguments: Json, options: argparse.Namespace) -> _Outcome:
    connection = Connection()
    call = partial(connection.call, options=call_options(options.timeout, options.priority, fresh=options.fresh))
    reply, error = None, None
    async with connection:
        try:
            reply, error = await _fetch_pages(call, operation, arguments, options)
            if options.save_image is not None and not error:
                from biorelay._pictures import fetch_picture

                _save_picture(await fetch_picture(call, operation, arguments, reply), options.save_image)
        except BiorelayError as failure:
            error = failure
    return _Outcome(reply, error)


async def _fetch_pages(
    call: "CallOperation[Any]", operation: Operation[Any, Any], arguments: Json, options: argparse.Namespace
) -> tuple[Reply, BiorelayError | None]:
    """The pages that the options ask for. Only a format that can say that it stops early gets a part of them."""
    is_file = options.format in _FILE_FORMATS
    if not (is_file or options.all):
        return await call(operation, arguments), None
    from biorelay._whole_tables import fetch_table
    from biorelay_jobs.pages import available_pages

    with page_progress() as on_page:
        if not is_file:
            return await available_pages(call, operation, arguments, on_page)
        advice = None if options.all else "Add --all"
        return await fetch_table(call, operation, arguments, asking_for_all=advice, on_page=on_page), None


# --save-image


def _check_picture(operation: Operation[Any, Any], path: str) -> None:
    from biorelay._pictures import picture_operation
    from biorelay_jobs.tables.files import check_path

    if not picture_operation(operation):
        drawn = [name for name, each in OPERATIONS.items() if picture_operation(each)]
        raise UsageError(f"{operation.name} has no picture. Use --save-image with {', '.join(drawn)}.")
    if Path(path).suffix.lower() not in (".png", ""):
        raise UsageError("The picture is a PNG. Give --save-image a name that ends in .png.")
    with _file_errors_as_usage_errors():
        check_path(path, None, overwrite_input=False)


def _save_picture(picture: bytes, path: str) -> None:
    from biorelay_jobs.tables.files import replacing

    with _file_errors_as_usage_errors(), replacing(path) as file:
        file.write(picture)
    note(f"Saved {path}.")


@contextmanager
def _file_errors_as_usage_errors() -> Iterator[None]:
    from biorelay_jobs.tables import TableError

    try:
        yield
    except TableError as error:
        raise UsageError(str(error)) from None


# --format


def _check_has_network(operation: Operation[Any, Any]) -> None:
    from biorelay_jobs.graphs import GRAPH_BUILDERS

    if operation.reply not in GRAPH_BUILDERS:
        networks = [name for name, each in OPERATIONS.items() if each.reply in GRAPH_BUILDERS]
        raise UsageError(f"{operation.name} gives no network. Use --format graphml with {', '.join(networks)}.")
