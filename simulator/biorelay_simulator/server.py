"""The HTTP server, with a thread for each connection.

Faults need the bare socket, which ASGI hides, and with threads a slow answer never delays the clocking
of another arrival.
"""

import socket
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qs, unquote

from biorelay_simulator import control
from biorelay_simulator.downloads import DOWNLOADS
from biorelay_simulator.faults import Fault
from biorelay_simulator.source import HTML, JSON, XML, Rejection, Reply, Request, Source, is_number, json_reply
from biorelay_simulator.sources import SOURCES
from biorelay_simulator.traffic import Admission, Traffic

SERVED = (*SOURCES, DOWNLOADS)
MAX_BODY_BYTES = 4_000_000
DRIP_SECONDS = 0.5

_NO_FAULT = Fault()
_BODILESS_STATUSES = (204, 304)


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024
    allow_reuse_address = sys.platform != "win32"  # There it would let two servers share a port.

    def __init__(self, host: str, port: int, latency: float, traffic: Traffic) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.latency = latency
        self.traffic = traffic
        self.closing = threading.Event()
        self._connections: set[socket.socket] = set()
        super().__init__((host, port), _Handler)

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def server_close(self) -> None:
        """Wake every waiting handler and drop its connection."""
        super().server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.closing.set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server_version = "biorelay-simulator"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        with suppress(OSError):  # Clients may leave at any moment.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing: `Traffic` keeps the log, and a URL can hold a key."""

    def do_GET(self) -> None:
        try:
            request = self._read_request()
        except Rejection as rejection:
            self._send(json_reply({"error": rejection.message}, rejection.status, {"Connection": "close"}))
            return
        if request.path.startswith(control.PREFIX):
            self._send(control.answer(self.server.traffic, request))
        elif source := next((each for each in SERVED if request.path.startswith(each.prefixes)), None):
            self._imitate(source, request)
        else:
            paths = {each.name: each.prefixes for each in SERVED} | {"controls": (control.PREFIX,)}
            self._send(json_reply({"error": "no simulated source has this path", "paths": paths}, 404))

    do_POST = do_GET

    def _read_request(self) -> Request:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self._read_body(headers)
        path, _, query = self.path.partition("?")
        if "x-www-form-urlencoded" in headers.get("content-type", ""):
            query += "&" + body.decode(errors="replace")
        return Request(self.command, unquote(path), parse_qs(query, keep_blank_values=True), headers, body)

    def _read_body(self, headers: dict[str, str]) -> bytes:
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not is_number(length):
            raise Rejection(411, "a request body needs a valid Content-Length")
        if int(length) > MAX_BODY_BYTES:
            raise Rejection(413, f"a request body may have at most {MAX_BODY_BYTES:,} bytes")
        return self.rfile.read(int(length))

    def _imitate(self, source: Source, request: Request) -> None:
        admission = self.server.traffic.admit(source, request)
        fault = admission.fault or _NO_FAULT
        due = time.monotonic() + self.server.latency + fault.delay
        try:
            if fault.mode == "hang":
                self._hang()
                return
            reply = _compose(source, request, admission)
            self.server.closing.wait(due - time.monotonic())
            self._deliver(reply, fault, admission)
        finally:
            self.server.traffic.finish(admission, None)

    def _hang(self) -> None:
        self.close_connection = True
        while self.connection.recv(4096):
            pass

    def _deliver(self, reply: Reply, fault: Fault, admission: Admission) -> None:
        head, body = self._head(reply), reply.body
        if fault.mode == "drip":
            self.wfile.write(head)
            self._drip(body[:-1])
            head, body = b"", body[-1:]
        elif fault.mode == "cut":
            self.close_connection = True
            body = body[: len(body) // 2]
        # Before the last byte leaves: a client that has its answer must not find it still in flight.
        self.server.traffic.finish(admission, reply.status)
        self.wfile.write(head + body)

    def _drip(self, body: bytes) -> None:
        for position in range(len(body)):
            self.wfile.write(body[position : position + 1])
            self.server.closing.wait(DRIP_SECONDS)

    def _send(self, reply: Reply) -> None:
        self.wfile.write(self._head(reply) + reply.body)

    def _head(self, reply: Reply) -> bytes:
        usual = {"Server": self.server_version, "Content-Type": reply.content_type}
        headers = usual | {"Content-Length": str(len(reply.body))} | reply.headers
        # Of names that differ only in case the last wins, so that a fault can replace any header.
        lines = {name.lower(): f"{name}: {value}\r\n" for name, value in headers.items()}
        self.close_connection |= lines.get("connection", "").endswith("close\r\n")
        reason = self.responses.get(reply.status, ("Unknown",))[0]
        return f"HTTP/1.1 {reply.status} {reason}\r\n{''.join(lines.values())}\r\n".encode()


def _compose(source: Source, request: Request, admission: Admission) -> Reply:
    """The reply to send: a refusal, an injected failure or the source's own answer."""
    fault = admission.fault or _NO_FAULT
    if admission.refused:
        reply = source.failure(request, source.refusal_status)
    elif fault.status is None:
        reply = source.reply(request)
    elif fault.body:
        reply = Reply(fault.body.encode(errors="replace"), _content_type(fault.body), int(fault.status))
    else:
        reply = source.failure(request, int(fault.status))
    body = source.drift(reply.body) if admission.drifted else reply.body
    if reply.status in _BODILESS_STATUSES:
        body = b""
    headers = {**source.headers(request), **reply.headers, **fault.headers}
    return Reply(body, reply.content_type, reply.status, headers)


def _content_type(body: str) -> str:
    if body.startswith("<?xml"):
        return XML
    return JSON if body.startswith(("{", "[")) else HTML
