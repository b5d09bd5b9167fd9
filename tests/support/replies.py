"""Replies of the sources, for parsers."""

import io
import json

from biorelay_workers.kit import HttpResponse


def response(body, status=200, headers=None):
    """`body` is bytes, text, or anything else to be sent as JSON."""
    if not isinstance(body, bytes):
        body = (body if isinstance(body, str) else json.dumps(body)).encode()
    return HttpResponse(status, {name.lower(): value for name, value in (headers or {}).items()}, io.BytesIO(body))
