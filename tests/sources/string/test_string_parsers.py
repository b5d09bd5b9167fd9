import csv
import io

import pytest

from biorelay_contracts.errors import AmbiguousQueryError, InvalidArgumentError
from biorelay_workers.kit import InputRejected, SourceFailure
from biorelay_workers.sources.string import api, enrichment, networks, partners, proteins, upstream
from biorelay_workers.sources.string.partners import PartnerQuery
from biorelay_workers.sources.string.proteins import Name
from tests.support.replies import response
from tests.support.string_rows import edge_row

NOTHING_FOUND = response([{"Error": "not found", "ErrorMessage": "Sorry."}], 404)


def as_json(tsv):
    """Some replies were recorded as TSV, whose columns are the JSON's keys. TSV joins a list with commas."""
    rows = list(csv.DictReader(io.StringIO(tsv.stream().read().decode()), delimiter="\t"))
    return response([row | {name: row[name].split(",") for name in row.keys() & {"preferredNames"}} for row in rows])


def mapped(texts, *rows):
    names = [Name(1, text) for text in texts]
    reply = response([{"stringId": f"1.{row['preferredName']}", **row} for row in rows])
    return [protein and protein.name for protein in proteins.parse_mapping(reply, names).values()]


def test_real_mapping_goes_by_echo_whatever_the_order(recording):
    names = [Name(9606, text) for text in ["NOTAGENE", "CHEK2", "CDKN1A", "ATM", "MDM2", "TP53"]]
    parsed = proteins.parse_mapping(recording("string", "get_string_ids_six_names_one_unknown_v12.5.json"), names)
    assert [protein and protein.name for protein in parsed.values()] == [None, *(n.text for n in names[1:])]


def test_a_real_mapping_of_hundreds(recording):
    reply = recording("string", "get_string_ids_mouse_715_accessions.json")
    rows = {row["queryIndex"]: row for row in reply.json()}
    names = [Name(10090, rows[n]["queryItem"] if n in rows else f"gone{n}") for n in range(715)]
    found = [protein and protein.id for protein in proteins.parse_mapping(reply, names).values()]
    assert found == [rows[n]["stringId"] if n in rows else None for n in range(715)]


def test_mapping_copes_with_a_changed_or_absent_echo():
    altered = {"queryIndex": 0, "queryItem": "NF KB", "preferredName": "A"}
    assert mapped(["NF-kB", "x", "y"], altered, {"queryIndex": 2, "preferredName": "B"}) == ["A", None, "B"]


def test_mapping_keeps_apart_what_only_case_tells_apart():
    rows = [{"queryIndex": n, "queryItem": text, "preferredName": text} for n, text in enumerate(["dl", "Dl"])]
    assert mapped(["dl", "Dl"], *rows) == ["dl", "Dl"]


def test_real_ties_keep_their_order(recording):
    reply, query = recording("string", "interaction_partners_TP53_top10_v12.5.json"), "9606.ENSP00000269305"
    [found] = partners.parse_partners(reply, [PartnerQuery(query, 400)]).values()
    assert found.name == "TP53"
    assert [partner.id for partner in found.partners] == [row["stringId_B"] for row in reply.json()]


def test_real_scores(recording):
    reply = recording("string", "interaction_partners_katG_mtuberculosis.json")
    [found] = partners.parse_partners(reply, [PartnerQuery("83332.Rv1908c", 400)]).values()
    assert found.partners[0] == ("83332.Rv1909c", "furA", [0.979, 0.829, 0, 0, 0.085, 0, 0, 0.878])


def test_ids_of_another_form_do_not_read_as_no_partners(recording):
    reply = as_json(recording("string", "interaction_partners_five_queries_2018_old_ids.tsv"))
    with pytest.raises(ValueError, match="not a STRING id"):
        partners.parse_partners(reply, [PartnerQuery("220668.lp_0001", 400)])


def test_a_damaged_row_fails_only_its_protein():
    reply = response([edge_row("A", "X", 978), edge_row("B", "X", 0.9)])
    damaged, sound = partners.parse_partners(reply, [PartnerQuery("9606.A", 0), PartnerQuery("9606.B", 0)]).values()
    assert isinstance(damaged, SourceFailure)
    assert sound.partners[0].name == "X"


def test_a_404_for_many_proteins_is_split():
    with pytest.raises(InputRejected):
        partners.parse_partners(NOTHING_FOUND, [PartnerQuery("9606.A", 0), PartnerQuery("9606.B", 0)])


def test_a_real_network(recording):
    query = networks.NetworkQuery((), 400, 0, "functional", None, 0)
    part = networks.parse_network(recording("string", "network_HBB_HBA1_HBA2_v12.5.json"), [query])[query]
    found = [(part.proteins[a].name, part.proteins[b].name, scores[0]) for a, b, scores in part.edges]
    assert found == [("HBA2", "HBB", 0.999), ("HBA2", "HBA1", 0.998), ("HBA1", "HBB", 0.998)]


def test_real_terms_come_by_rising_fdr(recording):
    query = enrichment.EnrichmentQuery((), (), None)
    terms = enrichment.parse_enrichment(as_json(recording("string", "enrichment_ZAP70.tsv")), [query])[query]
    assert [term.fdr for term in terms] == sorted(term.fdr for term in terms)
    [receptor] = (term for term in terms if term.term == "GOCC:0042101")
    assert (receptor.genes, receptor.background_count) == (["ZAP70", "CD3D", "CD3E", "CD247"], 15)


def test_a_real_version(recording):
    assert api.parse_version(recording("string", "version_12.0.json"), ["current"]) == {"current": "12.0"}


def test_real_errors(recording):
    nothing = recording("string", "error_404_nothing_found.json")
    upstream.check(nothing)
    assert api.rows_of(nothing) == []
    with pytest.raises(AmbiguousQueryError, match=r"named '4'\. Note"):
        upstream.check(recording("string", "error_400_unknown_organism.json"))


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (response("<html>Not here</html>", 404), SourceFailure),
        (response([], 404), SourceFailure),
        (response("Proxy trouble", 400), SourceFailure),
        (response([{"Error": "database down"}]), SourceFailure),
        (response([{"Error": "bad input"}], 400), InputRejected),
        (response([{"error": "background_error", "message": "No."}]), InvalidArgumentError),
    ],
)
def test_failures_do_not_pass_for_answers(reply, failure):
    with pytest.raises(failure):
        upstream.check(reply)
