import pytest

from biorelay._connection import Connection
from biorelay_contracts.protocol import CallOptions
from biorelay_simulator import Fault
from tests.support.relay import asker


async def orthologs(ask, gene, organism):
    (item,) = (await ask("map_orthologs", ids=[gene], organism=organism))["items"]
    return item


@pytest.mark.parametrize(
    ("gene", "organism", "status", "ids"),
    [
        ("NCBIGene:7157", "mouse", "ok", ["NCBIGene:22059"]),
        ("HGNC:1097", "10090", "ok", ["NCBIGene:109880"]),
        ("NCBIGene:109880", "human", "ok", ["NCBIGene:673"]),
        ("ENSMUSG00000059552.14", "zebrafish", "ok", ["ENSEMBL:ENSDARG00000035559"]),
        ("ENSG00000132356", "fly", "ambiguous", ["ENSEMBL:FBgn0033915", "ENSEMBL:FBgn0262617"]),
        ("NCBIGene:672", "mouse", "not_found", []),
        ("NCBIGene:999", "mouse", "not_found", []),
        ("NCBIGene:8138", "mouse", "not_found", []),
        ("ENSEMBL:YAL001C", "mouse", "not_found", []),
        ("NCBIGene:7157", "human", "invalid", []),
        ("TP53", "mouse", "invalid", []),
    ],
)
async def test_ids_keep_their_kind(ask, gene, organism, status, ids):
    item = await orthologs(ask, gene, organism)
    assert (item["status"], [match["id"] for match in item["matches"]]) == (status, ids)
    assert ids or item["note"]


async def test_an_ortholog_that_ncbi_lacks_keeps_its_ensembl_id(ask):
    page = await ask("map_orthologs", ids=["NCBIGene:7157"], organism="zebrafish")
    (item,) = page["items"]
    assert item["matches"] == [{"id": "ENSEMBL:ENSDARG00000035559", "symbol": "tp53", "type": "one_to_one"}]
    assert (item["route"], page["provenance"]["source_version"]) == ("ensembl", "Ensembl 116")
    assert "NCBI" in item["note"]


async def test_a_failed_search_for_ncbi_s_id_is_no_lack_of_one(ask, simulator):
    simulator.inject("entrez", Fault(count=99, status=500, path="esearch"))
    page = await ask("map_orthologs", ids=["HGNC:11998"], organism="zebrafish")
    assert (page["items"][0]["status"], len(page["warnings"])) == ("error", 1)


async def test_an_unknown_organism_fails_the_call(ask):
    assert (await ask("map_orthologs", ids=["NCBIGene:7157"], organism="unicorn"))["error"]["code"] == "AMBIGUOUS_QUERY"


@pytest.mark.parametrize("sources", [["ensembl"], ["hgnc", "uniprot", "entrez"]])
async def test_a_failure_is_never_an_absence(ask, simulator, sources):
    for source in sources:
        simulator.inject(source, Fault(count=99, status=500))
    assert (await orthologs(ask, "NCBIGene:7157", "mouse"))["status"] == "error"


@pytest.mark.parametrize("gene", ["NCBIGene:7157", "ENSG00000141510"])
async def test_offline_the_note_names_the_index(simulator, no_waits, monkeypatch, gene):
    monkeypatch.setenv("BIORELAY_OFFLINE", "1")
    async with Connection() as connection:
        item = await orthologs(asker(connection.caller), gene, "mouse")
    assert (item["status"], item["reason"], simulator.requests()) == ("error", "offline", [])
    assert "biorelay index add genes" in item["note"]


async def test_genes_that_outlast_the_deadline_leave_time_to_finish_the_others(ask, simulator):
    simulator.inject("ensembl", Fault(mode="hang", path="homo_sapiens/ENSG00000157764"))
    page = await ask("map_orthologs", CallOptions(timeout=10), ids=["NCBIGene:7157", "NCBIGene:673"], organism="mouse")
    found, late = page["items"]
    assert (found["matches"][0]["id"], found["matches"][0]["symbol"]) == ("NCBIGene:22059", "Trp53")
    assert late["status"] == "error"
