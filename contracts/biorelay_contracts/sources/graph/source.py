"""The source as the catalogue lists it."""

from biorelay_contracts.operation import Source
from biorelay_contracts.sources.graph.enrichment import ENRICH_GENES, GET_GENE_SETS
from biorelay_contracts.sources.graph.many import GET_MANY
from biorelay_contracts.sources.graph.mapping import MAP_IDENTIFIERS, MAP_ORTHOLOGS
from biorelay_contracts.sources.graph.traces import TRACE_DRUG, TRACE_GENE

SOURCE = Source(
    name="graph",
    title="Across sources",
    summary="Mapping identifiers, enriching a gene list, tracing a drug or gene, and many records in one call",
    credit="Joins the other sources, and each part keeps its source's terms. Traces hold ChEMBL data (CC BY-SA 3.0). "
    "The index of terms holds the [Gene Ontology](https://geneontology.org), under CC BY 4.0: cite its release.",
    operations=(MAP_IDENTIFIERS, MAP_ORTHOLOGS, ENRICH_GENES, GET_GENE_SETS, TRACE_DRUG, TRACE_GENE, GET_MANY),
)
