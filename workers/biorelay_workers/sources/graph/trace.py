"""From a drug to its targets, their proteins, and those proteins' partners and papers."""

import re
from collections.abc import Sequence

import anyio

from biorelay_contracts.curies import CHEMBL_ENTITY, PUBCHEM_COMPOUND
from biorelay_contracts.errors import AmbiguousQueryError
from biorelay_contracts.replies import cross_references
from biorelay_contracts.sources.chembl import GET_DRUG, Drug, DrugSummary, Mechanism
from biorelay_contracts.sources.entrez import SEARCH_ARTICLES
from biorelay_contracts.sources.graph import Paper, Trace, TracedDrug, TracedProtein, TraceDrug, TracedTarget
from biorelay_contracts.sources.pubchem import GET_COMPOUND, Compound
from biorelay_workers.kit import Call
from biorelay_workers.sources.graph.identifiers import Identifier
from biorelay_workers.sources.graph.mapping import map_each
from biorelay_workers.sources.graph.proteins import trace_proteins
from biorelay_workers.sources.graph.shortening import shorten


async def trace_drug(request: TraceDrug, call: Call) -> Trace:
    start = await _start(call, request.id)
    papers: list[Paper] = []

    async def find_papers() -> None:
        papers.extend(await _papers_on(call, start.name, request.papers))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(find_papers)
        record = start if isinstance(start, Drug) else await _in_chembl(call, start.id)
        drug = _drug(call, start, record)
        targets = await _targets(call, record.mechanisms if record else [], request)
    trace = Trace(drug=drug, papers=papers, targets=targets, provenance=call.provenance())
    shorten(call, trace, request)
    return trace


async def _start(call: Call, curie: str) -> Drug | Compound:
    """The one hop that a trace cannot do without."""
    record: Drug | Compound
    if CHEMBL_ENTITY.canonical(curie):
        record = await call.ask(GET_DRUG, chembl_id=curie, slim=True)
    else:
        record = await call.ask(GET_COMPOUND, pubchem_id=curie, slim=True)
    call.pass_on_warnings(record)
    return record


async def _in_chembl(call: Call, curie: str) -> Drug | None:
    (result,) = (await map_each(call, [Identifier("pubchem_compound", curie)], "chembl")).values()
    answer = result.answer
    if len(answer.values) > 1:
        raise AmbiguousQueryError(
            f"{curie} fits several of ChEMBL's molecules.",
            f"Trace one of {', '.join(answer.values)}.",
            invalid_input=curie,
        )
    if answer.values:
        record = await call.try_ask(GET_DRUG, chembl_id=answer.values[0], slim=True)
        return call.optional_reply(record, "the drug's targets from ChEMBL")
    if answer.failed:
        call.warn("incomplete", f"Could not find the compound in ChEMBL, so it shows no targets: {answer.note}")
    else:
        call.warn("no_data", "ChEMBL does not have this compound, so its targets are unknown.")
    return None


def _drug(call: Call, start: Drug | Compound, record: Drug | None) -> TracedDrug:
    links = {} if start is record else cross_references(pubchem_compound=[PUBCHEM_COMPOUND.local(start.id)])
    if record is None:
        return TracedDrug(id=start.id, name=start.name, cross_references=links, source="pubchem")
    if not record.mechanisms and not any(notice.code == "incomplete" for notice in record.warnings):
        call.warn("no_data", "ChEMBL has no curated mechanism for this compound. Try get_activities.")
    return TracedDrug(
        **record.model_dump(include=DrugSummary.model_fields.keys() - {"name"}),
        name=record.name or start.name,
        cross_references=record.cross_references | links,
        source="chembl",
        source_version=record.provenance.source_version,
    )


async def _papers_on(call: Call, title: str | None, count: int) -> list[Paper]:
    if not count:
        return []
    # Whatever PubMed reads as syntax, it indexes as a space.
    if not (name := " ".join(re.findall(r"[\w-]+", title or ""))[:200]):
        call.warn("no_data", "The compound has no name to search PubMed for.")
        return []
    reply = await call.try_ask(SEARCH_ARTICLES, query=f'"{name}"[Title/Abstract]', sort="date", page_size=count)
    page = call.optional_reply(reply, "the drug's papers from PubMed")
    return [Paper(**dict(article)) for article in page.items] if page else []


async def _targets(call: Call, mechanisms: Sequence[Mechanism], request: TraceDrug) -> list[TracedTarget]:
    most = request.proteins
    if large := dict.fromkeys(each.target_id or "" for each in mechanisms if len(each.proteins) > most > 0):
        shown = f"Only the first {most} proteins of {', '.join(large)} are traced."
        call.warn("truncated", f"{shown} Raise proteins, or call get_drug for all their ids.")
    proteins = await trace_proteins(call, [curie for each in mechanisms for curie in each.proteins[:most]], request)
    return [_target(each, [proteins[curie] for curie in each.proteins[:most]]) for each in mechanisms]


def _target(mechanism: Mechanism, proteins: Sequence[TracedProtein]) -> TracedTarget:
    is_described = mechanism.target_name or mechanism.proteins
    return TracedTarget(
        id=mechanism.target_id,
        name=mechanism.target_name,
        **mechanism.model_dump(include={"target_type", "organism", "action_type", "mechanism", "variant"}),
        protein_count=len(mechanism.proteins) if is_described else None,
        # Targets share proteins, and each copy may be shortened by itself.
        proteins=[protein.model_copy() for protein in proteins],
    )
