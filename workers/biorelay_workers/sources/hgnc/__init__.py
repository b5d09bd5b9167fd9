"""HGNC's REST service."""

from biorelay_contracts.sources.hgnc import MATCH_HGNC, RESOLVE_GENE_SYMBOL
from biorelay_workers.kit import Handler, HttpResponse, Quota, Service, SourceBusy, Upstream
from biorelay_workers.sources.hgnc.genes import GENES
from biorelay_workers.sources.hgnc.handlers import match_hgnc, resolve_gene_symbol


def _check(response: HttpResponse) -> None:
    if response.status == 403:
        raise SourceBusy("has blocked this network address for heavy use (403)")


SERVICE = Service(
    handlers=(Handler(RESOLVE_GENE_SYMBOL, resolve_gene_symbol), Handler(MATCH_HGNC, match_hgnc)),
    lookups=(GENES,),
    upstream=lambda environment: Upstream("https://rest.genenames.org", Quota(per_second=10), check=_check),
)
