"""UniProt's address and quota."""

from biorelay_contracts.environment import Environment
from biorelay_workers.kit import Quota, Upstream


def upstream(environment: Environment) -> Upstream:
    return Upstream("https://rest.uniprot.org", Quota(per_second=5), timeout=30)
