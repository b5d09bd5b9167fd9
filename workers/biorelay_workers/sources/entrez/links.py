"""Links from a gene or an article to PubMed's articles, from elink."""

from collections.abc import Iterable
from typing import Any

from biorelay_workers.kit import HttpRequest, HttpResponse, ParseResult, each_record
from biorelay_workers.sources.entrez.api import post


def links_request(link_name: str, uids: Iterable[int]) -> HttpRequest:
    """The request for each record's links to PubMed. A link's name begins with the database that it leaves."""
    # A repeated `id` gives one set of links a record; ids joined by commas would merge them.
    ids = [str(uid) for uid in uids]
    return post("elink", dbfrom=link_name.partition("_")[0], db="pubmed", linkname=link_name, retmode="json", id=ids)


def read_links(response: HttpResponse, link_name: str, *, highest_first: bool) -> ParseResult[int, list[int]]:
    """The distinct PMIDs that each record links to."""

    def read(linkset: dict[str, Any]) -> list[int]:
        groups = linkset.get("linksetdbs", [])
        if any("ERROR" in part for part in (linkset, *groups)):
            raise ValueError("the links may be incomplete")
        links = (link for group in groups if group["linkname"] == link_name for link in group.get("links", ()))
        pmids = list(dict.fromkeys(map(int, links)))
        return sorted(pmids, reverse=True) if highest_first else pmids

    document = response.json()
    if document.get("ERROR") or document.get("error"):
        raise ValueError("the links may be incomplete")
    return each_record((each for each in document["linksets"] if each.get("ids")), _linked_record, read)


def _linked_record(linkset: dict[str, Any]) -> int:
    [uid] = linkset["ids"]
    return int(uid)
