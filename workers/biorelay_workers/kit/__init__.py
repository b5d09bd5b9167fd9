"""Everything that a source may import, besides the contracts.

A source declares a `Service`: its API (`Upstream`), its kinds of request (`Lookup`), and a `Handler` for each
operation, which fetches through a `Call`. Quota, batching, retries and caching come from the runtime.
"""

from biorelay_workers.kit.call import Call
from biorelay_workers.kit.lookup import (
    DAY,
    HOUR,
    PNG_MEDIA_TYPE,
    UNREADABLE,
    Fetch,
    FollowUp,
    HttpRequest,
    HttpResponse,
    InputRejected,
    Lookup,
    Parameters,
    ParseResult,
    SourceBusy,
    SourceFailure,
    each_record,
    parse_png,
)
from biorelay_workers.kit.matching import MatchResult, clean_identifier, match_page, warn_of_rodent_spelling
from biorelay_workers.kit.source import Handler, Quota, Service, Upstream

__all__ = [
    "DAY",
    "HOUR",
    "PNG_MEDIA_TYPE",
    "UNREADABLE",
    "Call",
    "Fetch",
    "FollowUp",
    "Handler",
    "HttpRequest",
    "HttpResponse",
    "InputRejected",
    "Lookup",
    "MatchResult",
    "Parameters",
    "ParseResult",
    "Quota",
    "Service",
    "SourceBusy",
    "SourceFailure",
    "Upstream",
    "clean_identifier",
    "each_record",
    "match_page",
    "parse_png",
    "warn_of_rodent_spelling",
]
