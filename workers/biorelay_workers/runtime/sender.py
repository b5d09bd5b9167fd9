"""One batch's trip to the source: the request, any redirects, and the reading of its reply."""

import io
from collections.abc import Hashable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit

import anyio
import anyio.to_thread

from biorelay_contracts.errors import Reason, UpstreamError, excerpt
from biorelay_workers.kit import HttpResponse, Lookup, SourceFailure, Upstream
from biorelay_workers.runtime.quota.gate import Gate
from biorelay_workers.runtime.quota.permit import Permit
from biorelay_workers.runtime.stats import Stats
from biorelay_workers.runtime.verdict import Verdict, read_response

if TYPE_CHECKING:
    from biorelay_workers.runtime.http import Http

MAX_REDIRECTS = 3
REDIRECTS = (301, 302, 303, 307, 308)
MAX_BYTES_PARSED_INLINE = 2**17


class Sender:
    def __init__(self, upstream: Upstream, gate: Gate, stats: Stats) -> None:
        self._upstream = upstream
        self._gate = gate
        self._stats = stats
        self._http: Http | None = None
        self._parsers = anyio.CapacityLimiter(2)

    async def send(self, lookup: Lookup[Any, Any], keys: Sequence[Hashable], permit: Permit) -> list[Verdict]:
        response = await self._follow_redirects(lookup, keys, permit)
        with closing(response.body):
            await self._gate.signals.slow_down(self._upstream.pace(response.headers))
            arguments = self._upstream, lookup, keys, response
            if response.body.seek(0, io.SEEK_END) <= MAX_BYTES_PARSED_INLINE:
                return read_response(*arguments)
            return await anyio.to_thread.run_sync(read_response, *arguments, limiter=self._parsers)

    async def close(self) -> None:
        if self._http:
            await self._http.close()

    async def _follow_redirects(
        self, lookup: Lookup[Any, Any], keys: Sequence[Hashable], permit: Permit
    ) -> HttpResponse:
        request, location = lookup.request(keys), ""
        self._stats.lookups_sent += len(keys)
        for redirects in range(MAX_REDIRECTS + 1):
            if redirects:
                permit = await self._permit_for_redirect()
            self._stats.requests += 1
            response = await self._connection().send(request, permit, lookup.max_body_bytes, location)
            if response.status not in REDIRECTS or response.status in lookup.accepts:
                return response
            response.body.close()
            location = self._on_same_host(response.headers.get("location", ""))
            request = replace(request, form=None) if response.status == 303 else request
        raise UpstreamError(
            "The source redirects in circles.",
            "Ask again in a minute. If it lasts, `biorelay doctor` tells an outage from a changed API.",
            reason=Reason.REDIRECTED,
        )

    async def _permit_for_redirect(self) -> Permit:
        with anyio.move_on_after(self._upstream.timeout):
            return await self._gate.acquire("interactive")
        raise SourceFailure("redirected the request when no quota was left to follow it")

    def _on_same_host(self, location: str) -> str:
        home = urlsplit(self._upstream.url)
        try:
            target = urlsplit(urljoin(self._upstream.url, location))
            is_home = (target.scheme, target.hostname, target.port) == (home.scheme, home.hostname, home.port)
        except ValueError:
            raise SourceFailure("redirected the request to a malformed address") from None
        if not is_home:
            raise UpstreamError(
                f"The source redirected the request to another host, {excerpt(target.hostname)}; it was not followed.",
                "The source may have blocked this address, or the network may want a login. Run `biorelay doctor`.",
                reason=Reason.REDIRECTED,
                retryable=False,
            )
        return location

    def _connection(self) -> "Http":
        if self._http is None:
            # Imported on first use, so that a command answered from the cache starts sooner.
            from biorelay_workers.runtime.http import Http

            self._http = Http(self._upstream)
        return self._http
