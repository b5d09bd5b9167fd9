"""A cell's text without what spreadsheets, word processors and terminals leave around a name."""

import re
import unicodedata

from biorelay_contracts.requests import one_line

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u2060\ufeff"))
_HYPHENS = dict.fromkeys(map(ord, "\u2010\u2011"), "-")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_REPAIRS = _INVISIBLE | _HYPHENS
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")  # As `grep --color=always` leaves in a file.
_FORCED_TEXT = re.compile(r"""="([^"]*)"|'([^']+)""")
# "2.000" may mean two thousand, so it is left alone.
_WHOLE_NUMBER = re.compile(r"(?![0-9]{1,3}[.,]000$)([0-9]+)[.,]0+")


def tidy(text: str) -> str:
    """The text without invisible characters, and with white space of any kind reduced to single inner spaces."""
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_REPAIRS))
    return " ".join(text.split())


def clean_text(text: str) -> str:
    """A cell as an identifier: tidied, with `2244` for `2244.0`, and `SEPT9` for `'SEPT9` or `="SEPT9"`."""
    if text.isalnum() and text.isascii():  # The usual case, made quick.
        return text
    text = tidy(text)
    if forced := _FORCED_TEXT.fullmatch(text):
        text = (forced[1] or forced[2] or "").strip()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def plain_dashes(text: str) -> str:
    """The text with a hyphen for each of the dashes that word processors and PDFs put in its place."""
    return text if text.isascii() else text.translate(_DASHES)


def clean_identifier(text: str) -> str:
    """A cleaned cell on one line and with plain hyphens, whether it came from a table or in a request."""
    if text.isalnum() and text.isascii():
        return text
    return plain_dashes(one_line(clean_text(text)))


# Words that stand where a value is missing

_PLACEHOLDER = re.compile(r"n/?a|n\.?d\.?|nan|none|null|unknown", re.IGNORECASE)
_ORDINARY_WORDS = frozenset(
    {"total", "sum", "mean", "average", "missing", "control", "blank", "empty", "other"}
    | {"gene", "genes", "symbol", "true", "false"}
)


def may_mean_missing(symbol: str) -> bool:
    """Whether the text is a common word for a missing value, such as R's NA. Some genes bear such a name."""
    return bool(_PLACEHOLDER.fullmatch(symbol))


def is_filler(text: str) -> bool:
    """Whether the text is a word that tables have among their values, such as NA or a last row's Total."""
    return text.lower() in _ORDINARY_WORDS or may_mean_missing(text)
