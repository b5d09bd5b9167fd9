"""enrich_genes: the analysis of `biorelay_workers.enrichment`, a page at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from biorelay_contracts.errors import Reason, excerpt
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.replies import Provenance
from biorelay_contracts.sources.graph import GET_GENE_SETS, EnrichGenes, GeneEnrichmentPage, GeneTerm, GetGeneSets
from biorelay_workers.enrichment.matching import Found, GeneList, Unit, explain_left_out
from biorelay_workers.enrichment.terms import Subset
from biorelay_workers.kit import GENE_INDEX, Call, fit_page, match_list
from biorelay_workers.names.numbers import gene_numbers
from biorelay_workers.sources.graph.gene_sets import get_gene_sets

if TYPE_CHECKING:
    from biorelay_workers.enrichment.analysis import Result

MAX_NAMED = 20


async def enrich_genes(request: EnrichGenes, call: Call) -> GeneEnrichmentPage:
    # These load NumPy, for which other calls should not wait.
    from biorelay_workers.enrichment.analysis import analyse
    from biorelay_workers.enrichment.question import Question

    genes, background = _gene_list(request.genes), _gene_list(request.background or ())
    end = request.offset + request.page_size
    question = Question(
        lists={Subset(): genes.texts},
        numbers=genes.numbers,
        background=background,
        organism=request.organism,
        category=request.category,
        indexed_sets=request.gene_sets or (),
        most_terms=end,
    )
    result = await analyse(question, _Sources(call))

    left_out = result.lists.left_out(genes.texts)
    for message in explain_left_out(left_out, MAX_NAMED):
        call.warn("unmatched", message)
    unmatched = {text for texts in left_out.values() for text in texts}
    unmatched_background = {text for texts in result.lists.left_out(background.texts).values() for text in texts}
    items = [GeneTerm.model_validate(term, from_attributes=True) for term in result.terms[request.offset : end]]
    items, pagination = fit_page(request, items, len(result.terms) + result.unfetched_terms, call)
    return GeneEnrichmentPage(
        items=items,
        pagination=pagination,
        background="custom" if background.texts else "genome",
        background_size=len(result.lists.background) or None,
        matched_count=len(result.lists.all_hits),
        unmatched=[excerpt(text, 100) for text in genes.texts if text in unmatched],
        unmatched_background_count=len(unmatched_background - unmatched),
        provenance=_provenance(result, call),
    )


def _gene_list(values: Iterable[str]) -> GeneList:
    texts = list(dict.fromkeys(filter(None, map(str.strip, values))))
    return GeneList(texts, gene_numbers(texts))


def _provenance(result: "Result", call: Call) -> Provenance:
    """The provenance with the source of the terms, which is what has to be cited."""
    releases = {str(each.source): str(each.release) for each in result.collections}
    source = ", ".join(releases) or "string"
    version = ", ".join(releases.values()) or result.string_version
    return call.provenance().model_copy(update={"source": source, "source_version": version})


@dataclass(frozen=True)
class _Sources:
    """The analysis's way to the operations, within this call's deadline."""

    _call: Call

    @property
    def has_index(self) -> bool:
        return bool(self._call.indexes(GENE_INDEX))

    async def call(self, operation: Operation[Any, ReplyT], arguments: Mapping[str, Any]) -> ReplyT:
        # Over the bus, a full worker would wait for itself.
        if operation.name == GET_GENE_SETS.name:
            return cast(ReplyT, await get_gene_sets(GetGeneSets(**arguments), self._call))
        reply = await self._call.ask(operation, **arguments)
        self._call.pass_on_warnings(reply, {each.code for each in reply.warnings if each.reason != Reason.MORE_PAGES})
        return reply

    async def match(self, unit: Unit, texts: Sequence[str], arguments: Mapping[str, Any]) -> Found:
        results = await match_list(self._call, unit.operation, unit.pace, texts, **arguments)
        return {
            text: result.with_matches([unit.describe(vars(each)) for each in result.matches])
            for text, result in results.items()
        }

    def track(self, title: str, total: int) -> Callable[[int], None]:
        return lambda done: None
