"""Entries by accession, and the operation get_protein."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from biorelay_contracts.curies import UNIPROT_PROTEIN
from biorelay_contracts.errors import EntityNotFoundError
from biorelay_contracts.replies import CrossReferences, cross_references
from biorelay_contracts.sources.uniprot import GetProtein, Protein
from biorelay_workers.kit import Call, HttpRequest, HttpResponse, Lookup, ParseResult, each_record
from biorelay_workers.sources.uniprot.annotations import fetch_annotations, fitting_variants
from biorelay_workers.sources.uniprot.entries import (
    FIELDS,
    LIFETIME,
    MAX_OR_TERMS,
    MAX_RESULTS,
    Detail,
    Entry,
    Retired,
    Row,
    check_accepted,
    is_retired,
    read_entry,
    release_of,
    results_of,
)

# Lookups


class Accession(NamedTuple):
    """An accession, and how much of its entry is wanted."""

    accession: str
    detail: Detail


def _batch_request(keys: Sequence[Accession]) -> HttpRequest:
    accessions = ",".join(key.accession for key in keys)
    return HttpRequest("/uniprotkb/accessions", {"accessions": accessions, **_format(keys[0].detail)})


def _search_request(keys: Sequence[Accession]) -> HttpRequest:
    query = " OR ".join(f"accession:{key.accession}" for key in keys)
    return HttpRequest("/uniprotkb/search", {"query": query, "size": MAX_RESULTS, **_format(keys[0].detail)})


def _single_request(keys: Sequence[Accession]) -> HttpRequest:
    (key,) = keys
    return HttpRequest(f"/uniprotkb/{key.accession}", _format(key.detail))


def _format(detail: Detail) -> dict[str, str]:
    return {"fields": FIELDS[detail], "format": "json"}


def _parse_list(response: HttpResponse, keys: Sequence[Accession]) -> ParseResult[Accession, Entry | Retired]:
    check_accepted(response)
    detail, release = keys[0].detail, release_of(response)
    found = each_record(
        results_of(response),
        key_of=lambda row: Accession(row["primaryAccession"], detail),
        read=lambda row: _read(row, release, detail),
    )
    return {key: found.get(key) for key in keys}


def _parse_single(response: HttpResponse, keys: Sequence[Accession]) -> ParseResult[Accession, Entry | Retired]:
    (key,) = keys
    row, release = response.json(), release_of(response)
    entry_accession, _, isoform = key.accession.partition("-")
    if row.get("messages") and (response.status == 404 or (response.status == 400 and isoform)):
        return {key: None}
    check_accepted(response)
    if is_retired(row) or row["primaryAccession"] == key.accession:
        return {key: _read(row, release, key.detail)}
    if row["primaryAccession"] == entry_accession:
        return {key: None}
    # Something on the way, such as a proxy, followed the redirect to a merged accession's successor.
    successor = UNIPROT_PROTEIN.of(row["primaryAccession"])
    return {key: Retired(reason="MERGED", successors=[successor], release=release)}


def _read(row: Row, release: str | None, detail: Detail) -> Entry | Retired:
    if not is_retired(row):
        return read_entry(row, release, detail)
    reason = row["inactiveReason"]
    successors = [UNIPROT_PROTEIN.of(each) for each in reason.get("mergeDemergeTo", [])]
    return Retired(reason=reason["inactiveReasonType"], successors=successors, release=release)


ENTRIES: Lookup[Accession, Entry | Retired] = Lookup(
    "entries",
    Accession,
    Entry | Retired,  # type: ignore[arg-type]
    _batch_request,
    _parse_list,
    LIFETIME,
    batch_size=400,
    batch_key=lambda key: key.detail,
    accepts=(400,),
)
"""Current entries, many to a request. It leaves out retired accessions, so a miss needs one of the next two."""

ENTRIES_OR_RETIRED = replace(ENTRIES, name="entries_or_retired", request=_search_request, batch_size=MAX_OR_TERMS)
"""Entries by a search, which takes fewer accessions but also tells what became of retired ones."""

SINGLE_ENTRY = replace(
    ENTRIES, name="single_entry", request=_single_request, parse=_parse_single, batch_size=1, accepts=(303, 400, 404)
)
"""One entry, retired accession or isoform. No other lookup is asked for isoforms."""

# get_protein


async def get_protein(request: GetProtein, call: Call) -> Protein:
    """The record of one entry or isoform."""
    asked = Accession(UNIPROT_PROTEIN.local(request.uniprot_id), "sequence" if request.include_sequence else "record")
    whole = asked._replace(accession=asked.accession.partition("-")[0])
    entry = await call.fetch(ENTRIES, whole) or await call.fetch(SINGLE_ENTRY, whole)
    if not isinstance(entry, Entry):
        raise _not_found(request.uniprot_id, entry)
    if asked != whole:
        entry = await _isoform(call, entry, asked)
    protein = Protein(
        **dict(entry.summary),
        length=entry.length,
        function=None if request.slim else entry.function,
        sequence=entry.sequence,
        cross_references={} if request.slim else _limit_structures(entry, request.max_structures, call),
        provenance=call.provenance(entry.release),
    )
    return await _with_annotations(call, protein, request) if request.include_annotations else protein


async def _with_annotations(call: Call, protein: Protein, request: GetProtein) -> Protein:
    """The record with its entry's annotations. It cites the older release, if the cache holds two."""
    entry_id, _, isoform = protein.id.partition("-")
    found = await fetch_annotations(call, UNIPROT_PROTEIN.local(entry_id))
    if found is None:
        return protein.model_copy(update={"provenance": call.provenance(protein.provenance.source_version)})
    if isoform:
        call.warn("isoform", f"The annotations, and the positions of variants, are those of {entry_id}.")
    release = min(filter(None, [protein.provenance.source_version, found.release]), default=None)
    variants = found.annotations.variants
    others = {"variants": [], "variant_count": len(variants), "provenance": call.provenance(release)}
    protein = protein.model_copy(update=dict(found.annotations) | others)
    protein.variants = fitting_variants(variants, request.max_variants, len(protein.encode()), call)
    return protein


