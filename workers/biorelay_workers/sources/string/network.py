"""The interactions within a set of proteins."""

from collections.abc import Sequence
from typing import NamedTuple

from biorelay_contracts.curies import STRING_PROTEIN
from biorelay_contracts.sources.string import GetNetwork, Network, Node, taxon_of
from biorelay_workers.kit import DAY, Call, HttpRequest, HttpResponse, Lookup, ParseResult
from biorelay_workers.sources.string.api import ask_about, current_version, rows_of
from biorelay_workers.sources.string.mapping import Protein, known_proteins
from biorelay_workers.sources.string.scores import Scores, interaction, read_end, read_scores

EDGES_A_PART = 10_000
"""A dense network is kept in parts of this size, each fetched when a reader gets to it."""


class NetworkQuery(NamedTuple):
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
    proteins: list[Protein]
    edges: list[Edge]
    edge_count: int


def network_request(queries: Sequence[NetworkQuery]) -> HttpRequest:
    [query] = queries
    return ask_about(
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
    proteins = sorted({protein for pair in pairs for protein in pair})
    place = {protein: index for index, protein in enumerate(proteins)}
    # Ties go by id, so that every fetch gives the same pages.
    edges = sorted(
        (Edge(place[a], place[b], scores) for (a, b), scores in pairs.items()),
        key=lambda edge: (-edge.scores[0], edge.a, edge.b),
    )
    return {query: NetworkPart(proteins, edges[query.first_edge :][:EDGES_A_PART], len(edges))}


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
    version = await current_version(call)
    start = request.offset % EDGES_A_PART
    query = NetworkQuery(
        ids=tuple(sorted(protein.id for protein in asked)),
        required_score=request.required_score,
        add_nodes=request.add_nodes,
        network_type=request.network_type,
        version=version,
        first_edge=request.offset - start,
    )
    proteins, edges, total = await call.fetch(NETWORKS, query) or NetworkPart([], [], 0)
    page = edges[start : start + request.limit]
    end = request.offset + len(page)
    if end < total:
        call.warn(
            "truncated",
            f"These are edges {request.offset + 1:,} to {end:,} of {total:,}. "
            "Pass pagination.cursor for the next, or raise limit.",
        )
    return Network(
        taxon_id=taxon_of(asked[0].id),
        nodes=_nodes(asked, proteins),
        interactions=[interaction(proteins[a], proteins[b], scores) for a, b, scores in page],
        pagination=request.pagination(request.limit, total, next_offset=end if end < total else None),
        provenance=call.provenance(version),
    )


def _nodes(asked: Sequence[Protein], linked: Sequence[Protein]) -> list[Node]:
    own = {protein.id for protein in asked}
    return [
        Node(id=STRING_PROTEIN.of(protein.id), preferred_name=protein.name, added=protein.id not in own)
        for protein in [*asked, *(protein for protein in linked if protein.id not in own)]
    ]
