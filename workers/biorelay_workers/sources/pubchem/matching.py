"""match_compounds: read what each cell of a compound table may mean, then look up every reading."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.errors import Reason, excerpt
from biorelay_contracts.sources.pubchem import (
    CompoundMatch,
    CompoundMatchPage,
    CompoundProperties,
    MatchCompounds,
    MatchedCompound,
    ValueKind,
)
from biorelay_contracts.wording import did_you_mean, sentences
from biorelay_workers.kit import Call, Fetch, MatchResult, match_page
from biorelay_workers.names.cells import clean_identifier
from biorelay_workers.names.chemistry import doubt_about_number
from biorelay_workers.names.numbers import compound_numbers
from biorelay_workers.sources.pubchem.brackets import BracketedName
from biorelay_workers.sources.pubchem.cells import InvalidCellError, Reading, read_cell
from biorelay_workers.sources.pubchem.compounds import PROPERTIES, is_possible_cid
from biorelay_workers.sources.pubchem.exchange import LONG_LIST, CidFinder
from biorelay_workers.sources.pubchem.search import INCHIKEYS, SUGGESTIONS, Search, can_suggest_for

MAX_MATCHES_SHOWN = 10
SUGGESTED_IN_A_LONG_LIST = 3
"""Unknown names that get spelling suggestions. Each costs a request, which a long list has to avoid."""

_LABELS: dict[ValueKind, str] = {
    "cid": "CID",
    "cas": "CAS number",
    "inchikey": "InChIKey",
    "inchi": "InChI",
    "smiles": "SMILES",
    "name": "name",
}


@dataclass
class _Cell:
    """One distinct input, and what has been found for it so far."""

    text: str
    readings: list[Reading] = field(default_factory=list)
    hits: dict[int, ValueKind] = field(default_factory=dict)
    problem: MatchResult[MatchedCompound] | None = None
    """The result, as soon as it is clear that the input is invalid or could not be looked up."""
    parts_note: str | None = None
    """What the parts of a name led to, if the whole is unknown."""

    @property
    def shown(self) -> list[int]:
        return [] if self.problem else list(self.hits)[:MAX_MATCHES_SHOWN]

    @property
    def unknown_name(self) -> str | None:
        if self.problem or self.hits or self.parts_note:
            return None
        return next((each.text for each in self.readings if each.kind == "name" and can_suggest_for(each.text)), None)

    @property
    def parts(self) -> BracketedName | None:
        """The parts of its name, for as long as they may be needed."""
        return None if self.problem or self.hits else self.readings[0].parts


async def match_compounds(request: MatchCompounds, call: Call) -> CompoundMatchPage:
    may_be_cas = (request.numbers or compound_numbers(request.values)) == "doubtful"
    texts = dict.fromkeys(request.values)
    cells = [_read_structure(text) if request.structures_only else _read(text, may_be_cas) for text in texts]
    await _find_cids(cells, call)
    properties = {cid: PROPERTIES.of(cid) for cell in cells for cid in cell.shown}
    spellings = {name: SUGGESTIONS.of(name) for name in _names_to_suggest_for(cells)}
    await call.resolve(*properties.values(), *spellings.values())
    suggested = {name: call.optional(fetch, "spelling suggestions") for name, fetch in spellings.items()}
    results = {cell.text: _result(cell, properties, suggested.get(cell.unknown_name or "") or []) for cell in cells}
    items = [results[text].to_item(CompoundMatch, text) for text in request.values]
    return match_page(call, CompoundMatchPage, items)


def _read(text: str, may_be_cas: bool) -> _Cell:
    if may_be_cas and (doubt := doubt_about_number(clean_identifier(text))):
        return _Cell(text, problem=MatchResult("ambiguous", note=doubt, reason=Reason.BARE_NUMBER))
    try:
        return _Cell(text, read_cell(text))
    except InvalidCellError as error:
        return _Cell(text, problem=MatchResult.invalid(str(error)))


def _read_structure(text: str) -> _Cell:
    cell = _read(text, may_be_cas=False)
    cell.readings = [reading for reading in cell.readings if reading.kind in ("smiles", "inchi")]
    if not (cell.readings or cell.problem):
        cell.problem = MatchResult.invalid("This is not a SMILES, which the column is meant to hold.")
    return cell


async def _find_cids(cells: list[_Cell], call: Call) -> None:
    """Give each cell the CIDs that its readings lead to."""
    readings = dict.fromkeys(reading for cell in cells for reading in cell.readings)
    exact = {reading: _exact_search(reading) for reading in readings if reading.kind not in ("cid", "inchikey")}
    finder = CidFinder(call)
    await finder.submit(dict.fromkeys([*exact.values(), *_searches_for_parts(cells)]))
    searches = {reading: finder.of(search) for reading, search in exact.items()}
    searches |= {reading: INCHIKEYS.of(reading.text) for reading in readings if reading.kind == "inchikey"}
    await finder.resolve(searches.values())
    for cell in cells:
        for reading in cell.readings:
            _take_hits(cell, reading, searches.get(reading))
    part_searches = {search.text: finder.of(search) for search in _searches_for_parts(cells)}
    await finder.resolve(part_searches.values())
    for cell in cells:
        if cell.parts:
            _take_parts(cell, cell.parts, part_searches)


def _searches_for_parts(cells: list[_Cell]) -> list[Search]:
    return [Search("name", name) for cell in cells if cell.parts for name in cell.parts.queries]


def _names_to_suggest_for(cells: list[_Cell]) -> list[str]:
    names = list(dict.fromkeys(name for cell in cells if (name := cell.unknown_name)))
    return names if len(cells) < LONG_LIST else names[:SUGGESTED_IN_A_LONG_LIST]


def _exact_search(reading: Reading) -> Search:
    if reading.kind in ("smiles", "inchi"):
        return Search(reading.kind, reading.text)
    return Search("name", reading.text)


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


def _take_parts(cell: _Cell, parts: BracketedName, searches: Mapping[str, Fetch[list[int]]]) -> None:
    for error in filter(None, (searches[name].error for name in parts.queries)):
        # A part that PubChem rejects is merely unknown, whereas one that went unanswered might have disagreed.
        if MatchResult.from_error(error).status == "error":
            cell.problem = MatchResult.failed(error)
            return
    if outcome := parts.outcome({name: searches[name].value or [] for name in parts.queries}):
        cell.hits, cell.parts_note = dict.fromkeys(outcome.cids, "name"), outcome.note


def _result(
    cell: _Cell, properties: Mapping[int, Fetch[CompoundProperties]], spellings: list[str]
) -> MatchResult[MatchedCompound]:
    """The result for a cell whose lookups are all resolved."""
    if cell.problem:
        return cell.problem
    if error := next(filter(None, (properties[cid].error for cid in cell.shown)), None):
        return MatchResult.failed(error)
    matches = [_matched(cid, cell.hits[cid], properties[cid].value) for cid in cell.shown]
    left_out = cell.parts_note or cell.readings[0].note
    reason = Reason.PART_OF_VALUE if left_out else None
    if len(cell.hits) > 1:
        return MatchResult.found(matches, sentences(left_out, _ambiguous_note(cell)), reason)
    if not any(properties[cid].value for cid in cell.shown):
        return MatchResult.not_found(sentences(_not_found_note(cell, spellings), cell.parts_note))
    if cell.readings[0].is_one_of_several:
        return MatchResult("ambiguous", matches, left_out, reason)
    read_as = f"This was read as a {_labels(cell.hits.values())}." if len(cell.readings) > 1 else None
    return MatchResult.found(matches, left_out or read_as, reason)


def _matched(cid: int, kind: ValueKind, known: CompoundProperties | None) -> MatchedCompound:
    return MatchedCompound(
        id=PUBCHEM_COMPOUND.of(cid),
        name=known.name if known else None,
        molecular_formula=known.molecular_formula if known else None,
        matched_on=kind,
    )


def _ambiguous_note(cell: _Cell) -> str:
    cut = f"; the first {MAX_MATCHES_SHOWN} are listed" if len(cell.hits) > MAX_MATCHES_SHOWN else ""
    fit = "fit" if cell.parts_note else f"have this {_labels(cell.hits.values())}"
    return f"{len(cell.hits):,} compounds {fit}{cut}."


def _not_found_note(cell: _Cell, spellings: list[str]) -> str:
    finding = f"PubChem has no compound with this {_labels(reading.kind for reading in cell.readings)}."
    return sentences(finding, did_you_mean(*(repr(excerpt(name, 80)) for name in spellings)))


def _labels(kinds: Iterable[ValueKind]) -> str:
    return " or ".join(_LABELS[kind] for kind in dict.fromkeys(kinds))
