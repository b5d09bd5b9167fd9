"""Reading settings from environment variables, with errors that name the variable and never its value."""

import math
import re
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")


class SettingsError(ValueError):
    """A setting is missing or not valid."""


def without_secrets(url: str) -> str:
    """A URL that is safe to show or store: no user, password or query."""
    return _CREDENTIALS.sub("", url).partition("?")[0]


def check_url(variable: str, url: str, schemes: Collection[str]) -> str:
    """The URL, if it has one of the schemes and a host. Raises otherwise."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    # An @ after the host means that a password held a character that ends the host.
    if not valid or "@" in parts.path + parts.query + parts.fragment or re.search(r"[\s\x00-\x1f]", url):
        forms = " or ".join(f"{scheme}://HOST[:PORT]" for scheme in schemes)
        raise SettingsError(f"{variable} must be a URL like {forms}, with any password percent-encoded.")
    return url


class Environment:
    """Typed access to environment variables. A blank one counts as unset."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = dict(variables)

    def text(self, variable: str, pattern: str = ".*", meaning: str = "one line of text") -> str | None:
        """The trimmed value, or None if unset. `meaning` tells the user what `pattern` allows."""
        value = self._variables.get(variable, "").strip()
        if value and not re.fullmatch(pattern, value):
            raise SettingsError(f"{variable} must be {meaning}.")
        return value or None

    def url(self, variable: str, *schemes: str) -> str | None:
        value = self.text(variable)
        return value and check_url(variable, value, schemes)

    def number(self, variable: str, default: float, low: float, high: float) -> float:
        value = self.text(variable)
        try:
            number = default if value is None else float(value)
        except ValueError:
            number = math.nan
        if not low <= number <= high:
            raise SettingsError(f"{variable} must be a number from {low:g} to {high:g}.")
        return number

    def integer(self, variable: str, default: int, low: int, high: int) -> int:
        number = self.number(variable, default, low, high)
        if number != int(number):
            raise SettingsError(f"{variable} must be a whole number from {low} to {high}.")
        return int(number)
