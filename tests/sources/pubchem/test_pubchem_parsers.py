import pytest

from biorelay_contracts.errors import UnresolvedEntityError
from biorelay_workers.kit import InputRejected, SourceBusy, SourceFailure, parse_png
from biorelay_workers.sources.pubchem import compounds, search, upstream
from biorelay_workers.sources.pubchem.hazards import parse_hazards, read_statement
from biorelay_workers.sources.pubchem.search import Search
from tests.support.replies import response

RECORDED_BATCH = [811, 5281917, 16132390, 102196435, 406870990]
ANY_SEARCH = Search("smiles", "C")


def fault(code, status):
    return response({"Fault": {"Code": code, "Message": "Why"}}, status)


def test_real_properties_are_matched_by_cid(recording):
    reply = recording("pubchem", "properties_batch_with_unknown_cid.json")
    parsed = compounds.parse_properties(reply, RECORDED_BATCH[::-1])
    assert (parsed[811].name, parsed[811].molecular_weight) == ("Itaconic acid", 130.1)
    assert "@" in parsed[5281917].isomeric_smiles
    assert "@" not in parsed[5281917].canonical_smiles
    assert parsed[406870990] is None


def test_real_properties_keep_their_zeros(recording):
    reply = recording("pubchem", "properties_batch_old_and_new_names_requested.json")
    hexane = compounds.parse_properties(reply, [9554, 74483, 8058, 702])[8058]
    assert (hexane.tpsa, hexane.charge, hexane.h_bond_donors, hexane.exact_mass) == (0, 0, 0, 86.109550447)
    assert upstream.pace(reply.headers) == 1


def test_real_synonyms_give_links_from_the_whole_list(recording):
    aspirin = compounds.parse_synonyms(recording("pubchem", "synonyms_aspirin_full.json"), [2244])[2244]
    assert (len(aspirin.first), aspirin.total) == (20, 622)
    assert aspirin.links["drugbank"] == ["DB00945"]
    assert aspirin.links["cas"][0] == "50-78-2"


def test_real_look_alikes_are_no_links(recording):
    named = compounds.parse_synonyms(recording("pubchem", "synonyms_pfoa_vendor_db_id.json"), [9554])
    registered = compounds.parse_registry_ids(recording("pubchem", "xrefs_registryid_rn_pfoa.json"), [9554])
    common = {"chembl": ["CHEMBL:172988"], "chebi": ["CHEBI:35549"], "cas": ["335-67-1"]}
    assert registered[9554] == common
    assert named[9554].links == common | {"unii": ["947VD76D3L"]}


def test_a_real_compound_may_lack_synonyms(recording):
    reply = recording("pubchem", "synonyms_batch_with_none_and_unknown.json")
    assert compounds.parse_synonyms(reply, RECORDED_BATCH)[102196435].total == 0


@pytest.mark.parametrize(
    ("file", "cids"),
    [
        ("cids_name_aspirin.json", [2244]),
        ("cids_smiles_get_aspirin.json", [2244]),
        ("fault_404_name_not_found.json", None),
    ],
)
def test_real_searches(recording, file, cids):
    reply = recording("pubchem", file)
    upstream.check(reply)
    assert search.parse_cids(reply, [ANY_SEARCH]) == {ANY_SEARCH: cids}


def test_a_real_rejection_names_the_structure(recording):
    error = search.parse_cids(recording("pubchem", "fault_400_bad_smiles.json"), [ANY_SEARCH])[ANY_SEARCH]
    assert isinstance(error, UnresolvedEntityError)
    assert error.error.invalid_input == "C"


def test_real_hazards_stay_apart_by_reference(recording):
    hazards = parse_hazards(recording("pubchem", "pugview_ghs_hydrogen_peroxide.json"), [784])[784]
    regulation, echa, revised, original, _, hsdb = hazards.classifications
    assert [each.code for each in regulation.hazard_statements] == ["H271", "H302", "H314", "H332"]
    assert regulation.pictograms == ["Oxidizer", "Corrosive", "Irritant"]
    assert (echa.status, echa.hazard_statements[0].percent) == ("classified", 90.4)
    assert revised.source == original.source
    assert revised.subject != original.subject
    assert "Oxidizer" not in hsdb.pictograms


