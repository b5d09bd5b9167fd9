import json

import anyio
import graphql
import pytest

from biorelay_contracts.errors import UpstreamError
from biorelay_simulator import Fault, generated
from biorelay_simulator.sources.opentargets import FAILING_DISEASE, GENERATED_DISEASE
from biorelay_workers.kit import SourceFailure
from biorelay_workers.sources.opentargets import associations, candidates, diseases, genes, upstream
from biorelay_workers.sources.opentargets.associations import Question
from biorelay_workers.sources.opentargets.service import SERVICE
from tests.support.pages import all_items, warning_codes
from tests.support.replies import response

MELANOMA, BRAF = "MONDO:0005105", "ENSEMBL:ENSG00000157764"
LUNG_CANCER = "MONDO:0008903"
META = {"dataVersion": {"year": "26", "month": "09"}}
KEYS = {
    diseases.SEARCH: diseases.Search('a "b" } {', 0),
    diseases.DISEASES: MELANOMA,
    genes.TARGETS: BRAF,
    genes.BY_HGNC_ID: "HGNC:1097",
    associations.OF_DISEASE: Question(MELANOMA, "", 1),
    associations.OF_GENE: Question("", BRAF, 0),
    associations.OF_PAIR: Question(MELANOMA, BRAF, 0),
    candidates.FOR_DISEASE: MELANOMA,
    candidates.SUBTYPES: MELANOMA,
    candidates.FOR_SUBTYPE: "MONDO_0005012",
    candidates.ON_GENE: BRAF,
}


def parse(lookup, node, key=None):
    key = key or KEYS[lookup]
    return lookup.parse(response({"data": {"meta": META, "k0": node}}), [key])[key]


@pytest.fixture(scope="module")
def recorded(recording):
    """The value of a recorded reply's root field."""
    return lambda file, field: recording("opentargets", file).json()["data"][field]


@pytest.fixture(scope="module")
def schema(recording):
    return graphql.build_schema(recording("opentargets", "schema_26.03.graphql").stream().read().decode())


# Queries and recorded replies


@pytest.mark.parametrize("lookup", SERVICE.lookups, ids=lambda lookup: lookup.name)
def test_a_query_is_valid_in_the_recorded_schema(schema, lookup):
    sent = json.loads(lookup.request([KEYS[lookup]] * 12).body)
    document = graphql.parse(sent["query"])
    assert graphql.validate(schema, document) == []
    declared = {each.variable.name.value for each in document.definitions[0].variable_definitions}
    assert declared == sent["variables"].keys()


def test_text_travels_only_in_variables():
    odd, plain = (json.loads(diseases.SEARCH.request([diseases.Search(text, 0)]).body) for text in ('"} $x \\1', "a"))
    assert odd["query"] == plain["query"]
    assert odd["variables"]["text0"] == '"} $x \\1'


def test_recorded_targets_of_a_disease(recorded):
    found = parse(associations.OF_DISEASE, recorded("disease_targets_type2_diabetes_page1.json", "disease"))
    assert (found.total, [row.symbol for row in found.rows]) == (10_206, ["KCNJ11", "ABCC8", "GCK"])
    assert (found.rows[0].association_score, found.rows[0].evidence["clinical"]) == (0.8772, 0.9985)


def test_recorded_diseases_of_a_gene(recorded):
    target = recorded("target_diseases_CFTR_page1.json", "target") | {"approvedSymbol": "CFTR"}
    first, second, *_ = parse(associations.OF_GENE, target).rows
    assert (first.disease_id, first.gene_id) == ("MONDO:0009061", "ENSEMBL:ENSG00000001626")
    assert "clinical" not in second.evidence


def test_recorded_candidates(recorded):
    found = parse(candidates.ON_GENE, recorded("target_drugs_KRAS.json", "target"))
    assert [drug.name for drug in found.rows] == ["ADAGRASIB", "SOTORASIB", "SALIRASIB"]
    assert (found.rows[1].id, len(found.rows[1].diseases), found.is_whole) == ("CHEMBL:4535757", 17, True)


def test_recorded_tractability_keeps_true_buckets(recorded):
    buckets = parse(genes.TARGETS, recorded("target_tractability_EGFR.json", "target")).tractability
    assert (set(buckets), buckets["OC"]) == ({"SM", "AB", "PR", "OC"}, ["Advanced Clinical"])


def test_recorded_mappings_and_misses(recorded):
    assert parse(genes.BY_HGNC_ID, recorded("mapids_HGNC_1097_BRAF.json", "mapIds")) == [BRAF]
    assert parse(genes.BY_HGNC_ID, recorded("mapids_no_hit.json", "mapIds")) is None
    assert parse(diseases.DISEASES, recorded("disease_unknown_null.json", "disease")) is None


