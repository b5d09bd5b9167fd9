"""CURIEs: identifiers with their database's prefix, such as `NCBIGene:7157`.

Operations that fetch a record take nothing else, since a bare number could belong to any database.
"""

import re
from dataclasses import dataclass
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from biorelay_contracts.errors import UnresolvedEntityError, excerpt

_DIGITS = "[0-9]{1,100}"
_ACCESSION = "(?:[OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9](?:[A-Z][A-Z0-9]{2}[0-9]){1,2})(?:-[0-9]{1,4})?"


@dataclass(frozen=True)
class Curie:
    """A kind of identifier. `Annotated[str, KIND]` makes an argument that accepts nothing else."""

    prefix: str
    local_pattern: str
    example: str
    search: str
    """The operation that finds such identifiers."""
    misspelt_prefix: str
    """A pattern, matched in any letter case, for what people write in place of the prefix."""

    def of(self, local_id: object) -> str:
        """The CURIE for the database's own id."""
        return f"{self.prefix}{local_id}"

    def local(self, curie: str) -> str:
        """The database's own id: the CURIE without its prefix."""
        return curie.removeprefix(self.prefix)

    def canonical(self, text: str) -> str | None:
        """The CURIE as the source spells it, or None if the text is not exactly one of this kind."""
        local_id = self.local(text)
        if not text.startswith(self.prefix) or not re.fullmatch(self.local_pattern, local_id):
            return None
        # Replies are matched by identifier, and sources answer 007 with 7.
        return self.of(int(local_id)) if local_id.isdigit() else text

    def repair(self, text: str) -> str | None:
        """The CURIE that a near miss, such as `CID2244` or a bare id, most likely means."""
        local_id = re.sub(rf"^(?:{self.misspelt_prefix})[\s:_]*", "", text.strip(), flags=re.IGNORECASE)
        return self.canonical(self.of(local_id)) or self.canonical(self.of(local_id.upper()))

    def parse(self, text: str) -> str:
        """The canonical CURIE. Raises UNRESOLVED_ENTITY for any other text."""
        return parse_curie(text, self)

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(self.parse, handler(source))


def parse_curie(text: str, *kinds: Curie) -> str:
    """The canonical CURIE of one of the kinds. For any other text, raises with the search to call and a correction."""
    if curie := next(filter(None, (kind.canonical(text) for kind in kinds)), None):
        return curie
    meant = " or ".join(filter(None, (kind.repair(text) for kind in kinds)))
    advice = f"Did you mean {meant}? Otherwise call" if meant else "Call"
    raise UnresolvedEntityError(
        f"{excerpt(text)!r} is not an identifier of the form {' or '.join(kind.example for kind in kinds)}.",
        f"{advice} {' or '.join(kind.search for kind in kinds)} and pass the id of a result.",
        invalid_input=text,
    )


PUBCHEM_COMPOUND = Curie(
    "PubChem:CID",
    _DIGITS,
    "PubChem:CID2244",
    "search_compounds",
    r"pubchem(?:\.compound)?[\s:_]*(?:cid)?|cid",
)
STRING_PROTEIN = Curie(
    "STRING:", r"[1-9][0-9]{0,9}\.[!-~]{1,100}", "STRING:9606.ENSP00000269305", "search_proteins", "string"
)
NCBI_GENE = Curie(
    "NCBIGene:", _DIGITS, "NCBIGene:7157", "search_genes", r"ncbi[ _]?gene|entrez(?:[ _]?gene)?|gene[ _]?id"
)
UNIPROT_PROTEIN = Curie("UniProtKB:", _ACCESSION, "UniProtKB:P04637", "search_uniprot", "uniprot(?:kb)?")
HGNC_GENE = Curie("HGNC:", _DIGITS, "HGNC:11998", "resolve_gene_symbol", "hgnc")
CHEMBL_ENTITY = Curie("CHEMBL:", _DIGITS, "CHEMBL:25", "search_drugs", r"chembl(?:(?:\.compound)?:chembl)?")
