"""The handlers and lookups that make up the service."""

from biorelay_contracts.sources.clinicaltrials import GET_TRIAL, SEARCH_TRIALS
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.clinicaltrials.search import DATA_DATE, SEARCH, search_trials
from biorelay_workers.sources.clinicaltrials.trials import RECORDS, SUMMARIES, get_trial

SERVICE = Service(
    handlers=(Handler(SEARCH_TRIALS, search_trials), Handler(GET_TRIAL, get_trial)),
    lookups=(SEARCH, DATA_DATE, SUMMARIES, RECORDS),
    calls=("chembl", "opentargets"),
)
