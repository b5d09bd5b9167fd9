"""Every source and operation. Subjects, tools, commands and the reference page all follow from here.

Each is imported when it is first used.
"""

from collections.abc import Mapping
from typing import Any

from biorelay_contracts.directory import SOURCE_OF_OPERATION, TITLE_OF_SOURCE
from biorelay_contracts.errors import InvalidArgumentError, excerpt
from biorelay_contracts.lazy import LazyMapping
from biorelay_contracts.operation import Operation, Source
from biorelay_contracts.sources import SOURCE_NAMES, load_operation, load_source
from biorelay_contracts.validation import unknown_name_hint

SOURCES: Mapping[str, Source] = LazyMapping(SOURCE_NAMES, load_source)
OPERATIONS: Mapping[str, Operation[Any, Any]] = LazyMapping(
    SOURCE_OF_OPERATION, lambda name: load_operation(SOURCE_OF_OPERATION[name], name)
)


def title_of(source: str) -> str:
    """A source's name as people write it, such as `PubChem`."""
    return TITLE_OF_SOURCE.get(source, source)


def find_operation(name: str) -> Operation[Any, Any]:
    """The operation of this name. Raises with a suggestion if there is none."""
    if operation := OPERATIONS.get(name):
        return operation
    hint = unknown_name_hint("operation", name, OPERATIONS)
    raise InvalidArgumentError(f"There is no operation {excerpt(name)!r}.", hint, invalid_input=name)
