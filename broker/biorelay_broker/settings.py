"""The settings of a NATS connection: servers, login and TLS."""

import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from biorelay_contracts.environment import Environment, SettingsError, check_url, without_secrets

_SUBJECT_TOKEN = r"[A-Za-z0-9_-]+"


@dataclass(frozen=True)
class NatsSettings:
    servers: tuple[str, ...]
    """Without user and password, so they are safe to show."""
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    credentials_file: str | None = None
    tls: ssl.SSLContext | None = None
    inbox_prefix: str = "_INBOX"


def read_nats_settings(environment: Environment) -> NatsSettings | None:
    """The settings in the environment, or None if no NATS is set and the workers run in-process."""
    listed = environment.text("BIORELAY_NATS_URL")
    if not listed:
        return None
    urls = [check_url("BIORELAY_NATS_URL", url.strip(), ("nats", "tls")) for url in listed.split(",")]
    login = next((parts for parts in map(urlsplit, urls) if parts.username), urlsplit(""))
    name = environment.text("BIORELAY_NATS_USER") or unquote(login.username or "") or None
    password = environment.text("BIORELAY_NATS_PASSWORD") or unquote(login.password or "") or None
    # As in other NATS clients, a name without a password is a token.
    user, token = (name, None) if password else (None, name)
    prefix = environment.text("BIORELAY_NATS_INBOX_PREFIX", rf"{_SUBJECT_TOKEN}(\.{_SUBJECT_TOKEN})*", "a subject")
    return NatsSettings(
        servers=tuple(map(without_secrets, urls)),
        user=user,
        password=password,
        token=token,
        credentials_file=_existing_file(environment, "BIORELAY_NATS_CREDENTIALS"),
        tls=_tls_context(environment, required=any(url.startswith("tls:") for url in urls)),
        inbox_prefix=prefix or _own_inbox_prefix(user),
    )


def _own_inbox_prefix(user: str | None) -> str:
    """The default inbox prefix. One per user lets a server keep users from reading each other's replies."""
    return f"_INBOX.{user}" if user and re.fullmatch(_SUBJECT_TOKEN, user) else "_INBOX"


def _existing_file(environment: Environment, variable: str) -> str | None:
    path = environment.text(variable)
    if path and not Path(path).is_file():
        raise SettingsError(f"{variable} must name a file that exists.")
    return path


def _tls_context(environment: Environment, *, required: bool) -> ssl.SSLContext | None:
    variables = ("BIORELAY_NATS_CA_FILE", "BIORELAY_NATS_CERT_FILE", "BIORELAY_NATS_KEY_FILE")
    authority, certificate, key = (_existing_file(environment, variable) for variable in variables)
    if not (required or authority or certificate):
        return None
    try:
        context = ssl.create_default_context(cafile=authority)
        if certificate:
            context.load_cert_chain(certificate, key)
    except OSError as error:
        raise SettingsError(f"{', '.join(variables)} must name PEM files that fit together: {error}") from None
    return context