def test_recorded_search_is_trusted_only_if_it_holds_only_diseases(recorded):
    search = recorded("search_EGFR_target_and_diseases.json", "search")
    assert isinstance(parse(diseases.SEARCH, search), SourceFailure)
    first, _ = parse(diseases.SEARCH, search | {"hits": search["hits"][1:]}).rows
    assert (first.id, first.therapeutic_areas[0]) == ("EFO:0022194", "cancer or benign tumor")


def test_recorded_refusal_shows_the_message(recording):
    with pytest.raises(UpstreamError, match="expected value of type"):
        upstream.check(recording("opentargets", "error_400_bad_variable.json"))


def test_fewer_candidates_than_counted_are_not_whole():
    assert not parse(candidates.FOR_DISEASE, {"drugAndClinicalCandidates": {"count": 11, "rows": []}}).is_whole


# Through the simulator


async def test_an_exact_name_comes_first_and_genes_are_no_diseases(ask):
    page = await ask("search_diseases", query="Melanoma")
    assert [(item["name"], item["score"]) for item in page["items"]] == [("melanoma", 1), ("cutaneous melanoma", 0.95)]
    assert page["provenance"]["source_version"] == "26.09"
    assert (await ask("search_diseases", query="BRAF"))["items"] == []


async def test_a_search_names_an_id(ask):
    assert [item["name"] for item in (await ask("search_diseases", query=MELANOMA))["items"]] == ["melanoma"]


async def test_a_pair_has_the_score_of_the_diseases_list(ask):
    def pair(page):
        (row,) = (item for item in page["items"] if (item["disease_id"], item["gene_id"]) == (MELANOMA, BRAF))
        return page["includes_subtypes"], "genetic_association" in row["evidence"], row["association_score"]

    from_disease = pair(await ask("get_associations", disease_id=MELANOMA))
    from_gene = pair(await ask("get_associations", gene_id=BRAF))
    assert pair(await ask("get_associations", disease_id=MELANOMA, gene_id=BRAF)) == from_disease
    assert (from_disease[:2], from_gene[:2]) == ((True, True), (False, False))


@pytest.mark.parametrize("gene_id", [BRAF, "ENSG00000157764.15", "HGNC:1097", "NCBIGene:673"])
async def test_a_gene_of_any_kind(ask, gene_id):
    page = await ask("get_associations", gene_id=gene_id)
    assert (page["items"][0]["symbol"], page["tractability"]) == ("BRAF", {"SM": ["Approved Drug"]})


@pytest.mark.parametrize("operation", ["get_associations", "get_drug_candidates"])
@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"disease_id": "EFO:0000756"}, "MONDO"),
        ({"gene_id": "HGNC:7"}, "search_genes"),
        ({"gene_id": "NCBIGene:22059"}, "map_orthologs"),
        ({"gene_id": "NCBIGene:8138"}, "NCBIGene:5699"),
    ],
)
async def test_what_is_unknown_is_not_an_empty_page(ask, operation, arguments, hint):
    error = (await ask(operation, **arguments))["error"]
    assert (error["code"], error["invalid_input"]) == ("ENTITY_NOT_FOUND", *arguments.values())
    assert hint in error["recovery_hint"]


async def test_a_pair_without_evidence_is_told_from_an_unknown_gene(ask):
    assert (await ask("get_associations", disease_id="MONDO:0005148", gene_id=BRAF))["items"] == []
    unknown = await ask("get_associations", disease_id=MELANOMA, gene_id="ENSG00000999999")
    assert unknown["error"]["code"] == "ENTITY_NOT_FOUND"


async def test_a_failed_mapping_is_not_an_unknown_gene(ask, simulator):
    for source in ("entrez", "uniprot", "hgnc"):
        simulator.inject(source, Fault(status=500, count=999))
    assert (await ask("get_drug_candidates", gene_id="NCBIGene:673"))["error"]["code"] == "UPSTREAM_ERROR"


async def test_pages_of_any_size_lose_nothing(ask):
    items = await all_items(ask, "get_associations", [7, 100, 33], disease_id=GENERATED_DISEASE)
    assert [item["symbol"] for item in items] == [generated.symbol(n) for n in generated.FAMILY]


async def test_candidates_come_furthest_first(ask):
    items = await all_items(ask, "get_drug_candidates", [100], disease_id=GENERATED_DISEASE)
    stages = ["APPROVAL", "PHASE_3", "PHASE_2", "PHASE_1", "UNKNOWN"]
    assert [item["stage"] for item in items] == [stage for stage in stages for _ in range(50)]
    (drug,) = (await ask("get_drug_candidates", gene_id=BRAF))["items"]
    assert drug["diseases"] == ["melanoma", "colorectal cancer"]
    assert (await ask("get_drug", chembl_id=drug["id"]))["name"] == drug["name"]


