"""The interactions within a set of proteins, as data, as a picture and as links."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote, urlencode

from biorelay_contracts.curies import STRING_PROTEIN
from biorelay_contracts.errors import Reason, UnresolvedEntityError
from biorelay_contracts.replies import Picture
from biorelay_contracts.sources.string import (
    DrawNetwork,
    Evidence,
    GetNetwork,
    Interaction,
    Network,
    NetworkLinks,
    Node,
    taxon_of,
)
from biorelay_workers.kit import DAY, PNG_MEDIA_TYPE, Call, HttpRequest, HttpResponse, Lookup, ParseResult, parse_png
from biorelay_workers.sources.string.api import Row, api_request, current_version, identifier_list, rows_of
from biorelay_workers.sources.string.indexed_networks import indexed_network
from biorelay_workers.sources.string.proteins import Protein, can_be_sent, known_proteins, read_protein
from biorelay_workers.sources.string.upstream import PUBLIC_URL

EDGES_PER_PART = 10_000
"""A dense network is kept in parts of this size, each fetched when a reader gets to it."""
MAX_SAFE_URL_CHARACTERS = 8_000

_IMAGE_PATH = "/api/image/network"


# Scores

Scores = list[float]
"""The combined score, then the channels in the order of `Evidence`. A bare list, as a network holds thousands."""

_CHANNELS = tuple(Evidence.model_fields)


def read_scores(row: Row) -> Scores:
    scores = [float(row[key]) for key in ("score", *_CHANNELS)]
    if not all(0 <= score <= 1 for score in scores):
        raise ValueError("a score is not between 0 and 1")
    return scores


def read_end(row: Row, end: str) -> Protein:
    """The protein at end A or B of an edge."""
    return read_protein(row[f"stringId_{end}"], row[f"preferredName_{end}"])


def interaction(a: Protein, b: Protein, scores: Scores) -> Interaction:
    combined, *channels = scores
    return Interaction(
        string_id_a=STRING_PROTEIN.of(a.id),
        string_id_b=STRING_PROTEIN.of(b.id),
        preferred_name_a=a.name,
        preferred_name_b=b.name,
        score=combined,
        evidence=Evidence(**dict(zip(_CHANNELS, channels, strict=True))),
    )


# The network as data


class NetworkQuery(NamedTuple):
    """The key of one part of a network."""

    ids: tuple[str, ...]
    required_score: int
    add_nodes: int
    network_type: str
    version: str | None
    """Not sent. It keeps a copy from one release from being cited as the next."""
    first_edge: int


class Edge(NamedTuple):
    a: int
    b: int
    """Places in `NetworkPart.proteins`."""
    scores: Scores


class NetworkPart(NamedTuple):
    """All of a network's linked proteins, and its edges from `first_edge` on, best first."""

    proteins: list[Protein]
    edges: list[Edge]
    edge_count: int


def network_request(queries: Sequence[NetworkQuery]) -> HttpRequest:
    [query] = queries
    return api_request(
        "network",
        query.ids,
        taxon_of(query.ids[0]),
        required_score=query.required_score,
        add_nodes=query.add_nodes,  # Also when 0, or a lone protein gains ten neighbours.
        network_type=query.network_type,
    )


def parse_network(response: HttpResponse, queries: Sequence[NetworkQuery]) -> ParseResult[NetworkQuery, NetworkPart]:
    [query] = queries
    pairs = {tuple(sorted((read_end(row, "A"), read_end(row, "B")))): read_scores(row) for row in rows_of(response)}
    return {query: _network_part(pairs, query.first_edge)}


def _network_part(pairs: Mapping[tuple[Protein, ...], Scores], first_edge: int) -> NetworkPart:
    """One part of the network of some linked pairs, each in sorted order."""
    proteins = sorted({protein for pair in pairs for protein in pair})
    place = {protein: index for index, protein in enumerate(proteins)}
    # Ties go by id, so that every fetch gives the same pages.
    edges = sorted(
        (Edge(place[a], place[b], scores) for (a, b), scores in pairs.items()),
        key=lambda edge: (-edge.scores[0], edge.a, edge.b),
    )
    return NetworkPart(proteins, edges[first_edge:][:EDGES_PER_PART], len(edges))


