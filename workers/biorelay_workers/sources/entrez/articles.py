"""PubMed: the operations get_articles and search_articles, and the reading of articles, books and chapters."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from biorelay_contracts.errors import AmbiguousQueryError, EntityNotFoundError, Reason, excerpt
from biorelay_contracts.replies import single_page
from biorelay_contracts.requests import one_line
from biorelay_contracts.sources.entrez import Article, ArticlePage, ArticleSearchPage, GetArticles, SearchArticles
from biorelay_workers.kit import DAY, HOUR, Call, HttpRequest, HttpResponse, Lookup, ParseResult, each_record
from biorelay_workers.sources.entrez.api import UIDS, id_list, post, xml_records
from biorelay_workers.sources.entrez.search import (
    Hits,
    Search,
    any_of,
    phrase,
    run_searches,
    search_lookup,
    warn_of_unknown,
)

REACHABLE_HITS = 9_999
"""How many hits can be listed. PubMed refuses a page that starts at its 10,000th result or later."""
SLIM_AUTHORS = 3
HITS_PER_DOI = 5

_NO_TEXT = "Abstract available from the publisher."
"""What PubMed puts in place of an abstract in another language that it does not hold."""
_SORTS = {"relevance": "relevance", "date": "pub_date"}

PUBMED_SEARCH = search_lookup("pubmed_search", "pubmed", lifetime=HOUR)

# Operations


async def get_articles(request: GetArticles, call: Call) -> ArticlePage:
    """The articles in the order asked, and the ids that are unknown or could not be fetched."""
    pmids = await _pmids_of(call, request.pmids)
    articles, missing, failed = await _fetch(
        call, [pmids[each] for each in request.pmids if each in pmids], slim=request.slim
    )
    asked = dict.fromkeys(request.pmids)
    return ArticlePage(
        items=articles,
        missing=[each for each in asked if each not in pmids or each in missing],
        failed=failed,
        pagination=single_page(len(articles)),
        provenance=call.provenance(),
    )


async def search_articles(request: SearchArticles, call: Call) -> ArticleSearchPage:
    """One page of a search in PubMed's own syntax, without abstracts."""
    start = request.offset
    end = min(start + request.page_size, REACHABLE_HITS)
    search = Search(request.query, end - start, start, _SORTS[request.sort])
    [hits] = await run_searches(call, PUBMED_SEARCH, search)
    unknown = hits.unknown_among(hits.ignored)
    warn_of_unknown(call, unknown)
    if _answers_another_question(hits, request.query, unknown):
        hits = hits.model_copy(update={"count": 0, "uids": []})
    if end == REACHABLE_HITS and hits.count > REACHABLE_HITS:
        call.warn(
            "truncated",
            f"PubMed lists only the first {REACHABLE_HITS:,} of {hits.count:,} articles. "
            "Split the query by date, as in AND 2020:2022[dp], for the rest.",
            Reason.UNLISTED,
        )
    articles, missing, _ = await _fetch(call, hits.uids, slim=True)
    if missing:
        message = f"PubMed found the articles {', '.join(missing)}, but has no records of them yet. Ask again later."
        call.warn("incomplete", message)
    is_last = end >= min(hits.count, REACHABLE_HITS)
    return ArticleSearchPage(
        items=articles,
        query_translation=hits.translation,
        pagination=request.pagination(request.page_size, hits.count, next_offset=None if is_last else end),
        provenance=call.provenance(),
    )


def _answers_another_question(hits: Hits, query: str, unknown: Sequence[str]) -> bool:
    """Whether the hits lack a required word, which PubMed dropped as no article has it.

    Raises if PubMed loosened a field or a phrase, as articles may then exist that an empty page would deny.
    """
    required = [each for each in unknown if not _is_optional(each, query)]
    loosened = [f"the field [{field}]" for field in hits.unknown_fields]
    loosened += [f'the phrase "{excerpt(each)}"' for each in required if f'"{each.lower()}"' in query.lower()]
    if loosened and hits.count:
        raise AmbiguousQueryError(
            f"PubMed does not know {loosened[0]}, and would search for something else.",
            "Correct the field's name, or write the phrase without quotes.",
            invalid_input=query,
        )
    return bool(required)


def _is_optional(text: str, query: str) -> bool:
    """Whether a word or phrase stands alone as one alternative of the query, or after NOT."""
    term = rf'"?(?i:{re.escape(text)})"?(?: ?\[[^]]*\])?'
    return bool(re.search(rf"\b(?:OR|NOT) {term}(?:$|\)| [A-Z]{{2,3}} )|(?:^|\(){term} OR ", query))


# From ids to articles


