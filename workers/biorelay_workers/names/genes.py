"""The ids of genes, and of their transcripts and proteins, as databases and programs write them."""

import re
from functools import cache
from string import digits
from typing import Literal, NamedTuple

from biorelay_contracts.curies import HGNC_GENE, NCBI_GENE, STRING_PROTEIN, UNIPROT_PROTEIN
from biorelay_contracts.organisms import FLY, HUMAN, MOUSE, RAT, WORM, YEAST, ZEBRAFISH, ncbi_taxon

_VERSION = r"(?:\.[0-9]+(?:_[0-9]+)?)?(?:_PAR_Y)?"
_ENSEMBL_GENE = re.compile(rf"(?:ENSEMBL:)?(ENS[A-Z]{{0,4}}G[0-9]{{11}}){_VERSION}")
# What Ensembl uses as gene ids for the fly and the worm.
_FLY_OR_WORM_GENE = re.compile(r"(?:ENSEMBL:|FB:|FLYBASE:|WB:|WORMBASE:)?(FBGN[0-9]{7}|WBGENE[0-9]{8})")
_UNNAMED_GENE = re.compile(r"LOC([1-9][0-9]{4,9})")
_PLAIN_SYMBOL = re.compile(r"(?!ENS|ENTREZ|FB|FLYBASE|GENE|HGNC|NCBI|WB|WORMBASE)[A-Z].*")
"""Text that starts as no gene id does, which spares most of a long list the slower tests."""
_PREFIX_AND_NUMBER = re.compile(r"\D*\d+\s*")


IdKind = Literal["entrez", "hgnc", "ensembl_gene", "organism_id", "transcript", "protein"]


class AnyId(NamedTuple):
    """An id that leads to a gene, in its standard spelling and without a version."""

    kind: IdKind
    text: str

    @property
    def taxon_id(self) -> int | None:
        """The organism that the id's form shows."""
        if self.kind == "entrez":
            return None
        if self.text.startswith("ENS") and "_" not in self.text:
            return _ENSEMBL_TAXA.get(self.text.rstrip(digits)[:-1])
        if self.text.startswith(STRING_PROTEIN.prefix):
            return ncbi_taxon(int(STRING_PROTEIN.local(self.text).partition(".")[0]))
        if self.kind == "protein" and not self.text.startswith("FBpp"):
            return None  # Not even an entry name such as FBN1_HUMAN, which starts as FlyBase's ids do.
        return next((taxon for prefix, taxon in _DATABASE_TAXA.items() if self.text.startswith(prefix)), None)


_ENSEMBL_TAXA = {
    "ENS": HUMAN, "ENSMUS": MOUSE, "ENSRNO": RAT, "ENSDAR": ZEBRAFISH, "ENSSSC": 9823, "ENSBTA": 9913,
    "ENSOAR": 9940, "ENSECA": 9796, "ENSCAF": 9615, "ENSFCA": 9685, "ENSOCU": 9986, "ENSGAL": 9031,
    "ENSPTR": 9598, "ENSMMU": 9544, "ENSXET": 8364,
}  # fmt: skip
_DATABASE_TAXA = {"HGNC:": HUMAN, "MGI:": MOUSE, "RGD:": RAT, "ZDB-": ZEBRAFISH, "FB": FLY, "WB": WORM, "SGD:": YEAST}


# The ids of genes, as cross-references hold them


def ensembl_gene(text: str) -> str | None:
    """The Ensembl gene id of any species that the text is, without its version."""
    found = _ENSEMBL_GENE.fullmatch(text.upper())
    return found[1] if found else None


class GeneId(AnyId):
    """A database's id of a gene."""

    __slots__ = ()

    kind: Literal["entrez", "hgnc", "ensembl_gene"]


