"""Tracing a drug to its targets, and a gene to all that is known of it."""

from typing import Annotated, Generic, Literal

from pydantic import AfterValidator, Field

from biorelay_contracts.curies import CHEMBL_ENTITY, PUBCHEM_COMPOUND, parse_curie
from biorelay_contracts.operation import Example, Operation
from biorelay_contracts.page_urls import page_link
from biorelay_contracts.replies import CrossReferences, ItemT, Keys, Model, Reply, links, many
from biorelay_contracts.requests import Integer, Request, Text
from biorelay_contracts.sources.chembl import DrugSummary
from biorelay_contracts.sources.entrez import Article, BriefClassification
from biorelay_contracts.sources.reactome import PathwayName


def _compound_or_drug(text: str) -> str:
    return parse_curie(text, CHEMBL_ENTITY, PUBCHEM_COMPOUND)


class TraceDrug(Request):
    id: Annotated[str, AfterValidator(_compound_or_drug)] = Field(description="Like CHEMBL:25 or PubChem:CID2244.")
    proteins: Integer = Field(5, ge=0, le=100, description="Per target.")
    partners: Integer = Field(5, ge=0, le=50, description="Per protein.")
    papers: Integer = Field(3, ge=0, le=20, description="Per gene, and on the drug.")


class TracedDrug(DrugSummary):
    cross_references: Annotated[
        CrossReferences, Keys("pubchem_compound", "chembl", "drugbank", "pubchem_substance")
    ] = links()
    source: str = Field(description="chembl, or pubchem for a compound that ChEMBL did not give.")
    source_version: str | None = Field(default=None, description="ChEMBL's release, for citing.")
    url: str | None = page_link()


class Paper(Article):
    source: str = Field(default="entrez", description="The source of this part.")


class Partner(Model):
    id: str = Field(description="The partner's STRING CURIE.")
    preferred_name: str = Field(description="STRING's name for it, usually the gene symbol.")
    score: float = Field(description="STRING's confidence, from 0 to 1.")
    source: str = Field(default="string", description="The source of this part.")


class TracedProtein(Model):
    id: str = Field(description="The protein's UniProt CURIE.")
    gene_symbol: str | None = Field(default=None, description="The symbol of the gene that encodes it.")
    name: str | None = Field(default=None, description="The protein's name in UniProt.")
    cross_references: Annotated[CrossReferences, Keys("uniprot", "hgnc", "entrez", "ensembl_gene", "string")] = links()
    partners: list[Partner] = many("Best first.")
    more_partners: bool | None = Field(default=None, description="Whether STRING has more partners than are shown.")
    gene_papers: list[Paper] = many("Newest first.")
    gene_paper_count: int | None = Field(default=None, description="How many papers the gene has in all.")
    source: str = Field(description="uniprot, or chembl if UniProt did not give the protein.")


class TracedTarget(Model):
    id: str | None = Field(None, description="Missing where ChEMBL knows the mechanism but not its target.")
    name: str | None = Field(default=None, description="ChEMBL's name for the target.")
    target_type: str | None = Field(default=None, description="Such as SINGLE PROTEIN or PROTEIN COMPLEX.")
    organism: str | None = Field(default=None, description="The target's species.")
    action_type: str | None = Field(default=None, description="Such as INHIBITOR or AGONIST.")
    mechanism: str | None = Field(default=None, description="The mechanism of action in words.")
    variant: str | None = Field(default=None, description="The target's mutation, if the mechanism is tied to one.")
    protein_count: int | None = Field(None, description="Of the whole target; `proteins` holds the first.")
    proteins: list[TracedProtein] = many("The target's first proteins.")
    source: str = Field(default="chembl", description="The source of this part.")


class Trace(Reply):
    drug: TracedDrug
    papers: list[Paper] = Field(description="Those that name the drug in title or abstract, newest first.")
    paper_count: int | None = Field(default=None, description="How many such papers there are in all.")
    targets: list[TracedTarget] = Field(description="One per mechanism.")

    main_list = "targets"


class TraceGene(Request):
    gene: Text = Field(description="Symbol or any id.")
    organism: Text | None = Field(None, description="Default: as in match_genes.")


class TracedGene(Model):
    id: str = Field(description="Like NCBIGene:7157. get_gene gives the whole record.")
    symbol: str = Field(description="The naming authority's symbol, or else NCBI's.")
    name: str | None = Field(default=None, description="The full name.")
    organism: str | None = Field(default=None, description="The organism's scientific name.")
    taxon_id: int | None = Field(default=None, description="The organism's NCBI taxon id.")
    map_location: str | None = Field(default=None, description="The map position, such as 17p13.1.")
    summary: str | None = Field(default=None, description="What the gene does. A long text is cut, and ends in `…`.")
    source: str = Field(default="entrez", description="The source of this part.")
    url: str | None = page_link()


