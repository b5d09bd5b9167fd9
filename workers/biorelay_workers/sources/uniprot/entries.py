"""Reading UniProt's replies: its errors, and the entries in its JSON."""

import re
from typing import Any, Literal

from biorelay_contracts.curies import CHEMBL_ENTITY, NCBI_GENE, STRING_PROTEIN, UNIPROT_PROTEIN
from biorelay_contracts.errors import AmbiguousQueryError, Reason, UnresolvedEntityError, UpstreamError, excerpt
from biorelay_contracts.replies import CrossReferences, Model, cross_references, links, many
from biorelay_contracts.sources.uniprot import ProteinSummary
from biorelay_workers.kit import DAY, HttpResponse, InputRejected, SourceFailure

Row = dict[str, Any]
Detail = Literal["links", "record", "sequence"]
"""How much of an entry to ask for. Each level includes the one before."""

LIFETIME = 7 * DAY
MAX_OR_TERMS = 50
MAX_RESULTS = 500
LINK_KEYS = ("uniprot", "hgnc", "entrez", "ensembl_gene", "string")

SUMMARY_FIELDS = "accession,id,reviewed,protein_name,gene_names,organism_name,organism_id"
LINK_FIELDS = f"{SUMMARY_FIELDS},xref_hgnc,xref_geneid,xref_ensembl,xref_string"
_RECORD_FIELDS = (
    f"{LINK_FIELDS},cc_alternative_products,length,cc_function,xref_refseq,xref_chembl,xref_biogrid,"
    "xref_guidetopharmacology,xref_kegg,xref_mim,xref_orphanet,xref_pdb"
)
FIELDS: dict[Detail, str] = {
    "links": f"{LINK_FIELDS},cc_alternative_products",
    "record": _RECORD_FIELDS,
    "sequence": f"{_RECORD_FIELDS},sequence",
}


class Entry(Model):
    """A current entry of UniProtKB, as the cache stores it."""

    summary: ProteinSummary
    entry_name: str | None = None
    symbols: list[str] = many()
    aliases: list[str] = many()
    isoforms: dict[str, bool]
    """Whether each isoform is the one whose sequence the entry shows."""
    length: int | None = None
    function: str | None = None
    sequence: str | None = None
    cross_references: CrossReferences = links()
    release: str | None = None

    def shows(self, isoform: str) -> bool:
        """Whether the entry's sequence is this isoform's. An entry that lists no isoforms has only the first."""
        return self.isoforms.get(isoform, not self.isoforms and isoform.endswith("-1"))


class Retired(Model):
    """An accession that is no longer in use, and those that replace it."""

    reason: str
    """MERGED, DEMERGED or DELETED."""
    successors: list[str]
    release: str | None = None

    def describe(self, curie: str) -> str:
        """A sentence that says what became of the accession."""
        change = {"MERGED": "merged into", "DEMERGED": "split into"}.get(self.reason, "replaced by")
        if self.successors:
            return f"{curie} was {change} {', '.join(self.successors)}."
        return f"{curie} was deleted from UniProtKB."


# Replies


def release_of(response: HttpResponse) -> str | None:
    return response.headers.get("x-uniprot-release")


def results_of(response: HttpResponse) -> list[Row]:
    if not isinstance(rows := response.json()["results"], list):
        raise SourceFailure("sent no list of results", Reason.UNREADABLE)
    return rows


def check_accepted(response: HttpResponse) -> None:
    """Raise for status 400. One about a value fails only that value; any other fails the whole request."""
    if response.status != 400:
        return
    stated = excerpt(" ".join(response.json()["messages"]))
    if re.search("accession.* has invalid format", stated, re.IGNORECASE):
        hint = "Call search_uniprot and pass the id of a result."
        raise InputRejected(UnresolvedEntityError(f"UniProt rejects the accession: {stated}", hint))
    if re.search("invalid syntax|filter value", stated):
        hint = "Search again with a protein's name or gene symbol, and an organism's scientific name."
        raise InputRejected(AmbiguousQueryError(f"UniProt cannot interpret the query: {stated}", hint))
    hint = "UniProt's API may have changed. Run `biorelay doctor`, and look for a newer biorelay."
    raise UpstreamError(
        f"UniProt rejected the request: {stated}", hint, retryable=False, reason=Reason.UNEXPECTED_STATUS
    )


# Entries


