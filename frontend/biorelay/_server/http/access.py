"""Who may call over HTTP: the settings, and the check of each request's token, Host and Origin."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import anyio
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from biorelay._lab.settings import TOKEN_MEANING, TOKEN_PATTERN
from biorelay._server.http.tokens import TOKENS_FILE, ValidTokens, digest_of, tokens_path
from biorelay._server.jobs.settings import JobSettings, read_job_settings
from biorelay._server.serving import HOST_PATTERN, PORT_PATTERN, Address
from biorelay_contracts.environment import Environment, SettingsError

TOKEN = "BIORELAY_MCP_TOKEN"
ALLOWED_HOSTS = "BIORELAY_MCP_ALLOWED_HOSTS"
ALLOWED_ORIGINS = "BIORELAY_MCP_ALLOWED_ORIGINS"

MAX_BODY_BYTES = 2 * 2**20
"""Room for the largest arguments that a call may have, even if a client escapes much of their text."""
REVOCATION_INTERVAL = 1.0
"""Seconds between looks at the tokens of open requests. A new request is checked against the file as it is then."""

_AUTHORITY = f"{HOST_PATTERN}(?::{PORT_PATTERN})?"
# Allowed at any address: a container listens on all of its own, and is reached through the host's loopback.
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
LOOPBACK_ORIGIN = f"https?://(?:{'|'.join(map(re.escape, _LOOPBACK_HOSTS))})(?::{PORT_PATTERN})?"
# Never allowed as a Host: some browsers let a web page reach loopback under these.
_WILDCARD_HOSTS = {"0.0.0.0", "[::]"}


@dataclass(frozen=True)
class HttpSettings:
    """Where HTTP is served, and to whom."""

    address: Address
    jobs: JobSettings
    token: str | None = field(default=None, repr=False)
    tokens_file: Path | None = None
    """None only on a server that asks for no token."""
    makes_owner: bool = False
    """Whether no setting names tokens, so that the first start has to make one."""
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()


def read_http_settings(address: Address, environment: Environment, *, no_auth: bool = False) -> HttpSettings:
    token = environment.text(TOKEN, TOKEN_PATTERN, TOKEN_MEANING)
    hosts = _read_list(environment, ALLOWED_HOSTS, _AUTHORITY, "mcp.example.org")
    origins = _read_list(environment, ALLOWED_ORIGINS, f"[a-z][a-z0-9+.-]*://{_AUTHORITY}", "https://app.example.org")
    jobs = read_job_settings(environment)
    if not no_auth:
        makes_owner = not (token or environment.text(TOKENS_FILE))
        return HttpSettings(address, jobs, token, tokens_path(environment), makes_owner, hosts, origins)
    if not address.is_loopback:
        raise SettingsError(f"Other machines can reach {address.host}. Leave out --no-auth, or listen on 127.0.0.1.")
    if hosts:
        raise SettingsError(f"Other machines can reach the names in {ALLOWED_HOSTS}. Leave out --no-auth, or unset it.")
    return HttpSettings(address, jobs, allowed_origins=origins)


def _read_list(environment: Environment, variable: str, pattern: str, example: str) -> tuple[str, ...]:
    entries = (environment.text(variable) or "").lower().replace(",", " ").split()
    if not all(re.fullmatch(pattern, entry) for entry in entries):
        raise SettingsError(f"{variable} must list entries like {example}, with commas and without wildcards or paths.")
    return tuple(entries)


@dataclass(frozen=True)
class Refusal:
    """Why a request is not let in."""

    status: int
    message: str
    hint: str
    headers: Mapping[str, str] = field(default_factory=dict)

    def as_text(self) -> Response:
        return PlainTextResponse(f"{self.message} {self.hint}", self.status, self.headers)


_NO_TOKEN = Refusal(
    401,
    "The token is missing, wrong or revoked.",
    "Send yours in the header `Authorization: Bearer`. Whoever runs the server makes one with `biorelay token add`.",
    {"WWW-Authenticate": 'Bearer realm="biorelay"'},
)
_FOREIGN_ORIGIN = Refusal(
    403,
    "Requests from this web page's Origin are not allowed.",
    f"Add it to {ALLOWED_ORIGINS} or, if it is this server's own page, its host name to {ALLOWED_HOSTS}.",
)
_FOREIGN_HOST = Refusal(
    421, "The server does not answer to this Host name.", f"To allow the name, add it to {ALLOWED_HOSTS}."
)


class AccessControl:
    """Lets in requests with a valid token, an allowed Host, and an allowed Origin or none.

    The last two keep out web pages, which could otherwise call a local server through the user's browser.
    """

    def __init__(self, settings: HttpSettings) -> None:
        self.tokens = ValidTokens(settings.token, settings.tokens_file)
        self._open: dict[anyio.CancelScope, str] = {}
        """The digest of each open request's token."""
        self._last_allowed_site: list[tuple[bytes, bytes]] | None = None
        self._needs_token = settings.tokens_file is not None
        own_host = {settings.address.host} - _WILDCARD_HOSTS
        hosts = _on_any_port([*_LOOPBACK_HOSTS, *own_host, *settings.allowed_hosts])
        # The server's own pages come from the names under which it is reached, with or without a proxy's TLS.
        own_origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
        self._host_and_origin = TransportSecurityMiddleware(
            TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[*own_origins, *settings.allowed_origins])
        )

    def public(self, app: ASGIApp) -> ASGIApp:
        """The app behind the checks of Host and Origin alone. It must hold no data."""
        return _Public(app, self)

    def private(self, app: ASGIApp, refuse: Callable[[Refusal], Response] = Refusal.as_text) -> ASGIApp:
        """The app behind all checks. It finds the name of the request's token with `call_options`."""
        return _Private(app, self, refuse)

    async def end_revoked_requests(self) -> None:
        """Cancel the open requests and streams whose token is no longer valid, until cancelled."""
        while True:
            valid = self.tokens.names()
            for request, digest in self._open.items():
                if digest not in valid:
                    request.cancel()
            await anyio.sleep(REVOCATION_INTERVAL)

    async def check_site(self, request: Request) -> Refusal | None:
        """The refusal of a request's Host or Origin, if either is not allowed."""
        site = [header for header in request.scope["headers"] if header[0] in (b"host", b"origin")]
        if site == self._last_allowed_site:  # The library's check takes a twentieth of a cached call.
            return None
        if refused := await self._host_and_origin.validate_request(request):
            return _FOREIGN_HOST if refused.status_code == _FOREIGN_HOST.status else _FOREIGN_ORIGIN
        self._last_allowed_site = site
        return None

    async def serve(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> Refusal | None:
        """Run the app if the request may come in. Otherwise, or if its token is revoked meanwhile, say why not."""
        request = Request(scope)
        if not self._needs_token:
            if refusal := await self.check_site(request) or _check_embedding(request):
                return refusal
            await app(scope, receive, send)
            return None
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        # Only hashes are compared, so the time that this takes tells nothing about a token.
        digest = digest_of(offered.strip())
        name = self.tokens.names().get(digest)
        if name is None or scheme.lower() != "bearer":
            return _NO_TOKEN
        if refusal := await self.check_site(request):
            return refusal
        with anyio.CancelScope() as open_request:
            self._open[open_request] = digest
            try:
                await app({**scope, "user": _user(digest, name)}, receive, send)
            finally:
                del self._open[open_request]
        return _NO_TOKEN if open_request.cancelled_caught else None


@lru_cache
def _user(digest: str, name: str) -> AuthenticatedUser:
    """By this user, the MCP library keeps an SSE session to the token that opened it."""
    return AuthenticatedUser(AccessToken(token=digest, client_id=name, scopes=[]))


def _check_embedding(request: Request) -> Refusal | None:
    """Refuse a GET that another site makes by a picture or a link. It has no Origin, and would spend the quota."""
    is_embedded = request.headers.get("Sec-Fetch-Site") == "cross-site" and "Origin" not in request.headers
    return _FOREIGN_ORIGIN if is_embedded else None


@dataclass(frozen=True)
class _Public:
    app: ASGIApp
    access: AccessControl

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await self.access.check_site(Request(scope))
        answer = refusal.as_text() if refusal else self.app
        await answer(scope, receive, send)


@dataclass(frozen=True)
class _Private:
    app: ASGIApp
    access: AccessControl
    refuse: Callable[[Refusal], Response]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        last: Message | None = None

        async def send_and_remember(message: Message) -> None:
            nonlocal last
            last = message
            await send(message)

        refusal = await self.access.serve(self.app, scope, receive, send_and_remember)
        if not refusal:
            return
        if last is None:
            await self.refuse(refusal)(scope, receive, send)
        elif last["type"] == "http.response.start" or last.get("more_body"):
            # A stream has sent its status already, so it can only be ended.
            await send({"type": "http.response.body"})


def _on_any_port(names: Iterable[str]) -> list[str]:
    return [form for name in names for form in (name, f"{name}:*")]
