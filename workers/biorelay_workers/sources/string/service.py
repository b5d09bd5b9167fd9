"""The handlers and lookups that make up the service."""

from biorelay_contracts.sources import string as operations
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.string import api, enrichment, index, matching, networks, partners, proteins

SERVICE = Service(
    handlers=(
        Handler(operations.SEARCH_PROTEINS, proteins.search_proteins),
        Handler(operations.MATCH_PROTEINS, matching.match_proteins),
        Handler(operations.GET_INTERACTIONS, partners.get_interactions),
        Handler(operations.GET_NETWORK, networks.get_network),
        Handler(operations.GET_ENRICHMENT, enrichment.get_enrichment),
        Handler(operations.GET_NETWORK_IMAGE_URL, networks.get_network_image_url),
        Handler(operations.GET_NETWORK_IMAGE, networks.get_network_image),
    ),
    lookups=(
        api.VERSION,
        proteins.MAPPING,
        partners.BEST_PARTNERS,
        partners.ALL_PARTNERS,
        networks.NETWORKS,
        enrichment.ENRICHMENTS,
        networks.IMAGES,
    ),
    calls=("entrez", "uniprot"),
    indexes=(index.INDEX,),
)
