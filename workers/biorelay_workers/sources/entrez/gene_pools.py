"""Finding the genes of many symbols or ids with few searches.

A search for many names does not say which of them found which gene, so this module works that out. Its two answers,
`genes_by_name` and `genes_by_foreign_id`, show nothing of the pools: matching takes the same from the index.
"""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError, Reason, UnresolvedEntityError, UpstreamError
from biorelay_workers.kit import DAY, Call, Fetch, HttpRequest, HttpResponse, InputRejected, Lookup, ParseResult
from biorelay_workers.sources.entrez.gene_search import CURRENT_ONLY, GENE_SEARCH, MEMBERSHIP, Membership, Organism
from biorelay_workers.sources.entrez.gene_summaries import GENE_SUMMARY, GeneNames, GeneSummary
from biorelay_workers.sources.entrez.search import (
    Search,
    all_of,
    any_of,
    phrase,
    read_hits,
    run_searches,
    search_request,
    searchable_words,
)

MAX_POOL_GENES = 2_000
MAX_POOLS_PER_ID = 3
PSEUDOGENES_ONLY = '"genetype pseudo"[Properties]'

# Symbols and aliases: one search for many names, and then the hits' summaries tell whose they are.


@dataclass(slots=True)
class NamedGenes:
    """The current genes that have a name as their symbol or alias, in any letter case."""

    genes: Sequence[GeneNames] = ()
    error: BiorelayError | None = None
    """Why there may be more of them."""
    former: Collection[int] = ()
    """The numbers of those that had it as their approved symbol, which only HGNC's file can tell."""
    hgnc_only: str | None = None
    """The HGNC id of a gene that has it as its approved symbol, and that NCBI does not have."""


async def genes_by_name(call: Call, names: Collection[str], organism: Organism) -> dict[str, NamedGenes]:
    """The organism's genes for each lower-case name."""
    searchable = [name for name in sorted(names) if name.isalnum() or searchable_words(name)]
    pools = await call.fetch_each(SYMBOL_POOL, (Name(organism.clause, name) for name in searchable))
    members = {pool: _unpack(pool) for pool in {fetch.value for fetch in pools.values()} if pool}
    summaries = await call.fetch_each(GENE_SUMMARY, sorted(set().union(*members.values())))
    pool_errors = {pool: _first_failure(summaries[uid] for uid in uids) for pool, uids in members.items()}
    by_name = defaultdict(list)
    for gene in (fetch.value.names for fetch in summaries.values() if fetch.value and fetch.value.is_live):
        for name in {name.lower() for name in (*gene.symbols, *gene.aliases)}:
            by_name[name].append(gene)
    named = {
        name: NamedGenes(by_name[name], fetch.error or pool_errors.get(fetch.value or ""))
        for (_, name), fetch in pools.items()
    }
    return named | await _with_pseudogenes(call, {name: each for name, each in named.items() if _is_shared(name, each)})


def _is_shared(name: str, named: NamedGenes) -> bool:
    """Whether several genes have the name, and it may matter which: it has a spelling that is approved for none."""
    if len(named.genes) < 2:
        return False
    spellings = {each for gene in named.genes for each in (*gene.symbols, *gene.aliases) if each.lower() == name}
    return not spellings <= {gene.approved_symbol for gene in named.genes}


async def _with_pseudogenes(call: Call, shared: Mapping[str, NamedGenes]) -> dict[str, NamedGenes]:
    """The same genes with the pseudogenes among them marked, as their aliases do not count against other genes."""
    uids = sorted({gene.uid for named in shared.values() for gene in named.genes})
    fetches = await call.fetch_each(MEMBERSHIP, (Membership(PSEUDOGENES_ONLY, uid) for uid in uids))
    by_uid = {key.uid: fetch for key, fetch in fetches.items()}
    marked = {}
    for name, named in shared.items():
        genes = [replace(gene, gene_type="pseudo") if by_uid[gene.uid].value else gene for gene in named.genes]
        errors = filter(None, (named.error, *(by_uid[gene.uid].error for gene in genes)))
        marked[name] = NamedGenes(genes, next(errors, None))
    return marked


def _first_failure(summaries: Iterable[Fetch[GeneSummary]]) -> BiorelayError | None:
    """The error behind the first summary that is missing. NCBI found the gene itself, so no name is to blame."""
    missing = next((fetch for fetch in summaries if fetch.value is None), None)
    if missing is None:
        return None
    if missing.error and not isinstance(missing.error, AmbiguousQueryError | UnresolvedEntityError):
        return missing.error
    message = "NCBI found a gene, but did not send its record."
    return UpstreamError(message, "Ask again later.", reason=Reason.SERVER_ERROR)


class Name(NamedTuple):
    """A symbol or alias to find in an organism."""

    organism_clause: str
    lower_case: str


def _name_search(names: Sequence[Name]) -> Search:
    any_name = any_of(phrase(name.lower_case, "Gene Name") for name in names)
    return Search(all_of(any_name, names[0].organism_clause, CURRENT_ONLY), size=MAX_POOL_GENES)


def _request(names: Sequence[Name]) -> HttpRequest:
    return search_request("gene", _name_search(names))


