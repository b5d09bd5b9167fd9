"""From a name or a structure to CIDs: the lookups, and the two search operations."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Literal, NamedTuple
from urllib.parse import quote

from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError, Reason, UnresolvedEntityError, excerpt
from biorelay_contracts.page_urls import page_url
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
from biorelay_workers.kit import DAY, HOUR, Call, HttpRequest, HttpResponse, Lookup, ParseResult, SourceFailure, as_list
from biorelay_workers.names import structures
from biorelay_workers.names.chemistry import as_inchikey
from biorelay_workers.sources.pubchem.brackets import split_brackets
from biorelay_workers.sources.pubchem.compounds import BATCH_SIZE, PROPERTIES, is_possible_cid, property_rows
from biorelay_workers.sources.pubchem.upstream import COMPOUND_PATH, fault_in

MAX_HITS = 5_000
"""Lookups keep one more than this, which shows that the list was cut."""

MAX_SUGGESTIONS = 3
MAX_NAME_CHARACTERS = 300
"""Longer names are cut in search hits, as a peptide's can fill kilobytes."""
SIMILARITY_SCORE = 0.5
"""The score of every similar compound. PubChem gives neither their similarity nor an order by it."""

Hits = dict[int, NameMatch | StructureMatch]
"""How each CID was found, best first."""


# Lookups


class Search(NamedTuple):
    """One search for CIDs: the input's notation, the input, and how to compare it."""

    notation: Literal["name", "smiles", "inchi", "cid", "formula"]
    text: str
    method: Literal["exact", "word", "similarity", "substructure"] = "exact"
    threshold: int | None = None


def search_request(searches: Sequence[Search]) -> HttpRequest:
    [search] = searches
    limit = {"MaxRecords": MAX_HITS + 1}
    if search.notation == "formula":
        return HttpRequest(f"{COMPOUND_PATH}/fastformula/{quote(search.text, safe='')}/cids/JSON", limit)
    ways: dict[str, tuple[str, dict[str, str | int]]] = {
        "exact": ("", {}),
        "word": ("", {"name_type": "word"}),
        "similarity": ("/fastsimilarity_2d", {"Threshold": search.threshold or 0, **limit}),
        "substructure": ("/fastsubstructure", {**limit}),
    }
    engine, options = ways[search.method]
    path = f"{COMPOUND_PATH}{engine}/{search.notation}"
    if search.notation == "cid":  # Structure searches are known to take a CID only in the path.
        return HttpRequest(f"{path}/{search.text}/cids/JSON", options)
    return HttpRequest(f"{path}/cids/JSON", options, form={search.notation: search.text})


def parse_cids(response: HttpResponse, searches: Sequence[Search]) -> ParseResult[Search, list[int]]:
    [search] = searches
    if response.status == 500:
        return {search: _rejected_search(search, response)}
    if fault := fault_in(response):
        return {search: None if fault.kind == "NotFound" else _rejection(search, fault.message)}
    cids = response.json()["IdentifierList"]["CID"]
    if not isinstance(cids, list) or not all(isinstance(cid, int) for cid in cids):
        raise TypeError("not a list of CIDs")
    return {search: usable_cids(cids)}


def usable_cids(cids: Iterable[int]) -> list[int] | None:
    """A search's hits as they are cached. A valid structure that PubChem lacks is answered with CID 0."""
    return list(dict.fromkeys(filter(is_possible_cid, cids)))[: MAX_HITS + 1] or None


def parse_inchikeys(response: HttpResponse, inchikeys: Sequence[str]) -> ParseResult[str, list[int]]:
    found: dict[str, list[int]] = {inchikey: [] for inchikey in inchikeys}
    for row in property_rows(response) if response.status == 200 else ():
        if (cid := int(row["CID"])) and cid not in (cids := found.setdefault(row["InChIKey"], [])):
            cids.append(cid)
    return {inchikey: found[inchikey] or None for inchikey in inchikeys}


def can_suggest_for(text: str) -> bool:
    """Whether autocomplete takes the text. It needs three characters, and its URL cannot hold a slash."""
    return 3 <= len(text) <= 200 and not {"/", "\\"} & set(text)


def parse_suggestions(response: HttpResponse, texts: Sequence[str]) -> ParseResult[str, list[str]]:
    reply = response.json()
    if reply["status"]["code"] != 0:
        raise SourceFailure("could not look for other spellings", Reason.SERVER_ERROR)
    terms = as_list(reply["dictionary_terms"]["compound"]) if reply.get("total") else []
    return {texts[0]: [term.strip() for term in terms[:MAX_SUGGESTIONS]]}


