"""A call's options, as an HTTP request gives them."""

from collections.abc import Mapping

from starlette.requests import Request

from biorelay_contracts.protocol import CALLER_HEADER, CallOptions


def call_options(request: Request | None, overrides: Mapping[str, str]) -> CallOptions:
    """The options in a request's headers, which are those of NATS, and in `overrides`."""
    # MCP over stdio has no request.
    return CallOptions.from_headers(overrides if request is None else header_values(request, overrides))


def header_values(request: Request, overrides: Mapping[str, str] | None = None) -> dict[str, str]:
    """A request's headers and the overrides, by lower-case name. A named token is the caller, whatever they say."""
    # Starlette reads headers as Latin-1, but a name with an accent is nearly always sent as UTF-8.
    headers = {name.decode(): value.decode(errors="replace") for name, value in request.scope["headers"]}
    if overrides:
        headers |= {name.lower(): value for name, value in overrides.items()}
    if (user := request.scope.get("user")) and user.username:
        headers[CALLER_HEADER.lower()] = user.username
    return headers
