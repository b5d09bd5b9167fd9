"""Matching symbols, aliases and dates: one search for many, then the hits' summaries tell whose they are."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from biorelay_contracts.biology import Spellings, may_mean_missing
from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError, UpstreamError
from biorelay_workers.kit import DAY, Call, Fetch, HttpRequest, HttpResponse, InputRejected, Lookup, ParseResult
from biorelay_workers.sources.entrez import terms
from biorelay_workers.sources.entrez.gene_summaries import GENE_SUMMARY, GeneSummary
from biorelay_workers.sources.entrez.matching.findings import Finding, distinct, failure, listed
from biorelay_workers.sources.entrez.matching.inputs import Symbol
from biorelay_workers.sources.entrez.matching.symbol_index import SymbolIndex
from biorelay_workers.sources.entrez.organisms import Organism
from biorelay_workers.sources.entrez.searches import Search, read_hits, search_request

MAX_POOL_GENES = 2_000

_SEPARATOR = re.compile(r"\w ?(?:[;,|]|///) ?\w")


class Name(NamedTuple):
    organism_clause: str
    lower_case: str


def _search(names: Sequence[Name]) -> Search:
    bearers = terms.any_of(terms.phrase(name.lower_case, "Gene Name") for name in names)
    return Search(terms.all_of(bearers, names[0].organism_clause, terms.ALIVE), size=MAX_POOL_GENES)


def _request(names: Sequence[Name]) -> HttpRequest:
    return search_request("gene", _search(names))


def _parse(response: HttpResponse, names: Sequence[Name]) -> ParseResult[Name, str]:
    hits = read_hits(response, _search(names))
    if hits.ignores_all([name.lower_case for name in names]):
        return dict.fromkeys(names, "")
    if not hits.is_complete:
        # Rejecting has the batch split, until each part's hits fit or one name alone is to blame.
        message = f"Over {MAX_POOL_GENES:,} genes fit."
        raise InputRejected(AmbiguousQueryError(message, "Name one species or strain as the organism."))
    return dict.fromkeys(names, _pack(hits.uids))


def _pack(uids: Iterable[int]) -> str:
    """The gaps between ids are shorter than the ids, and the cache holds a pool once for each name."""
    return ",".join(str(after - before) for before, after in pairwise([0, *sorted(uids)]))


def _unpack(pool: str) -> list[int]:
    return list(accumulate(map(int, pool.split(","))))


SYMBOL_POOL = Lookup(
    "symbol_pool",
    Name,
    str,
    _request,
    _parse,
    lifetime=3 * DAY,
    batch_size=250,
    batch_key=lambda name: name.organism_clause,
)
"""Packed gene ids that include every bearer of a name.

A search does not say which name found which gene, so each name keeps the hits of its whole batch.
"""


async def match_symbols(call: Call, symbols: Collection[Symbol], organism: Organism) -> dict[Symbol, Finding]:
    names = {spelling.lower() for symbol in symbols for spelling in _spellings(symbol)}
    pools = await call.fetch_each(SYMBOL_POOL, (Name(organism.clause, name) for name in sorted(names)))
    members = {pool: _unpack(pool) for pool in {wanted.value for wanted in pools.values()} if pool}
    summaries = await call.fetch_each(GENE_SUMMARY, sorted(set().union(*members.values())))
    live = (gene for wanted in summaries.values() if (gene := wanted.value) and gene.is_live)
    gaps = {pool: _first_gap(summaries[uid] for uid in uids) for pool, uids in members.items()}
    errors = {name.lower_case: wanted.error or gaps.get(wanted.value or "") for name, wanted in pools.items()}
    matcher = _Matcher(SymbolIndex(live, organism), errors)
    return {symbol: matcher.match(symbol) for symbol in symbols}


def _spellings(symbol: Symbol) -> list[str]:
    former = [spelling for family in symbol.date_families for spelling in family]
    return former if former and symbol.text[0].isdigit() else [symbol.text, *former]


def _first_gap(summaries: Iterable[Fetch[GeneSummary]]) -> BiorelayError | None:
    for wanted in summaries:
        if wanted.value is None:
            return wanted.error or UpstreamError("NCBI found a gene that it cannot show.", "Ask again later.")
    return None


@dataclass(frozen=True)
class _Matcher:
    index: SymbolIndex
    errors: Mapping[str, BiorelayError | None]

    def match(self, symbol: Symbol) -> Finding:
        literal = self._find(symbol.text)
        # In humans, NA is an alias of XK and NaN one of SCN11A. The fly's na and nan are symbols.
        if may_mean_missing(symbol.text) and not literal.problem and not _is_spelt(symbol.text, literal):
            return Finding(problem="invalid", note="This stands for a missing value, and is no official symbol.")
        # Only the search can tell a list from a symbol such as the cress's PIP2;1.
        if literal.status == "not_found" and not symbol.date_families and _SEPARATOR.search(symbol.text):
            return Finding(note=f"{literal.note} If it names several genes, give each by itself.")
        # The worm's sep-1 only looks like a date.
        if not symbol.date_families or literal.problem or (literal.genes and literal.matched_on == "symbol"):
            return literal
        findings = [self._find_first(family) for family in symbol.date_families]
        if failed := next((finding for finding in findings if finding.problem), None):
            return failed
        if not any(finding.genes for finding in findings):
            return literal if literal.genes else Finding(note="This is a date that no gene's symbol turns into.")
        genes = distinct([gene for finding in (*findings, literal) for gene in finding.genes])
        return Finding(genes, "date", f"The date {symbol.text} was read as the symbol of {listed(genes)}.")

    def _find_first(self, family: Spellings) -> Finding:
        return next((found for found in map(self._find, family) if found.genes or found.problem), Finding())

    def _find(self, name: str) -> Finding:
        """A gene that could not be fetched might beat or rival anything but an official symbol as spelt."""
        found = self.index.find(name)
        error = self.errors.get(name.lower())
        return failure(error) if error and not _is_spelt(name, found) else found


def _is_spelt(name: str, finding: Finding) -> bool:
    return any(gene.symbol == name for gene in finding.genes)