def _rejected_search(search: Search, response: HttpResponse) -> BiorelayError:
    """The error for a 500 with which a `fast…` search meets a malformed input. Raises for any other 500."""
    is_fast = search.notation == "formula" or search.method in ("similarity", "substructure")
    if is_fast and fault_in(response) and "Search status indicates failure" in response.opening():
        return _rejection(search, "it cannot search with it")
    raise SourceFailure("failed with an error of its own (HTTP status 500)")


def _rejection(search: Search, reason: str) -> BiorelayError:
    """The error for an input that PubChem calls malformed."""
    if search.notation == "name":
        return AmbiguousQueryError(
            f"PubChem cannot interpret the name ({reason}).",
            "Search again with a plain name, or call search_structures for a structure.",
            invalid_input=search.text,
        )
    return UnresolvedEntityError(
        f"PubChem rejects the structure ({reason}).",
        "Look for typing errors and wildcard atoms. "
        "For a formula, pass match=formula. For a name, call search_compounds.",
        invalid_input=search.text,
    )


SEARCHES = Lookup(
    name="searches",
    key=Search,
    value=list[int],
    request=search_request,
    parse=parse_cids,
    lifetime=7 * DAY,
    # A name costs a whole request, and many unknown ones can get an address blocked.
    not_found_lifetime=6 * HOUR,
    accepts=(400, 404, 500),
)
# A list of CIDs would not say which key led to which, so the keys are asked back as a property.
INCHIKEYS = Lookup(
    name="inchikeys",
    key=str,
    value=list[int],
    request=lambda inchikeys: HttpRequest(
        f"{COMPOUND_PATH}/inchikey/property/InChIKey/JSON", form={"inchikey": ",".join(inchikeys)}
    ),
    parse=parse_inchikeys,
    lifetime=7 * DAY,
    batch_size=BATCH_SIZE,
    accepts=(404,),
)
SUGGESTIONS = Lookup(
    name="suggestions",
    key=str,
    value=list[str],
    request=lambda texts: HttpRequest(
        f"/rest/autocomplete/compound/{quote(texts[0], safe='')}/json", {"limit": MAX_SUGGESTIONS}
    ),
    parse=parse_suggestions,
    lifetime=DAY,
)


# Operations


async def search_compounds(request: SearchCompounds, call: Call) -> CompoundPage:
    query = request.query
    exact = await _cids(Search("name", query), call) or await _by_parts(query, call)
    hits = _with_hits({}, exact, "exact")
    if request.broad or not exact:
        await call.resolve(words := SEARCHES.of(Search("name", query, "word")))
        found = call.optional(words, "the word matches that follow the exact ones") if exact else words.result()
        hits = _with_hits(hits, found or [], "word")
    if hits and not exact:
        call.warn("loose_match", f"No compound is named exactly {excerpt(query)!r}. These have it within a name.")
    if not hits and can_suggest_for(query):
        hits = await _other_spellings(query, call)
    return await _page(hits, request, call, slim=request.slim)


async def search_structures(request: SearchStructures, call: Call) -> CompoundPage:
    if inchikey := as_inchikey(request.structure):
        hits = await _by_inchikey(inchikey, request, call)
    else:
        hits = await _by_structure(_read_structure(request, call), request, call)
    if "similarity" in hits.values():
        call.warn("unranked", "Similar compounds all reach the threshold, but are not in order of similarity.")
    return await _page(hits, request, call)


def _with_hits(better: Hits, cids: Iterable[int], how: NameMatch | StructureMatch) -> Hits:
    """The better hits, followed by those of the CIDs that are new."""
    return better | {cid: how for cid in cids if cid not in better}


async def _cids(search: Search, call: Call) -> list[int]:
    return await call.fetch(SEARCHES, search) or []


async def _by_parts(query: str, call: Call) -> list[int]:
    """The CIDs of a vendor's `Name (code)`, which PubChem does not know as a whole."""
    if not (parts := split_brackets(query)):
        return []
    searches = await call.fetch_each(SEARCHES, (Search("name", name) for name in parts.queries))
    hits = {
        search.text: [] if isinstance(fetch.error, AmbiguousQueryError) else fetch.result() or []
        for search, fetch in searches.items()
    }
    if not (outcome := parts.outcome(hits)):
        return []
    call.warn("part_of_value", f"No compound has this whole name. {outcome.note}")
    return outcome.cids


async def _other_spellings(query: str, call: Call) -> Hits:
    """The hits for the names that PubChem suggests in place of the query."""
    await call.resolve(suggested := SUGGESTIONS.of(query))
    names = call.optional(suggested, "spelling suggestions") or []
    searches = await call.fetch_each(SEARCHES, (Search("name", name) for name in names))
    found = {
        search.text: cids
        for search, fetch in searches.items()
        if (cids := call.optional(fetch, f"the suggestion {excerpt(search.text)!r}"))
    }
    if found:
        spellings = ", ".join(repr(excerpt(name)) for name in found)
        call.warn("suggestion", f"Nothing matches {excerpt(query)!r}; these are hits for {spellings}.")
    return _with_hits({}, (cid for cids in found.values() for cid in cids), "suggestion")


