"""The handlers and lookups that make up the service."""

from biorelay_contracts.sources import pubchem as operations
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.pubchem import budget, compounds, exchange, hazards, matching, search

SERVICE = Service(
    handlers=(
        Handler(operations.SEARCH_COMPOUNDS, search.search_compounds),
        Handler(operations.SEARCH_STRUCTURES, search.search_structures),
        Handler(operations.GET_COMPOUND, compounds.get_compound),
        Handler(operations.GET_COMPOUND_HAZARDS, hazards.get_compound_hazards),
        Handler(operations.GET_COMPOUND_IMAGE, compounds.get_compound_image),
        Handler(operations.MATCH_COMPOUNDS, matching.match_compounds),
        Handler(operations.COMPARE_NAME_ROUTES, exchange.compare_name_routes),
        Handler(operations.GET_BULK_BUDGET, budget.get_bulk_budget),
    ),
    lookups=(
        compounds.PROPERTIES,
        compounds.SYNONYMS,
        compounds.REGISTRY_LINKS,
        search.SEARCHES,
        search.INCHIKEYS,
        search.SUGGESTIONS,
        exchange.LISTS,
        exchange.CAUTIOUS_SEARCHES,
        exchange.COMPARED_LISTS,
        exchange.COMPARED_SEARCHES,
        hazards.HAZARDS,
        compounds.IMAGES,
    ),
)
