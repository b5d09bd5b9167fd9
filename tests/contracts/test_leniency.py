"""What programs send in place of the declared form, and still get understood."""

import json

import pytest

from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.validation import parse_request

LISTS = [
    (operation.name, name)
    for operation in OPERATIONS.values()
    for name in sorted(operation.request.list_arguments() & operation.example.arguments.keys())
]


def parse(operation, /, **arguments):
    return parse_request(OPERATIONS[operation].request, json.dumps(arguments).encode())


@pytest.mark.parametrize(("operation", "name"), LISTS)
def test_every_list_may_be_json_text_or_one_value(operation, name):
    example = dict(OPERATIONS[operation].example.arguments)
    as_text = example | {name: json.dumps(example[name], indent=1)}
    assert parse(operation, **as_text) == parse(operation, **example)
    first = example[name][0]
    assert parse(operation, **example | {name: first}) == parse(operation, **example | {name: [first]})


@pytest.mark.parametrize(
    "value", ["[Na+].[Cl-]", "[13CH4]", "[1,1'-biphenyl]-4-ol", "[6]-gingerol", "[2,2]paracyclophane"]
)
def test_a_compound_in_brackets_is_one_value(value):
    assert parse("match_compounds", values=value).values == [value]


@pytest.mark.parametrize("pmids", [9500320, "[9500320]", " [ 9500320 ] "])
def test_numbers_serve_in_a_list_of_texts(pmids):
    assert parse("get_articles", pmids=pmids).pmids == ["9500320"]


def test_every_operation_with_species_takes_organism():
    lacking = [
        each.name for each in OPERATIONS.values() if "species" in each.arguments and "organism" not in each.arguments
    ]
    assert lacking == []


@pytest.mark.parametrize(
    ("arguments", "taxon"),
    [
        ({"organism": "Mus musculus"}, 10090),
        ({"organism": 10116}, 10116),
        ({"organism": "yeast"}, 4932),
        ({"organism": "Sus scrofa"}, 9823),
        ({"species": "mouse"}, 10090),
        ({"species": 10090, "organism": "mouse"}, 10090),
        ({"species": 10090, "organism": ""}, 10090),
    ],
)
def test_an_organism_becomes_the_taxon_that_string_uses(arguments, taxon):
    assert parse("search_proteins", query="Cdk1", **arguments).species == taxon
    assert parse("match_proteins", symbols=["Cdk1"], **arguments).species == taxon


@pytest.mark.parametrize("text", ["['TP53', 'PIP2;1']", " [ 'TP53','PIP2;1', ] "])
def test_a_list_may_be_written_as_python_prints_it(text):
    assert parse("match_proteins", symbols=text).symbols == ["TP53", "PIP2;1"]
