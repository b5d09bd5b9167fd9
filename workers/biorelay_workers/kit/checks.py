"""Checks of a response that several sources share."""

import re

from biorelay_workers.kit.lookup import HttpResponse, SourceBusy

_MISUSE_HOST = "misuse.ncbi.nlm.nih.gov"
_MISUSE_PAGE = re.compile(
    rf"\s*<(?:.*<)?html.*(?:{re.escape(_MISUSE_HOST)}|Error Blocked Diagnostic|blocked for possible abuse)",
    re.IGNORECASE | re.DOTALL,
)


def check_ncbi_misuse(response: HttpResponse) -> None:
    """Raise for the page with which NCBI refuses an address, or a redirect to it. The page may have status 200."""
    if f"//{_MISUSE_HOST}" in response.headers.get("location", "") or _MISUSE_PAGE.match(response.opening()):
        raise SourceBusy("answered with NCBI's page about misuse")


def check_forbidden_as_busy(response: HttpResponse) -> None:
    """Raise for status 403, where a source refuses an address that went over its quota so. Several mean a block."""
    if response.status == 403:
        raise SourceBusy("answered with HTTP status 403, as it does after heavy use")
