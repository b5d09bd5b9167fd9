"""get_gene_sets: the sets of the local index in compact parts, for a job that tests them where it runs."""

from collections.abc import Sequence

from biorelay_contracts.sources.graph import CODING_GENES, GeneSets, GetGeneSets
from biorelay_workers.kit import GENE_INDEX, Call, Index
from biorelay_workers.kit.term_index import TERM_INDEX, Part, TermSet, read_part

_Key = tuple[str, int]
"""A category, and the number of a part of it."""


async def get_gene_sets(request: GetGeneSets, call: Call) -> GeneSets:
    await call.give_way()
    key: _Key = (request.category, request.part)
    name, reader = (GENE_INDEX, _coding_genes) if request.category == CODING_GENES else (TERM_INDEX, _terms)
    part = call.read_index(name, reader, [key], request.taxon_id).get(key)
    reply = GeneSets(indexed_taxa=[index.info.taxon_id for index in call.indexes(name)], provenance=call.provenance())
    if not part:
        return reply
    reply.parts = part.parts
    reply.terms = [each.term for each in part.sets]
    reply.descriptions = [each.name for each in part.sets]
    reply.sizes = [len(each.genes) // 4 for each in part.sets]
    reply.genes = b"".join(each.genes for each in part.sets)
    reply.provenance.source = part.source
    reply.provenance.source_version = part.release
    return reply


def _terms(index: Index, keys: Sequence[_Key]) -> dict[_Key, Part]:
    return {key: part for key in keys if (part := read_part(index, *key))}


def _coding_genes(index: Index, keys: Sequence[_Key]) -> dict[_Key, Part]:
    """The genome as one set. An excerpt of the genes cannot tell it."""
    if index.info.is_excerpt:
        return {}
    numbers = [uid for (uid,) in index.select("SELECT uid FROM genes WHERE gene_type = 'protein-coding'")]
    genome = TermSet.of(CODING_GENES, "protein-coding genes", numbers)
    return {key: Part("entrez", index.info.version or "", 1, [genome] if key[1] == 0 else []) for key in keys}
