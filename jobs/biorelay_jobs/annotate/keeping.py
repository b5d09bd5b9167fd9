"""What stays of a row's earlier cells when its result is refreshed."""

from collections.abc import Mapping

from biorelay_contracts.wording import sentences
from biorelay_jobs.annotate.job import Row
from biorelay_jobs.annotate.plan import Plan
from biorelay_jobs.tables import CellValue
from biorelay_jobs.tables.added import Unchanged

Cells = Mapping[str, Unchanged]
"""A row's earlier cells, by field."""

_BY_HAND = "The id was filled in by hand, and is not checked."
_KEPT = "The lookup failed this time, so these cells are an earlier run's."
_KEPT_UNCHECKED = "so this is an earlier run's result"
"""From the note of release 0.2.0, which also kept the result of a value that had been edited."""


def has_result(earlier: Cells) -> bool:
    return bool(earlier.get("id")) or earlier.get("status") in ("ambiguous", "not_found", "invalid")


def with_users_id(row: Row, earlier: Cells, plan: Plan, *, may_be_edited: bool) -> list[CellValue] | None:
    """The cells that keep an id which the user filled in or corrected, or None if the row has none.

    The status stays the verdict on the value, and a value that leads to another record is `ambiguous`.
    """
    if earlier.get("id", "").strip() in ("", row.id):
        return None
    is_corrected = may_be_edited and _describes_match(row, earlier, plan)
    if not (is_corrected or _is_filled_in(row, earlier, plan)):
        return None
    if row.id:
        verdict = {"status": "ambiguous", "note": sentences(_BY_HAND, f"The value itself leads to {row.id}.")}
    else:
        verdict = {"status": row.status, "note": sentences(_BY_HAND, row.note)}
    # After a correction, the other cells still describe the record that the user rejected.
    kept = {"id": earlier["id"]} if is_corrected else earlier
    return [verdict.get(name, kept.get(name)) for name in plan.all_fields]


def _is_filled_in(row: Row, earlier: Cells, plan: Plan) -> bool:
    """Whether the id stands where no run writes one: a run gives an id only to a match, and with its fields."""
    status, note = earlier.get("status", "ok"), earlier.get("note", "")
    if status not in ("ok", "error") or _BY_HAND in note:
        return True
    if status == "ok" and row.status not in ("ok", "error") and note == row.note:
        return True  # The user changed the status too.
    described = [earlier[name] for name in plan.kind.default_fields if name in earlier]
    return bool(described) and not any(described)


def _describes_match(row: Row, earlier: Cells, plan: Plan) -> bool:
    """Whether the earlier cells name the record that was just matched. Then it is not the value that was edited."""
    cells = dict(zip(plan.all_fields, row, strict=True))
    return bool(cells["name"]) and all(earlier.get(name) == cells.get(name) for name in ("name", "organism"))


def in_place_of_failure(row: Row, earlier: Cells, plan: Plan) -> list[CellValue] | None:
    """The cells that keep an unedited earlier result although its lookup failed, or None if it no longer holds."""
    note = earlier.get("note", "")
    is_another_record = row.id is not None and row.id != earlier.get("id")
    if not has_result(earlier) or is_another_record or _KEPT_UNCHECKED in note:
        return None
    kept: dict[str, CellValue] = {**earlier, "note": sentences(note.removesuffix(_KEPT).strip(), _KEPT)}
    # In a row that is `ok`, a blank would say that the source has no value.
    if earlier.get("id") and not set(plan.all_fields).issubset(earlier):
        kept["status"] = "error"
    return [kept.get(name) for name in plan.all_fields]
