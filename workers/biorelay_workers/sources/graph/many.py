"""get_many: one operation, repeated for each CURIE of a list."""

from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.replies import single_page
from biorelay_contracts.sources.graph import GetMany, ManyPage, lookups_by_curie
from biorelay_workers.kit import Call


async def get_many(request: GetMany, call: Call) -> ManyPage:
    operation = lookups_by_curie()[request.operation]
    arguments = {"slim": request.slim} if "slim" in operation.arguments else {}
    replies = await call.ask_each(operation, request.ids, **arguments)
    items = [
        reply.envelope if isinstance(reply, BiorelayError) else reply for reply in map(replies.__getitem__, request.ids)
    ]
    return ManyPage(
        operation=operation.name, items=items, pagination=single_page(len(items)), provenance=call.provenance()
    )
