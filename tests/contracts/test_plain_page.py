from datetime import UTC, datetime

from biorelay_contracts.replies import Notice, PlainPage, Provenance, single_page


def page_of(*items):
    provenance = Provenance(source="entrez", retrieved_at=datetime(2026, 1, 2, tzinfo=UTC), cached=False, indexed=True)
    return PlainPage(items=list(items), pagination=single_page(len(items)), provenance=provenance)


def test_a_caller_in_the_same_process_gets_what_one_over_the_wire_gets():
    page = page_of({"input": "β-actin", "status": "ok", "matches": [{"id": "NCBIGene:60", "score": 1.0}]})
    page.warnings.append(Notice(code="stale", message="This is an expired copy."))
    data = page.encode()
    near, far = PlainPage.model_validate_json(data), PlainPage.model_validate_json(bytes(data))
    assert near is page
    assert far is not page
    assert far.as_json() == page.as_json()
