from datetime import UTC, datetime

from biorelay_contracts.replies import Notice, PlainPage, Provenance, single_page


def page_of(*items):
    provenance = Provenance(source="entrez", retrieved_at=datetime(2026, 1, 2, tzinfo=UTC), cached=False, indexed=True)
    return PlainPage(items=list(items), pagination=single_page(len(items)), provenance=provenance)


def test_the_first_reader_in_the_same_process_takes_the_page_and_others_an_equal_copy():
    page = page_of({"input": "β-actin", "status": "ok", "matches": [{"id": "NCBIGene:60", "score": 1.0}]})
    page.warnings.append(Notice(code="stale", message="This is an expired copy."))
    data = page.encode()
    near, far = PlainPage.model_validate_json(data), PlainPage.model_validate_json(data)
    assert near is page
    assert far is not page
    assert far.as_json() == page.as_json()