def is_retired(row: Row) -> bool:
    return bool(row["entryType"] == "Inactive")


def read_entry(row: Row, release: str | None, detail: Detail = "links") -> Entry:
    summary, comments = _read_summary(row), row.get("comments", [])
    found = _cross_references(summary.id, row.get("uniProtKBCrossReferences", []))
    whole = detail != "links"
    return Entry(
        summary=summary,
        entry_name=row.get("uniProtkbId"),
        symbols=_symbols(row),
        aliases=[
            name["value"]
            for gene in row.get("genes", [])
            for kind in ("synonyms", "orderedLocusNames", "orfNames")
            for name in gene.get(kind, [])
        ],
        isoforms={
            accession: isoform.get("isoformSequenceStatus") == "Displayed"
            for comment in comments
            for isoform in comment.get("isoforms", [])
            for accession in isoform["isoformIds"]
        },
        length=row["sequence"]["length"] if whole else None,
        function=_function(row) if whole else None,
        sequence=row["sequence"].get("value") if detail == "sequence" else None,
        cross_references={key: values for key, values in found.items() if whole or key in LINK_KEYS},
        release=release,
    )


def _read_summary(row: Row) -> ProteinSummary:
    description = row.get("proteinDescription", {})
    names = [description.get("recommendedName"), *description.get("submissionNames", [])]
    return ProteinSummary(
        id=UNIPROT_PROTEIN.of(row["primaryAccession"]),
        name=next((name["fullName"]["value"] for name in names if name), None),
        gene_symbol=next(iter(_symbols(row)), None),
        organism=row["organism"].get("scientificName"),
        taxon_id=row["organism"]["taxonId"],
        reviewed="Swiss-Prot" in row["entryType"],
    )


def _symbols(row: Row) -> list[str]:
    return [gene["geneName"]["value"] for gene in row.get("genes", []) if "geneName" in gene]


def _function(row: Row) -> str | None:
    """The protein's function, one line a comment."""
    comments = comments_of(row, "FUNCTION")
    lines = [with_molecule(comment, text["value"]) for comment in comments for text in comment.get("texts", [])]
    return "\n".join(lines) or None


def comments_of(row: Row, kind: str) -> list[Row]:
    return [comment for comment in row.get("comments", []) if comment["commentType"] == kind]


def with_molecule(comment: Row, text: str) -> str:
    """The text, after the name of the chain or isoform if the comment is about only one."""
    return f"{comment['molecule']}: {text}" if comment.get("molecule") else text


def _cross_references(own: str, rows: list[Row]) -> CrossReferences:
    def ids(database: str) -> list[str]:
        return [row["id"] for row in rows if row["database"] == database and row["id"] != "-"]

    def properties(database: str, key: str) -> list[tuple[str, str]]:
        found = [(row["id"], each) for row in rows if row["database"] == database for each in row.get("properties", [])]
        return [(link, each["value"]) for link, each in found if each["key"] == key and each["value"] != "-"]

    transcripts = [transcript for _, transcript in properties("RefSeq", "NucleotideSequenceId")]
    refseq = sorted(transcripts + ids("RefSeq"), key=lambda each: not each.startswith("NM_"))
    diseases = {link for link, kind in properties("MIM", "Type") if kind == "phenotype"}
    return cross_references(
        uniprot=[own],
        hgnc=ids("HGNC"),
        entrez=map(NCBI_GENE.of, ids("GeneID")),
        ensembl_gene=[_unversioned(gene) for _, gene in properties("Ensembl", "GeneId")],
        string=map(STRING_PROTEIN.of, ids("STRING")),
        ensembl_transcript=map(_unversioned, ids("Ensembl")),
        refseq=map(_unversioned, refseq),
        chembl_target=map(CHEMBL_ENTITY.repair, ids("ChEMBL")),
        biogrid=ids("BioGRID"),
        iuphar=ids("GuidetoPHARMACOLOGY"),
        kegg=ids("KEGG"),
        omim=[each for each in ids("MIM") if each not in diseases],
        orphanet=ids("Orphanet"),
        pdb=ids("PDB"),
    )


def _unversioned(accession: str) -> str:
    """An id without its version. Only Ensembl's and RefSeq's have one: in F52E1.7, the dot is part of the id."""
    return accession.partition(".")[0] if re.match("ENS|[A-Z]{2}_", accession) else accession
