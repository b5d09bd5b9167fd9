"""Printing a reply in the chosen format. Each format's code is imported only when it is chosen."""

from typing import Any

from biorelay._cli.usage import UsageError
from biorelay._render.rows import more_pages, print_delimited, warnings_of
from biorelay._render.text import Json, note, print_json
from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.operation import Operation

FORMATS = ("table", "json", "csv", "tsv", "graphml")


def check_format(operation: Operation[Any, Any], chosen: str) -> None:
    if chosen != "graphml":
        return
    from biorelay._render.graphs import GRAPH_BUILDERS

    if operation.reply not in GRAPH_BUILDERS:
        networks = [name for name, each in OPERATIONS.items() if each.reply in GRAPH_BUILDERS]
        raise UsageError(f"{operation.name} gives no network. GraphML is for {', '.join(networks)}.")


def print_reply(operation: Operation[Any, Any], reply: Json, chosen: str) -> None:
    if chosen == "json":
        print_json(reply)
    elif chosen == "table":
        from biorelay._render import tables, terminal

        terminal.print_reply(tables.new_console(), operation, reply)
    elif chosen == "graphml":
        from biorelay._render.graphs import GRAPH_BUILDERS, graphml

        print(graphml(GRAPH_BUILDERS[operation.reply](reply)))
        _note_remarks(operation, reply)
    else:
        print_delimited(operation, reply, "," if chosen == "csv" else "\t")
        _note_remarks(operation, reply)


def print_error(error: BiorelayError, *, as_json: bool) -> None:
    if as_json:
        print_json(error.envelope.model_dump(mode="json", exclude_none=True))
        return
    detail = error.error
    note(f"{detail.code}: {detail.message}")
    note(detail.recovery_hint)
    if detail.retry_after:
        note(f"retry_after: {detail.retry_after:g} s")


def _note_remarks(operation: Operation[Any, Any], reply: Json) -> None:
    for warning in warnings_of(reply):
        note(f"Warning: {warning}")
    if more := more_pages(operation, reply):
        note(more)
