"""Operations as MCP tools: which ones a server offers, and how each is described to a model."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from mcp import types

from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.errors import InvalidArgumentError, excerpt
from biorelay_contracts.operation import Operation
from biorelay_contracts.schemas import Schema, model_schema, request_schema
from biorelay_contracts.validation import closest

Tools = Mapping[str, Operation[Any, Any]]
"""The operations that one server offers, by name."""

FRESH = "fresh"

_FRESH_SCHEMA = {"type": "boolean", "description": "Skip the cache."}
# These are alike in every reply, so the server's instructions explain them once.
_COMMON_FIELDS = {
    "success": {"type": "boolean"},
    "provenance": {"type": "object"},
    "warnings": {"type": "array", "items": {"type": "object"}},
    "pagination": {"type": "object"},
}
# Text fields whose descriptions prevent a wrong conclusion, such as taking a bound for a value.
_EASILY_MISREAD = {"relation", "validity", "variant", "category", "subject", "compound_id", "target_id", "target_type"}
_READ_ONLY = types.ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=True
)


def select_tools(names: Collection[str] = ()) -> Tools:
    """The tools that `names` select by source or by name; all of them if there are no names."""
    tools = [operation for operation in OPERATIONS.values() if operation.for_agents]
    return {tool.name: tool for tool in tools if not names or tool.source in names or tool.name in names}


def find_tool(tools: Tools, name: str) -> Operation[Any, Any]:
    if operation := tools.get(name):
        return operation
    # An operation that exists but is not offered was not misspelt.
    meant = None if name in OPERATIONS else closest(name, tools)
    raise InvalidArgumentError(
        f"This server has no tool {excerpt(name)!r}.",
        f"Did you mean {meant}?" if meant else f"The tools are: {', '.join(tools)}.",
        invalid_input=name,
    )


def pop_fresh(arguments: dict[str, Any]) -> bool:
    """Remove `fresh` from the arguments and return its value. Workers take it as a header, not as an argument."""
    fresh = arguments.pop(FRESH, None)
    spelt = str(fresh).strip().lower()
    if spelt not in ("true", "false", "none", ""):
        raise InvalidArgumentError(
            f"The argument {FRESH} must be true or false.",
            f"Pass {FRESH}=true to skip the cache, or leave it out.",
            invalid_input=fresh,
        )
    return spelt == "true"


@cache
def describe_tool(operation: Operation[Any, Any]) -> types.Tool:
    return types.Tool(
        name=operation.name,
        title=operation.title,
        description=operation.description,
        input_schema=_input_schema(operation),
        output_schema=_output_schema(operation),
        annotations=_READ_ONLY,
    )


def _input_schema(operation: Operation[Any, Any]) -> Schema:
    schema = request_schema(operation)
    arguments = {name: _compact_argument(argument) for name, argument in schema["properties"].items()}
    return {
        "type": "object",
        "properties": arguments | {FRESH: _FRESH_SCHEMA},
        "required": schema["required"],
    }


def _compact_argument(argument: Schema) -> Schema:
    """An argument's schema without what a model would assume anyway, to save its context. Workers still check it."""
    kept = {key: value for key, value in argument.items() if key not in ("minLength", "maxLength", "minItems")}
    if kept.get("default") is False:
        del kept["default"]
    if "items" in kept:
        kept["items"] = _compact_argument(kept["items"])
    return kept


def _output_schema(operation: Operation[Any, Any]) -> Schema:
    schema = _compact_output(model_schema(operation.reply))
    fields = {name: _COMMON_FIELDS.get(name, field) for name, field in schema["properties"].items()}
    return schema | {"properties": fields}


def _compact_output(schema: Schema, field_name: str = "") -> Schema:
    """A reply's schema with descriptions only where a value cannot be read without one, to keep the tool list small.

    Those are measurements, which have a unit or a scale, flags, choices from a fixed list, and a few texts.
    """
    needs_description = schema.get("type") in ("number", "boolean") or "enum" in schema or field_name in _EASILY_MISREAD
    kept = {key: value for key, value in schema.items() if key != "description" or needs_description}
    if "properties" in kept:
        kept["properties"] = {name: _compact_output(field, name) for name, field in kept["properties"].items()}
    if "items" in kept:
        kept["items"] = _compact_output(kept["items"])
    if "anyOf" in kept:
        kept["anyOf"] = [_compact_output(choice) for choice in kept["anyOf"]]
    return kept
