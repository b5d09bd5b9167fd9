import asyncio
import json

import pytest

from biorelay_simulator import Fault, generated
from biorelay_workers.sources.entrez.variant_changes import Fit, read_named_change, read_rsid_or_place
from biorelay_workers.sources.entrez.variants import CLINVAR_BUILD, VARIANT
from tests.support.entrez import answer_with, hits
from tests.support.replies import response

V600E, V600G, OTHER_ISOFORM = "ClinVar:13961", "ClinVar:40389", "ClinVar:89000001"
UTR, VUS_HIGH, RISK_ALLELE = "ClinVar:89000002", "ClinVar:89000003", "ClinVar:89000004"


def ids(page):
    return [item["id"] for item in page["items"]]


def codes(reply):
    return [warning["code"] for warning in reply.get("warnings", ())]


def test_recorded_classifications_stay_apart(recording):
    braf = VARIANT.parse(recording("clinvar", "esummary_40389_13961_BRAF_V600.json"), [13961])[13961]
    found = [(each.classification, each.stars) for each in (braf.germline, braf.oncogenicity, braf.clinical_impact)]
    assert found == [("Conflicting classifications of pathogenicity", 1), ("Oncogenic", 1), ("Tier I - Strong", 2)]
    assert (braf.germline.last_evaluated, braf.oncogenicity.conditions[0].id) == ("2026-03-11", "MONDO:0005070")
    assert "not provided" not in [each.name for each in braf.germline.conditions]
    assert {each.assembly: each.start for each in braf.alleles[0].locations}["GRCh37"] == 140453136


def test_a_recorded_haplotype_and_a_missing_date(recording):
    records = VARIANT.parse(recording("clinvar", "esummary_7105_634837_4073507_CFTR.json"), [])
    assert [each.rsid for each in records[634837].alleles] == ["rs113993960", "rs1800112"]
    assert [gene.symbol for gene in records[634837].genes] == ["CFTR", "CFTR-AS1", "CFTR-AS2", "LOC111674472"]
    assert (records[4073507].germline.last_evaluated, records[7105].oncogenicity) == (None, None)
    for text in ("F508del", "ΔF508", "c.1521_1523delCTT"):
        assert [read_named_change(text).fit(records[uid]) for uid in (7105, 634837, 4073507)] == list(Fit), text
    assert CLINVAR_BUILD.parse(recording("clinvar", "einfo.json"), ["current"]) == {"current": "Build260924-0125.1"}


@pytest.mark.parametrize(
    ("text", "assembly", "fit"),
    [
        ("7-117559590-ATCT-A", "GRCh38", Fit.EXACT),
        ("7-117199644-ATCT-A", "GRCh37", Fit.EXACT),
        ("NC_000007.14:g.117559592_117559594del", "GRCh38", Fit.EXACT),
        ("NC_000007.14:117559590:TCTT:T", "GRCh38", Fit.EXACT),
        ("7-117559590-ATC-A", "GRCh38", Fit.NONE),
        ("7-117559590-AGGG-A", "GRCh38", Fit.NONE),
        ("7-117199644-ATCT-A", "GRCh38", Fit.NONE),
    ],
)
def test_a_recorded_deletion_is_known_wherever_along_its_repeat_it_is_written(recording, text, assembly, fit):
    records = VARIANT.parse(recording("clinvar", "esummary_7105_634837_4073507_CFTR.json"), [])
    assert read_rsid_or_place(text, assembly).fit(records[7105]) == fit


def test_a_stop_codon_is_no_wildcard():
    assert read_named_change("R213*").clause == '("p.Arg213Ter" OR "Arg213Ter" OR "R213X")'


