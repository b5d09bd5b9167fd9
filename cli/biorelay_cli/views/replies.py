"""A reply or an error in the format that `biorelay call` was asked for. Each format imports only what it uses."""

import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from biorelay_cli.streams import write_to_stderr
from biorelay_cli.views.messages import note, print_json
from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.operation import Operation
from biorelay_contracts.replies import Json
from biorelay_contracts.wording import counted


def print_reply(operation: Operation[Any, Any], reply: Json, chosen: str, *, formula_guard: bool = True) -> None:
    """Print the reply in the chosen format. Warnings for which the format has no place go to stderr."""
    if chosen == "json":
        print_json(reply)
    elif chosen == "table":
        from biorelay_cli.views import tables, terminal

        terminal.print_reply(tables.new_console(), operation, reply)
    elif chosen == "graphml":
        from biorelay_jobs.graphs import GRAPH_BUILDERS, graphml

        print(graphml(GRAPH_BUILDERS[operation.reply](reply)))
        _note_warnings(operation, reply)
    else:
        from biorelay_cli.views.rows import print_delimited

        print_delimited(operation, reply, "," if chosen == "csv" else "\t", formula_guard=formula_guard)
        _note_warnings(operation, reply)


def _note_warnings(operation: Operation[Any, Any], reply: Json) -> None:
    from biorelay._render.table import warnings_of
    from biorelay_cli.views.rows import more_pages

    for warning in warnings_of(reply):
        note(f"Warning: {warning}")
    if more := more_pages(operation, reply):
        note(more)


def print_error(error: BiorelayError, *, as_json: bool) -> None:
    if as_json:
        print_json(error.envelope.as_json())
        return
    detail = error.error
    note(f"{detail.code}: {detail.message}")
    note(detail.recovery_hint)
    if detail.retry_after:
        note(f"Wait {detail.retry_after:g} s before you ask again.")


@contextmanager
def page_progress() -> Iterator[Callable[[object], None]]:
    """A function to call with each page, which shows their count on a terminal until the block ends."""
    counts = itertools.count(1)

    def show(message: str) -> None:
        if sys.stderr.isatty():
            write_to_stderr(f"\r{message:<30}\r")

    try:
        yield lambda page: show(f"Fetched {counted(next(counts), 'page')} so far.")
    finally:
        show("")
