"""Reading efetch's XML one record at a time, without ever holding the parts that nobody asks for."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import IO
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse

from biorelay_workers.kit import SourceFailure

MAX_DEPTH = 200
EVENTS_A_TURN = 1_000

Unwanted = Callable[[Element, Sequence[Element]], bool]
"""Decides on a finished element, given its ancestors from the root down."""


def records(body: IO[bytes], root: str, is_unwanted: Unwanted) -> Iterator[Element]:
    """Each child of the root. A DOCTYPE is allowed, as every reply has one; entities are refused."""
    ancestors: list[Element] = []
    for count, (event, element) in enumerate(iterparse(body, events=("start", "end")), start=1):
        if count % EVENTS_A_TURN == 0:
            # A thread that drops and retakes the interpreter's lock at each read never has to hand it over.
            time.sleep(0.0002)
        if event == "start":
            ancestors.append(element)
            if ancestors[0].tag != root or len(ancestors) > MAX_DEPTH or element.tag in ("ERROR", "Error"):
                raise SourceFailure("sent something other than the records asked for")
            continue
        ancestors.pop()
        if len(ancestors) == 1:
            yield element
            ancestors[0].remove(element)
        elif ancestors and is_unwanted(element, ancestors):
            ancestors[-1].remove(element)
