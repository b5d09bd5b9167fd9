"""What every successful reply is made of."""

import operator
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar, cast, get_args

from pydantic import BaseModel, ConfigDict, Field, model_serializer
from pydantic_core import from_json, to_json

if TYPE_CHECKING:
    import pandas

ItemT = TypeVar("ItemT")

Json = dict[str, Any]
"""A message, or the arguments of a call, as plain dicts and lists."""

CrossReferenceKey = Literal[
    "hgnc", "ensembl_gene", "ensembl_transcript", "uniprot", "entrez", "refseq", "chembl", "drugbank",
    "string", "biogrid", "stitch", "iuphar", "kegg", "kegg_pathway", "omim", "orphanet", "mondo", "efo",
    "pdb", "pubchem_compound", "pubchem_substance", "chebi", "cas", "unii", "chembl_target",
]  # fmt: skip
CROSS_REFERENCE_KEYS: tuple[str, ...] = get_args(CrossReferenceKey)

CrossReferences = dict[str, list[str]]

MatchStatus = Literal["ok", "ambiguous", "not_found", "invalid", "error"]


class Model(BaseModel):
    """The base of all messages. It ignores fields that it does not know, and leaves out those without a value."""

    # Most processes use a few models, and building all of them would slow every command's start.
    model_config = ConfigDict(defer_build=True, cache_strings="keys")

    def encode(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self, exclude_none=True)

    def as_json(self) -> Json:
        """What `encode` sends, as plain dicts and lists."""
        return self.model_dump(mode="json", exclude_none=True)


class Keys:
    """Annotates a dict field with the keys that it can have. Each is a column of the reply's table."""

    def __init__(self, *names: str) -> None:
        self.names = names


def many(description: str | None = None) -> Any:
    """A list field that is left out of the reply when it is empty."""
    return Field(default_factory=list, exclude_if=operator.not_, description=description)


def links() -> Any:
    """The `cross_references` field, left out of the reply when it is empty."""
    description = "Identifiers in other databases, best first."
    return Field(default_factory=dict, exclude_if=operator.not_, description=description)


def cross_references(**found: Iterable[str | None]) -> CrossReferences:
    """Keep each key's values in order, without repeats or blanks, and drop the keys left empty."""
    if unknown := found.keys() - CROSS_REFERENCE_KEYS:
        raise TypeError(f"not cross-reference keys: {sorted(unknown)}")
    distinct = {key: list(dict.fromkeys(filter(None, values))) for key, values in found.items()}
    return {key: values for key, values in distinct.items() if values}


@lru_cache
def rank_score(rank: int) -> float:
    """The score of the candidate at a zero-based place in the whole result."""
    return max(0.1, round(1 - 0.05 * rank, 2))


class Provenance(Model):
    """Where a reply's data came from, and when."""

    source: str = Field(description="The source that answered.")
    retrieved_at: datetime = Field(description="When the source gave the oldest part of this reply.")
    cached: bool = Field(description="Whether the whole reply came from the cache.")
    indexed: bool = Field(
        default=False, exclude_if=operator.not_, description="Whether the whole reply came from the local index."
    )
    source_version: str | None = Field(None, description="The source's release, for citing.")


class Notice(Model):
    """A warning on a successful reply."""

    code: str = Field(description="The kind of warning, for programs.")
    message: str = Field(description="The warning, for people.")
    reason: str | None = Field(None, description="Its cause, where the code has several.")


class Reply(Model):
    """The base of every successful reply."""

    success: Literal[True] = True
    provenance: Provenance
    warnings: list[Notice] = many("What was ignored, cut or could not be fetched.")

    main_list: ClassVar[str | None] = None
    """The list that the reply is about and that a cursor continues. A plain record has none."""

    @classmethod
    def item_models(cls, reply: Mapping[str, Any]) -> list[type[Model]]:
        """The models whose fields the `items` have, if those depend on what was asked."""
        return []

    def to_frame(self, rows: str | None = None) -> "pandas.DataFrame":
        """The reply as a pandas data frame, with a row for each item or interaction, or one for a plain record.

        `rows` names another list to take the rows from, such as "nodes" of a network, "variants" of a protein or
        "matches" within the items. The columns are those of the CSV, and do not depend on the data.

        The reply's warnings become Python warnings. A first page raises a `ValueError`, unless its size was given or
        it is in order of relevance, as it would pass for the whole result.
        """
        return _views().data_frame(self, rows)

    def _repr_html_(self) -> str:
        return _views().html_of(self)


class ReplyViews(Protocol):
    """Shows replies to the users of pandas and of notebooks."""

    def data_frame(self, reply: Reply, path: str | None) -> "pandas.DataFrame": ...

    def html_of(self, reply: Reply) -> str: ...


@cache
def _views() -> ReplyViews:
    """The views that the front-end provides. An entry point finds them even where only a pickled reply was loaded."""
    from importlib.metadata import entry_points

    views: ReplyViews = entry_points(group="biorelay.reply_views")["default"].load()
    return views


class Pagination(Model):
    """A page's place in the whole result."""

    cursor: str | None = Field(description="Pass as `cursor` for the next page; null on the last.")
    total_count: int | None = Field(description="Null where the source cannot tell.")
    page_size: int = Field(description="The most items that this page could hold.")

    @model_serializer
    def _with_nulls(self) -> dict[str, str | int | None]:
        return dict(self)


class Page(Reply, Generic[ItemT]):
    """A reply that is a list, or a part of one."""

    items: list[ItemT]
    pagination: Pagination

    main_list = "items"


class PlainPage(Page[Any]):
    """Any page with its items as they are sent, in plain dicts. For long lists, models take longer than all else."""

    @cached_property
    def encoded_items(self) -> bytes:
        """They are encoded once, to measure them and to send them."""
        return to_json(self.items)

    def encode(self) -> bytes:
        envelope = self.__pydantic_serializer__.to_json(self, exclude={"items"}, exclude_none=True)
        data = _EncodedPage(b'%b,"items":%b}' % (envelope.removesuffix(b"}"), self.encoded_items))
        data.page = self
        return data

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        if isinstance(json_data, _EncodedPage) and json_data.page:
            page, json_data.page = json_data.page, None
            return cast(Self, page)
        return cls.model_validate(from_json(json_data, cache_strings="keys"), **options)


class _EncodedPage(bytes):
    """A page's bytes, from which a caller in the same process takes the page itself instead of decoding a copy.

    That caller then owns the page and may change it, so any later reader decodes the bytes.
    """

    page: PlainPage | None


def single_page(count: int) -> Pagination:
    """The pagination of a reply that has one item per input."""
    return Pagination(cursor=None, total_count=count, page_size=count)


class Candidate(Model):
    """A search hit."""

    id: str = Field(description="The CURIE to look up.")
    score: float = Field(description="From the rank alone: 1.0, then 0.05 less a place, at least 0.1.")


class Match(Model, Generic[ItemT]):
    """The answer to one input of a list."""

    input: str = Field(description="The value as it was given.")
    status: MatchStatus = Field(description="Whether it names one record, several or none, or could not be looked up.")
    matches: list[ItemT] = Field(description="One if `ok`, those that fit equally if `ambiguous`.")
    note: str | None = Field(None, description="How the input led here, or why it led nowhere.")
    error_code: str | None = Field(None, description="With `error`, the failure's code if it is known.")
    reason: str | None = Field(None, description="For programs: the failure's reason, or what the note explains.")


class Picture(Reply):
    """A reply that is an image file."""

    media_type: str = Field(description="The file's type, such as `image/png`.")
    data: str = Field(description="The file's bytes in Base64.")
