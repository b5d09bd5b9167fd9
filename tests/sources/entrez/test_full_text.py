import asyncio
import re
from xml.etree.ElementTree import fromstring, parse

import pytest

from biorelay_simulator import Fault
from biorelay_workers.kit import paging
from biorelay_workers.sources.entrez.full_text import PMC_ARTICLE
from biorelay_workers.sources.entrez.jats import read_article
from biorelay_workers.sources.entrez.related_articles import ARTICLE_LINKS, Related
from tests.support.entrez import answer_with

RECORDED = {
    4890272: "efetch_PMC4890272_table_as_image.xml",
    5147920: "efetch_PMC5147920_mathml_only.xml",
    5484118: "efetch_PMC5484118_floats_group.xml",
    6247086: "efetch_PMC6247086_two_abstracts.xml",
    9056519: "efetch_PMC9056519_tables_tex.xml",
}


def article_xml(body, meta=""):
    ids = '<article-id pub-id-type="pmcid">PMC1</article-id>'
    namespace = 'xmlns:m="http://www.w3.org/1998/Math/MathML"'
    return f"<article {namespace}><front><article-meta>{ids}{meta}</article-meta></front><body>{body}</body></article>"


def squeezed(text):
    return re.sub(r"\s", "", text)


def text_of(*pages):
    return "\n".join(section["text"] for page in pages for section in page["sections"])


async def all_pages(ask, **arguments):
    pages = [await ask("get_full_text", **arguments)]
    while cursor := pages[-1]["pagination"]["cursor"]:
        pages.append(await ask("get_full_text", **arguments, cursor=cursor))
    return pages


@pytest.mark.parametrize(("number", "file"), RECORDED.items())
def test_no_recorded_text_is_lost(recording, number, file):
    article = PMC_ARTICLE.parse(recording("pmc", file), [number])[number]
    text = squeezed("".join(each.title + each.markdown() for each in article.sections))
    parts = [part for part in parse(recording("pmc", file).stream()).getroot()[0] if part.tag != "front"]
    holders = [each for part in parts for each in part.iter() if each.tag in ("p", "td", "th", "title")]
    stretches = [stretch for each in holders for stretch in (each.text, *(child.tail for child in each)) if stretch]
    assert [stretch for stretch in stretches if squeezed(stretch) not in text] == []
    assert (article.status, article.license, article.version) == ("open", "CC BY", f"PMC{number}.1")
    assert "documentclass" not in text


@pytest.mark.parametrize(
    ("xml", "markdown"),
    [
        ("<p>10<sup>6</sup> and 10<sup>0.5</sup> H<sub>2</sub>O</p>", "10⁶ and 10^(0.5) H2O"),
        (
            '<p>p53<xref ref-type="bibr">12</xref> and p21<sup><xref ref-type="bibr">3</xref></sup></p>',
            "p53[12] and p21[3]",
        ),
        ("<p>a<list list-type='order'><list-item><p>b</p></list-item></list>c</p>", "a\n\n1. b\n\nc"),
        ("<p><m:math><m:mfrac><m:mi>a</m:mi><m:mn>2</m:mn></m:mfrac></m:math></p>", r"$\frac{a}{2}$"),
        (
            "<table><tr><td rowspan='2'>a|b</td><td>1<break/>2</td></tr><tr><td><p>3</p><p>4</p></td></tr></table>",
            "|  |  |\n|---|---|\n| a\\|b | 1 2 |\n| a\\|b | 3 4 |",
        ),
        ("<table-wrap><label>T1</label><graphic/></table-wrap>", "T1\n\n(PMC has this table only as a picture.)"),
    ],
)
def test_markup(xml, markdown):
    assert [each.markdown() for each in read_article(fromstring(article_xml(xml))).sections] == [markdown]


async def test_an_open_article(ask):
    page = await ask("get_full_text", article_id=89000010)
    assert (page["pmcid"], page["status"], page["license"]) == ("PMC89000010", "open", "CC BY")
    assert page["abstract"].startswith("A simulated trial")
    assert [each["size"] for each in page["outline"]] == [len(each["text"]) for each in page["sections"]]
    table = "| BRAF | Tumors / Treated | Tumors / Shrank |\n|---|---|---|\n| V600E | 40 | 20 |"
    for part in (table, r"$$r=\frac{k}{n}$$", "Figure 1: Simulated survival.", "Author A", "PMID:89000012"):
        assert text_of(page).count(part) == 1, part


@pytest.mark.parametrize(
    ("sections", "titles", "warns"),
    [
        (["discussion", "RESULT"], ["3. Results", "4. Discussion"], False),
        (["statistics"], ["2.2. Statistics"], False),
        (["statistics", "2. Experimental Section"], ["2. Experimental Section"], False),
        (["methods"], [], True),
    ],
)
async def test_sections_by_title(ask, sections, titles, warns):
    page = await ask("get_full_text", article_id="pmc89000010", sections=sections)
    assert ([each["title"] for each in page["sections"]], "warnings" in page) == (titles, warns)


