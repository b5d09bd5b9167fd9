"""Pictures of networks, and links to them."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, urlencode

from biorelay_contracts.curies import STRING_PROTEIN
from biorelay_contracts.errors import UnresolvedEntityError
from biorelay_contracts.replies import Picture
from biorelay_contracts.sources.string import DrawNetwork, NetworkLinks, taxon_of
from biorelay_workers.kit import DAY, PNG_MEDIA_TYPE, Call, HttpRequest, Lookup, parse_png
from biorelay_workers.sources.string.api import PUBLIC_URL, identifier_list
from biorelay_workers.sources.string.mapping import can_be_sent, known_proteins

MAX_SAFE_URL_CHARACTERS = 8_000

_IMAGE_PATH = "/api/image/network"


class Drawing(NamedTuple):
    ids: tuple[str, ...]
    add_nodes: int
    flavor: str
    required_score: int
    network_type: str

    @classmethod
    def of(cls, ids: Sequence[str], request: DrawNetwork) -> "Drawing":
        local_ids = tuple(map(STRING_PROTEIN.local, ids))
        return cls(local_ids, request.add_nodes, request.network_flavor, request.required_score, request.network_type)

    @property
    def parameters(self) -> dict[str, str | int]:
        return {
            "identifiers": identifier_list(self.ids),
            "species": taxon_of(self.ids[0]),
            "add_white_nodes": self.add_nodes,
            "network_flavor": self.flavor,
            "required_score": self.required_score,
            "network_type": self.network_type,
        }


IMAGES = Lookup(
    name="images",
    key=Drawing,
    value=str,
    request=lambda drawings: HttpRequest(_IMAGE_PATH, form=drawings[0].parameters),
    parse=parse_png,
    lifetime=DAY,
)


def image_url(request: DrawNetwork) -> str:
    return _public_url(_IMAGE_PATH, request)


async def get_network_image_url(request: DrawNetwork, call: Call) -> NetworkLinks:
    for curie in request.string_ids:
        if not can_be_sent(curie):
            raise UnresolvedEntityError(
                "A STRING id cannot hold an escaped line end.",
                "Call search_proteins and pass each id as an item of its own.",
                invalid_input=curie,
            )
    url = image_url(request)
    if len(url) > MAX_SAFE_URL_CHARACTERS:
        call.warn("long_url", "Servers may refuse links this long. Use fewer proteins, or get_network_image.")
    return NetworkLinks(url=url, page_url=_public_url("/cgi/network", request), provenance=call.provenance())


async def get_network_image(request: DrawNetwork, call: Call) -> Picture:
    proteins = await known_proteins(request.string_ids, call)
    data = await call.fetch(IMAGES, Drawing.of([protein.id for protein in proteins], request))
    assert data, "a picture is either there or a failure"
    return Picture(media_type=PNG_MEDIA_TYPE, data=data, provenance=call.provenance())


def _public_url(path: str, request: DrawNetwork) -> str:
    parameters = Drawing.of(request.string_ids, request).parameters
    return f"{PUBLIC_URL}{path}?{urlencode(parameters, quote_via=quote)}"
