"""The handlers and lookups that make up the service."""

from biorelay_contracts.catalogue import SOURCES
from biorelay_contracts.sources.graph import (
    ENRICH_GENES,
    GET_GENE_SETS,
    GET_MANY,
    MAP_IDENTIFIERS,
    MAP_ORTHOLOGS,
    TRACE_DRUG,
    TRACE_GENE,
)
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.graph.drug_trace import trace_drug
from biorelay_workers.sources.graph.enrichment import enrich_genes
from biorelay_workers.sources.graph.gene_ontology import INDEX
from biorelay_workers.sources.graph.gene_sets import get_gene_sets
from biorelay_workers.sources.graph.gene_trace import trace_gene
from biorelay_workers.sources.graph.many import get_many
from biorelay_workers.sources.graph.mapping import map_identifiers
from biorelay_workers.sources.graph.orthologs import map_orthologs

SERVICE = Service(
    handlers=(
        Handler(MAP_IDENTIFIERS, map_identifiers),
        Handler(MAP_ORTHOLOGS, map_orthologs),
        Handler(ENRICH_GENES, enrich_genes),
        Handler(GET_GENE_SETS, get_gene_sets),
        Handler(TRACE_DRUG, trace_drug),
        Handler(TRACE_GENE, trace_gene),
        Handler(GET_MANY, get_many),
    ),
    calls=tuple(source for source in SOURCES if source != "graph"),
    indexes=(INDEX,),
)
