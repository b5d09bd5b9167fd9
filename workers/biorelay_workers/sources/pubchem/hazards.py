"""GHS hazard classifications, read from the tree that PUG View gives for display."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from biorelay_contracts.requests import one_line
from biorelay_contracts.sources.pubchem import (
    Classification,
    CompoundHazards,
    CompoundRequest,
    HazardStatement,
    HazardStatus,
)
from biorelay_workers.kit import DAY, Call, HttpRequest, HttpResponse, Lookup, ParseResult
from biorelay_workers.sources.pubchem.compounds import cid_in, known_compound

_HEADING = "GHS Classification"
_VERDICT_PARTS = ("GHS Hazard Statements", "Signal", "Note")
_CODE = r"(?:EU|AU)?H[0-9]{3}[A-Za-z]{0,2}"
_STATEMENT = re.compile(rf"(?P<code>{_CODE}(?: ?\+ ?{_CODE})*)(?P<marks>(?:[ *]|\([^()]*\))*):?(?P<text>.*)")
_PERCENT = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?%")
_HAZARD_CLASS = re.compile(r"\[[^\[\]]*\]$")
_NOT_CLASSIFIED = re.compile(r"not classified|reported as not meeting", re.IGNORECASE)
_GRAVEST_FIRST: tuple[HazardStatus, ...] = ("classified", "not_classified")

Node = dict[str, Any]


class Hazards(NamedTuple):
    """A compound's name and its classifications, one for each reference."""

    name: str | None
    classifications: list[Classification]


def parse_hazards(response: HttpResponse, cids: Sequence[int]) -> ParseResult[int, Hazards]:
    if response.status == 404:  # For a missing compound and a missing heading alike.
        return dict.fromkeys(cids)
    record = response.json()["Record"]
    [section] = (section for section in _sections(record) if section.get("TOCHeading") == _HEADING)
    filed: dict[int, dict[str, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for entry in section["Information"]:
        filed[int(entry["ReferenceNumber"])][entry.get("Name", "")] += entry["Value"].get("StringWithMarkup", [])
    if not any(_lines(values) for parts in filed.values() for name, values in parts.items() if name in _VERDICT_PARTS):
        raise ValueError("a GHS section that says nothing has changed its shape, and must not pass for no data")
    references = {int(reference["ReferenceNumber"]): reference for reference in record["Reference"]}
    classifications = [_classification(references[number], parts) for number, parts in filed.items()]
    return {int(record["RecordNumber"]): Hazards(record.get("RecordTitle") or None, classifications)}


def read_statement(line: str) -> HazardStatement | None:
    """The hazard statement in a line such as `H361d *** (12.5%): Suspected of ... [Warning]`, or None."""
    parts = _STATEMENT.fullmatch(line)
    if not parts:
        return None
    percent = _PERCENT.search(parts["marks"])
    return HazardStatement(
        code=parts["code"].replace(" ", ""),
        text=_HAZARD_CLASS.sub("", parts["text"]).strip() or None,
        percent=float(percent[1]) if percent else None,
    )


def _sections(node: Node) -> Iterator[Node]:
    """The sections under a node, at any depth."""
    for section in node.get("Section", []):
        yield section
        yield from _sections(section)


def _classification(reference: Node, parts: dict[str, list[Node]]) -> Classification:
    lines = {line: read_statement(line) for line in _lines(parts["GHS Hazard Statements"])}
    statements = [statement for statement in lines.values() if statement]
    notes = _lines(parts["Note"]) + [line for line, statement in lines.items() if not statement]
    signal = next(iter(_lines(parts["Signal"])), None)
    marks = (mark for value in parts["Pictogram(s)"] for mark in value.get("Markup", []))
    pictograms = [mark["Extra"] for mark in marks if mark.get("Extra")]
    return Classification(
        source=reference["SourceName"],
        subject=one_line(reference.get("Name", "")) or None,
        status="classified"
        if statements or pictograms or signal in ("Danger", "Warning")
        else _status_without_hazards(notes),
        signal=signal,
        pictograms=pictograms,
        hazard_statements=statements,
        notes=notes,
        url=reference.get("URL") or None,
    )


def _status_without_hazards(notes: Sequence[str]) -> HazardStatus:
    """The status of a reference that names no hazard. It clears the compound only if it says so."""
    return "not_classified" if any(map(_NOT_CLASSIFIED.match, notes)) else "no_data"


def _lines(values: Sequence[Node]) -> list[str]:
    return [line for value in values if (line := one_line(value.get("String", "")))]


HAZARDS = Lookup(
    name="hazards",
    key=int,
    value=Hazards,
    request=lambda cids: HttpRequest(f"/rest/pug_view/data/compound/{cids[0]}/JSON", {"heading": _HEADING}),
    parse=parse_hazards,
    lifetime=7 * DAY,
    accepts=(404,),
)


async def get_compound_hazards(request: CompoundRequest, call: Call) -> CompoundHazards:
    cid = cid_in(request)
    hazards = await call.fetch(HAZARDS, cid) or Hazards((await known_compound(cid, call)).name, [])
    statuses = {classification.status for classification in hazards.classifications}
    status: HazardStatus = next((each for each in _GRAVEST_FIRST if each in statuses), "no_data")
    if status == "no_data":
        call.warn(
            "no_data",
            "PubChem has no GHS classification for this compound. That does not mean that it is harmless: "
            "consult the supplier's safety data sheet.",
        )
    return CompoundHazards(
        id=request.pubchem_id,
        name=hazards.name,
        status=status,
        classifications=hazards.classifications,
        provenance=call.provenance(),
    )
