import socket
import subprocess
import sys

import psutil
import pytest

from benchmarks import __main__ as benchmark
from benchmarks.comparison.contenders import CONTENDERS, LOOKUPS, Contender
from benchmarks.comparison.race import ROOT
from benchmarks.comparison.runner import Assignment, Fetcher, OutOfTimeError
from benchmarks.load import __main__ as load_test
from benchmarks.load import faults
from biorelay_simulator import Fault

EVERY_CONTENDER = [
    pytest.param(work, each, id=f"{work}: {each.name}") for work in CONTENDERS for each in CONTENDERS[work]
]


def fetcher(contender, simulator, seconds=30):
    unpaced = Contender(contender.name, contender.send)
    return Fetcher(unpaced, Assignment("any", contender.name, [1], seconds, simulator.url))


@pytest.mark.parametrize(("work", "contender"), EVERY_CONTENDER)
async def test_a_contender_makes_the_requests_that_biorelay_makes(work, contender, simulator, ask):
    if work == "compounds":
        await ask("get_compound", pubchem_id="PubChem:CID800000007")
    else:
        await ask("get_gene", entrez_id="NCBIGene:800000007", slim=True)
    ours = {request.path for request in simulator.requests()}
    simulator.reset()
    LOOKUPS[work](fetcher(contender, simulator), [7])
    assert sorted(request.path.replace("/800000007", "") for request in simulator.requests()) == sorted(ours)


@pytest.mark.parametrize("contender", CONTENDERS["compounds"][:2], ids=lambda contender: contender.name)
def test_a_refused_contender_stops_when_its_time_is_over(contender, simulator):
    simulator.inject("pubchem", Fault(status=503))
    with pytest.raises(OutOfTimeError):
        LOOKUPS["compounds"](fetcher(contender, simulator, seconds=0), [7])


def test_a_contender_reaches_only_the_server_that_it_is_given():
    script = """
import socket, sys
from benchmarks.comparison.runner import confine_to
given, other = (("127.0.0.1", int(port)) for port in sys.argv[1:])
confine_to([f"http://127.0.0.1:{given[1]}"])
socket.create_connection(given).close()
for reach in (socket.socket().connect, lambda address: socket.getaddrinfo(*address)):
    try:
        reach(other)
    except RuntimeError:
        print("stopped")
"""
    with socket.create_server(("127.0.0.1", 0)) as given, socket.create_server(("127.0.0.1", 0)) as other:
        ports = [str(server.getsockname()[1]) for server in (given, other)]
        output = subprocess.check_output([sys.executable, "-c", script, *ports], cwd=ROOT, encoding="utf-8")
    assert output.split() == ["stopped", "stopped"]


def test_a_scenario_runs_on_real_processes_and_leaves_none(capsys):
    before = psutil.Process().children()
    assert benchmark.main(["mapping", "--quick"]) == 0
    assert "| 50 UniProt accessions to NCBI Gene |" in capsys.readouterr().out
    assert set(psutil.Process().children()) <= set(before)


def test_the_load_test_breaks_a_part_and_writes_its_report(tmp_path, monkeypatch):
    page = tmp_path / "fleet.md"
    page.write_text("Before.\n<!-- load test -->\nOld.\n<!-- /load test -->\nAfter.\n", encoding="utf-8")
    monkeypatch.setattr(load_test, "PAGE", page)
    monkeypatch.setattr(faults, "FREEZE", 2.0)
    assert load_test.main(["--seconds", "2", "--callers", "10", "--write"]) == 0
    text = page.read_text(encoding="utf-8")
    assert text.startswith("Before.\n<!-- load test -->\n10 callers for 2 s")
    assert "worker frozen (1)" in text
    assert text.endswith("|\n<!-- /load test -->\nAfter.\n")
