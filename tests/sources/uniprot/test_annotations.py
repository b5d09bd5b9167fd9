import json

import pytest

from biorelay_contracts.requests import MAX_REPLY_BYTES
from biorelay_simulator import Fault
from biorelay_simulator.sources import uniprot as simulated
from biorelay_workers.sources.uniprot.annotations import read_annotations

EGFR, TP53 = "UniProtKB:P00533", "UniProtKB:P04637"


def annotations_of(entry):
    return read_annotations(entry).model_dump(exclude_none=True)


def test_the_recorded_annotations_of_egfr(recording):
    found = annotations_of(recording("uniprot", "entry_P00533_EGFR.json.gz").json())
    assert [len(found[name]) for name in ("go_terms", "pathways", "diseases", "variants")] == [95, 36, 2, 40]
    assert found["go_terms"][0] == {"id": "GO:0009925", "name": "basal plasma membrane", "aspect": "cellular_component"}
    assert found["pathways"][0] == {"id": "Reactome:R-HSA-1227986", "name": "Signaling by ERBB2"}
    assert (found["diseases"][0]["name"], found["diseases"][0]["omim"]) == ("Lung cancer", "211980")
    assert (found["locations"][0], found["locations"][-1]) == ("Cell membrane", "Isoform 2: Secreted")
    variants = {variant.pop("change"): variant for variant in found["variants"]}
    note = "found in a lung cancer sample; increased kinase activity"
    assert variants["T790M"] == {"position": 790, "rsid": "rs121434569", "note": note}
    assert variants["R98Q"] == {"position": 98, "rsid": "rs17289589"}
    assert {"30_297del", "746del", "E746_S752delinsD"} < variants.keys()


def test_a_recorded_unreviewed_entry_has_no_variants(recording):
    assert "variants" not in annotations_of(recording("uniprot", "entry_Q2L8D9_trembl.json").json())


def test_rare_forms_of_variants_and_diseases():
    feature = {
        "type": "Natural variant",
        "location": {"start": {"value": 7}, "end": {"value": 7}, "sequence": "P12345-2"},
        "description": "in dbSNP:rs1 and dbSNP:rs2",
        "featureCrossReferences": [{"database": "dbSNP", "id": "rs1"}, {"database": "dbSNP", "id": "rs2"}],
        "alternativeSequence": {"originalSequence": "A", "alternativeSequences": ["G", "AW"]},
    }
    comment = {"commentType": "DISEASE", "note": {"texts": [{"value": "Amplified in tumours"}]}}
    found = annotations_of({"features": [feature], "comments": [comment]})
    shared = {"position": 7, "isoform": "P12345-2", "rsid": "rs1", "note": "in dbSNP:rs1 and dbSNP:rs2"}
    assert found["variants"] == [{"change": "A7G", **shared}, {"change": "A7delinsAW", **shared}]
    assert found["diseases"] == [{"note": "Amplified in tumours"}]


async def test_annotations_come_on_request_and_leave_the_cached_entry_in_use(ask, simulator):
    plain = await ask("get_protein", uniprot_id=EGFR)
    whole = await ask("get_protein", uniprot_id=EGFR, include_annotations=True)
    assert whole.keys() - plain.keys() == {"go_terms", "pathways", "diseases", "locations", "variants", "variant_count"}
    assert (whole["variants"][0]["change"], whole["provenance"]["cached"]) == ("T790M", False)
    assert len(simulator.requests("uniprot")) == 2


async def test_an_isoform_has_its_entry_s_annotations_and_says_so(ask):
    reply = await ask("get_protein", uniprot_id=f"{EGFR}-2", include_annotations=True)
    assert reply["variant_count"] == 2
    assert any("positions of variants" in warning["message"] for warning in reply["warnings"])


async def test_a_failure_does_not_read_as_having_no_variants(ask, simulator):
    await ask("get_protein", uniprot_id=EGFR)
    simulator.inject("uniprot", Fault(status=500, count=100))
    reply = await ask("get_protein", uniprot_id=EGFR, include_annotations=True)
    assert (reply["gene_symbol"], "variant_count" in reply) == ("EGFR", False)
    assert [warning["code"] for warning in reply["warnings"]] == ["incomplete"]


@pytest.mark.parametrize(("arguments", "listed"), [({}, 200), ({"max_variants": 0}, 0), ({"max_variants": 2000}, 1176)])
async def test_many_variants_are_cut_with_a_warning(ask, arguments, listed):
    reply = await ask("get_protein", uniprot_id=TP53, include_annotations=True, **arguments)
    assert (len(reply.get("variants", ())), reply["variant_count"]) == (listed, 1176)
    assert ("warnings" in reply) == (listed < 1176)


async def test_the_largest_entry_still_fits_a_reply(ask, monkeypatch):
    variants = [("A", position, "G", "", "long " * 200) for position in range(1, 1501)]
    monkeypatch.setitem(simulated._ANNOTATIONS, "P04637", simulated._Annotations(variants=variants))
    reply = await ask("get_protein", uniprot_id=TP53, include_annotations=True, max_variants=20_000)
    assert "No more fit" in reply.pop("warnings")[0]["message"]
    assert 0.99 < len(json.dumps(reply, separators=(",", ":"))) / MAX_REPLY_BYTES < 1.001
