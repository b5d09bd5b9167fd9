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

import pytest
import trustme

from biorelay._connection import in_process
from biorelay_workers.kit import Quota
from biorelay_workers.runtime import http as relay_http
from biorelay_workers.runtime import ratelimit
from tests.support.relay import without_waits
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
        with socket.create_connection(self.server.source) as onward:
            other = {self.request: onward, onward: self.request}
            while (ready := select.select(list(other), [], [], 10)[0]) and (data := ready[0].recv(65536)):
                other[ready[0]].sendall(data)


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
        relay_http._tls_context.cache_clear()
        yield source, proxy, settings_for(tmp_path / "store", url=f"https://127.0.0.1:{source.server_port}")
        relay_http._tls_context.cache_clear()


async def get(settings):
    async with in_process(without_waits(settings)) as caller:
        return await ask(caller, GET, "a")


async def test_requests_go_through_the_proxy_and_say_who_sends_them(network):
    source, proxy, settings = network
    assert (await get(settings))["value"] == "fine"
    assert proxy.seen == [f"127.0.0.1:{source.server_port}"]
    assert source.seen[0][1]["User-Agent"].startswith("biorelay/")


async def test_no_proxy_goes_straight_to_the_source(network, monkeypatch):
    _, proxy, settings = network
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert (await get(settings))["value"] == "fine"
    assert proxy.seen == []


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
