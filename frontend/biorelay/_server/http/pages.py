"""The pages at / and /status, and their files. They need no token and hold no data."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, request_response

from biorelay._server.http.access import AccessControl
from biorelay._server.jobs.settings import MAX_UPLOAD_BYTES
from biorelay_contracts.organisms import MODEL_ORGANISMS

_PAGES = {"index.html": "/", "status.html": "/status"}
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".csv": "text/csv"}
_HEADERS = {
    # A page handles a token, so it may run no other script, send nothing elsewhere and be framed by nobody.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
}


def routes(access: AccessControl) -> list[Route]:
    answers = {"/page/choices.json": request_response(_answer_choices)}
    for file in files(__package__).joinpath("page").iterdir():
        if media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix):
            path = _PAGES.get(file.name, f"/page/{file.name}")
            answers[path] = Response(file.read_bytes(), headers=_HEADERS, media_type=media_type)
    return [Route(path, access.public(answer), methods=["GET"]) for path, answer in answers.items()]


def _answer_choices(request: Request) -> Response:
    return Response(_choices(), headers=_HEADERS, media_type="application/json")


@cache
def _choices() -> bytes:
    """What the form for tables offers."""
    from biorelay_jobs.annotate.kinds import KINDS  # A server starts sooner without it.

    kinds = {
        name: {
            "has_organism": kind.has_organism,
            "default_fields": kind.default_fields,
            "fields": sorted(
                (field for field in kind.available_fields if field not in kind.default_fields),
                key=kind.candidate.model_fields.__contains__,  # What only describes the match comes last.
            ),
        }
        for name, kind in KINDS.items()
    }
    organisms = [organism.name for organism in MODEL_ORGANISMS]
    return to_json({"kinds": kinds, "organisms": organisms, "max_upload_bytes": MAX_UPLOAD_BYTES})
