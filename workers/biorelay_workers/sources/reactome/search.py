"""search_pathways: by words or by protein, in one organism."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from biorelay_contracts.curies import ENSEMBL_GENE, HGNC_GENE, NCBI_GENE, REACTOME_PATHWAY, UNIPROT_PROTEIN
from biorelay_contracts.errors import AmbiguousQueryError, Reason, excerpt
from biorelay_contracts.organisms import taxon_id
from biorelay_contracts.replies import Model, rank_score
from biorelay_contracts.sources.reactome import PathwayCandidate, PathwayPage, PathwaySummary, SearchPathways
from biorelay_workers.kit import (
    BLOCK_SIZE,
    Call,
    HttpRequest,
    HttpResponse,
    Lookup,
    ParseResult,
    as_list,
    block_numbers,
    fit_page,
    rows_of_page,
)
from biorelay_workers.sources.reactome.api import (
    LIFETIME,
    ROOT,
    Node,
    found_nothing,
    plain_text,
    read_summary,
    resolve_with_release,
)
from biorelay_workers.sources.reactome.words import has_words, search_expression, unindexed_words

# Organisms

SPECIES: dict[str, tuple[int | str, ...]] = {
    "Homo sapiens": (9606,),
    "Mus musculus": (10090,),
    "Rattus norvegicus": (10116,),
    "Bos taurus": (9913, "cattle", "cow"),
    "Sus scrofa": (9823, "pig"),
    "Canis familiaris": (9615, "dog", "canis lupus familiaris"),
    "Gallus gallus": (9031, "chicken"),
    "Xenopus tropicalis": (8364, "frog"),
    "Danio rerio": (7955,),
    "Drosophila melanogaster": (7227,),
    "Caenorhabditis elegans": (6239,),
    "Dictyostelium discoideum": (44689,),
    "Saccharomyces cerevisiae": (4932, 559292),
    "Schizosaccharomyces pombe": (4896, 284812, "fission yeast"),
    "Plasmodium falciparum": (5833, 36329),
    "Mycobacterium tuberculosis": (1773, 83332),
}
"""The organisms that have pathways, as Reactome spells them, with their taxa and the names that `taxon_id` lacks."""


def species_name(organism: str) -> str:
    """Reactome's name for an organism. It ignores a name that it does not know, so that is refused here."""
    wanted = taxon_id(organism) or organism.lower()
    for name, others in SPECIES.items():
        if wanted == name.lower() or wanted in others:
            return name
    raise AmbiguousQueryError(
        f"Reactome has no pathways for the organism {excerpt(organism)!r}.",
        f"Give one of {', '.join(SPECIES)}.",
        invalid_input=organism,
    )


# By words


class Search(NamedTuple):
    expression: str
    species: str
    block: int


class Hits(Model):
    rows: list[PathwaySummary]
    total: int
    is_partial: bool = False
    """Whether more may fit, among the hits that Reactome did not filter."""


def _request(searches: Sequence[Search]) -> HttpRequest:
    (search,) = searches
    filters = {"species": search.species, "types": "Pathway", "Force filters": "true"}
    paging = {"rows": str(BLOCK_SIZE), "Start row": str(search.block * BLOCK_SIZE)}
    return HttpRequest(f"{ROOT}/search/query", {"query": search.expression} | filters | paging)


def _parse(response: HttpResponse, searches: Sequence[Search]) -> ParseResult[Search, Hits]:
    """The hits that fit. Where none does, Reactome drops the filters in silence, and its total counts other things."""
    (search,) = searches
    if found_nothing(response):
        return {search: None}
    result = response.json()
    entries = [entry for group in result["results"] for entry in group["entries"]]
    rows = [_read_hit(entry, search.species) for entry in entries if _fits(entry, search.species)]
    rows.sort(key=lambda row: search_expression(row.name).lower() != search.expression.lower())
    if len(rows) == len(entries):
        return {search: Hits(rows=rows, total=result["numberOfMatches"])}
    if not rows:
        return {search: None}
    total = search.block * BLOCK_SIZE + len(rows)
    is_partial = len(entries) < result["numberOfMatches"]
    return {search: Hits(rows=rows, total=total, is_partial=is_partial)}


def _fits(entry: Node, species: str) -> bool:
    return not entry.get("deleted") and entry["type"] == "Pathway" and species in as_list(entry.get("species", []))


def _read_hit(entry: Node, species: str) -> PathwaySummary:
    curie = REACTOME_PATHWAY.of(plain_text(entry["stId"]))
    return PathwaySummary(id=curie, name=plain_text(entry["name"]), organism=species, is_disease=entry["isDisease"])


SEARCH = Lookup("search", Search, Hits, _request, _parse, LIFETIME, accepts=(404,))

# By protein


def _parse_mapping(response: HttpResponse, accessions: Sequence[str]) -> ParseResult[str, list[PathwaySummary]]:
    if found_nothing(response):
        return {accessions[0]: None}
    pathways = {pathway.id: pathway for pathway in map(read_summary, response.json())}
    return {accessions[0]: sorted(pathways.values(), key=lambda each: (each.is_disease, each.name.lower(), each.id))}


