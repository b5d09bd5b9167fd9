"""Which gene an id means: NCBI's number, another database's id of a gene, or that of a transcript or a protein."""

from collections.abc import Collection, Mapping, Sequence

from biorelay_contracts.curies import NCBI_GENE
from biorelay_contracts.errors import BiorelayError, Reason
from biorelay_contracts.organisms import MODEL_TAXA, organism_name
from biorelay_workers.kit import GENE_INDEX, Call, Fetch, MatchResult
from biorelay_workers.kit.gene_index import Link, dispute_note, linked_genes
from biorelay_workers.names.genes import AnyId
from biorelay_workers.names.results import first_error
from biorelay_workers.sources.entrez.api import UIDS
from biorelay_workers.sources.entrez.gene_pools import genes_by_foreign_id, is_refseq
from biorelay_workers.sources.entrez.gene_search import MEMBERSHIP, Membership, Organism
from biorelay_workers.sources.entrez.gene_summaries import GeneSummary, distinct
from biorelay_workers.sources.entrez.genes import current_genes
from biorelay_workers.sources.entrez.index_reading import genes_numbered, release_that_lacks
from biorelay_workers.sources.entrez.name_matching import Result


async def match_ids(call: Call, ids: Collection[AnyId], organism: Organism) -> dict[AnyId, Result]:
    """Each id's genes in the organism."""
    shown = {each: each.taxon_id for each in ids if each.kind != "entrez"}
    foreign = {taxon: of_other_organism(taxon, organism) for taxon in set(shown.values())}
    results = {each: result for each, taxon in shown.items() if (result := foreign[taxon])}
    found = await genes_of_ids(call, [each for each in ids if each not in results])
    return results | found | await _outside_the_organism(call, found, organism)


async def genes_of_ids(call: Call, ids: Collection[AnyId]) -> dict[AnyId, Result]:
    """Each id's current genes, in whatever organism they are."""
    numbers = {each: int(NCBI_GENE.local(each.text)) for each in ids if each.kind == "entrez"}
    links, results = await _links(call, [each for each in ids if each.kind != "entrez"])
    genes = await _by_number(call, {*numbers.values(), *(uid for link in links.values() for uid in link.uids)})
    results |= {each: genes[uid] for each, uid in numbers.items()}
    return results | {each: _choose(each, link, genes) for each, link in links.items()}


async def _links(call: Call, ids: Sequence[AnyId]) -> tuple[dict[AnyId, Link], dict[AnyId, Result]]:
    """The gene numbers that the index or NCBI links to ids of other databases, and results for the ids that remain."""
    indexed = call.read_index(GENE_INDEX, linked_genes, [each.text for each in ids])
    links = {each: indexed[each.text] for each in ids if each.text in indexed}
    others = [each for each in ids if each.text not in indexed]
    results = await _through_other_sources(call, list(filter(_is_product, others)))
    results |= _lacking_in_index(call, [each for each in others if each.kind == "ensembl_gene"])
    unsettled = sorted(each for each in others if each not in results)
    try:
        searched = await genes_by_foreign_id(call, [each.text for each in unsettled])
    except BiorelayError as error:
        # The ids share their searches, so none of them is to blame.
        return links, results | dict.fromkeys(unsettled, Result.failed(error))
    return links | {each: Link(searched[each.text]) for each in unsettled}, results


def _choose(identifier: AnyId, link: Link, by_number: Mapping[int, Result]) -> Result:
    """One result from those of all the genes that are linked to an id."""
    results = [by_number[uid] for uid in link.uids]
    if len(results) == 1 and results[0].reason != Reason.REPLACED:
        return results[0]
    if not results:
        return _unlinked(identifier, "NCBI links no gene to this id.")
    if failed := first_error(results):
        return failed
    genes = distinct(gene for result in results for gene in result.matches)
    if not genes:
        return results[0]
    if len(genes) == 1:
        return Result.found(genes)
    if link.is_disputed:
        return Result.found(genes, dispute_note(identifier.text), Reason.DISPUTED)
    approved = [gene for gene in genes if gene.approved_symbol]
    if identifier.kind == "ensembl_gene" and len(approved) == 1:
        note = f"Of the {len(genes)} genes that NCBI links to this id, only this one is approved."
        return Result.found(approved, note)
    return Result.found(genes, f"{identifier.text} is linked to {len(genes):,} genes.")


