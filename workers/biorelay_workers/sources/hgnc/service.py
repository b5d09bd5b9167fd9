"""The handlers and lookups that make up the service."""

from biorelay_contracts.errors import Reason as Reason
from biorelay_contracts.sources.hgnc import MATCH_HGNC, RESOLVE_GENE_SYMBOL
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.hgnc.genes import GENES, match_hgnc, resolve_gene_symbol
from biorelay_workers.sources.hgnc.index import INDEX

SERVICE = Service(
    handlers=(Handler(RESOLVE_GENE_SYMBOL, resolve_gene_symbol), Handler(MATCH_HGNC, match_hgnc)),
    lookups=(GENES,),
    indexes=(INDEX,),
)
