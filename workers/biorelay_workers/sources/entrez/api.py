"""What all E-utilities share: the form of a request, and their XML."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse

from biorelay_contracts.errors import Reason
from biorelay_workers.kit import (
    HttpRequest,
    SourceFailure,
)

UIDS = range(1, 2**31)
"""The numbers that can name a gene or an article. Any other could make NCBI refuse its whole batch."""


def post(utility: str, **form: str | int | list[str]) -> HttpRequest:
    """A request to one E-utility. It is never a GET, which would put the key into a URL, where proxies log it."""
    return HttpRequest(f"/entrez/eutils/{utility}.fcgi", form=form)


def id_list(uids: Iterable[int]) -> str:
    return ",".join(map(str, uids))


# XML

_MAX_DEPTH = 200
_EVENTS_BETWEEN_PAUSES = 1_000

ElementFilter = Callable[[Element, Sequence[Element]], bool]
"""Says whether to discard a finished element, given its ancestors from the root down."""


def xml_records(body: IO[bytes], root: str, is_unwanted: ElementFilter) -> Iterator[Element]:
    """The records of an efetch reply, one at a time and without their unwanted elements, to save memory.

    A DOCTYPE is allowed, as every reply has one. Entities are refused.
    """
    ancestors: list[Element] = []
    for count, (event, element) in enumerate(iterparse(body, events=("start", "end")), start=1):
        if count % _EVENTS_BETWEEN_PAUSES == 0:
            # Let the event loop run. This thread would otherwise retake the interpreter's lock after each read.
            time.sleep(0.0002)
        if event == "start":
            ancestors.append(element)
            if ancestors[0].tag != root or len(ancestors) > _MAX_DEPTH or element.tag in ("ERROR", "Error"):
                raise SourceFailure("sent something other than the records that were asked for", Reason.UNREADABLE)
            continue
        ancestors.pop()
        if len(ancestors) == 1:
            yield element
            ancestors[0].remove(element)
        elif ancestors and is_unwanted(element, ancestors):
            ancestors[-1].remove(element)
