"""The cells of a result's fields, taken from the records that hold them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from biorelay_contracts.page_urls import page_url
from biorelay_contracts.replies import Json, Reply
from biorelay_contracts.wording import sentences
from biorelay_jobs.steps import Answer, MatchStep
from biorelay_jobs.tables import CellValue
from biorelay_jobs.tables.cells import LIST_SEPARATOR

if TYPE_CHECKING:
    from biorelay_contracts.sources.pubchem import Classification, CompoundHazards

HAZARD_FIELDS = (
    "hazard_status",
    "hazard_signal",
    "hazard_codes",
    "hazard_pictograms",
    "hazard_statements",
    "hazard_source",
    "hazard_subject",
    "hazard_source_codes",
    "hazard_other_references",
)
HAZARD_PROSE_FIELDS = ("hazard_statements", "hazard_source", "hazard_subject", "hazard_other_references")
ORTHOLOG_FIELDS = ("ortholog_id", "ortholog_symbol", "ortholog_type")

_UNKNOWN = "unknown: see the note"


def flatten_match(match: Json, *, with_url: bool = False) -> Json:
    """Turn a match into its cells, in place, and return it. All but two of its fields are single values already."""
    if with_url:
        match["url"] = page_url(match["id"])
    match.pop("cross_references", None)  # The columns take these from the record, which has them all.
    if "indexed_fields" in match:
        match |= {name: _cell(values) for name, values in match.pop("indexed_fields").items()}
    return match


def record_cells(names: Iterable[str], record: Reply) -> dict[str, CellValue]:
    """A cell for each name, which is one of the record's fields or a key of its cross-references."""
    known = getattr(record, "cross_references", {}) | vars(record)
    return {name: _cell(known.get(name)) for name in names}


def _cell(value: CellValue | list[str]) -> CellValue:
    return (LIST_SEPARATOR.join(value) or None) if isinstance(value, list) else value


class OrthologStep(MatchStep):
    """From genes' CURIEs to their orthologs. A gene with none or several is still that gene, so the answer is `ok`."""

    def _answer(self, item: Json) -> Answer:
        answer = super()._answer(item)
        if answer.status == "error":
            return answer
        return replace(answer, status="ok", matches=(), fields=ortholog_cells(item["matches"]))


class MechanismStep(MatchStep):
    """From CURIEs to the names of all their drugs or targets, in the one field that the step is there for."""

    def _answer(self, item: Json) -> Answer:
        answer = super()._answer(item)
        if answer.status == "error":
            return answer
        [field] = self.fields
        names = dict.fromkeys(match.get("name") or match["id"] for match in item["matches"])
        cell = _UNKNOWN if answer.status == "ambiguous" else LIST_SEPARATOR.join(names)
        note = answer.note if answer.status == "ok" else sentences(f"No {field} could be looked up.", answer.note)
        return replace(answer, status="ok", matches=(), note=note, fields={field: cell or None})


def ortholog_cells(orthologs: Sequence[Json]) -> dict[str, CellValue]:
    """Lists of equal length, in which each ortholog has the same place."""
    columns = zip(*((each["id"], each.get("symbol", ""), each["type"]) for each in orthologs), strict=True)
    return {name: LIST_SEPARATOR.join(cells) for name, cells in zip(ORTHOLOG_FIELDS, columns, strict=False)}


def hazard_cells(hazards: "CompoundHazards") -> dict[str, CellValue]:
    """All that any GHS reference names, and then the references apart: the most severe one, and the others.

    References disagree and may concern a solution or a salt. Whoever reads only the codes must not miss a hazard.
    """
    if not hazards.classifications:
        return {"hazard_status": hazards.status}
    references = sorted(hazards.classifications, key=_severity, reverse=True)
    most_severe, *others = references
    statements = _statements(references)
    pictograms = dict.fromkeys(name for reference in references for name in reference.pictograms)
    cells = {
        "hazard_status": hazards.status,
        "hazard_signal": most_severe.signal,
        "hazard_codes": LIST_SEPARATOR.join(statements),
        "hazard_pictograms": LIST_SEPARATOR.join(pictograms),
        "hazard_statements": LIST_SEPARATOR.join(statements.values()),
        "hazard_source": most_severe.source,
        "hazard_subject": most_severe.subject,
        "hazard_source_codes": LIST_SEPARATOR.join(_hazard_codes(most_severe)),
        "hazard_other_references": " | ".join(dict.fromkeys(map(_in_brief, others))),
    }
    return {name: cell or None for name, cell in cells.items()}


def _statements(references: Iterable["Classification"]) -> dict[str, str]:
    """Each hazard that any of the references names, in words, in the order of the codes."""
    texts: dict[str, str | None] = {}
    for statement in (each for reference in references for each in reference.hazard_statements):
        texts[statement.code] = texts.get(statement.code) or statement.text
    return {code: f"{code}: {texts[code]}" if texts[code] else code for code in sorted(texts)}


def _severity(reference: "Classification") -> tuple[bool, ...]:
    """A sort key. Equally severe references stay in PubChem's order."""
    status, signal = reference.status, reference.signal
    return signal == "Danger", signal == "Warning", status == "classified", status == "not_classified"


def _hazard_codes(reference: "Classification") -> list[str]:
    return list(dict.fromkeys(statement.code for statement in reference.hazard_statements))


def _in_brief(reference: "Classification") -> str:
    subject = f" ({reference.subject})" if reference.subject else ""
    finding = " ".join(filter(None, [reference.signal, *_hazard_codes(reference)])) or reference.status
    return f"{reference.source}{subject}: {finding}"
