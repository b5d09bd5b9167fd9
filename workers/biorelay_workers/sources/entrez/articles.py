"""efetch: PubMed's articles, books and chapters."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from biorelay_contracts.requests import one_line
from biorelay_contracts.sources.entrez import Article
from biorelay_workers.kit import DAY, HttpRequest, HttpResponse, Lookup, ParseResult, each_record
from biorelay_workers.sources.entrez.eutils import id_list, post
from biorelay_workers.sources.entrez.xml_records import records

_MATHML = "{http://www.w3.org/1998/Math/MathML}"
_SUPERSCRIPTS = str.maketrans("0123456789+-−–‐", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁻", " ")
_EXPONENT = re.compile(r"[-−–‐+]? ?[0-9]+(?P<fraction>[.·/][0-9]+)?")
_FORMULAS = {"mfrac": "({})/({})", "msup": "{}^({})", "msubsup": "{}{}^({})"}


def _request(pmids: Sequence[int]) -> HttpRequest:
    return post("efetch", db="pubmed", retmode="xml", id=id_list(pmids))


def _parse(response: HttpResponse, pmids: Sequence[int]) -> ParseResult[int, Article]:
    """PubMed leaves out what it does not have. A set that was cut off raises before that is concluded."""
    found = records(response.stream(), "PubmedArticleSet", lambda element, _: element.tag == "ReferenceList")
    articles = (record for record in found if record.tag != "DeleteCitation")
    return {**dict.fromkeys(pmids), **each_record(articles, _pmid, _read)}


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
        abstract=_abstract(work),
        retracted=_is_retracted(record),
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


def _abstract(work: Element) -> str | None:
    lines = []
    for section in work.iterfind("Abstract/AbstractText"):
        label = section.get("Label")
        if text := _text(section):
            lines.append(f"{label}: {text}" if label and label != "UNLABELLED" else text)
    return "\n".join(lines) or None


def _is_retracted(record: Element) -> bool:
    kinds = (kind.text for kind in record.iter("PublicationType"))
    notices = (notice.get("RefType") for notice in record.iter("CommentsCorrections"))
    return "Retracted Publication" in kinds or "RetractionIn" in notices


def _text(element: Element | None) -> str | None:
    return None if element is None else one_line(_inline(element)) or None


def _inline(element: Element) -> str:
    """An element's text, with that of the markup inside it."""
    if element.tag == f"{_MATHML}math":
        return _formula(element)
    text = element.text or ""
    for child in element:
        inner = _inline(child)
        text += (_raised(inner) if child.tag == "sup" and text[-1:].isdigit() else inner) + (child.tail or "")
    return text


def _raised(text: str) -> str:
    """A superscript after a digit. Run together, 10<sup>6</sup> would read as 106."""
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
    return f"√({''.join(parts)})" if name == "msqrt" else "".join(parts) if parts else element.text or ""


# A day, so that a retraction soon shows.
ARTICLE = Lookup("article", int, Article, _request, _parse, lifetime=DAY, batch_size=100, max_body_bytes=128 * 2**20)
