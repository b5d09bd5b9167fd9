"""What a job tells its user about PubChem's hourly budget for requests that serve a single record."""

from typing import TYPE_CHECKING

from biorelay_contracts.wording import counted, duration
from biorelay_jobs.bulk import MAX_BUDGET_WAIT

if TYPE_CHECKING:
    from biorelay_contracts.sources.pubchem import BulkBudget

WAITING = "The job is waiting, as bulk work has spent its hourly budget of requests for single records at PubChem."


def budget_warning(requests: int, budget: "BulkBudget", *, wait: bool) -> str:
    """What a budget means for a job that may need more requests than are left of it."""
    if wait or budget.wait_seconds <= MAX_BUDGET_WAIT:
        outcome = f"The job waits for the rest, for up to {duration(budget.wait_seconds)}."
    else:
        outcome = (
            "The job does what that allows, and marks the other rows error. Run it again later to go on, "
            f"or let it wait up to {duration(budget.wait_seconds)} with --wait (in Python, wait=True)."
        )
    return (
        f"This job needs up to {counted(requests, 'request')} to PubChem that each serve one compound. So that PubChem "
        f"does not block this network address, bulk work has a budget of {budget.per_hour:,} such requests an hour, "
        f"of which {budget.left:,} can be sent now. {outcome} To change the budget, set BIORELAY_PUBCHEM_BULK_PER_HOUR "
        "where the workers run: here, or else on the fleet or the lab's server."
    )
