"""HGNC's `fetch`, which gives the whole records that hold one term in one field. It has no batch form."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from biorelay_contracts.curies import HGNC_GENE, NCBI_GENE, UNIPROT_PROTEIN
from biorelay_contracts.replies import cross_references
from biorelay_contracts.sources.hgnc import HgncGene
from biorelay_workers.kit import DAY, HttpRequest, HttpResponse, Lookup, ParseResult, SourceFailure


class Term(NamedTuple):
    field: str
    text: str


def _request(terms: Sequence[Term]) -> HttpRequest:
    (term,) = terms
    path = f"/fetch/{term.field}/{quote(term.text, safe='')}"
    return HttpRequest(path, headers={"Accept": "application/json"})


def _parse(response: HttpResponse, terms: Sequence[Term]) -> ParseResult[Term, list[HgncGene]]:
    (term,) = terms
    found = response.json()["response"]
    if not isinstance(found["docs"], list) or len(found["docs"]) < found["numFound"]:
        raise SourceFailure("sent fewer records than it counted")
    genes = [_gene(record) for record in found["docs"] if _holds(record, term)]
    return {term: sorted(genes, key=lambda gene: (bool(gene.withdrawn), gene.symbol)) or None}


def _holds(record: dict[str, Any], term: Term) -> bool:
    """HGNC does not say how it reads punctuation in a term, so its hits are checked."""
    values = record[term.field]
    spellings = values if isinstance(values, list) else [values]
    return term.text.lower() in (HGNC_GENE.local(str(spelling)).lower() for spelling in spellings)


def _gene(record: dict[str, Any]) -> HgncGene:
    mane = [transcript.partition(".")[0] for transcript in record.get("mane_select", [])]
    return HgncGene(
        id=record["hgnc_id"],
        symbol=record["symbol"],
        name=record.get("name") or None,
        withdrawn="withdrawn" in record.get("status", "").lower() or None,
        cross_references=cross_references(
            hgnc=[record["hgnc_id"]],
            entrez=[record.get("entrez_id") and NCBI_GENE.of(record["entrez_id"])],
            ensembl_gene=[record.get("ensembl_gene_id")],
            ensembl_transcript=[each for each in mane if each.startswith("ENST")],
            uniprot=map(UNIPROT_PROTEIN.of, record.get("uniprot_ids", [])),
            refseq=[each for each in mane if not each.startswith("ENST")] + record.get("refseq_accession", []),
            omim=map(str, record.get("omim_id", [])),
            orphanet=[str(record.get("orphanet") or "")],
        ),
    )


GENES = Lookup("genes", Term, list[HgncGene], _request, _parse, lifetime=7 * DAY)
