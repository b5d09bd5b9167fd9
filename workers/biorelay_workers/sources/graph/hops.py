"""The single steps of identifier mapping. Each takes values of one side and asks one source for the other."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from biorelay_contracts.biology import HUMAN
from biorelay_contracts.curies import CHEMBL_ENTITY, PUBCHEM_COMPOUND
from biorelay_contracts.errors import BiorelayError, EntityNotFoundError
from biorelay_contracts.operation import Operation
from biorelay_contracts.replies import Match, MatchStatus, Reply
from biorelay_contracts.sources import chembl, entrez, hgnc, pubchem, uniprot
from biorelay_contracts.sources.graph import MappedKey
from biorelay_workers.kit import Call
from biorelay_workers.sources.graph.identifiers import GENE_KEYS

_OF_A_PROTEIN = ("uniprot", "string", "pdb", "chembl_target", "iuphar")
"""Keys whose values hold for every gene that encodes the protein."""


@dataclass(frozen=True)
class Answer:
    values: Sequence[str] = ()
    note: str | None = None
    failed: bool = False
    error_code: str | None = None
    unsure: bool = False
    """The values may belong to something else than the input, so another route should be asked."""
    impossible: bool = False
    """No other route can find a value either."""

    @property
    def status(self) -> MatchStatus:
        if self.failed:
            return "error"
        if self.unsure or len(self.values) > 1:
            return "ambiguous"
        return "ok" if self.values else "not_found"


Hop = Callable[[Call, Sequence[str], MappedKey], Awaitable[dict[str, Answer]]]


def _by_list(operation: Operation[Any, Any], read: Callable[[Any, MappedKey], Answer], most: int = 1_000) -> Hop:
    """A hop through an operation that takes a list. `read` sees only the items with matches."""

    def answer(item: Match[Any], to: MappedKey) -> Answer:
        if item.matches:
            return read(item, to)
        if item.status == "error":
            return Answer(note=item.note, failed=True, error_code=item.error_code)
        return Answer(note=item.note, unsure=item.status == "ambiguous")

    async def hop(call: Call, values: Sequence[str], to: MappedKey) -> dict[str, Answer]:
        answers: dict[str, Answer] = {}
        for start in range(0, len(values), most):
            part = values[start : start + most]
            page = await call.try_ask(operation, **{next(iter(operation.arguments)): part})
            if isinstance(page, BiorelayError):
                answers |= dict.fromkeys(part, _failure(page))
            else:
                call.pass_on_warnings(page, codes=("stale",))
                answers |= {value: answer(item, to) for value, item in zip(part, page.items, strict=True)}
        return answers

    return hop


def _by_record(operation: Operation[Any, Any], read: Callable[[Any, MappedKey], Answer]) -> Hop:
    """A hop through a strict operation."""

    async def hop(call: Call, curies: Sequence[str], to: MappedKey) -> dict[str, Answer]:
        answers = {}
        for curie, record in (await call.ask_each(operation, curies)).items():
            if isinstance(record, BiorelayError):
                answers[curie] = _without_record(record)
                continue
            call.pass_on_warnings(record, codes=("stale",))
            answer, gap = read(record, to), _gap(record)
            answers[curie] = Answer(note=gap, failed=True) if gap and not answer.values else answer
        return answers

    return hop


def _without_record(failure: BiorelayError) -> Answer:
    error = failure.error
    if error.successors:
        return Answer(note=f"{error.message} Map {' or '.join(error.successors)} instead.", impossible=True)
    return Answer(note=error.message) if isinstance(failure, EntityNotFoundError) else _failure(failure)


def _failure(error: BiorelayError) -> Answer:
    return Answer(note=error.error.message, failed=True, error_code=error.code)


def _gap(record: Reply) -> str | None:
    return next((notice.message for notice in record.warnings if notice.code == "incomplete"), None)


def _linked(records: Sequence[Any], to: MappedKey, note: str | None = None, unsure: bool = False) -> Answer:
    values = list(dict.fromkeys(value for record in records for value in record.cross_references.get(to, ())))
    if not values:
        return Answer(note=f"{note or ''} {records[0].id} has no {to} id.".strip())
    return Answer(values, note, unsure=unsure)


def _read_proteins(item: uniprot.UniprotMatch, to: MappedKey) -> Answer:
    proteins, kind = item.matches, item.matches[0].matched_on
    if _is_open(item):
        return Answer(_linked(proteins, to).values, item.note, unsure=True)
    if to == "hgnc" and all(protein.taxon_id != HUMAN for protein in proteins):
        return Answer(note=f"HGNC names only human genes, and this is of {proteins[0].organism}.", impossible=True)
    if kind == to:
        return Answer([item.input])
    if to == "uniprot":
        return Answer([protein.id for protein in proteins], item.note)
    if kind in GENE_KEYS:
        shared = _sharing(item)
        answer = _linked(proteins, to, shared)
        return replace(answer, unsure=to in GENE_KEYS and len(answer.values) > (0 if shared else 1))
    return _linked(proteins, to, _reading(item))


def _read_entries(item: uniprot.UniprotMatch, to: MappedKey) -> Answer:
    """The entries whose full records hold `to`. An isoform has no links of its own."""
    entries, shared = [protein.id.partition("-")[0] for protein in item.matches], _sharing(item)
    return Answer(
        entries, shared or _reading(item), unsure=_is_open(item) or (bool(shared) and to not in _OF_A_PROTEIN)
    )


def _is_open(item: uniprot.UniprotMatch) -> bool:
    """Whether the input may mean another protein than those listed."""
    return bool(item.match_count) or (item.matches[0].matched_on == "successor" and item.status == "ambiguous")


def _reading(item: uniprot.UniprotMatch) -> str | None:
    first = item.matches[0]
    # A gene symbol such as B3GNT2 can also be some other organism's accession.
    is_obscure = first.matched_on == "accession" and not first.reviewed
    return f"Read as an unreviewed entry of {first.organism}." if is_obscure else item.note


def _sharing(item: uniprot.UniprotMatch) -> str | None:
    """A note if a gene's entry has other genes too. It does not say which of its links belongs to which."""
    for protein in item.matches:
        counts = (len(protein.cross_references.get(key, ())) for key in ("hgnc", "entrez", protein.matched_on))
        if protein.matched_on in GENE_KEYS and max(counts) > 1:
            return f"Its protein {protein.id} is linked to several genes."
    return None


