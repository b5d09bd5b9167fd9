"""What the earlier release left behind still serves: its cache and its cursors."""

import json

import pytest

from biorelay_simulator import Fault, generated
from tests.support.string_rows import edge_row
from tests.upgrade.release import facts

TP53 = "STRING:9606.ENSP00000269305"
MODULE = [f"STRING:{generated.string_id(number)}" for number in range(1, 6)]
SUBUNIT = f"UniProtKB:{generated.accession(900_001)}"  # Metformin acts on its complex, and a generated drug on itself.

PAGED_CALLS = [
    ("search_compounds", {"query": "simulin", "broad": True, "page_size": 2}),
    ("search_structures", {"structure": "c1ccccc1", "match": "substructure", "page_size": 1}),
    ("get_interactions", {"string_id": TP53, "limit": 2}),
    ("get_network", {"string_ids": MODULE, "limit": 2}),
    ("get_enrichment", {"string_ids": MODULE, "page_size": 1}),
    ("search_genes", {"query": "simulin", "organism": "human", "page_size": 2}),
    ("get_pubmed_links", {"entrez_id": "NCBIGene:7157", "limit": 1}),
    ("search_articles", {"query": "simulome", "page_size": 2}),
    ("search_uniprot", {"query": "simulin", "page_size": 2}),
    ("resolve_gene_symbol", {"query": "CAP2", "page_size": 1}),
    ("search_drugs", {"query": "imatinib", "page_size": 1}),
    ("get_target_drugs", {"uniprot_id": SUBUNIT, "page_size": 1}),
    ("get_activities", {"chembl_id": "CHEMBL:941", "page_size": 1}),
]
CALLS_OF_EVERY_LOOKUP = [
    ("get_interactions", {"string_id": "STRING:9606.HUB", "limit": 500}),  # First, to take the injected replies.
    *PAGED_CALLS,
    ("get_compound", {"pubchem_id": "PubChem:CID2244"}),
    ("get_compound_hazards", {"pubchem_id": "PubChem:CID784"}),
    ("get_compound_image", {"pubchem_id": "PubChem:CID2244"}),
    ("search_compounds", {"query": "asprin"}),
    ("match_compounds", {"values": ["50-78-2", "BSYNRYMUTXBXSQ-UHFFFAOYSA-N", "caffeine", "no such thing"]}),
    ("match_proteins", {"symbols": ["TP53", "MDM2", "NOSUCH1"]}),
    ("search_proteins", {"query": "ATM"}),
    ("get_network_image", {"string_ids": [TP53]}),
    ("get_gene", {"entrez_id": "NCBIGene:7157"}),
    ("match_genes", {"symbols": ["TP53", "LFS1", "MLL", "HGNC:11998", "ENSG00000141510", "NOSUCH1"]}),
    ("match_genes", {"symbols": ["NCBIGene:7157"], "organism": "mouse"}),
    ("get_articles", {"pmids": ["9500320", "89000004"]}),
    ("get_protein", {"uniprot_id": "UniProtKB:P04637"}),
    ("get_many", {"operation": "get_protein", "ids": ["UniProtKB:P01118", "UniProtKB:P04637-2"]}),
    ("match_uniprot", {"values": ["TP53", "NCBIGene:7157", "P01118", "P02023"]}),
    ("search_uniprot", {"query": "katG", "organism": "Mycobacterium tuberculosis H37Rv"}),
    ("match_hgnc", {"ids": ["NCBIGene:7157"]}),
    ("get_drug", {"chembl_id": "CHEMBL:941"}),
    ("match_chembl", {"values": ["BSYNRYMUTXBXSQ-UHFFFAOYSA-N"]}),
    ("map_identifiers", {"ids": ["UniProtKB:P04637", "HGNC:11998"], "to": "entrez"}),
    ("trace_drug", {"id": "CHEMBL:941"}),
]


@pytest.fixture(params=["sqlite", "redis"])
def store(request, simulator, monkeypatch):
    if request.param == "redis":
        monkeypatch.setenv("BIORELAY_STORE_URL", request.getfixturevalue("redis_server").url)


@pytest.fixture
def cached_exchanges(store, release, simulator):
    """What the release answered while it filled the store, which today's code has not opened yet."""
    # Only a protein with more than 500 partners needs the lookup `all_partners`, and the simulator has none.
    partners = json.dumps([edge_row("HUB", f"P{number}", 0.9) for number in range(501)])
    simulator.inject("string", Fault(count=2, status=200, body=partners, path="interaction_partners"))
    report = release.call(CALLS_OF_EVERY_LOOKUP)
    assert report["uncached_lookups"] == []
    simulator.reset()
    return report["exchanges"]


def known_part(reply, old_reply):
    """The reply without the fields that the release did not have, as callers ignore those."""
    if isinstance(reply, dict) and isinstance(old_reply, dict):
        return {name: known_part(value, old_reply[name]) for name, value in reply.items() if name in old_reply}
    if isinstance(reply, list) and isinstance(old_reply, list) and len(reply) == len(old_reply):
        return list(map(known_part, reply, old_reply))
    return reply


async def test_cache_entries_of_every_lookup_answer_without_the_source(cached_exchanges, ask, simulator):
    simulator.inject("chembl", Fault(count=100, status=500))
    for operation, arguments, old_reply in cached_exchanges:
        reply = await ask(operation, **arguments)
        if operation == "get_activities":
            assert reply.pop("warnings")[0]["code"] == "stale"
        assert facts(known_part(reply, old_reply)) == facts(old_reply), (operation, arguments)
    assert {request.path.rpartition("/")[2] for request in simulator.requests()} == {"activity.json"}


async def test_cached_activities_are_fetched_once_more_for_their_new_fields(release, ask):
    release.call([("get_activities", {"chembl_id": "CHEMBL:941"})])
    first, second = [await ask("get_activities", chembl_id="CHEMBL:941") for _ in range(2)]
    assert {bool(row.get("assay_type")) for row in first["items"]} == {True}
    assert (first["provenance"]["cached"], second["provenance"]["cached"]) == (False, True)


async def test_a_cursor_of_every_paged_operation_gives_the_next_page(release, ask, monkeypatch, tmp_path):
    monkeypatch.setenv("BIORELAY_STORE_URL", f"sqlite:///{tmp_path / 'another.sqlite3'}")
    report = release.call(PAGED_CALLS)
    second_pages = [exchange for exchange in report["exchanges"] if "cursor" in exchange[1]]
    # search_proteins finds one protein at most, so it never gives out a cursor.
    assert {operation for operation, _, _ in second_pages} == set(report["paged_operations"]) - {"search_proteins"}

    for operation, arguments, old_reply in second_pages:
        assert facts(known_part(await ask(operation, **arguments), old_reply)) == facts(old_reply), operation
