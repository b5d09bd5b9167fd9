"""The handlers and lookups that make up the service."""

from biorelay_contracts.sources.uniprot import GET_PROTEIN, MATCH_UNIPROT, SEARCH_UNIPROT
from biorelay_workers.kit import Handler, Service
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
    calls=("entrez",),
)
