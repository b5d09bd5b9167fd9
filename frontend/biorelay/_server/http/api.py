"""Every operation over plain HTTP, as JSON or CSV, at /v1/<operation>."""

import asyncio
import json
import math
import re
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any
from urllib.parse import parse_qsl

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from biorelay._connection import LONG_JSON_BYTES, Connection
from biorelay._render.rows import DelimitedTable, in_parts
from biorelay._render.table import warnings_of
from biorelay._server.connections import CONNECTION_LOST
from biorelay._server.http.access import MAX_BODY_BYTES, AccessControl, Refusal
from biorelay._server.options import header_values
from biorelay._whole_tables import fetch_table
from biorelay_contracts.catalogue import find_operation
from biorelay_contracts.errors import (
    BiorelayError,
    ErrorCode,
    InvalidArgumentError,
    Reason,
    ServiceUnavailableError,
    excerpt,
)
from biorelay_contracts.operation import Operation
from biorelay_contracts.protocol import REQUEST_ID_HEADER, SERVICE_ERROR_CODES, CallOptions, reply_headers
from biorelay_contracts.replies import Json, Reply
from biorelay_contracts.validation import decode_arguments
from biorelay_jobs.pages import all_pages
from biorelay_workers.runtime.gate import take_turn

PREFIX = "/v1/"
JSON, CSV = "application/json", "text/csv"
MAX_QUERY_BYTES = 64 * 1024
"""Room for the longest chemical structure, percent-encoded."""

FORMULA_GUARD_HEADER = "Biorelay-Formula-Guard"
ALL_PAGES_HEADER = "Biorelay-All-Pages"
CURSOR_HEADER = "Biorelay-Cursor"
TOTAL_COUNT_HEADER = "Biorelay-Total-Count"
WARNINGS_HEADER = "Biorelay-Warnings"
PROVENANCE_HEADER = "Biorelay-Provenance"
REPLY_HEADERS = (
    REQUEST_ID_HEADER,
    "Retry-After",
    CURSOR_HEADER,
    TOTAL_COUNT_HEADER,
    WARNINGS_HEADER,
    PROVENANCE_HEADER,
)

PRIVATE_DATA = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
"""Headers that keep a reply out of shared caches, and users' text in it from being taken for a page."""

_METHODS = ("GET", "POST")
_MAX_WARNINGS_BYTES = 2_000
"""Proxies commonly refuse a response whose headers pass 4 KB."""
_QUALITY = re.compile(r";\s*q=([01](?:\.[0-9]*)?)")


class StatusError(Exception):
    """An error about the request for which HTTP has a more exact status than the 400 of its code."""

    def __init__(self, status: int, error: InvalidArgumentError) -> None:
        self.status, self.error = status, error


def is_call(scope: Scope) -> bool:
    """Whether a request is one for `OperationsApi`."""
    return bool(scope["path"].startswith(PREFIX) and scope["method"] in _METHODS)


