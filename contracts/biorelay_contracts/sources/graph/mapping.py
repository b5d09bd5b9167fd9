"""Mapping identifiers between databases, and genes between organisms."""

from typing import Annotated, Literal

from pydantic import Field

from biorelay_contracts.operation import Example, Operation
from biorelay_contracts.organisms import OrthologType
from biorelay_contracts.pacing import Pace
from biorelay_contracts.replies import Match, Model, Page
from biorelay_contracts.requests import MAX_QUERY_CHARACTERS, Request, Text

MAX_MAPPED_IDS = 1_000

ORTHOLOG_PACE = Pace(keys_per_call=150, open_calls=2, keys_per_second=14, trial_keys=50)
"""Without the index, each gene costs one of Ensembl's 15 requests a second."""

MappedKey = Literal[
    "entrez", "hgnc", "ensembl_gene", "uniprot", "string",
    "ensembl_transcript", "refseq", "omim", "orphanet", "kegg", "biogrid", "pdb", "chembl_target", "iuphar",
    "pubchem_compound", "chembl", "drugbank", "chebi", "cas", "unii",
]  # fmt: skip
"""The cross-reference keys that some source's records hold."""
Identifier = Annotated[str, Field(max_length=MAX_QUERY_CHARACTERS)]


class MapIdentifiers(Request):
    ids: list[Identifier] = Field(
        min_length=1, max_length=MAX_MAPPED_IDS, description="CURIEs, or ids like ENSG00000141510, NM_000546, DB00945."
    )
    to: MappedKey = Field(description="The kind wanted.")


class MappedIdentifier(Match[str]):
    route: str | None = Field(None, description="The sources that gave the answer, such as `chembl > pubchem`.")


class MappingPage(Page[MappedIdentifier]):
    pass


class MapOrthologs(Request):
    ids: list[Identifier] = Field(
        min_length=1, max_length=MAX_MAPPED_IDS, description="NCBIGene, HGNC or ENSEMBL gene CURIEs."
    )
    organism: Text = Field(description="The one wanted: name or taxon id.")


class Ortholog(Model):
    id: str = Field(description="A CURIE of the input's kind; NCBIGene for an HGNC input.")
    symbol: str | None = Field(default=None, description="The gene's symbol in the wanted organism.")
    type: OrthologType = Field(description="With one_to_many, either organism may have the several genes.")


class OrthologMatch(Match[Ortholog]):
    route: str | None = Field(None, description="The source that pairs the genes.")


class OrthologPage(Page[OrthologMatch]):
    pass


MAP_IDENTIFIERS = Operation(
    source="graph",
    name="map_identifiers",
    title="Map identifiers",
    description="Convert ids among genes and proteins of a species, or among compounds.",
    request=MapIdentifiers,
    reply=MappingPage,
    example=Example(
        {"ids": ["UniProtKB:P04637", "HGNC:11998"], "to": "entrez"},
        facts={"items.0.matches.0": "NCBIGene:7157", "items.1.matches.0": "NCBIGene:7157"},
    ),
)
MAP_ORTHOLOGS = Operation(
    source="graph",
    name="map_orthologs",
    title="Map orthologs",
    description="Genes' counterparts in another organism. Several are `ambiguous`.",
    request=MapOrthologs,
    reply=OrthologPage,
    example=Example(
        {"ids": ["NCBIGene:7157"], "organism": "mouse"},
        facts={"items.0.matches.0.id": "NCBIGene:22059", "items.0.matches.0.symbol": "Trp53"},
    ),
)
