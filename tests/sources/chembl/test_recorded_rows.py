import pytest

from biorelay_contracts.errors import UpstreamError
from biorelay_workers.sources.chembl import tables
from biorelay_workers.sources.chembl.activities import ACTIVITIES, ActivityFilter
from biorelay_workers.sources.chembl.api import Slice, phase
from biorelay_workers.sources.chembl.drugs import SEARCH, Search
from tests.support.replies import response


def parse(table, reply, *ids):
    parsed = table.lookup.parse(reply, [Slice((each,)) for each in ids])
    return [rows and rows.by_id.get(each) for each, rows in zip(ids, parsed.values(), strict=True)]


def test_mechanisms_on_a_salt_belong_to_its_parent(recording):
    reply = recording("chembl", "mechanism_batch_by_parent_in_imatinib_aspirin.json")
    imatinib, aspirin = parse(tables.MECHANISMS, reply, "CHEMBL941", "CHEMBL25")
    assert [row.parent_id for row in imatinib] == ["CHEMBL:941"] * 4
    assert [row.mechanism.target_id for row in aspirin] == ["CHEMBL:2094253"]
    assert parse(tables.MECHANISMS, recording("chembl", "mechanism_no_hit.json"), "CHEMBL9") == [None]


@pytest.mark.parametrize(
    ("file", "message"),
    [("mechanism_unknown_filter_ignored.json", "ignored a filter"), ("error_400_bad_filter_path.json", "not valid")],
)
def test_a_filter_that_chembl_does_not_know(recording, file, message):
    with pytest.raises(UpstreamError, match=message):
        parse(tables.MECHANISMS, recording("chembl", file), "CHEMBL941")


def test_molecules_are_matched_by_key_and_not_by_position(recording):
    keys = ["KTUFNOKKBVMGRW", "BSYNRYMUTXBXSQ", "YLMAHDNUQAMNNX", "AAAAAAAAAAAAAA"]
    reply = recording("chembl", "molecule_batch_by_inchikey_in.json")
    *found, unknown = parse(tables.MOLECULES_BY_INCHIKEY, reply, *(f"{key}-UHFFFAOYSA-N" for key in keys))
    summaries = [(rows[0].summary.id, rows[0].summary.parent_id) for rows in found]
    assert summaries == [("CHEMBL:941", None), ("CHEMBL:25", None), ("CHEMBL:1642", "CHEMBL:941")]
    assert unknown is None


@pytest.mark.parametrize("file", ["molecule_CHEMBL1200912_salt.json", "molecule_CHEMBL25_aspirin_2023.json"])
def test_whole_molecules(recording, file):
    molecule = tables.MOLECULES.read(recording("chembl", file).json())
    assert molecule.summary.max_phase == 4
    assert molecule.cross_references["chembl"] == [molecule.summary.id]


def test_a_target(recording):
    ((target,),) = parse(tables.TARGETS_BY_PROTEIN, recording("chembl", "target_by_gene_symbol_BUB1B.json"), "O60566")
    assert (target.id, target.proteins) == ("CHEMBL:4295998", ["UniProtKB:O60566"])


def test_a_page_of_indications_leads_to_the_next(recording):
    reply = recording("chembl", "drug_indication_cystic_fibrosis_page1.json")
    keys = [Slice((row["parent_molecule_chembl_id"],)) for row in reply.json()["drug_indications"]]
    rows = tables.INDICATIONS.lookup.parse(reply, keys)[keys[0]]
    assert (rows.rest.offset, len(rows.rest.ids)) == (3, 3)
    assert (rows.by_id["CHEMBL256997"][0].name, rows.by_id["CHEMBL256997"][0].max_phase) == ("Cystic Fibrosis", 3)


def test_an_antibody_has_no_structure(recording):
    key = Search("emicizumab", 0)
    (hit,) = SEARCH.parse(recording("chembl", "molecule_search_emicizumab.json"), [key])[key].items
    assert (hit.id, hit.molecule_type, hit.inchikey) == ("CHEMBL:3833393", "Antibody", None)


def test_an_activity_has_its_assay_document_and_structure(recording):
    key = ActivityFilter(None, (), ("IC50", "Ki"), None, with_pchembl=True, offset=0)
    items = ACTIVITIES.parse(recording("chembl", "activity_ic50_ki_page1.json"), [key])[key].items
    row = next(each for each in items if each.value == 2500)
    assert (row.assay_type, row.document_id, row.year) == ("B", "CHEMBL:1146658", 2004)
    assert (row.parent_id, row.potential_duplicate, row.smiles[:8]) == ("CHEMBL:324340", False, "Cc1ccc2o")
    assert row.assay_description == "In vivo inhibitory activity against human Heparanase"


def test_activities_are_numbers_and_checked_against_the_request(recording):
    reply = recording("chembl", "activity_ic50_ki_page1.json")
    key = ActivityFilter(None, (), ("IC50", "Ki"), None, with_pchembl=True, offset=0)
    assert (2500, 5.6) in [(each.value, each.pchembl) for each in ACTIVITIES.parse(reply, [key])[key].items]
    for ignored in ({"parent": "CHEMBL25"}, {"targets": ("CHEMBL222",)}, {"types": ("Kd",)}, {"min_pchembl": 9}):
        with pytest.raises(UpstreamError, match="ignored a filter"):
            ACTIVITIES.parse(reply, [key._replace(**ignored)])


def test_an_exact_name_ranks_before_a_synonym_and_the_rest():
    rows = [
        {"molecule_chembl_id": "CHEMBL1", "pref_name": None},
        {"molecule_chembl_id": "CHEMBL2", "molecule_synonyms": [{"molecule_synonym": "Aspirin"}]},
        {"molecule_chembl_id": "CHEMBL3", "pref_name": "ASPIRIN"},
    ]
    meta = {"next": None, "offset": 0, "total_count": 3}
    reply = response({"molecules": [row | {"molecule_hierarchy": None} for row in rows], "page_meta": meta})
    (block,) = SEARCH.parse(reply, [Search("aspirin", 0)]).values()
    assert [hit.id for hit in block.items] == ["CHEMBL:3", "CHEMBL:2", "CHEMBL:1"]


def test_phases():
    assert list(map(phase, ["4.0", 4, "0.5", "-1.0", None])) == [4, 4, 0.5, None, None]


@pytest.mark.parametrize(("flag", "withdrawn"), [(True, True), (1, True), (False, None), (-1, None)])
def test_a_withdrawn_drug_is_marked(flag, withdrawn):
    row = {"molecule_chembl_id": "CHEMBL122", "molecule_hierarchy": None, "max_phase": "4.0", "withdrawn_flag": flag}
    assert tables.read_summary(row).withdrawn is withdrawn


@pytest.mark.parametrize(("comment", "shown"), [("Not Active", "Not Active"), ("214233", None)])
def test_a_potency_keeps_the_depositors_verdict(comment, shown):
    row = {"molecule_chembl_id": "CHEMBL25", "parent_molecule_chembl_id": "CHEMBL25", "target_chembl_id": "CHEMBL1"}
    row |= {"standard_type": "Potency", "standard_relation": "=", "standard_value": "10", "standard_units": "nM"}
    rows = [row | {"pchembl_value": "8.00", "activity_comment": comment}]
    reply = response({"activities": rows, "page_meta": {"next": None, "offset": 0, "total_count": 1}})
    key = ActivityFilter("CHEMBL25", (), ("Potency",), None, with_pchembl=True, offset=0)
    assert ACTIVITIES.parse(reply, [key])[key].items[0].comment == shown