def _read_hgnc(item: hgnc.HgncMatch, to: MappedKey) -> Answer:
    current = [gene for gene in item.matches if not gene.withdrawn]
    return _linked(current or item.matches, to, None if current else "HGNC has withdrawn this gene.")


def _read_gene(gene: entrez.Gene, to: MappedKey) -> Answer:
    answer = _linked([gene], to)
    # The only route that is dearer than this one is HGNC's.
    return answer if answer.values else replace(answer, impossible=gene.taxon_id != HUMAN)


def _ids(item: Match[Any], to: MappedKey) -> Answer:
    return Answer([match.id for match in item.matches], item.note)


def _inchikeys(records: Sequence[Any]) -> Answer:
    keys = [record.inchikey for record in records if record.inchikey]
    return Answer(keys, None if keys else f"{records[0].id} has no chemical structure.")


def _read_compound(compound: pubchem.Compound, to: MappedKey) -> Answer:
    # Where depositors disagree on the ChEMBL id, or may do so in a part that is missing, the structure settles it.
    gap = _gap(compound)
    disputed = bool(gap) or len(compound.cross_references.get(to, ())) > 1
    return _linked([compound], to, gap, unsure=to == "chembl" and disputed)


def _read_named(item: pubchem.CompoundMatch, to: MappedKey) -> Answer:
    return Answer(_ids(item, to).values, item.note, unsure=len(item.matches) > 1)


through_uniprot = _by_list(uniprot.MATCH_UNIPROT, _read_proteins)
to_entry = _by_list(uniprot.MATCH_UNIPROT, _read_entries)
from_entry = _by_record(uniprot.GET_PROTEIN, lambda protein, to: _linked([protein], to))
to_hgnc_gene = _by_list(uniprot.MATCH_UNIPROT, lambda item, to: _read_proteins(item, "hgnc"))
through_hgnc = _by_list(hgnc.MATCH_HGNC, _read_hgnc)
to_ncbi_gene = _by_list(entrez.MATCH_GENES, _ids)
from_ncbi_gene = _by_record(entrez.GET_GENE, _read_gene)

to_molecule = _by_list(chembl.MATCH_CHEMBL, _ids)
molecule_to_inchikey = _by_list(chembl.MATCH_CHEMBL, lambda item, to: _inchikeys(item.matches))
to_compound = _by_list(pubchem.MATCH_COMPOUNDS, _read_named, most=pubchem.MAX_MATCH_VALUES)
compound_to_inchikey = _by_record(pubchem.GET_COMPOUND, lambda compound, to: _inchikeys([compound]))
from_compound = _by_record(pubchem.GET_COMPOUND, _read_compound)


async def to_chembl_name(call: Call, curies: Sequence[str], to: MappedKey) -> dict[str, Answer]:
    """PubChem's synonyms spell a ChEMBL id without the colon."""
    return {curie: Answer([f"CHEMBL{CHEMBL_ENTITY.local(curie)}"]) for curie in curies}


async def to_cid_number(call: Call, curies: Sequence[str], to: MappedKey) -> dict[str, Answer]:
    """Cross-references spell a PubChem compound without its prefix."""
    return {curie: Answer([PUBCHEM_COMPOUND.local(curie)]) for curie in curies}
