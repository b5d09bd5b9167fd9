"""Which operations answer for each kind of column, and at what pace to ask them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from biorelay_contracts.chemistry import as_inchikey
from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.operation import Operation
from biorelay_contracts.replies import Model
from biorelay_contracts.sources import entrez, pubchem, uniprot


class Pace(NamedTuple):
    """The open calls together fill the quota, yet need a small part of their deadline."""

    chunk: int
    """Values a call."""
    open_calls: int
    per_second: float
    """Values that the quota allows for, roughly. Only the estimate uses it."""
    first_chunk: int = 0
    """Values to send ahead alone, so that a source that is down, or a wrong organism, costs few requests."""


ONE_REQUEST_EACH = Pace(chunk=1, open_calls=16, per_second=4)
_COMPOUND_NAMES = Pace(chunk=25, open_calls=3, per_second=3.6, first_chunk=5)
_COMPOUND_IDS = Pace(chunk=pubchem.MAX_MATCH_VALUES, open_calls=3, per_second=200, first_chunk=100)
BRIEF_RECORDS = Pace(chunk=1, open_calls=800, per_second=1_000)
_GENES = Pace(chunk=1_000, open_calls=3, per_second=300, first_chunk=250)
_PROTEINS = Pace(chunk=500, open_calls=3, per_second=150, first_chunk=50)


@dataclass(frozen=True)
class Kind:
    match: Operation[Any, Any]
    match_pace: Callable[[str], Pace]
    candidate: type[Model]
    """Its fields come with the match, at no cost."""
    default_fields: tuple[str, ...]
    record: Operation[Any, Any]
    record_pace: Pace
    link_keys: tuple[str, ...]
    """The cross-references that the record can have."""
    hazards: Operation[Any, Any] | None = None
    brief_fields: tuple[str, ...] = ()
    """Those that the record has with `brief`, which is made from what the match already fetched."""

    @property
    def has_organism(self) -> bool:
        return "organism" in self.match.arguments


def _compound_pace(text: str) -> Pace:
    shares_requests = PUBCHEM_COMPOUND.repair(text) or as_inchikey(text)
    return _COMPOUND_IDS if shares_requests else _COMPOUND_NAMES


KINDS = {
    "gene": Kind(
        match=entrez.MATCH_GENES,
        match_pace=lambda text: _GENES,
        candidate=entrez.MatchedGene,
        default_fields=("symbol", "name", "organism"),
        record=entrez.GET_GENE,
        record_pace=Pace(chunk=1, open_calls=32, per_second=8),
        link_keys=("hgnc", "ensembl_gene", "uniprot", "entrez", "refseq", "omim"),
        brief_fields=("description", "summary", "map_location", "chromosome", "aliases"),
    ),
    "compound": Kind(
        match=pubchem.MATCH_COMPOUNDS,
        match_pace=_compound_pace,
        candidate=pubchem.MatchedCompound,
        default_fields=("name", "molecular_formula"),
        record=pubchem.GET_COMPOUND,
        record_pace=Pace(chunk=1, open_calls=500, per_second=150),
        link_keys=("cas", "chebi", "chembl", "drugbank", "unii", "pubchem_compound"),
        hazards=pubchem.GET_COMPOUND_HAZARDS,
    ),
    "protein": Kind(
        match=uniprot.MATCH_UNIPROT,
        match_pace=lambda text: _PROTEINS,
        candidate=uniprot.MatchedProtein,
        default_fields=("name", "gene_symbol", "organism", "reviewed"),
        record=uniprot.GET_PROTEIN,
        record_pace=Pace(chunk=1, open_calls=800, per_second=300),
        link_keys=(
            *("hgnc", "ensembl_gene", "ensembl_transcript", "uniprot", "entrez", "refseq", "string"),
            *("chembl_target", "biogrid", "iuphar", "kegg", "omim", "orphanet", "pdb"),
        ),
    ),
}
