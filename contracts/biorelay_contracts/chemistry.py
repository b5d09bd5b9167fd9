"""InChIKeys and CAS numbers as people write them, so that every source and interface reads them alike."""

import re

CAS_PATTERN = r"[1-9][0-9]{1,6}-[0-9]{2}-[0-9]"
"""A CAS number as the registry writes it."""

_CAS = re.compile(rf"(?:CAS(?:-?(?:RN|No\.?|number))?[:#-]*)?0*({CAS_PATTERN})", re.IGNORECASE)
_INCHIKEY = re.compile(r"(?:INCHIKEY=)?([A-Z]{14}-[A-Z]{10}-[A-Z])")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))


def plain_dashes(text: str) -> str:
    """The text with a hyphen for each of the dashes that word processors and PDFs put in its place."""
    return text.translate(_DASHES)


def as_inchikey(text: str) -> str | None:
    """The InChIKey that the text is, in capitals and without an `InChIKey=` label, or None."""
    found = _INCHIKEY.fullmatch(plain_dashes(text).strip().upper())
    return found[1] if found else None


def as_cas(text: str) -> str | None:
    """The text without a `CAS` label, spaces or leading zeros if it has a CAS number's form, or None.

    The check digit is left to `is_cas`, so that a mistyped number can be told from a name.
    """
    found = _CAS.fullmatch("".join(plain_dashes(text).split()))
    return found[1] if found else None


def is_cas(text: str) -> bool:
    """Whether the text is exactly a CAS number, with the right check digit."""
    if not re.fullmatch(CAS_PATTERN, text):
        return False
    check_digit, *digits = map(int, reversed(text.replace("-", "")))
    return sum(place * digit for place, digit in enumerate(digits, 1)) % 10 == check_digit
