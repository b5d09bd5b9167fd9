"""An institute's network: TLS to the source, a certificate authority of its own, and a proxy in between."""

import http.server
import json
import select
import socket
import socketserver
import ssl
import threading
import time
from contextlib import contextmanager

import httpx
import pytest
import trustme

from biorelay._connection import in_process
from biorelay_workers.kit import Quota
from biorelay_workers.runtime import ratelimit, transport
from tests.support.relay import without_waits
from tests.support.servers import free_port
from tests.support.toy import GET, SEARCH, ask, gather, settings_for


class Source(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.seen.append((time.monotonic(), self.headers))
        self.rfile.read(int(self.headers["Content-Length"]))
        body = json.dumps([{"key": "a", "value": "fine"}]).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Tunnel(socketserver.BaseRequestHandler):
    """Answers CONNECT, and leads only to the test's own source."""

    def handle(self):
        self.server.seen.append(self.request.recv(4096).split()[1].decode())
        time.sleep(self.server.delays.pop() if self.server.delays else 0)
        self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        self.relay()

    def relay(self):
        with socket.create_connection(self.server.source) as onward:
            other = {self.request: onward, onward: self.request}
            while (ready := select.select(list(other), [], [], 10)[0]) and (data := ready[0].recv(65536)):
                other[ready[0]].sendall(data)


class SocksTunnel(Tunnel):
    """Answers SOCKS 5, and leads only to the test's own source."""

    def handle(self):
        self.request.recv(4096)
        self.request.sendall(b"\x05\x00")
        self.server.seen.append(int.from_bytes(self.request.recv(4096)[-2:]))
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        self.relay()


@contextmanager
def serving(handler, tls=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.seen, server.delays = [], []
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def network(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serving(Source, tls) as source, serving(Tunnel) as proxy:
        proxy.source = source.server_address
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.server_port}")
        transport._tls_context.cache_clear()
        yield source, proxy, settings_for(tmp_path / "store", url=f"https://127.0.0.1:{source.server_port}")
        transport._tls_context.cache_clear()


async def get(settings):
    async with in_process(without_waits(settings)) as caller:
        return await ask(caller, GET, "a")


async def test_requests_go_through_the_proxy_and_say_who_sends_them(network):
    source, proxy, settings = network
    assert (await get(settings))["value"] == "fine"
    assert proxy.seen == [f"127.0.0.1:{source.server_port}"]
    assert source.seen[0][1]["User-Agent"].startswith("biorelay/")


@pytest.mark.parametrize(("no_proxy", "proxied"), [("127.0.0.1", 0), ("fd00::/8,127.0.0.0/8", 0), ("fd00::/8", 1)])
async def test_no_proxy_goes_straight_to_the_hosts_that_it_covers(network, monkeypatch, no_proxy, proxied):
    _, proxy, settings = network
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (await get(settings))["value"] == "fine"
    assert len(proxy.seen) == proxied


@pytest.mark.parametrize(
    ("entries", "url", "is_exempt"),
    [
        ("a.test, *", "https://b.test", True),
        ("A.test", "https://www.a.test", True),
        ("a.test", "https://data.test", False),
        (".a.test", "https://www.a.test", True),
        ("*.a.test", "https://www.a.test", True),
        ("a.test:443", "https://a.test", True),
        ("a.test:8080", "https://a.test", False),
        ("http://a.test", "https://a.test", False),
        ("https://a.test", "https://a.test", True),
        ("fd00::/8", "http://[fd12::1]:81", True),
        ("[fd00::]/8", "http://[fd12::1]", True),
        ("fd00::/8", "http://[fe12::1]", False),
        ("::1", "http://[::1]", True),
        ("[::1]:81", "http://[::1]:81", True),
        ("10.0.0.0/8", "http://10.2.3.4", True),
        ("10.0.0.0/8,fd00::/8,::1,::/0,::,[,a:b,/,.,:,<local>", "https://a.test", False),
    ],
)
def test_the_forms_of_no_proxy(entries, url, is_exempt):
    assert (transport.proxy_for(httpx.URL(url), {"all": "proxy.test", "no": entries}) is None) == is_exempt


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
async def test_requests_go_through_a_socks_proxy(network, monkeypatch, scheme):
    source, _, settings = network
    with serving(SocksTunnel) as proxy:
        proxy.source = source.server_address
        monkeypatch.delenv("HTTPS_PROXY")
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{proxy.server_port}")
        assert (await get(settings))["value"] == "fine"
    assert proxy.seen == [source.server_port]


@pytest.mark.parametrize(
    ("scheme", "reason"), [("http", "unreachable"), ("socks5", "unreachable"), ("socks4", "bad_settings")]
)
async def test_a_proxy_that_cannot_be_used_is_named_and_not_passed_by(network, monkeypatch, scheme, reason):
    source, _, settings = network
    monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:sesame@127.0.0.1:{free_port()}")
    error = (await get(settings))["error"]
    assert (error["reason"], source.seen) == (reason, [])
    assert "proxy" in error["message"]
    assert "sesame" not in str(error)


@pytest.mark.parametrize("certificates", [None, "missing.pem"])
async def test_an_untrusted_certificate_points_to_the_setting(network, monkeypatch, certificates):
    source, _, settings = network
    monkeypatch.setenv("SSL_CERT_FILE", certificates) if certificates else monkeypatch.delenv("SSL_CERT_FILE")
    assert "SSL_CERT_FILE" in (await get(settings))["error"]["recovery_hint"]
    assert source.seen == []


@pytest.mark.parametrize("stalled", [False, True])
async def test_a_slow_connection_or_a_stalled_process_cannot_crowd_arrivals(network, monkeypatch, stalled):
    source, proxy, settings = network
    proxy.delays = [3.7 if stalled else 0.8]
    if stalled:
        monkeypatch.setattr(ratelimit, "RENEWAL_INTERVAL", 60)
    url = settings.upstreams["toy"].url
    async with in_process(settings_for(settings.store, url=url, quota=Quota(per_second=1))) as caller:
        await gather(ask(caller, GET, "a"), ask(caller, SEARCH, "a"))
    first, second = (arrived for arrived, _ in source.seen)
    assert second - first >= 1