def _limit_structures(entry: Entry, most: int, call: Call) -> CrossReferences:
    """The entry's cross-references with a limited number of PDB ids, of which there can be thousands."""
    structures = entry.cross_references.get("pdb", [])
    if len(structures) > most:
        message = f"Only {most:,} of the {len(structures):,} PDB ids are listed. Raise max_structures for the rest."
        call.warn("truncated", message)
    return cross_references(**entry.cross_references | {"pdb": structures[:most]})


def _not_found(curie: str, retired: Retired | None) -> EntityNotFoundError:
    """The error for an accession that is retired or unknown."""
    successors = retired.successors if retired else []
    return EntityNotFoundError(
        retired.describe(curie.partition("-")[0]) if retired else f"UniProt has no entry {curie}.",
        f"Ask for {' or '.join(successors)} instead." if successors else "Look for it by name with search_uniprot.",
        invalid_input=curie,
        successors=successors,
    )


async def _isoform(call: Call, entry: Entry, asked: Accession) -> Entry:
    """The entry with the isoform's own name, length and sequence."""
    curie = UNIPROT_PROTEIN.of(asked.accession)
    if entry.shows(asked.accession):
        isoform = entry
    elif isinstance(fetched := await call.fetch(SINGLE_ENTRY, asked), Entry):
        isoform = fetched
    elif asked.accession in entry.isoforms:
        call.warn("no_isoform_sequence", "UniProt lists this isoform, but gave no sequence or length for it.")
        isoform = entry.model_copy(update={"length": None, "sequence": None})
    else:
        choices = " or ".join([entry.summary.id, *map(UNIPROT_PROTEIN.of, entry.isoforms)])
        raise EntityNotFoundError(f"UniProt has no isoform {curie}.", f"Ask for {choices}.", invalid_input=curie)
    call.warn("isoform", f"The function and cross-references describe {entry.summary.id}, not this isoform alone.")
    summary = entry.summary.model_copy(update={"id": curie, "name": isoform.summary.name or entry.summary.name})
    return entry.model_copy(update={"summary": summary, "length": isoform.length, "sequence": isoform.sequence})
