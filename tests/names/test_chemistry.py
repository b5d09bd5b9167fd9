import pytest

from biorelay_workers.names.chemistry import as_cas, as_inchikey, doubt_about_number, is_cas
from biorelay_workers.names.numbers import compound_numbers

ASPIRIN = "BSYNRYMUTXBXSQ-UHFFFAOYSA-N"


@pytest.mark.parametrize("text", [ASPIRIN, ASPIRIN.lower(), f"InChIKey={ASPIRIN} ", ASPIRIN.replace("-", "\u2011")])
def test_an_inchikey_is_read_as_people_paste_it(text):
    assert as_inchikey(text) == ASPIRIN


@pytest.mark.parametrize("text", ["", ASPIRIN[:14], ASPIRIN + "N", f"{ASPIRIN} {ASPIRIN}"])
def test_other_text_is_no_inchikey(text):
    assert as_inchikey(text) is None


@pytest.mark.parametrize(
    "text", ["50-78-2", "CAS:50-78-2", "cas no. 50-78-2", "CAS-RN 50-78-2", "000050-78-2", "50 \u2013 78 \u2013 2"]
)
def test_a_cas_number_is_read_as_people_paste_it(text):
    assert as_cas(text) == "50-78-2"


@pytest.mark.parametrize("text", ["5-78-2", "200-064-1", "2020-01-05", "٥٠-78-2", "CAS"])
def test_other_text_is_no_cas_number(text):
    assert as_cas(text) is None


def test_only_an_exact_cas_number_with_its_check_digit_is_one():
    assert [is_cas(text) for text in ("50-78-2", "50-78-3", "050-78-2", "CAS 50-78-2")] == [True, False, False, False]


def test_a_bare_number_among_cas_numbers_is_doubted():
    assert (
        compound_numbers(["64-17-5", "CAS 7732-18-5", "75-05-8", "", "water", "CID 702", "50782", "2244.0"])
        == "doubtful"
    )
    assert "Write 50-78-2, or PubChem:CID50782" in doubt_about_number("50782")
    assert "2-24-4" not in doubt_about_number("2244.0")
    assert doubt_about_number("CID 702") is None


@pytest.mark.parametrize("texts", [["2244", "702", "64-17-5"], ["2244", "64-17-5", "75-05-8", *"abcde"], ["2244"]])
def test_numbers_among_few_cas_numbers_are_cids(texts):
    assert compound_numbers(texts) == "ids"


@pytest.mark.parametrize("text", ["[50-78-2]", "CAS-Nr.: 50-78-2", "CAS Registry Number: 50-78-2", "50-78-2*"])
def test_a_cas_number_is_read_as_catalogues_and_safety_sheets_print_it(text):
    assert as_cas(text) == "50-78-2"


@pytest.mark.parametrize(
    "texts",
    [
        ["75-05-8", "7732-18-5", "50782", "64175"],
        ["50782", "64175", "75058", "7732185", "67641"],
        ["75-05-8 (anhydrous)", "64-17-5; 7732-18-5", "50782"],
    ],
)
def test_a_list_that_has_lost_many_or_all_of_its_hyphens_is_doubted(texts):
    assert compound_numbers(texts) == "doubtful"