async def require_article(call: Call, article_id: str) -> Article:
    """PubMed's record of a PMID or DOI. Raises if there is none."""
    pmid = await pmid_of(call, article_id)
    if pmid in UIDS and (article := await call.fetch(ARTICLE, pmid)):
        return article
    raise _unknown_article(article_id)


async def pmid_of(call: Call, article_id: str) -> int:
    """The number of a PMID, or that of a DOI's article. Raises for a DOI that PubMed lacks."""
    pmid = (await _pmids_of(call, [article_id])).get(article_id)
    if pmid is None:
        raise _unknown_article(article_id)
    return pmid


def _unknown_article(article_id: str) -> EntityNotFoundError:
    hint = "Find the article with search_articles. A PMC id must begin with PMC."
    return EntityNotFoundError(f"PubMed has no article {excerpt(article_id)}.", hint, invalid_input=article_id)


async def _pmids_of(call: Call, article_ids: Sequence[str]) -> dict[str, int]:
    """The PMID of each id, except for the DOIs that PubMed lacks."""
    pmids = {each: int(each) for each in article_ids if each.isdigit()}
    dois = sorted(set(article_ids) - pmids.keys())
    if not dois:
        return pmids
    # PubMed also finds articles that merely have the parts of a DOI, so each hit's own DOI decides.
    search = Search(any_of(phrase(doi, "doi") for doi in dois), size=HITS_PER_DOI * len(dois))
    [hits] = await run_searches(call, PUBMED_SEARCH, search)
    articles = [
        article for fetch in (await call.fetch_each(ARTICLE, hits.uids)).values() if (article := fetch.result())
    ]
    for doi in dois:
        owners = [article.pmid for article in articles if (article.doi or "").lower() == doi.lower()]
        if len(owners) > 1:
            hint = f"Ask by one of their PMIDs: {', '.join(owners)}."
            raise AmbiguousQueryError(f"Several articles have the DOI {excerpt(doi)}.", hint, invalid_input=doi)
        if owners:
            pmids[doi] = int(owners[0])
    return pmids


class _Fetched(NamedTuple):
    articles: list[Article]
    missing: list[str]
    failed: list[str]


async def _fetch(call: Call, pmids: Sequence[int], *, slim: bool) -> _Fetched:
    """The articles in the order asked. Raises only if there was a failure and nothing else to show."""
    fetches = await call.fetch_each(ARTICLE, (pmid for pmid in pmids if pmid in UIDS))
    found = {pmid: each.value for pmid, each in fetches.items() if each.value}
    errors = {pmid: each.error for pmid, each in fetches.items() if each.error}
    failed = [str(pmid) for pmid in errors]
    if errors:
        first = next(iter(errors))
        if not found:
            fetches[first].result()
        call.warn_missing(f"the articles {', '.join(failed)}", errors[first])
    articles = [_slim(found[pmid]) if slim else found[pmid] for pmid in pmids if pmid in found]
    missing = [str(pmid) for pmid in dict.fromkeys(pmids) if pmid not in found and pmid not in errors]
    return _Fetched(articles, missing, failed)


def _slim(article: Article) -> Article:
    return article.model_copy(update={"abstract": None, "authors": article.authors[:SLIM_AUTHORS]})


# Records, from efetch


def _request(pmids: Sequence[int]) -> HttpRequest:
    return post("efetch", db="pubmed", retmode="xml", id=id_list(pmids))


def _parse(response: HttpResponse, pmids: Sequence[int]) -> ParseResult[int, Article]:
    """The articles by PMID. PubMed leaves out those that it does not have; a reply that was cut off raises."""
    found = xml_records(response.stream(), "PubmedArticleSet", lambda element, _: element.tag == "ReferenceList")
    articles = (record for record in found if record.tag != "DeleteCitation")
    return {**dict.fromkeys(pmids), **each_record(articles, _pmid, _read)}


# Cached for only a day, so that a retraction soon shows.
ARTICLE = Lookup(
    "article",
    int,
    Article,
    _request,
    _parse,
    lifetime=DAY,
    batch_size=100,
    max_body_bytes=128 * 2**20,
    is_outdated=lambda article: article.preprint is None,
)


def _pmid(record: Element) -> int:
    return int(record.findtext("*/PMID", ""))


def _read(record: Element) -> Article:
    [work] = record.findall("MedlineCitation/Article") or record.findall("BookDocument")
    book = _text(work.find("Book/BookTitle"))
    authors = _authors(work)
    return Article(
        pmid=str(_pmid(record)),
        title=_text(work.find("ArticleTitle")) or _text(work.find("VernacularTitle")) or book,
        authors=authors,
        author_count=len(authors) or None,
        journal=_text(work.find("Journal/Title")),
        book=book,
        year=_year(work),
        doi=_own_id(record, "doi") or _stated_doi(work),
        pmc=_own_id(record, "pmc"),
        abstract=_abstract(record),
        retracted=_is_retracted(record),
        preprint=any(kind.text == "Preprint" for kind in record.iter("PublicationType")),
    )


