"""From a name or an id to the one protein that STRING takes it for."""

from collections.abc import Sequence
from typing import NamedTuple

from biorelay_contracts.curies import STRING_PROTEIN
from biorelay_contracts.errors import EntityNotFoundError, excerpt
from biorelay_contracts.sources.string import taxon_of
from biorelay_workers.kit import DAY, Call, HttpRequest, HttpResponse, Lookup, ParseResult, each_record
from biorelay_workers.sources.string.api import ESCAPED_LINE_END, Row, ask_about, rows_of

MAX_UNKNOWN_NAMED = 50


class Name(NamedTuple):
    species: int
    text: str


class Protein(NamedTuple):
    id: str
    """Without the CURIE's prefix, as everywhere below the handlers."""
    name: str
    annotation: str | None = None


def read_protein(string_id: str, name: str | None, annotation: str | None = None) -> Protein:
    if not STRING_PROTEIN.canonical(STRING_PROTEIN.of(string_id)):
        raise ValueError("not a STRING id")
    return Protein(string_id, (name or "").strip() or string_id, (annotation or "").strip() or None)


def mapping_request(names: Sequence[Name]) -> HttpRequest:
    return ask_about("get_string_ids", (name.text for name in names), names[0].species, limit=1, echo_query=1)


def parse_mapping(response: HttpResponse, names: Sequence[Name]) -> ParseResult[Name, Protein]:
    """Unknown names vanish from the reply, so each row finds its name by the echo."""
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
    batch_size=1_000,
    batch_key=lambda name: name.species,
    accepts=(404,),
)


def can_be_sent(string_id: str) -> bool:
    return not ESCAPED_LINE_END.search(string_id)


async def known_proteins(curies: Sequence[str], call: Call) -> list[Protein]:
    """The proteins that exist under exactly these ids. Warns of the others, and raises if that is all.

    STRING's other methods drop an unknown id without a word, or take it for a similar one.
    """
    ids = [STRING_PROTEIN.local(curie) for curie in curies]
    mapped = await call.fetch_each(MAPPING, (Name(taxon_of(each), each) for each in ids if can_be_sent(each)))
    found = {name.text: protein for name, wanted in mapped.items() if (protein := wanted.result())}
    known = {each: protein for each, protein in found.items() if protein.id == each}
    unknown = [STRING_PROTEIN.of(each) for each in ids if each not in known]
    if not known:
        raise unknown_proteins(unknown, found.get(ids[0]))
    if unknown:
        call.warn("unknown_ids", f"Left out, as STRING does not know them: {_listed(unknown)}.")
    return list(known.values())


def _listed(curies: Sequence[str]) -> str:
    more = len(curies) - MAX_UNKNOWN_NAMED
    rest = f" and {more:,} more, which match_proteins will name" if more > 0 else ""
    return ", ".join(curies[:MAX_UNKNOWN_NAMED]) + rest


def unknown_proteins(curies: Sequence[str], similar: Protein | None = None) -> EntityNotFoundError:
    advice = f"Did you mean {STRING_PROTEIN.of(similar.id)}? Otherwise call" if similar else "Call"
    return EntityNotFoundError(
        f"STRING has no protein {excerpt(' or '.join(curies))}.",
        f"{advice} search_proteins and pass the id of a result.",
        invalid_input=", ".join(curies),
    )
