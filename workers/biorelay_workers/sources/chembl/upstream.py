"""ChEMBL's address and quota."""

from biorelay_contracts.environment import Environment
from biorelay_workers.kit import Quota, Upstream


def upstream(environment: Environment) -> Upstream:
    # An activity query can take 20 s.
    return Upstream("https://www.ebi.ac.uk", Quota(per_second=5), timeout=60)
