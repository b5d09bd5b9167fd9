from biorelay_contracts.protocol import CallOptions
from biorelay_simulator import Fault


async def test_a_release_number_that_hangs_does_not_take_the_answer_with_it(ask, simulator, monkeypatch):
    monkeypatch.setattr("biorelay_workers.runtime.jobs.OPTIONAL_LOOKUP_TIMEOUT", 0.05)
    simulator.inject("chembl", Fault(mode="hang", path="status"))
    drug = await ask("get_drug", CallOptions(timeout=3_000), chembl_id="CHEMBL:941")
    assert drug["mechanisms"]
    assert "release" in drug["warnings"][0]["message"]