@pytest.mark.parametrize(
    ("line", "code", "text", "percent"),
    [
        ("H300+H310 (12.5%): Fatal [Danger Acute toxicity]", "H300+H310", "Fatal", 12.5),
        ("H301 + H311 + H331: Toxic", "H301+H311+H331", "Toxic", None),
        ("H360FD (100%): May damage fertility [Danger]", "H360FD", "May damage fertility", 100),
        ("H350i: May cause cancer", "H350i", "May cause cancer", None),
        ("H361d ***: Suspected [Warning]", "H361d", "Suspected", None),
        ("H373 ** (> 99.9%): Damage (liver) [Warning]", "H373", "Damage (liver)", 99.9),
        ("EUH066: Dry skin", "EUH066", "Dry skin", None),
        ("AUH044", "AUH044", None, None),
    ],
)
def test_hazard_statements(line, code, text, percent):
    assert dict(read_statement(line)) == {"code": code, "text": text, "percent": percent}


@pytest.mark.parametrize(
    ("name", "line", "status"),
    [
        ("GHS Hazard Statements", "Not Classified", "not_classified"),
        ("GHS Hazard Statements", "Under review", "no_data"),
        ("Note", "This chemical does not meet GHS hazard criteria for 1% of reports.", "no_data"),
    ],
)
def test_only_a_plain_statement_clears_a_compound(name, line, status):
    entry = {"ReferenceNumber": 1, "Name": name, "Value": {"StringWithMarkup": [{"String": line}]}}
    record = {
        "RecordNumber": 5,
        "Section": [{"TOCHeading": "GHS Classification", "Information": [entry]}],
        "Reference": [{"ReferenceNumber": 1, "SourceName": "An agency"}],
    }
    [classification] = parse_hazards(response({"Record": record}), [5])[5].classifications
    assert (classification.status, classification.notes) == (status, [line])


@pytest.mark.parametrize("damage", [{"MolecularWeight": "heavy"}, {"ExactMass": "NaN"}, {"Renamed": 1}])
def test_a_damaged_record_fails_alone(damage):
    rows = [{"CID": 1, **damage}, {"CID": 2, "Title": "Sound"}]
    parsed = compounds.parse_properties(response({"PropertyTable": {"Properties": rows}}), [1, 2])
    assert isinstance(parsed[1], SourceFailure)
    assert parsed[2].name == "Sound"


def test_a_404_for_many_cids_condemns_none_of_them():
    with pytest.raises(InputRejected):
        compounds.parse_properties(fault("PUGREST.NotFound", 404), [1, 2])
    assert compounds.parse_properties(fault("PUGREST.NotFound", 404), [1]) == {1: None}


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (response("<html>Not here</html>", 404), SourceFailure),
        (response("<html>Proxy trouble</html>", 400), SourceFailure),
        (response('{"Fault": {"Code": "PUGREST.NotF', 404), SourceFailure),
        (fault("PUGREST.Timeout", 200), SourceFailure),
        (fault("PUGREST.ServerBusy", 200), SourceBusy),
        (response("", 302, {"Location": "https://misuse.ncbi.nlm.nih.gov/error/abuse.shtml"}), SourceBusy),
        (response("<html><title>NCBI - WWW Error Blocked Diagnostic</title></html>"), SourceBusy),
    ],
)
def test_failures_do_not_pass_for_answers(reply, failure):
    with pytest.raises(failure):
        upstream.check(reply)


@pytest.mark.parametrize(
    ("colours", "share"),
    [
        (("Green", "Green", "Red"), 1),
        (("Yellow", "Green", "Green"), 0.7),
        (("Yellow", "Red", "Green"), 0.4),
        (("Black", "Green", "Green"), 0),
        (("Green", "Green", "Black"), 0.5),
        (("Black", "Green", "Black"), 0),
    ],
)
def test_pace(colours, share):
    header = "Request Count status: {} (1%), Request Time status: {} (1%), Service status: {} (1%)"
    assert upstream.pace({"x-throttling-control": header.format(*colours)}) == share


@pytest.mark.parametrize("body", [b"<html></html>", b"\x89PNG\r\n\x1a\ncut off"])
def test_only_a_whole_png_is_a_picture(body):
    with pytest.raises(SourceFailure):
        parse_png(response(body), [1])
