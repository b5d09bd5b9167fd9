"""The organism that a caller names, as a filter that is never dropped in silence."""

from collections.abc import Sequence
from typing import NamedTuple

from biorelay_contracts import biology
from biorelay_contracts.errors import AmbiguousQueryError, excerpt
from biorelay_workers.kit import DAY, Call, HttpRequest, HttpResponse, Lookup, ParseResult
from biorelay_workers.sources.entrez import terms
from biorelay_workers.sources.entrez.searches import (
    GENE_SEARCH,
    Search,
    read_hits,
    run_searches,
    search_request,
)


class Organism(NamedTuple):
    text: str
    """As the caller wrote it."""
    clause: str
    """Finds its genes and those of its subspecies and strains."""
    taxon_id: int | None


def read_organism(text: str, *, every_strain: bool = False) -> Organism:
    """E. coli means K-12 in a list of genes, but a search should also find what only its pathogens have."""
    name = terms.plain(text).lower().replace("_", " ")
    if not terms.words(name):
        raise _unknown(text)
    taxon_id = biology.taxon_id(name)
    if every_strain and taxon_id == biology.E_COLI_K12 and str(taxon_id) not in name:
        taxon_id = biology.E_COLI
    clause = terms.phrase(name, "Organism") if taxon_id is None else f"txid{taxon_id}[Organism]"
    return Organism(text, clause, taxon_id)


async def confirm(call: Call, organism: Organism) -> None:
    """Raise unless NCBI Gene knows the organism."""
    if organism.taxon_id in biology.MODEL_TAXA:
        return
    [hits] = await run_searches(call, GENE_SEARCH, Search(organism.clause, size=1))
    if hits.ignored or not hits.count:
        raise _unknown(organism.text)


def _unknown(text: str) -> AmbiguousQueryError:
    return AmbiguousQueryError(
        f"NCBI Gene knows no organism {excerpt(text)!r}.",
        "Give organism as a scientific name, such as Mus musculus, or as a taxon id, such as 10090.",
        invalid_input=text,
    )


class Membership(NamedTuple):
    """Whether a gene belongs to an organism. Only NCBI knows which strains and names an organism has."""

    organism_clause: str
    uid: int


def _membership_search(keys: Sequence[Membership]) -> Search:
    genes = terms.any_of(f"{key.uid}[uid]" for key in keys)
    return Search(terms.all_of(genes, keys[0].organism_clause), size=len(keys))


def _request(keys: Sequence[Membership]) -> HttpRequest:
    return search_request("gene", _membership_search(keys))


def _parse(response: HttpResponse, keys: Sequence[Membership]) -> ParseResult[Membership, bool]:
    members = set(read_hits(response, _membership_search(keys)).uids)
    return {key: key.uid in members for key in keys}


MEMBERSHIP = Lookup(
    "gene_membership",
    Membership,
    bool,
    _request,
    _parse,
    lifetime=7 * DAY,
    batch_size=250,
    batch_key=lambda key: key.organism_clause,
)