@pytest.mark.parametrize("max_chars", [200, 333, 1_000])
async def test_pages_lose_nothing_and_a_table_keeps_its_headings(ask, simulator, max_chars):
    rows = "".join(f"<tr><td>row {n}</td><td>{n}</td></tr>" for n in range(80))
    table = f"<table><thead><tr><th>A</th><th>B</th></tr></thead><tbody>{rows}</tbody></table>"
    body = (
        f"<sec><title>One</title><p>{'word ' * 300}</p>{table}</sec><sec><title>Two</title><p>{'ACGT' * 300}</p></sec>"
    )
    answer_with(simulator, "efetch", f"<pmc-articleset>{article_xml(body)}</pmc-articleset>")
    whole, pages = (
        await ask("get_full_text", article_id="PMC1"),
        await all_pages(ask, article_id="PMC1", max_chars=max_chars),
    )
    header = "| A | B |\n|---|---|\n"
    assert squeezed(text_of(*pages).replace(header, "")) == squeezed(text_of(whole).replace(header, ""))
    assert max(sum(len(each["text"]) for each in page["sections"]) for page in pages) <= max_chars
    assert all(header in text_of(page) for page in pages if "| row" in text_of(page))


@pytest.mark.parametrize(
    ("article_id", "status", "has_text"),
    [
        ("89000011", "manuscript", True),
        ("PMC89000012", "withheld", False),
        ("89000013", "withheld", False),
        ("PMID:9500320", "not_in_pmc", False),
    ],
)
async def test_withheld_is_not_absent(ask, article_id, status, has_text):
    page = await ask("get_full_text", article_id=article_id)
    assert (page["status"], bool(page["sections"]), "pmcid" in page) == (status, has_text, status != "not_in_pmc")
    assert (bool(page["title"]), page.get("retracted", False)) == (True, status == "not_in_pmc")


async def test_articles_are_matched_by_id_and_a_pmid_is_never_read_as_a_pmc_id(ask):
    asked = ["PMC89000010", "PMC7", "PMC9056519", "9056519"]
    replies = await asyncio.gather(*(ask("get_full_text", article_id=each) for each in asked))
    found = [each.get("pmid") or each["error"]["code"] for each in replies]
    assert found == ["89000010", "ENTITY_NOT_FOUND", "35490192", "ENTITY_NOT_FOUND"]


async def test_calls_share_requests(ask, simulator):
    await asyncio.gather(*(ask("get_full_text", article_id=f"PMC{n}") for n in range(1, 41)))
    await asyncio.gather(*(ask("get_related_articles", pmid=90_000_000 + n) for n in range(1, 41)))
    assert len(simulator.requests("entrez")) <= 16


async def test_the_text_of_another_article_is_an_error(ask, simulator):
    answer_with(simulator, "efetch", f"<pmc-articleset>{article_xml('<p>x</p>')}</pmc-articleset>")
    assert (await ask("get_full_text", article_id="PMC2"))["error"]["code"] == "UPSTREAM_ERROR"


# get_related_articles


def test_recorded_links(recording):
    similar, cited = Related(35123456, "similar"), Related(35123456, "cited_by")
    reply = recording("pmc", "elink_similar_refs_35123456.json")
    assert (ARTICLE_LINKS.parse(reply, [similar])[similar][0], ARTICLE_LINKS.parse(reply, [cited])[cited]) == (
        35123456,
        [],
    )
    with pytest.raises(ValueError, match="too many"):
        ARTICLE_LINKS.parse(recording("pmc", "elink_citedin_three_ids_merged.json"), [cited])


async def test_relations_asked_together_stay_apart(ask):
    asked = [(89000012, "cited_by"), (89000011, "cited_by"), (89000010, "references"), (89000010, "cited_by")]
    pages = await asyncio.gather(*(ask("get_related_articles", pmid=pmid, relation=each) for pmid, each in asked))
    found = [[int(item["pmid"]) % 100 for item in page["items"]] for page in pages]
    assert found == [[11, 10], [10], [12, 11], []]


async def test_an_article_is_not_similar_to_itself(ask):
    page = await ask("get_related_articles", pmid=89000010, relation="similar", page_size=2)
    assert [item["pmid"] for item in page["items"]] == ["89000011", "89000012"]
    assert page["pagination"]["cursor"]


async def test_no_links_an_unknown_article_and_a_failure_differ(ask, simulator):
    assert (await ask("get_related_articles", pmid=89000012, relation="references"))["warnings"][0]["code"] == "no_data"
    assert (await ask("get_related_articles", pmid=7))["error"]["code"] == "ENTITY_NOT_FOUND"
    simulator.inject("entrez", Fault(count=99, status=200, body='{"linksets": [], "ERROR": "TXCLIENT"}', path="elink"))
    assert (await ask("get_related_articles", pmid=89000011))["error"]["code"] == "UPSTREAM_ERROR"


async def test_a_default_page_of_long_articles_ends_early_and_loses_none(ask, monkeypatch):
    arguments = {"pmid": 89000010, "relation": "similar"}
    whole = (await ask("get_related_articles", **arguments))["items"]
    monkeypatch.setattr(paging, "DEFAULT_PAGE_BYTES", 1)
    first = await ask("get_related_articles", **arguments)
    rest = await ask("get_related_articles", **arguments, cursor=first["pagination"]["cursor"], page_size=100)
    assert (len(first["items"]), first["items"] + rest["items"]) == (1, whole)
