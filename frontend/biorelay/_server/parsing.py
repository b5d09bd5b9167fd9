"""Reading HTTP requests with httptools, which is quick, but leaves limits and declined upgrades to its user."""

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 128 * 1024
"""A request's line and headers. There is room for a query past its limit, so that it gets an answer that says so."""
MAX_PIPELINED_REQUESTS = 1_000
"""Requests that a connection may send ahead of its answers."""


class ParsingProtocol(HttpToolsProtocol):
    """Bounds what a connection holds in memory, and serves a request that offers an upgrade like any other."""

    _has_head = False
    _has_ended = False
    _unparsed_bytes = 0
    """What has arrived since the latest head, piece of a body or request ended."""
    _plain_head: bytes | None = None
    """The head of the latest request without its offer to upgrade, if it made one."""

    @property
    def has_whole_request(self) -> bool:
        """Whether a request has arrived to its end, and nothing after it."""
        return self._has_ended and not self._unparsed_bytes

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        try:
            self._parse(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._refuse("Invalid HTTP request received.")
            return
        if self._unparsed_bytes > MAX_HEAD_BYTES:
            self._refuse(f"A request's line and headers take at most {MAX_HEAD_BYTES:,} bytes.")
        elif len(self.pipeline) > MAX_PIPELINED_REQUESTS:
            self._refuse(f"A connection may send at most {MAX_PIPELINED_REQUESTS:,} requests ahead of its answers.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._has_head = False
        self._has_ended = False
        self._plain_head = None

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self._has_head:  # A trailer must not pass for a header, which a proxy may have checked.
            super().on_header(name, value)

    def on_headers_complete(self) -> None:
        self._has_head = True
        self._unparsed_bytes = 0
        if self.parser.should_upgrade() and b"upgrade" in dict(self.headers):
            self._plain_head = self._head_without_upgrade()
            return
        # The parser of URLs stops at 64 KB, and the application has a better answer to a long query.
        self.url, _, query = self.url.partition(b"?")
        super().on_headers_complete()
        self.scope["query_string"] = query

    def on_body(self, body: bytes) -> None:
        self._unparsed_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self._plain_head:
            self._has_ended = True
            self._unparsed_bytes = 0
            super().on_message_complete()
            if not self.pipeline:  # A large body pauses the reading, without which no hang-up is noticed.
                self.flow.resume_reading()

    def _parse(self, data: bytes) -> None:
        """Java and `curl --http2` offer HTTP/2, at which the parser skips the body. So it starts again without that."""
        while data:
            self._unparsed_bytes += len(data)
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                if not self._plain_head:
                    raise
                data = self._plain_head + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
            else:
                return

    def _head_without_upgrade(self) -> bytes:
        line = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = (b"%b: %b" % (name, value) for name, value in self.headers if name != b"upgrade")
        return b"\r\n".join([line, *headers, b"", b""])

    def _refuse(self, message: str) -> None:
        self.logger.warning(message)
        self.send_400_response(message)
