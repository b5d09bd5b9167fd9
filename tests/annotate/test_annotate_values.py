import re
import time
from datetime import date

import pandas as pd
import pytest

from biorelay import AmbiguousQueryError, BlockingClient, Client, InvalidArgumentError
from biorelay_jobs.annotate.kinds import KINDS
from biorelay_simulator import Fault, generated
from tests.support.entrez import answer_with, hits, summaries, summary_row


@pytest.fixture
async def client(simulator, no_waits):
    async with Client() as client:
        yield client


def column(rows, name):
    return [row[f"biorelay_{name}"] for row in rows]


async def test_a_series_of_anything_becomes_a_frame(client):
    days = [date(2024, 9, 9), pd.Timestamp("2024-09-09"), pd.Timestamp("2024-09-09").to_datetime64()]
    values = pd.Series([" tp53 ", 7157, 7157.0, *days, None, float("nan"), pd.NA, pd.NaT, "", 1.5, "x" * 2_000_000])
    frame = pd.DataFrame(await client.annotate(values, "gene"))
    assert list(frame["biorelay_status"]) == ["ok"] * 6 + ["empty"] * 5 + ["invalid"] * 2
    assert list(frame["biorelay_symbol"][:6]) == ["TP53"] * 3 + ["SEPTIN9"] * 3
    assert frame["input"][0] == " tp53 "


def test_the_blocking_client_annotates_too(simulator, no_waits):
    with BlockingClient() as client:
        assert column(client.annotate(["Kras"], "gene", organism=10090), "id") == ["NCBIGene:16653"]
        assert client.annotate([], "protein") == []


@pytest.mark.parametrize("values", ["TP53", {"TP53": 1}, pd.DataFrame({"gene": ["TP53"]}), 7157])
async def test_what_is_no_list_is_refused(client, values):
    with pytest.raises(InvalidArgumentError, match="one column"):
        await client.annotate(values, "gene")


async def test_each_distinct_name_is_asked_once(client, simulator):
    rows = await client.annotate(["aspirin", "ASPIRIN", " aspirin"] * 50, "compound", fields="hazards")
    assert set(column(rows, "id")) == {"PubChem:CID2244"}
    assert len(simulator.requests()) == 3  # The name, its properties, its hazards.


async def test_genes_share_requests(client, simulator):
    numbers = range(1, 2_001)
    rows = await client.annotate(map(generated.symbol, numbers), "gene")
    assert column(rows, "id") == [f"NCBIGene:{generated.gene_id(n)}" for n in numbers]
    assert len(simulator.requests()) <= 25


async def test_a_chunk_too_large_for_a_message_is_split(client):
    rows = await client.annotate([f"{n}{'x' * 15_000}" for n in range(100)] + ["TP53"], "gene")
    assert column(rows, "status") == ["invalid"] * 100 + ["ok"]


@pytest.mark.slow
async def test_a_reply_too_large_for_a_message_is_explained_and_split(client, simulator):
    aliases = [f"SHARED{n}" for n in range(400)]
    answer_with(simulator, "esearch", hits(*range(1, 41)))
    answer_with(simulator, "esummary", summaries(*(summary_row(uid, f"G{uid}", aliases) for uid in range(1, 41))))
    page = await client.match_genes(aliases)
    assert {(item.status, item.reason) for item in page.items} == {("ambiguous", "alias"), ("error", "too_large")}
    rows = await client.annotate(aliases, "gene")
    assert column(rows, "status") == ["ambiguous"] * 400
    assert {len(set(re.findall(r"NCBIGene:\d+", note))) for note in column(rows, "note")} == {20}
    assert all("and 20 more" in note for note in column(rows, "note"))


async def test_fields_that_the_match_fetched_cost_no_request(client, simulator):
    await client.annotate(["TP53"], "gene")
    requests = len(simulator.requests())
    [row] = await client.annotate(["TP53"], "gene", fields="chromosome map_location aliases summary description")
    assert len(simulator.requests()) == requests
    gene = await client.get_gene("NCBIGene:7157")
    assert (row["biorelay_chromosome"], row["biorelay_map_location"]) == ("17", "17p13.1")
    assert (row["biorelay_summary"], row["biorelay_aliases"]) == (gene.summary, "; ".join(gene.aliases))


@pytest.mark.parametrize("kind", ["gene", "protein"])
async def test_a_missing_value_is_no_symbol(client, kind):
    assert column(await client.annotate(["NA", "nan", "TP53"], kind), "status") == ["invalid", "invalid", "ok"]


