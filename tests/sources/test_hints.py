"""Every id in a reply can be passed on, and every hint leads to success. All cases follow from the catalogue."""

import json
import re

import pytest

from biorelay_contracts import curies
from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.errors import BiorelayError, UnresolvedEntityError
from biorelay_contracts.validation import parse_request

KINDS = [kind for kind in vars(curies).values() if isinstance(kind, curies.Curie)]
NEAR_MISSES = [prefix + kind.local(kind.example) for kind in KINDS for prefix in (kind.prefix, kind.prefix.lower(), "")]
ONLY_FOR_CITING = {"assay_id", "document_id", "term", "efo_id"}
"""Fields whose ids no operation reads, or not always: ChEMBL has disease terms that Open Targets has given up."""
CALL_IN_A_HINT = re.compile(r'call (\w+) with ((?:\w+=(?:"[^"]*"|\[[^]]*\])(?: and )?)+)')


def refusal(operation, arguments):
    """The error that the arguments get before any request, or None."""
    try:
        parse_request(operation.request, json.dumps(arguments).encode())
    except BiorelayError as error:
        return error
    return None


STRICT = [
    (operation, name)
    for operation in OPERATIONS.values()
    for name in operation.arguments
    if isinstance(refusal(operation, {name: "nonsense"}), UnresolvedEntityError)
]
"""Each argument that takes only identifiers, with its operation."""
EACH_STRICT = pytest.mark.parametrize(
    ("operation", "name"),
    [each for each in STRICT if each[1] in each[0].example.arguments],
    ids=lambda value: getattr(value, "name", value),
)


def texts_in(value, path=()):
    """Each text of a reply, with the names of the fields that lead to it."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item, path)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from texts_in(item, (*path, name))


async def follow_call(ask, hint):
    """The reply to the call that a hint spells out, or None if it has none."""
    if not (spelt := CALL_IN_A_HINT.search(hint)):
        return None
    arguments = dict(part.split("=", 1) for part in spelt[2].split(" and ") if part)
    return await ask(spelt[1], **{name: json.loads(value) for name, value in arguments.items()})


async def is_read_somewhere(ask, curie):
    for operation, name in STRICT:
        if not refusal(operation, {name: curie}) and (await ask(operation.name, **{name: curie}))["success"]:
            return True
    return (await ask("map_identifiers", ids=[curie], to="entrez"))["items"][0]["status"] == "ok"


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
async def test_every_kind_of_id_in_a_reply_can_be_passed_on(ask, operation):
    reply = await ask(operation.name, **operation.example.arguments)
    assert reply["success"], reply
    first_ids = {}
    for path, text in texts_in(reply):
        is_pmid = path[-1] in ("pmid", "pmids")
        if path[-1] not in ONLY_FOR_CITING and (is_pmid or any(kind.canonical(text) for kind in KINDS)):
            first_ids.setdefault(path, text)
    assert {path: curie for path, curie in first_ids.items() if not await is_read_somewhere(ask, curie)} == {}


@EACH_STRICT
async def test_the_search_in_a_hint_gives_an_id_that_the_argument_takes(ask, operation, name):
    hint = refusal(operation, {name: "nonsense"}).error.recovery_hint
    searches = [OPERATIONS[word] for word in re.findall(r"\w+", hint) if word in OPERATIONS]
    field = tuple(re.search(r"pass the `?([\w.]+)`? of", hint)[1].split("."))
    assert searches
    for search in searches:
        reply = await ask(search.name, **search.example.arguments)
        found = next(text for path, text in texts_in(reply) if path[-len(field) :] == field)
        assert not isinstance(refusal(operation, {name: found}), UnresolvedEntityError), (search.name, found)


@EACH_STRICT
async def test_a_correction_or_a_conversion_in_a_hint_gives_an_id_that_the_argument_takes(ask, operation, name):
    for text in NEAR_MISSES:
        if not isinstance(error := refusal(operation, {name: text}), UnresolvedEntityError):
            continue
        hint = error.error.recovery_hint
        if meant := re.match(r"Did you mean (\S+?)(?:\?| or )", hint):
            assert not isinstance(refusal(operation, {name: meant[1]}), UnresolvedEntityError), hint
        elif "map_identifiers" in hint:
            (match, *_) = (await follow_call(ask, hint))["items"][0]["matches"]
            kind = next(kind for kind in KINDS if f"in the form {kind.example}." in hint)
            assert not isinstance(refusal(operation, {name: kind.of(kind.local(match))}), UnresolvedEntityError), hint


@pytest.mark.parametrize(
    ("operation", "name"), [("get_drug", "chembl_id"), ("trace_drug", "id"), ("get_target_drugs", "uniprot_id")]
)
async def test_a_target_in_the_wrong_place_leads_to_its_potencies(ask, operation, name):
    target = (await ask("trace_drug", id="CHEMBL:941"))["targets"][0]["id"]
    reply = await follow_call(ask, (await ask(operation, **{name: target}))["error"]["recovery_hint"])
    assert {item["target_id"] for item in reply["items"]} == {target}


@pytest.mark.parametrize("operation", ["get_enrichment", "get_network", "get_network_image_url"])
async def test_symbols_in_place_of_string_ids_lead_to_one_call_for_all(ask, operation):
    symbols = ["TP53", "MDM2"]
    assert "match_proteins with the whole list" in (await ask(operation, string_ids=symbols))["error"]["recovery_hint"]
    matched = await ask("match_proteins", symbols=symbols)
    assert (await ask(operation, string_ids=[item["matches"][0]["id"] for item in matched["items"]]))["success"]