def _read_structure(request: SearchStructures, call: Call) -> Search:
    """The exact search for the request's structure, in the notation that it seems to have."""
    text = request.structure
    if extended := structures.as_extended_smiles(text):
        if not extended.is_one_molecule:
            raise _wrong_structure(text, "one molecule", "For a polymer or a family, call search_compounds.")
        call.warn("part_of_value", extended.note)
        text = extended.smiles
    # PubChem would read whatever follows a space as the structure's title.
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise _wrong_structure(text, "a SMILES, InChI, InChIKey or formula", "For a name, call search_compounds.")
    if request.match == "formula":
        if not structures.looks_like_formula(text):
            raise _not_a_formula(text)
        return Search("formula", text)
    if inchi := structures.as_inchi(text):
        return Search("inchi", inchi)
    if request.match == "identity" and structures.can_only_be_a_formula(text):
        call.warn("loose_match", f"{excerpt(text)!r} was read as a formula, so the hits include its isomers.")
        return Search("formula", text)
    return Search("smiles", text)


async def _by_inchikey(inchikey: str, request: SearchStructures, call: Call) -> Hits:
    if request.match == "formula":
        raise _not_a_formula(request.structure)
    cids = await call.fetch(INCHIKEYS, inchikey) or []
    identical = _with_hits({}, cids, "identity")
    if request.match == "identity":
        return identical
    if not cids:
        raise _wrong_structure(inchikey, "an InChIKey that PubChem knows", "Pass the SMILES or InChI instead.")
    related = await _cids(_related_search(Search("cid", str(cids[0])), request), call)
    return _with_hits(identical, related, request.match)


async def _by_structure(search: Search, request: SearchStructures, call: Call) -> Hits:
    if search.notation == "formula":
        return _with_hits({}, await _cids(search, call), "formula")
    if request.match == "identity":
        return _with_hits({}, await _cids(search, call), "identity")
    identical, related = SEARCHES.of(search), SEARCHES.of(_related_search(search, request))
    await call.resolve(related, identical)
    # A fragment can be a good query without being a molecule.
    exact = None if isinstance(identical.error, UnresolvedEntityError) else identical.result()
    return _with_hits(_with_hits({}, exact or [], "identity"), related.result() or [], request.match)


def _related_search(search: Search, request: SearchStructures) -> Search:
    """The similarity or substructure search that the request asks for."""
    if request.match == "similarity":
        return search._replace(method="similarity", threshold=request.threshold)
    return search._replace(method="substructure")


def _not_a_formula(text: str) -> UnresolvedEntityError:
    return _wrong_structure(
        text, "a molecular formula such as C9H8O4", "Correct it, or choose another kind of `match`."
    )


def _wrong_structure(text: str, expected: str, hint: str) -> UnresolvedEntityError:
    return UnresolvedEntityError(f"{excerpt(text)!r} is not {expected}.", hint, invalid_input=text)


async def _page(hits: Hits, request: PagedRequest, call: Call, *, slim: bool = False) -> CompoundPage:
    """The request's page of the hits, with their names."""
    cids, pagination = request.cut_page(list(islice(hits, MAX_HITS)), request.page_size)
    if len(hits) > MAX_HITS:
        pagination.total_count = None
        message = f"Only the first {MAX_HITS:,} hits are listed. Narrow the search to see others."
        call.warn("truncated", message, Reason.UNLISTED)
    properties = await call.fetch_each(PROPERTIES, cids)
    if cids and all(fetch.error for fetch in properties.values()):
        properties[cids[0]].result()  # Nobody can choose among bare ids, so the search fails.
    items = []
    for rank, cid in enumerate(cids, request.offset):
        known = call.optional(properties[cid], "the names of some hits")
        candidate = CompoundCandidate(
            id=PUBCHEM_COMPOUND.of(cid),
            score=SIMILARITY_SCORE if hits[cid] == "similarity" else rank_score(rank),
            name=_short_name(known.name, call) if known and known.name else None,
            molecular_formula=known.molecular_formula if known and not slim else None,
            matched_on=None if slim else hits[cid],
            url=None if slim else page_url(PUBCHEM_COMPOUND.of(cid)),
        )
        items.append(candidate)
    return CompoundPage(items=items, pagination=pagination, provenance=call.provenance())


def _short_name(name: str, call: Call) -> str:
    if len(name) > MAX_NAME_CHARACTERS:
        call.warn("shortened", "Names that end in … are cut short. Call get_compound for the whole name.")
    return excerpt(name, MAX_NAME_CHARACTERS)