async def test_a_cell_with_several_genes_is_told_so(client):
    rows = await client.annotate(["TP53;KRAS", "TP53 /// KRAS", "TP53, KRAS", "NOSUCH1"], "gene")
    assert column(rows, "status") == ["ambiguous"] * 3 + ["not_found"]
    assert ["several genes" in note for note in column(rows, "note")] == [True, True, True, False]


async def test_an_ambiguous_row_lists_its_candidates(client):
    [row] = await client.annotate(["SIMTAUTOMERAAA-UHFFFAOYSA-N"], "compound")
    assert (row["biorelay_status"], row["biorelay_id"], row["biorelay_name"]) == ("ambiguous", None, None)
    assert len(set(re.findall(r"PubChem:CID\d+", row["biorelay_note"]))) == 2


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("gene", "TP53", {"chromosome": "17", "hgnc": "HGNC:11998", "taxon_id": 9606}),
        ("compound", "2244", {"cas": "50-78-2", "molecular_weight": 180.16, "charge": 0}),
        ("protein", "P04637", {"length": 393, "entrez": "NCBIGene:7157", "reviewed": True}),
    ],
)
async def test_every_field_can_be_asked_for(client, kind, value, expected):
    [row] = await client.annotate([value], kind, fields=KINDS[kind].available_fields)
    assert {name: row[f"biorelay_{name}"] for name in expected} == expected
    assert len(row.get("biorelay_sequence", "")) == expected.get("length", 0)


async def test_hazards_come_from_all_references_and_no_data_says_so(client):
    peroxide, water, unknown = await client.annotate([784, 962, 5291], "compound", fields=["hazards"])
    [first, *_] = (await client.get_compound_hazards("PubChem:CID784")).classifications
    assert peroxide["biorelay_hazard_source_codes"].split("; ") == [each.code for each in first.hazard_statements]
    assert (peroxide["biorelay_hazard_signal"], peroxide["biorelay_hazard_source"]) == ("Danger", first.source)
    assert "H331" in peroxide["biorelay_hazard_other_references"]
    assert column([peroxide, water, unknown], "hazard_status") == ["classified", "not_classified", "no_data"]
    assert "not mean that it is harmless" in unknown["biorelay_note"]


@pytest.mark.parametrize(("field", "status"), [("cas", "error"), ("molecular_weight", "ok")])
async def test_a_part_that_could_not_be_fetched_is_no_silent_blank(client, simulator, field, status):
    simulator.inject("pubchem", Fault(status=500, count=8, path="synonyms"))
    simulator.inject("pubchem", Fault(status=500, count=8, path="xrefs"))
    [row] = await client.annotate(["2244"], "compound", fields=[field])
    assert (row["biorelay_status"], row["biorelay_id"]) == (status, "PubChem:CID2244")
    assert "Could not fetch" in row["biorelay_note"]


async def test_an_expired_copy_is_marked(client, simulator, monkeypatch):
    await client.annotate(["TP53"], "gene")
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 10 * 86_400)
    simulator.inject("entrez", Fault(status=500, count=100))
    with pytest.warns(UserWarning, match="copy from 10 days ago"):
        [row] = await client.annotate(["TP53"], "gene")
    assert row["biorelay_status"] == "ok"
    assert "expired copy" in row["biorelay_note"]


async def test_a_date_that_lost_its_format_is_repaired_among_symbols_only(client):
    among_symbols = await client.annotate(["TP53", "KRAS", "45544"], "gene")
    assert among_symbols[2]["biorelay_symbol"] == "SEPTIN9"
    assert "2024-09-09" in among_symbols[2]["biorelay_note"]
    assert column(await client.annotate([7157, 3845, 45544], "gene"), "status") == ["ok", "ok", "not_found"]


@pytest.mark.parametrize(
    "texts", [["Kras"], ["S100a8", "H2-Ab1", "TP53"], ["mt-Co1", "1700001C19Rik"], ["Sept9", "9-Sep", "1-Mar", "22059"]]
)
async def test_rodent_spelling_is_noticed(client, texts):
    with pytest.raises(AmbiguousQueryError, match="--organism"):
        await client.annotate(texts, "gene")


@pytest.mark.parametrize(
    "values",
    [
        ["C9orf72", "CXorf21"],
        ["Sep-09", "Mar-01", "9-Sep"],
        ["Mrz-01", "Okt-04", "Dez-01"],
        ["TP53", "EGFR", "Kras"],
        ["kras", "tp53"],
        ["ENSG00000141510", "Total"],
        ["Kras", *range(7150, 7170)],
    ],
)
async def test_other_columns_need_no_organism(client, values):
    assert len(await client.annotate(values, "gene")) == len(values)
