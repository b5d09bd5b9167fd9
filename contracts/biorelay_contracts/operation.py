"""How a source and its operations are described."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic.fields import FieldInfo

from biorelay_contracts.curies import Curie, kinds_in
from biorelay_contracts.protocol import SUBJECT_PREFIX
from biorelay_contracts.replies import Reply
from biorelay_contracts.requests import Request

RequestT = TypeVar("RequestT", bound=Request)
ReplyT = TypeVar("ReplyT", bound=Reply)


@dataclass(frozen=True)
class Example:
    """A call with a known answer. Help and docs show it, the tests run it, and `biorelay doctor` asks it.

    Paths lead into the JSON reply, such as `items.0.id`.
    """

    arguments: Mapping[str, Any]
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Values that do not change at the source, by path."""
    present: tuple[str, ...] = ()
    """Paths whose values may change, but must be there."""


@dataclass(frozen=True, eq=False)
class Operation(Generic[RequestT, ReplyT]):
    """One thing that a caller can ask for. Its subject, MCP tool, Python method and command follow from this."""

    source: str
    name: str
    title: str
    description: str
    request: type[RequestT]
    reply: type[ReplyT]
    example: Example
    takes: Curie | None = None
    """The kind of CURIE, if one is the only required argument."""
    is_record: bool = False
    """Whether the reply is the record that the CURIE names."""
    for_agents: bool = True
    """Whether it is an MCP tool."""
    by_relevance: bool | Callable[[Mapping[str, Any]], bool] = False
    """Whether its results come in order of relevance, or a test of the arguments for which they do."""

    @property
    def subject(self) -> str:
        """The NATS subject on which workers answer it."""
        return f"{SUBJECT_PREFIX}.{self.source}.{self.name}"

    @property
    def arguments(self) -> dict[str, FieldInfo]:
        return self.request.arguments()

    @property
    def is_strict(self) -> bool:
        """Whether one CURIE is all that it needs, be there a choice of arguments for it or not."""
        first = next(iter(self.arguments.values()))
        return bool(self.takes or (not first.is_required() and kinds_in(first.annotation)))

    def is_ranked(self, arguments: Mapping[str, Any]) -> bool:
        """Whether the first rows of this call are its answer, so that a table of them needs no further page."""
        return self.by_relevance(arguments) if callable(self.by_relevance) else self.by_relevance

    def argument_for(self, curie: str) -> str:
        """The argument of a strict operation that takes this CURIE. If none does, the first, which will refuse it."""
        fitting = (
            name
            for name, field in self.arguments.items()
            if any(kind.canonical(curie) for kind in kinds_in(field.rebuild_annotation()))
        )
        return next(fitting, next(iter(self.arguments)))


class Source(NamedTuple):
    """A database and its operations."""

    name: str
    """As in subjects, commands and settings. Also the name of its module, its worker package and its docs page."""
    title: str
    credit: str
    """Who provides the data and on what terms, in Markdown."""
    operations: tuple[Operation[Any, Any], ...]
    summary: str = ""
    """What it is for, in a few words for the index of sources."""
