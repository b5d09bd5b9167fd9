"""NCBI Entrez: genes, PubMed's articles and their full text in PMC, and ClinVar's variants."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from biorelay_contracts.curies import CLINVAR_VARIANT, NCBI_GENE
from biorelay_contracts.errors import InvalidArgumentError, UnresolvedEntityError, excerpt
from biorelay_contracts.operation import Example, Operation, Source
from biorelay_contracts.replies import (
    Candidate,
    CrossReferences,
    Keys,
    Match,
    Model,
    Page,
    Pagination,
    Reply,
    links,
    many,
)
from biorelay_contracts.requests import CursorRequest, Integer, PagedRequest, Query, Request, Text


def _pmid(text: str) -> str:
    """The bare number of a PubMed id, which may be written with a prefix."""
    if parts := re.fullmatch(r"(?:(?:PMID|PubMed):? ?)?([0-9]{1,100})", text.strip(), re.IGNORECASE):
        return str(int(parts[1]))
    hint = "Call search_articles, which also finds a DOI or PMC id, and pass the pmid of a result."
    if re.match(r"\s*[0-9]+[,;\s]+[0-9]", text):
        hint = 'Give each PMID as an item of its own, as in ["9500320", "36727757"].'
    raise UnresolvedEntityError(
        f"{excerpt(text)!r} is not a PubMed id (PMID), which is a number such as 9500320.",
        hint,
        invalid_input=text,
    )


GeneId = Annotated[str, NCBI_GENE, Field(description="Like NCBIGene:7157.")]
Pmid = Annotated[str, AfterValidator(_pmid)]
MatchedOn = Literal["symbol", "alias", "date", "entrez", "retired_id", "hgnc", "ensembl_gene"]


# Genes


class SearchGenes(PagedRequest):
    query: Query = Field(description="Symbol, alias or words.")
    organism: Text | None = Field(None, description="Name or taxon id; default all.")


class GeneCandidate(Candidate):
    symbol: str = Field(description="NCBI's symbol for the gene.")
    name: str | None = Field(None, description="The full name.")
    description: str | None = Field(None, description="Its first other designations; get_gene has all.")
    organism: str | None = Field(None, description="The organism's scientific name.")
    taxon_id: int | None = Field(None, description="The organism's NCBI taxon id.")


class GenePage(Page[GeneCandidate]):
    pass


class GetGene(Request):
    entrez_id: GeneId
    slim: bool = Field(False, description="Only id, symbol, name, organism.")
    brief: bool = Field(False, description="Faster: no gene_type, cross_references.")


class Gene(Reply):
    id: str = Field(description="Like NCBIGene:7157.")
    symbol: str = Field(description="NCBI's symbol for the gene.")
    name: str | None = Field(None, description="The full name.")
    description: str | None = Field(None, description="Its other designations.")
    summary: str | None = Field(None, description="What the gene does, in a paragraph.")
    gene_type: str | None = Field(None, description="Such as protein-coding, ncRNA or pseudo.")
    map_location: str | None = Field(None, description="The cytogenetic or genetic map position, such as 17p13.1.")
    chromosome: str | None = Field(None, description="The chromosome's name, such as 17, X or MT.")
    aliases: list[str] = many("Other and former symbols.")
    organism: str | None = Field(None, description="The organism's scientific name.")
    taxon_id: int | None = Field(None, description="The organism's NCBI taxon id.")
    cross_references: Annotated[
        CrossReferences, Keys("hgnc", "ensembl_gene", "uniprot", "refseq", "omim", "entrez")
    ] = links()


class GetPubmedLinks(CursorRequest):
    entrez_id: GeneId
    limit: Integer = Field(10, ge=1, le=1_000, description="PMIDs a page.")


class PmidPage(Page[str]):
    items: list[str] = Field(description="PMIDs, the highest first.")


IndexedField = Literal[
    "description", "gene_type", "map_location", "chromosome", "aliases",
    "entrez", "hgnc", "ensembl_gene", "uniprot", "omim",
]  # fmt: skip
INDEXED_FIELDS: tuple[str, ...] = get_args(IndexedField)
"""The fields and cross-references of get_gene that the local index can hold."""


class MatchGenes(Request):
    symbols: list[str] = Field(min_length=1, max_length=1_000, description="One gene each.")
    organism: Text = Field("human", description="Name or taxon id.")
    indexed_fields: list[IndexedField] | None = Field(None, max_length=20, description="To add from the local index.")


class MatchedGene(Candidate):
    symbol: str = Field(description="NCBI's symbol for the gene.")
    name: str | None = Field(None, description="The full name.")
    organism: str | None = Field(None, description="The organism's scientific name.")
    taxon_id: int | None = Field(None, description="The organism's NCBI taxon id.")
    matched_on: MatchedOn = Field(description="What the input was; `date` is a symbol turned into a date.")
    indexed_fields: dict[str, list[str]] | None = Field(
        default=None, description="The values of the fields asked for, if the local index holds them all."
    )


class GeneMatch(Match[MatchedGene]):
    pass


class GeneMatchPage(Page[GeneMatch]):
    pass


# Articles


class GetArticles(Request):
    pmids: list[Pmid] = Field(min_length=1, max_length=100, description="Like 9500320.")
    slim: bool = Field(False, description="No abstract, three authors.")


class Article(Model):
    pmid: str = Field(description="The PubMed id.")
    title: str | None = Field(None, description="The title, as plain text.")
    authors: list[str] = many("Last name and initials, or a group's name. The first three if slim.")
    author_count: int | None = Field(None, description="The number of authors, also if slim.")
    journal: str | None = Field(None, description="The journal's full title.")
    book: str | None = Field(None, description="For a book or chapter, which has no journal.")
    year: int | None = Field(None, description="The year of publication.")
    doi: str | None = Field(None, description="The DOI, without a URL prefix.")
    pmc: str | None = Field(None, description="The PubMed Central id, if the full text is there.")
    abstract: str | None = Field(None, description="One line a section, each after its label.")
    retracted: bool = Field(False, description="Whether PubMed marks it as retracted.")


class ArticlePage(Page[Article]):
    missing: list[str] = many("PMIDs that PubMed does not have.")
    failed: list[str] = many("PMIDs that could not be fetched this time.")


class SearchArticles(PagedRequest):
    query: Query = Field(description="In PubMed syntax.")
    sort: Literal["relevance", "date"] = Field("relevance", description="With date, the newest come first.")


class ArticleSearchPage(Page[Article]):
    query_translation: str | None = Field(None, description="The query as PubMed ran it.")


Relation = Literal["cited_by", "references", "similar"]


class GetRelatedArticles(PagedRequest):
    pmid: Pmid = Field(description="Like 9500320.")
    relation: Relation = Field("cited_by", description="Which articles.")


class RelatedArticlePage(Page[Article]):
    pass


# Full text

FullTextStatus = Literal["open", "manuscript", "withheld", "not_in_pmc"]


def _pmcid_or_pmid(text: str) -> str:
    """A PMC id with its prefix, or else a PMID. Both are numbers, so one without the prefix is always a PMID."""
    parts = re.fullmatch(r"(?:PMCID:? ?|PMC:)?PMC:? ?([0-9]{1,100})(?:\.[0-9]{1,3})?", text.strip(), re.IGNORECASE)
    return f"PMC{int(parts[1])}" if parts else _pmid(text)


class GetFullText(CursorRequest):
    article_id: Annotated[str, AfterValidator(_pmcid_or_pmid)] = Field(description="A PMID, or like PMC9056519.")
    sections: list[Text] = Field([], max_length=50, description="Words of titles in `outline`; default all.")
    max_chars: Integer = Field(20_000, ge=200, le=200_000, description="Text a page.")


class OutlineEntry(Model):
    title: str = Field(description="The section's title, as the article has it.")
    size: int = Field(description="The characters in its text.")


class ArticleSection(Model):
    title: str = Field(description="The section's title.")
    text: str = Field(description="Markdown, with subsections, tables and captions. Formulas are TeX between $ signs.")
    continued: bool | None = Field(None, description="True if the section began on an earlier page.")


class FullText(Reply):
    pmcid: str | None = Field(None, description="The PubMed Central id.")
    pmid: str | None = Field(None, description="The PubMed id.")
    doi: str | None = Field(None, description="The DOI, without a URL prefix.")
    title: str | None = Field(None, description="The title, as plain text.")
    status: FullTextStatus = Field(
        description="`open` and `manuscript` (the authors' own version) have text. `withheld`: PMC has the article, "
        "but gives programs no text. `not_in_pmc`: it has no copy."
    )
    license: str | None = Field(None, description="The terms on which the text may be reused, such as CC BY.")
    license_url: str | None = Field(None, description="Where those terms are.")
    retracted: bool | None = Field(None, description="True if PubMed marks the article as retracted.")
    abstract: str | None = Field(None, description="On the first page only.")
    outline: list[OutlineEntry] = many("All of the article's sections, on the first page only.")
    sections: list[ArticleSection] = Field(description="This page's part of the sections that were asked for.")
    pagination: Pagination = Field(description="Its counts are of sections.")

    main_list = "sections"


# Variants

NO_MEDICAL_ADVICE = "Submitters' classifications, and no medical advice. Have a genetics professional review them."

GermlineClass = Literal["pathogenic", "likely_pathogenic", "uncertain", "likely_benign", "benign", "conflicting"]


def _germline_class(value: object) -> object:
    """A class in our spelling, which may have been written as ClinVar shows it: `Uncertain significance`."""
    if not isinstance(value, str):
        return value
    name = re.sub(r"[\s-]+", "_", value.strip().lower())
    return "uncertain" if name == "vus" else re.sub("_(?:significance|(?:classifications|interpretations).*)", "", name)


class SearchVariants(PagedRequest):
    query: Query | None = Field(None, description="rs id, c. or protein change, or words.")
    gene: Text | None = Field(None, description="Symbol.")
    classification: Annotated[GermlineClass, BeforeValidator(_germline_class)] | None = Field(
        None, description="Germline."
    )
    min_stars: Integer = Field(0, ge=0, le=4, description="Germline review level.")

    @model_validator(mode="after")
    def _require_a_subject(self) -> Self:
        if not (self.query or self.gene):
            raise InvalidArgumentError("The search has no subject.", "Give `query`, `gene` or both.")
        return self


class BriefClassification(Model):
    classification: str = Field(description="In ClinVar's words, such as Pathogenic, Oncogenic or Tier I - Strong.")
    stars: int | None = Field(None, description="How well it is reviewed, from 0 to 4. It is no measure of harm.")


class Condition(Model):
    name: str = Field(description="The disease or trait.")
    id: str | None = Field(None, description="Its MONDO CURIE, where it has one.")


class Classification(BriefClassification):
    review_status: str | None = Field(None, description="What the stars stand for.")
    last_evaluated: str | None = Field(None, description="The date, like 2026-03-11.")
    conditions: list[Condition] = many("Those of all submissions, which need not agree on each.")


class VariantCandidate(Candidate):
    name: str = Field(description="Usually an HGVS name, which predict_variant_effects accepts.")
    genes: list[str] = many("The symbols of its first five genes.")
    germline: BriefClassification | None = Field(None, description="As an inherited variant.")
    oncogenicity: BriefClassification | None = Field(None, description="As a cause of cancer, when acquired.")
    clinical_impact: BriefClassification | None = Field(None, description="For a tumor's diagnosis or treatment.")


class VariantPage(Page[VariantCandidate]):
    disclaimer: str = Field(NO_MEDICAL_ADVICE, description="The limits of these data.")


class GetVariant(Request):
    clinvar_id: Annotated[str, CLINVAR_VARIANT] = Field(description="Like ClinVar:13961.")


class VariantGene(Model):
    id: str | None = Field(None, description="Like NCBIGene:673.")
    symbol: str = Field(description="NCBI's symbol for the gene.")


class VariantLocation(Model):
    assembly: str = Field(description="Such as GRCh38 or GRCh37.")
    chromosome: str = Field(description="Such as 7, X or MT.")
    start: int | None = Field(None, description="The first base, counted from 1.")
    end: int | None = Field(None, description="The last base.")
    is_approximate: bool | None = Field(None, description="True if the ends are not known exactly.")


class VariantAllele(Model):
    name: str | None = Field(None, description="Given where the variant has several alleles.")
    spdi: str | None = Field(
        None, description="Sequence:position:deleted:inserted, on GRCh38's forward strand, from 0."
    )
    rsid: str | None = Field(None, description="dbSNP's id for the place, which other alleles may share.")
    locations: list[VariantLocation] = many("Its place on each assembly.")


class VariantRecord(Model):
    id: str = Field(description="Like ClinVar:13961.")
    accession: str = Field(description="With its version, for citing: like VCV000013961.143.")
    name: str = Field(description="Usually an HGVS name, which predict_variant_effects accepts.")
    type: str | None = Field(None, description="Such as single nucleotide variant, Deletion or Haplotype.")
    genes: list[VariantGene] = many("The first 100 genes that it overlaps, the one in its name first.")
    gene_count: int = Field(description="The number of genes that it overlaps.")
    consequences: list[str] = many("Over all transcripts, such as missense variant.")
    aliases: list[str] = many("Other names, and the protein's change on each isoform.")
    alleles: list[VariantAllele] = many("One, or several for a haplotype or genotype.")
    germline: Classification | None = Field(None, description="As an inherited variant.")
    oncogenicity: Classification | None = Field(None, description="As a cause of cancer, when acquired.")
    clinical_impact: Classification | None = Field(None, description="For a tumor's diagnosis or treatment.")
    submission_count: int = Field(description="The number of submitted records.")


class Variant(VariantRecord, Reply):
    disclaimer: str = Field(NO_MEDICAL_ADVICE, description="The limits of these data.")


# Operations

SEARCH_GENES = Operation(
    source="entrez",
    name="search_genes",
    title="Search genes",
    description="Find current NCBI genes, exact symbols first. Pass an id to get_gene.",
    request=SearchGenes,
    reply=GenePage,
    example=Example(
        {"query": "TP53", "organism": "human"},
        facts={"items.0.id": "NCBIGene:7157", "items.0.symbol": "TP53", "items.0.taxon_id": 9606},
        present=("items.0.name", "items.0.description", "items.0.organism"),
    ),
)
GET_GENE = Operation(
    source="entrez",
    name="get_gene",
    title="Get a gene",
    description="A gene's summary, location, aliases and cross-references. Take the id from search_genes.",
    request=GetGene,
    reply=Gene,
    example=Example(
        {"entrez_id": "NCBIGene:7157"},
        facts={
            "symbol": "TP53",
            "chromosome": "17",
            "gene_type": "protein-coding",
            "cross_references.hgnc.0": "HGNC:11998",
            "cross_references.uniprot.0": "UniProtKB:P04637",
        },
        present=("summary", "map_location", "aliases.0", "cross_references.refseq.0"),
    ),
    takes=NCBI_GENE,
    is_record=True,
)
GET_PUBMED_LINKS = Operation(
    source="entrez",
    name="get_pubmed_links",
    title="List a gene's papers",
    description="PMIDs of papers on a gene, highest first. Read them with get_articles.",
    request=GetPubmedLinks,
    reply=PmidPage,
    example=Example({"entrez_id": "NCBIGene:7157"}, present=("items.0",)),
    takes=NCBI_GENE,
)
MATCH_GENES = Operation(
    source="entrez",
    name="match_genes",
    title="Match a list of genes",
    description="Match symbols, aliases, NCBI, HGNC or Ensembl ids, or symbols turned into dates, to NCBI genes.",
    request=MatchGenes,
    reply=GeneMatchPage,
    example=Example(
        {"symbols": ["TP53", "LFS1", "HGNC:11998", "ENSG00000141510"]},
        facts={f"items.{place}.matches.0.id": "NCBIGene:7157" for place in range(4)},
    ),
)
GET_ARTICLES = Operation(
    source="entrez",
    name="get_articles",
    title="Get articles",
    description="PubMed abstracts; retractions are flagged. get_full_text has the rest.",
    request=GetArticles,
    reply=ArticlePage,
    example=Example(
        {"pmids": ["9500320"]},
        facts={"items.0.pmid": "9500320", "items.0.year": 1998, "items.0.retracted": True},
        present=("items.0.title", "items.0.authors.0", "items.0.journal", "items.0.abstract"),
    ),
)
SEARCH_ARTICLES = Operation(
    source="entrez",
    name="search_articles",
    title="Search articles",
    description="Search PubMed. get_articles gives the abstracts.",
    request=SearchArticles,
    reply=ArticleSearchPage,
    example=Example({"query": "aspirin"}, present=("items.0.pmid", "items.0.title", "query_translation")),
)
GET_RELATED_ARTICLES = Operation(
    source="entrez",
    name="get_related_articles",
    title="Get related articles",
    description="Articles that cite one, that it cites, or that resemble it.",
    request=GetRelatedArticles,
    reply=RelatedArticlePage,
    example=Example({"pmid": "9500320"}, present=("items.0.pmid", "items.0.title")),
)
GET_FULL_TEXT = Operation(
    source="entrez",
    name="get_full_text",
    title="Get an article's full text",
    description="An article's text from PMC as Markdown, with its outline and licence.",
    request=GetFullText,
    reply=FullText,
    example=Example(
        {"article_id": "PMC9056519", "sections": ["methods"]},
        facts={"pmid": "35490192", "status": "open", "license": "CC BY", "sections.0.title": "Materials and methods"},
        present=("abstract", "outline.0.size", "sections.0.text"),
    ),
)
SEARCH_VARIANTS = Operation(
    source="entrez",
    name="search_variants",
    title="Search variants",
    description="Find ClinVar variants by query, gene or both. Pass an id to get_variant.",
    request=SearchVariants,
    reply=VariantPage,
    example=Example(
        {"query": "V600E", "gene": "BRAF"},
        facts={"items.0.id": "ClinVar:13961", "items.0.genes.0": "BRAF"},
        present=("items.0.germline.stars",),
    ),
)
GET_VARIANT = Operation(
    source="entrez",
    name="get_variant",
    title="Get a variant",
    description="A variant's germline and somatic classifications; no medical advice. "
    "Pass its name to predict_variant_effects.",
    request=GetVariant,
    reply=Variant,
    example=Example(
        {"clinvar_id": "ClinVar:13961"},
        facts={
            "genes.0.id": "NCBIGene:673",
            "alleles.0.rsid": "rs113488022",
            "alleles.0.spdi": "NC_000007.14:140753335:A:T",
        },
        present=("germline.stars", "oncogenicity.stars", "clinical_impact.conditions.0", "provenance.source_version"),
    ),
    takes=CLINVAR_VARIANT,
    is_record=True,
)

SOURCE = Source(
    name="entrez",
    title="NCBI Entrez",
    summary="Genes, PubMed, full text from PMC, and ClinVar's variants",
    credit=(
        "[Gene](https://www.ncbi.nlm.nih.gov/gene), [PubMed](https://pubmed.ncbi.nlm.nih.gov), "
        "[PMC](https://pmc.ncbi.nlm.nih.gov) and [ClinVar](https://www.ncbi.nlm.nih.gov/clinvar/), by the "
        "NCBI of the US National Library of Medicine, through E-utilities, under its "
        "[policies and disclaimers](https://www.ncbi.nlm.nih.gov/home/about/policies/). "
        "Abstracts may be under their publishers' copyright, and each full text has its own licence. "
        "ClinVar's classifications are no medical advice."
    ),
    operations=(
        SEARCH_GENES,
        GET_GENE,
        GET_PUBMED_LINKS,
        MATCH_GENES,
        GET_ARTICLES,
        SEARCH_ARTICLES,
        GET_RELATED_ARTICLES,
        GET_FULL_TEXT,
        SEARCH_VARIANTS,
        GET_VARIANT,
    ),
)
