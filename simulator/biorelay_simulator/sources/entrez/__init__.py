"""NCBI's E-utilities. Each database is a module of this package, and a line in `_DATABASES`."""

from collections.abc import Callable
from typing import NamedTuple

from biorelay_simulator.source import Rejection, Reply, Request, Source, is_number, json_reply
from biorelay_simulator.sources.entrez import clinvar, gene, pmc, pubmed
from biorelay_simulator.sources.entrez.formats import json_result, require_json
from biorelay_simulator.sources.entrez.search import SearchIndex, esearch

_MAX_UIDS = 500
_NO_SUMMARY: dict[str, object] = {"error": "cannot get document summary"}


class _Database(NamedTuple):
    """What esearch, esummary, efetch and einfo need of a database. None for a utility that is not imitated."""

    open_index: Callable[[str], SearchIndex] | None = None
    summary: Callable[[int], dict[str, object] | None] | None = None
    fetch: Callable[[Request, list[int]], Reply] | None = None
    build: str | None = None


_DATABASES = {
    "gene": _Database(gene.GeneIndex, gene.summary, gene.fetch),
    "pubmed": _Database(pubmed.PubMedIndex, pubmed.summary, pubmed.fetch),
    "pmc": _Database(fetch=pmc.fetch),
    "clinvar": _Database(clinvar.ClinVarIndex, clinvar.summary, build=clinvar.BUILD),
}
_LINKS = {"gene": pubmed.links_of_gene, "pubmed": pubmed.links_of_article}


def _answer(request: Request) -> Reply:
    if request.text("api_key").startswith("invalid"):
        refusal = {"error": "API key invalid", "api-key": request.text("api_key")}
        return json_reply(refusal | {"type": "invalid", "status": "unknown"}, 400)
    database = _DATABASES.get(request.text("db", "pubmed"))
    if database is None:
        raise Rejection(400, f"The simulator imitates only the databases {', '.join(_DATABASES)}")
    match request.path.removeprefix("/entrez/eutils/"):
        case "esearch.fcgi" if database.open_index:
            return esearch(request, database.open_index)
        case "esummary.fcgi" if database.summary:
            return _esummary(request, database.summary)
        case "efetch.fcgi" if database.fetch:
            return database.fetch(request, _uids_to_fetch(request))
        case "einfo.fcgi" if database.build:
            return json_result("einfo", einforesult={"dbinfo": [{"dbbuild": database.build}]})
        case "elink.fcgi":
            return _elink(request)
    raise Rejection(404, "The simulator does not imitate this utility for this database")


def _esummary(request: Request, summary: Callable[[int], dict[str, object] | None]) -> Reply:
    """The summaries of the ids asked for. As at NCBI, every failure comes with status 200."""
    require_json(request)
    asked = request.items("id")
    if not asked:
        return json_result("esummary", esummaryresult=["Empty id list - nothing todo"])
    if len(asked) > _MAX_UIDS:
        message = f"Too many UIDs in request. Maximum number of UIDs is {_MAX_UIDS} for JSON format output."
        return json_result("esummary", error=message)
    uids = list(dict.fromkeys(str(int(uid)) for uid in asked if is_number(uid)))
    result = {"uids": uids} | {uid: {"uid": uid, **(summary(int(uid)) or _NO_SUMMARY)} for uid in uids}
    errors = [f"Invalid uid {uid} at position= {place}" for place, uid in enumerate(asked) if not is_number(uid)]
    return json_result("esummary", **({"error": errors[0]} if errors else {}), result=result)


def _uids_to_fetch(request: Request) -> list[int]:
    uids = list(dict.fromkeys(_numbers(request.items("id"))))
    if not uids:
        raise Rejection(400, "ID list is empty! Possibly it has no correct IDs.")
    return uids


def _elink(request: Request) -> Reply:
    require_json(request)
    origin = request.text("dbfrom")
    if origin not in _LINKS or request.text("db", "pubmed") != "pubmed":
        raise Rejection(400, f"The simulator links only from {' and '.join(_LINKS)} to pubmed")
    # Each `id` parameter gets a link set; ids joined by commas share one.
    groups = [_numbers(value.split(",")) for value in request.params.get("id", ())]
    return json_result("elink", linksets=[_link_set(origin, ids, request.text("linkname")) for ids in groups])


def _link_set(origin: str, ids: list[int], wanted: str) -> dict[str, object]:
    merged: dict[str, list[int]] = {}
    for uid in ids:
        for name, pmids in _LINKS[origin](uid).items():
            merged.setdefault(name, []).extend(pmids)
    lists = [
        {"dbto": "pubmed", "linkname": name, "links": [str(pmid) for pmid in dict.fromkeys(pmids)]}
        for name, pmids in merged.items()
        if pmids and wanted in ("", name)
    ]
    return {"dbfrom": origin, "ids": [str(each) for each in ids], **({"linksetdbs": lists} if lists else {})}


def _numbers(texts: list[str]) -> list[int]:
    return [int(text) for text in texts if is_number(text.strip())]


def _per_second(request: Request) -> int:
    return 10 if request.text("api_key") else 3


def _error(request: Request, rejection: Rejection) -> Reply:
    if rejection.status != 429:
        return json_reply({"error": rejection.message}, rejection.status)
    refusal = {
        "error": "API rate limit exceeded",
        "api-key": request.text("api_key", "192.0.2.1"),  # NCBI echoes the key, or else the caller's address.
        "count": str(request.arrivals_this_second),
        "limit": str(_per_second(request)),
    }
    return json_reply(refusal, 429)


def _headers(request: Request) -> dict[str, str]:
    remaining = max(0, _per_second(request) - request.arrivals_this_second)
    return {"X-RateLimit-Limit": str(_per_second(request)), "X-RateLimit-Remaining": str(remaining)}


SOURCE = Source(
    name="entrez",
    prefixes=("/entrez/",),
    answer=_answer,
    error=_error,
    per_second=_per_second,
    headers=_headers,
    drifted_keys={
        "description": "fullname",
        "otheraliases": "aliases",
        "title": "articletitle",
        "linksetdbs": "linklists",
        "Gene-ref_locus": "Gene-ref_symbol",
        "ArticleTitle": "Heading",
    },
)