def _unlinked(identifier: AnyId, finding: str) -> Result:
    advice = " A column of symbols may do better." if identifier.kind == "ensembl_gene" else ""
    return Result.not_found(finding + advice)


def _lacking_in_index(call: Call, ids: Sequence[AnyId]) -> dict[AnyId, Result]:
    """The results for the Ensembl ids that their organism's whole index lacks."""
    finding = "Neither NCBI nor the naming authority links a gene to this id in the index"
    releases = call.read_index(GENE_INDEX, release_that_lacks, ids)
    return {each: _unlinked(each, f"{finding} ({release}).") for each, release in releases.items()}


# NCBI's numbers


async def _by_number(call: Call, uids: set[int]) -> dict[int, Result]:
    indexed = call.read_index(GENE_INDEX, genes_numbered, uids)
    others = sorted(uids - indexed.keys())
    current = await current_genes(call, [uid for uid in others if uid in UIDS])
    results = {uid: MatchResult("ok", (gene,)) for uid, gene in indexed.items()}
    return results | {uid: _current(uid, current.get(uid)) for uid in others}


def _current(uid: int, fetch: Fetch[GeneSummary] | None) -> Result:
    if fetch and fetch.error:
        return Result.failed(fetch.error)
    gene = fetch.value if fetch else None
    if gene is None:
        return Result.not_found("NCBI has no gene with this number.")
    if not gene.is_live:
        note = f"NCBI discontinued {NCBI_GENE.of(uid)}, and no current gene replaces it."
        return Result.not_found(note, Reason.RETIRED)
    if gene.uid == uid:
        return Result.found([gene.names])
    return Result.found([gene.names], f"{NCBI_GENE.of(uid)} was replaced by {gene.names.label}.", Reason.REPLACED)


# Transcripts and proteins that only Ensembl or UniProt can tell


def _is_product(identifier: AnyId) -> bool:
    return identifier.kind in ("transcript", "protein") and not is_refseq(identifier.text)


async def _through_other_sources(call: Call, products: Sequence[AnyId]) -> dict[AnyId, Result]:
    if not products:
        return {}
    from biorelay_workers.sources.entrez.products import genes_of_products  # Most lists start sooner without it.

    leads = await genes_of_products(call, [each.text for each in products])
    genes = await genes_of_ids(call, {gene for lead in leads.values() for gene in lead.matches})
    return {each: leads[each.text].followed_by(genes.__getitem__, lambda gene: gene.uid) for each in products}


# Other organisms


def of_other_organism(taxon_id: int | None, organism: Organism) -> Result | None:
    """The result for a cell whose form shows that it is of another organism than the model organism asked for."""
    if taxon_id is None or taxon_id == organism.taxon_id or organism.taxon_id not in MODEL_TAXA:
        return None
    note = f"This is a gene of {organism_name(taxon_id)}, but the organism is {organism.name}."
    return Result.not_found(note, Reason.OTHER_ORGANISM)


async def _outside_the_organism(call: Call, results: Mapping[AnyId, Result], organism: Organism) -> dict[AnyId, Result]:
    """Results to replace those whose gene is not shown to belong to the organism or one of its strains."""
    doubtful = {
        identifier: gene
        for identifier, result in results.items()
        for gene in result.matches
        if gene.taxon_id != organism.taxon_id and (gene.organism or "").lower() != organism.text.lower()
    }
    keys = {identifier: Membership(organism.clause, gene.uid) for identifier, gene in doubtful.items()}
    memberships = await call.fetch_each(MEMBERSHIP, keys.values())
    replacements = {}
    for identifier, gene in doubtful.items():
        membership = memberships[keys[identifier]]
        if membership.error:
            replacements[identifier] = Result.failed(membership.error)
        elif not membership.value:
            note = f"This is {gene.label} of {gene.organism}, but the organism is {organism.name}."
            replacements[identifier] = Result.not_found(note, Reason.OTHER_ORGANISM)
    return replacements
