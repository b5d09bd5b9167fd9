"""get_gene and get_pubmed_links."""

from biorelay_contracts.curies import NCBI_GENE
from biorelay_contracts.errors import EntityNotFoundError
from biorelay_contracts.replies import cross_references
from biorelay_contracts.sources.entrez import Gene, GetGene, GetPubmedLinks, PmidPage
from biorelay_workers.kit import Call
from biorelay_workers.sources.entrez.eutils import UIDS
from biorelay_workers.sources.entrez.gene_details import GENE_DETAILS, GeneDetails
from biorelay_workers.sources.entrez.gene_papers import GENE_PAPERS
from biorelay_workers.sources.entrez.gene_summaries import GENE_SUMMARY, GeneSummary, current_genes

_SEARCH_HINT = "Call search_genes and pass the id of a result."


async def get_gene(request: GetGene, call: Call) -> Gene:
    uid = _uid(request.entrez_id)
    # The summary goes first, so that an unknown id never joins a batch of the large records.
    gene = await _require_live(call, uid, await call.fetch(GENE_SUMMARY, uid))
    if request.slim:
        return Gene(**gene.identity(), provenance=call.provenance())
    details = None if request.brief else await _details(call, uid)
    return Gene(
        **gene.identity(),
        description="; ".join(gene.designations) or None,
        summary=gene.summary,
        gene_type=details.gene_type if details else None,
        map_location=gene.map_location,
        chromosome=gene.chromosome,
        aliases=gene.aliases,
        taxon_id=gene.taxon_id,
        cross_references={} if request.brief else _cross_references(gene, details),
        provenance=call.provenance(),
    )


async def get_pubmed_links(request: GetPubmedLinks, call: Call) -> PmidPage:
    uid = _uid(request.entrez_id)
    summary, papers = GENE_SUMMARY.of(uid), GENE_PAPERS.of(uid)
    await call.resolve(summary, papers)
    # Papers prove that a gene exists; without any, only its summary can tell.
    if summary.error and papers.value:
        call.warn_missing("whether the gene is still current", summary.error)
    else:
        await _require_live(call, uid, summary.result())
    pmids, pagination = request.cut_page(papers.result() or [], request.limit)
    return PmidPage(items=[str(pmid) for pmid in pmids], pagination=pagination, provenance=call.provenance())


async def _details(call: Call, uid: int) -> GeneDetails | None:
    wanted = GENE_DETAILS.of(uid)
    await call.resolve(wanted)
    return call.optional(wanted, "the gene's type and most cross-references")


def _cross_references(gene: GeneSummary, details: GeneDetails | None) -> dict[str, list[str]]:
    found = details.model_dump(exclude={"gene_type"}) if details else {}
    return cross_references(**found | {"omim": found.get("omim") or gene.omim, "entrez": [gene.curie]})


def _uid(curie: str) -> int:
    uid = int(NCBI_GENE.local(curie))
    if uid not in UIDS:
        raise _unknown(uid)
    return uid


def _unknown(uid: int) -> EntityNotFoundError:
    curie = NCBI_GENE.of(uid)
    return EntityNotFoundError(f"NCBI has no gene {curie}.", _SEARCH_HINT, invalid_input=curie)


async def _require_live(call: Call, uid: int, gene: GeneSummary | None) -> GeneSummary:
    if gene is None:
        raise _unknown(uid)
    if gene.is_live:
        return gene
    successor = await _successor(call, gene)
    raise EntityNotFoundError(
        f"{gene.curie} ({gene.symbol}) was {f'replaced by {successor}' if successor else 'discontinued'}.",
        f"Ask again with {successor}." if successor else _SEARCH_HINT,
        invalid_input=gene.curie,
        successors=[successor] if successor else [],
    )


async def _successor(call: Call, gene: GeneSummary) -> str | None:
    """The live end of the chain of replacements, or its next link if the end cannot be fetched."""
    if gene.replaced_by is None:
        return None
    end = (await current_genes(call, [gene.replaced_by]))[gene.replaced_by].value
    if end is None:
        return NCBI_GENE.of(gene.replaced_by)
    return end.curie if end.is_live else None
