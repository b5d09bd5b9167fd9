"""The handlers and lookups that make up the service."""

from biorelay_contracts.sources.reactome import GET_PATHWAY, SEARCH_PATHWAYS
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.reactome.api import RELEASE
from biorelay_workers.sources.reactome.index import INDEX
from biorelay_workers.sources.reactome.pathways import PARTICIPANTS, PATHWAYS, get_pathway
from biorelay_workers.sources.reactome.search import OF_PROTEIN, SEARCH, search_pathways

SERVICE = Service(
    handlers=(Handler(SEARCH_PATHWAYS, search_pathways), Handler(GET_PATHWAY, get_pathway)),
    lookups=(RELEASE, SEARCH, OF_PROTEIN, PATHWAYS, PARTICIPANTS),
    indexes=(INDEX,),
)
