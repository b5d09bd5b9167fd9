"""Every source and operation. Subjects, tools, commands and the reference page all follow from here.

Defining a source's models takes some ten milliseconds, so each source is imported when it is first used.
"""

from collections.abc import Mapping
from typing import Any

from biorelay_contracts.directory import SOURCE_OF_OPERATION, TITLE_OF_SOURCE
from biorelay_contracts.errors import InvalidArgumentError, excerpt
from biorelay_contracts.lazy import LazyMapping
from biorelay_contracts.operation import Operation, Source
from biorelay_contracts.sources import SOURCE_NAMES, load_source
from biorelay_contracts.validation import unknown_name_hint


def _load_operation(name: str) -> Operation[Any, Any]:
    return next(each for each in SOURCES[SOURCE_OF_OPERATION[name]].operations if each.name == name)


SOURCES: Mapping[str, Source] = LazyMapping(SOURCE_NAMES, load_source)
OPERATIONS: Mapping[str, Operation[Any, Any]] = LazyMapping(SOURCE_OF_OPERATION, _load_operation)


def title_of(source: str) -> str:
    """A source's name as people write it, such as `PubChem`."""
    return TITLE_OF_SOURCE.get(source, source)


def find_operation(name: str) -> Operation[Any, Any]:
    """The operation of this name. Raises with a suggestion if there is none."""
    if operation := OPERATIONS.get(name):
        return operation
    hint = unknown_name_hint("operation", name, OPERATIONS)
    raise InvalidArgumentError(f"There is no operation {excerpt(name)!r}.", hint, invalid_input=name)
