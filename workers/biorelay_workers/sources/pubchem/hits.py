"""The lookups that lead from a name or a structure to CIDs."""

from collections.abc import Sequence
from typing import Literal, NamedTuple
from urllib.parse import quote

from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError, UnresolvedEntityError
from biorelay_workers.kit import DAY, HOUR, HttpRequest, HttpResponse, Lookup, ParseResult, SourceFailure
from biorelay_workers.sources.pubchem.api import COMPOUND_PATH, fault_in
from biorelay_workers.sources.pubchem.records import BATCH_SIZE, is_possible_cid, property_rows

MAX_HITS = 5_000
"""Lookups keep one more than this, which shows that the list was cut."""

MAX_SUGGESTIONS = 3


class Search(NamedTuple):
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
    if fault := fault_in(response):
        return {search: None if fault.kind == "NotFound" else _rejection(search, fault.message)}
    cids = response.json()["IdentifierList"]["CID"]
    if not isinstance(cids, list) or not all(isinstance(cid, int) for cid in cids):
        raise TypeError("not a list of CIDs")
    # A valid structure that PubChem lacks is answered with CID 0.
    return {search: list(dict.fromkeys(filter(is_possible_cid, cids)))[: MAX_HITS + 1] or None}


def parse_inchikeys(response: HttpResponse, inchikeys: Sequence[str]) -> ParseResult[str, list[int]]:
    found: dict[str, list[int]] = {inchikey: [] for inchikey in inchikeys}
    for row in property_rows(response) if response.status == 200 else ():
        if (cid := int(row["CID"])) and cid not in (cids := found.setdefault(row["InChIKey"], [])):
            cids.append(cid)
    return {inchikey: found[inchikey] or None for inchikey in inchikeys}


def can_suggest_for(text: str) -> bool:
    """Autocomplete wants three characters, and takes them in the path, where a slash cannot travel."""
    return 3 <= len(text) <= 200 and not {"/", "\\"} & set(text)


def parse_suggestions(response: HttpResponse, texts: Sequence[str]) -> ParseResult[str, list[str]]:
    reply = response.json()
    if reply["status"]["code"] != 0:
        raise SourceFailure("could not look for other spellings")
    terms = reply["dictionary_terms"]["compound"] if reply.get("total") else []
    if not isinstance(terms, list):
        raise TypeError("not a list of names")
    return {texts[0]: [term.strip() for term in terms[:MAX_SUGGESTIONS]]}


def _rejection(search: Search, reason: str) -> BiorelayError:
    if search.notation == "name":
        return AmbiguousQueryError(
            f"PubChem cannot interpret the name ({reason}).",
            "Search again with a plain name, or call search_structures for a structure.",
            invalid_input=search.text,
        )
    return UnresolvedEntityError(
        f"PubChem rejects the structure ({reason}).",
        "Check the SMILES or InChI. For a formula pass match=formula, and for a name call search_compounds.",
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
    accepts=(400, 404),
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
