import json
from itertools import groupby

import pytest

from biorelay_contracts.sources.entrez import GeneMatchPage
from biorelay_simulator import generated
from biorelay_workers.kit import Call
from biorelay_workers.names.gene_cells import read_gene_cell
from biorelay_workers.sources.entrez import matching
from tests.support.entrez import answer_with, hits, summaries, summary_row
from tests.support.outcomes import warning_codes


def outcomes(page):
    return [(item["status"], *(match["symbol"] for match in item["matches"])) for item in page["items"]]


@pytest.mark.parametrize(
    ("text", "symbol", "matched_on", "noted"),
    [
        (" kras ", "KRAS", "symbol", []),
        ("CAP2", "CAP2", "symbol", ["SERPINB8 (NCBIGene:5271)", "TMPRSS4 (NCBIGene:56649)"]),
        ("mll", "KMT2A", "alias", ["mll", "KMT2A"]),
        ("9-Sep", "SEPTIN9", "date", ["date", "9-Sep", "SEPTIN9"]),
        ("Sep-09", "SEPTIN9", "date", ["date", "Sep-09", "SEPTIN9"]),
        ("7157.0", "TP53", "entrez", []),
        ("8138", "PSMB10", "retired_id", ["NCBIGene:8138", "NCBIGene:5699"]),
        ("HGNC:1101", "BRCA2", "hgnc", []),
        ("ENSG00000141510.18", "TP53", "ensembl_gene", []),
    ],
)
async def test_one_gene(ask, text, symbol, matched_on, noted):
    [item] = (await ask("match_genes", symbols=[text]))["items"]
    [match] = item["matches"]
    assert (item["input"], item["status"], match["symbol"], match["matched_on"]) == (text, "ok", symbol, matched_on)
    assert ("note" in item) == bool(noted)
    assert all(part in item["note"] for part in noted)


async def test_each_input_has_its_own_item_in_order(ask):
    expected = {
        "TP53": ("ok", "TP53"),
        "1-Mar": ("ambiguous", "MARCHF1", "MTARC1"),
        "NOTAGENE": ("not_found",),
        "5-Jul": ("not_found",),
        "94589": ("not_found",),
        "9" * 30: ("not_found",),
        "HGNC:999999999": ("not_found",),
        "HGNC:11998": ("ok", "TP53"),
        "ENSG00000141510": ("ok", "TP53"),
        'TP53" OR "KRAS': ("invalid",),
        "": ("invalid",),
    }
    page = await ask("match_genes", symbols=[*expected, "TP53"])
    assert outcomes(page) == [*expected.values(), ("ok", "TP53")]
    assert all("note" in item for item in page["items"] if item["status"] != "ok")


async def test_ids_of_another_organism_are_not_passed_off(ask):
    ids = ["22059", "ENSMUSG00000059552"]
    as_human = await ask("match_genes", symbols=ids, organism="human")
    assert outcomes(as_human) == [("not_found",)] * 2
    assert [item["note"] for item in as_human["items"]] == [
        "This is Trp53 (NCBIGene:22059) of Mus musculus, but the organism is human.",
        "This is a gene of mouse, but the organism is human.",
    ]
    assert outcomes(await ask("match_genes", symbols=ids)) == [("ok", "Trp53")] * 2
    assert outcomes(await ask("match_genes", symbols=ids, organism="mouse")) == [("ok", "Trp53")] * 2


async def test_a_strains_genes_belong_to_its_species(ask):
    page = await ask("match_genes", symbols=["katG", "885638", "7157"], organism="Mycobacterium tuberculosis")
    assert outcomes(page) == [("ok", "katG"), ("ok", "katG"), ("not_found",)]


async def test_an_unknown_organism_is_refused(ask):
    assert (await ask("match_genes", symbols=["TP53"], organism="unicorn"))["error"]["code"] == "AMBIGUOUS_QUERY"


async def test_chains_of_replacements_are_followed_and_cycles_end(ask, simulator):
    rows = summary_row(1, "OLD", status=1, currentid=8138), summary_row(2, "LOOP", status=1, currentid=2)
    answer_with(simulator, "esummary", summaries(*rows), count=1)
    assert outcomes(await ask("match_genes", symbols=["NCBIGene:1", "NCBIGene:2"])) == [
        ("ok", "PSMB10"),
        ("not_found",),
    ]


async def test_a_symbol_that_only_looks_like_a_date_stands(ask, simulator):
    answer_with(simulator, "esearch", hits(1))
    answer_with(simulator, "esummary", summaries(summary_row(1, "sep-1", [], ("Caenorhabditis elegans", 6239))))
    page = await ask("match_genes", symbols=["sep-1", "1-Sep"], organism="worm")
    assert [item["matches"][0]["matched_on"] for item in page["items"]] == ["symbol", "date"]


async def test_a_missing_value_matches_only_a_symbol_as_spelt(ask, simulator):
    answer_with(simulator, "esearch", hits(1, 2))
    answer_with(simulator, "esummary", summaries(summary_row(1, "XK", ["NA"]), summary_row(2, "nan")))
    page = await ask("match_genes", symbols=["NA", "NaN", "n/a", "nan"])
    assert outcomes(page) == [("invalid",)] * 3 + [("ok", "nan")]


