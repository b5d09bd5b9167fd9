"""The asynchronous client."""

import asyncio
import copy
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Literal, Self, Unpack

import anyio.to_thread

from biorelay._client.enrichment import EnrichKeywords, Enrichment, enrich_table, with_warnings
from biorelay._client.operations import Operations
from biorelay._connection import Connection
from biorelay._whole_tables import mark_unasked_pages
from biorelay_contracts.catalogue import OPERATIONS, find_operation
from biorelay_contracts.errors import BiorelayError, InvalidArgumentError
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.protocol import DEFAULT_TIMEOUT, CallOptions, Priority, new_request_id
from biorelay_jobs.bulk import Backoff, Failure, bulk_options
from biorelay_jobs.host import run_from_thread
from biorelay_jobs.pages import all_pages

STREAM_WINDOW = 1_000
"""How many ids a stream reads ahead. It is enough to fill every batch, and bounds the stream's memory."""


class Client(Operations):
    """A client with one method for each operation, to be used as `async with Client() as client`.

    A failed call raises a `BiorelayError`. `timeout` is each call's deadline in seconds, and `settings` take the
    place of the environment variables of the same names. `caller` is the name under which the calls take turns with
    those of others, and are counted in `biorelay status`.
    """

    def __init__(
        self,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        priority: Priority = "interactive",
        caller: str = "",
        settings: Mapping[str, str] | None = None,
    ) -> None:
        self._options = CallOptions(timeout, priority, caller=caller)
        self._connection = Connection(settings)

    async def __aenter__(self) -> Self:
        await self._connection.__aenter__()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._connection.__aexit__()

    def with_options(
        self,
        *,
        timeout: float | None = None,
        priority: Priority | None = None,
        traceparent: str | None = None,
        caller: str | None = None,
    ) -> Self:
        """A client on the same connection, whose calls have other options."""
        changes: dict[str, Any] = {
            "timeout": timeout,
            "priority": priority,
            "traceparent": traceparent,
            "caller": caller,
        }
        view = copy.copy(self)
        view._options = replace(self._options, **{name: value for name, value in changes.items() if value is not None})
        return view

    async def all_pages(self, operation: str, /, *, fresh: bool = False, **arguments: Any) -> Any:
        """Call an operation, such as "get_activities", and follow its cursor to the last page.

        Returns one reply of the operation's usual type, which holds the rows of all pages. Each page has the
        client's `timeout`, and a page that fails raises its error.
        """
        send = partial(self._send, options=replace(self._options, fresh=fresh))
        called = find_operation(operation)
        reply = await all_pages(send, called, arguments)
        # `_send` saw the page sizes that `all_pages` adds, and took them for the caller's.
        mark_unasked_pages(reply, called, arguments)
        return reply

    def stream(
        self, operation: str, ids: Iterable[str], *, fresh: bool = False, wait: bool = False, **arguments: Any
    ) -> AsyncGenerator[tuple[str, Any], None]:
        """Look up any number of CURIEs at bulk priority, in bounded memory.

        Yields each id, in order, with its reply or its `BiorelayError`. `operation` names one that takes a
        single CURIE, such as "get_compound", and `arguments` go with every call. With `wait`, PubChem's hourly budget
        is waited for however long that takes, and otherwise for ten minutes.
        """
        chosen = _curie_operation(operation)
        if isinstance(ids, str):
            raise InvalidArgumentError(
                "`ids` must be a list, but it is one string.",
                'Pass a list of CURIEs, such as ["NCBIGene:7157"].',
                invalid_input=ids,
            )
        id_argument = next(iter(chosen.arguments))
        options = bulk_options(replace(self._options, fresh=fresh))

        async def look_up(curie: str) -> Any:
            return await self._send(chosen, dict(**arguments, **{id_argument: curie}), options)

        return _stream(look_up, ids, Backoff(STREAM_WINDOW, wait=wait))

    async def annotate(
        self,
        values: Iterable[object],
        kind: Literal["gene", "compound", "protein"],
        *,
        organism: str | int | None = None,
        fields: str | Iterable[str] = (),
        orthologs: str | int | None = None,
        fresh: bool = False,
        wait: bool = False,
    ) -> list[dict[str, Any]]:
        """Annotate any number of values, such as a column of a data frame, at bulk priority.

        Returns one row for each value, in order, for `pandas.DataFrame`: `input`, and the columns that
        `biorelay annotate` adds. A failing source raises nothing: its rows have the status `error`, and
        repeating the call fills them in. Without `organism`, ids tell theirs and names must look human.
        `fields` names more columns.
        `orthologs` names an organism in which to find each gene's orthologs.
        `wait` waits for PubChem's hourly budget however long that takes.
        """
        # Imported here, so that programs that never annotate start faster.
        from biorelay_jobs.annotate.plan import Plan
        from biorelay_jobs.annotate.values import annotate_values

        plan = Plan(kind, organism, fields, orthologs)
        return await annotate_values(values, plan, self._connection, replace(self._options, fresh=fresh), wait=wait)

    async def enrich(self, table: object, **options: Unpack[EnrichKeywords]) -> Enrichment:
        """Find the enriched terms of a data frame, a list of genes or the file at a path, at bulk priority.

        The options are those of `biorelay enrich`, as in `where=["padj<0.05"], gene_sets=["go"]`, and `background`
        may also be a list or a data frame. Nothing is written without `output`, `plot` or `network`.
        """
        job = partial(enrich_table, table, options, self._connection, run_from_thread, self._options)
        return with_warnings(await anyio.to_thread.run_sync(job))

    async def _call(self, operation: Operation[Any, ReplyT], fresh: bool, /, **arguments: Any) -> ReplyT:
        return await self._send(operation, arguments, replace(self._options, fresh=True) if fresh else self._options)

    async def _send(
        self, operation: Operation[Any, ReplyT], arguments: Mapping[str, Any], options: CallOptions
    ) -> ReplyT:
        given = {name: value for name, value in arguments.items() if value is not None}
        reply = await self._connection.call(operation, given, replace(options, request_id=new_request_id()))
        mark_unasked_pages(reply, operation, given)
        return reply


