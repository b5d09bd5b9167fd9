"""Whatever comes in, from a caller or from a source, the right answer or an error goes out, and never by a crash."""

import io
import json
import os
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from biorelay._connection import in_process
from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.environment import Environment
from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.protocol import CallOptions
from biorelay_workers.runtime.http import HttpClient
from biorelay_workers.runtime.settings import read_worker_settings
from tests.network.damage import WHOLE_DAMAGES, changed_anyhow, inner_damages
from tests.support.relay import without_waits

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=12)
SYNTAX = st.text("\"'()[]{}:;,*?/\\%&#+=<>. \r\t0129aZ", min_size=2, max_size=12)
VALUES = SYNTAX | SCALARS | st.lists(SYNTAX | SCALARS, max_size=3) | st.dictionaries(SYNTAX, SCALARS, max_size=1)
ABOUT_THE_ANSWER = {"provenance", "warnings", "route", "source", "source_version"}
COUNTS = {"total_count", "score"}
"""These follow from the number of items, and so change when one is left out."""
quick = settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


@pytest.fixture
async def send(simulator, caplog):
    async def send(operation, body):
        try:
            reply = await caller.request(operation.subject, body, CallOptions(fresh=True))
            operation.reply.model_validate_json(reply)
        except BiorelayError as error:
            reply = error.envelope.encode()
        assert not [record.exc_info for record in caplog.records if record.exc_info]
        return json.loads(reply)

    worker_settings = without_waits(read_worker_settings(Environment(os.environ)))
    async with in_process(replace(worker_settings, retry_delays=(0,), cache_size=0)) as caller:
        yield send


@settings(quick, max_examples=100)
@given(name=st.sampled_from(sorted(OPERATIONS)), body=st.binary() | st.integers(1, 5_000).map(lambda n: b"[" * n))
async def test_arbitrary_bytes(send, name, body):
    assert (await send(OPERATIONS[name], body))["error"]["code"] == "INVALID_ARGUMENT"


@pytest.mark.parametrize("name", OPERATIONS)
@quick
@given(data=st.data())
async def test_arbitrary_arguments(send, name, data):
    operation = OPERATIONS[name]
    changed = {data.draw(st.sampled_from(list(operation.arguments))): data.draw(VALUES)}
    reply = await send(operation, json.dumps({**operation.example.arguments, **changed}).encode())
    assert reply["success"] or reply["error"]["code"] != "UPSTREAM_ERROR"


@pytest.fixture
def ask_example(send):
    """`await ask_example(name, change)` calls an operation while `change(path, body)` rewrites its sources' replies."""
    real_send = HttpClient.send

    async def ask_example(name, change):
        async def changing_send(client, request, *arguments):
            response = await real_send(client, request, *arguments)
            with response.body:
                body = response.stream().read()
            return response._replace(body=io.BytesIO(change(request.path, body)))

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(HttpClient, "send", changing_send)
            return await send(OPERATIONS[name], json.dumps(dict(OPERATIONS[name].example.arguments)).encode())

    return ask_example


@pytest.mark.parametrize("name", OPERATIONS)
async def test_a_damaged_reply_gives_the_right_answer_or_none(ask_example, name):
    bodies = {}

    def note(path, body):
        bodies.setdefault(path, body)
        return body

    right = await ask_example(name, note)
    assert right["success"]

    wrong = {}
    for path, body in bodies.items():
        # The operations across sources read no reply themselves.
        damages = WHOLE_DAMAGES if OPERATIONS[name].source == "graph" else WHOLE_DAMAGES | inner_damages(body)
        for kind, damage in damages.items():
            reply = await ask_example(name, partial(damage_at, path, damage))
            if found := differences(reply, right, is_incomplete(reply)):
                wrong[path, kind] = found
    assert not wrong


@pytest.mark.parametrize("name", OPERATIONS)
@quick
@given(chance=st.randoms(use_true_random=True))
async def test_any_change_to_a_reply_crashes_nothing_and_is_not_blamed_on_the_caller(ask_example, name, chance):
    """Such a change may leave a sound reply that says something else, so the answer itself cannot be judged."""
    reply = await ask_example(name, lambda path, body: changed_anyhow(body, chance) if chance.random() < 0.7 else body)
    assert reply["success"] or reply["error"]["code"] != "INVALID_ARGUMENT"


def damage_at(damaged_path, damage, path, body):
    return damage(body) if path == damaged_path else body


def is_incomplete(reply):
    return any(warning["code"] == "incomplete" for warning in reply.get("warnings", ()))


def differences(found, right, may_lack, place="reply"):
    """Where an answer is not the right one. An error that blames the source is no answer, and so no wrong one."""
    if found == right or (may_lack and found is None):
        return []
    if isinstance(found, dict) and isinstance(right, dict):
        if found.get("error", {}).get("code", found.get("error_code")) == "UPSTREAM_ERROR":
            return []
        if may_lack and found.get("status") == "error" and "items" not in found:
            return []  # A part of a gene's trace.
        ignored = ABOUT_THE_ANSWER | COUNTS if may_lack else ABOUT_THE_ANSWER
        pairs = {key: (found.get(key), right.get(key)) for key in sorted((found | right).keys() - ignored)}
    elif isinstance(found, list) and isinstance(right, list) and len(found) == len(right):
        pairs = dict(enumerate(zip(found, right, strict=True)))
    elif may_lack and isinstance(found, list) and isinstance(right, list):
        strangers = [item for item in found if all(differences(item, each, may_lack) for each in right)]
        return [f"{place} holds {item!r:.60}" for item in strangers]
    else:
        return [f"{place} is {found!r:.60}, not {right!r:.60}"]
    return [each for key, pair in pairs.items() for each in differences(*pair, may_lack, f"{place}.{key}")]
