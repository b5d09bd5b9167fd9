import csv
import io
import pickle
import subprocess
import sys
import warnings

import pytest
from bs4 import BeautifulSoup

from biorelay import BlockingClient, Client, InvalidArgumentError
from biorelay._render.rows import ROWS_A_PART, DelimitedTable, delimited, in_parts
from biorelay._render.table import table_of
from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.replies import Notice, Picture
from biorelay_contracts.sources.chembl import ActivityPage
from biorelay_contracts.sources.graph import lookups_by_curie
from biorelay_contracts.sources.opentargets import AssociationPage

ENVELOPE = {
    "provenance": {"source": "chembl", "retrieved_at": "2026-01-01T00:00:00Z", "cached": False},
    "pagination": {"cursor": None, "total_count": 0, "page_size": 50},
}
TP53 = "STRING:9606.ENSP00000269305"
PROTEINS = [f"STRING:9606.SIMP{number}" for number in range(1, 41)]


@pytest.fixture
async def client(simulator, no_waits):
    async with Client() as client:
        yield client


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", OPERATIONS)
async def test_every_reply_has_the_columns_of_its_model_in_csv_and_frame(ask, name):
    operation = OPERATIONS[name]
    sent = await ask(name, **operation.example.arguments)
    declared = list(table_of(operation.reply, {"operation": sent.get("operation")}).columns)
    header, *rows = csv.reader(io.StringIO("\n".join(delimited(operation, sent, ",")[0])))
    reply = operation.reply.model_validate(sent)
    frame = reply.to_frame()
    assert header == list(frame.columns) == declared
    assert len(frame) == len(rows) > 0
    assert sent["provenance"]["source"] in reply._repr_html_()


def test_every_paged_reply_names_the_list_that_its_cursor_continues():
    paged = [each.reply for each in OPERATIONS.values() if "pagination" in each.reply.model_fields]
    assert [reply for reply in paged if reply.main_list not in reply.model_fields] == []


async def test_columns_keep_their_types_without_any_row(client):
    full = (await client.get_activities(chembl_id="CHEMBL:941")).to_frame()
    empty = ActivityPage(items=[], **ENVELOPE).to_frame()
    assert dict(empty.dtypes) == dict(full.dtypes)
    assert [str(full[name].dtype) for name in ("pchembl", "year", "relation")] == ["float64", "Int64", "string"]
    assert "=" in set(full["relation"])
    assert full.attrs["provenance"]["source"] == "chembl"


async def test_a_false_flag_is_not_missing_and_an_id_of_digits_stays_text(client):
    page = await client.get_articles(["9500320"])
    page.items.append(page.items[0].model_copy(update={"pmid": "1", "retracted": False}))
    frame = page.to_frame()
    assert frame["pmid"].tolist() == ["9500320", "1"]
    assert frame["retracted"].tolist() == [True, False]


def test_a_key_that_the_source_adds_is_a_last_column():
    item = {"symbol": "A", "gene_id": "B", "disease_name": "C", "disease_id": "D", "association_score": 0.5}
    page = AssociationPage(items=[item | {"evidence": {"novel": 0.25}}], includes_subtypes=True, **ENVELOPE)
    frame = page.to_frame()
    assert frame.columns[-1] == "evidence.novel"
    assert frame["evidence.novel"].sum() == 0.25
    assert frame["evidence.clinical"].isna().all()


def test_a_table_in_parts_is_the_same_also_when_a_late_row_adds_a_column():
    item = {"symbol": "A", "gene_id": "B", "disease_name": "C", "disease_id": "D", "association_score": 0.5}
    items = [item | {"evidence": {}}] * ROWS_A_PART + [item | {"evidence": {"novel": 0.25}}]
    page = AssociationPage(items=items, includes_subtypes=True, **ENVELOPE)
    table = DelimitedTable(AssociationPage, ",", formula_guard=True)
    for part in in_parts(page):
        table.add(part)
    assert table.lines() == delimited(OPERATIONS["get_associations"], page.as_json(), ",")[0]
    assert table.lines()[0].endswith(",evidence.novel")


async def test_a_list_has_a_row_for_each_input_or_on_request_for_each_match(client):
    page = await client.match_uniprot(["P02023", "NOSUCHGENE", "TP53"])
    page.items[0].matches = [page.items[2].matches[0]] * 2
    assert page.to_frame()["matches.taxon_id"].fillna("").tolist() == ["9606 | 9606", "", "9606"]
    matches = page.to_frame("matches")
    assert matches["input"].tolist() == ["P02023", "P02023", "NOSUCHGENE", "TP53"]
    assert matches["matches.taxon_id"].sum() == 3 * 9606
    with pytest.raises(ValueError, match=r"no list called 'match'.* items, matches"):
        page.to_frame("match")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", lookups_by_curie())
async def test_get_many_names_each_input_and_has_the_same_columns_for_errors(client, name):
    good = next(iter(OPERATIONS[name].example.arguments.values()))
    both = (await client.all_pages("get_many", operation=name, ids=[good, "x"], slim=False)).to_frame()
    bad = (await client.get_many(name, ["x"], slim=False)).to_frame()
    assert list(both.columns) == list(bad.columns)
    assert both.iloc[:, 0].tolist() == [good, "x"]
    assert both["error.code"].fillna("").tolist() == ["", "UNRESOLVED_ENTITY"]