async def test_many_symbols_take_few_requests_and_none_when_regrouped(ask, simulator):
    symbols = [generated.symbol(n) for n in range(1, 1_001)]
    assert outcomes(await ask("match_genes", symbols=symbols)) == [("ok", symbol) for symbol in symbols]
    assert len(simulator.requests()) == 6
    assert (await ask("match_genes", symbols=symbols[::-7]))["provenance"]["cached"]


async def test_many_ensembl_ids_take_few_requests(ask, simulator):
    page = await ask("match_genes", symbols=[generated.ensembl_id(n) for n in range(1, 201)])
    assert outcomes(page) == [("ok", generated.symbol(n)) for n in range(1, 201)]
    assert len(simulator.requests()) == 13


async def test_hits_past_the_cap_split_the_batch(ask, simulator):
    answer_with(simulator, "esearch", hits(7157, count=5_000), count=1)
    assert outcomes(await ask("match_genes", symbols=["TP53", "KRAS"])) == [("ok", "TP53"), ("ok", "KRAS")]


async def test_a_gene_that_cannot_be_read_leaves_only_certain_matches(ask, simulator):
    answer_with(
        simulator, "esummary", summaries(summary_row(5271, "SERPINB8", ["CAP2"], nomenclaturesymbol="SERPINB8"))
    )
    page = await ask("match_genes", symbols=["CAP2", "SERPINB8"])
    assert outcomes(page) == [("error",), ("ok", "SERPINB8")]


async def test_an_outage_marks_items_and_is_not_remembered(ask, simulator):
    inputs = ["TP53", "7157", "HGNC:11998", "9-Sep"]
    answer_with(simulator, "", "down", 500)
    page = await ask("match_genes", symbols=inputs)
    assert (outcomes(page), warning_codes(page)) == ([("error",)] * 4, ["incomplete"])
    simulator.reset()
    assert {item["status"] for item in (await ask("match_genes", symbols=inputs))["items"]} == {"ok"}


async def test_a_program_can_tell_why_without_reading_the_note(ask):
    reasons = {
        "TP53": None,
        "NOTAGENE": None,
        "MLL": "alias",
        "9-Sep": "date",
        "5-Jul": "date",
        "8138": "replaced",
        "94589": "retired",
        "22059": "other_organism",
        "NA": "missing_value",
        "TP53;KRAS": "several_values",
    }
    page = await ask("match_genes", symbols=list(reasons))
    assert {item["input"]: item.get("reason") for item in page["items"]} == reasons


@pytest.mark.parametrize("organism", ["human", "9606", "H. sapiens"])
async def test_a_note_names_a_model_organism_in_plain_words(ask, organism):
    [item] = (await ask("match_genes", symbols=["NOTAGENE"], organism=organism))["items"]
    assert item["note"] == "No current human gene has this symbol or alias."


async def test_a_name_with_too_many_genes_is_not_worth_asking_again(ask, simulator):
    answer_with(simulator, "esearch", hits(7157, count=5_000))
    page = await ask("match_genes", symbols=["COX1"])
    assert (outcomes(page), page["items"][0]["reason"]) == ([("ambiguous",)], "too_many")
    assert "warnings" not in page


async def test_transcripts_and_proteins_go_to_the_sources(ask):
    cells = ["NM_000546.6", "ENST00000269305.9", "ENSP00000269305", "P04637", "TP53_HUMAN", "9606.ENSP00000269305"]
    page = await ask("match_genes", symbols=cells)
    assert outcomes(page) == [("ok", "TP53")] * len(cells)
    assert [item["matches"][0]["matched_on"] for item in page["items"]] == ["transcript"] * 2 + ["protein"] * 4


async def test_a_list_of_countless_names_is_refused_at_once(ask, simulator):
    cells = [";".join(f"a{row}.b.c.d.e{part}" for part in range(60)) for row in range(100)]
    refusal = await ask("match_genes", symbols=cells, organism="human")
    assert (refusal["error"]["reason"], simulator.requests()) == ("too_large", [])


async def test_a_long_list_lets_other_work_run(ask, monkeypatch):
    events = []

    async def give_way(call):
        events.append("turn")

    def read(text):
        events.append("cell")
        return read_gene_cell(text)

    monkeypatch.setattr(Call, "give_way", give_way)
    monkeypatch.setattr(matching, "read_gene_cell", read)
    await ask("match_genes", symbols=[f"{row}{'-' * 1_900}x" for row in range(100)], organism="human")
    assert max(len(list(run)) for event, run in groupby(events) if event == "cell") <= 3


async def test_a_page_is_sent_as_its_model_would_be(ask):
    page = await ask("match_genes", symbols=["TP53", "mll", "9-Sep", "8138", "7157|KRAS", "1-Mar", "NOSUCH", "#N/A"])
    assert {item["status"] for item in page["items"]} == {"ok", "ambiguous", "not_found", "invalid"}
    assert page == json.loads(GeneMatchPage.model_validate(page).encode())
