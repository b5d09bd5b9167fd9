import pytest

from biorelay_contracts.chemistry import as_cas, as_inchikey, is_cas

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
