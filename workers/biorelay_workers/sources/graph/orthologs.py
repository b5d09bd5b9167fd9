"""map_orthologs: a gene's counterparts in another organism. Names are never compared.

Between human and mouse the local index answers, from the MGI ids that HGNC lists for each human gene.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from biorelay_contracts.biology import HUMAN, GeneId, gene_id, taxon_id
from biorelay_contracts.curies import ENSEMBL_GENE
from biorelay_contracts.errors import excerpt
from biorelay_contracts.sources.graph import MapOrthologs, Ortholog, OrthologMatch, OrthologPage, OrthologType
from biorelay_workers.kit import GENE_INDEX, Call, Index, MatchResult, clean_identifier, match_page
from biorelay_workers.sources.graph.index import IndexedGene, genes_with, has_hgnc

MOUSE = 10090

Result = MatchResult[Ortholog]

_NOT_AN_ID = Result.invalid(
    "This is not a gene id such as NCBIGene:7157, HGNC:11998 or ENSG00000141510. For a symbol, call match_genes."
)
_NO_ROUTE = Result(
    "error",
    note="The local index cannot answer this. For human and mouse, run `biorelay index add genes` and "
    "`biorelay index add genes --organism mouse`.",
)


async def map_orthologs(request: MapOrthologs, call: Call) -> OrthologPage:
    genes = {text: gene_id(clean_identifier(text)) for text in request.ids}
    indexed = _from_index(call, set(filter(None, genes.values())), taxon_id(request.organism))

    def item(text: str) -> OrthologMatch:
        if (gene := genes[text]) is None:
            return _NOT_AN_ID.to_item(OrthologMatch, excerpt(text))
        if gene in indexed:
            return indexed[gene].to_item(OrthologMatch, text, route="hgnc")
        return _NO_ROUTE.to_item(OrthologMatch, text)

    return match_page(call, OrthologPage, [item(text) for text in request.ids])


# Human and mouse, from the index


def _from_index(call: Call, genes: Collection[GeneId], wanted: int | None) -> dict[GeneId, Result]:
    """The results for the human genes if mouse ones are wanted, or the reverse, where both organisms have an index."""
    if wanted not in (HUMAN, MOUSE):
        return {}
    targets = call.indexes(GENE_INDEX, wanted)
    own = MOUSE if wanted == HUMAN else HUMAN
    results = call.read_index(GENE_INDEX, partial(_read_orthologs, targets[0]), genes, own) if targets else {}
    if results:
        call.cite(targets[0])
    return results


def _read_orthologs(target: Index, own: Index, ids: Sequence[GeneId]) -> dict[GeneId, Result]:
    if not (has_hgnc(own) or has_hgnc(target)):
        return {}
    genes = genes_with(own, [each.text for each in ids])
    orthologs = genes_with(target, _mgi_ids([gene for each in genes.values() for gene in each]))
    way_back = genes_with(own, _mgi_ids([gene for each in orthologs.values() for gene in each]))
    return {each: _result(each, genes[each.text], orthologs, way_back) for each in ids if each.text in genes}


def _mgi_ids(genes: Sequence[IndexedGene]) -> list[str]:
    return list(dict.fromkeys(mgi_id for gene in genes for mgi_id in gene.links.get("mgi", ())))


def _distinct(mgi_ids: Sequence[str], genes: Mapping[str, Sequence[IndexedGene]]) -> list[IndexedGene]:
    return list({gene.curie: gene for mgi_id in mgi_ids for gene in genes.get(mgi_id, ())}.values())


def _result(
    asked: GeneId,
    genes: Sequence[IndexedGene],
    orthologs: Mapping[str, Sequence[IndexedGene]],
    way_back: Mapping[str, Sequence[IndexedGene]],
) -> Result:
    """One input's result. By MGI id, `orthologs` has the wanted organism's genes, and `way_back` its own."""
    mgi_ids = _mgi_ids(genes)
    partners = _distinct(mgi_ids, orthologs)
    # A mouse gene that MGI has and NCBI lacks is an ortholog all the same.
    unlisted = [each for each in mgi_ids if each not in orthologs and genes[0].origins.get("mgi") == "hgnc"]
    notes = [f"HGNC lists the ortholog {', '.join(unlisted)}, for which NCBI has no gene."] if unlisted else []
    matches = []
    for partner in partners:
        kind = _type(len(partners) + len(unlisted), _count_back(partner, way_back))
        ensembl = partner.links.get("ensembl_gene", []) if asked.kind == "ensembl_gene" else []
        if asked.kind == "ensembl_gene" and not ensembl:
            notes.append(f"{partner.symbol} has no Ensembl id, so NCBI's is given.")
        curies = [ENSEMBL_GENE.of(each) for each in ensembl] or [partner.curie]
        matches += [Ortholog(id=curie, symbol=partner.symbol, type=kind) for curie in curies]
    if not matches:
        return Result.not_found(" ".join(notes) or f"HGNC lists no ortholog of {genes[0].symbol}.")
    if len(partners) > 1:
        notes.insert(
            0, f"{genes[0].symbol} has {len(partners)} orthologs: {', '.join(each.symbol for each in partners)}."
        )
    return Result.found(matches, " ".join(notes) or None)


def _count_back(partner: IndexedGene, way_back: Mapping[str, Sequence[IndexedGene]]) -> int:
    """The number of an ortholog's own orthologs in the input's organism."""
    mgi_ids = _mgi_ids([partner])
    return len(_distinct(mgi_ids, way_back)) + sum(each not in way_back for each in mgi_ids)


def _type(forward: int, back: int) -> OrthologType:
    """As in Ensembl, `one_to_many` holds whichever side has the several genes."""
    if forward > 1 and back > 1:
        return "many_to_many"
    return "one_to_many" if forward > 1 or back > 1 else "one_to_one"
