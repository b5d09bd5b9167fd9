"""Working through a long list, and asking another operation about one."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import anyio

from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError, Reason
from biorelay_contracts.operation import Operation
from biorelay_contracts.pacing import Pace
from biorelay_workers.kit.call import Call
from biorelay_workers.names.results import MatchResult

ResultT = TypeVar("ResultT")

CHARACTERS_A_TURN = 5_000
"""Several hundred symbols, or a few long cells. Either take some milliseconds."""


async def map_in_turns(call: Call, function: Callable[[str], ResultT], texts: Iterable[str]) -> dict[str, ResultT]:
    """What a function makes of each distinct text. Other calls and the worker's heartbeats go on in between."""
    results: dict[str, ResultT] = {}
    work = 0
    for text in dict.fromkeys(texts):
        results[text] = function(text)
        work += len(text)
        if work >= CHARACTERS_A_TURN:
            work = 0
            await call.give_way()
    return results


async def match_list(
    call: Call, operation: Operation[Any, Any], pace: Pace, values: Sequence[str], **arguments: Any
) -> dict[str, MatchResult[Any]]:
    """Each distinct value's result from an operation that has one item for each input.

    A call that fails makes its values `error`. Only one that refuses the other arguments, such as an unknown
    organism, is raised.
    """
    results: dict[str, MatchResult[Any]] = {}
    refusals: list[AmbiguousQueryError] = []
    open_calls = anyio.Semaphore(pace.open_calls)

    async def ask(part: Sequence[str]) -> None:
        async with open_calls:
            page = await call.try_ask(operation, **{next(iter(operation.arguments)): part}, **arguments)
        if isinstance(page, AmbiguousQueryError):
            refusals.append(page)
        elif isinstance(page, BiorelayError):
            results.update(dict.fromkeys(part, MatchResult.failed(page)))
        else:
            call.pass_on_warnings(page, codes=("stale", "index_unusable"))
            results.update(zip(part, map(MatchResult.of_item, page.items), strict=True))
            left_out = [value for value in part if results[value].reason == Reason.TOO_LARGE]
            if 0 < len(left_out) < len(part):
                await ask(left_out)

    async with anyio.create_task_group() as tasks:
        for part in pace.divide(list(dict.fromkeys(values))):
            tasks.start_soon(ask, part)
    if refusals:
        raise refusals[0]
    return results
