"""Asking Entrez which organism a list is from, and which genes are behind its names."""

from collections.abc import Collection, Sequence

from biorelay_contracts.errors import AmbiguousQueryError
from biorelay_contracts.requests import BareNumbers
from biorelay_contracts.sources.entrez import GENE_PACE, INFER_ORGANISM, MATCH_GENES, MatchedGene
from biorelay_workers.kit.call import Call
from biorelay_workers.kit.lists import match_list
from biorelay_workers.names.lists import sample_of
from biorelay_workers.names.results import MatchResult


async def taxon_of_list(call: Call, values: Collection[str]) -> int:
    """The organism of a list that names none. Raises `organism_needed` if the list does not show it."""
    return (await call.ask(INFER_ORGANISM, values=sample_of(values))).taxon_id


async def genes_of_names(
    call: Call, names: Sequence[str], organism: str, numbers: BareNumbers
) -> dict[str, MatchResult[MatchedGene]]:
    """What match_genes says of each name. In an organism of which NCBI has no genes, none is found."""
    try:
        return await match_list(call, MATCH_GENES, GENE_PACE, names, organism=organism, numbers=numbers)
    except AmbiguousQueryError as error:
        return dict.fromkeys(names, MatchResult.not_found(error.error.message))
