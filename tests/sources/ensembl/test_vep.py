import json

import pytest

from biorelay_contracts.errors import UnresolvedEntityError
from biorelay_simulator import Fault, generated
from biorelay_workers.sources.ensembl.vep import EFFECTS, Variant, read_variant
from tests.support.replies import response

V600E = "NM_004333.6:c.1799T>A"


def alleles_of(reply, name, assembly="GRCh38"):
    return EFFECTS.parse(reply, [Variant(name, assembly)])[Variant(name, assembly)]


def result(alleles, *rows, name="rs1", **fields):
    place = {"assembly_name": "GRCh38", "seq_region_name": "1", "start": 10, "end": 10, "strand": 1}
    return place | {"input": name, "allele_string": alleles, "transcript_consequences": list(rows)} | fields


def row(allele, transcript="ENST1", impact="MODIFIER", **fields):
    return {
        "variant_allele": allele,
        "transcript_id": transcript,
        "consequence_terms": ["x"],
        "impact": impact,
    } | fields


async def predict(ask, *variants, **options):
    return (await ask("predict_variant_effects", variants=list(variants), **options))["items"]


def test_a_recorded_input_on_the_reverse_strand(recording):
    (allele,) = alleles_of(recording("ensembl", "vep_hgvs_HBB_minus_strand.json"), "ENST00000335295.4:c.20A>T")
    assert (allele.ref, allele.alt, allele.rsid, allele.frequencies.gnomad_exomes) == ("T", "A", "rs334", 0.001601)
    first = allele.consequences[0]
    assert (len(allele.consequences), first.mane, first.sift_score) == (22, "NM_000518.5", 0)


def test_recorded_refseq_and_grch37_results(recording):
    (allele,) = alleles_of(recording("ensembl", "vep_hgvs_GRIN2B_refseq.json"), "NC_000012.12:g.13564483G>A")
    assert (allele.consequences[0].gene_id, allele.consequences[0].transcript_id) == ("NCBIGene:2904", "NM_000834.5")
    reply = recording("ensembl", "vep_grch37_region_BRAF_V600E.json")
    (allele,) = alleles_of(reply, "7 140453136 140453136 A/T 1", "GRCh37")
    assert (allele.start, allele.consequences[0].hgvs_p) == (140453136, "ENSP00000288602.6:p.Val600Glu")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (" RS334 ", "rs334"),
        ("NM_004333.6(BRAF):c.1799T>A (p.Val600Glu)", V600E),
        ("NG_007873.3(NM_004333.6):c.1799T>A", V600E),
        ("ENSEMBL:ENST00000646891:c.1799T>A", "ENST00000646891:c.1799T>A"),
        ("chrM:g.3243A>G", "MT:g.3243A>G"),
        ("NC_000007.14:g.140753336A>T", "NC_000007.14:g.140753336A>T"),
        ("NM_000518.5:c.\u221278A>G", "NM_000518.5:c.-78A>G"),
    ],
)
def test_spellings(text, name):
    assert read_variant(text, "GRCh38").name == name


@pytest.mark.parametrize("text", ["", "BRAF V600E", "334", "rs334,rs1", "NC_000007.13:g.140453136del"])
def test_what_vep_is_not_asked(text):
    with pytest.raises(UnresolvedEntityError):
        read_variant(text, "GRCh38")


def test_several_bases_are_reversed_as_well_as_complemented():
    name = "NM_1.1:c.1_2delinsCCG"
    (allele,) = alleles_of(response([result("AG/CCG", row("CCG"), name=name, strand=-1)]), name)
    assert (allele.ref, allele.alt) == ("CT", "CGG")


def test_rows_with_trimmed_alleles_stay_with_their_own():
    alleles = alleles_of(response([result("T/TT/TTT", row("TT", "ENST2"), row("T", "ENST1"))]), "rs1")
    found = [(each.alt, each.consequences[0].transcript_id) for each in alleles]
    assert found == [("TT", "ENSEMBL:ENST1"), ("TTT", "ENSEMBL:ENST2")]


def test_the_rs_id_of_other_alleles_is_not_borrowed():
    name, known = "1:g.10A>T", [{"id": "rs5", "allele_string": "A/G", "frequencies": {"G": {"af": 0.1}}}]
    (allele,) = alleles_of(response([result("A/T", row("T"), name=name, colocated_variants=known)]), name)
    assert (allele.rsid, allele.frequencies) == (None, None)


