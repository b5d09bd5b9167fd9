"""The operation get_bulk_budget."""

from biorelay_contracts.sources.pubchem import BulkBudget, GetBulkBudget
from biorelay_workers.kit import Call


async def get_bulk_budget(request: GetBulkBudget, call: Call) -> BulkBudget:
    per_hour, left, seconds = await call.budget(request.requests)
    return BulkBudget(per_hour=per_hour, left=left, wait_seconds=round(seconds, 1), provenance=call.provenance())
