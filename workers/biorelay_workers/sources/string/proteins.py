"""Finding proteins by name, one or many at a time."""

import re

from biorelay_contracts.curies import STRING_PROTEIN
from biorelay_contracts.errors import AmbiguousQueryError, excerpt
from biorelay_contracts.replies import rank_score, single_page
from biorelay_contracts.requests import one_line
from biorelay_contracts.sources.string import (
    MatchedStringProtein,
    MatchProteins,
    ProteinCandidate,
    ProteinMatch,
    ProteinMatchPage,
    SearchProteins,
    StringProteinPage,
    taxon_of,
)
from biorelay_workers.kit import Call, Fetch
from biorelay_workers.sources.string.api import ESCAPED_LINE_END
from biorelay_workers.sources.string.mapping import MAPPING, Name, Protein

MAX_SYMBOL_CHARACTERS = 100

_FLY = 7227
_CURIE_PREFIX = re.compile(r"^(?:STRING|UniProtKB):", re.IGNORECASE)


async def search_proteins(request: SearchProteins, call: Call) -> StringProteinPage:
    text = _identifier(request.query)
    protein = await call.fetch(MAPPING, Name(request.species, text)) if text else None
    if protein and _is_loose(protein, text):
        call.warn(
            "loose_match",
            f"STRING's best match for {excerpt(request.query)!r} is named {protein.name}. "
            "Check that it is the protein meant.",
        )
    items, pagination = request.cut_page([_candidate(protein)] if protein else [], request.page_size)
    return StringProteinPage(items=list(items), pagination=pagination, provenance=call.provenance())


async def match_proteins(request: MatchProteins, call: Call) -> ProteinMatchPage:
    names = {
        symbol: Name(request.species, text)
        for symbol in request.symbols
        if len(symbol) <= MAX_SYMBOL_CHARACTERS and (text := _identifier(symbol))
    }
    mapped = await call.fetch_each(MAPPING, names.values())
    for wanted in mapped.values():
        if isinstance(wanted.error, AmbiguousQueryError):
            wanted.result()  # An unknown species is the call's fault, and no symbol's.
    items = [
        _match(symbol, names[symbol], mapped[names[symbol]]) if symbol in names else _invalid(symbol)
        for symbol in request.symbols
    ]
    if loose := sum(match.loose for item in items for match in item.matches):
        call.warn("loose_match", f"{loose:,} of the hits have another name than their input; see `loose`.")
    if failed := sum(item.status == "error" for item in items):
        call.warn("incomplete", f"{failed:,} of {len(items):,} symbols could not be looked up. Ask again for those.")
    return ProteinMatchPage(items=items, pagination=single_page(len(items)), provenance=call.provenance())


def _identifier(text: str) -> str:
    """The text as exactly one entry of a list for STRING, or "" if it can name nothing."""
    entry = _CURIE_PREFIX.sub("", one_line(ESCAPED_LINE_END.sub(" ", text))).strip()
    return entry if any(map(str.isalnum, entry)) else ""


def _is_loose(protein: Protein, text: str) -> bool:
    if taxon_of(protein.id) == _FLY:  # Where case tells genes apart: dl is dorsal, and Dl is Delta.
        return text not in (protein.name, protein.id)
    return text.lower() not in (protein.name.lower(), protein.id.lower())


def _candidate(protein: Protein) -> ProteinCandidate:
    return ProteinCandidate(
        id=STRING_PROTEIN.of(protein.id),
        preferred_name=protein.name,
        annotation=protein.annotation,
        taxon_id=taxon_of(protein.id),
        score=rank_score(0),
    )


def _match(symbol: str, name: Name, wanted: Fetch[Protein]) -> ProteinMatch:
    if error := wanted.error:
        if error.code == "UNRESOLVED_ENTITY":
            return ProteinMatch(input=symbol, status="invalid", matches=[], note=error.error.message)
        return ProteinMatch(input=symbol, status="error", matches=[], note=error.error.message, error_code=error.code)
    if not (protein := wanted.value):
        note = f"STRING has no such protein in species {name.species}."
        return ProteinMatch(input=symbol, status="not_found", matches=[], note=note)
    hit = MatchedStringProtein(
        id=STRING_PROTEIN.of(protein.id),
        preferred_name=protein.name,
        taxon_id=taxon_of(protein.id),
        loose=_is_loose(protein, name.text),
    )
    caveat = f"A loose match: STRING names it {protein.name}." if hit.loose else None
    return ProteinMatch(input=symbol, status="ok", matches=[hit], note=caveat)


def _invalid(symbol: str) -> ProteinMatch:
    note = f"A symbol has a letter or digit, and at most {MAX_SYMBOL_CHARACTERS} characters."
    return ProteinMatch(input=excerpt(symbol), status="invalid", matches=[], note=note)
