"""UniProt's search: by words, and by the symbols and identifiers that entries carry."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple
from urllib.parse import unquote

from biorelay_contracts.curies import HGNC_GENE, NCBI_GENE, STRING_PROTEIN
from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError, UpstreamError
from biorelay_contracts.replies import Model
from biorelay_workers.kit import (
    DAY,
    Call,
    Fetch,
    HttpRequest,
    HttpResponse,
    InputRejected,
    Lookup,
    ParseResult,
    SourceFailure,
)
from biorelay_workers.sources.uniprot.entries import (
    LIFETIME,
    LINK_FIELDS,
    MAX_OR_TERMS,
    MAX_RESULTS,
    Entry,
    check_accepted,
    is_retired,
    read_entry,
    release_of,
    results_of,
)

TermKind = Literal["symbol", "string", "entrez", "hgnc", "ensembl_gene"]

_MAX_PAGES = 10
_NEXT_CURSOR = re.compile(r'<[^>]*[?&]cursor=([^&>]+)[^>]*>\s*;\s*rel="?next')
_DATABASES = {
    "string": ("string", STRING_PROTEIN.prefix),
    "entrez": ("geneid", NCBI_GENE.prefix),
    "hgnc": ("hgnc", HGNC_GENE.prefix),
    "ensembl_gene": ("ensembl", ""),
}


def quoted(text: str) -> str:
    """Text that the query language reads as one phrase, whatever it holds."""
    return '"' + re.sub(r'["\\*?]', r"\\\g<0>", text) + '"'


def narrowed(query: str, reviewed: bool, organism: str | None) -> str:
    return " AND ".join(filter(None, [f"({query})", f"reviewed:{str(reviewed).lower()}", organism]))


class Search(NamedTuple):
    query: str
    size: int
    cursor: str = ""


class Hits(Model):
    entries: list[Entry]
    total: int | None
    rest: Search | None
    release: str | None


def _request(search: Search) -> HttpRequest:
    query = {"query": search.query, "fields": LINK_FIELDS, "format": "json", "size": str(search.size)}
    return HttpRequest("/uniprotkb/search", query | ({"cursor": search.cursor} if search.cursor else {}))


def _read_hits(response: HttpResponse, search: Search) -> Hits:
    check_accepted(response)
    rows, release = results_of(response), release_of(response)
    following = _NEXT_CURSOR.search(response.headers.get("link", ""))
    total = int(response.headers["x-total-results"]) if "x-total-results" in response.headers else None
    if not following and not search.cursor and len(rows) < (total or 0):
        raise SourceFailure("sent fewer results than it counted, and no link to the rest")
    return Hits(
        entries=[read_entry(row, release) for row in rows if not is_retired(row)],
        total=total,
        rest=search._replace(cursor=unquote(following[1])) if following else None,
        release=release,
    )


SEARCH = Lookup[Search, Hits](
    "search",
    Search,
    Hits,
    request=lambda keys: _request(keys[0]),
    parse=lambda response, keys: {keys[0]: _read_hits(response, keys[0])},
    lifetime=DAY,
    accepts=(400,),
)


class Term(NamedTuple):
    kind: TermKind
    value: str
    """A symbol in upper case, or an identifier as `cross_references` spells it."""
    organism: str | None = None
    reviewed: bool = True

    def clause(self) -> str:
        if self.kind == "symbol":
            return f"gene_exact:{quoted(self.value)}"
        database, prefix = _DATABASES[self.kind]
        link = f"{database}-{self.value.removeprefix(prefix)}"
        return f"xref:{link if re.fullmatch(r'[A-Za-z0-9_.-]+', link) else quoted(link)}"

    def is_in(self, entry: Entry) -> bool:
        if self.kind == "symbol":
            return self.value in map(str.upper, entry.symbols + entry.aliases)
        return self.value in entry.cross_references.get(self.kind, ())


def _search_for(terms: Sequence[Term]) -> Search:
    either = " OR ".join(term.clause() for term in terms)
    return Search(narrowed(either, terms[0].reviewed, terms[0].organism), MAX_RESULTS)


def _parse_carriers(response: HttpResponse, terms: Sequence[Term]) -> ParseResult[Term, Hits]:
    """Give each term its own entries. All share the way to the batch's next page, so that costs one request."""
    hits = _read_hits(response, _search_for(terms))
    if (hits.total or 0) > _MAX_PAGES * MAX_RESULTS:
        # One name, such as COX1, can have a million entries. Splitting the batch spares the others.
        hint = "Name a narrower organism, such as a strain, or give the accession."
        raise InputRejected(AmbiguousQueryError(f"{hits.total:,} entries fit, too many to list.", hint))
    own = {term: list(filter(term.is_in, hits.entries)) for term in terms}
    return {
        term: hits.model_copy(update={"entries": entries}) if entries or hits.rest else None
        for term, entries in own.items()
    }


CARRIERS = Lookup(
    "carriers",
    Term,
    Hits,
    request=lambda terms: _request(_search_for(terms)),
    parse=_parse_carriers,
    lifetime=LIFETIME,
    batch_size=MAX_OR_TERMS,
    batch_key=lambda term: (term.reviewed, term.organism),
    accepts=(400,),
)


async def find_carriers(call: Call, terms: Iterable[Term]) -> dict[Term, list[Entry] | BiorelayError]:
    """Every entry that carries each term, from all pages."""
    pages: dict[Term, Fetch[Hits]] = await call.fetch_each(CARRIERS, terms)
    found: dict[Term, list[Entry]] = {term: [] for term in pages}
    failed: dict[Term, BiorelayError] = {}
    for page_number in itertools.count(1):
        rests: dict[Term, Search] = {}
        for term, page in pages.items():
            if page.error:
                failed[term] = page.error
            elif page.value:
                found[term] += filter(term.is_in, page.value.entries)
                rests |= {term: page.value.rest} if page.value.rest else {}
        if not rests or page_number == _MAX_PAGES:
            break
        following = await call.fetch_each(SEARCH, rests.values())
        pages = {term: following[rest] for term, rest in rests.items()}
    endless = UpstreamError("UniProt sent more pages than it announced.", SourceFailure.hint)
    return {**found, **failed, **dict.fromkeys(rests, endless)}
