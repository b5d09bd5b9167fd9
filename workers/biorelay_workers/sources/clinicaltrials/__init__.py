"""ClinicalTrials.gov's API, version 2."""

from biorelay_contracts.sources.clinicaltrials import GET_TRIAL, SEARCH_TRIALS
from biorelay_workers.kit import Handler, Quota, Service, Upstream
from biorelay_workers.sources.clinicaltrials.search import DATA_DATE, SEARCH, search_trials
from biorelay_workers.sources.clinicaltrials.trials import RECORDS, SUMMARIES, get_trial

SERVICE = Service(
    handlers=(Handler(SEARCH_TRIALS, search_trials), Handler(GET_TRIAL, get_trial)),
    lookups=(SEARCH, DATA_DATE, SUMMARIES, RECORDS),
    upstream=lambda environment: Upstream(
        "https://clinicaltrials.gov",
        Quota(per_second=1, per_minute=50),
        # Its firewall answers 403 to httpx unless the header begins with the library's own name.
        user_agent="{library} ({product}; rate-limited gateway)",
    ),
    calls=("chembl", "opentargets"),
)
