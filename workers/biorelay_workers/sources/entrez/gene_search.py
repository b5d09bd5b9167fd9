"""Searching NCBI Gene: the filter for an organism, and the operation search_genes."""

from collections.abc import Sequence
from typing import NamedTuple

from biorelay_contracts import organisms
from biorelay_contracts.curies import NCBI_GENE
from biorelay_contracts.errors import AmbiguousQueryError, Reason, error_from, excerpt
from biorelay_contracts.replies import rank_score
from biorelay_contracts.sources.entrez import GeneCandidate, GenePage, SearchGenes
from biorelay_workers.kit import DAY, Call, HttpRequest, HttpResponse, Lookup, ParseResult
from biorelay_workers.sources.entrez.gene_summaries import GENE_SUMMARY, GeneSummary
from biorelay_workers.sources.entrez.search import (
    Search,
    all_of,
    any_of,
    free_text,
    is_operator,
    phrase,
    read_hits,
    run_searches,
    search_lookup,
    search_request,
    searchable_words,
    warn_of_unknown,
    without_syntax,
)

MAX_DESCRIPTION_CHARACTERS = 160

CURRENT_ONLY = "alive[prop]"
"""The clause that leaves out replaced and discontinued genes."""

GENE_SEARCH = search_lookup("gene_search", "gene", lifetime=3 * DAY)

# Organisms


class Organism(NamedTuple):
    """An organism that a caller named."""

    text: str
    """As the caller wrote it."""
    clause: str
    """The part of a term that finds its genes and those of its subspecies and strains."""
    taxon_id: int | None

    @property
    def name(self) -> str:
        """Its name in a message, such as human, Sus scrofa or taxon 9823."""
        return organisms.organism_name(self.taxon_id) if self.taxon_id else self.text


def read_organism(text: str, *, every_strain: bool = False) -> Organism:
    """The organism that a name or taxon id stands for.

    E. coli means K-12 in a list of genes. A search passes `every_strain`, to find what only its pathogens have too.
    """
    name = without_syntax(text).lower().replace("_", " ")
    if not searchable_words(name):
        raise _unknown_organism(text)
    taxon_id = organisms.taxon_id(name)
    if every_strain and taxon_id == organisms.E_COLI_K12 and str(taxon_id) not in name:
        taxon_id = organisms.E_COLI
    clause = phrase(name, "Organism") if taxon_id is None else taxon_clause(taxon_id)
    return Organism(text, clause, taxon_id)


def taxon_clause(taxon_id: int) -> str:
    return f"txid{taxon_id}[Organism]"


async def require_known(call: Call, organism: Organism) -> None:
    """Raise unless NCBI Gene knows the organism. Entrez would drop an unknown one from a term, and find every gene."""
    if organism.taxon_id in organisms.MODEL_TAXA:
        return
    [hits] = await run_searches(call, GENE_SEARCH, Search(organism.clause, size=1))
    if hits.ignored or not hits.count:
        raise _unknown_organism(organism.text)


def _unknown_organism(text: str) -> AmbiguousQueryError:
    return AmbiguousQueryError(
        f"NCBI Gene knows no organism called {excerpt(text)!r}.",
        "Give organism as a scientific name, such as Mus musculus, or as a taxon id, such as 10090.",
        invalid_input=text,
    )


class Membership(NamedTuple):
    """The clause of an organism or of another class of genes, and a gene that may belong to it."""

    clause: str
    uid: int


def _membership_search(keys: Sequence[Membership]) -> Search:
    genes = any_of(f"{key.uid}[uid]" for key in keys)
    return Search(all_of(genes, keys[0].clause), size=len(keys))


def _membership_request(keys: Sequence[Membership]) -> HttpRequest:
    return search_request("gene", _membership_search(keys))


def _parse_membership(response: HttpResponse, keys: Sequence[Membership]) -> ParseResult[Membership, bool]:
    members = set(read_hits(response, _membership_search(keys)).uids)
    return {key: key.uid in members for key in keys}