def _parse(response: HttpResponse, names: Sequence[Name]) -> ParseResult[Name, str]:
    hits = read_hits(response, _name_search(names))
    if hits.ignores_all([name.lower_case for name in names]):
        return dict.fromkeys(names, "")
    if not hits.is_complete:
        # Rejecting has the batch split, until each part's hits fit or one name alone is to blame.
        message = f"More than {MAX_POOL_GENES:,} genes have this name."
        hint = "Give one species or strain as the organism."
        raise InputRejected(AmbiguousQueryError(message, hint, reason=Reason.TOO_MANY))
    return dict.fromkeys(names, _pack(hits.uids))


def _pack(uids: Iterable[int]) -> str:
    """Gene numbers as the gaps between them. Those are shorter, and the cache holds a pool once for each name."""
    return ",".join(str(after - before) for before, after in itertools.pairwise([0, *sorted(uids)]))


def _unpack(pool: str) -> list[int]:
    return list(itertools.accumulate(map(int, pool.split(","))))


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
"""Packed gene numbers, among which is every gene that has a name.

A search does not say which name found which gene, so each name keeps the hits of its whole batch.
"""

# The ids of other databases, and RefSeq's accessions, which no summary holds


def is_refseq(identifier: str) -> bool:
    return bool(re.fullmatch("[NXY][MRP]_[0-9]+", identifier))


def _id_clause(identifier: str) -> str:
    """The clause for a gene's own id. In any field, an accession would also find the genes that interact with it."""
    return phrase(identifier, "accn" if is_refseq(identifier) else None)


async def genes_by_foreign_id(call: Call, ids: Sequence[str]) -> dict[str, list[int]]:
    """The numbers of the genes that NCBI links to each id of another database. Raises if any search fails."""
    unknown: set[str] = set()

    async def search(pools: list[list[str]]) -> list[Collection[int]]:
        # Without a filter, as Entrez might answer with the filter's hits when it knows none of the ids.
        results = await run_searches(call, GENE_SEARCH, *(Search(any_of(map(_id_clause, pool))) for pool in pools))
        if not all(hits.is_complete for hits in results):
            message = "NCBI found more genes for these ids than it can list."
            raise UpstreamError(message, "Ask again with fewer ids.", reason=Reason.TOO_LARGE)
        unknown.update(ignored.upper() for hits in results for ignored in hits.ignored)
        return [hits.uids for hits in results]

    genes = await group_test(ids, search)
    # For a phrase that it lacks, Entrez may search the parts, whose hits prove nothing.
    return {each: [] if each.upper() in unknown else uids for each, uids in genes.items()}


SearchPools = Callable[[list[list[str]]], Awaitable[list[Collection[int]]]]
"""For each pool of ids, the genes that have any of them."""


async def group_test(ids: Sequence[str], search: SearchPools) -> dict[str, list[int]]:
    """Each id's genes, found by group testing.

    Each id goes into its own choice of three searches, and the three that return a gene identify its id: 1,000 ids
    take 20 searches. Nothing is guessed. A gene that any other set of searches returns, as happens when it has two
    of the ids, is settled by a second round.
    """
    pool_count, id_by_pools = _assign_pools(ids)
    pools = [[each for chosen, each in id_by_pools.items() if pool in chosen] for pool in range(pool_count)]
    genes: dict[str, list[int]] = {each: [] for each in ids}
    candidates: dict[int, set[str]] = {}
    for uid, pattern in _pools_by_gene(await search(pools)).items():
        if pattern in id_by_pools:
            genes[id_by_pools[pattern]].append(uid)
        else:
            # Too few searches return a gene when NCBI's index changed between them.
            candidates[uid] = {each for chosen, each in id_by_pools.items() if chosen < pattern or chosen > pattern}
    if candidates:
        pools = _second_round(candidates)
        for pool, uids in zip(pools, await search(pools), strict=True):
            for uid in candidates.keys() & uids:
                for each in candidates[uid].intersection(pool):
                    genes[each].append(uid)
    return genes


def _assign_pools(ids: Sequence[str]) -> tuple[int, dict[frozenset[int], str]]:
    """The fewest pools that give each id a choice of its own, and the id behind each choice."""
    pool_count, weight = next(
        (pool_count, weight)
        for pool_count in itertools.count()
        for weight in range(1, MAX_POOLS_PER_ID + 1)
        if math.comb(pool_count, weight) >= len(ids)
    )
    choices = map(frozenset, itertools.combinations(range(pool_count), weight))
    return pool_count, dict(zip(choices, ids, strict=False))


def _pools_by_gene(hits: Sequence[Collection[int]]) -> dict[int, frozenset[int]]:
    pools_by_gene = defaultdict(set)
    for pool, uids in enumerate(hits):
        for uid in uids:
            pools_by_gene[uid].add(pool)
    return {uid: frozenset(pools) for uid, pools in pools_by_gene.items()}


def _second_round(candidates: Mapping[int, set[str]]) -> list[list[str]]:
    """Pools that each hold at most one of any gene's candidate ids, so that a hit proves which id it has."""
    pools: list[list[str]] = []
    for each in sorted(set().union(*candidates.values())):
        rivals = set().union(*(group for group in candidates.values() if each in group))
        pool = next((pool for pool in pools if rivals.isdisjoint(pool)), None)
        if pool is None:
            pools.append([each])
        else:
            pool.append(each)
    return pools
