"""Users' text for a source that reads search expressions: the operators that were meant, and no others."""

import re
from itertools import accumulate
from typing import NamedTuple

from biorelay_contracts.errors import AmbiguousQueryError, Reason
from biorelay_contracts.operators import QUOTED, split_at


class Alternatives(NamedTuple):
    """What `a OR b NOT c NOT d` asks for. A hit fits one of the `wanted` texts and none of the `excluded`."""

    wanted: list[str]
    excluded: list[str]


def read_alternatives(query: str) -> Alternatives:
    """The texts between a query's operators. Raises where people and sources would group them in different ways."""
    *before, last = split_at("NOT", query)
    first, *exclusions = [*(part.removesuffix(" AND") for part in before), last]
    wanted = _between_ors(first)
    excluded = [text for part in exclusions for text in _between_ors(part)]
    texts = [*wanted, *excluded]
    is_or_in_doubt = any(len(split_at("OR", part)) > 1 and not _is_bracketed(part) for part in exclusions)
    is_and_in_doubt = any(" AND " in QUOTED.sub("", text) for text in (texts if len(wanted) > 1 else excluded))
    is_nested = not all(text and has_paired_brackets(QUOTED.sub("", text)) for text in texts)
    if len(texts) > 1 and (is_or_in_doubt or is_and_in_doubt or is_nested):
        raise AmbiguousQueryError(
            "The operators of this query cannot be read in only one way.",
            "Write what you want first, and then what you do not: a OR b NOT c NOT d. Make a call for each other case.",
            invalid_input=query,
            reason=Reason.OPERATOR,
        )
    return Alternatives(wanted, excluded)


def _between_ors(text: str) -> list[str]:
    return split_at("OR", text[1:-1] if _is_bracketed(text) else text)


def _is_bracketed(text: str) -> bool:
    return text.startswith("(") and text.endswith(")") and has_paired_brackets(text[1:-1])


def has_paired_brackets(text: str) -> bool:
    """Whether each round bracket of the text has its partner."""
    depths = list(accumulate(((character == "(") - (character == ")") for character in text), initial=0))
    return min(depths) == depths[-1] == 0


def plain_words(text: str, *, punctuation: str, keywords: str) -> str:
    """The text with nothing left that the source would read as an operator. A quoted phrase stays one.

    Both are patterns. `punctuation` becomes a space, and the `keywords`, which count only in capitals, get lower case.
    """
    terms = []
    for part in re.split(f"({QUOTED.pattern})", text):
        if words := " ".join(re.sub(punctuation, " ", part).strip("“”„").split()):
            terms.append(f'"{words}"' if QUOTED.fullmatch(part) else words)
    spaced = " ".join(terms)
    if not re.search(r"\w", spaced):
        raise AmbiguousQueryError("The text has no word to search for.", "Give a name.", invalid_input=text)
    return re.sub(rf"\b(?:{keywords})\b", lambda found: found[0].lower(), spaced)