async def _stream(
    call: Callable[[str], Awaitable[Any]], ids: Iterable[str], backoff: Backoff
) -> AsyncGenerator[tuple[str, Any], None]:
    """Yield each id with its reply or error, in order, while the calls for the following ids are under way."""

    async def look_up(position: int, curie: str) -> tuple[str, Any]:
        while True:
            try:
                async with backoff.open_calls:
                    reply = await call(curie)
            except BiorelayError as error:
                delay = backoff.retry_delay(position, Failure.of(error))
                if not delay:
                    return curie, error.with_traceback(None)
            else:
                backoff.note_answers(1)
                return curie, reply
            await asyncio.sleep(delay)

    # These are plain tasks, because a generator must not yield inside a task group.
    new_tasks = (asyncio.create_task(look_up(position, curie)) for position, curie in enumerate(ids))
    window: deque[asyncio.Task[tuple[str, Any]]] = deque()
    try:
        window.extend(islice(new_tasks, STREAM_WINDOW))
        while window:
            yield await window.popleft()
            window.extend(islice(new_tasks, 1))
    finally:
        for task in window:
            task.cancel()
        await asyncio.gather(*window, return_exceptions=True)


def _curie_operation(name: str) -> Operation[Any, Any]:
    """The operation of this name, which must take a single CURIE."""
    operation = find_operation(name)
    if operation.takes is None:
        choices = ", ".join(each.name for each in OPERATIONS.values() if each.takes)
        raise InvalidArgumentError(
            f"{name} cannot be streamed, because it does not take a single CURIE.", f"The choices are {choices}."
        )
    return operation
