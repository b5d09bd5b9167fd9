"""Ranked lists, too long to fetch whole: search hits and activities. They come in blocks that pages share."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple

from pydantic import BaseModel

from biorelay_contracts.errors import AmbiguousQueryError, excerpt
from biorelay_contracts.sources.chembl import Activity, DrugSummary
from biorelay_workers.kit import DAY, Call, Fetch, HttpRequest, HttpResponse, Lookup, ParseResult
from biorelay_workers.sources.chembl.api import (
    LIFETIME,
    ROOT,
    ItemT,
    Row,
    ignored_filter,
    number,
    read_page,
    to_curie,
)
from biorelay_workers.sources.chembl.tables import read_summary

SEARCH_BLOCK = 100
ACTIVITY_BLOCK = 500

_LONGEST_COMMENT = 120
_ACTIVITY_FIELDS = (
    "activity_id,molecule_chembl_id,parent_molecule_chembl_id,molecule_pref_name,target_chembl_id,"
    "target_pref_name,target_organism,standard_type,standard_relation,standard_value,standard_units,"
    "pchembl_value,assay_chembl_id,assay_variant_mutation,data_validity_comment,activity_comment"
)


class Block(BaseModel, Generic[ItemT]):
    items: list[ItemT]
    total: int


class Search(NamedTuple):
    text: str
    offset: int


class ActivityFilter(NamedTuple):
    parent: str | None
    targets: tuple[str, ...]
    types: tuple[str, ...]
    min_pchembl: float | None
    with_pchembl: bool
    """ChEMBL does not say where rows without a pChEMBL value sort, so the two kinds are asked for apart."""
    offset: int


async def read_window(call: Call, first: Fetch[Block[ItemT]], offset: int, size: int) -> tuple[list[ItemT], int]:
    """`size` items from `offset`, and the list's length, given the resolved block that `offset` lies in."""
    key: Any = first.key
    block = first.result()
    assert block is not None
    items = list(block.items)
    while block and block.items and key.offset + len(items) < min(offset + size, block.total):
        block = await call.fetch(first.lookup, key._replace(offset=key.offset + len(items)))
        assert block is not None
        items += block.items
    return items[offset - key.offset :][:size], block.total


def _search_request(keys: Sequence[Search]) -> HttpRequest:
    (key,) = keys
    return HttpRequest(f"{ROOT}/molecule/search.json", {"q": key.text, "limit": SEARCH_BLOCK, "offset": key.offset})


def _parse_search(response: HttpResponse, keys: Sequence[Search]) -> ParseResult[Search, Block[DrugSummary]]:
    (key,) = keys
    if response.status == 400 and response.json()["error_message"]:
        hint = "Search again with a drug's full name."
        raise AmbiguousQueryError("ChEMBL cannot interpret the query.", hint, invalid_input=key.text)
    rows, total, _ = read_page(response, "molecules")
    rows.sort(key=lambda row: _distance(row, key.text.lower()))
    return {key: Block[DrugSummary](items=list(map(read_summary, rows)), total=total)}


def _distance(row: Row, text: str) -> int:
    """0 for the molecule that the text names, 1 for one with such a synonym, 2 for the rest."""
    if text in ((row.get("pref_name") or "").lower(), row["molecule_chembl_id"].lower()):
        return 0
    synonyms = row.get("molecule_synonyms") or ()
    return 1 if any(text == (each.get("molecule_synonym") or "").lower() for each in synonyms) else 2


def _activity_request(keys: Sequence[ActivityFilter]) -> HttpRequest:
    (key,) = keys
    query: dict[str, Any] = {
        "parent_molecule_chembl_id": key.parent,
        "target_chembl_id__in": ",".join(key.targets) or None,
        "standard_type__in": ",".join(key.types),
        "pchembl_value__gte": key.min_pchembl,
        "pchembl_value__isnull": "false" if key.with_pchembl else "true",
        # Without the second order, equal values could change places between blocks.
        "order_by": ["-pchembl_value" if key.with_pchembl else "standard_value", "activity_id"],
        "only": _ACTIVITY_FIELDS,
        "limit": ACTIVITY_BLOCK,
        "offset": key.offset,
    }
    return HttpRequest(f"{ROOT}/activity.json", {name: v for name, v in query.items() if v is not None})


def _parse_activities(
    response: HttpResponse, keys: Sequence[ActivityFilter]
) -> ParseResult[ActivityFilter, Block[Activity]]:
    (key,) = keys
    rows, total, _ = read_page(response, "activities")
    if not all(_passes(row, key) for row in rows):
        raise ignored_filter()
    return {key: Block[Activity](items=sorted(map(_activity, rows), key=_weakness), total=total)}


def _passes(row: Row, key: ActivityFilter) -> bool:
    pchembl = number(row["pchembl_value"])
    return (
        key.parent in (None, row["parent_molecule_chembl_id"])
        and (not key.targets or row["target_chembl_id"] in key.targets)
        and row["standard_type"].lower() in map(str.lower, key.types)
        and (pchembl is not None) == key.with_pchembl
        and (pchembl or 0) >= (key.min_pchembl or 0)
    )


def _weakness(activity: Activity) -> tuple[bool, float]:
    if activity.pchembl is not None:
        return False, -activity.pchembl
    return activity.value is None, activity.value or 0


def _activity(row: Row) -> Activity:
    # Screens give a potency even to what they call inactive. A bare number is only a depositor's own id.
    comment = row.get("activity_comment") or ""
    return Activity(
        compound_id=to_curie(row["molecule_chembl_id"]),
        compound_name=row.get("molecule_pref_name") or None,
        target_id=to_curie(row["target_chembl_id"]),
        target_name=row.get("target_pref_name") or None,
        organism=row.get("target_organism") or None,
        type=row["standard_type"],
        relation=row["standard_relation"] or None,
        value=number(row["standard_value"]),
        units=row["standard_units"] or None,
        pchembl=number(row["pchembl_value"]),
        assay_id=row.get("assay_chembl_id") and to_curie(row["assay_chembl_id"]),
        variant=row.get("assay_variant_mutation") or None,
        validity=row.get("data_validity_comment") or None,
        comment=excerpt(comment, _LONGEST_COMMENT) if comment and not comment.isdigit() else None,
    )


SEARCH = Lookup("search", Search, Block[DrugSummary], _search_request, _parse_search, DAY, accepts=(400,))
ACTIVITIES = Lookup(
    "activities",
    ActivityFilter,
    Block[Activity],
    _activity_request,
    _parse_activities,
    LIFETIME,
    accepts=(400,),
)
