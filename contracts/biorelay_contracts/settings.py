"""The table of settings, and the warning about variables that look like one and are none.

A mistyped store would otherwise silently give each user a quota of their own.
"""

import difflib
import functools
import logging
import re
from collections.abc import Iterable, Iterator, Mapping

from biorelay_contracts.directory import TITLE_OF_SOURCE
from biorelay_contracts.errors import excerpt
from biorelay_contracts.wording import did_you_mean

logger = logging.getLogger("biorelay.settings")

PREFIX = "BIORELAY_"
SETTINGS = {
    "BIORELAY_URL": "The server of a lab, through which all calls go.",
    "BIORELAY_TOKEN": "The token that is sent to that server.",
    "BIORELAY_NATS_URL": "The broker. Without one, the workers run in the calling process.",
    "BIORELAY_STORE_URL": "The Redis or SQLite database that holds the quotas and the cache.",
    "BIORELAY_INDEX_DIR": "The folder of the local index.",
    "BIORELAY_OFFLINE": "Whether to answer from the index and the cache alone.",
    "NCBI_API_KEY": "The key that raises the quota of Entrez.",
    "NCBI_EMAIL": "The address that Entrez is given to write to.",
    "BIORELAY_<SOURCE>_URL": "A mirror or simulator that stands in for <SOURCE>.",
    "BIORELAY_<SOURCE>_PER_SECOND": "A lower quota for <SOURCE>.",
    "BIORELAY_PUBCHEM_BULK_PER_HOUR": "How many requests for single records bulk work may send to PubChem in an hour.",
    "BIORELAY_ENSEMBL_GRCH37_URL": "A stand-in for Ensembl's GRCh37 server.",
    "BIORELAY_DOWNLOAD_URL": "A stand-in for the providers' file servers.",
    "BIORELAY_QUOTA_MARGIN_MS": "How long a request may take on its way to the source.",
    "BIORELAY_CACHE_MB": "The largest size of the cache.",
    "BIORELAY_NATS_USER": "The login at the broker.",
    "BIORELAY_NATS_PASSWORD": "The password of that login.",
    "BIORELAY_NATS_CREDENTIALS": "A .creds file for the broker.",
    "BIORELAY_NATS_CA_FILE": "A private authority for TLS.",
    "BIORELAY_NATS_CERT_FILE": "A client certificate for TLS.",
    "BIORELAY_NATS_KEY_FILE": "The key of that certificate.",
    "BIORELAY_NATS_INBOX_PREFIX": "The subject under which replies arrive.",
    "BIORELAY_TOKENS_FILE": "The file of named tokens.",
    "BIORELAY_MCP_TOKEN": "One bearer token without a name.",
    "BIORELAY_MCP_ALLOWED_HOSTS": "The names under which clients reach the server.",
    "BIORELAY_MCP_ALLOWED_ORIGINS": "The web pages that may call the server.",
    "BIORELAY_MCP_IGNORED_ARGUMENTS": "The arguments that an MCP client adds for itself.",
    "BIORELAY_JOBS_DIR": "The folder of the server's uploads and results.",
    "BIORELAY_JOBS_AT_ONCE": "How many jobs the server runs at once.",
    "BIORELAY_JOBS_SPACE_MB": "The space for each token's uploads and results.",
    "BIORELAY_JOBS_MEMORY_MB": "The memory that one job may use.",
    "BIORELAY_LOG_LEVEL": "How much is logged.",
    "BIORELAY_LOG_FORMAT": "Whether logs are JSON or text.",
    "BIORELAY_REPLICAS": "The number of workers in each of Compose's pools.",
    "BIORELAY_RECORDINGS": "A folder of real replies, for the tests.",
}
"""The meaning of each setting, by its name. A name with <SOURCE> stands for one setting of each source."""

_SET_BY_KUBERNETES = re.compile(r"_SERVICE_(HOST|PORT)|_PORT_[0-9]+_(TCP|UDP)")


def all_settings() -> dict[str, str]:
    """`SETTINGS` with each source filled in."""
    return {
        name.replace("<SOURCE>", source.upper()): meaning.replace("<SOURCE>", title)
        for name, meaning in SETTINGS.items()
        for source, title in TITLE_OF_SOURCE.items()
    }


def misspelt_settings(variables: Iterable[str]) -> Iterator[str]:
    """A sentence for each variable that seems to be meant for biorelay and is ignored. None holds a value."""
    suspects = [name for name in variables if name not in SETTINGS and name.upper().startswith(("BI", "NCBI"))]
    known = all_settings() if suspects else {}
    for name in sorted(suspects - known.keys()):
        meant = _setting_meant(excerpt(name).upper(), known)
        if (meant or name.upper().startswith(PREFIX)) and not _SET_BY_KUBERNETES.search(name):
            advice = did_you_mean(meant) or "The manual's page on settings lists them all."
            yield f"{excerpt(name)} is not a setting of biorelay, and is ignored. {advice}"


def warn_of_misspelt_settings(variables: Iterable[str]) -> None:
    for sentence in misspelt_settings(variables):
        _warn_once(sentence)


def _setting_meant(name: str, known: Mapping[str, str]) -> str | None:
    """The first setting whose name and meaning have all the words of `name`, or else one that is spelt nearly alike."""
    if name.startswith(PREFIX):
        words = set(name.removeprefix(PREFIX).split("_"))
        for setting, meaning in known.items():
            if words <= set(re.findall("[A-Z0-9]+", f"{setting} {meaning}".upper())):
                return setting
    return next(iter(difflib.get_close_matches(name, known, n=1, cutoff=0.88)), None)


@functools.cache
def _warn_once(sentence: str) -> None:
    logger.warning(sentence)
