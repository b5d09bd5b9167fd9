"""The operation get_related_articles."""

from collections.abc import Sequence
from typing import NamedTuple

from biorelay_contracts.sources.entrez import Article, GetArticles, GetRelatedArticles, RelatedArticlePage, Relation
from biorelay_workers.kit import DAY, Call, HttpResponse, Lookup, ParseResult, fitting_items
from biorelay_workers.sources.entrez.api import UIDS
from biorelay_workers.sources.entrez.articles import get_articles, pmid_of, require_article
from biorelay_workers.sources.entrez.links import links_request, read_links

_LINK_NAMES: dict[Relation, str] = {
    "cited_by": "pubmed_pubmed_citedin",
    "references": "pubmed_pubmed_refs",
    "similar": "pubmed_pubmed",
}


class Related(NamedTuple):
    pmid: int
    relation: Relation


def _parse(response: HttpResponse, keys: Sequence[Related]) -> ParseResult[Related, list[int]]:
    relation = keys[0].relation
    links = read_links(response, _LINK_NAMES[relation], highest_first=relation != "similar")
    return {Related(pmid, relation): pmids for pmid, pmids in links.items()}


ARTICLE_LINKS = Lookup(
    "article_links",
    Related,
    list[int],
    lambda keys: links_request(_LINK_NAMES[keys[0].relation], (key.pmid for key in keys)),
    _parse,
    lifetime=DAY,
    batch_size=25,
    batch_key=lambda key: key.relation,
)


async def get_related_articles(request: GetRelatedArticles, call: Call) -> RelatedArticlePage:
    """One page of the articles that are linked to one. NCBI sends the whole list at once."""
    pmid = await pmid_of(call, request.pmid)
    linked = await call.fetch(ARTICLE_LINKS, Related(pmid, request.relation)) if pmid in UIDS else None
    others = [each for each in linked or () if each != pmid]
    if not others:
        # An unknown PMID looks like one without links.
        await require_article(call, str(pmid))
        if request.relation == "references":
            call.warn("no_data", "PubMed has no list of this article's references. get_full_text may have one.")
    pmids, pagination = request.cut_page(others, request.page_size)
    items: list[Article] = []
    if pmids:
        page = await get_articles(GetArticles(pmids=list(map(str, pmids)), slim=True), call)
        items = fitting_items(request, page.items, call)
        if len(items) < len(page.items):
            following = others.index(int(page.items[len(items)].pmid), request.offset)
            pagination = request.pagination(request.page_size, len(others), next_offset=following)
        if page.missing:
            call.warn("missing_articles", f"PubMed has no records of the linked articles {', '.join(page.missing)}.")
    return RelatedArticlePage(items=items, pagination=pagination, provenance=call.provenance())
