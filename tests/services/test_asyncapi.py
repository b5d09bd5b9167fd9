import json
from pathlib import Path

import jsonschema
import pytest

from biorelay_contracts.catalogue import OPERATIONS
from scripts import generate_asyncapi
from tests.support.node import run_script

PARSER = Path(__file__).with_name("parse_asyncapi.js")


@pytest.fixture(scope="module")
def document():
    return json.loads(generate_asyncapi.render())


async def test_the_official_parser_reads_every_operation(document):
    subjects = [operation.subject for operation in OPERATIONS.values()]
    assert await run_script(PARSER, document) == {"problems": [], "subjects": subjects}


async def test_the_official_parser_would_notice_a_fault(document):
    # One operation is enough, and the parser takes seconds for all.
    faulty = document | {
        "operations": {"get_gene": document["operations"]["get_gene"] | {"action": "answer"}},
        "channels": {name: document["channels"][name] for name in ("get_gene", "get_gene_reply")},
    }
    problems = (await run_script(PARSER, faulty))["problems"]
    assert any(problem.startswith("operations/get_gene/action") for problem in problems), problems


@pytest.mark.parametrize("name", OPERATIONS)
async def test_real_messages_fit_the_document(document, ask, name):
    arguments = dict(OPERATIONS[name].example.arguments)
    request = document["channels"][name]["messages"]["request"]["payload"]
    success = document["channels"][f"{name}_reply"]["messages"]["success"]["payload"]
    error = document["components"]["messages"]["error"]["payload"]
    reply, refusal = await ask(name, **arguments), await ask(name, misspelt=1)

    jsonschema.validate(arguments, request)
    jsonschema.validate(reply, success)
    jsonschema.validate(refusal, error)
    assert not jsonschema.Draft7Validator(success).is_valid(refusal)