def _authors(work: Element) -> list[str]:
    """A chapter's own authors, else its book's. Never the editors."""
    groups = [*work.iterfind("AuthorList"), *work.iterfind("Book/AuthorList")]
    group = next((group for group in groups if group.get("Type") != "editors"), ())
    return [name for author in group if author.get("ValidYN") != "N" and (name := _name(author))]


def _name(author: Element) -> str:
    parts = (_text(author.find(tag)) for tag in ("CollectiveName", "LastName", "Initials", "Suffix"))
    return " ".join(filter(None, parts))


def _year(work: Element) -> int | None:
    """The first year in a date, which may be free text such as "Winter 1998-1999"."""
    # A chapter's own date goes before that of its book, which may be decades older.
    for path in ("Journal/JournalIssue/PubDate", "ArticleDate", "ContributionDate", "Book/PubDate"):
        date = " ".join(part.text or "" for part in work.iterfind(f"{path}/*"))
        if year := re.search(r"(?<![0-9])[12][0-9]{3}(?![0-9])", date):
            return int(year[0])
    return None


def _own_id(record: Element, kind: str) -> str | None:
    # Lists that lie deeper belong to the references.
    return _text(record.find(f"*/ArticleIdList/ArticleId[@IdType='{kind}']"))


def _stated_doi(work: Element) -> str | None:
    places = work.iterfind("ELocationID[@EIdType='doi']")
    return next((_text(place) for place in places if place.get("ValidYN") != "N"), None)


def _abstract(record: Element) -> str | None:
    """The article's own abstract or, if it has none, one from another hand: in English, if there is such a one."""
    others = sorted(record.iterfind("*/OtherAbstract"), key=lambda other: other.get("Language", "eng") != "eng")
    abstracts = [*record.iterfind("*/Article/Abstract"), *record.iterfind("BookDocument/Abstract"), *others]
    return next(filter(None, map(_sections, abstracts)), None)


def _sections(abstract: Element) -> str | None:
    lines = []
    for section in abstract.iterfind("AbstractText"):
        label = section.get("Label")
        if (text := _text(section)) and text != _NO_TEXT:
            lines.append(f"{label}: {text}" if label and label != "UNLABELLED" else text)
    return "\n".join(lines) or None


def _is_retracted(record: Element) -> bool:
    kinds = (kind.text for kind in record.iter("PublicationType"))
    notices = (notice.get("RefType") for notice in record.iter("CommentsCorrections"))
    return "Retracted Publication" in kinds or "RetractionIn" in notices


# Markup as plain text

_MATHML = "{http://www.w3.org/1998/Math/MathML}"
_SUPERSCRIPTS = str.maketrans("0123456789+-−–‐", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁻", " ")
_EXPONENT = re.compile(r"[-−–‐+]? ?[0-9]+(?P<fraction>[.·/][0-9]+)?")
_FORMULAS = {"mfrac": "({})/({})", "msup": "{}^({})", "msubsup": "{}{}^({})"}


def _text(element: Element | None) -> str | None:
    return None if element is None else one_line(_inline(element)) or None


def _inline(element: Element) -> str:
    """An element's text, with that of the markup inside it."""
    if element.tag == f"{_MATHML}math":
        return _formula(element)
    text = element.text or ""
    for child in element:
        inner = _inline(child)
        text += (_superscript(inner) if child.tag == "sup" and text[-1:].isdigit() else inner) + (child.tail or "")
    return text


def _superscript(text: str) -> str:
    """A superscript that follows a digit, as text. Run together, 10<sup>6</sup> would read as 106."""
    exponent = _EXPONENT.fullmatch(one_line(text))
    if not exponent:
        return text
    written = f"^({exponent[0]})" if exponent["fraction"] else exponent[0].translate(_SUPERSCRIPTS)
    return written + text[len(text.rstrip()) :]


def _formula(element: Element) -> str:
    """MathML on one line. The white space between its elements is only layout."""
    name = element.tag.removeprefix(_MATHML)
    if name.startswith("annotation"):
        return ""
    parts = [_formula(child) for child in element]
    pattern = _FORMULAS.get(name)
    if pattern and pattern.count("{}") == len(parts):
        return pattern.format(*parts)
    if name == "msqrt":
        return f"√({''.join(parts)})"
    return "".join(parts) if parts else element.text or ""
