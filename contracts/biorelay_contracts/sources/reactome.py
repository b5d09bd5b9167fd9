"""Reactome: curated pathways, and the molecules that take part in them."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from biorelay_contracts.curies import REACTOME_PATHWAY, UNIPROT_PROTEIN
from biorelay_contracts.operation import Example, Operation, Source
from biorelay_contracts.page_urls import page_link
from biorelay_contracts.replies import Candidate, Model, Page, Reply, many
from biorelay_contracts.requests import Integer, PagedRequest, Query, Request, Text, one_line

MAX_PARTICIPANTS = 5_000
"""Enough for the largest top-level pathways, which have some thousands of proteins."""


class SearchPathways(PagedRequest):
    query: Query | None = Field(None, description="Words.")
    uniprot_id: Annotated[str, UNIPROT_PROTEIN] | None = Field(None, description="Like UniProtKB:P04637.")
    organism: Text = Field("human", description="Name or taxon id.")

    @model_validator(mode="after")
    def _is_answerable(self) -> Self:
        if bool(self.query) == bool(self.uniprot_id):
            raise ValueError("This operation needs exactly one of `query` and `uniprot_id`.")
        return self


class PathwayName(Model):
    id: str = Field(description="The pathway's CURIE.")
    name: str = Field(description="Reactome's name for it.")


class PathwaySummary(PathwayName):
    organism: str | None = Field(None, description="The scientific name.")
    is_disease: bool = Field(description="Whether it describes a disease, not normal biology.")


class PathwayCandidate(PathwaySummary, Candidate):
    url: str | None = page_link()


class PathwayPage(Page[PathwayCandidate]):
    pass


class GetPathway(Request):
    reactome_id: Annotated[str, REACTOME_PATHWAY] = Field(description="Like Reactome:R-HSA-109581.")
    slim: bool = Field(False, description="No participants.")
    max_participants: Integer = Field(100, ge=0, le=MAX_PARTICIPANTS, description="Of each kind.")


class PathwayProtein(Model):
    id: str = Field(description="The UniProt CURIE. Isoforms count as their protein.")
    gene_symbol: str | None = Field(None, description="Reactome lacks it for some organisms.")


class PathwayCompound(Model):
    id: str | None = Field(None, description="Like CHEBI:15377, PubChem:CID469588 or IUPHAR:5687.")
    name: str = Field(description="Reactome's name for the molecule or drug.")


class PathwayRecord(PathwaySummary):
    is_inferred: bool | None = Field(None, description="True if it was projected from human by orthology, not curated.")
    summary: str | None = Field(None, description="The curators' description.")
    subpathways: list[PathwayName] = many("Those directly below it. Reactions are left out.")
    pmids: list[str] = many("The papers that it cites. For get_articles.")


class Pathway(PathwayRecord, Reply):
    proteins: list[PathwayProtein] = many("The first `max_participants` by symbol, those of subpathways included.")
    compounds: list[PathwayCompound] = many("The first `max_participants` by name, likewise.")
    protein_count: int | None = Field(None, description="How many there are in all. Missing if they were not fetched.")
    compound_count: int | None = Field(None, description="How many there are in all, likewise.")
    url: str | None = page_link()


def _asks_by_words(arguments: Mapping[str, Any]) -> bool:
    """Whether the query is words. A protein's CURIE is not: its pathways come in alphabetical order, unranked."""
    query = one_line(str(arguments.get("query") or ""))
    return bool(query) and not UNIPROT_PROTEIN.canonical(query)


SEARCH_PATHWAYS = Operation(
    source="reactome",
    name="search_pathways",
    title="Search pathways",
    description="Find Reactome pathways by words, or those that hold a protein.",
    request=SearchPathways,
    reply=PathwayPage,
    by_relevance=_asks_by_words,
    example=Example(
        {"query": "apoptosis"},
        facts={"items.0.id": "Reactome:R-HSA-109581", "items.0.name": "Apoptosis"},
        present=("provenance.source_version",),
    ),
)
GET_PATHWAY = Operation(
    source="reactome",
    name="get_pathway",
    title="Get a pathway",
    description="A pathway's summary, subpathways, proteins and compounds. Take the id from search_pathways.",
    request=GetPathway,
    reply=Pathway,
    example=Example(
        {"reactome_id": "Reactome:R-HSA-109581"},
        facts={"name": "Apoptosis", "organism": "Homo sapiens"},
        present=("summary", "subpathways.0.id", "pmids.0", "proteins.0.gene_symbol"),
    ),
    takes=REACTOME_PATHWAY,
    is_record=True,
)

SOURCE = Source(
    name="reactome",
    title="Reactome",
    summary="Pathways and their participants",
    credit="[Reactome](https://reactome.org), whose data are under [CC0](https://reactome.org/license).",
    operations=(SEARCH_PATHWAYS, GET_PATHWAY),
)
