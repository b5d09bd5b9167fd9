"""What NCBI's services share, although each is a source with a quota of its own."""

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
