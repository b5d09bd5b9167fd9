"""Telling an identifier's kind by its form."""

import re
from typing import NamedTuple

from biorelay_contracts.biology import ensembl_gene
from biorelay_contracts.chemistry import as_cas
from biorelay_contracts.curies import (
    CHEMBL_ENTITY,
    HGNC_GENE,
    NCBI_GENE,
    PUBCHEM_COMPOUND,
    STRING_PROTEIN,
    UNIPROT_PROTEIN,
    Curie,
)
from biorelay_contracts.requests import one_line
from biorelay_contracts.sources.graph import MappedKey

GENE_KEYS: tuple[MappedKey, ...] = ("entrez", "hgnc", "ensembl_gene")
PROTEIN_KEYS: tuple[MappedKey, ...] = ("uniprot", "string")
COMPOUND_KEYS: tuple[MappedKey, ...] = ("pubchem_compound", "chembl", "drugbank", "chebi", "cas", "unii")

_CURIES: dict[MappedKey, Curie] = {
    "uniprot": UNIPROT_PROTEIN,
    "entrez": NCBI_GENE,
    "hgnc": HGNC_GENE,
    "string": STRING_PROTEIN,
    "pubchem_compound": PUBCHEM_COMPOUND,
    "chembl": CHEMBL_ENTITY,
}
_PLAIN: dict[MappedKey, re.Pattern[str]] = {
    "drugbank": re.compile(r"(?:DRUGBANK:)?(DB[0-9]{5})"),
    "chebi": re.compile(r"(CHEBI:[1-9][0-9]{0,8})"),
}


class Identifier(NamedTuple):
    kind: MappedKey
    value: str

    @property
    def may_be_human(self) -> bool:
        return self.kind != "ensembl_gene" or bool(re.match("ENSG[0-9]", self.value))


def read_identifier(raw: str) -> Identifier | None:
    text = one_line(raw)
    if re.fullmatch(r"[0-9.]+", text):
        return None  # Most databases number their records.
    if gene := ensembl_gene(text):
        return Identifier("ensembl_gene", gene)
    if cas := as_cas(text):
        return Identifier("cas", cas)
    for kind, form in _CURIES.items():
        if curie := form.repair(text):
            return Identifier(kind, curie)
    for kind, pattern in _PLAIN.items():
        if found := pattern.fullmatch(text.upper()):
            return Identifier(kind, found[1])
    return None