class OperationsApi:
    """Answers a request by calling the operation that its path names."""

    def __init__(self, connection: Connection, access: AccessControl) -> None:
        self.app = access.private(self._serve, refusal_response)
        self._connection = connection

    def routes(self) -> list[Route]:
        return [Route(PREFIX + "{operation:path}", self.app, methods=_METHODS)]

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._answer(Request(scope, receive))
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        sent = header_values(request)
        headers = reply_headers(sent, error=None)
        try:
            options = CallOptions.from_headers(sent)
            headers[REQUEST_ID_HEADER] = options.request_id
            operation = _find_operation(request.scope["path"].removeprefix(PREFIX))
            has_body = "content-length" in sent or "transfer-encoding" in sent
            body = await read_body(request, operation.request.large_request_hint) if has_body else b""
            arguments = await _read_arguments(request.scope["query_string"], body, operation, options)
            with _UntilHangUp(request):
                return await self._reply(sent, operation, arguments, options, headers)
        except StatusError as failure:
            return error_response(failure.error, failure.status, headers)
        except BiorelayError as error:
            _add_http_advice(error, request)
            return error_response(error, headers=headers)
        except ClientDisconnect:
            return Response(status_code=400)  # Nobody is left to read it.

    async def _reply(
        self,
        sent: Mapping[str, str],
        operation: Operation[Any, Any],
        arguments: Json,
        options: CallOptions,
        headers: dict[str, str],
    ) -> Response:
        """The reply, in the format and with the pages that the request's headers ask for."""
        formula_guard = _is_on(sent, FORMULA_GUARD_HEADER, default="on")
        as_csv = _prefers_csv(sent.get("accept", ""))
        call = partial(self._connection.call, options=options)
        wants_all = _is_on(sent, ALL_PAGES_HEADER, default="off")
        if as_csv:
            advice = None if wants_all else f"Send the header `{ALL_PAGES_HEADER}: on`"
            reply = await fetch_table(call, operation, arguments, asking_for_all=advice)
            return await _csv_response(reply, options, headers, formula_guard=formula_guard)
        if wants_all:
            reply = await all_pages(call, operation, arguments)
            await take_turn(options)
            body = reply.encode()
        else:
            body = await self._connection.call_json(operation, arguments, options)
        return Response(body, headers=PRIVATE_DATA | headers, media_type=JSON)


class _UntilHangUp:
    """Cancels its block and raises if the client hangs up, so that its call spends no more quota."""

    def __init__(self, request: Request) -> None:
        self._lost: asyncio.Future[None] = request.scope["state"][CONNECTION_LOST]
        self._block = anyio.CancelScope()

    def __enter__(self) -> None:
        self._block.__enter__()
        self._lost.add_done_callback(self._cancel)

    def __exit__(self, *exception: Any) -> None:
        self._lost.remove_done_callback(self._cancel)
        if self._block.__exit__(*exception):
            raise ClientDisconnect

    def _cancel(self, lost: object) -> None:
        self._block.cancel()


# Requests


def _find_operation(name: str) -> Operation[Any, Any]:
    try:
        return find_operation(name)
    except InvalidArgumentError as error:
        raise StatusError(404, error) from None


async def _read_arguments(query: bytes, body: bytes, operation: Operation[Any, Any], options: CallOptions) -> Json:
    """The arguments in the body, which is JSON whatever its declared type, or else those in the query."""
    if len(query) + len(body) > LONG_JSON_BYTES:
        await take_turn(options)
    if not body:
        return _read_query(query, operation)
    if query:
        raise InvalidArgumentError(
            "The request has arguments both in its query and in its body.", "Send them all in one of the two."
        )
    # Windows tools begin a file with a byte order mark.
    return decode_arguments(body.removeprefix(b"\xef\xbb\xbf"), operation.request)


async def read_body(request: Request, hint: str) -> bytes:
    """The body, unless it is too large. `hint` says what to do then."""
    body, declared = bytearray(), int(request.headers.get("Content-Length", 0))
    if declared <= MAX_BODY_BYTES:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                break
    if max(declared, len(body)) > MAX_BODY_BYTES:
        raise _too_large(413, "A body", MAX_BODY_BYTES, hint)
    return bytes(body)


def _read_query(query: bytes, operation: Operation[Any, Any]) -> Json:
    """The arguments in a query. Values stay text, which the request's model converts; a list repeats its name."""
    if len(query) > MAX_QUERY_BYTES:
        raise _too_large(414, "A query", MAX_QUERY_BYTES, "Send the arguments as JSON with POST.")
    try:
        pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise InvalidArgumentError(
            "The query is not UTF-8 text.", "Percent-encode it as UTF-8, or send the arguments as JSON with POST."
        ) from None
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    for name, given in values.items():
        if len(given) > 1 and name in operation.arguments and name not in operation.request.list_arguments():
            raise InvalidArgumentError(f"`{name}` is given twice, but it takes one value.", "Keep one of them.")
    return {name: given if len(given) > 1 else given[0] for name, given in values.items()}


