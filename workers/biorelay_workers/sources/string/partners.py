"""A protein's interaction partners.

STRING has no offsets, and may cut or order a tie differently from one request to the next. So calls share
one list of the best partners whatever their `limit`, and pages are cut from that. Only a reader who passes
its end causes the long list to be fetched, which then adds what the first lacks.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from biorelay_contracts.curies import STRING_PROTEIN
from biorelay_contracts.errors import BiorelayError, Reason
from biorelay_contracts.replies import CrossReferences, Pagination, cross_references
from biorelay_contracts.sources.string import (
    MAX_PARTNERS_A_PAGE,
    DrawNetwork,
    GetInteractions,
    Interactions,
    taxon_of,
)
from biorelay_contracts.sources.uniprot import MATCH_UNIPROT
from biorelay_workers.kit import DAY, Call, HttpRequest, HttpResponse, InputRejected, Lookup, ParseResult, each_record
from biorelay_workers.sources.string.api import Row, api_request, rows_of
from biorelay_workers.sources.string.networks import Scores, image_url, interaction, read_end, read_scores
from biorelay_workers.sources.string.proteins import Protein, can_be_sent, known_proteins, unknown_proteins

MAX_PARTNERS = 10_000


class PartnerQuery(NamedTuple):
    """The key of a protein's partners."""

    id: str
    required_score: int


class Partner(NamedTuple):
    id: str
    name: str
    scores: Scores


class PartnerList(NamedTuple):
    """A protein's name and its partners, best first."""

    name: str | None
    """None without partners, which is also how an unknown protein looks."""
    partners: list[Partner]


def partners_request(most: int, queries: Sequence[PartnerQuery]) -> HttpRequest:
    """The request for the best partners of each protein: one more than `most`, to learn whether there are more."""
    ids = [query.id for query in queries]
    return api_request(
        "interaction_partners", ids, taxon_of(ids[0]), required_score=queries[0].required_score, limit=most + 1
    )


def parse_partners(response: HttpResponse, queries: Sequence[PartnerQuery]) -> ParseResult[PartnerQuery, PartnerList]:
    if response.status == 404 and len(queries) > 1:
        # It does not say which protein it misses, and the others must not pass for having no partners.
        raise InputRejected(unknown_proteins([STRING_PROTEIN.of(queries[0].id)]))
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in rows_of(response):
        rows[row["stringId_A"]].append(row)
    for unasked in rows.keys() - {query.id for query in queries}:
        # STRING may answer an unknown id with another protein, but ids of a new form are a failure.
        read_end(rows[unasked][0], "A")
    return each_record(queries, lambda query: query, lambda query: _read_partners(rows[query.id]))


def _read_partners(rows: Sequence[Row]) -> PartnerList:
    partners = {
        other.id: Partner(other.id, other.name, read_scores(row)) for row in rows for other in [read_end(row, "B")]
    }
    # A stable sort, which leaves ties in STRING's order.
    best_first = sorted(partners.values(), key=lambda partner: -partner.scores[0])
    return PartnerList(read_end(rows[0], "A").name if rows else None, best_first)


BEST_PARTNERS = Lookup(
    name="best_partners",
    key=PartnerQuery,
    value=PartnerList,
    request=partial(partners_request, MAX_PARTNERS_A_PAGE),
    parse=parse_partners,
    lifetime=7 * DAY,
    batch_size=50,
    batch_key=lambda query: (taxon_of(query.id), query.required_score),
    accepts=(404,),
)
ALL_PARTNERS = replace(
    BEST_PARTNERS, name="all_partners", request=partial(partners_request, MAX_PARTNERS), batch_size=5
)


async def get_interactions(request: GetInteractions, call: Call) -> Interactions:
    query = PartnerQuery(STRING_PROTEIN.local(request.string_id), request.required_score)
    name, partners, complete = await _partners_up_to(query, request.offset + request.limit, call)
    [protein] = [Protein(query.id, name)] if name else await known_proteins([request.string_id], call)
    page, pagination = _cut_page(partners, complete, request, call)
    return Interactions(
        id=request.string_id,
        preferred_name=protein.name,
        taxon_id=taxon_of(protein.id),
        interactions=[interaction(protein, Protein(each.id, each.name), each.scores) for each in page],
        pagination=pagination,
        network_image_url=image_url(
            DrawNetwork(string_ids=[request.string_id], add_nodes=request.limit, required_score=request.required_score)
        ),
        cross_references=await _cross_references(request.string_id, call) if request.include_cross_references else {},
        provenance=call.provenance(),
    )


async def _partners_up_to(query: PartnerQuery, end: int, call: Call) -> tuple[str | None, list[Partner], bool]:
    """The protein's name, its partners up to `end` at least, and whether those are all that it has."""
    nothing = PartnerList(None, [])
    name, best = (await call.fetch(BEST_PARTNERS, query) if can_be_sent(query.id) else None) or nothing
    complete = len(best) <= MAX_PARTNERS_A_PAGE
    if complete or end <= MAX_PARTNERS_A_PAGE:
        return name, best, complete
    _, everyone = await call.fetch(ALL_PARTNERS, query) or nothing
    seen = {partner.id for partner in best}
    partners = best + [partner for partner in everyone if partner.id not in seen]
    return name, partners[:MAX_PARTNERS], len(partners) <= MAX_PARTNERS


def _cut_page(
    partners: list[Partner], complete: bool, request: GetInteractions, call: Call
) -> tuple[list[Partner], Pagination]:
    """The request's page. Its cursor holds a digest, which shows if the list changes between two pages."""
    start, end = request.offset, request.offset + request.limit
    if request.cursor and request.position.token != _fingerprint(partners[:start]):
        call.warn(
            "list_changed",
            "STRING's list has changed since the last page, so partners may repeat or be missing. "
            "Start over without the cursor.",
        )
    is_last = end >= len(partners)
    if is_last and not complete:
        message = f"Only the best {MAX_PARTNERS:,} partners are listed. STRING's download files have all."
        call.warn("truncated", message, Reason.UNLISTED)
    pagination = request.pagination(
        request.limit,
        len(partners) if complete else None,
        next_offset=None if is_last else end,
        token=_fingerprint(partners[:end]),
    )
    return partners[start:end], pagination


def _fingerprint(partners: Sequence[Partner]) -> str:
    """A digest of the partners that a reader has seen, in whatever order."""
    return hashlib.sha256(" ".join(sorted(each.id for each in partners)).encode()).hexdigest()[:8]


async def _cross_references(curie: str, call: Call) -> CrossReferences:
    """The protein's UniProt and gene ids, as far as UniProt gives them."""
    page = await call.try_ask(MATCH_UNIPROT, values=[curie])
    if isinstance(page, BiorelayError):
        call.warn_missing("the cross-references from UniProt", page)
        return {}
    [item] = page.items
    if item.status == "error":
        call.warn("incomplete", f"Could not fetch the cross-references from UniProt: {item.note}", item.reason)
    elif not item.matches:
        call.warn("no_data", "No UniProt entry names this protein, so it has no cross-references.")
    elif len(item.matches) > 1:
        call.warn(
            "loose_match",
            "Several UniProt entries name this protein, so the cross-references are those of all of them.",
        )
    genes = {
        key: [value for entry in item.matches for value in entry.cross_references.get(key, [])]
        for key in ("hgnc", "entrez", "ensembl_gene")
    }
    return cross_references(uniprot=[entry.id for entry in item.matches], **genes)
