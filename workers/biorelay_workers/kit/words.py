"""Users' text for a source that would read it as a search expression."""

import re

from biorelay_contracts.errors import AmbiguousQueryError
from biorelay_workers.kit.call import Call


def plain_words(text: str, call: Call, *, punctuation: str, keywords: str = "AND|OR|NOT") -> str:
    """The text with nothing left that the source would read as an operator.

    Both are patterns. `punctuation` becomes a space, and the `keywords`, which count only in capitals, get lower case.
    """
    spaced = " ".join(re.sub(punctuation, " ", text).split())
    if not re.search(r"\w", spaced):
        raise AmbiguousQueryError("The text has no word to search for.", "Give a name.", invalid_input=text)
    if re.search(r"(?<!\S)(?:OR|NOT)(?!\S)", spaced):
        call.warn("plain_words", "OR and NOT were searched as words, not as operators. Make one call for each term.")
    return re.sub(rf"\b(?:{keywords})\b", lambda found: found[0].lower(), spaced)
