"""search_diseases: by name, or by id to get the name."""

from typing import NamedTuple

from biorelay_contracts.curies import DISEASE
from biorelay_contracts.replies import Model, rank_score
from biorelay_contracts.sources.opentargets import DiseaseCandidate, DiseasePage, SearchDiseases
from biorelay_workers.kit import BLOCK_SIZE, Call, block_numbers, fit_page, rows_of_page
from biorelay_workers.sources.opentargets.api import Node, Released, graphql_lookup, releases


class Disease(Model):
    id: str
    name: str
    description: str | None = None
    therapeutic_areas: list[str]


class Hits(Released):
    rows: list[Disease]
    total: int


class Search(NamedTuple):
    text: str
    block: int


def _read_disease(node: Node, areas: list[str]) -> Disease:
    description = node["description"] or None
    return Disease(id=DISEASE.of(node["id"]), name=node["name"], description=description, therapeutic_areas=areas)


def _read_hits(node: Node, search: Search, release: str) -> Hits:
    if any(hit["entity"] != "disease" for hit in node["hits"]):
        raise ValueError("the filter for diseases was ignored")
    rows = [_read_disease(hit, hit["category"]) for hit in node["hits"]]
    rows.sort(key=lambda disease: disease.name.lower() != search.text.lower())
    return Hits(rows=rows, total=node["total"], release=release)


def _read_only_hit(node: Node, curie: str, release: str) -> Hits:
    disease = _read_disease(node, [area["name"] for area in node["therapeuticAreas"]])
    return Hits(rows=[disease], total=1, release=release)


SEARCH = graphql_lookup(
    "search",
    Search,
    Hits,
    field="""search(queryString: $text, entityNames: ["disease"], page: {index: $block, size: $size}) {
        total hits { id entity name description category }
    }""",
    variables=lambda search: {**search._asdict(), "size": BLOCK_SIZE},
    read=_read_hits,
    batch_size=10,
)
DISEASES = graphql_lookup(
    "diseases",
    str,
    Hits,
    field="disease(efoId: $id) { id name description therapeuticAreas { name } }",
    variables=lambda curie: {"id": DISEASE.local(curie)},
    read=_read_only_hit,
    batch_size=50,
)


async def search_diseases(request: SearchDiseases, call: Call) -> DiseasePage:
    """One page of diseases in Open Targets' order, with those that bear exactly the name first."""
    blocks = await _find(request, call)
    rows = rows_of_page(request, {number: block.rows for number, block in blocks.items()})
    hits = [DiseaseCandidate(**dict(row), score=rank_score(rank)) for rank, row in enumerate(rows, request.offset)]
    items, pagination = fit_page(request, hits, max((block.total for block in blocks.values()), default=0), call)
    return DiseasePage(items=items, pagination=pagination, provenance=call.provenance(releases(blocks.values())))


async def _find(request: SearchDiseases, call: Call) -> dict[int, Hits]:
    """The blocks of the page, by number. An unknown id is searched as text, which may find its successor."""
    if (curie := DISEASE.canonical(request.query)) and (named := await call.fetch(DISEASES, curie)):
        return {0: named}
    fetches = await call.fetch_each(SEARCH, (Search(request.query, number) for number in block_numbers(request)))
    return {search.block: hits for search, fetch in fetches.items() if (hits := fetch.result())}
