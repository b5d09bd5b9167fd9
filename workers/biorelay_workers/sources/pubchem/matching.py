"""match_compounds: read what each cell of a compound table may mean, then look up every reading."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from biorelay_contracts.chemistry import as_cas, as_inchikey, is_cas
from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.errors import excerpt
from biorelay_contracts.requests import MAX_QUERY_CHARACTERS, MAX_REPLY_BYTES, MAX_STRUCTURE_CHARACTERS
from biorelay_contracts.sources.pubchem import (
    CompoundMatch,
    CompoundMatchPage,
    CompoundProperties,
    MatchCompounds,
    MatchedCompound,
    ValueKind,
)
from biorelay_workers.kit import Call, Fetch
from biorelay_workers.kit.matching import MatchResult, clean_identifier, match_page
from biorelay_workers.sources.pubchem import notation
from biorelay_workers.sources.pubchem.compounds import PROPERTIES, is_possible_cid
from biorelay_workers.sources.pubchem.search import INCHIKEYS, SEARCHES, SUGGESTIONS, Search, can_suggest_for

MAX_MATCHES_SHOWN = 10

_LABELS: dict[ValueKind, str] = {
    "cid": "CID",
    "cas": "CAS number",
    "inchikey": "InChIKey",
    "inchi": "InChI",
    "smiles": "SMILES",
    "name": "name",
}


# Reading a cell

_WHOLE_NUMBER = re.compile(r"([0-9]+)[.,]0{1,2}")
_DATE = re.compile(r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}[/.][0-9]{1,2}[/.][0-9]{4})(?:[ T][0-9:]+)?")
_OTHER_NUMBER = re.compile(r"[+-]?[0-9][0-9., ]*(?:[eE][+-]?[0-9]+)?")
# As a name, "NA" would be sodium. "Na" is.
_PLACEHOLDER = re.compile(r"NA|na|ND|(?i:#?n/a|n\.[ad]\.?|nan|none|null|unknown|tbd|#[a-z/0]+[!?])")
_SHORT_AND_PLAIN = re.compile(r"[^=#@/\\]{1,12}")


class Reading(NamedTuple):
    """One thing that a cell may mean, with its text as PubChem wants it."""

    kind: ValueKind
    text: str


class InvalidCellError(ValueError):
    """The cell cannot be an identifier. The text says why."""


def read_cell(cell: str) -> list[Reading]:
    """Every plausible reading: one, or two for a text such as `CO` that is both a name and a SMILES."""
    if len(cell) > MAX_STRUCTURE_CHARACTERS:
        raise InvalidCellError(
            f"This value has more than the {MAX_STRUCTURE_CHARACTERS:,} characters that are allowed."
        )
    text = clean_identifier(cell)
    if _PLACEHOLDER.fullmatch(text) or not any(map(str.isalnum, text)):
        raise InvalidCellError("This value is blank, or stands for a missing value.")
    if reading := _as_number(text) or _as_inchi(text):
        return [reading]
    if not notation.looks_like_smiles(text):
        return [_as_name(text)]
    smiles = Reading("smiles", text)
    return [_as_name(text), smiles] if _SHORT_AND_PLAIN.fullmatch(text) else [smiles]


def _as_number(text: str) -> Reading | None:
    whole = _WHOLE_NUMBER.fullmatch(text)
    if curie := PUBCHEM_COMPOUND.repair(whole[1] if whole else text):
        return Reading("cid", PUBCHEM_COMPOUND.local(curie))
    if cas := as_cas(text):
        if not is_cas(cas):
            raise InvalidCellError("This CAS number's check digit is wrong. Look for a typing error.")
        return Reading("cas", cas)
    if _DATE.fullmatch(text):
        raise InvalidCellError("This is a date, perhaps a CAS number that a spreadsheet converted. Retype it as text.")
    if _OTHER_NUMBER.fullmatch(text):
        raise InvalidCellError("This number is not a PubChem CID, which is a whole number without separators.")
    return None


def _as_inchi(text: str) -> Reading | None:
    if inchikey := as_inchikey(text):
        return Reading("inchikey", inchikey)
    inchi = notation.as_inchi(text)
    return Reading("inchi", inchi) if inchi else None


def _as_name(text: str) -> Reading:
    if len(text) > MAX_QUERY_CHARACTERS:
        raise InvalidCellError(f"This name has more than the {MAX_QUERY_CHARACTERS:,} characters that are allowed.")
    # Spellings that differ in case share a request. Only ASCII is folded, as Δ and δ mean different things.
    return Reading("name", text.encode().lower().decode())


# Matching the cells


@dataclass
class _Cell:
    """One distinct input, and what has been found for it so far."""

    text: str
    readings: list[Reading] = field(default_factory=list)
    hits: dict[int, ValueKind] = field(default_factory=dict)
    problem: MatchResult[MatchedCompound] | None = None
    """The result, as soon as it is clear that the input is invalid or could not be looked up."""

    @property
    def shown(self) -> list[int]:
        return [] if self.problem else list(self.hits)[:MAX_MATCHES_SHOWN]

    @property
    def unknown_name(self) -> str | None:
        if self.problem or self.hits:
            return None
        return next((text for kind, text in self.readings if kind == "name" and can_suggest_for(text)), None)


async def match_compounds(request: MatchCompounds, call: Call) -> CompoundMatchPage:
    cells = [_read(text) for text in dict.fromkeys(request.values)]
    await _find_cids(cells, call)
    properties = {cid: PROPERTIES.of(cid) for cell in cells for cid in cell.shown}
    spellings = {name: SUGGESTIONS.of(name) for cell in cells if (name := cell.unknown_name)}
    await call.resolve(*properties.values(), *spellings.values())
    suggested = {name: call.optional(fetch, "spelling suggestions") for name, fetch in spellings.items()}
    results = {cell.text: _result(cell, properties, suggested.get(cell.unknown_name or "") or []) for cell in cells}
    items = [results[text].to_item(CompoundMatch, text) for text in request.values]
    if sum(len(item.encode()) for item in items) > MAX_REPLY_BYTES:
        call.warn(
            "shortened", "To fit in one reply, ambiguous values list only ids. Call get_compound for their names."
        )
        items = [_ids_only(item) if item.status == "ambiguous" else item for item in items]
    return match_page(call, CompoundMatchPage, items)


def _read(text: str) -> _Cell:
    try:
        return _Cell(text, read_cell(text))
    except InvalidCellError as error:
        return _Cell(text, problem=MatchResult.invalid(str(error)))


async def _find_cids(cells: list[_Cell], call: Call) -> None:
    """Give each cell the CIDs that its readings lead to."""
    readings = dict.fromkeys(reading for cell in cells for reading in cell.readings)
    searches = {reading: _search(reading) for reading in readings if reading.kind != "cid"}
    await call.resolve(*searches.values())
    for cell in cells:
        for reading in cell.readings:
            _take_hits(cell, reading, searches.get(reading))


def _search(reading: Reading) -> Fetch[list[int]]:
    match reading.kind:
        case "inchikey":
            return INCHIKEYS.of(reading.text)
        case "smiles" | "inchi" as structure:
            return SEARCHES.of(Search(structure, reading.text))
        case _:
            return SEARCHES.of(Search("name", reading.text))


def _take_hits(cell: _Cell, reading: Reading, search: Fetch[list[int]] | None) -> None:
    if search is None:
        cell.hits = dict.fromkeys(filter(is_possible_cid, [int(reading.text)]), "cid")
    elif search.error is None:
        cell.hits |= {cid: reading.kind for cid in search.value or [] if cid not in cell.hits}
    else:
        result: MatchResult[MatchedCompound] = MatchResult.from_error(search.error)
        # That PubChem rejects one of two readings leaves the other.
        if result.status == "error" or len(cell.readings) == 1:
            cell.problem = result


def _result(
    cell: _Cell, properties: Mapping[int, Fetch[CompoundProperties]], spellings: list[str]
) -> MatchResult[MatchedCompound]:
    """The result for a cell whose lookups are all resolved."""
    if cell.problem:
        return cell.problem
    if error := next(filter(None, (properties[cid].error for cid in cell.shown)), None):
        return MatchResult.failed(error)
    matches = [_matched(cid, cell.hits[cid], properties[cid].value) for cid in cell.shown]
    if len(cell.hits) > 1:
        return MatchResult.found(matches, _ambiguous_note(cell))
    if not any(properties[cid].value for cid in cell.shown):
        return MatchResult.not_found(_not_found_note(cell, spellings))
    note = f"This was read as a {_labels(cell.hits.values())}." if len(cell.readings) > 1 else None
    return MatchResult.found(matches, note)


def _matched(cid: int, kind: ValueKind, known: CompoundProperties | None) -> MatchedCompound:
    return MatchedCompound(
        id=PUBCHEM_COMPOUND.of(cid),
        name=known.name if known else None,
        molecular_formula=known.molecular_formula if known else None,
        matched_on=kind,
    )


def _ids_only(item: CompoundMatch) -> CompoundMatch:
    matches = [MatchedCompound(id=match.id, matched_on=match.matched_on) for match in item.matches]
    return item.model_copy(update={"matches": matches})


def _ambiguous_note(cell: _Cell) -> str:
    cut = f"; the first {MAX_MATCHES_SHOWN} are listed" if len(cell.hits) > MAX_MATCHES_SHOWN else ""
    return f"{len(cell.hits):,} compounds have this {_labels(cell.hits.values())}{cut}."


def _not_found_note(cell: _Cell, spellings: list[str]) -> str:
    guess = f" Did you mean {' or '.join(repr(excerpt(name, 80)) for name in spellings)}?" if spellings else ""
    return f"PubChem has no compound with this {_labels(kind for kind, _ in cell.readings)}.{guess}"


def _labels(kinds: Iterable[ValueKind]) -> str:
    return " or ".join(_LABELS[kind] for kind in dict.fromkeys(kinds))
