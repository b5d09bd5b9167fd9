import pytest

from biorelay_contracts.catalogue import OPERATIONS, SOURCES, find_operation
from biorelay_contracts.errors import InvalidArgumentError
from biorelay_workers.registry import find_services
from scripts import generate_reference
from scripts.generate import renderers
from tests.support.repository import ROOT

RENDERERS = dict(renderers())


@pytest.mark.parametrize("source", SOURCES)
def test_each_operation_has_its_handler(source):
    service = find_services([source])[source].whole
    assert {handler.operation for handler in service.handlers} == set(SOURCES[source].operations)
    assert all(OPERATIONS[operation.name] is operation for operation in SOURCES[source].operations)
    assert len({lookup.name for lookup in service.lookups}) == len(service.lookups)


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_each_source_has_a_summary_and_a_docs_page(source):
    assert source.summary
    assert (ROOT / f"docs/sources/{source.name}.md").is_file()


@pytest.mark.parametrize("path", RENDERERS, ids=lambda path: str(path.relative_to(ROOT)))
def test_generated_files_are_current(path):
    assert path.read_text(encoding="utf-8") == RENDERERS[path](), "run python -m scripts.generate"


def test_a_misspelt_operation_gets_a_suggestion():
    with pytest.raises(InvalidArgumentError, match="mean get_compound"):
        find_operation("getcompound")


def test_the_reference_gives_every_argument_and_field_a_meaning():
    rows = [line for line in generate_reference.render().splitlines() if line.startswith("| `")]
    assert len(rows) > len(OPERATIONS)
    assert [row for row in rows if row.endswith("|  |")] == [], "give the field a description"