async def test_get_many_tells_of_an_item_that_is_only_a_first_page(client):
    page = await client.get_many("get_interactions", ["STRING:9606.ENSP00000269305"])
    assert "ENSP00000269305: Only the first page is listed." in page._repr_html_()
    for reply in (page, page.items[0]):
        with pytest.raises(ValueError, match=r'only the first 10 .*all_pages\("get_many"'):
            reply.to_frame()
    whole = await client.all_pages("get_many", operation="get_interactions", ids=[TP53, "x"])
    assert whole.items[0].input == TP53
    assert whole.to_frame("interactions")["interactions.string_id_b"].nunique() == page.items[0].pagination.total_count


async def test_a_first_page_is_no_frame_unless_a_page_was_asked_for(client):
    first = await client.get_interactions(TP53)
    for reply in (first, pickle.loads(pickle.dumps(first))):
        with pytest.raises(ValueError, match=r"first 10 of \d+ rows.*all_pages.*`limit`"):
            reply.to_frame()
    assert "all_pages" in first._repr_html_()
    sized = await client.get_interactions(TP53, limit=10)
    assert first.model_dump()["pagination"] == sized.model_dump()["pagination"]
    assert len(sized.to_frame()) == 10
    assert len((await client.get_interactions(TP53, cursor=first.pagination.cursor)).to_frame()) > 0


async def test_a_list_that_the_source_has_cut_is_no_frame_unless_a_page_was_asked_for(client, monkeypatch):
    monkeypatch.setattr("biorelay_workers.sources.opentargets.candidates.MAX_ROWS", 1)
    asked = {"gene_id": "HGNC:1097"}
    for reply in (await client.get_drug_candidates(**asked), await client.all_pages("get_drug_candidates", **asked)):
        with pytest.raises(ValueError, match=r"some are missing.*all_pages.*`page_size`"):
            reply.to_frame()
    sized = await client.all_pages("get_drug_candidates", **asked, page_size=50)
    with pytest.warns(UserWarning, match="some are missing"):
        assert len(sized.to_frame()) == len(sized.items) > 0


async def test_the_best_hits_of_a_search_are_a_frame(client):
    page = await client.search_compounds("simulin")
    assert page.pagination.cursor
    with pytest.warns(UserWarning, match="named exactly"):
        assert len(page.to_frame()) == 50


async def test_a_frame_warns_at_the_caller_s_line_of_warnings_and_missing_articles(client):
    page = await client.get_articles(["9500320", "99999999"])
    page.warnings = [Notice(code="stale", message="It is old.")]
    with pytest.warns(UserWarning, match="old|missing") as caught:
        page.to_frame()
    assert [str(each.message) for each in caught] == [
        "It is old.",
        "The table leaves out these entries of `missing`: 99999999.",
    ]
    assert {each.filename for each in caught} == {__file__}


async def test_the_slim_pages_of_a_network_join_their_nodes(client):
    whole = await client.all_pages("get_network", string_ids=PROTEINS, slim=True, limit=30)
    ends = {end for edge in whole.interactions for end in (edge.string_id_a, edge.string_id_b)}
    assert sorted(node.id for node in whole.nodes) == sorted(ends)


async def test_a_cut_network_warns_and_all_pages_holds_every_edge(client):
    first = await client.get_network(PROTEINS, limit=75)
    with pytest.warns(UserWarning, match="edges 1 to 75"):
        assert len(first.to_frame()) < first.pagination.total_count
    whole = await client.all_pages("get_network", string_ids=PROTEINS, limit=30)
    with warnings.catch_warnings(action="error"):
        edges = whole.to_frame()
    assert len(edges) == len(edges.drop_duplicates(["string_id_a", "string_id_b"])) == first.pagination.total_count
    assert edges["evidence.escore"].dtype == "float64"
    assert sorted(whole.to_frame("nodes")["id"]) == sorted(PROTEINS)


@pytest.mark.filterwarnings("ignore:No compound is named")
def test_the_blocking_client_follows_pages(simulator, no_waits):
    with BlockingClient() as client:
        page = client.all_pages("search_compounds", query="simulin")
        assert page.to_frame()["id"].nunique() == page.pagination.total_count > 50
        assert client.all_pages("get_many", operation="get_gene", ids=["NCBIGene:7157"]).items[0].symbol == "TP53"
        with pytest.raises(InvalidArgumentError):
            client.all_pages("search_compound", query="simulin")


async def test_without_pandas_a_frame_says_what_to_install_and_a_notebook_still_has_its_table(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    text = '<img src=x onerror="alert(1)"> & $x$'
    page = await client.match_genes(["TP53", text])
    with pytest.raises(ImportError, match="pip install pandas"):
        page.to_frame()
    html = BeautifulSoup(page._repr_html_(), "html.parser")
    assert [row.find(["th", "td"]).text for row in html("tr")] == ["input", "TP53", text]
    assert not html("img")


def test_a_pickled_reply_finds_its_views_in_a_process_that_imported_no_client():
    provenance = {"source": "entrez", "retrieved_at": "2026-01-01T00:00:00Z", "cached": False}
    reply = Picture(media_type="image/png", data="AAAA", provenance=provenance)
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)._repr_html_())"
    ran = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(reply), capture_output=True, check=True)
    assert b"base64,AAAA" in ran.stdout
