"""Ensembl: where genes, transcripts and proteins lie, what variants do to them, and orthologs."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from biorelay_contracts.curies import ENSEMBL_FEATURE, ENSEMBL_GENE
from biorelay_contracts.operation import Example, Operation, Source
from biorelay_contracts.organisms import OrthologType
from biorelay_contracts.page_urls import page_link
from biorelay_contracts.replies import Match, MatchStatus, Model, Page, Reply, many
from biorelay_contracts.requests import Request, Text, one_line

MAX_VARIANTS = 500
MAX_VARIANT_CHARACTERS = 20_000
"""Enough for a VCF line with its annotations."""

Assembly = Literal["GRCh38", "GRCh37"]
FeatureType = Literal["gene", "transcript", "protein"]

# get_feature


class GetFeature(Request):
    ensembl_id: Annotated[str, ENSEMBL_FEATURE] = Field(description="Like ENSG00000157764.")
    assembly: Assembly = Field("GRCh38", description="For human.")
    expand: bool = Field(False, description="Add transcripts or exons.")


class Part(Model):
    id: str
    start: int = Field(description="The lowest position on the chromosome, counted from 1.")
    end: int = Field(description="The highest position, inclusive.")


class Exon(Part):
    id: str = Field(description="Ensembl's id for the exon.")


class Transcript(Part):
    id: str = Field(description="Like ENSEMBL:ENST00000646891.")
    version: int | None = Field(None, description="The version of the id.")
    name: str | None = Field(None, description="Like BRAF-220.")
    biotype: str | None = Field(None, description="Such as protein_coding or retained_intron.")
    is_canonical: bool | None = Field(None, description="True for the gene's representative transcript.")
    mane: str | None = Field(None, description="The identical RefSeq transcript, if this is a MANE transcript.")
    protein: str | None = Field(None, description="The CURIE of the protein that it encodes.")
    exon_count: int | None = Field(None, description="The number of its exons.")


class FeatureRecord(Model):
    id: str = Field(description="Like ENSEMBL:ENSG00000157764.")
    version: int | None = Field(None, description="The current version of the id.")
    type: FeatureType = Field(description="What the id names.")
    name: str | None = Field(None, description="A gene's symbol or a transcript's name. A protein has none.")
    description: str | None = Field(None, description="A gene's full name.")
    biotype: str | None = Field(None, description="Such as protein_coding or lncRNA.")
    organism: str = Field(description="The organism's scientific name.")
    assembly: str | None = Field(None, description="The genome assembly that the positions refer to.")
    chromosome: str | None = Field(None, description="Such as 7, X or MT, or the name of a scaffold.")
    start: int = Field(description="The lowest position on the chromosome, counted from 1.")
    end: int = Field(description="The highest position, inclusive.")
    strand: int | None = Field(None, description="1 for the forward strand, -1 for the reverse.")
    length: int | None = Field(None, description="A transcript's bases, or a protein's amino acids.")
    parent: str | None = Field(None, description="The CURIE of a transcript's gene, or of a protein's transcript.")
    canonical_transcript: str | None = Field(None, description="The CURIE of a gene's representative transcript.")


class Feature(FeatureRecord, Reply):
    transcripts: list[Transcript] = many("With `expand`, a gene's transcripts, the canonical one first.")
    exons: list[Exon] = many("With `expand`, a transcript's exons, from its 5' end.")
    url: str | None = page_link()


# predict_variant_effects


class PredictVariantEffects(Request):
    long_list_hint = "Split the list. For a whole VCF file, run Ensembl's VEP program yourself."

    variants: list[Annotated[str, Field(max_length=MAX_VARIANT_CHARACTERS), AfterValidator(one_line)]] = Field(
        min_length=1, max_length=MAX_VARIANTS, description="rs ids, HGVS, or like 7-140753336-A-T."
    )
    assembly: Assembly = Field("GRCh38", description="Of input and reply.")
    all_transcripts: bool = Field(False, description="Not only MANE or canonical.")


class Consequence(Model):
    gene_symbol: str | None = Field(None, description="The gene's symbol, if it has one.")
    gene_id: str | None = Field(None, description="The gene's CURIE.")
    transcript_id: str | None = Field(None, description="The transcript's CURIE. Missing between genes.")
    terms: list[str] = Field(description="Sequence Ontology terms, such as missense_variant.")
    impact: str = Field(description="HIGH, MODERATE, LOW or MODIFIER: a rough class of the terms, and no diagnosis.")
    hgvs_c: str | None = Field(None, description="The change of the transcript, on the transcript's own strand.")
    hgvs_p: str | None = Field(None, description="The change of the protein.")
    exon: str | None = Field(None, description="Such as 15/18: the 15th of 18 exons.")
    distance: int | None = Field(None, description="Bases to the transcript, for a variant outside it.")
    sift: str | None = Field(None, description="SIFT's prediction, such as deleterious.")
    sift_score: float | None = Field(None, description="From 0, deleterious, to 1, tolerated.")
    polyphen: str | None = Field(None, description="PolyPhen's prediction, such as probably_damaging.")
    polyphen_score: float | None = Field(None, description="From 0, benign, to 1, damaging.")
    mane: str | None = Field(None, description="The identical RefSeq transcript, if this is a MANE transcript.")
    is_canonical: bool | None = Field(None, description="True for the gene's representative transcript.")


class Frequencies(Model):
    gnomad_exomes: float | None = Field(None, description="In all of gnomAD's exomes.")
    gnomad_genomes: float | None = Field(None, description="In all of gnomAD's genomes.")
    thousand_genomes: float | None = Field(None, description="In the 1000 Genomes Project.")


class PredictedAllele(Model):
    assembly: str = Field(description="The genome assembly that the positions refer to.")
    chromosome: str = Field(description="Such as 7, X or MT.")
    start: int = Field(description="The first changed base, counted from 1. For an insertion, `end` + 1.")
    end: int = Field(description="The last changed base.")
    ref: str = Field(description="The reference bases on the forward strand; `-` for an insertion.")
    alt: str = Field(description="The variant bases on the forward strand; `-` for a deletion.")
    rsid: str | None = Field(None, description="dbSNP's id for the place, which other alleles may share.")
    frequencies: Frequencies | None = Field(None, description="Of this allele, from 0 to 1, where known.")
    consequences: list[Consequence] = Field(description="One for each transcript, the highest impact first.")


class VariantEffects(Model):
    input: str = Field(description="The value as it was given.")
    status: MatchStatus = Field(description="Whether it names one place, several or none, or could not be looked up.")
    alleles: list[PredictedAllele] = Field(description="One for an HGVS name, and all of an rs id's or a position's.")
    note: str | None = Field(None, description="What to mind in the result, or why there is none.")
    error_code: str | None = Field(None, description="With `error`, the failure's code.")
    reason: str | None = Field(None, description="With `error`, the failure's reason.")


class VariantEffectsPage(Page[VariantEffects]):
    pass


# match_orthologs


class MatchOrthologs(Request):
    ids: list[Annotated[str, ENSEMBL_GENE]] = Field(min_length=1, max_length=1_000, description="Ensembl gene ids.")
    organism: Text = Field(description="The one wanted: name or taxon id.")


class EnsemblOrtholog(Model):
    id: str = Field(description="Like ENSEMBL:ENSMUSG00000002413.")
    symbol: str | None = Field(None, description="Ensembl's name for the gene, if it has one.")
    type: OrthologType = Field(description="How many genes of each organism descend from the one ancestral gene.")
    identity: float | None = Field(None, description="The percentage of the input's protein that is identical.")


class EnsemblOrthologMatch(Match[EnsemblOrtholog]):
    pass


class EnsemblOrthologPage(Page[EnsemblOrthologMatch]):
    pass


GET_FEATURE = Operation(
    source="ensembl",
    name="get_feature",
    title="Get an Ensembl feature",
    description="Where a gene, transcript or protein lies. Ensembl is frozen at release 116.",
    request=GetFeature,
    reply=Feature,
    example=Example(
        {"ensembl_id": "ENSEMBL:ENSG00000157764", "expand": True},
        facts={"name": "BRAF", "assembly": "GRCh38", "chromosome": "7", "transcripts.0.is_canonical": True},
        present=("canonical_transcript", "transcripts.0.protein", "provenance.source_version"),
    ),
    takes=ENSEMBL_FEATURE,
    is_record=True,
)
PREDICT_VARIANT_EFFECTS = Operation(
    source="ensembl",
    name="predict_variant_effects",
    title="Predict variant effects",
    description="Human variants' effects and frequencies, by Ensembl VEP 116. search_variants has classifications.",
    request=PredictVariantEffects,
    reply=VariantEffectsPage,
    example=Example(
        {"variants": ["ENST00000335295.4:c.20A>T"]},
        facts={
            "items.0.alleles.0.ref": "T",
            "items.0.alleles.0.rsid": "rs334",
            "items.0.alleles.0.consequences.0.gene_symbol": "HBB",
            "items.0.alleles.0.consequences.0.terms.0": "missense_variant",
        },
        present=("items.0.alleles.0.frequencies.gnomad_exomes", "items.0.alleles.0.consequences.0.hgvs_p"),
    ),
)
MATCH_ORTHOLOGS = Operation(
    source="ensembl",
    name="match_orthologs",
    title="Match Ensembl genes to orthologs",
    description="Ensembl's orthologs, at one request a gene. map_orthologs also takes NCBI and HGNC ids.",
    request=MatchOrthologs,
    reply=EnsemblOrthologPage,
    example=Example(
        {"ids": ["ENSEMBL:ENSG00000132356"], "organism": "mouse"},
        facts={"items.0.matches.0.id": "ENSEMBL:ENSMUSG00000050697", "items.0.matches.0.symbol": "Prkaa1"},
    ),
    for_agents=False,
)

SOURCE = Source(
    name="ensembl",
    title="Ensembl",
    summary="Places of genes and transcripts, effects of variants, and orthologs",
    credit="[Ensembl](https://www.ensembl.org), by EMBL-EBI, whose own data are "
    "[unrestricted](https://www.ensembl.org/info/about/legal/disclaimer.html). "
    "Third parties' data in it, such as gnomAD's frequencies, keep their terms.",
    operations=(GET_FEATURE, PREDICT_VARIANT_EFFECTS, MATCH_ORTHOLOGS),
)
