"""What Reactome's answers share: the meaning of a 404, HTML in text, the fields of a pathway, and the release."""

import html
import re
from collections.abc import Sequence
from typing import Any

from biorelay_contracts.curies import REACTOME_PATHWAY
from biorelay_contracts.errors import Reason
from biorelay_contracts.sources.reactome import PathwaySummary
from biorelay_workers.kit import DAY, HOUR, Call, Fetch, HttpRequest, HttpResponse, Lookup, SourceFailure

Node = dict[str, Any]

ROOT = "/ContentService"
LIFETIME = 7 * DAY

# Tags are listed by name, as curators also write "<" for "less than" and in arrows.
_BREAK = re.compile(r"</?(?:br|p|li|ul|ol|div|h[1-6])\b[^<>]*>", re.IGNORECASE)
_INLINE = re.compile(r"</?(?:span|a|b|i|u|em|strong|sub|sup|font|img)(?:\s[^<>]*)?>", re.IGNORECASE)


def found_nothing(response: HttpResponse) -> bool:
    """Whether the response is Reactome's own 404, which means no hit. Any other 404 is a failure."""
    if response.status != 404:
        return False
    if not (response.opening().lstrip().startswith("{") and response.json().get("messages")):
        raise SourceFailure("answered with a page that is not its own (HTTP status 404)", Reason.UNEXPECTED_STATUS)
    return True


def plain_text(markup: str) -> str:
    """The text without HTML, one line a paragraph."""
    paragraphs = (" ".join(html.unescape(_INLINE.sub("", part)).split()) for part in _BREAK.split(markup))
    return "\n".join(filter(None, paragraphs))


def is_pathway(event: Node) -> bool:
    return event["schemaClass"] in ("Pathway", "TopLevelPathway", "CellLineagePath")


def read_summary(event: Node) -> PathwaySummary:
    return PathwaySummary(
        id=REACTOME_PATHWAY.of(event["stId"]),
        name=plain_text(event["displayName"]),
        organism=event.get("speciesName"),
        is_disease=event["isInDisease"],
    )


def _parse_release(response: HttpResponse, keys: Sequence[str]) -> dict[str, str]:
    return {keys[0]: str(int(response.opening()))}


RELEASE = Lookup(
    "release",
    str,
    str,
    lambda keys: HttpRequest(f"{ROOT}/data/database/version"),
    _parse_release,
    lifetime=12 * HOUR,
    essential=False,
)


async def resolve_with_release(call: Call, *fetches: Fetch[Any]) -> str | None:
    """Resolve the fetches, and return the number of the release, or None and a warning."""
    release = RELEASE.of("current")
    await call.resolve(*fetches, release)
    return call.optional(release, "Reactome's release number")
