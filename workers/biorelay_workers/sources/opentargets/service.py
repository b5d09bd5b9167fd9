"""The handlers and lookups that make up the service."""

from biorelay_contracts.sources import opentargets
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.opentargets import associations, candidates, diseases, genes

SERVICE = Service(
    handlers=(
        Handler(opentargets.SEARCH_DISEASES, diseases.search_diseases),
        Handler(opentargets.GET_ASSOCIATIONS, associations.get_associations),
        Handler(opentargets.GET_DRUG_CANDIDATES, candidates.get_drug_candidates),
    ),
    lookups=(
        diseases.SEARCH,
        diseases.DISEASES,
        genes.TARGETS,
        genes.BY_HGNC_ID,
        associations.OF_DISEASE,
        associations.OF_GENE,
        associations.OF_PAIR,
        candidates.FOR_DISEASE,
        candidates.SUBTYPES,
        candidates.FOR_SUBTYPE,
        candidates.ON_GENE,
    ),
    calls=("graph",),
)
