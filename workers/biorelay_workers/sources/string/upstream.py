"""STRING's address and quota, and its errors."""

import html
import re

from biorelay_contracts.environment import Environment
from biorelay_contracts.errors import (
    AmbiguousQueryError,
    InvalidArgumentError,
    Reason,
    UnresolvedEntityError,
    excerpt,
)
from biorelay_contracts.organisms import MODEL_ORGANISMS
from biorelay_contracts.requests import one_line
from biorelay_workers.kit import (
    UNREADABLE,
    HttpResponse,
    InputRejected,
    Quota,
    SourceFailure,
    Upstream,
)

PUBLIC_URL = "https://string-db.org"

_NOTHING_FOUND = ("nothing found", "not found")
_TAG = re.compile(r"<[^<>]*>")


def upstream(environment: Environment) -> Upstream:
    quota = Quota(per_second=1, in_flight=1, rest=1)
    return Upstream(PUBLIC_URL, quota, timeout=60, identity={"caller_identity": "biorelay"}, check=check)


def check(response: HttpResponse) -> None:
    """Raise for every error but "nothing found", which is an answer."""
    if response.status not in (200, 400, 404):
        return
    kind, message = _error_in(response)
    if kind in _NOTHING_FOUND and response.status != 400:
        return
    if "organism" in kind or "species" in kind:
        taxa = ", ".join(f"{model.string_taxon_id or model.taxon_id} ({model.name})" for model in MODEL_ORGANISMS)
        raise AmbiguousQueryError(
            f"STRING does not know the species: {message}",
            f"Use the NCBI taxon id under which STRING files the species or strain, such as {taxa}.",
        )
    if "background" in kind:
        raise InvalidArgumentError(
            f"STRING refuses the background: {message}",
            "Take its ids from match_proteins, and include every protein of `string_ids`.",
        )
    if kind and response.status == 400:
        hint = "Call search_proteins or match_proteins and pass the ids that they give."
        raise InputRejected(UnresolvedEntityError(f"STRING rejects the input ({kind}): {message}", hint))
    if kind:
        raise SourceFailure(f"reported the error {kind!r}", Reason.SERVER_ERROR)
    if response.status != 200:
        text = f"answered with HTTP status {response.status} and a page that is not from its API"
        raise SourceFailure(text, Reason.UNEXPECTED_STATUS)


def found_nothing(response: HttpResponse) -> bool:
    return _error_in(response)[0] in _NOTHING_FOUND


def _error_in(response: HttpResponse) -> tuple[str, str]:
    """The kind and text of the error that a reply holds, or two empty strings."""
    if '"error' not in response.opening().lower():
        return "", ""
    try:
        body = response.json()
        fields = {key.lower(): value for key, value in (body[0] if isinstance(body, list) else body).items()}
        kind = excerpt(fields["error"].lower())
        message = fields.get("errormessage") or fields.get("message") or f"{kind}."
        return kind, excerpt(one_line(html.unescape(_TAG.sub(" ", message))))
    except UNREADABLE:
        return "", ""
