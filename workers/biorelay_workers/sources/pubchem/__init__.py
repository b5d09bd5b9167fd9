"""PubChem, through PUG REST, PUG View and autocomplete."""

from biorelay_contracts.sources import pubchem as operations
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.pubchem import api, compounds, ghs, hits, matching, records, search

SERVICE = Service(
    handlers=(
        Handler(operations.SEARCH_COMPOUNDS, search.search_compounds),
        Handler(operations.SEARCH_STRUCTURES, search.search_structures),
        Handler(operations.GET_COMPOUND, compounds.get_compound),
        Handler(operations.GET_COMPOUND_HAZARDS, compounds.get_compound_hazards),
        Handler(operations.GET_COMPOUND_IMAGE, compounds.get_compound_image),
        Handler(operations.MATCH_COMPOUNDS, matching.match_compounds),
    ),
    lookups=(
        records.PROPERTIES,
        records.SYNONYMS,
        records.REGISTRY_LINKS,
        hits.SEARCHES,
        hits.INCHIKEYS,
        hits.SUGGESTIONS,
        ghs.HAZARDS,
        compounds.IMAGES,
    ),
    upstream=api.upstream,
)
