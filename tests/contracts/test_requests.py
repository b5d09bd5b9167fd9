import json
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorelay_contracts import curies, cursors
from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.errors import BiorelayError, InvalidArgumentError, UnresolvedEntityError
from biorelay_contracts.replies import rank_score
from biorelay_contracts.validation import parse_request


def parse(operation, /, **arguments):
    return parse_request(OPERATIONS[operation].request, json.dumps(arguments).encode())


def refusal(operation, **arguments):
    with pytest.raises(BiorelayError) as caught:
        parse(operation, **arguments)
    return caught.value.error


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (curies.PUBCHEM_COMPOUND, "PubChem:CID1"),
        (curies.STRING_PROTEIN, "STRING:10090.ENSMUSP00000005371"),
        (curies.STRING_PROTEIN, "STRING:511145.b2699"),
        (curies.STRING_PROTEIN, "STRING:3702.AT1G01360.1"),
        (curies.STRING_PROTEIN, "STRING:4530.OS03T0667201-00"),
        (curies.UNIPROT_PROTEIN, "UniProtKB:A0A087X1Q1"),
        (curies.UNIPROT_PROTEIN, "UniProtKB:P04637-2"),
    ],
)
def test_a_curie_is_accepted(kind, text):
    assert kind.parse(text) == text


def test_leading_zeros_are_dropped_as_the_source_drops_them():
    assert curies.NCBI_GENE.parse("NCBIGene:007157") == "NCBIGene:7157"


@pytest.mark.parametrize(
    ("kind", "text", "meant"),
    [
        *(
            (curies.PUBCHEM_COMPOUND, text, "PubChem:CID2244")
            for text in ("CID2244", "2244", "PubChem:2244", "pubchem:CID2244", "PubChem:CID2244\n", "CID 2244")
        ),
        (curies.PUBCHEM_COMPOUND, "PubChem:SID2244", None),
        (curies.PUBCHEM_COMPOUND, "PubChem:CID٢٢", None),
        (curies.STRING_PROTEIN, "9606.ENSP1", "STRING:9606.ENSP1"),
        (curies.STRING_PROTEIN, "STRING:9606.A\rB", None),
        (curies.NCBI_GENE, "GeneID:7157", "NCBIGene:7157"),
        (curies.NCBI_GENE, "NCBIGene:7157,672", None),
        (curies.UNIPROT_PROTEIN, "uniprot:p04637", "UniProtKB:P04637"),
        (curies.CHEMBL_ENTITY, "chembl25", "CHEMBL:25"),
    ],
)
def test_anything_else_is_refused_with_the_search_and_any_correction(kind, text, meant):
    with pytest.raises(UnresolvedEntityError, match=kind.search) as caught:
        kind.parse(text)
    error = caught.value.error
    assert error.invalid_input == text
    assert f"mean {meant}?" in error.recovery_hint if meant else "mean" not in error.recovery_hint


def test_a_blank_optional_is_left_out_and_a_number_serves_as_text():
    assert parse("search_genes", query=" TP\r\n53 ", organism="", cursor=None) == parse("search_genes", query="TP 53")
    assert parse("search_genes", query="TP53", organism=9606).organism == "9606"


@pytest.mark.parametrize(
    ("operation", "arguments", "code", "words"),
    [
        ("search_compounds", {"query": " a "}, "AMBIGUOUS_QUERY", "two characters"),
        ("search_compounds", {}, "INVALID_ARGUMENT", "`query` is required"),
        ("search_compounds", {"name": "aspirin"}, "INVALID_ARGUMENT", "mean query"),
        ("search_compounds", {"query": "ab", "limit": 3}, "INVALID_ARGUMENT", "mean page_size"),
        ("search_compounds", {"query": "ab", "page_size": True}, "INVALID_ARGUMENT", "a number"),
        ("search_compounds", {"query": "ab", "page_size": 101}, "INVALID_ARGUMENT", "100"),
        ("search_compounds", {"query": "x" * 1_001}, "INVALID_ARGUMENT", "1,000"),
        ("search_compounds", {"query": "x" * 2**20}, "INVALID_ARGUMENT", "921,600"),
        ("search_compounds", {"query": "\ud800x"}, "INVALID_ARGUMENT", "JSON"),
        ("search_proteins", {"query": "ab", "taxId": 10090}, "INVALID_ARGUMENT", "mean species"),
        ("search_proteins", {"query": "ab", "organism": "okapi"}, "AMBIGUOUS_QUERY", "taxon id"),
        ("get_articles", {"pmids": "1, 2"}, "UNRESOLVED_ENTITY", "an item of its own"),
        ("get_articles", {"pmids": '["1", "2"'}, "INVALID_ARGUMENT", "whole list"),
        ("match_proteins", {"symbols": ["A"] * 4_001}, "INVALID_ARGUMENT", "3 calls of at most 2,000"),
        ("match_proteins", {"symbols": ["a"] * 2_001}, "INVALID_ARGUMENT", "2,000"),
        ("get_compound", {"pubchem_id": 2244}, "UNRESOLVED_ENTITY", "PubChem:CID2244"),
    ],
)
def test_a_refusal_names_its_cause_briefly(operation, arguments, code, words):
    error = refusal(operation, **arguments)
    assert error.code == code
    assert words in error.message + error.recovery_hint
    assert len(error.encode()) < 1_000