async def test_a_gene_has_its_measured_traits(ask):
    page = await ask("get_associations", gene_id="NCBIGene:4719")
    assert [item["disease_name"] for item in page["items"]] == ["type 2 diabetes mellitus", "HbA1c measurement"]
    assert page["pagination"]["total_count"] == 2


async def test_a_disease_has_the_candidates_of_its_subtypes(ask):
    page = await ask("get_drug_candidates", disease_id=LUNG_CANCER)
    (drug,) = page["items"]
    assert (drug["name"], drug["stage"]) == ("SOTORASIB", "APPROVAL")
    assert drug["subtypes"] == ["non-small cell lung carcinoma"]
    assert page["includes_subtypes"] is True

    own = await ask("get_drug_candidates", disease_id=LUNG_CANCER, include_subtypes=False)
    assert own["items"] == []
    assert own["includes_subtypes"] is False


@pytest.mark.parametrize(
    ("stages", "stage", "subtypes"),
    [
        (("PHASE_2", "APPROVAL", "APPROVAL"), "APPROVAL", ["a", "b"]),
        (("PHASE_2", "PHASE_1", "PHASE_3"), "PHASE_3", ["b"]),
        (("APPROVAL", "APPROVAL", "PHASE_1"), "APPROVAL", None),
    ],
)
async def test_a_drug_is_listed_once_with_the_subtypes_of_its_furthest_stage(ask, simulator, stages, stage, subtypes):
    def disease(name, stage):
        drug = {"id": "CHEMBL1", "name": "X", "drugType": "Antibody", "mechanismsOfAction": None}
        rows = [{"maxClinicalStage": stage, "drug": drug}]
        return {"name": name, "drugAndClinicalCandidates": {"count": 1, "rows": rows}}

    own, first, second = map(disease, ("own", "a", "b"), stages)
    for data in ({"k0": own}, {"k0": {"descendants": ["MONDO_1", "MONDO_2"]}}, {"k0": first, "k1": second}):
        simulator.inject("opentargets", Fault(status=200, body=json.dumps({"data": {"meta": META} | data})))
    (drug,) = (await ask("get_drug_candidates", disease_id=MELANOMA))["items"]
    assert (drug["stage"], drug.get("subtypes")) == (stage, subtypes)


async def test_a_disease_with_too_many_subtypes_is_refused(ask, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_SUBTYPES", 0)
    error = (await ask("get_drug_candidates", disease_id=LUNG_CANCER))["error"]
    assert error["reason"] == "too_many"
    assert "include_subtypes=false" in error["recovery_hint"]


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize("data", [{}, {"data": None}])
async def test_a_rejected_query_is_drift_and_is_not_retried(ask, simulator, status, data):
    body = json.dumps(data | {"errors": [{"message": 'Unknown field "datatypeScores"'}]})
    simulator.inject("opentargets", Fault(status=status, body=body, count=99))
    error = (await ask("get_associations", disease_id=MELANOMA))["error"]
    assert (error["reason"], error["retryable"]) == ("unexpected_status", False)
    assert "datatypeScores" in error["message"]
    assert len(simulator.requests()) == 1


async def test_a_query_that_failed_while_it_ran_is_retried(ask, simulator):
    error = {"message": "Internal server error", "path": ["k0"]}
    simulator.inject("opentargets", Fault(status=200, body=json.dumps({"data": None, "errors": [error]})))
    assert (await ask("get_associations", disease_id=MELANOMA))["items"]


async def test_calls_share_a_query_and_an_error_inside_it_fails_one(ask, simulator):
    replies = {}

    async def call(curie):
        replies[curie] = await ask("get_drug_candidates", disease_id=curie)

    async with anyio.create_task_group() as tasks:
        for curie in (MELANOMA, FAILING_DISEASE, "MONDO:0005575"):
            tasks.start_soon(call, curie)
    assert replies.pop(FAILING_DISEASE)["error"]["code"] == "UPSTREAM_ERROR"
    assert [bool(reply["items"]) and not warning_codes(reply) for reply in replies.values()] == [True, True]

    simulator.reset()
    async with anyio.create_task_group() as tasks:
        for n in range(1, 21):
            tasks.start_soon(lambda n=n: ask("get_drug_candidates", gene_id=generated.ensembl_id(n)))
    assert 2 <= len(simulator.requests()) <= 5


async def test_an_error_without_a_path_is_never_cached_as_a_miss(ask, simulator):
    body = json.dumps({"data": {"meta": META, "k0": None}, "errors": [{"message": "Internal server error"}]})
    simulator.inject("opentargets", Fault(status=200, body=body, count=99))
    assert "Internal server error" in (await ask("get_associations", disease_id=MELANOMA))["error"]["message"]
    simulator.reset()
    assert (await ask("get_associations", disease_id=MELANOMA))["items"]
