"""People's names and contacts where sponsors write them into other fields. They must not reach a reply or the cache."""

import re

_CONTACT = re.compile(
    r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}"  # An e-mail address.
    r"|(?<![\w.-])(?:\+?1[ .-])?(?:\([0-9]{3}\) ?|[0-9]{3}[.-])[0-9]{3}[.-][0-9]{4}(?![\w-])"  # A US phone number.
    r"|(?<![\w+])\+[1-9](?:[ ()-]{0,2}[0-9]){9,14}(?![0-9])",  # An international one.
    re.IGNORECASE,
)
_NAME_PART = r"(?:[A-ZÀ-Þ]\.|[A-ZÀ-Þ][\w'’-]+)"
_TITLE = r"(?<![\w-])(?:(?:Drs?|Prof|Professor|Mrs?|Ms\.|med\.)\.? ){1,4}"
_TITLED_NAME = re.compile(rf"{_TITLE}{_NAME_PART}(?: {_NAME_PART}){{0,3}}")
_DEGREE = re.compile(r"[ ,](?:M\.?D|Ph\.?D|D\.O|MBBS|DDS|DMD|PharmD|MPH)\b(?! Anderson)")
_BARE_NAME = re.compile(rf"{_NAME_PART}(?: (?:{_NAME_PART}|van|von|de[lnr]?|d[aiu]|la)){{1,4}}")
_INSTITUTION = re.compile(
    r"univ|h[oô]s?pita|ospedal|spital|ziekenh|kranken|sjukhus|sykehus|[ck]l[ií]ni|in?stitu|cent(?:er|r[eou])|zentrum"
    r"|college|school|academ|fo?unda[ct]|fondaz|society|associa|council|ministry|agency|trust|network|group|alliance"
    r"|consortium|health|medic|pharma|therap|science|biotech|laborator|research|oncolog|cancer|international|national"
    r"|\b(?:inc|ltd|limited|llc|gmbh|corp|corporation|company|ag|plc)\b",
    re.IGNORECASE,
)
"""Words of an organisation's name. Many hospitals are named after a doctor, title and all."""


def without_contacts(text: str) -> str:
    return _CONTACT.sub("[contact removed]", text)


def without_names(text: str) -> str:
    """Prose without the names that follow a title such as Dr. Nothing tells other names from ordinary words."""
    return _TITLED_NAME.sub(lambda name: name[0] if _INSTITUTION.search(name[0]) else "[name removed]", text)


def is_titled_person(name: str) -> bool:
    """Whether the name of a sponsor or site has a title or degree, as a doctor's practice does."""
    return bool(_TITLED_NAME.search(name) or _DEGREE.search(name)) and not _INSTITUTION.search(name)


def may_be_person(name: str) -> bool:
    """Whether a name is a few capitalised words, none of which marks an organisation."""
    return bool(_BARE_NAME.fullmatch(name)) and not _INSTITUTION.search(name)
