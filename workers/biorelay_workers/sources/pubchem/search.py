"""Searching by name and by structure."""

from collections.abc import Iterable
from itertools import islice

from biorelay_contracts.chemistry import as_inchikey
from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.errors import UnresolvedEntityError, excerpt
from biorelay_contracts.replies import rank_score
from biorelay_contracts.requests import PagedRequest
from biorelay_contracts.sources.pubchem import (
    CompoundCandidate,
    CompoundPage,
    NameMatch,
    SearchCompounds,
    SearchStructures,
    StructureMatch,
)
from biorelay_workers.kit import Call
from biorelay_workers.sources.pubchem import notation
from biorelay_workers.sources.pubchem.hits import (
    INCHIKEYS,
    MAX_HITS,
    SEARCHES,
    SUGGESTIONS,
    Search,
    can_suggest_for,
)
from biorelay_workers.sources.pubchem.records import PROPERTIES

MAX_NAME_CHARACTERS = 300
"""A peptide's name can fill kilobytes, and a page of its analogues would then fill a model's context."""

Hits = dict[int, NameMatch | StructureMatch]
"""How each CID was found, best first."""


async def search_compounds(request: SearchCompounds, call: Call) -> CompoundPage:
    query = request.query
    exact = await _cids(Search("name", query), call)
    hits = _ranked({}, exact, "exact")
    if request.broad or not exact:
        hits = _ranked(hits, await _cids(Search("name", query, "word"), call), "word")
    if hits and not exact:
        call.warn("loose_match", f"No compound is named {excerpt(query)!r}; these have it within a name.")
    if not hits and can_suggest_for(query):
        hits = await _other_spellings(query, call)
    return await _page(hits, request, call, slim=request.slim)


async def search_structures(request: SearchStructures, call: Call) -> CompoundPage:
    if inchikey := as_inchikey(request.structure):
        hits = await _by_inchikey(inchikey, request, call)
    else:
        hits = await _by_structure(_read_structure(request, call), request, call)
    return await _page(hits, request, call)


def _ranked(better: Hits, cids: Iterable[int], how: NameMatch | StructureMatch) -> Hits:
    return better | {cid: how for cid in cids if cid not in better}


async def _cids(search: Search, call: Call) -> list[int]:
    return await call.fetch(SEARCHES, search) or []


async def _other_spellings(query: str, call: Call) -> Hits:
    await call.resolve(suggested := SUGGESTIONS.of(query))
    names = call.optional(suggested, "spelling suggestions") or []
    searches = await call.fetch_each(SEARCHES, (Search("name", name) for name in names))
    found = {
        search.text: cids
        for search, wanted in searches.items()
        if (cids := call.optional(wanted, f"the suggestion {excerpt(search.text)!r}"))
    }
    if found:
        spellings = ", ".join(repr(excerpt(name)) for name in found)
        call.warn("suggestion", f"Nothing matches {excerpt(query)!r}; these are hits for {spellings}.")
    return _ranked({}, (cid for cids in found.values() for cid in cids), "suggestion")


def _read_structure(request: SearchStructures, call: Call) -> Search:
    text = request.structure
    # PubChem would read whatever follows a space as the structure's title.
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise _unfit(text, "a SMILES, InChI, InChIKey or formula", "For a name, call search_compounds.")
    if request.match == "formula":
        if not notation.looks_like_formula(text):
            raise _not_a_formula(text)
        return Search("formula", text)
    if inchi := notation.as_inchi(text):
        return Search("inchi", inchi)
    if request.match == "identity" and notation.can_only_be_a_formula(text):
        call.warn("loose_match", f"{excerpt(text)!r} was read as a formula, which isomers share.")
        return Search("formula", text)
    return Search("smiles", text)


async def _by_inchikey(inchikey: str, request: SearchStructures, call: Call) -> Hits:
    if request.match == "formula":
        raise _not_a_formula(request.structure)
    cids = await call.fetch(INCHIKEYS, inchikey) or []
    identical = _ranked({}, cids, "identity")
    if request.match == "identity":
        return identical
    if not cids:
        raise _unfit(inchikey, "an InChIKey that PubChem knows", "Pass the SMILES or InChI instead.")
    related = await _cids(_widened(Search("cid", str(cids[0])), request), call)
    return _ranked(identical, related, request.match)


async def _by_structure(search: Search, request: SearchStructures, call: Call) -> Hits:
    if search.notation == "formula":
        return _ranked({}, await _cids(search, call), "formula")
    if request.match == "identity":
        return _ranked({}, await _cids(search, call), "identity")
    identical, related = SEARCHES.of(search), SEARCHES.of(_widened(search, request))
    await call.resolve(related, identical)
    # A fragment can be a good query without being a molecule.
    exact = None if isinstance(identical.error, UnresolvedEntityError) else identical.result()
    return _ranked(_ranked({}, exact or [], "identity"), related.result() or [], request.match)


def _widened(search: Search, request: SearchStructures) -> Search:
    if request.match == "similarity":
        return search._replace(method="similarity", threshold=request.threshold)
    return search._replace(method="substructure")


def _not_a_formula(text: str) -> UnresolvedEntityError:
    return _unfit(text, "a molecular formula such as C9H8O4", "Correct it, or choose another match.")


def _unfit(text: str, expected: str, hint: str) -> UnresolvedEntityError:
    return UnresolvedEntityError(f"{excerpt(text)!r} is not {expected}.", hint, invalid_input=text)


async def _page(hits: Hits, request: PagedRequest, call: Call, *, slim: bool = False) -> CompoundPage:
    cids, pagination = request.cut_page(list(islice(hits, MAX_HITS)), request.page_size)
    if len(hits) > MAX_HITS:
        pagination.total_count = None
        call.warn("truncated", f"Only the first {MAX_HITS:,} hits are listed. Narrow the search for others.")
    properties = await call.fetch_each(PROPERTIES, cids)
    if cids and all(wanted.error for wanted in properties.values()):
        properties[cids[0]].result()  # Nobody can choose among bare ids, so the search fails.
    items = []
    for rank, cid in enumerate(cids, request.offset):
        known = call.optional(properties[cid], "the names of some hits")
        candidate = CompoundCandidate(
            id=PUBCHEM_COMPOUND.of(cid),
            score=rank_score(rank),
            name=_short_name(known.name, call) if known and known.name else None,
            molecular_formula=known.molecular_formula if known and not slim else None,
            matched_on=None if slim else hits[cid],
        )
        items.append(candidate)
    return CompoundPage(items=items, pagination=pagination, provenance=call.provenance())


def _short_name(name: str, call: Call) -> str:
    if len(name) > MAX_NAME_CHARACTERS:
        call.warn("shortened", "Names that end in … are cut short. get_compound has them whole.")
    return excerpt(name, MAX_NAME_CHARACTERS)
