"""The handlers and lookups that make up the service."""

from biorelay_contracts.sources import ensembl
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.ensembl import api, effects, features, orthologs, vep

SERVICE = Service(
    handlers=(
        Handler(ensembl.GET_FEATURE, features.get_feature),
        Handler(ensembl.PREDICT_VARIANT_EFFECTS, vep.predict_variant_effects),
        Handler(ensembl.MATCH_ORTHOLOGS, orthologs.match_orthologs),
    ),
    lookups=(
        api.RELEASE,
        features.FEATURES,
        features.PARTS,
        features.SUCCESSORS,
        effects.EFFECTS,
        orthologs.ORTHOLOGS,
    ),
)
