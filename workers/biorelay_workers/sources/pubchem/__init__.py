"""PubChem, through PUG REST, PUG View and autocomplete."""

from biorelay_contracts.sources import pubchem as operations
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.pubchem import api, compounds, hazards, matching, search

SERVICE = Service(
    handlers=(
        Handler(operations.SEARCH_COMPOUNDS, search.search_compounds),
        Handler(operations.SEARCH_STRUCTURES, search.search_structures),
        Handler(operations.GET_COMPOUND, compounds.get_compound),
        Handler(operations.GET_COMPOUND_HAZARDS, hazards.get_compound_hazards),
        Handler(operations.GET_COMPOUND_IMAGE, compounds.get_compound_image),
        Handler(operations.MATCH_COMPOUNDS, matching.match_compounds),
    ),
    lookups=(
        compounds.PROPERTIES,
        compounds.SYNONYMS,
        compounds.REGISTRY_LINKS,
        search.SEARCHES,
        search.INCHIKEYS,
        search.SUGGESTIONS,
        hazards.HAZARDS,
        compounds.IMAGES,
    ),
    upstream=api.upstream,
)
