"""Printing messages and JSON, with control characters escaped so that a source's text cannot drive a terminal."""

import json
import re
import sys
from typing import Any

Json = dict[str, Any]

# Controls, which drive a terminal or are illegal in XML, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_ENDS_AND_TABS = re.compile("[\t\n\r\u2028\u2029]+")


def printable(text: str) -> str:
    """The text with its control characters spelt out, as `\\x1b`. Line ends stay."""
    plain = text.replace("\r\n", "\n").replace("\t", " ")
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], plain)


def one_printable_line(text: str) -> str:
    """Like `printable`, with line ends turned into spaces."""
    return printable(_LINE_ENDS_AND_TABS.sub(" ", text))


def counted(count: int, noun: str) -> str:
    """A number with its noun: `1 row`, `2,000 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def note(message: str) -> None:
    """Print a message on standard error, apart from the output that a program may be reading."""
    sys.stdout.flush()
    print(one_printable_line(message), file=sys.stderr)


def print_json(value: object) -> None:
    """Print JSON: indented on a terminal, otherwise on one line."""
    is_for_a_person = sys.stdout.isatty()
    layout: dict[str, Any] = {"indent": 2} if is_for_a_person else {"separators": (",", ":")}
    text = json.dumps(value, ensure_ascii=False, **layout)
    print(_UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text))
