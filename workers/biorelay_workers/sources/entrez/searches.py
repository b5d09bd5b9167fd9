"""esearch: the ids that a term finds."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, cast

from pydantic import BaseModel

from biorelay_contracts.requests import one_line
from biorelay_workers.kit import DAY, HOUR, Call, HttpRequest, HttpResponse, Lookup, ParseResult, SourceFailure
from biorelay_workers.sources.entrez.eutils import post

MAX_HITS = 10_000
"""The most ids that one reply holds."""


class Search(NamedTuple):
    term: str
    size: int = MAX_HITS
    start: int = 0
    sort: str = "relevance"


class Hits(BaseModel):
    count: int
    uids: list[int]
    translation: str | None
    ignored: list[str]
    """Words and phrases that Entrez did not find or did not search for, without quotes and field."""
    unknown_fields: list[str]

    @property
    def is_complete(self) -> bool:
        return len(self.uids) >= self.count

    def ignores_all(self, phrases: Sequence[str]) -> bool:
        """Entrez drops what it cannot find, so the hits may then stem from the term's filters alone."""
        return {phrase.lower() for phrase in phrases} <= {phrase.lower() for phrase in self.ignored}


def search_request(database: str, search: Search) -> HttpRequest:
    term, size, start, sort = search
    return post("esearch", db=database, retmode="json", term=term, retstart=start, retmax=size, sort=sort)


def read_hits(response: HttpResponse, search: Search) -> Hits:
    result = response.json()["esearchresult"]
    errors, warnings = result.get("errorlist", {}), result.get("warninglist", {})
    ignored = [
        *errors.get("phrasesnotfound", ()),
        *warnings.get("quotedphrasesnotfound", ()),
        *warnings.get("phrasesignored", ()),
    ]
    hits = Hits(
        count=result["count"],
        uids=result["idlist"],
        translation=result.get("querytranslation") or None,
        ignored=list(dict.fromkeys(filter(None, map(_bare, ignored)))),
        unknown_fields=errors.get("fieldsnotfound", []),
    )
    if "ERROR" in result or (not hits.uids and hits.count > search.start):
        raise SourceFailure("counted hits but listed none")
    return hits


def _bare(phrase: str) -> str:
    return one_line(re.sub(r'\[[^\]]*\]|"', " ", phrase))


def _request(database: str, searches: Sequence[Search]) -> HttpRequest:
    return search_request(database, searches[0])


def _parse(response: HttpResponse, searches: Sequence[Search]) -> ParseResult[Search, Hits]:
    return {searches[0]: read_hits(response, searches[0])}


GENE_SEARCH = Lookup("gene_search", Search, Hits, partial(_request, "gene"), _parse, lifetime=3 * DAY)
PUBMED_SEARCH = Lookup("pubmed_search", Search, Hits, partial(_request, "pubmed"), _parse, lifetime=HOUR)


async def run_searches(call: Call, lookup: Lookup[Search, Hits], *searches: Search) -> list[Hits]:
    """Search side by side. Raises if any search fails."""
    found = await call.fetch_each(lookup, searches)
    return [cast(Hits, found[search].result()) for search in searches]  # Finding nothing is a value too.


def warn_of_ignored(call: Call, ignored: Sequence[str]) -> None:
    if ignored:
        call.warn("ignored_words", f"The search could not use: {', '.join(ignored)}.")