class GeneProduct(Model):
    id: str = Field(description="Like UniProtKB:P04637. get_protein gives the whole record.")
    name: str | None = Field(default=None, description="The protein's name in UniProt.")
    length: int | None = Field(default=None, description="In amino acids.")
    function: str | None = Field(default=None, description="What it does. A long text is cut, and ends in `…`.")
    cross_references: Annotated[CrossReferences, Keys("hgnc", "ensembl_gene", "string")] = links()
    source: str = Field(default="uniprot", description="The source of this part.")
    url: str | None = page_link()


class GeneDisease(Model):
    id: str = Field(description="The disease's CURIE.")
    name: str = Field(description="The ontology's name for the disease or trait.")
    association_score: float = Field(description="From 0 to 1. It ranks the evidence, and is no probability.")


class GeneDrug(Model):
    id: str = Field(description="The molecule's ChEMBL CURIE.")
    name: str | None = Field(default=None, description="The preferred name.")
    max_phase: float | None = Field(default=None, description="4 is approved, 1 to 3 in trials, 0.5 early phase 1.")
    withdrawn: bool | None = Field(default=None, description="True if it was taken off a market for safety.")
    mechanism: str | None = Field(default=None, description="It may name a complex or family that holds the protein.")


class GenePartner(Model):
    id: str = Field(description="The partner's STRING CURIE.")
    name: str = Field(description="STRING's name for it, usually the gene symbol.")
    score: float = Field(description="STRING's confidence, from 0 to 1.")


class GeneVariant(Model):
    id: str = Field(description="Like ClinVar:13961.")
    name: str = Field(description="Usually an HGVS name. A large deletion or duplication spans other genes too.")
    germline: BriefClassification | None = Field(default=None, description="As an inherited variant.")


class GenePaper(Model):
    pmid: str = Field(description="The PubMed id.")
    title: str | None = Field(default=None, description="The title, as plain text.")
    year: int | None = Field(default=None, description="The year of publication.")
    retracted: bool | None = Field(default=None, description="True if PubMed marks it as retracted.")
    url: str | None = page_link()


class NextCall(Model):
    operation: str = Field(description="The operation to call.")
    arguments: Annotated[
        dict[str, str], Keys("gene_id", "uniprot_id", "organism", "string_id", "gene", "classification", "entrez_id")
    ] = Field(description="Its arguments.")


class Part(Model, Generic[ItemT]):
    """The start of a list about a gene."""

    status: Literal["ok", "no_data", "error"] = Field(
        description="With `no_data` the source does not cover the gene, and with `error` it could not be asked. "
        "Neither means that there are none."
    )
    note: str | None = Field(default=None, description="Which items these are, or why they are unknown.")
    items: list[ItemT] | None = Field(default=None, description="The first few. Missing unless the status is `ok`.")
    total_count: int | None = Field(default=None, description="How many there are in all, if the source tells.")
    source: str = Field(description="The source of this part.")
    source_version: str | None = Field(default=None, description="The source's release, for citing.")
    more: NextCall | None = Field(default=None, description="The call that gives the whole list.")


class GeneTrace(Reply):
    gene: TracedGene
    protein: GeneProduct | None = Field(None, description="The first of several. If it is missing, a warning says why.")
    diseases: Part[GeneDisease]
    drugs: Part[GeneDrug]
    pathways: Part[PathwayName]
    partners: Part[GenePartner]
    variants: Part[GeneVariant]
    papers: Part[GenePaper]


TRACE_DRUG = Operation(
    source="graph",
    name="trace_drug",
    title="Trace a drug",
    description="From a drug to its targets, their genes, STRING partners and newest papers.",
    request=TraceDrug,
    reply=Trace,
    example=Example(
        {"id": "CHEMBL:941"},
        facts={"drug.name": "IMATINIB"},
        present=("papers.0.pmid", "targets.0.proteins.0.partners.0", "targets.0.proteins.0.gene_papers.0"),
    ),
)
TRACE_GENE = Operation(
    source="graph",
    name="trace_gene",
    title="Trace a gene",
    description="Start here for one gene: its protein, diseases, drugs, pathways, partners, variants and papers.",
    request=TraceGene,
    reply=GeneTrace,
    example=Example(
        {"gene": "TP53"},
        facts={"gene.id": "NCBIGene:7157", "protein.id": "UniProtKB:P04637"},
        present=("diseases.items.0", "pathways.items.0", "partners.items.0", "variants.items.0", "papers.items.0"),
    ),
)
