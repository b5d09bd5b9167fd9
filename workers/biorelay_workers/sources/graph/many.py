"""get_many: one operation, repeated for each CURIE of a list."""

from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.replies import single_page
from biorelay_contracts.sources.graph import GetMany, ManyError, ManyPage, lookups_by_curie, many_reply
from biorelay_workers.kit import Call


async def get_many(request: GetMany, call: Call) -> ManyPage:
    operation = lookups_by_curie()[request.operation]
    arguments = {"slim": request.slim} if "slim" in operation.arguments else {}
    replies = await call.ask_each(operation, request.ids, **arguments)
    items = [
        ManyError(input=curie, error=reply.error)
        if isinstance(reply := replies[curie], BiorelayError)
        else many_reply(operation.name, dict(reply, input=curie))
        for curie in request.ids
    ]
    return ManyPage(
        operation=operation.name, items=items, pagination=single_page(len(items)), provenance=call.provenance()
    )
