"""`--save-image`: the picture that goes with a call, fetched through its source's picture operation."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from biorelay._cli.asking import Ask
from biorelay._cli.call.arguments import is_list
from biorelay._cli.usage import UsageError
from biorelay._render.text import Json, note
from biorelay_contracts.catalogue import OPERATIONS, SOURCES
from biorelay_contracts.operation import Operation
from biorelay_contracts.replies import Picture

# One protein and its best partners are drawn as a network of one with added nodes.
_STANDS_IN_FOR = {"string_ids": "string_id", "add_nodes": "limit"}


def check_picture(operation: Operation[Any, Any], path: str) -> None:
    """Refuse what cannot work before any quota is spent."""
    from biorelay._tables.files import check_path

    if not _picture_operation(operation):
        drawn = [name for name, each in OPERATIONS.items() if _picture_operation(each)]
        raise UsageError(f"{operation.name} has no picture. --save-image is for {', '.join(drawn)}.")
    if Path(path).suffix.lower() not in (".png", ""):
        raise UsageError("The picture is a PNG. Give --save-image a name that ends in .png.")
    with _as_wrong_usage():
        check_path(path, None, overwrite_input=False)


async def save_picture(ask: Ask, operation: Operation[Any, Any], arguments: Json, reply: Json, path: str) -> None:
    from biorelay._tables.files import replacing

    drawing = _picture_operation(operation)
    assert drawing, "checked before the call"
    if drawing is not operation:
        reply = await ask(drawing, _picture_arguments(drawing, operation, arguments))
    with _as_wrong_usage(), replacing(path) as file:
        file.write(base64.b64decode(reply["data"]))
    note(f"Saved {path}.")


def _picture_operation(operation: Operation[Any, Any]) -> Operation[Any, Any] | None:
    """One of the same source, whose required arguments this operation has too."""
    for candidate in (operation, *SOURCES[operation.source].operations):
        required = [name for name, field in candidate.arguments.items() if field.is_required()]
        if candidate.reply is Picture and all(_counterpart(name, operation) for name in required):
            return candidate
    return None


def _counterpart(name: str, operation: Operation[Any, Any]) -> str | None:
    return next((each for each in (name, _STANDS_IN_FOR.get(name)) if each in operation.arguments), None)


def _picture_arguments(drawing: Operation[Any, Any], operation: Operation[Any, Any], arguments: Json) -> Json:
    """The call's defaults count too, so that the picture shows what the reply lists."""
    values = operation.request.model_validate(arguments).model_dump()
    shared = {name: values[theirs] for name in drawing.arguments if (theirs := _counterpart(name, operation))}
    lists = [name for name in shared if is_list(drawing.arguments[name].annotation)]
    return shared | {name: [shared[name]] for name in lists if not isinstance(shared[name], list)}


@contextmanager
def _as_wrong_usage() -> Iterator[None]:
    from biorelay._tables import TableError

    try:
        yield
    except TableError as error:
        raise UsageError(str(error)) from None
