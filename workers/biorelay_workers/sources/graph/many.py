"""get_many: one operation, repeated for each CURIE of a list."""

import anyio

from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.replies import single_page
from biorelay_contracts.sources.graph import GetMany, ManyError, ManyPage, ManyReply, lookups_by_curie, many_reply
from biorelay_workers.kit import Call


async def get_many(request: GetMany, call: Call) -> ManyPage:
    operation = lookups_by_curie()[request.operation]
    arguments = {"slim": request.slim} if "slim" in operation.arguments else {}
    answers: dict[str, ManyReply | ManyError] = {}

    async def answer(curie: str) -> None:
        reply = await call.try_ask(operation, **{operation.argument_for(curie): curie}, **arguments)
        if isinstance(reply, BiorelayError):
            answers[curie] = ManyError(input=curie, error=reply.error)
        else:
            answers[curie] = many_reply(operation.name, dict(reply, input=curie))

    async with anyio.create_task_group() as tasks:
        for curie in dict.fromkeys(request.ids):
            tasks.start_soon(answer, curie)
    items = [answers[curie] for curie in request.ids]
    return ManyPage(
        operation=operation.name, items=items, pagination=single_page(len(items)), provenance=call.provenance()
    )
