from types import SimpleNamespace

import pytest

from biorelay_simulator import Fault, Habits, traffic
from biorelay_simulator.source import Request


def properties(http, *cids):
    return http.post("/rest/pug/compound/cid/property/SMILES/JSON", data={"cid": ",".join(map(str, cids))}).status_code


def test_a_block_begins_after_so_many_requests_and_each_request_into_it_prolongs_it(sources, http, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(traffic, "time", SimpleNamespace(monotonic=lambda: clock.now, time=lambda: clock.now))
    sources.set_habits("pubchem", Habits(block_after=2, block_seconds=100))
    statuses = []
    for clock.now in (0, 1, 2, 90, 180, 290, 291):
        statuses.append(properties(http, 2244))
    assert statuses == [200, 200, 503, 503, 503, 200, 200]
    assert sources.stats()["pubchem"].blocked == 3


def test_a_bad_record_fails_the_requests_that_name_it_and_no_others(sources, http):
    sources.set_habits("pubchem", Habits(bad_records=["2244"]))
    assert [properties(http, 962, 2244), properties(http, 962, 22440), properties(http, 2244)] == [500, 200, 500]


def test_a_batch_past_the_largest_times_out(sources, http):
    assert http.post("/_simulator/habits", json={"source": "pubchem", "largest_batch": 2}).json() == {"ok": True}
    assert [properties(http, 1, 2), properties(http, 1, 2, 3)] == [200, 504]
    sources.reset()
    assert properties(http, 1, 2, 3) == 200


@pytest.mark.parametrize(
    "request_",
    [
        Request("GET", "/molecule/1,2,3/json", {}, {}),
        Request("GET", "/cid/1,2,3/property/a,b,c,d/JSON", {}, {}),
        Request("GET", "/summary", {"id": ["1", "2", "3"], "fields": ["a,b,c,d"]}, {}),
        Request("GET", "/search", {"term": ["a OR b OR c"]}, {}),
        Request("POST", "/network", {"identifiers": ["a\rb\rc"]}, {}),
        Request("POST", "/ids", {}, {"content-type": "text/plain"}, b"a,b,c"),
        Request("POST", "/lookup", {}, {"content-type": "application/json"}, b'{"variables": {"ids": [1, 2, 3]}}'),
    ],
)
def test_each_id_takes_time_however_the_list_is_sent(request_):
    assert Habits(seconds_per_id=2).fault_for(request_) == Fault(delay=6)


@pytest.mark.parametrize(
    "wrong", [{"block_after": -1}, {"bad_records": "2244"}, {"seconds_per_id": "slow"}, {"largest_batch": 0}]
)
def test_a_wrong_habit_is_named(http, wrong):
    response = http.post("/_simulator/habits", json={"source": "pubchem", **wrong})
    assert response.status_code == 400
    assert response.json()["error"].startswith(f"{next(iter(wrong))} must be")
