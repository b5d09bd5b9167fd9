import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from biorelay_simulator import Fault
from biorelay_workers.sources.pubchem.brackets import split_brackets
from biorelay_workers.sources.pubchem.cells import InvalidCellError, Reading, read_cell

ASPIRIN, IMATINIB, MESYLATE, METFORMIN_HCL = 2244, 5291, 123596, 14219


async def match(ask, *values):
    return (await ask("match_compounds", values=values))["items"]


def verdict(item):
    return item["status"], [int(each["id"].removeprefix("PubChem:CID")) for each in item["matches"]]


@pytest.mark.parametrize(
    ("cell", "status", "cids", "noted"),
    [
        ("CC(=O)Oc1ccccc1C(=O)O |r|", "ok", [ASPIRIN], "|r| was left out"),
        ("CCO\t|(0,0,;1,1,;2,0,),lp:2:2|", "ok", [702], "left out"),
        ("CCO |Sg:n:0,1::ht|", "invalid", [], "polymer"),
        ("*CCO |$_R1;;;$|", "invalid", [], "family"),
        ("Imatinib (STI571)", "ok", [IMATINIB], "leaving out 'STI571'"),
        ("Imatinib(CGP-57148B)", "ok", [IMATINIB], "'CGP-57148B'"),
        ("Imatinib (CGP057148B, STI571) (Standard)", "ok", [IMATINIB], "'Standard'"),
        ("Aspirin (acetylsalicylic acid)", "ok", [ASPIRIN], "acetylsalicylic acid"),
        ("Aspirin [CAS 50-78-2]", "ok", [ASPIRIN], "50-78-2"),
        ("50-78-2 (aspirin)", "ok", [ASPIRIN], "aspirin"),
        ("Imatinib (STI571) Mesylate", "ok", [MESYLATE], "'Imatinib Mesylate'"),
        ("Imatinib Mesylate (STI571)", "ok", [MESYLATE], "'Imatinib Mesylate'"),
        ("Imatinib (Synonyms: STI571; CGP-57148B)", "ok", [IMATINIB], "'STI571'"),
        ("Imatinib mesylate (imatinib)", "ambiguous", [MESYLATE, IMATINIB], "different compounds"),
        ("Imatinib (STI571) N-oxide", "not_found", [], "another substance"),
        ("CC(=O)Oc1ccccc1C(=O)O, CC(=O)Oc1ccccc1C(=O)O", "ok", [ASPIRIN], "repeats"),
        ("CC(=O)Oc1ccccc1C(=O)O |r|, CCO", "invalid", [], "several different SMILES"),
        ("Metformin (hydrochloride)", "ok", [METFORMIN_HCL], "'Metformin hydrochloride'"),
        ("Simulated tautomer (DB-048447)", "ok", [799999991], "DB-048447"),
        ("Imatinib (Gleevec)", "ambiguous", [IMATINIB, MESYLATE], "different compounds"),
        ("Aspirin (sodium salt)", "not_found", [], "'Aspirin' alone is PubChem:CID2244"),
        ("Aspirin (impurity C)", "not_found", [], "another substance"),
        ("Imatinib xinafoate (STI571)", "not_found", [], "'STI571' alone"),
        ("702 (XY-1234)", "not_found", [], "no compound"),
    ],
)
async def test_cells_as_vendors_write_them(ask, cell, status, cids, noted):
    [item] = await match(ask, cell)
    assert verdict(item) == (status, cids)
    assert noted in item["note"]


async def test_the_whole_cell_comes_first(ask, simulator):
    simulator.inject("pubchem", Fault(status=200, body='{"IdentifierList": {"CID": [962]}}'))
    [item] = await match(ask, "Aspirin (XY-1234)")
    assert (verdict(item), item.get("note"), len(simulator.requests())) == (("ok", [962]), None, 2)


async def test_a_part_that_could_not_be_looked_up_is_not_left_out(ask, simulator):
    await match(ask, "aspirin")
    simulator.inject("pubchem", Fault(status=404, path="/name/"))
    simulator.inject("pubchem", Fault(count=9, status=500, path="/name/"))
    assert verdict(*await match(ask, "Aspirin (XY-1234)")) == ("error", [])


async def test_a_bare_number_among_cas_numbers_is_ambiguous(ask):
    *_, number, cid = await match(ask, "50-78-2", "64-17-5", "7732-18-5", "2244", "CID 2244")
    assert (verdict(number), number["reason"]) == (("ambiguous", []), "bare_number")
    assert verdict(cid) == ("ok", [ASPIRIN])


