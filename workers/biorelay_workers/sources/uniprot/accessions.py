"""Fetching entries by accession."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from biorelay_contracts.curies import UNIPROT_PROTEIN
from biorelay_workers.kit import HttpRequest, HttpResponse, Lookup, ParseResult, each_record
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


class Accession(NamedTuple):
    accession: str
    detail: Detail


def _read(row: Row, release: str | None, detail: Detail) -> Entry | Retired:
    if not is_retired(row):
        return read_entry(row, release, detail)
    reason = row["inactiveReason"]
    successors = [UNIPROT_PROTEIN.of(each) for each in reason.get("mergeDemergeTo", [])]
    return Retired(reason=reason["inactiveReasonType"], successors=successors, release=release)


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
"""Retired accessions drop out of this one silently, so a miss needs one of the other two."""
ENTRIES_OR_RETIRED = replace(ENTRIES, name="entries_or_retired", request=_search_request, batch_size=MAX_OR_TERMS)
SINGLE_ENTRY = replace(
    ENTRIES, name="single_entry", request=_single_request, parse=_parse_single, batch_size=1, accepts=(303, 400, 404)
)
"""The only one that is asked for isoforms."""
