"""get_articles and search_articles."""

from collections.abc import Sequence
from typing import NamedTuple

from biorelay_contracts.replies import single_page
from biorelay_contracts.sources.entrez import (
    Article,
    ArticlePage,
    ArticleSearchPage,
    GetArticles,
    SearchArticles,
)
from biorelay_workers.kit import Call
from biorelay_workers.sources.entrez.articles import ARTICLE
from biorelay_workers.sources.entrez.eutils import UIDS
from biorelay_workers.sources.entrez.searches import PUBMED_SEARCH, Search, run_searches, warn_of_ignored

REACHABLE_HITS = 9_999
"""PubMed refuses a page that starts at its 10,000th result or later."""
SLIM_AUTHORS = 3

_SORTS = {"relevance": "relevance", "date": "pub_date"}


class _Fetched(NamedTuple):
    articles: list[Article]
    missing: list[str]
    failed: list[str]


async def get_articles(request: GetArticles, call: Call) -> ArticlePage:
    articles, missing, failed = await _fetch(call, [int(pmid) for pmid in request.pmids], slim=request.slim)
    return ArticlePage(
        items=articles,
        missing=missing,
        failed=failed,
        pagination=single_page(len(articles)),
        provenance=call.provenance(),
    )


async def search_articles(request: SearchArticles, call: Call) -> ArticleSearchPage:
    start = request.offset
    end = min(start + request.page_size, REACHABLE_HITS)
    search = Search(request.query, end - start, start, _SORTS[request.sort])
    [hits] = await run_searches(call, PUBMED_SEARCH, search)
    warn_of_ignored(call, [*hits.ignored, *(f"the field [{field}]" for field in hits.unknown_fields)])
    if end == REACHABLE_HITS < hits.count:
        call.warn(
            "truncated",
            f"PubMed lists only the first {REACHABLE_HITS:,} of {hits.count:,} articles. "
            "Split the query by date, as in AND 2020:2022[dp], for the rest.",
        )
    articles, missing, _ = await _fetch(call, hits.uids, slim=True)
    if missing:
        call.warn("incomplete", f"PubMed found {', '.join(missing)}, but has no record to show yet.")
    is_last = end >= min(hits.count, REACHABLE_HITS)
    return ArticleSearchPage(
        items=articles,
        query_translation=hits.translation,
        pagination=request.pagination(request.page_size, hits.count, next_offset=None if is_last else end),
        provenance=call.provenance(),
    )


async def _fetch(call: Call, pmids: Sequence[int], *, slim: bool) -> _Fetched:
    """The articles in the order asked. Raises only if there was a failure and nothing else to show."""
    wanted = await call.fetch_each(ARTICLE, (pmid for pmid in pmids if pmid in UIDS))
    found = {pmid: each.value for pmid, each in wanted.items() if each.value}
    errors = {pmid: each.error for pmid, each in wanted.items() if each.error}
    failed = [str(pmid) for pmid in errors]
    if errors:
        first = next(iter(errors))
        if not found:
            wanted[first].result()
        call.warn_missing(f"the articles {', '.join(failed)}", errors[first])
    articles = [_slim(found[pmid]) if slim else found[pmid] for pmid in pmids if pmid in found]
    missing = [str(pmid) for pmid in dict.fromkeys(pmids) if pmid not in found and pmid not in errors]
    return _Fetched(articles, missing, failed)


def _slim(article: Article) -> Article:
    return article.model_copy(update={"abstract": None, "authors": article.authors[:SLIM_AUTHORS]})
