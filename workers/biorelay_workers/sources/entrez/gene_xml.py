"""A gene's type and cross-references, read from its XML record, which may have many megabytes."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from pydantic import BaseModel

from biorelay_contracts.curies import HGNC_GENE, UNIPROT_PROTEIN
from biorelay_workers.kit import DAY, HttpRequest, HttpResponse, Lookup, ParseResult, each_record
from biorelay_workers.sources.entrez.api import id_list, post, xml_records

_RELATED = "Related Sequences"
_REFSEQ = "NCBI Reference Sequences (RefSeq)"
# Best first. The RefSeq comment mixes secondary accessions in with the primary one.
_PROTEIN_PLACES = (
    (_RELATED, "UniProtKB/Swiss-Prot"),
    (_REFSEQ, "UniProtKB/Swiss-Prot"),
    (_RELATED, "UniProtKB/TrEMBL"),
    (_REFSEQ, "UniProtKB/TrEMBL"),
)
_LARGE_ELEMENTS = {"Gene-commentary_genomic-coords", "Gene-commentary_seqs", "Gene-commentary_refs"}
_SECTION, _COMMENT = 2, 3
"""Places among an element's ancestors, below the set and the record."""


class GeneDetails(BaseModel):
    """What a gene's XML record has and its summary lacks."""

    gene_type: str | None
    hgnc: list[str]
    ensembl_gene: list[str]
    uniprot: list[str]
    refseq: list[str]
    omim: list[str]


def _request(uids: Sequence[int]) -> HttpRequest:
    return post("efetch", db="gene", retmode="xml", id=id_list(uids))


def _parse(response: HttpResponse, uids: Sequence[int]) -> ParseResult[int, GeneDetails]:
    """The details by gene. Only genes with a summary are asked for, so an absent one is a failure, not unknown."""
    return each_record(xml_records(response.stream(), "Entrezgene-Set", _is_unwanted), _uid, _read)


def _is_unwanted(element: Element, ancestors: Sequence[Element]) -> bool:
    """Whether an element can be discarded. Nearly all of a record is commentary on interactions and papers."""
    if element.tag != "Gene-commentary" or len(ancestors) <= _SECTION:
        return element.tag in _LARGE_ELEMENTS
    if ancestors[_SECTION].tag != "Entrezgene_comments":
        return ancestors[_SECTION].tag != "Entrezgene_locus"
    comment = ancestors[_COMMENT] if len(ancestors) > _COMMENT else element
    return _heading(comment) not in (_RELATED, _REFSEQ)


def _uid(record: Element) -> int:
    return int(record.findtext("Entrezgene_track-info/Gene-track/Gene-track_geneid", ""))


def _read(record: Element) -> GeneDetails:
    # Tags elsewhere in the record name other genes, diseases and transcripts.
    own_tags = record.findall("Entrezgene_gene/Gene-ref/Gene-ref_db/Dbtag")
    kind = record.find("Entrezgene_type")
    return GeneDetails(
        gene_type=None if kind is None else kind.get("value"),
        hgnc=[HGNC_GENE.of(HGNC_GENE.local(value)) for value in _values(own_tags, "HGNC")],
        ensembl_gene=_values(own_tags, "Ensembl"),
        uniprot=_proteins(record),
        refseq=_transcripts(record),
        omim=_values(own_tags, "MIM"),
    )


def _proteins(record: Element) -> list[str]:
    """The gene's reviewed UniProt accessions or, if it has none, its unreviewed ones."""
    comments = record.findall("Entrezgene_comments/Gene-commentary")
    for heading, database in _PROTEIN_PLACES:
        tags = (tag for comment in comments if _heading(comment) == heading for tag in comment.iter("Dbtag"))
        if accessions := _values(tags, database):
            return list(dict.fromkeys(UNIPROT_PROTEIN.of(value.partition(".")[0]) for value in accessions))
    return []


def _transcripts(record: Element) -> list[str]:
    """The gene's RefSeq transcripts: curated ones (NM_) before predicted ones (XM_), and the oldest first."""
    path = "Entrezgene_locus/Gene-commentary/Gene-commentary_products/Gene-commentary/Gene-commentary_accession"
    accessions = {element.text for element in record.iterfind(path) if element.text}
    return sorted(accessions, key=lambda accession: (accession[:2], len(accession), accession))


def _heading(comment: Element) -> str | None:
    return comment.findtext("Gene-commentary_heading")


def _values(tags: Iterable[Element], database: str) -> list[str]:
    """The ids that the tags give for one database."""
    values = (tag.findtext("Dbtag_tag/Object-id/*") for tag in tags if tag.findtext("Dbtag_db") == database)
    return [value for value in values if value]


GENE_DETAILS = Lookup(
    "gene_details",
    int,
    GeneDetails,
    _request,
    _parse,
    lifetime=7 * DAY,
    batch_size=4,
    max_body_bytes=256 * 2**20,
    timeout=90,  # TP53 alone has 35 MB.
)
