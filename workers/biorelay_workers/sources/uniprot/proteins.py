"""One protein's record."""

from biorelay_contracts.curies import UNIPROT_PROTEIN
from biorelay_contracts.errors import EntityNotFoundError
from biorelay_contracts.replies import CrossReferences, cross_references
from biorelay_contracts.sources.uniprot import GetProtein, Protein
from biorelay_workers.kit import Call
from biorelay_workers.sources.uniprot.accessions import ENTRIES, SINGLE_ENTRY, Accession
from biorelay_workers.sources.uniprot.entries import Entry, Retired


async def get_protein(request: GetProtein, call: Call) -> Protein:
    asked = Accession(UNIPROT_PROTEIN.local(request.uniprot_id), "sequence" if request.include_sequence else "record")
    whole = asked._replace(accession=asked.accession.partition("-")[0])
    entry = await call.fetch(ENTRIES, whole) or await call.fetch(SINGLE_ENTRY, whole)
    if not isinstance(entry, Entry):
        raise _gone(request.uniprot_id, entry)
    if asked != whole:
        entry = await _isoform(call, entry, asked)
    return Protein(
        **dict(entry.summary),
        length=entry.length,
        function=None if request.slim else entry.function,
        sequence=entry.sequence,
        cross_references={} if request.slim else _with_few_structures(entry, request.max_structures, call),
        provenance=call.provenance(entry.release),
    )


def _with_few_structures(entry: Entry, most: int, call: Call) -> CrossReferences:
    structures = entry.cross_references.get("pdb", [])
    if len(structures) > most:
        call.warn("truncated", f"{most} of {len(structures)} PDB ids are listed. Raise max_structures for the rest.")
    return cross_references(**entry.cross_references | {"pdb": structures[:most]})


def _gone(curie: str, retired: Retired | None) -> EntityNotFoundError:
    successors = retired.successors if retired else []
    return EntityNotFoundError(
        retired.describe(curie.partition("-")[0]) if retired else f"UniProt has no entry {curie}.",
        f"Ask for {' or '.join(successors)} instead." if successors else "Call search_uniprot with a name.",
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
    call.warn("isoform", f"The function and cross-references are those of all of {entry.summary.id}.")
    summary = entry.summary.model_copy(update={"id": curie, "name": isoform.summary.name or entry.summary.name})
    return entry.model_copy(update={"summary": summary, "length": isoform.length, "sequence": isoform.sequence})
