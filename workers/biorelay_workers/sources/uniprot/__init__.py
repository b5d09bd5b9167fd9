"""UniProt's REST API: proteins, and the links between them and their genes."""

from biorelay_contracts.sources.uniprot import GET_PROTEIN, MATCH_UNIPROT, SEARCH_UNIPROT
from biorelay_workers.kit import Handler, Quota, Service, Upstream
from biorelay_workers.sources.uniprot.annotations import ANNOTATIONS
from biorelay_workers.sources.uniprot.matching import match_uniprot
from biorelay_workers.sources.uniprot.proteins import ENTRIES, ENTRIES_OR_RETIRED, SINGLE_ENTRY, get_protein
from biorelay_workers.sources.uniprot.queries import ENTRIES_BY_TERM, SEARCH, TAXA
from biorelay_workers.sources.uniprot.search import search_uniprot

SERVICE = Service(
    handlers=(
        Handler(SEARCH_UNIPROT, search_uniprot),
        Handler(GET_PROTEIN, get_protein),
        Handler(MATCH_UNIPROT, match_uniprot),
    ),
    lookups=(ENTRIES, ENTRIES_OR_RETIRED, SINGLE_ENTRY, ANNOTATIONS, SEARCH, ENTRIES_BY_TERM, TAXA),
    upstream=lambda environment: Upstream("https://rest.uniprot.org", Quota(per_second=5), timeout=30),
    calls=("entrez",),
)
