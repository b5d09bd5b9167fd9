"""HGNC's REST service: the approved names of human genes."""

from biorelay_contracts.errors import Reason as Reason
from biorelay_contracts.sources.hgnc import MATCH_HGNC, RESOLVE_GENE_SYMBOL
from biorelay_workers.kit import Handler, HttpResponse, Quota, Service, SourceBusy, Upstream
from biorelay_workers.sources.hgnc.genes import GENES, match_hgnc, resolve_gene_symbol
from biorelay_workers.sources.hgnc.index import INDEX


def _check(response: HttpResponse) -> None:
    """Raise for status 403, with which HGNC refuses an address that went over its quota. Several mean a block."""
    if response.status == 403:
        raise SourceBusy("answered with HTTP status 403, as it does after heavy use")


SERVICE = Service(
    handlers=(Handler(RESOLVE_GENE_SYMBOL, resolve_gene_symbol), Handler(MATCH_HGNC, match_hgnc)),
    lookups=(GENES,),
    indexes=(INDEX,),
    upstream=lambda environment: Upstream("https://rest.genenames.org", Quota(per_second=10), check=_check),
)
