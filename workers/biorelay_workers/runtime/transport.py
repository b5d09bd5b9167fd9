"""HTTP clients that obey the environment's proxies and certificate authorities.

httpx's own reading of NO_PROXY fails on IPv6 ranges and ignores IPv4 ones, and it refuses to start with a proxy that
it cannot use even if no request would go there. So the proxy is chosen here, for each request.
"""

import functools
import ipaddress
import logging
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx
from socksio import SOCKSError

from biorelay_contracts import __version__
from biorelay_contracts.errors import Reason, UpstreamError
from biorelay_contracts.resources import resource_error

PRODUCT, LIBRARY = f"biorelay/{__version__}", f"python-httpx/{httpx.__version__}"
CONNECT_TIMEOUT = 5.0
SOCKS_PORT = 1080

# At INFO, httpx logs each URL with its query.
logging.getLogger("httpx").setLevel(logging.WARNING)


def new_client(headers: Mapping[str, str] | None = None, *, read_timeout: float | None = None) -> httpx.AsyncClient:
    """A client for the sources and their files. Besides httpx's errors, a request can raise a `BiorelayError`."""
    return httpx.AsyncClient(
        headers={"User-Agent": f"{PRODUCT} ({LIBRARY})", **(headers or {})},
        timeout=httpx.Timeout(read_timeout, connect=CONNECT_TIMEOUT),
        transport=_ProxyTransport(getproxies()),
    )


def proxy_for(url: httpx.URL, proxies: Mapping[str, str]) -> str | None:
    """The proxy on the way to a URL, or None. `proxies` is as `urllib.request.getproxies` gives it."""
    if any(_exempts(entry, url) for entry in re.findall(r"[^,\s]+", proxies.get("no", "").lower())):
        return None
    return proxies.get(url.scheme) or proxies.get("all")


class _ProxyTransport(httpx.AsyncBaseTransport):
    """Sends each request through its proxy, or straight to its host."""

    def __init__(self, proxies: Mapping[str, str]) -> None:
        self._proxies = proxies
        self._transports: dict[str | None, httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(request.url, self._proxies)
        if proxy not in self._transports:
            self._transports[proxy] = _new_transport(proxy)
        try:
            return await self._transports[proxy].handle_async_request(request)
        except (httpx.ConnectError, httpx.ConnectTimeout, SOCKSError) as error:
            if lack := resource_error(error):
                raise lack from None
            if proxy is None:
                raise
            address = _proxy_url(proxy).netloc.decode()
            raise httpx.ProxyError(f"through the proxy at {address}: {str(error) or 'no answer'}") from None

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()


def _exempts(entry: str, url: httpx.URL) -> bool:
    """Whether an entry of NO_PROXY covers a URL: `*`, an address, a range, or a domain with its subdomains."""
    with suppress(ValueError):
        network = ipaddress.ip_network(re.sub(r"^\[([^]]*)\](?!:)", r"\1", entry), strict=False)
        return ipaddress.ip_address(url.host) in network
    try:
        parts = urlsplit(entry if "://" in entry else f"all://{entry}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return False
    if parts.scheme not in ("all", url.scheme) or port not in (
        None,
        url.port or (443 if url.scheme == "https" else 80),
    ):
        return False
    return host in ("*", url.host) or url.host.endswith("." + host.lstrip("*."))


def _new_transport(proxy: str | None) -> httpx.AsyncHTTPTransport:
    try:
        return httpx.AsyncHTTPTransport(verify=_tls_context(), proxy=_proxy_url(proxy) if proxy else None)
    except OSError as error:
        hint = "Set SSL_CERT_FILE to a PEM file that exists, or unset it."
        raise resource_error(error) or _bad_settings("The certificate authorities cannot be read.", hint) from None
    except (ValueError, httpx.InvalidURL):
        hint = "Set HTTPS_PROXY, HTTP_PROXY or ALL_PROXY to a URL that starts with http://, https:// or socks5://."
        raise _bad_settings("The proxy's address cannot be used.", hint) from None


def _proxy_url(proxy: str) -> httpx.URL:
    url = httpx.URL(proxy if "://" in proxy else f"http://{proxy}")
    # Desktops write socks:// for version 5.
    is_socks = url.scheme in ("socks", "socks5", "socks5h")
    return url.copy_with(scheme="socks5", port=url.port or SOCKS_PORT) if is_socks else url


@functools.cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _bad_settings(message: str, hint: str) -> UpstreamError:
    return UpstreamError(message, hint, reason=Reason.BAD_SETTINGS, retryable=False)