async def test_each_input_gets_its_own_status(ask):
    items = await predict(
        ask, "NM_004333.6:c.1799G>A", V600E, "rs99999999999", "rs334", "V600E", "NM_1.1:c.1A>T", V600E
    )
    assert [item["status"] for item in items] == ["invalid", "ok", "not_found", "ok", "invalid", "invalid", "ok"]
    assert "reference base" in items[0]["note"]
    (allele,) = items[1]["alleles"]
    assert (allele["ref"], allele["alt"], allele["frequencies"]) == ("A", "T", {"gnomad_exomes": 1.4e-6})
    assert [each["mane"] for each in allele["consequences"]] == ["NM_004333.6"]


async def test_an_rs_id_gives_each_allele_its_own_effect(ask):
    (item,) = await predict(ask, "rs113488022", assembly="GRCh37")
    found = [(each["start"], each["alt"], each["consequences"][0]["hgvs_p"][-3:]) for each in item["alleles"]]
    assert (item["status"], found) == ("ok", [(140453136, "T", "Glu"), (140453136, "C", "Gly")])
    assert ["frequencies" in each for each in item["alleles"]] == [True, False]
    assert (await predict(ask, "rs113488022"))[0]["alleles"][0]["start"] == 140753336


async def test_all_transcripts_cost_no_further_request(ask, simulator):
    names = [f"rs{generated.ID_BASE + n}" for n in range(1, 101)]
    assert {len(item["alleles"][0]["consequences"]) for item in await predict(ask, *names)} == {1}
    assert {len(item["alleles"][0]["consequences"]) for item in await predict(ask, *names, all_transcripts=True)} == {3}
    assert sum("vep" in request.path for request in simulator.requests("ensembl")) == 2


async def test_a_neighbour_never_hides_the_gene_that_holds_the_variant(ask, simulator):
    rows = row("T", "ENST1", mane_select="NM_1", distance=9), row("T", "ENST2", canonical=1), row("T", "ENST3", "HIGH")
    results = [result("A/T", *rows), result("A/T", *rows, seq_region_name="HSCHR1_1_CTG3")]
    simulator.inject("ensembl", Fault(status=200, body=json.dumps(results), path="vep"))
    (item,) = await predict(ask, "rs1")
    (allele,) = item["alleles"]
    assert [each["transcript_id"] for each in allele["consequences"]] == ["ENSEMBL:ENST2"]
    assert "all_transcripts" in item["note"]


async def test_a_fault_inside_a_complaint_is_an_error(ask, simulator):
    body = json.dumps({"error": f"Unable to parse HGVS notation '{V600E}': DBD::mysql::st execute failed"})
    simulator.inject("ensembl", Fault(count=99, status=400, body=body, path="vep"))
    assert (await predict(ask, V600E))[0]["status"] == "error"


async def test_many_bad_inputs_cost_few_requests(ask, simulator):
    items = await predict(ask, "rs334", *(f"rs{n}" for n in range(1, 41)), *(f"NM_1.1:c.{n}A>T" for n in range(1, 41)))
    assert [item["status"] for item in items] == ["ok", *["not_found"] * 40, *["invalid"] * 40]
    assert sum("vep" in request.path for request in simulator.requests("ensembl")) == 12


async def test_good_inputs_that_vep_dropped_are_asked_again_together(ask, simulator):
    simulator.inject("ensembl", Fault(status=200, body="[]", path="vep"))
    items = await predict(ask, *(f"rs{generated.ID_BASE + n}" for n in range(1, 41)))
    assert {item["status"] for item in items} == {"ok"}
    assert sum("vep" in request.path for request in simulator.requests("ensembl")) == 3


async def test_an_outage_that_drops_everything_is_not_probed_input_by_input(ask, simulator):
    simulator.inject("ensembl", Fault(count=999, status=200, body="[]", path="vep"))
    assert {item["status"] for item in await predict(ask, *(f"rs{n}" for n in range(1, 41)))} == {"error"}
    assert sum("vep" in request.path for request in simulator.requests("ensembl")) <= 8
