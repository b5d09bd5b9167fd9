"""From symbols and identifiers to HGNC's genes."""

import re

from biorelay_contracts.biology import ensembl_gene
from biorelay_contracts.curies import HGNC_GENE, NCBI_GENE
from biorelay_contracts.errors import AmbiguousQueryError
from biorelay_contracts.replies import rank_score, single_page
from biorelay_contracts.sources.hgnc import (
    HgncGene,
    HgncMatch,
    HgncMatchPage,
    MatchHgnc,
    ResolveGeneSymbol,
    SymbolCandidate,
    SymbolKind,
    SymbolPage,
)
from biorelay_workers.kit import Call, Fetch
from biorelay_workers.sources.hgnc.genes import GENES, Term

_FIELDS: dict[SymbolKind, str] = {
    "symbol": "symbol",
    "previous_symbol": "prev_symbol",
    "alias": "alias_symbol",
}
_SYMBOL = re.compile(r'(?=.*\w)[^*?"\\:]{1,100}')


async def resolve_gene_symbol(request: ResolveGeneSymbol, call: Call) -> SymbolPage:
    if not _SYMBOL.fullmatch(request.query):
        raise AmbiguousQueryError(
            "The query is not a gene symbol.",
            "Give one whole symbol, such as TP53. Use search_genes for text and map_identifiers for CURIEs.",
            invalid_input=request.query,
        )
    hits = await _genes_named(request.query, call)
    # HGNC does not say whether letter case matters.
    if not hits and (usual := _usual_spelling(request.query)) != request.query:
        hits = await _genes_named(usual, call)
    candidates = [
        SymbolCandidate(**dict(gene), matched_on=kind, score=rank_score(rank)) for rank, (gene, kind) in enumerate(hits)
    ]
    items, pagination = request.cut_page(candidates, request.page_size)
    return SymbolPage(items=list(items), pagination=pagination, provenance=call.provenance())


async def _genes_named(symbol: str, call: Call) -> list[tuple[HgncGene, SymbolKind]]:
    wanted = {kind: GENES.of(Term(field, symbol)) for kind, field in _FIELDS.items()}
    await call.resolve(*wanted.values())
    hits: dict[str, tuple[HgncGene, SymbolKind]] = {}
    for kind, each in wanted.items():
        # Until there is a hit, a failed request may hide the best one.
        genes = call.optional(each, f"matches on {kind}") if hits else each.result()
        for gene in genes or ():
            hits.setdefault(gene.id, (gene, kind))
    return list(hits.values())


def _usual_spelling(symbol: str) -> str:
    return re.sub(r"^(C[0-9XY]+)ORF", r"\1orf", symbol.upper())


async def match_hgnc(request: MatchHgnc, call: Call) -> HgncMatchPage:
    terms = {text: term for text in request.ids if (term := _term(text))}
    wanted = await call.fetch_each(GENES, terms.values())
    items = [_match(text, wanted[terms[text]] if text in terms else None) for text in request.ids]
    return HgncMatchPage(items=items, pagination=single_page(len(items)), provenance=call.provenance())


def _term(text: str) -> Term | None:
    for field, kind in (("hgnc_id", HGNC_GENE), ("entrez_id", NCBI_GENE)):
        if curie := kind.canonical(text):
            return Term(field, kind.local(curie))
    gene = ensembl_gene(text)
    return Term("ensembl_gene_id", gene) if gene else None


def _match(text: str, wanted: Fetch[list[HgncGene]] | None) -> HgncMatch:
    if wanted is None:
        note = "Not an HGNC or NCBIGene CURIE or an Ensembl gene id."
        return HgncMatch(input=text, status="invalid", matches=[], note=note)
    if error := wanted.error:
        return HgncMatch(input=text, status="error", matches=[], note=error.error.message, error_code=error.code)
    if not wanted.value:
        return HgncMatch(input=text, status="not_found", matches=[], note="HGNC has no such gene.")
    return HgncMatch(input=text, status="ok" if len(wanted.value) == 1 else "ambiguous", matches=wanted.value)
