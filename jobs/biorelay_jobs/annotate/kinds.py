"""What a column can hold: genes, compounds or proteins. Each imports its source's models only when it is used."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.lazy import LazyMapping
from biorelay_contracts.operation import Operation
from biorelay_contracts.pacing import Pace
from biorelay_contracts.replies import Keys, Model, Reply
from biorelay_contracts.requests import BareNumbers
from biorelay_contracts.sources import entrez
from biorelay_jobs.annotate.fields import (
    HAZARD_FIELDS,
    ORTHOLOG_FIELDS,
)
from biorelay_jobs.reading import GENE_NUMBER_HEADER
from biorelay_workers.names.chemistry import as_inchikey
from biorelay_workers.names.numbers import CID_HEADER, compound_numbers, gene_numbers
from biorelay_workers.names.proteins import names_protein

HAZARDS = "hazards"
"""The name in `fields` that stands for all the hazard columns."""
NUMERIC_HEADERS = {"gene": GENE_NUMBER_HEADER, "compound": CID_HEADER}
"""By kind, a pattern for a header, in lower case and without spaces, which says that its numbers are of that kind."""
_RETIRED_FIELDS = ("hazard_any_reference",)
_NOT_FIELDS = ("id", "score", "cross_references", "indexed_fields", *Reply.model_fields)


class Kind(NamedTuple):
    """What a column can hold, and the operations that answer for it."""

    match: Operation[Any, Any]
    match_pace: Callable[[str], Pace]
    candidate: type[Model]
    """The model of a match. Its fields cost no further request."""
    default_fields: tuple[str, ...]
    record: Operation[Any, Any]
    record_pace: Pace
    judge_numbers: Callable[[Iterable[str], str], BareNumbers]
    """Gives the verdict on the bare numbers of a column with a header."""
    needs_organism: Callable[[Sequence[str]], bool]
    """Whether a column's values can be matched only within an organism."""
    mechanism_field: str
    """The field that lists the other side of ChEMBL's mechanisms: drugs or targets."""
    brief_fields: tuple[str, ...] = ()
    """The fields of a `brief` record, which is made from what the match has already fetched."""
    nested_fields: Collection[str] = ()
    """Those of the record's fields that no cell could hold."""
    has_hazards: bool = False

    @property
    def has_organism(self) -> bool:
        return "organism" in self.match.arguments

    @property
    def cross_references(self) -> list[str]:
        """The keys that the record can have."""
        annotations = self.record.reply.model_fields["cross_references"].metadata
        return [name for keys in annotations if isinstance(keys, Keys) for name in keys.names]

    @property
    def available_fields(self) -> list[str]:
        names = dict.fromkeys([*self.candidate.model_fields, *self.record.reply.model_fields, *self.cross_references])
        own = [name for name in names if name not in (*_NOT_FIELDS, *self.nested_fields)]
        return [*own, self.mechanism_field, *([HAZARDS] if self.has_hazards else [])]

    def has_field(self, name: str) -> bool:
        """Whether `fields` can ask for the column of this name."""
        return (HAZARDS if name in HAZARD_FIELDS else name) in self.available_fields


def _gene() -> Kind:
    return Kind(
        match=entrez.MATCH_GENES,
        match_pace=lambda text: entrez.FOREIGN_ID_PACE if "ENS" in text else entrez.GENE_PACE,
        candidate=entrez.MatchedGene,
        default_fields=("symbol", "name", "organism"),
        record=entrez.GET_GENE,
        record_pace=entrez.GENE_RECORD_PACE,
        judge_numbers=gene_numbers,
        needs_organism=bool,
        mechanism_field="drugs",
        brief_fields=entrez.BRIEF_FIELDS,
    )


def _compound() -> Kind:
    from biorelay_contracts.sources import pubchem

    def pace(text: str) -> Pace:
        return pubchem.ID_PACE if PUBCHEM_COMPOUND.repair(text) or as_inchikey(text) else pubchem.NAME_PACE

    return Kind(
        match=pubchem.MATCH_COMPOUNDS,
        match_pace=pace,
        candidate=pubchem.MatchedCompound,
        default_fields=("name", "molecular_formula"),
        record=pubchem.GET_COMPOUND,
        record_pace=pubchem.COMPOUND_RECORD_PACE,
        judge_numbers=compound_numbers,
        needs_organism=lambda texts: False,
        mechanism_field="targets",
        has_hazards=True,
    )


def _protein() -> Kind:
    from biorelay_contracts.sources import uniprot

    return Kind(
        match=uniprot.MATCH_UNIPROT,
        match_pace=lambda text: uniprot.UNIPROT_PACE,
        candidate=uniprot.MatchedProtein,
        default_fields=("name", "gene_symbol", "organism", "reviewed"),
        record=uniprot.GET_PROTEIN,
        record_pace=uniprot.PROTEIN_RECORD_PACE,
        judge_numbers=gene_numbers,
        needs_organism=lambda texts: not all(map(names_protein, texts)),
        mechanism_field="drugs",
        nested_fields=uniprot.Annotations.model_fields,
    )


_MAKERS = {"gene": _gene, "compound": _compound, "protein": _protein}
KINDS: Mapping[str, Kind] = LazyMapping(_MAKERS, lambda name: _MAKERS[name]())


class _AllFields(Container[str]):
    """Every field that a result of any kind can have after the fixed ones."""

    def __contains__(self, name: object) -> bool:
        if name in (*HAZARD_FIELDS, *ORTHOLOG_FIELDS, *_RETIRED_FIELDS):
            return True
        return any(name in kind.available_fields for kind in KINDS.values())


ALL_FIELDS = _AllFields()
