"""search_genes: two searches side by side, then the summaries of one page."""

from collections.abc import Sequence

from biorelay_contracts.curies import NCBI_GENE
from biorelay_contracts.errors import AmbiguousQueryError, excerpt
from biorelay_contracts.replies import rank_score
from biorelay_contracts.sources.entrez import GeneCandidate, GenePage, SearchGenes
from biorelay_workers.kit import Call
from biorelay_workers.sources.entrez import terms
from biorelay_workers.sources.entrez.gene_summaries import GENE_SUMMARY, GeneSummary
from biorelay_workers.sources.entrez.organisms import confirm, read_organism
from biorelay_workers.sources.entrez.searches import GENE_SEARCH, Search, run_searches, warn_of_ignored

MAX_DESCRIPTION_CHARACTERS = 160


async def search_genes(request: SearchGenes, call: Call) -> GenePage:
    uids, total = await _ranked_hits(request, call)
    page, pagination = request.cut_page(uids, request.page_size)
    if total > len(uids):
        call.warn("truncated", f"Only {len(uids):,} of {total:,} genes can be listed. Add words or an organism.")
    return GenePage(
        items=await _candidates(call, page, request.offset),
        pagination=pagination.model_copy(update={"total_count": total}),
        provenance=call.provenance(),
    )


async def _ranked_hits(request: SearchGenes, call: Call) -> tuple[list[int], int]:
    """The ids, exact symbols first, and their count.

    Both searches are fetched whole. Every page is cut from one cached list, so none repeats or skips.
    """
    words = _searchable_words(request.query, call)
    named = request.organism or "all"
    organism = None if named.lower() in ("all", "any") else read_organism(named, every_strain=True)
    filters = [terms.ALIVE, organism.clause] if organism else [terms.ALIVE]
    exact, loose = await run_searches(
        call,
        GENE_SEARCH,
        Search(terms.all_of(terms.phrase(request.query, "Preferred Symbol"), *filters)),
        Search(terms.all_of(terms.free_text(words), *filters)),
    )
    # Hits with nothing ignored show that the filter was applied, which saves the request.
    if organism and (loose.ignored or not loose.count):
        await confirm(call, organism)
    warn_of_ignored(call, [word for word in loose.ignored if word.lower() in request.query.lower()])
    is_symbol = not exact.ignored
    counted = [hits for hits, counts in ((exact, is_symbol), (loose, not loose.ignores_all(words))) if counts]
    uids = list(dict.fromkeys(uid for hits in counted for uid in hits.uids))
    return uids, max([len(uids), *(hits.count for hits in counted)])


def _searchable_words(query: str, call: Call) -> list[str]:
    words = terms.words(query)
    if not words:
        raise AmbiguousQueryError(
            "The query has no letter or digit.", "Search again with a name or symbol.", invalid_input=query
        )
    # A lone operator is a word: the fly has a gene called not.
    kept = [word for word in words if not terms.is_operator(word)] or words
    warn_of_ignored(call, [word for word in words if word not in kept and word.lower() != "and"])
    return kept


async def _candidates(call: Call, uids: Sequence[int], first_rank: int) -> list[GeneCandidate]:
    summaries = await call.fetch_each(GENE_SUMMARY, uids)
    genes = {uid: wanted.value for uid, wanted in summaries.items() if wanted.value}
    if not genes:
        for wanted in summaries.values():
            wanted.result()
    if unread := [NCBI_GENE.of(uid) for uid in uids if uid not in genes]:
        call.warn("incomplete", f"Could not fetch {', '.join(unread)}. Ask again later for the rest.")
    return [
        _candidate(genes[uid], rank) for rank, uid in enumerate(uids, first_rank) if uid in genes and genes[uid].is_live
    ]


def _candidate(gene: GeneSummary, rank: int) -> GeneCandidate:
    description = excerpt("; ".join(gene.designations), MAX_DESCRIPTION_CHARACTERS)
    return GeneCandidate(
        **gene.identity(), description=description or None, taxon_id=gene.taxon_id, score=rank_score(rank)
    )
