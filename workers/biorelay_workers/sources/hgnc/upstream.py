"""HGNC's address and quota."""

from biorelay_contracts.environment import Environment
from biorelay_workers.kit import Quota, Upstream, check_forbidden_as_busy


def upstream(environment: Environment) -> Upstream:
    return Upstream("https://rest.genenames.org", Quota(per_second=10), check=check_forbidden_as_busy)