def gene_id(text: str, *, bare_numbers: bool = False) -> GeneId | None:
    """The gene id that the text is, in any usual spelling. With `bare_numbers`, a number alone is NCBI's."""
    upper = text.upper()
    if ensembl := _ENSEMBL_GENE.fullmatch(upper):
        return GeneId("ensembl_gene", ensembl[1])
    # NCBI calls a gene without a name LOC and its number, and drops that symbol once it has one.
    if unnamed := _UNNAMED_GENE.fullmatch(upper):
        return GeneId("entrez", NCBI_GENE.of(unnamed[1]))
    if _PLAIN_SYMBOL.fullmatch(upper):
        return None
    whole = re.sub(r"[.,]0{1,2}$", "", upper)
    if not _PREFIX_AND_NUMBER.fullmatch(whole) or (whole.isdigit() and not bare_numbers):
        return None
    if curie := NCBI_GENE.repair(whole):
        return GeneId("entrez", curie)
    if curie := HGNC_GENE.repair(whole.replace("HGNC:HGNC:", "HGNC:")):
        return GeneId("hgnc", curie)
    if adopted := _FLY_OR_WORM_GENE.fullmatch(upper):
        return GeneId("ensembl_gene", adopted[1].replace("FBGN", "FBgn").replace("WBGENE", "WBGene"))
    return None


# Every id that leads to a gene

_FURTHER_IDS: tuple[tuple[IdKind, str, str], ...] = (
    ("organism_id", r"(?:MGI:){1,2}([0-9]+)", r"MGI:\1"),
    ("organism_id", r"RGD:([0-9]+)", r"RGD:\1"),
    ("organism_id", r"(?:ZFIN:)?(ZDB-[A-Z]+-[0-9]{6}-[0-9]+)", r"\1"),
    ("organism_id", r"(?:SGD:)?(S0[0-9]{8})", r"SGD:\1"),
    ("transcript", rf"(?:ENSEMBL:)?(ENS[A-Z]{{0,4}}T[0-9]{{11}}){_VERSION}", r"\1"),
    ("transcript", r"(?:REFSEQ:)?([NX][MR]_[0-9]{6,9})(?:\.[0-9]+)?", r"\1"),
    ("transcript", r"FBTR([0-9]{7})", r"FBtr\1"),
    ("protein", rf"(?:ENSEMBL:)?(ENS[A-Z]{{0,4}}P[0-9]{{11}}){_VERSION}", r"\1"),
    ("protein", r"(?:REFSEQ:)?([NXY]P_[0-9]{6,9})(?:\.[0-9]+)?", r"\1"),
    ("protein", r"FBPP([0-9]{7})", r"FBpp\1"),
)
"""The kind, the form in capitals, and the standard spelling of each id that no symbol looks like."""

SELF_EVIDENT_ID = "|".join(
    [
        _ENSEMBL_GENE.pattern,
        _FLY_OR_WORM_GENE.pattern,
        r"(?:HGNC:)?HGNC[:_][0-9]+",
        r"(?:NCBI_?GENE|ENTREZ(?:_?GENE)?|GENE_?ID)[:_][0-9]+",
        r"(?:STRING:)?[1-9][0-9]{2,6}\.ENS[A-Z]{0,4}P[0-9]{11}",
        r"UNIPROT(?:KB)?:[A-Z0-9]{6,10}(?:-[0-9]+)?",
        *(form for _, form, _ in _FURTHER_IDS),
    ]
)
"""A pattern, in capitals, of the ids that can be told among other text."""

_STRING_ID = re.compile(r"(?i:STRING:)[\w .:-]*|[1-9][0-9]{2,6}\.[A-Za-z][\w.:-]{3,}")


def any_id(text: str) -> AnyId | None:
    """The id that the text is. A bare number is NCBI's, and an accession needs its prefix, as symbols look alike."""
    if gene := gene_id(text, bare_numbers=True):
        return gene
    upper = text.upper()
    for kind, form, spelling in _compiled_further_ids():
        if found := form.fullmatch(upper):
            return AnyId(kind, found.expand(spelling))
    if curie := as_string_id(text):
        return AnyId("protein", curie)
    return as_accession(text) if ":" in text else None


@cache
def _compiled_further_ids() -> list[tuple[IdKind, re.Pattern[str], str]]:
    return [(kind, re.compile(form), spelling) for kind, form, spelling in _FURTHER_IDS]


def as_string_id(text: str) -> str | None:
    """The CURIE of the STRING id that the text is. Without its prefix, 9.Sep is none."""
    return STRING_PROTEIN.repair(text) if _STRING_ID.fullmatch(text) else None


def as_accession(text: str) -> AnyId | None:
    """The UniProt entry whose accession the text may be. An isoform has the gene of its entry."""
    curie = UNIPROT_PROTEIN.repair(re.sub(r"\.[0-9]+$", "", text) if text.isupper() else text)
    return AnyId("protein", curie.partition("-")[0]) if curie else None
