"""JSON Schemas of requests and replies, in the plain form that every client and code generator reads."""

from typing import Any

from pydantic import BaseModel

from biorelay_contracts.operation import Operation

Schema = dict[str, Any]

_NULL = {"type": "null"}
# pydantic keeps its own name for a bound that follows a validator.
_STANDARD_NAMES = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}


def request_schema(operation: Operation[Any, Any]) -> Schema:
    """The schema of an operation's arguments, in reading order. An optional one may be left out, but not null."""
    schema = model_schema(operation.request)
    return schema | {"properties": {name: schema["properties"][name] for name in operation.arguments}}


def model_schema(model: type[BaseModel]) -> Schema:
    """The schema of a model as it is sent, without references, `const` or titles."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})
    for described in (schema, *definitions.values()):
        # A class's docstring speaks to developers; its fields' descriptions speak to callers.
        described.pop("description", None)
    return _plain(schema, definitions)


def _plain(original: Schema, definitions: dict[str, Schema]) -> Schema:
    schema = {_STANDARD_NAMES.get(key, key): value for key, value in original.items() if key != "title"}
    if reference := schema.pop("$ref", None):
        return _plain(definitions[reference.rpartition("/")[2]] | schema, definitions)
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "anyOf" in schema:
        schema["anyOf"] = [_plain(choice, definitions) for choice in schema["anyOf"]]
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _plain(schema[key], definitions)
    return _with_plain_fields(schema, definitions) if "properties" in schema else schema


def _with_plain_fields(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    required = schema.get("required", ())
    fields = {
        name: _plain(field if name in required else _never_null(field), definitions)
        for name, field in schema["properties"].items()
    }
    # A null is usually left out, so no field that may be null is sure to be there.
    present = [name for name in required if _NULL not in fields[name].get("anyOf", ())]
    return schema | {"properties": fields, "required": present}


def _never_null(field: Schema) -> Schema:
    """An optional field's schema without null, as such a field is left out when it has no value."""
    rest = {key: value for key, value in field.items() if key != "anyOf" and value is not None}
    choices = [choice for choice in field.get("anyOf", ()) if choice != _NULL]
    if len(choices) > 1:
        return {"anyOf": choices} | rest
    return choices[0] | rest if choices else rest
