"""Searching by words: all reviewed hits, then the unreviewed ones."""

import re
from typing import NamedTuple, Self

from biorelay_contracts.curies import UNIPROT_PROTEIN
from biorelay_contracts.errors import AmbiguousQueryError
from biorelay_contracts.replies import rank_score
from biorelay_contracts.sources.uniprot import SearchUniprot, UniprotCandidate, UniprotPage
from biorelay_workers.kit import Call
from biorelay_workers.sources.uniprot.entries import Entry
from biorelay_workers.sources.uniprot.organisms import organism_clause
from biorelay_workers.sources.uniprot.queries import SEARCH, Hits, Search, narrowed, quoted

_BLOCK = 100


class _Place(NamedTuple):
    """UniProt's cursors lead only from block to block, so ours also counts the hits used of a block."""

    tier: int = 0
    used: int = 0
    cursor: str = ""

    @classmethod
    def of(cls, token: str) -> Self:
        parts = re.fullmatch(r"([01])\.([0-9]{1,3})\.(.*)", token)
        return cls(int(parts[1]), int(parts[2]), parts[3]) if parts else cls()


async def search_uniprot(request: SearchUniprot, call: Call) -> UniprotPage:
    words = _query(request.query)
    organism = await organism_clause(call, request.organism)
    tiers = [Search(narrowed(words, reviewed, organism), _BLOCK) for reviewed in (True, False)]
    blocks = {key: _hits(each.result()) for key, each in (await call.fetch_each(SEARCH, tiers)).items()}
    entries, place = await _read_page(call, request, tiers, blocks)
    totals = [blocks[tier].total for tier in tiers]
    if not entries and organism and not request.cursor:
        call.warn("organism_filter", f"Only {request.organism} was searched. Pass organism=all for the rest.")
    _warn_of_successors(call, request.query, entries)
    return UniprotPage(
        items=[
            UniprotCandidate(**dict(entry.summary), score=rank_score(rank))
            for rank, entry in enumerate(entries, request.offset)
        ],
        pagination=request.pagination(
            request.page_size,
            None if None in totals else sum(filter(None, totals)),
            next_offset=request.offset + len(entries) if place else None,
            token=".".join(map(str, place or ())),
        ),
        provenance=call.provenance(blocks[tiers[0]].release),
    )


def _hits(value: Hits | None) -> Hits:
    assert value is not None, "a search without hits is an empty list"
    return value


def _warn_of_successors(call: Call, query: str, entries: list[Entry]) -> None:
    """A search for a retired accession finds the entries that took it over."""
    if not (accession := _accession(query)):
        return
    if others := [entry.summary.id for entry in entries if _distance(entry, accession.lower()) > 1]:
        call.warn("loose_match", f"{accession} is only a former accession of {', '.join(others)}.")


def _accession(text: str) -> str | None:
    curie = UNIPROT_PROTEIN.repair(text)
    return curie and UNIPROT_PROTEIN.local(curie).partition("-")[0]


def _query(text: str) -> str:
    """Every word must occur. A single word also asks for the gene of that name, which lifts it to the top."""
    words = [word for word in text.split() if re.search(r"[^\W_]", word)]
    if not words:
        hint = "Search again with a protein's name or gene symbol."
        raise AmbiguousQueryError("The query holds no word.", hint, invalid_input=text)
    if accession := _accession(text):
        # Some symbols, such as P2RY12, have the form of an accession.
        return f"accession:{accession} OR sec_acc:{accession} OR gene_exact:{accession}"
    if len(words) == 1:
        return f"gene_exact:{quoted(words[0])} OR {quoted(words[0])}"
    return " AND ".join(map(quoted, words))


async def _read_page(
    call: Call, request: SearchUniprot, tiers: list[Search], blocks: dict[Search, Hits]
) -> tuple[list[Entry], _Place | None]:
    """The page's entries, and where the next page starts."""
    place: _Place | None = _Place.of(request.position.token)
    page: list[Entry] = []
    while place and len(page) < request.page_size:
        key = tiers[place.tier]._replace(cursor=place.cursor)
        block = blocks.get(key) or _hits(await call.fetch(SEARCH, key))
        ranked = sorted(block.entries, key=lambda entry: _distance(entry, request.query.lower()))
        taken = ranked[place.used :][: request.page_size - len(page)]
        page += taken
        if place.used + len(taken) < len(ranked):
            place = place._replace(used=place.used + len(taken))
        elif block.rest and block.entries:
            place = _Place(place.tier, 0, block.rest.cursor)
        else:
            place = _Place(tier=1) if place.tier == 0 and blocks[tiers[1]].entries else None
    return page, place


def _distance(entry: Entry, text: str) -> int:
    """0 for the entry that the text names, 1 for one with such an alias, 2 for the rest."""
    names = [UNIPROT_PROTEIN.local(entry.summary.id), entry.summary.name or "", *entry.symbols]
    if text in map(str.lower, names):
        return 0
    return 1 if text in map(str.lower, entry.aliases) else 2