def test_a_stereo_group_is_pointed_out():
    assert "racemate" in read_cell("C[C@H](N)C(=O)O |&1:1,r|")[0].note
    assert "racemate" not in read_cell("C[C@H](N)C(=O)O |a:1|")[0].note


# Properties

KNOWN = {"drug": [1], "parent-1": [1], "other drug": [2], "zz-999": [3], "sodium": [4], "d": [5]}
SAME_SUBSTANCE = ["parent-1", "AB-1234", "NSC 27223", "USP", "98%"]
OTHER_SUBSTANCE = [
    *("other drug", "ZZ-999", "sodium", "2HCl", "trihydrate", "xinafoate", "AB-1234 HCl", "AB-1234-d4", "N-oxide"),
    *("R", "2S,3R", "+", "-", "±", "D", "rac", "III", "d10", "13C6", "I-131", "Cu-64", "1-34", "PEG 400", "MW 4000"),
    *("Iodine-131", "GA-68", "LU-177", "H218O", "prodrug 123", "conjugate 101", "HCl 100", "+/-"),
]
ASIDES = st.lists(st.sampled_from(SAME_SUBSTANCE + OTHER_SUBSTANCE), min_size=1, max_size=3)


def cids_of(cell):
    [reading] = read_cell(cell)
    outcome = reading.parts and reading.parts.outcome({name: KNOWN.get(name, []) for name in reading.parts.queries})
    return outcome.cids if outcome else []


@pytest.mark.parametrize("aside", OTHER_SUBSTANCE)
def test_brackets_that_may_change_the_substance_are_never_dropped(aside):
    assert len(cids_of(f"Drug ({aside})")) != 1


@given(ASIDES, st.sampled_from([", ", "; ", ") (", ") ["]))
def test_a_decorated_name_is_its_own_compound_or_no_single_one(asides, separator):
    cids = cids_of(f"Drug ({separator.join(asides)})")
    if set(asides) <= set(SAME_SUBSTANCE):
        assert cids == [1] or "[" in separator
    else:
        assert len(cids) != 1


@given(
    st.sampled_from(["2244", "50-78-2", "BSYNRYMUTXBXSQ-UHFFFAOYSA-N", "CC(=O)O", "InChI=1S/CH4/h1H4"]),
    st.text(" \t\u00a0\"'([", max_size=2),
    st.lists(st.sampled_from([" ", "|r|", "(", ")", "]", "(XY-123)", ".", ".0", ",", ";", "'"]), max_size=3),
)
def test_a_decorated_identifier_is_never_read_as_another_one(identifier, before, after):
    [plain] = read_cell(identifier)
    try:
        readings = read_cell(before + identifier + "".join(after))
    except InvalidCellError:
        return
    for reading in readings:
        # Any other text reaches PubChem with its decoration, which then judges it.
        is_whole = reading.kind in ("name", "smiles", "inchi") and identifier.lower() in reading.text.lower()
        assert Reading(reading.kind, reading.text) == plain or is_whole


@given(st.text() | st.text("CNOc1()[]=-.,;|$ 05"))
@example("x (" + "R," * 490 + "!)")
def test_any_cell_is_read_or_refused_with_a_reason(cell):
    try:
        readings = read_cell(cell)
    except InvalidCellError as reason:
        assert str(reason)  # noqa: PT017 (most cells raise nothing)
    else:
        assert all(reading.text and all(reading.parts.queries if reading.parts else ()) for reading in readings)


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("Diclofenac (sodium salt)", "Diclofenac sodium salt"),
        ("Ondansetron (GR 38032) hydrochloride dihydrate", "Ondansetron hydrochloride dihydrate"),
        ("Palbociclib (PD0332991) Isethionate", "Palbociclib Isethionate"),
        ("Trametinib (GSK1120212) DMSO solvate", "Trametinib DMSO solvate"),
        ("Tenofovir (GS-1278) disoproxil fumarate", "Tenofovir disoproxil fumarate"),
        ("Salmeterol (xinafoate)", "Salmeterol xinafoate"),
        ("Ibuprofen (S)", "(S)-Ibuprofen"),
        ("Nicotine (-) (ditartrate)", "(-)-Nicotine ditartrate"),
        ("Limonene (D-)", "D-Limonene"),
        ("Imatinib (STI571) (free base)", "Imatinib free base"),
    ],
)
def test_a_salt_or_stereo_mark_stays_in_the_name(cell, name):
    assert split_brackets(cell).name == name