def test_a_large_deletion(recording):
    document = recording("clinvar", "esummary_five_BRCA1.json").json()
    row = document["result"]["4795881"]
    row["genes"] = [{"symbol": f"G{n}", "geneid": str(n)} for n in range(3_800)]
    row["variation_set"][0]["variation_loc"][0] |= {"start": "", "stop": "", "inner_start": "5", "outer_stop": "9"}
    record = VARIANT.parse(response(document), [])[4795881]
    place = record.alleles[0].locations[0]
    assert (len(record.genes), record.gene_count) == (100, 3_800)
    assert (place.start, place.end, place.is_approximate) == (5, 9, True)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("v600e", "p.Val600Glu"),
        ("p.(Val600Glu)", "p.Val600Glu"),
        ("R213*", "p.Arg213Ter"),
        ("p.K2039Mfs*13", "p.Lys2039fs"),
        ("T1456=", "p.Thr1456="),
        ("E746_A750del", "p.Glu746_Ala750del"),
        ("c.*97G>A", "c.*97G>A"),
    ],
)
def test_changes_as_clinvar_spells_them(text, name):
    assert read_named_change(text).spellings[0] == name


@pytest.mark.parametrize(
    ("arguments", "expected", "warnings"),
    [
        ({"query": "BRAF V600E"}, [V600E, OTHER_ISOFORM], []),
        ({"query": "p.Val600Glu", "gene": "braf"}, [V600E, OTHER_ISOFORM], []),
        ({"query": "NM_004333.4:c.1799T>A"}, [V600E], []),
        ({"query": "NM_004333.6(BRAF):c.1799T>A (p.Val600Glu)"}, [V600E], []),
        ({"query": "VCV000013961"}, [V600E], []),
        ({"query": "rs113488022"}, [V600E, V600G], ["several_alleles"]),
        ({"query": "rs113488022", "classification": "Pathogenic"}, [V600G], ["several_alleles"]),
        ({"query": "HBB E6V"}, ["ClinVar:15333"], ["loose_match"]),
        ({"gene": "NCBIGene:673", "min_stars": 2}, [V600G], []),
        ({"gene": "BRAF", "classification": "Uncertain significance"}, [OTHER_ISOFORM], []),
        ({"gene": "BRAF", "classification": "conflicting"}, [V600E], []),
        ({"gene": "TP53", "classification": "likely pathogenic"}, ["ClinVar:12374"], []),
        ({"query": "pathogenic", "gene": "TP53"}, ["ClinVar:12374"], []),
        ({"query": "BRAF pathogenic"}, [V600G], []),
        ({"query": "benign variants in TP53"}, ["ClinVar:12351"], []),
        ({"query": "BRAF pathogenic OR VUS"}, [V600G, OTHER_ISOFORM], []),
        ({"query": '"benign familial simulosis"'}, [RISK_ALLELE], []),
        ({"gene": "KMT2A", "classification": "VUS"}, [VUS_HIGH], []),
        ({"gene": "KMT2A", "classification": "uncertain", "min_stars": 2}, [VUS_HIGH], []),
        ({"gene": "KMT2A", "classification": "pathogenic"}, [UTR], []),
        ({"gene": "MLL", "query": "c.*97G>A"}, [UTR], []),
        ({"gene": "HGNC:1097", "query": "V600G"}, [V600G], []),
        ({"query": "KMT2A c.97G>A"}, [VUS_HIGH], []),
        ({"gene": "ATM"}, [], []),
        ({"query": "BRAF NOT V600E"}, [V600G], []),
        ({"query": "BRAF NOT melanoma NOT V600G"}, [OTHER_ISOFORM], []),
        ({"query": "V600E OR V600G", "gene": "BRAF"}, [V600E, V600G, OTHER_ISOFORM], []),
        ({"query": "BRAF V600G OR R175H"}, [V600G], []),
        ({"query": "BRAF V600G OR TP53 R175H"}, [V600G, "ClinVar:12374"], []),
        ({"query": "melanoma xyzzy OR HBB"}, ["ClinVar:15333"], ["unknown_words"]),
        ({"query": "melanoma xyzzy"}, [], ["unknown_words"]),
        ({"query": "7-140453136-A-T", "assembly": "GRCh37"}, [V600E], []),
        ({"query": "7-140453136-A-T"}, [], []),
        ({"query": "7-140753336-A-G"}, [], []),
        ({"query": "chr7:140,753,336"}, [V600E, V600G], []),
        ({"query": "c.9999del", "gene": "BRAF"}, [], []),
        ({"query": 'melanoma" TP53[gene]'}, [], ["unknown_words"]),
    ],
)
async def test_searches(ask, arguments, expected, warnings):
    page = await ask("search_variants", **arguments)
    assert (ids(page), codes(page), page["pagination"]["total_count"]) == (expected, warnings, len(expected))


