"""Matching NCBI's own gene numbers, and the HGNC and Ensembl ids that it indexes."""

from collections.abc import Collection, Mapping, Sequence

from biorelay_contracts.curies import NCBI_GENE
from biorelay_contracts.errors import BiorelayError, ServiceUnavailableError, UpstreamError
from biorelay_workers.kit import Call
from biorelay_workers.sources.entrez import terms
from biorelay_workers.sources.entrez.eutils import UIDS
from biorelay_workers.sources.entrez.gene_summaries import GeneSummary, current_genes
from biorelay_workers.sources.entrez.matching.findings import Finding, distinct, failure, listed
from biorelay_workers.sources.entrez.matching.inputs import ForeignId, GeneNumber
from biorelay_workers.sources.entrez.matching.pooling import attribute
from biorelay_workers.sources.entrez.organisms import MEMBERSHIP, Membership, Organism
from biorelay_workers.sources.entrez.searches import GENE_SEARCH, Search, run_searches


async def match_numbers(call: Call, numbers: Collection[GeneNumber], organism: Organism) -> dict[GeneNumber, Finding]:
    found = await _look_up(call, {number.uid for number in numbers}, organism)
    return {number: found[number.uid] for number in numbers}


async def match_foreign_ids(call: Call, ids: Collection[ForeignId], organism: Organism) -> dict[ForeignId, Finding]:
    try:
        uids = await _genes_by_foreign_id(call, sorted(each.text for each in ids))
    except ServiceUnavailableError:
        raise
    except BiorelayError as error:
        return dict.fromkeys(ids, failure(error))
    found = await _look_up(call, set().union(*uids.values()), organism)
    return {each: _combine(each, [found[uid] for uid in uids[each.text]]) for each in ids}


async def _genes_by_foreign_id(call: Call, ids: Sequence[str]) -> dict[str, list[int]]:
    unknown: set[str] = set()

    async def search(pools: list[list[str]]) -> list[Collection[int]]:
        # Without a filter, as Entrez might answer with the filter's hits when it knows none of the ids.
        searches = (Search(terms.any_of(map(terms.phrase, pool))) for pool in pools)
        results = await run_searches(call, GENE_SEARCH, *searches)
        if not all(hits.is_complete for hits in results):
            raise UpstreamError("NCBI found more genes than it lists.", "Ask again with fewer ids.")
        unknown.update(phrase.upper() for hits in results for phrase in hits.ignored)
        return [hits.uids for hits in results]

    genes = await attribute(ids, search)
    # For a phrase that it lacks, Entrez may search the parts, whose hits prove nothing.
    return {each: [] if each in unknown else uids for each, uids in genes.items()}


def _combine(foreign: ForeignId, findings: Sequence[Finding]) -> Finding:
    if failed := next((finding for finding in findings if finding.problem), None):
        return failed
    if genes := distinct([gene for finding in findings for gene in finding.genes]):
        note = f"NCBI links {foreign.text} to {listed(genes)}." if len(genes) > 1 else None
        return Finding(genes, foreign.kind, note)
    return findings[0] if findings else Finding(note="NCBI Gene links no gene to this id.")


async def _look_up(call: Call, uids: Collection[int], organism: Organism) -> dict[int, Finding]:
    """Each number's live gene, if that belongs to the organism."""
    current = await current_genes(call, sorted(uid for uid in uids if uid in UIDS))
    findings = {uid: Finding(note="NCBI has no gene with this number.") for uid in uids}
    for uid, wanted in current.items():
        if wanted.error:
            findings[uid] = failure(wanted.error)
        elif wanted.value:
            findings[uid] = _finding(uid, wanted.value)
    return findings | await _outsiders(call, findings, organism)


def _finding(uid: int, gene: GeneSummary) -> Finding:
    if not gene.is_live:
        return Finding(note=f"{NCBI_GENE.of(uid)} was discontinued, and has no live successor.")
    if gene.uid == uid:
        return Finding([gene], "entrez")
    return Finding([gene], "retired_id", f"{NCBI_GENE.of(uid)} was replaced by {listed([gene])}.")


async def _outsiders(call: Call, findings: Mapping[int, Finding], organism: Organism) -> dict[int, Finding]:
    """Findings to replace those whose gene is not shown to be the organism's."""
    doubtful = {
        uid: gene
        for uid, finding in findings.items()
        for gene in finding.genes
        if gene.taxon_id != organism.taxon_id and (gene.organism or "").lower() != organism.text.lower()
    }
    keys = {uid: Membership(organism.clause, gene.uid) for uid, gene in doubtful.items()}
    memberships = await call.fetch_each(MEMBERSHIP, keys.values())
    outsiders = {}
    for uid, gene in doubtful.items():
        membership = memberships[keys[uid]]
        if membership.error:
            outsiders[uid] = failure(membership.error)
        elif not membership.value:
            note = f"This is {listed([gene])} of {gene.organism}, not of {organism.text}. Check the organism."
            outsiders[uid] = Finding(note=note)
    return outsiders