NETWORKS = Lookup(
    name="networks",
    key=NetworkQuery,
    value=NetworkPart,
    request=network_request,
    parse=parse_network,
    lifetime=7 * DAY,
    max_body_bytes=64 * 2**20,
)


async def get_network(request: GetNetwork, call: Call) -> Network:
    asked = await known_proteins(request.string_ids, call)
    query = NetworkQuery(
        ids=tuple(sorted(protein.id for protein in asked)),
        required_score=request.required_score,
        add_nodes=request.add_nodes,
        network_type=request.network_type,
        version=None,
        first_edge=request.offset,
    )
    if (part := await _from_index(call, query, request.limit)) is None:
        start = request.offset % EDGES_PER_PART
        query = query._replace(version=await current_version(call), first_edge=request.offset - start)
        part = await call.fetch(NETWORKS, query) or NetworkPart([], [], 0)
        part = part._replace(edges=part.edges[start : start + request.limit])
    proteins, page, total = part
    end = request.offset + len(page)
    if end < total:
        call.warn(
            "truncated",
            f"These are edges {request.offset + 1:,} to {end:,} of {total:,}. "
            "Pass `pagination.cursor` for the next ones, or raise `limit`.",
            Reason.MORE_PAGES,
        )
    nodes = _nodes(asked, proteins)
    if request.slim:
        shown = {STRING_PROTEIN.of(proteins[place].id) for a, b, _ in page for place in (a, b)}
        nodes = [node for node in nodes if node.id in shown]
    return Network(
        taxon_id=taxon_of(asked[0].id),
        nodes=nodes,
        interactions=[interaction(proteins[a], proteins[b], scores) for a, b, scores in page],
        pagination=request.pagination(request.limit, total, next_offset=end if end < total else None),
        provenance=call.provenance(query.version),
    )


async def _from_index(call: Call, query: NetworkQuery, count: int) -> NetworkPart | None:
    """`count` edges of a functional network among given proteins. Added nodes and physical links are the API's."""
    if query.add_nodes or query.network_type != "functional":
        return None
    network = await indexed_network(call, query.ids, query.required_score)
    if network is None:
        return None
    edges = [Edge(*each) for each in network.edges(query.first_edge, count)]
    return NetworkPart(network.proteins, edges, network.edge_count)


def _nodes(asked: Sequence[Protein], linked: Sequence[Protein]) -> list[Node]:
    """The proteins that were asked for, then those that STRING added."""
    own = {protein.id for protein in asked}
    return [
        Node(id=STRING_PROTEIN.of(protein.id), preferred_name=protein.name, added=protein.id not in own)
        for protein in [*asked, *(protein for protein in linked if protein.id not in own)]
    ]


# Pictures and links


class Drawing(NamedTuple):
    """The key of a network's picture."""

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
    """The public link to the request's picture."""
    return _public_url(_IMAGE_PATH, request)


async def get_network_image_url(request: DrawNetwork, call: Call) -> NetworkLinks:
    for curie in request.string_ids:
        if not can_be_sent(curie):
            raise UnresolvedEntityError(
                "A STRING id cannot contain %0A or %0D, which STRING reads as a line break.",
                "Call search_proteins and pass each id as an item of its own.",
                invalid_input=curie,
            )
    url = image_url(request)
    if len(url) > MAX_SAFE_URL_CHARACTERS:
        call.warn(
            "long_url", "Servers may refuse links this long. Ask for fewer proteins, or call get_network for the data."
        )
    return NetworkLinks(url=url, page_url=_public_url("/cgi/network", request), provenance=call.provenance())


async def get_network_image(request: DrawNetwork, call: Call) -> Picture:
    proteins = await known_proteins(request.string_ids, call)
    data = await call.fetch(IMAGES, Drawing.of([protein.id for protein in proteins], request))
    assert data, "a picture is either there or a failure"
    return Picture(media_type=PNG_MEDIA_TYPE, data=data, provenance=call.provenance())


def _public_url(path: str, request: DrawNetwork) -> str:
    parameters = Drawing.of(request.string_ids, request).parameters
    return f"{PUBLIC_URL}{path}?{urlencode(parameters, quote_via=quote)}"
