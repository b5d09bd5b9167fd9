"""Ensembl's two hosts, which share one quota."""

from biorelay_contracts.environment import Environment
from biorelay_workers.kit import Quota, Upstream, check_forbidden_as_busy


def upstream(environment: Environment) -> Upstream:
    return Upstream(
        "https://rest.ensembl.org",
        Quota(per_second=15),  # That is 54,000 an hour, of the 55,000 allowed.
        timeout=60,
        other_hosts={"grch37": "https://grch37.rest.ensembl.org"},
        check=check_forbidden_as_busy,
    )