OF_PROTEIN = Lookup(
    "protein_pathways",
    str,
    list[PathwaySummary],
    lambda accessions: HttpRequest(f"{ROOT}/data/mapping/UniProt/{accessions[0]}/pathways"),
    _parse_mapping,
    LIFETIME,
    accepts=(404,),
)
"""A protein's pathways in all organisms, so that a protein of another organism can be told from an unknown one."""

# search_pathways


class Found(NamedTuple):
    """The rows of one page."""

    rows: list[PathwaySummary]
    total: int
    release: str | None
    is_partial: bool = False


async def search_pathways(request: SearchPathways, call: Call) -> PathwayPage:
    """One page of the pathways that have the words, or that hold the protein."""
    species = species_name(request.organism)
    query = request.query or ""
    if any(kind.canonical(query) for kind in (NCBI_GENE, HGNC_GENE, ENSEMBL_GENE)):
        raise AmbiguousQueryError(
            f"{query} is a gene's id, and no pathway has it among its words.",
            f'Call map_identifiers with ids=["{query}"] and to="uniprot", and pass the match as `uniprot_id`.',
            invalid_input=query,
        )
    if protein := request.uniprot_id or UNIPROT_PROTEIN.canonical(query):
        found = await _holding(protein, species, request, call)
    else:
        found = await _having_words(query, species, request, call)
    ranked = enumerate(found.rows, request.offset)
    hits = [PathwayCandidate(**dict(row), score=rank_score(rank)) for rank, row in ranked]
    items, pagination = fit_page(request, hits, found.total, call)
    if found.is_partial:
        message = "Reactome ignored the filters, so more pathways may fit. Try more specific words."
        call.warn("truncated", message, Reason.UNLISTED)
        pagination.total_count = None
    return PathwayPage(items=items, pagination=pagination, provenance=call.provenance(found.release))


async def _having_words(query: str, species: str, request: SearchPathways, call: Call) -> Found:
    expression = search_expression(query)
    if not expression:
        raise AmbiguousQueryError(
            "The query has no word that Reactome can search for. It ignores single characters and very common words.",
            "Give a longer name, such as nitric oxide for NO, or a protein as `uniprot_id`.",
            invalid_input=query,
        )
    if in_name := unindexed_words(query):
        return await _also_having_in_name(in_name, expression, species, request, call)
    blocks, release = await _fetch_blocks(expression, species, block_numbers(request), call)
    rows = rows_of_page(request, {number: hits.rows for number, hits in blocks.items()})
    total = min((hits.total for hits in blocks.values()), default=0)
    return Found(rows, total, release, any(hits.is_partial for hits in blocks.values()))


async def _also_having_in_name(
    words: set[str], expression: str, species: str, request: SearchPathways, call: Call
) -> Found:
    """The hits whose names have the words. They are picked here, so all hits are fetched, of some 3,000 pathways."""
    blocks, release = await _fetch_blocks(expression, species, [0], call)
    if blocks:
        later_numbers = range(1, math.ceil(blocks[0].total / BLOCK_SIZE))
        later_blocks, _ = await _fetch_blocks(expression, species, later_numbers, call)
        blocks |= later_blocks
    rows = [row for hits in blocks.values() for row in hits.rows if has_words(row.name, words)]
    page = rows[request.offset : request.offset + request.page_size]
    return Found(page, len(rows), release, any(hits.is_partial for hits in blocks.values()))


async def _fetch_blocks(
    expression: str, species: str, numbers: Iterable[int], call: Call
) -> tuple[dict[int, Hits], str | None]:
    """Those of the blocks that have hits, by number, and the release."""
    fetches = {number: SEARCH.of(Search(expression, species, number)) for number in numbers}
    release = await resolve_with_release(call, *fetches.values())
    return {number: hits for number, fetch in fetches.items() if (hits := fetch.result())}, release


async def _holding(protein: str, species: str, request: SearchPathways, call: Call) -> Found:
    accession, _, isoform = UNIPROT_PROTEIN.local(protein).partition("-")
    if isoform:
        call.warn("isoform", f"These are the pathways of {UNIPROT_PROTEIN.of(accession)}, in any of its isoforms.")
    fetch = OF_PROTEIN.of(accession)
    release = await resolve_with_release(call, fetch)
    pathways = fetch.result() or []
    rows = [pathway for pathway in pathways if pathway.organism == species]
    if not pathways:
        call.warn("no_data", f"Reactome has no pathway for {protein}. It does not tell whether the protein exists.")
    elif not rows:
        others = " and ".join(sorted({str(pathway.organism) for pathway in pathways}))
        raise AmbiguousQueryError(
            f"{protein} has pathways only in {others}, not in {species}.",
            "Pass its organism as `organism`, or find its ortholog with map_orthologs.",
            reason=Reason.OTHER_ORGANISM,
            invalid_input=protein,
        )
    return Found(rows[request.offset : request.offset + request.page_size], len(rows), release)
