"""The enriched terms of a list of genes, and the gene sets of the local index."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from biorelay_contracts.operation import Example, Operation
from biorelay_contracts.organisms import HUMAN
from biorelay_contracts.replies import Page, Reply, many
from biorelay_contracts.requests import Integer, PagedRequest, Request, Text
from biorelay_contracts.sources.string import EnrichedTerm

MAX_BACKGROUND_GENES = 60_000


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


IndexedCollection = Literal["go", "reactome"]


class EnrichGenes(PagedRequest):
    long_list_hint: ClassVar[str] = (
        "Parts of a list would not add up. Choose `genes` by a stricter cut-off, leave the genes that were not "
        "expressed out of `background`, or use `biorelay enrich`, which takes a table of any size."
    )
    large_request_hint: ClassVar[str] = (
        "Parts of a background would not add up. Leave out the genes that were not expressed, give symbols or NCBI "
        "gene numbers, which are shorter than Ensembl ids, or use `biorelay enrich`, which takes a table of any size."
    )

    genes: list[str] = Field(min_length=1, max_length=MAX_BACKGROUND_GENES, description="Symbols, gene or protein ids.")
    background: list[str] | None = Field(
        default=None, max_length=MAX_BACKGROUND_GENES, description="All genes tested. Default: the genome."
    )
    organism: Text | None = Field(default=None, description="Name or taxon id. Default: as in match_genes.")
    category: str | None = Field(default=None, max_length=100, description="As in get_enrichment.")
    gene_sets: list[Annotated[IndexedCollection, BeforeValidator(_lower_case)]] | None = Field(
        default=None, max_length=10, description="From the local index, not STRING."
    )

    @property
    def _query(self) -> str:
        """Stored cursors leave `human` out of their digest, as they do a default."""
        return super()._query.replace(',"organism":"human"', "")


class GeneTerm(EnrichedTerm):
    fold_enrichment: float | None = Field(
        default=None,
        description="The term's share of the matched genes over its share of the matched background. "
        "Missing against STRING's genome, whose size it does not tell.",
    )
    theme: str | None = Field(
        default=None, description="The best significant term that has over half of these genes, or else this one."
    )


class GeneEnrichmentPage(Page[GeneTerm]):
    background: Literal["genome", "custom"] = Field(description="What the genes were tested against.")
    background_size: int | None = Field(default=None, description="Distinct proteins or genes of a custom background.")
    matched_count: int = Field(description="Distinct proteins that were tested or, with `gene_sets`, genes.")
    unmatched: list[str] = Field(description="The inputs of `genes` that were left out. Warnings say why.")
    unmatched_background_count: int = Field(description="How many other inputs of `background` were left out.")


CODING_GENES = "protein_coding"
"""The category whose one set is an organism's genome. It comes from the index of genes."""


class GetGeneSets(Request):
    category: Literal["Process", "Function", "Component", "RCTM", "protein_coding"] = Field(
        description="One of GO's three aspects, Reactome, or the protein-coding genes as one set."
    )
    taxon_id: Integer = Field(HUMAN, ge=1, description="The organism's NCBI taxon id.")
    part: Integer = Field(0, ge=0, le=1_000, description="Which part, counted from 0.")


class GeneSets(Reply):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    parts: int = Field(default=0, description="How many parts the category has; 0 if no index holds it.")
    terms: list[str] = many("The id of each set in this part.")
    descriptions: list[str] = many("The name of each.")
    sizes: list[int] = many("The number of genes of each, with those of the terms below it.")
    genes: bytes | None = Field(
        default=None, description="Set after set, NCBI's numbers as 32-bit little-endian integers, in URL-safe Base64."
    )
    indexed_taxa: list[int] = many("The organisms that have such an index.")


ENRICH_GENES = Operation(
    source="graph",
    name="enrich_genes",
    title="Enrich a gene list",
    description="Enriched terms for genes in any form: STRING's (FDR up to 0.05), or `gene_sets`.",
    request=EnrichGenes,
    reply=GeneEnrichmentPage,
    example=Example(
        {"genes": ["TP53", "MDM2", "ATM"]},
        facts={"background": "genome", "matched_count": 3},
        present=("items.0.term", "items.0.genes.0", "provenance.source_version"),
    ),
)
GET_GENE_SETS = Operation(
    source="graph",
    name="get_gene_sets",
    title="Get the indexed gene sets",
    description="A part of the local index's gene sets, for testing them elsewhere. Parts that belong together have "
    "the same `provenance.retrieved_at`, which is when their index was built.",
    request=GetGeneSets,
    reply=GeneSets,
    example=Example({"category": "RCTM"}, present=("parts",)),
    for_agents=False,
)
