"""One lookup for many CURIEs."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field, SerializeAsAny, model_validator

from biorelay_contracts.errors import ErrorEnvelope
from biorelay_contracts.operation import Example, Operation
from biorelay_contracts.replies import Model, Page, Reply
from biorelay_contracts.requests import Request
from biorelay_contracts.sources import upstream_sources
from biorelay_contracts.sources.graph.mapping import Identifier

MAX_MANY_IDS = 100

_REPEATABLE = {each.name: each for source in upstream_sources() for each in source.operations if each.is_strict}


def lookups_by_curie() -> dict[str, Operation[Any, Any]]:
    """The operations that `get_many` can repeat, by name."""
    return dict(_REPEATABLE)


def _repeatable(name: str) -> str:
    if name not in _REPEATABLE:
        raise ValueError(f"one of {', '.join(_REPEATABLE)}")
    return name


class GetMany(Request):
    operation: Annotated[str, AfterValidator(_repeatable)] = Field(
        description="The lookup to repeat.", json_schema_extra={"enum": [*_REPEATABLE]}
    )
    ids: list[Identifier] = Field(min_length=1, max_length=MAX_MANY_IDS, description="CURIEs that it takes.")
    slim: bool = Field(True, description="Short records.")


class _NamesInput(Model):
    input: str | None = Field(default=None, description="The id as it was given.")


class ManyError(ErrorEnvelope, _NamesInput):
    """The error for one id."""


class ManyReply(Reply, _NamesInput):
    """The reply for one id. It is also an instance of the repeated operation's own reply."""

    operation_name: ClassVar[str]

    def __reduce__(self) -> tuple[Any, ...]:
        # pickle could not find a class that is made on demand.
        return many_reply, (self.operation_name, dict(self))


def many_reply(operation: str, fields: dict[str, Any]) -> ManyReply:
    """An item of `get_many`, from the fields of the operation's reply and `input`."""
    return _many_reply_type(operation).model_validate(fields)


@cache
def _many_reply_type(operation: str) -> type[ManyReply]:
    reply = _REPEATABLE[operation].reply
    return type(reply.__name__, (reply, ManyReply), {"__module__": __name__, "operation_name": operation})


class ManyPage(Page[SerializeAsAny[ManyReply | ManyError]]):
    items: list[SerializeAsAny[ManyReply | ManyError]] = Field(
        description="For each id, in order: the operation's own reply, or an error."
    )
    operation: str = Field(description="The operation that was repeated.")

    @classmethod
    def item_models(cls, reply: Mapping[str, Any]) -> list[type[Model]]:
        repeated = _REPEATABLE.get(reply["operation"])
        return [_NamesInput, repeated.reply, ManyError] if repeated else []

    @model_validator(mode="before")
    @classmethod
    def _read_items_as_replies(cls, page: Any) -> Any:
        """Read each successful item as the repeated operation's reply, which has more fields than `Reply`."""
        if not isinstance(page, dict) or str(page.get("operation")) not in _REPEATABLE:
            return page
        items = [
            many_reply(page["operation"], item) if isinstance(item, dict) and item.get("success") else item
            for item in page.get("items", ())
        ]
        return {**page, "items": items}


GET_MANY = Operation(
    source="graph",
    name="get_many",
    title="Get many records",
    description="One lookup for many CURIEs; each item is a reply or an error.",
    request=GetMany,
    reply=ManyPage,
    example=Example(
        {"operation": "get_gene", "ids": ["NCBIGene:7157", "NCBIGene:672"]},
        facts={"items.0.symbol": "TP53", "items.1.symbol": "BRCA1"},
    ),
)