@pytest.mark.parametrize(
    "query",
    [
        *("BRAF-V600E", "BRAF:V600E", "BRAF_V600E", "BRAF(V600E)", "BRAFV600E", "BRAF:p.V600E", "BRAFc.1799T > A"),
        *("7-140753336-A-T", "chr7:140753336A>T", "NC_000007.14:g.140753336A>T", "BRAF 7:140753336:A:T"),
        "chr7\t140753336\trs113488022\tA\tT\t.\tPASS\tCLNSIG=Pathogenic",
    ],
)
async def test_spellings_as_people_paste_them(ask, query):
    assert ids(await ask("search_variants", query=query))[0] == V600E


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        ({"gene": "NOTAGENE9"}, "ENTITY_NOT_FOUND", "NOTAGENE9"),
        ({"gene": "BRAF OR TP53"}, "ENTITY_NOT_FOUND", "search_genes"),
        ({"gene": "1-Mar"}, "AMBIGUOUS_QUERY", "MTARC1"),
        ({"query": "7-140753336-G-T"}, "UNRESOLVED_ENTITY", "has A at 7:140753336 on GRCh38"),
        ({"query": "hg19 7-140453136-A-T"}, "UNRESOLVED_ENTITY", "assembly=GRCh37"),
        ({"query": "BRAF not V600E"}, "AMBIGUOUS_QUERY", "in capitals"),
        ({"query": "BRAF NOT xyzzy melanoma"}, "AMBIGUOUS_QUERY", "xyzzy"),
        ({"query": "BRAF NOT benign"}, "AMBIGUOUS_QUERY", "`classification`"),
        ({"query": "benign familial simulosis"}, "AMBIGUOUS_QUERY", "in quotes"),
        ({"query": "BRAF:pathogenic"}, "AMBIGUOUS_QUERY", "`classification`"),
        ({"query": "CFTR c.1210-12T[5]"}, "AMBIGUOUS_QUERY", "rs id"),
        ({"query": "BRAF oncogenic"}, "AMBIGUOUS_QUERY", "oncogenic"),
        ({"query": "BRAF benign", "classification": "pathogenic"}, "AMBIGUOUS_QUERY", "different classes"),
    ],
)
async def test_what_would_answer_another_question_is_refused(ask, arguments, code, text):
    error = (await ask("search_variants", **arguments))["error"]
    assert error["code"] == code
    assert text in f"{error['message']} {error['recovery_hint']}"


async def test_a_starred_change_that_the_search_cannot_read_is_found_among_those_of_the_utr(ask, simulator):
    answer_with(simulator, "esearch", hits(not_found=['"c.*97G>A"[variant name]']), count=1)
    assert ids(await ask("search_variants", query="KMT2A c.*97G>A")) == [UTR]


async def test_a_hit_under_a_numbering_that_its_record_lacks_needs_the_transcript(ask, simulator):
    answer_with(simulator, "esearch", hits(13961))
    assert V600E in (await ask("search_variants", query="BRAF c.1919T>A"))["error"]["message"]
    assert ids(await ask("search_variants", query="NM_001374258.1:c.1919T>A")) == [V600E]