@pytest.mark.parametrize(
    ("operation", "arguments", "message"),
    [
        ("match_proteins", {"symbols": ["a"] * 11_953}, "`symbols` takes at most 2,000 items; you sent 11,953."),
        ("match_proteins", {"symbols": []}, "`symbols` is empty."),
        ("match_proteins", {"symbols": True}, "`symbols` must be a list; you sent true."),
        (
            "match_proteins",
            {"symbols": "A", "species": 9606, "organism": "rat"},
            "`species` and `organism` name different organisms, so give only one of them.",
        ),
        ("match_proteins", {"symbols": ["a", None]}, "Item 2 of `symbols` must be text; you sent null."),
        (
            "match_chembl",
            {"values": ["a" * 1_001]},
            "Item 1 of `values` takes at most 1,000 characters; you sent 1,001.",
        ),
        ("search_structures", {"structure": " "}, "`structure` is empty."),
        (
            "search_articles",
            {"query": "ab", "sort": "new"},
            """`sort` must be 'relevance' or 'date'; you sent "new".""",
        ),
        ("search_drugs", {"query": "ab", "page_size": 0}, "`page_size` must be at least 1; you sent 0."),
        ("search_drugs", {"query": "ab", "page_size": 101}, "`page_size` must be at most 100; you sent 101."),
        ("search_drugs", {"query": "ab", "page_size": 2.5}, "`page_size` must be a whole number; you sent 2.5."),
        ("search_drugs", {"query": "ab", "page_size": "ten"}, '`page_size` must be a whole number; you sent "ten".'),
        ("search_drugs", {"query": "ab", "page_size": True}, "`page_size` must be a number; you sent true."),
        ("get_drug", {"chembl_id": "CHEMBL:25", "slim": "very"}, '`slim` must be true or false; you sent "very".'),
        ("get_activities", {"min_pchembl": "nan"}, '`min_pchembl` must be a finite number; you sent "nan".'),
        ("get_activities", {"types": ["x" * 51]}, "Item 1 of `types` takes at most 50 characters; you sent 51."),
        ("get_activities", {}, "This operation needs `chembl_id`, `uniprot_id` or both."),
    ],
)
def test_a_wrong_argument_is_explained_in_a_whole_sentence(operation, arguments, message):
    assert refusal(operation, **arguments).message == message


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_no_wrong_value_of_any_argument_gets_pydantics_own_words(operation):
    values = [None, True, -1, 0.5, 10**30, "9" * 5_000, "inf", "", "x", [], [[]], ["x"] * 3_000, {"a": 1}]
    errors = []
    for name, value in product(operation.arguments, values):
        try:
            parse(operation.name, **{**operation.example.arguments, name: value})
        except BiorelayError as refused:
            errors.append(refused.error)
    assert [error.message for error in errors if " should " in error.message] == []
    assert max(len(error.encode()) for error in errors) < 1_500


def test_a_cursor_belongs_to_its_query_but_not_to_a_page_size():
    page, pagination = parse("search_compounds", query="aspirin").cut_page(range(25), 10)
    following = parse("search_compounds", query="aspirin", cursor=pagination.cursor, page_size=20, slim=True)
    rest, last = following.cut_page(range(25), 20)
    assert [*page, *rest] == list(range(25))
    assert json.loads(last.encode()) == {"cursor": None, "total_count": 25, "page_size": 20}
    assert refusal("search_compounds", query="other", cursor=pagination.cursor).code == "INVALID_ARGUMENT"
    assert refusal("search_genes", query="aspirin", cursor=pagination.cursor).code == "INVALID_ARGUMENT"


@given(st.text())
def test_arbitrary_text_is_no_cursor(text):
    with pytest.raises(InvalidArgumentError):
        cursors.decode("query", text)


def test_scores_follow_the_rank():
    assert [rank_score(rank) for rank in (0, 1, 7, 18, 500)] == [1.0, 0.95, 0.65, 0.1, 0.1]
