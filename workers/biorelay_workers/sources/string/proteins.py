"""From a name or an id to the one protein that STRING takes it for: the lookup, and searching."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from biorelay_contracts.curies import NCBI_GENE, STRING_PROTEIN, UNIPROT_PROTEIN
from biorelay_contracts.errors import EntityNotFoundError, excerpt
from biorelay_contracts.organisms import FLY
from biorelay_contracts.replies import rank_score
from biorelay_contracts.sources.string import (
    ProteinCandidate,
    SearchProteins,
    StringProteinPage,
    taxon_of,
)
from biorelay_contracts.wording import did_you_mean
from biorelay_workers.kit import (
    DAY,
    Call,
    HttpRequest,
    HttpResponse,
    Lookup,
    ParseResult,
    clean_identifier,
    each_record,
)
from biorelay_workers.kit.proteins import names_to_look_up
from biorelay_workers.names.genes import gene_id
from biorelay_workers.names.proteins import ProteinName, read_protein_cell
from biorelay_workers.sources.string.api import ESCAPED_LINE_END, Row, api_request, rows_of

MAX_UNKNOWN_NAMED = 50

_CURIE_PREFIX = re.compile(r"^STRING:", re.IGNORECASE)


# The lookup


class Name(NamedTuple):
    """A name or an id to look up in one species."""

    species: int
    text: str


class Protein(NamedTuple):
    """A protein as STRING names it."""

    id: str
    """Without the CURIE's prefix, as everywhere below the handlers."""
    name: str
    annotation: str | None = None


def read_protein(string_id: str, name: str | None, annotation: str | None = None) -> Protein:
    """The protein in a row's fields. Raises ValueError if the id is not of STRING's form."""
    if not STRING_PROTEIN.canonical(STRING_PROTEIN.of(string_id)):
        raise ValueError("not a STRING id")
    return Protein(string_id, (name or "").strip() or string_id, (annotation or "").strip() or None)


def mapping_request(names: Sequence[Name]) -> HttpRequest:
    return api_request("get_string_ids", (name.text for name in names), names[0].species, limit=1, echo_query=1)


def parse_mapping(response: HttpResponse, names: Sequence[Name]) -> ParseResult[Name, Protein]:
    """Each name's best protein. STRING leaves unknown names out, so rows are matched by the name they echo."""
    rows = rows_of(response)[::-1]  # The best row for a name comes first, and is thus read last.
    by_echo = each_record(
        rows,
        lambda row: _echoed(row, names),
        lambda row: read_protein(row["stringId"], row["preferredName"], row.get("annotation")),
    )
    # Case tells some genes apart, such as the fly's dl and Dl, but STRING may answer two spellings once.
    in_any_case = {echo.lower(): protein for echo, protein in by_echo.items()}
    return {name: by_echo.get(name.text) or in_any_case.get(name.text.lower()) for name in names}


def _echoed(row: Row, names: Sequence[Name]) -> str:
    """The name that a row answers. Its index is believed only where the echo is absent or fits it."""
    echo: str = row.get("queryItem", "")
    index = int(row["queryIndex"])
    if 0 <= index < len(names) and _letters(echo) in _letters(names[index].text):
        asked = names[index].text
        return echo if echo != asked and Name(names[0].species, echo) in names else asked
    if not echo:
        raise ValueError("a row for nobody")
    return echo


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


MAPPING = Lookup(
    name="mapping",
    key=Name,
    value=Protein,
    request=mapping_request,
    parse=parse_mapping,
    lifetime=7 * DAY,
    batch_size=2_000,
    batch_key=lambda name: name.species,
    accepts=(404,),
)


# Checking ids for the other operations


def can_be_sent(string_id: str) -> bool:
    """Whether STRING would read the id as one entry of a list."""
    return not ESCAPED_LINE_END.search(string_id)


async def known_proteins(curies: Sequence[str], call: Call) -> list[Protein]:
    """The proteins that exist under exactly these ids. Warns of the others, and raises if that is all.

    STRING's other methods drop an unknown id without a word, or take it for a similar one.
    """
    ids = [STRING_PROTEIN.local(curie) for curie in curies]
    mapped = await call.fetch_each(MAPPING, (Name(taxon_of(each), each) for each in ids if can_be_sent(each)))
    found = {name.text: protein for name, fetch in mapped.items() if (protein := fetch.result())}
    known = {each: protein for each, protein in found.items() if protein.id == each}
    unknown = [STRING_PROTEIN.of(each) for each in ids if each not in known]
    if not known:
        raise unknown_proteins(unknown, found.get(ids[0]))
    if unknown:
        call.warn("unknown_ids", f"These ids were left out, as STRING does not know them: {_listed(unknown)}.")
    return list(known.values())


def _listed(curies: Sequence[str]) -> str:
    more = len(curies) - MAX_UNKNOWN_NAMED
    rest = f" and {more:,} more, which match_proteins will name" if more > 0 else ""
    return ", ".join(curies[:MAX_UNKNOWN_NAMED]) + rest


def unknown_proteins(curies: Sequence[str], similar: Protein | None = None) -> EntityNotFoundError:
    """The error for ids that STRING does not know, with the protein that it took one for."""
    advice = f"{did_you_mean(STRING_PROTEIN.of(similar.id))} Otherwise call" if similar else "Call"
    return EntityNotFoundError(
        f"STRING has no protein {excerpt(' or '.join(curies))}.",
        f"{advice} search_proteins and pass the id of a result.",
        invalid_input=", ".join(curies),
    )


# Operations


async def search_proteins(request: SearchProteins, call: Call) -> StringProteinPage:
    cell = read_cell(request.query)
    names = names_to_look_up(cell) if len(cell) == 1 else [_one_line(request.query)]
    text = as_string_spells(names[0]) if names else ""
    protein = await call.fetch(MAPPING, Name(request.species, text)) if text else None
    if protein and _is_loose(protein, text):
        call.warn(
            "loose_match",
            f"STRING's best match for {excerpt(request.query)!r} is named {protein.name}. "
            "Check that it is the protein meant.",
        )
    items, pagination = request.cut_page([_candidate(protein)] if protein else [], request.page_size)
    return StringProteinPage(items=list(items), pagination=pagination, provenance=call.provenance())


def read_cell(text: str) -> list[ProteinName]:
    return read_protein_cell(_CURIE_PREFIX.sub("", _one_line(text)).strip())


def _one_line(text: str) -> str:
    """The text as exactly one entry of a list for STRING."""
    return clean_identifier(ESCAPED_LINE_END.sub(" ", text))


def as_string_spells(name: str) -> str:
    """The name as STRING spells it, or "" if it can name nothing. STRING knows no isoforms, and LOC names as such."""
    if curie := UNIPROT_PROTEIN.repair(name):
        accession = UNIPROT_PROTEIN.local(curie).partition("-")[0]
        return name if name.upper() == accession else accession
    if not name.upper().startswith("LOC") and (gene := gene_id(name, bare_numbers=True)):
        return NCBI_GENE.local(gene.text)
    return _CURIE_PREFIX.sub("", name) if any(map(str.isalnum, name)) else ""


def _is_loose(protein: Protein, text: str) -> bool:
    """Whether the protein has another name or id than the text that found it."""
    if taxon_of(protein.id) == FLY:  # Where case tells genes apart: dl is dorsal, and Dl is Delta.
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
