"""Fetching gene sets from the index of the workers, which may be on another machine."""

from collections.abc import Sequence

import numpy as np

from biorelay_contracts.errors import InvalidArgumentError, Reason, UpstreamError, excerpt
from biorelay_contracts.organisms import HUMAN, ncbi_taxon, organism_name, taxon_id
from biorelay_contracts.sources.graph import CODING_GENES, GET_GENE_SETS, GeneSets
from biorelay_workers.enrichment.matching import Sources
from biorelay_workers.enrichment.sets import Collection, owners_of
from biorelay_workers.enrichment.statistics import Integers
from biorelay_workers.kit.index import GENE_INDEX, IndexInfo
from biorelay_workers.kit.term_index import TERM_INDEX

_NO_PART = 1_000
"""A part that no category has, whose reply only describes the index."""


async def require_any_index(sources: Sources) -> None:
    """Refuse at once, before requests are spent on finding the organism, if none has an index of terms."""
    if not (await sources.call(GET_GENE_SETS, {"category": "RCTM", "part": _NO_PART})).indexed_taxa:
        raise _no_index(HUMAN)


async def fetch_collections(sources: Sources, organism: str, categories: Sequence[str]) -> list[Collection]:
    """The sets of these categories, all from one build of the organism's index."""
    taxon = _indexed_taxon(organism)
    replies = {category: await _all_parts(sources, taxon, category) for category in categories}
    if any(taxon not in parts[0].indexed_taxa for parts in replies.values()):
        raise _no_index(taxon)
    if len({part.provenance.retrieved_at for parts in replies.values() for part in parts if part.parts}) > 1:
        raise UpstreamError("The index of terms was renewed while it was being read.", "Run the analysis again.")
    collections = [_joined(category, parts) for category, parts in replies.items() if parts[0].parts]
    lacks_reactome = "RCTM" in replies and not replies["RCTM"][0].parts
    if lacks_reactome or (categories and not collections):
        raise InvalidArgumentError(
            f"The index of terms for {organism} has no {'pathways of Reactome' if lacks_reactome else 'such terms'}.",
            f"Change `gene_sets` or --gene-sets. If the provider has them, `{_command(TERM_INDEX, taxon)}` gets them.",
            reason=Reason.NO_INDEX,
        )
    return collections


async def fetch_coding_genes(sources: Sources, organism: str) -> Integers:
    """The numbers of the organism's protein-coding genes, in ascending order."""
    taxon = _indexed_taxon(organism)
    [reply] = await _all_parts(sources, taxon, CODING_GENES)
    if not reply.genes:
        raise InvalidArgumentError(
            f"Only a whole index of genes can tell the genome, and there is none for {organism}.",
            f"Build it with `{_command(GENE_INDEX, taxon)}`, or give the tested genes as --background.",
            reason=Reason.NO_INDEX,
        )
    return _joined(CODING_GENES, [reply]).genes


def _indexed_taxon(organism: str) -> int:
    if taxon := taxon_id(organism):
        return ncbi_taxon(taxon)
    raise InvalidArgumentError(
        f"Only model organisms have an index, and {excerpt(organism, 40)!r} is not known as one.",
        "Check `organism` or --organism. Other organisms have STRING's terms, and GMT files with a background.",
        reason=Reason.NO_INDEX,
    )


async def _all_parts(sources: Sources, taxon: int, category: str) -> list[GeneSets]:
    arguments = {"category": category, "taxon_id": taxon}
    first = await sources.call(GET_GENE_SETS, arguments)
    others = [await sources.call(GET_GENE_SETS, {**arguments, "part": part}) for part in range(1, first.parts)]
    if any(other.parts != first.parts for other in others):
        raise UpstreamError("The index of terms was changed while it was being read.", "Run the analysis again.")
    return [first, *others]


def _joined(category: str, parts: Sequence[GeneSets]) -> Collection:
    return Collection(
        category,
        [term for part in parts for term in part.terms],
        [description for part in parts for description in part.descriptions],
        owners_of([size for part in parts for size in part.sizes]),
        np.frombuffer(b"".join(part.genes or b"" for part in parts), "<u4"),
        release=parts[0].provenance.source_version or "",
        source=parts[0].provenance.source,
    )


def _no_index(taxon: int) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"GO and Reactome come from the index of terms, and there is none for {organism_name(taxon)}.",
        f"Run `{_command(TERM_INDEX, taxon)}` once where the workers run, or leave out `gene_sets` or --gene-sets.",
        reason=Reason.NO_INDEX,
    )


def _command(name: str, taxon: int) -> str:
    return f"biorelay index add {IndexInfo(name=name, taxon_id=taxon).arguments}"
