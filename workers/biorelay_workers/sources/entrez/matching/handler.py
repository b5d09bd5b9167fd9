"""The operation itself: each distinct input is matched once, with all others of its kind."""

from collections.abc import Iterable
from typing import TypeVar

from biorelay_contracts.replies import rank_score, single_page
from biorelay_contracts.sources.entrez import GeneMatch, GeneMatchPage, MatchedGene, MatchGenes
from biorelay_workers.kit import Call
from biorelay_workers.sources.entrez.matching.findings import Finding
from biorelay_workers.sources.entrez.matching.identifiers import match_foreign_ids, match_numbers
from biorelay_workers.sources.entrez.matching.inputs import (
    ForeignId,
    GeneNumber,
    Input,
    Invalid,
    Symbol,
    read_input,
)
from biorelay_workers.sources.entrez.matching.symbols import match_symbols
from biorelay_workers.sources.entrez.organisms import confirm, read_organism

KindT = TypeVar("KindT")


async def match_genes(request: MatchGenes, call: Call) -> GeneMatchPage:
    organism = read_organism(request.organism)
    await confirm(call, organism)
    inputs = [read_input(text) for text in request.symbols]
    findings: dict[Input, Finding] = {
        each: Finding(problem="invalid", note=each.reason) for each in _only(Invalid, inputs)
    }
    findings.update((await match_symbols(call, _only(Symbol, inputs), organism)).items())
    findings.update((await match_numbers(call, _only(GeneNumber, inputs), organism)).items())
    findings.update((await match_foreign_ids(call, _only(ForeignId, inputs), organism)).items())
    items = [_item(text, findings[each]) for text, each in zip(request.symbols, inputs, strict=True)]
    if failed := sum(item.status == "error" for item in items):
        call.warn("incomplete", f"{failed} of {len(items)} inputs could not be looked up. Ask again for those.")
    return GeneMatchPage(items=items, pagination=single_page(len(items)), provenance=call.provenance())


def _only(kind: type[KindT], inputs: Iterable[Input]) -> set[KindT]:
    return {each for each in inputs if isinstance(each, kind)}


def _item(text: str, finding: Finding) -> GeneMatch:
    matches = [
        MatchedGene(**gene.identity(), taxon_id=gene.taxon_id, matched_on=finding.matched_on, score=rank_score(rank))
        for rank, gene in enumerate(finding.genes)
    ]
    return GeneMatch(
        input=text, status=finding.status, matches=matches, note=finding.note, error_code=finding.error_code
    )
