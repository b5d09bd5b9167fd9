import pytest

from biorelay_contracts.sources import upstream_sources
from biorelay_simulator import Fault

CALLS = {
    "match_genes": {"symbols": ["KRAS"]},
    "match_compounds": {"values": ["aspirin"]},
    "match_uniprot": {"values": ["KRAS"]},
    "match_proteins": {"symbols": ["KRAS"]},
    "match_hgnc": {"ids": ["HGNC:11998"]},
    "match_chembl": {"values": ["CHEMBL:25"]},
    "map_identifiers": {"ids": ["NCBIGene:7157"], "to": "uniprot"},
}


@pytest.mark.parametrize("operation", CALLS)
@pytest.mark.parametrize(("status", "code"), [(500, "UPSTREAM_ERROR"), (429, "RATE_LIMITED")])
async def test_a_failed_item_tells_a_busy_source_from_a_failing_one(ask, simulator, operation, status, code):
    for source in upstream_sources():
        simulator.inject(source.name, Fault(status=status, count=100))
    reply = await ask(operation, **CALLS[operation])
    assert [(item["status"], item["error_code"]) for item in reply["items"]] == [("error", code)]
