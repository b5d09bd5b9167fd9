"""Finding variables that look like settings and are none. A mistyped store would silently give each user a quota."""

import difflib
import functools
import logging
import re
from collections.abc import Collection, Iterable

from biorelay_contracts.errors import excerpt

logger = logging.getLogger("biorelay.settings")

PREFIX = "BIORELAY_"
SETTINGS = frozenset(
    {"NCBI_API_KEY", "NCBI_EMAIL"}
    | {
        PREFIX + name
        for name in (
            "STORE_URL", "CACHE_MB", "QUOTA_MARGIN_MS", "DOWNLOAD_URL", "ENSEMBL_GRCH37_URL", "INDEX_DIR", "OFFLINE",
            "NATS_URL", "NATS_USER", "NATS_PASSWORD", "NATS_CREDENTIALS", "NATS_INBOX_PREFIX",
            "NATS_CA_FILE", "NATS_CERT_FILE", "NATS_KEY_FILE",
            "MCP_TOKEN", "MCP_ALLOWED_HOSTS", "MCP_ALLOWED_ORIGINS", "TOKENS_FILE", "LOG_LEVEL", "LOG_FORMAT",
            "REPLICAS", "RECORDINGS",  # Compose and the tests read these.
        )
    }
)  # fmt: skip
"""Every setting but the two that each source has."""

_OTHER_WORDS = {
    "(REDIS|SQLITE|DATABASE|DB)(_.*)?|CACHE_(URL|DIR|PATH)": "STORE_URL",
    "BROKER(_.*)?|NATS_(HOST|SERVERS?)": "NATS_URL",
    "(NCBI|EUTILS|PUBMED)_(URL|PER_SECOND)": r"ENTREZ_\2",
    "(ENTREZ_)?API_KEY": "NCBI_API_KEY",
    "(ENTREZ_)?EMAIL": "NCBI_EMAIL",
    "TOKEN": "MCP_TOKEN",
}
"""Names that are far from a setting in spelling, and the one that they mean. Both are without the prefix."""
_SET_BY_KUBERNETES = re.compile(r"_SERVICE_(HOST|PORT)|_PORT_[0-9]+_(TCP|UDP)")


def misspelt_settings(variables: Iterable[str]) -> list[str]:
    """A sentence for each variable that seems to be meant for biorelay and is ignored. None holds a value."""
    suspects = sorted(name for name in variables if name not in SETTINGS and name.upper().startswith(("BI", "NCBI")))
    if not suspects:
        return []
    known = known_settings()
    sentences = []
    for name in suspects:
        if name in known or _SET_BY_KUBERNETES.search(name):
            continue
        is_ours = name.upper().startswith(PREFIX)
        # Other programs have variables that start alike, so those must be all but the same.
        meant = _meant_by(name.upper().removeprefix(PREFIX), known) if is_ours else _closest(name.upper(), known, 0.88)
        if meant or is_ours:
            advice = f"Did you mean {meant}?" if meant else "The manual's page on settings lists them all."
            sentences.append(f"{excerpt(name)} is not a setting of biorelay, and is ignored. {advice}")
    return sentences


def warn_of_misspelt_settings(variables: Iterable[str]) -> None:
    for sentence in misspelt_settings(variables):
        _warn_once(sentence)


def known_settings() -> frozenset[str]:
    # Imported here, as most commands start sooner without the catalogue.
    from biorelay_contracts.catalogue import SOURCES

    return SETTINGS | {f"{PREFIX}{source.upper()}_{what}" for source in SOURCES for what in ("URL", "PER_SECOND")}


def _meant_by(name: str, known: Collection[str]) -> str | None:
    """The setting that a name without the prefix most likely means. The prefix would make all names look alike."""
    by_short_name = {setting.removeprefix(PREFIX): setting for setting in known}
    for pattern, replacement in _OTHER_WORDS.items():
        if match := re.fullmatch(pattern, name):
            return by_short_name[match.expand(replacement)]
    return by_short_name.get(_closest(name, by_short_name, 0.6) or "")


def _closest(name: str, known: Collection[str], likeness: float) -> str | None:
    return next(iter(difflib.get_close_matches(excerpt(name), known, 1, likeness)), None)


@functools.cache
def _warn_once(sentence: str) -> None:
    logger.warning(sentence)
