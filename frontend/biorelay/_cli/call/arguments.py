"""From `name=value` words to a call's arguments. Values stay text: the request model converts and checks them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args, get_origin

from biorelay._cli.usage import UsageError
from biorelay._render.text import Json, note
from biorelay_contracts.chemistry import CAS_PATTERN
from biorelay_contracts.errors import excerpt
from biorelay_contracts.operation import Operation
from biorelay_contracts.requests import MAX_REQUEST_BYTES

_QUOTED = re.compile(r'\s*"((?:[^"]|"")*)"\s*(?=,|$)')
_CAS_NUMBER = rf"0*{CAS_PATTERN}(?=,|$)"
# These would otherwise run into their neighbours, as in 50-78-2,64-17-5.
_WHOLE_ITEM = rf"\s*(?:{_CAS_NUMBER}|\d+(?=,{_CAS_NUMBER})|InChI=(?:[^,]|,(?=[\d(]|H[\d,)]))+)"


def read_arguments(operation: Operation[Any, Any], words: Iterable[str], encoding: str | None) -> Json:
    arguments: Json = {}
    for word in words:
        name, has_value, value = word.partition("=")
        if not has_value or not re.fullmatch(r"[\w-]+", name):
            raise _not_an_argument(operation, word, arguments)
        field = operation.arguments.get(name)
        if field and is_list(field.annotation):
            items = _read_file(value[1:], encoding) if value.startswith("@") else _split(value)
            if items or field.is_required():
                arguments.setdefault(name, []).extend(items)
        elif name in arguments and field:
            raise UsageError(f"{name} is given twice, and takes one value.")
        else:
            arguments[name] = value
    return arguments


def is_list(annotation: Any) -> bool:
    return get_origin(annotation) is list or any(map(is_list, get_args(annotation)))


def spelt(operation: Operation[Any, Any], name: str, value: str = "") -> str:
    """How to give an argument, for a hint."""
    return f"{name}={value or ('true' if operation.arguments[name].annotation is bool else 'VALUE')}"


def _not_an_argument(operation: Operation[Any, Any], word: str, given: Json) -> UsageError:
    fields = operation.arguments
    if word in fields:
        advice = f"Did you mean {spelt(operation, word)}?"
    elif missing := [name for name, field in fields.items() if field.is_required() and name not in given]:
        advice = f"Did you mean {missing[0]}={excerpt(word)}?"
    else:
        advice = "Put quotes around a value that has spaces."
    return UsageError(f"{excerpt(word)!r} is not of the form name=value. {advice}")


def _split(text: str) -> list[str]:
    """Split at commas, except inside double quotes and inside chemical names such as 2,4-D."""
    if "," not in text:
        return _items([text])
    from biorelay._tables.cells import COMMAS_IN_A_NAME

    item = re.compile(rf"{_QUOTED.pattern}|{_WHOLE_ITEM}|(?:{COMMAS_IN_A_NAME.pattern}|[^,])+")
    return _items(found[0] for found in item.finditer(text))


def _items(texts: Iterable[str]) -> list[str]:
    unquoted = (quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(text)) else text for text in texts)
    return [text.strip() for text in unquoted if text.strip()]


def _read_file(path: str, encoding: str | None) -> list[str]:
    """One item a line. A file of one line is read like a list on the command line."""
    from biorelay._tables import TableError
    from biorelay._tables.files import Lines, take_snapshot

    try:
        with take_snapshot(path) as snapshot:
            decoded = Lines(snapshot, encoding)
            for assumption in decoded.notes:
                note(f"@{path}: {assumption}")
            lines = list(_within_limit(decoded, path))
    except TableError as error:
        raise UsageError(f"@{path}: {error}") from None
    items = _split(lines[0]) if len(lines) == 1 else _items(lines)
    if not items:
        raise UsageError(f"@{path} holds no items.")
    return items


def _within_limit(lines: Iterable[str], path: str) -> Iterator[str]:
    size = 0
    for line in filter(None, map(str.strip, lines)):
        size += len(line)
        if size > MAX_REQUEST_BYTES:
            raise UsageError(f"@{path} holds more than the {MAX_REQUEST_BYTES:,} bytes that one call takes.")
        yield line
