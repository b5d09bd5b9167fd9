"""Sending one request under a permit. The only module that knows httpx, and none of its errors get past it."""

import functools
import logging
import ssl
import tempfile
import zlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from typing import IO, Any

import anyio
import httpx

from biorelay_contracts import __version__
from biorelay_contracts.errors import Reason, UpstreamError, excerpt
from biorelay_workers.kit import (
    HttpRequest,
    HttpResponse,
    InputRejected,
    SourceFailure,
    Upstream,
)
from biorelay_workers.runtime.quota.permit import Permit

USER_AGENT = f"biorelay/{__version__} (rate-limited gateway; python-httpx/{httpx.__version__})"
CONNECT_TIMEOUT = 5.0
MAX_BYTES_IN_MEMORY = 2**20
UNPACKING_STEP = 2**18

# At INFO, httpx logs each URL with its query.
logging.getLogger("httpx").setLevel(logging.WARNING)


class Http:
    """One source's connections. Each source has its own, so that a hanging one starves no other."""

    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._client: httpx.AsyncClient | None = None

    async def send(self, request: HttpRequest, permit: Permit, max_body_bytes: int, location: str = "") -> HttpResponse:
        """Whoever gets the response closes its body. `location` replaces the path and query after a redirect."""
        try:
            async with permit.in_use():
                with anyio.fail_after(self._upstream.timeout):
                    return await self._exchange(self._build(request, permit, location), permit, max_body_bytes)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise SourceFailure(f"cannot be reached ({excerpt(error) or 'no answer'})", Reason.UNREACHABLE) from None
        except TimeoutError:
            raise SourceFailure(
                f"did not finish its answer within {self._upstream.timeout:g} s", Reason.TIMEOUT
            ) from None
        except (httpx.HTTPError, zlib.error, ssl.SSLError) as error:
            raise SourceFailure(f"broke off or garbled its answer ({type(error).__name__})") from None

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    def _connect(self) -> httpx.AsyncClient:
        if self._client is None:
            try:
                self._client = httpx.AsyncClient(
                    headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"},
                    timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),
                    verify=_tls_context(),
                )
            except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
                raise UpstreamError(
                    f"The proxy or certificate settings cannot be used ({type(error).__name__}).",
                    "Correct HTTPS_PROXY, ALL_PROXY, NO_PROXY or SSL_CERT_FILE.",
                    reason=Reason.BAD_SETTINGS,
                    retryable=False,
                ) from None
        return self._client

    def _build(self, request: HttpRequest, permit: Permit, location: str) -> httpx.Request:
        identity, is_post = self._upstream.identity, request.form is not None
        query = {**request.query, **({} if is_post else identity)}
        url = httpx.URL(self._upstream.url + request.path).copy_merge_params(query)
        return self._connect().build_request(
            "POST" if is_post else "GET",
            url.join(location) if location else url,
            data=None if request.form is None else {**request.form, **identity},
            headers=request.headers,
            extensions={"trace": _watch_writing(permit)},
        )

    async def _exchange(self, request: httpx.Request, permit: Permit, max_body_bytes: int) -> HttpResponse:
        response = await self._connect().send(request, stream=True)
        permit.note_answered()
        try:
            with ExitStack() as on_failure:
                body = on_failure.enter_context(tempfile.SpooledTemporaryFile(MAX_BYTES_IN_MEMORY))
                await _download(response, body, max_body_bytes)
                on_failure.pop_all()
            return HttpResponse(response.status_code, dict(response.headers), body)
        finally:
            await response.aclose()


@functools.cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _watch_writing(permit: Permit) -> Callable[[str, dict[str, Any]], Awaitable[None]]:
    """A new connection can take longer than any margin, so the permit follows the writing itself."""
    is_for_proxy, extra_transit = False, 0.0

    async def trace(event: str, details: dict[str, Any]) -> None:
        nonlocal is_for_proxy, extra_transit
        if event.endswith("connect_tcp.started"):
            # A proxy that inspects TLS may make its own connection only after we have written.
            extra_transit = CONNECT_TIMEOUT
        elif event.endswith(("send_request_headers.started", "send_request_body.started")):
            is_for_proxy = details["request"].method == b"CONNECT"
            permit.check()
        elif event.endswith("send_request_body.complete") and not is_for_proxy:
            permit.note_written(extra_transit)

    return trace


async def _download(response: httpx.Response, body: IO[bytes], limit: int) -> None:
    is_packed = response.headers.get("content-encoding", "identity").lower() != "identity"
    unpacker = _Unpacker()
    async for chunk in response.aiter_raw():
        for piece in unpacker.pieces_of(chunk) if is_packed else [chunk]:
            body.write(piece)
            if body.tell() > limit:
                raise _too_large(limit)
        if response.num_bytes_downloaded > limit:
            raise _too_large(limit)
    if unpacker.stream:
        raise SourceFailure("cut off its answer")


class _Unpacker:
    """Unpacks in bounded steps: httpx would inflate a whole chunk before its size could be checked."""

    stream: "zlib._Decompress | None" = None
    """The gzip member that has begun and not ended. A body may have several, and padding after them."""

    def pieces_of(self, data: bytes) -> Iterator[bytes]:
        while self.stream or (data := data.lstrip(b"\0\r\n")):
            stream = self.stream or zlib.decompressobj(zlib.MAX_WBITS | 32)
            yield (piece := stream.decompress(data, UNPACKING_STEP))
            self.stream, data = (None, stream.unused_data) if stream.eof else (stream, stream.unconsumed_tail)
            if not (data or piece):
                return


def _too_large(limit: int) -> InputRejected:
    message = f"The source's answer is larger than the limit of {limit / 2**20:g} MB."
    return InputRejected(
        UpstreamError(message, "Ask for less, such as the slim record.", reason=Reason.TOO_LARGE, retryable=False)
    )
