"""map_orthologs: a gene's counterparts in another organism. A likeness of names never makes one `ok`.

Between human and mouse the local index answers, from the MGI ids that HGNC lists for each human gene.
Ensembl's gene trees answer the rest.
"""

from collections.abc import Mapping
from dataclasses import replace

from biorelay_contracts.curies import ENSEMBL_GENE
from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError, Reason, excerpt
from biorelay_contracts.organisms import taxon_id
from biorelay_contracts.sources.ensembl import MATCH_ORTHOLOGS
from biorelay_contracts.sources.graph import (
    MAX_MAPPED_IDS,
    ORTHOLOG_PACE,
    MapOrthologs,
    Ortholog,
    OrthologMatch,
    OrthologPage,
)
from biorelay_workers.kit import Call, MatchResult, clean_identifier, match_page
from biorelay_workers.names.genes import GeneId, gene_id
from biorelay_workers.sources.graph.genes import Genes, genes_of_shared_ids
from biorelay_workers.sources.graph.indexed_orthologs import indexed_orthologs
from biorelay_workers.sources.graph.mapping import map_each
from biorelay_workers.sources.graph.routes import Identifier

SECONDS_FOR_NCBI_IDS = 6
"""Kept back from a list that is too long for its deadline, so that the orthologs found by then get NCBI's ids."""

_ENSEMBL_PACE = ORTHOLOG_PACE._replace(keys_per_call=MAX_MAPPED_IDS)

Result = MatchResult[Ortholog]

_NOT_AN_ID = Result.invalid(
    "This is not a gene id such as NCBIGene:7157, HGNC:11998 or ENSG00000141510. For a symbol, call match_genes."
)
_INDEX_HINT = "Human and mouse need no network after `biorelay index add genes` and the same with `--organism mouse`."


async def map_orthologs(request: MapOrthologs, call: Call) -> OrthologPage:
    """One item for each gene, from the index where it can tell, and otherwise from Ensembl."""
    genes = {text: _read_gene(clean_identifier(text)) for text in request.ids}
    distinct = list(dict.fromkeys(filter(None, genes.values())))
    shared = await genes_of_shared_ids(call, [each.text for each in distinct if each.kind == "ensembl_gene"])
    indexed = indexed_orthologs(call, distinct, shared, taxon_id(request.organism))
    others = [each for each in distinct if each not in indexed]
    asked, release = await _from_ensembl(call, others, shared, request.organism)

    def item(text: str) -> OrthologMatch:
        if (gene := genes[text]) is None:
            return _NOT_AN_ID.to_item(OrthologMatch, excerpt(text))
        if gene in indexed:
            return indexed[gene].to_item(OrthologMatch, text, route="hgnc")
        result = asked[gene]
        if result.reason == Reason.OFFLINE:
            result = replace(result, note=f"{result.note} {_INDEX_HINT}")
        return result.to_item(OrthologMatch, text, route="ensembl")

    return match_page(call, OrthologPage, [item(text) for text in request.ids], release and f"Ensembl {release}")


def _read_gene(text: str) -> GeneId | None:
    """The gene id that a text is. Those of yeast and of mouse strains need their prefix, ENSEMBL:."""
    curie = ENSEMBL_GENE.canonical(text)
    return GeneId("ensembl_gene", ENSEMBL_GENE.local(curie)) if curie else gene_id(text)


async def _from_ensembl(
    call: Call, genes: list[GeneId], shared: Mapping[str, Genes], organism: str
) -> tuple[dict[GeneId, Result], str | None]:
    """Each gene's result, and Ensembl's release. Other ids are mapped to Ensembl's, and their orthologs back."""
    foreign = [gene for gene in genes if gene.kind != "ensembl_gene"]
    starts = {gene: shared.get(gene.text, Genes("ok")).with_matches([gene.text]) for gene in genes}
    mapped = await map_each(call, [Identifier(gene.kind, gene.text) for gene in foreign], "ensembl_gene")
    starts |= {gene: mapped[Identifier(gene.kind, gene.text)] for gene in foreign}
    ids = [value for each in starts.values() for value in each.matches]
    with call.reserving(SECONDS_FOR_NCBI_IDS if foreign else 0):
        found, release = await _ask_ensembl(call, ids, organism)
    results = {gene: _joined(start, found) for gene, start in starts.items()}
    numbers = await _ncbi_ids(call, [match.id for gene in foreign for match in results[gene].matches])
    return results | {gene: _with_ncbi_ids(results[gene], numbers) for gene in foreign}, release


async def _ask_ensembl(call: Call, ids: list[str], organism: str) -> tuple[dict[str, Result], str | None]:
    """The result for each Ensembl id, and the release. Raises only for an organism that Ensembl does not know."""
    results: dict[str, Result] = {each: Result.not_found(f"{each} is not an Ensembl gene id.") for each in ids}
    genes, release = [each for each in results if ENSEMBL_GENE.canonical(ENSEMBL_GENE.of(each))], None
    for part in _ENSEMBL_PACE.divide(genes):
        page = await call.try_ask(MATCH_ORTHOLOGS, ids=list(map(ENSEMBL_GENE.of, part)), organism=organism)
        if isinstance(page, AmbiguousQueryError):
            raise page
        if isinstance(page, BiorelayError):
            results |= dict.fromkeys(part, Result.failed(page))
            continue
        # Failed items are counted again in our own reply.
        has_errors = any(item.status == "error" for item in page.items)
        call.pass_on_warnings(page, codes=("stale",) if has_errors else ("stale", "incomplete"))
        release = page.provenance.source_version
        for gene, item in zip(part, page.items, strict=True):
            matches = [Ortholog(id=each.id, symbol=each.symbol, type=each.type) for each in item.matches]
            results[gene] = Result.of_item(item).with_matches(matches)
    return results, release


def _joined(start: MatchResult[str], found: Mapping[str, Result]) -> Result:
    """The orthologs of all the Ensembl ids that one input was mapped to."""
    if start.status == "error":
        return start.with_matches([])
    result = start.followed_by(found.__getitem__, key=lambda match: match.id)
    if start.reason != Reason.ONE_TO_MANY or result.status == "error":
        return result
    return Result.found(result.matches, result.note) if result.matches else found[start.matches[0]]


async def _ncbi_ids(call: Call, curies: list[str]) -> dict[str, MatchResult[str]]:
    """The NCBI genes of Ensembl genes, by CURIE."""
    identifiers = {curie: Identifier("ensembl_gene", ENSEMBL_GENE.local(curie)) for curie in curies}
    mapped = await map_each(call, set(identifiers.values()), "entrez")
    return {curie: mapped[identifier] for curie, identifier in identifiers.items()}


def _with_ncbi_ids(result: Result, numbers: Mapping[str, MatchResult[str]]) -> Result:
    """The result with NCBI's ids. An ortholog for which there is none keeps Ensembl's."""

    def renumbered(match: Ortholog) -> Result:
        genes = numbers[match.id]
        if genes.matches or genes.status == "error":
            return genes.with_matches([match.model_copy(update={"id": curie}) for curie in genes.matches])
        return Result.found([match], f"No NCBI id was found for {match.symbol or match.id}, so Ensembl's is given.")

    return result.followed_by(renumbered, key=lambda match: match.id)
