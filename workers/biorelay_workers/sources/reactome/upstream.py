"""Reactome's address and quota."""

from biorelay_contracts.environment import Environment
from biorelay_workers.kit import Quota, Upstream


def upstream(environment: Environment) -> Upstream:
    # The participants of a top-level pathway take megabytes.
    # Reactome states no limit, and one user reports 429 at one request a second. The runtime slows down from here.
    return Upstream("https://reactome.org", Quota(per_second=2), timeout=60)
