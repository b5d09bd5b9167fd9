"""The address and quota of ClinicalTrials.gov."""

from biorelay_contracts.environment import Environment
from biorelay_workers.kit import Quota, Upstream


def upstream(environment: Environment) -> Upstream:
    return Upstream(
        "https://clinicaltrials.gov",
        Quota(per_second=1, per_minute=50),
        # Its firewall answers 403 to httpx unless the header begins with the library's own name.
        user_agent="{library} ({product}; rate-limited gateway)",
    )