def _too_large(status: int, what: str, limit: int, hint: str) -> StatusError:
    error = InvalidArgumentError(f"{what} takes at most {limit:,} bytes.", hint, reason=Reason.TOO_LARGE)
    return StatusError(status, error)


def _is_on(sent: Mapping[str, str], header: str, *, default: str) -> bool:
    choice = sent.get(header.lower(), "").lower() or default
    if choice not in ("on", "off"):
        raise InvalidArgumentError(
            f"{header} must be on or off.", f"Correct it, or leave it out for {default}.", invalid_input=choice
        )
    return choice == "on"


@lru_cache
def _prefers_csv(accept: str) -> bool:
    """Whether an Accept header names CSV, and ranks it above JSON or, at the same rank, before it."""
    ranks = {}
    for entry in accept.lower().split(","):
        quality = _QUALITY.search(entry)
        ranks[entry.partition(";")[0].strip()] = float(quality[1]) if quality else 1
    offered = [kind for kind, rank in ranks.items() if kind in (JSON, CSV) and rank]
    return max(offered, key=ranks.__getitem__, default=JSON) == CSV


# Responses


def error_response(error: BiorelayError, status: int | None = None, headers: Mapping[str, str] = {}) -> Response:
    """An error's envelope, with the status of its code unless another is given."""
    wait = error.error.retry_after or (1 if error.code == ErrorCode.RATE_LIMITED else 0)
    retry = {"Retry-After": str(math.ceil(wait))} if wait else {}
    status = status or int(SERVICE_ERROR_CODES[error.code])
    return Response(error.envelope.encode(), status, {**PRIVATE_DATA, **retry, **headers}, JSON)


def _add_http_advice(error: BiorelayError, request: Request) -> None:
    """Extend the hint where the cause may lie in how HTTP carried the input, which a worker cannot know."""
    refused = error.error.invalid_input or ""
    if " " in refused and b"+" in request.scope["query_string"]:
        error.error.recovery_hint += " In a URL, + means a space: write a plus sign as %2B."
    elif refused == "fresh" and error.code == ErrorCode.INVALID_ARGUMENT:
        error.error.recovery_hint += " For a fresh answer, send the header `Cache-Control: no-cache`."


def refusal_response(refusal: Refusal) -> Response:
    """The envelope for a request that is not let in."""
    error = ServiceUnavailableError(refusal.message, refusal.hint, reason=Reason.UNAUTHORIZED, retryable=False)
    return error_response(error, refusal.status, refusal.headers)


async def _csv_response(
    reply: Reply, options: CallOptions, headers: dict[str, str], *, formula_guard: bool
) -> Response:
    """A reply's rows. The rest of its envelope goes into headers, so that a cut or doubtful table can be told."""
    table = DelimitedTable(type(reply), ",", formula_guard=formula_guard)
    warnings: list[str] = []
    for part in in_parts(reply):
        await take_turn(options)
        table.add(part)
        warnings += warnings_of(part)
    pagination = part.get("pagination", {})
    envelope = {
        CURSOR_HEADER: pagination.get("cursor"),
        TOTAL_COUNT_HEADER: pagination.get("total_count"),
        WARNINGS_HEADER: _as_header([*dict.fromkeys(warnings), *table.omissions()]),
        PROVENANCE_HEADER: json.dumps(part["provenance"]),
    }
    present = {name: str(value) for name, value in envelope.items() if value is not None}
    return Response("\n".join([*table.lines(), ""]), headers=PRIVATE_DATA | headers | present, media_type=CSV)


def _as_header(warnings: list[str]) -> str | None:
    """The warnings as a JSON array in ASCII. If they do not all fit, the last entry says how many are missing."""
    kept: list[str] = []
    for warning in warnings:
        shortened = excerpt(warning, 500)
        if len(json.dumps([*kept, shortened])) > _MAX_WARNINGS_BYTES:
            kept.append(f"The JSON reply has {len(warnings) - len(kept):,} more.")
            break
        kept.append(shortened)
    return json.dumps(kept) if kept else None
