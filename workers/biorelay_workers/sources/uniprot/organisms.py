"""The organism that a caller names, as a clause of a UniProt query."""

import re
from collections.abc import Sequence

from biorelay_contracts.biology import MODEL_TAXA, taxon_id
from biorelay_contracts.errors import AmbiguousQueryError, excerpt
from biorelay_workers.kit import DAY, Call, HttpRequest, HttpResponse, Lookup, ParseResult
from biorelay_workers.sources.uniprot.entries import Row, check_accepted, results_of
from biorelay_workers.sources.uniprot.queries import quoted


async def organism_clause(call: Call, organism: str) -> str | None:
    """None stands for all organisms."""
    if organism.lower() in ("all", "any"):
        return None
    taxon = taxon_id(organism) or await _look_up(call, organism)
    # Only taxonomy_id reaches the strains of a species, but for humans it would add the Neanderthal.
    return f"organism_id:{taxon}" if taxon in MODEL_TAXA else f"taxonomy_id:{taxon}"


async def _look_up(call: Call, organism: str) -> int:
    taxa = await call.fetch(TAXA, organism.lower()) if re.search(r"[^\W\d_]", organism) else None
    if taxa and len(taxa) == 1:
        return taxa[0]
    problem = f"has the taxa {', '.join(map(str, taxa))} for" if taxa else "knows no organism"
    raise AmbiguousQueryError(
        f"UniProt {problem} {excerpt(organism)!r}.",
        "Give organism as a scientific name, such as Sus scrofa, or as a taxon id, such as 9823.",
        invalid_input=organism,
    )


def _request(names: Sequence[str]) -> HttpRequest:
    return HttpRequest("/taxonomy/search", {"query": quoted(names[0]), "format": "json", "size": 100})


def _parse(response: HttpResponse, names: Sequence[str]) -> ParseResult[str, list[int]]:
    """Most hits only mention the name, such as a host's viruses."""
    check_accepted(response)
    (name,), rows = names, results_of(response)
    for fields in (("scientificName", "commonName"), ("mnemonic", "synonyms", "otherNames")):
        if taxa := [row["taxonId"] for row in rows if name in _names(row, fields)]:
            return {name: taxa}
    return {name: None}


def _names(row: Row, fields: Sequence[str]) -> set[str]:
    values = [row.get(field, []) for field in fields]
    return {name.lower() for value in values for name in ([value] if isinstance(value, str) else value)}


TAXA = Lookup("taxa", str, list[int], _request, _parse, lifetime=30 * DAY, accepts=(400,))
