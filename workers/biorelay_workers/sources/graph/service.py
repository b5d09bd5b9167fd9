"""The handlers that make up the service: the one that `enrich` reads the index with, and then the others."""

from biorelay_contracts.sources import UPSTREAM_SOURCE_NAMES, graph
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.graph import gene_ontology, gene_sets


def _across_sources() -> Service:
    from biorelay_workers.sources.graph import drug_trace, enrichment, gene_trace, many, mapping, orthologs

    return Service(
        handlers=(
            Handler(graph.MAP_IDENTIFIERS, mapping.map_identifiers),
            Handler(graph.MAP_ORTHOLOGS, orthologs.map_orthologs),
            Handler(graph.ENRICH_GENES, enrichment.enrich_genes),
            Handler(graph.TRACE_DRUG, drug_trace.trace_drug),
            Handler(graph.TRACE_GENE, gene_trace.trace_gene),
            Handler(graph.GET_MANY, many.get_many),
        )
    )


SERVICE = Service(
    handlers=(Handler(graph.GET_GENE_SETS, gene_sets.get_gene_sets),),
    calls=tuple(UPSTREAM_SOURCE_NAMES),
    indexes=(gene_ontology.INDEX,),
    rest=_across_sources,
)
