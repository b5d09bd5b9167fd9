"""The hops from a target's proteins: to their genes, their STRING partners and their genes' papers."""

from collections.abc import Sequence

import anyio

from biorelay_contracts.errors import BiorelayError, EntityNotFoundError
from biorelay_contracts.operation import ReplyT
from biorelay_contracts.sources.entrez import GET_ARTICLES, GET_PUBMED_LINKS
from biorelay_contracts.sources.graph import Paper, Partner, TracedProtein, TraceDrug
from biorelay_contracts.sources.string import GET_INTERACTIONS
from biorelay_contracts.sources.uniprot import MATCH_UNIPROT, UniprotMatch
from biorelay_workers.kit import Call

_ARTICLES_A_CALL = 100


async def trace_proteins(call: Call, curies: Sequence[str], request: TraceDrug) -> dict[str, TracedProtein]:
    proteins = {curie: TracedProtein(id=curie, source="chembl") for curie in curies}
    if not proteins:
        return proteins
    reply = await call.try_ask(MATCH_UNIPROT, values=list(proteins))
    if page := call.optional_reply(reply, "the proteins' genes from UniProt, and so their partners and papers"):
        proteins |= {item.input: protein for item in page.items if (protein := _protein(call, item))}
    known = [protein for protein in proteins.values() if protein.source == "uniprot"]
    async with anyio.create_task_group() as tasks:
        if request.partners:
            tasks.start_soon(_add_partners, call, known, request.partners)
        if request.papers:
            tasks.start_soon(_add_papers, call, known, request.papers)
    return proteins


def _protein(call: Call, item: UniprotMatch) -> TracedProtein | None:
    if item.status == "error":
        call.warn("incomplete", f"Could not fetch genes from UniProt, and so partners and papers: {item.note}")
    elif item.note:
        call.warn("loose_match" if item.status == "ok" else "no_data", f"{item.input}: {item.note}")
    if item.status != "ok":
        return None
    fields = item.matches[0].model_dump(include={"id", "name", "gene_symbol", "cross_references"})
    return TracedProtein(**fields, source="uniprot")


def _linked(call: Call, proteins: Sequence[TracedProtein], key: str, part: str) -> list[tuple[TracedProtein, str]]:
    """Each protein that has an id under the key, with its first."""
    links = [(protein, protein.cross_references.get(key, [])) for protein in proteins]
    if without := [protein.id for protein, ids in links if not ids]:
        call.warn("no_data", f"UniProt gives no {key} id, and so no {part}, for {', '.join(without)}.")
    if several := [protein.id for protein, ids in links if len(ids) > 1]:
        call.warn("loose_match", f"The {part} of {', '.join(several)} are those of the first of several {key} ids.")
    return [(protein, ids[0]) for protein, ids in links if ids]


def _found(call: Call, reply: ReplyT | BiorelayError, part: str) -> ReplyT | None:
    """UniProt's links outlive some of the records that they name, and asking again would not help."""
    if isinstance(reply, EntityNotFoundError):
        call.warn("no_data", reply.error.message)
        return None
    return call.optional_reply(reply, part)


async def _add_partners(call: Call, proteins: Sequence[TracedProtein], count: int) -> None:
    links = _linked(call, proteins, "string", "partners")
    replies = await call.ask_each(GET_INTERACTIONS, (curie for _, curie in links), limit=count)
    for protein, curie in links:
        if reply := _found(call, replies[curie], "partners from STRING"):
            protein.partners = [
                Partner(id=each.string_id_b, preferred_name=each.preferred_name_b, score=each.score)
                for each in reply.interactions
            ]


async def _add_papers(call: Call, proteins: Sequence[TracedProtein], count: int) -> None:
    links = _linked(call, proteins, "entrez", "papers")
    replies = await call.ask_each(GET_PUBMED_LINKS, (gene for _, gene in links), limit=count)
    pages = {gene: _found(call, replies[gene], "the genes' papers from NCBI Entrez") for _, gene in links}
    pmids = {gene: page.items if page else [] for gene, page in pages.items()}
    papers = await _papers(call, sorted({pmid for each in pmids.values() for pmid in each}))
    for protein, gene in links:
        own = [papers[pmid] for pmid in pmids[gene]]
        protein.gene_papers = sorted(own, key=lambda paper: (paper.year or 0, int(paper.pmid)), reverse=True)


async def _papers(call: Call, pmids: Sequence[str]) -> dict[str, Paper]:
    """A paper that cannot be fetched keeps its PMID."""
    papers = {pmid: Paper(pmid=pmid) for pmid in pmids}
    for start in range(0, len(pmids), _ARTICLES_A_CALL):
        reply = await call.try_ask(GET_ARTICLES, pmids=pmids[start : start + _ARTICLES_A_CALL], slim=True)
        if page := call.optional_reply(reply, "the details of the genes' papers from PubMed"):
            papers |= {article.pmid: Paper(**dict(article)) for article in page.items}
            if page.missing:
                call.warn("no_data", f"PubMed has no record of the papers {', '.join(page.missing)}.")
    return papers
