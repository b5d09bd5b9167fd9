"""The handlers and lookups that make up the service."""

from biorelay_contracts.sources import chembl
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.chembl import activities, api, drugs, mechanisms, tables, targets

SERVICE = Service(
    handlers=(
        Handler(chembl.SEARCH_DRUGS, drugs.search_drugs),
        Handler(chembl.GET_DRUG, drugs.get_drug),
        Handler(chembl.MATCH_CHEMBL, drugs.match_chembl),
        Handler(chembl.GET_TARGET_DRUGS, targets.get_target_drugs),
        Handler(chembl.MAP_DRUGS, mechanisms.map_drugs),
        Handler(chembl.MAP_TARGETS, mechanisms.map_targets),
        Handler(chembl.GET_ACTIVITIES, activities.get_activities),
    ),
    lookups=(
        api.RELEASE,
        drugs.SEARCH,
        activities.ACTIVITIES,
        tables.MOLECULES.lookup,
        tables.MOLECULES_BY_INCHIKEY.lookup,
        tables.MECHANISMS.lookup,
        tables.MECHANISMS_BY_TARGET.lookup,
        tables.INDICATIONS.lookup,
        tables.TARGETS.lookup,
        tables.TARGETS_BY_PROTEIN.lookup,
    ),
    calls=("uniprot", "graph"),
)