MEMBERSHIP = Lookup(
    "gene_membership",
    Membership,
    bool,
    _membership_request,
    _parse_membership,
    lifetime=7 * DAY,
    batch_size=250,
    batch_key=lambda key: key.clause,
)
"""Whether a clause finds a gene. Only NCBI knows which strains an organism has, and no summary tells a gene's type."""

# search_genes


async def search_genes(request: SearchGenes, call: Call) -> GenePage:
    """One page of the current genes that a query finds."""
    uids, total = await _ranked_hits(request, call)
    page, pagination = request.cut_page(uids, request.page_size)
    if total > len(uids):
        message = f"NCBI lists only {len(uids):,} of the {total:,} genes that fit. Add words or an organism."
        call.warn("truncated", message, Reason.UNLISTED)
    return GenePage(
        items=await _candidates(call, page, request.offset),
        pagination=pagination.model_copy(update={"total_count": total}),
        provenance=call.provenance(),
    )


async def _ranked_hits(request: SearchGenes, call: Call) -> tuple[list[int], int]:
    """The ids, exact symbols first, and their count.

    Both searches are fetched whole. Every page is cut from one cached list, so none repeats or skips.
    """
    words = _query_words(request.query, call)
    named = request.organism or "all"
    organism = None if named.lower() in ("all", "any") else read_organism(named, every_strain=True)
    filters = [CURRENT_ONLY, organism.clause] if organism else [CURRENT_ONLY]
    exact, loose = await run_searches(
        call,
        GENE_SEARCH,
        Search(all_of(phrase(request.query, "Preferred Symbol"), *filters)),
        Search(all_of(free_text(words), *filters)),
    )
    # Hits with nothing ignored show that the filter was applied, which saves the request.
    if organism and (loose.ignored or not loose.count):
        await require_known(call, organism)
    # Entrez drops what it does not know, and its hits are then those of another query.
    unknown = loose.unknown_among(word for word in loose.ignored if word.lower() in request.query.lower())
    counted = [] if exact.ignored else [exact]
    if not (unknown or loose.ignores_all(words)):
        counted.append(loose)
    uids = list(dict.fromkeys(uid for hits in counted for uid in hits.uids))
    if not uids:
        warn_of_unknown(call, unknown)
    return uids, max([len(uids), *(hits.count for hits in counted)])


def _query_words(query: str, call: Call) -> list[str]:
    words = searchable_words(query)
    if not words:
        raise AmbiguousQueryError(
            "The query has no letter or digit.", "Search again with a name or symbol.", invalid_input=query
        )
    # A lone operator is a word: the fly has a gene called not.
    kept = [word for word in words if not is_operator(word)] or words
    if ignored := [word for word in words if word not in kept and word.lower() != "and"]:
        call.warn("ignored_words", f"NCBI cannot search for these words, so they were left out: {', '.join(ignored)}.")
    return kept


async def _candidates(call: Call, uids: Sequence[int], first_rank: int) -> list[GeneCandidate]:
    """The hits of one page with their summaries. Raises only if there was a failure and nothing else to show."""
    summaries = await call.fetch_each(GENE_SUMMARY, uids)
    genes = {uid: fetch.value for uid, fetch in summaries.items() if fetch.value}
    error = next((fetch.error for fetch in summaries.values() if fetch.error), None)
    if error and not genes:
        raise error_from(error.error)
    if unread := [NCBI_GENE.of(uid) for uid in uids if uid not in genes]:
        message = f"NCBI found {', '.join(unread)}, but did not send their records. Ask again later for these genes."
        call.warn("incomplete", message, error.reason if error else None)
    return [
        _candidate(genes[uid], rank) for rank, uid in enumerate(uids, first_rank) if uid in genes and genes[uid].is_live
    ]


def _candidate(gene: GeneSummary, rank: int) -> GeneCandidate:
    description = excerpt("; ".join(gene.designations), MAX_DESCRIPTION_CHARACTERS)
    return GeneCandidate(
        **gene.names.identity(), description=description or None, taxon_id=gene.taxon_id, score=rank_score(rank)
    )