@pytest.mark.parametrize("arguments", [{}, {"min_stars": 2}, {"query": "pathogenic"}, {"query": "**"}])
async def test_a_search_without_a_subject_costs_nothing(ask, simulator, arguments):
    assert (await ask("search_variants", **arguments))["error"]["code"] in ("INVALID_ARGUMENT", "AMBIGUOUS_QUERY")
    assert simulator.requests() == []


async def test_the_hits_of_a_dropped_gene_are_not_shown(ask, simulator):
    answer_with(simulator, "esearch", hits(13961, not_found=["BRFA[gene]"]), count=1)
    assert (await ask("search_variants", query="V600E", gene="BRFA"))["error"]["code"] == "ENTITY_NOT_FOUND"


async def test_a_field_that_clinvar_lacks_is_named(ask, simulator):
    result = {"count": "1", "idlist": ["13961"], "errorlist": {"fieldsnotfound": ["chrpos"]}}
    simulator.inject("entrez", Fault(status=200, body=json.dumps({"esearchresult": result}), path="esearch"))
    assert "chrpos" in (await ask("search_variants", query="7:140753336"))["error"]["message"]


async def test_hits_of_a_dropped_filter_are_neither_shown_nor_counted(ask, simulator):
    uids = [generated.ID_BASE + n for n in range(1, 102)]
    answer_with(simulator, "esearch", hits(*uids, not_found=["clinsig_has_conflicts[prop]"]))
    page = await ask("search_variants", query="simulin", classification="conflicting")
    assert (ids(page), page["pagination"]["total_count"]) == ([], None)


async def test_pages_past_the_ranked_hits_lose_nothing(ask):
    pages = [await ask("search_variants", query="simulin", page_size=70)]
    while cursor := pages[-1]["pagination"]["cursor"]:
        pages.append(await ask("search_variants", query="simulin", page_size=70, cursor=cursor))
    found = sorted(each for page in pages for each in ids(page))
    assert found == [f"ClinVar:{generated.ID_BASE + n}" for n in generated.FAMILY]
    assert codes(pages[0]) == ["unranked"]


async def test_the_first_page_tells_of_hits_that_no_page_lists(ask, simulator):
    uids = [generated.ID_BASE + n for n in generated.FAMILY]
    answer_with(simulator, "esearch", hits(*uids, count=14_083))
    page = await ask("search_variants", query="simulin")
    assert page["pagination"]["cursor"]
    assert "unlisted" in [warning.get("reason") for warning in page["warnings"]]


async def test_a_variant_leads_to_its_gene_and_its_effect(ask):
    variant = await ask("get_variant", clinvar_id="VCV000013961")
    assert "no medical advice" in variant["disclaimer"]
    assert variant["provenance"]["source_version"].startswith("Build")
    assert (await ask("get_gene", entrez_id=variant["genes"][0]["id"], slim=True))["symbol"] == "BRAF"
    (effect,) = (await ask("predict_variant_effects", variants=[variant["name"]]))["items"]
    assert effect["alleles"][0]["rsid"] == variant["alleles"][0]["rsid"]


async def test_calls_share_requests_and_an_unknown_id_fails_alone(ask, simulator):
    numbers = [1, 2**40, *(generated.ID_BASE + n for n in range(1, 151))]
    replies = await asyncio.gather(*(ask("get_variant", clinvar_id=f"ClinVar:{n}") for n in numbers))
    assert [each["error"]["code"] for each in replies[:2]] == ["ENTITY_NOT_FOUND"] * 2
    assert [each["id"] for each in replies[2:]] == [f"ClinVar:{n}" for n in numbers[2:]]
    assert len(simulator.requests("entrez")) <= 10


async def test_a_reply_over_10_mb_is_halved(ask, simulator):
    body = '{"eutilsresult": {"ERROR": "Input XML size is 10845566 bytes, and cannot be transformed to JSON."}}'
    simulator.inject("entrez", Fault(status=200, body=body, path="esummary"))
    assert len(ids(await ask("search_variants", gene="BRAF"))) == 3
    assert sum("esummary" in request.path for request in simulator.requests()) > 2
