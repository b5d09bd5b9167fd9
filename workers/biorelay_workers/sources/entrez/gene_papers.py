"""elink: the PMIDs that NCBI links to a gene."""

from collections.abc import Sequence
from typing import Any

from biorelay_workers.kit import DAY, HttpRequest, HttpResponse, Lookup, ParseResult, each_record
from biorelay_workers.sources.entrez.eutils import post

_LINK_NAME = "gene_pubmed"


def _request(uids: Sequence[int]) -> HttpRequest:
    # A repeated `id` gives one set of links a gene; ids joined by commas would merge them.
    ids = [str(uid) for uid in uids]
    return post("elink", dbfrom="gene", db="pubmed", linkname=_LINK_NAME, retmode="json", id=ids)


def _parse(response: HttpResponse, uids: Sequence[int]) -> ParseResult[int, list[int]]:
    document = response.json()
    if document.get("ERROR") or document.get("error"):
        raise ValueError("the links may be incomplete")
    return each_record((each for each in document["linksets"] if each.get("ids")), _uid, _read)


def _uid(linkset: dict[str, Any]) -> int:
    [uid] = linkset["ids"]
    return int(uid)


def _read(linkset: dict[str, Any]) -> list[int]:
    groups = linkset.get("linksetdbs", [])
    if any("ERROR" in part for part in (linkset, *groups)):
        raise ValueError("the links may be incomplete")
    pmids = {int(pmid) for group in groups if group["linkname"] == _LINK_NAME for pmid in group.get("links", ())}
    return sorted(pmids, reverse=True)


GENE_PAPERS = Lookup("gene_papers", int, list[int], _request, _parse, lifetime=DAY, batch_size=25)
