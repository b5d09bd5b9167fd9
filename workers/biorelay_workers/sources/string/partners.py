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
from biorelay_contracts.errors import BiorelayError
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
from biorelay_workers.sources.string.api import Row, ask_about, rows_of
from biorelay_workers.sources.string.drawing import image_url
from biorelay_workers.sources.string.mapping import Protein, can_be_sent, known_proteins, unknown_proteins
from biorelay_workers.sources.string.scores import Scores, interaction, read_end, read_scores

MAX_PARTNERS = 10_000


class Focus(NamedTuple):
    id: str
    required_score: int


class Partner(NamedTuple):
    id: str
    name: str
    scores: Scores


class PartnerList(NamedTuple):
    name: str | None
    """None without partners, which is also how an unknown protein looks."""
    partners: list[Partner]


def partners_request(most: int, foci: Sequence[Focus]) -> HttpRequest:
    """Asks for one partner more than is shown, to learn whether the list goes on."""
    ids = [focus.id for focus in foci]
    return ask_about(
        "interaction_partners", ids, taxon_of(ids[0]), required_score=foci[0].required_score, limit=most + 1
    )


def parse_partners(response: HttpResponse, foci: Sequence[Focus]) -> ParseResult[Focus, PartnerList]:
    if response.status == 404 and len(foci) > 1:
        # It does not say which protein it misses, and the others must not pass for having no partners.
        raise InputRejected(unknown_proteins([STRING_PROTEIN.of(foci[0].id)]))
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in rows_of(response):
        rows[row["stringId_A"]].append(row)
    for stranger in rows.keys() - {focus.id for focus in foci}:
        # STRING may answer an unknown id with another protein, but ids of a new form are a failure.
        read_end(rows[stranger][0], "A")
    return each_record(foci, lambda focus: focus, lambda focus: _read_partners(rows[focus.id]))


def _read_partners(rows: Sequence[Row]) -> PartnerList:
    partners = {
        other.id: Partner(other.id, other.name, read_scores(row)) for row in rows for other in [read_end(row, "B")]
    }
    # A stable sort, which leaves ties in STRING's order.
    best_first = sorted(partners.values(), key=lambda partner: -partner.scores[0])
    return PartnerList(read_end(rows[0], "A").name if rows else None, best_first)


BEST_PARTNERS = Lookup(
    name="best_partners",
    key=Focus,
    value=PartnerList,
    request=partial(partners_request, MAX_PARTNERS_A_PAGE),
    parse=parse_partners,
    lifetime=7 * DAY,
    batch_size=50,
    batch_key=lambda focus: (taxon_of(focus.id), focus.required_score),
    accepts=(404,),
)
ALL_PARTNERS = replace(
    BEST_PARTNERS, name="all_partners", request=partial(partners_request, MAX_PARTNERS), batch_size=5
)


async def get_interactions(request: GetInteractions, call: Call) -> Interactions:
    focus = Focus(STRING_PROTEIN.local(request.string_id), request.required_score)
    name, partners, complete = await _reach(focus, request.offset + request.limit, call)
    [protein] = [Protein(focus.id, name)] if name else await known_proteins([request.string_id], call)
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
        cross_references=await _links(request.string_id, call) if request.include_cross_references else {},
        provenance=call.provenance(),
    )


async def _reach(focus: Focus, end: int, call: Call) -> tuple[str | None, list[Partner], bool]:
    """The protein's name, its partners up to `end` at least, and whether those are all that it has."""
    nothing = PartnerList(None, [])
    name, best = (await call.fetch(BEST_PARTNERS, focus) if can_be_sent(focus.id) else None) or nothing
    complete = len(best) <= MAX_PARTNERS_A_PAGE
    if complete or end <= MAX_PARTNERS_A_PAGE:
        return name, best, complete
    _, everyone = await call.fetch(ALL_PARTNERS, focus) or nothing
    seen = {partner.id for partner in best}
    partners = best + [partner for partner in everyone if partner.id not in seen]
    return name, partners[:MAX_PARTNERS], len(partners) <= MAX_PARTNERS


def _cut_page(
    partners: list[Partner], complete: bool, request: GetInteractions, call: Call
) -> tuple[list[Partner], Pagination]:
    start, end = request.offset, request.offset + request.limit
    if request.cursor and request.position.token != _fingerprint(partners[:start]):
        call.warn(
            "list_changed",
            "STRING's list has changed since the last page, so partners may repeat or be missing. "
            "Start over without the cursor.",
        )
    is_last = end >= len(partners)
    if is_last and not complete:
        call.warn("truncated", f"Only the best {MAX_PARTNERS:,} are listed; STRING's downloads have all.")
    pagination = request.pagination(
        request.limit,
        len(partners) if complete else None,
        next_offset=None if is_last else end,
        token=_fingerprint(partners[:end]),
    )
    return partners[start:end], pagination


def _fingerprint(partners: Sequence[Partner]) -> str:
    """Stands for the partners that a reader has seen, in whatever order."""
    return hashlib.sha256(" ".join(sorted(each.id for each in partners)).encode()).hexdigest()[:8]


async def _links(curie: str, call: Call) -> CrossReferences:
    try:
        [item] = (await call.ask(MATCH_UNIPROT, values=[curie])).items
    except BiorelayError as error:
        call.warn_missing("the cross-references from UniProt", error)
        return {}
    if item.status == "error":
        call.warn("incomplete", f"Could not fetch the cross-references from UniProt: {item.note}")
    elif not item.matches:
        call.warn("no_data", "No UniProt entry names this protein, so it has no cross-references.")
    elif len(item.matches) > 1:
        call.warn("loose_match", "Several UniProt entries name this protein; the cross-references join them.")
    genes = {
        key: [value for entry in item.matches for value in entry.cross_references.get(key, [])]
        for key in ("hgnc", "entrez", "ensembl_gene")
    }
    return cross_references(uniprot=[entry.id for entry in item.matches], **genes)
