"""The time that a command takes to start."""

import json
from statistics import median

from benchmarks import questions
from benchmarks.figures import Figure, Target
from benchmarks.processes import run_biorelay
from benchmarks.questions import expect
from benchmarks.testbed import open_testbed
from biorelay_simulator import generated


async def start_up(quick: bool) -> list[Figure]:
    runs = range(1 if quick else 5)
    call = ("call", "get_compound", f"pubchem_id={questions.compound_id(1)}", "--json")
    with open_testbed() as testbed:
        run_biorelay(testbed.standalone_environment, *call)
        helps = [run_biorelay(testbed.standalone_environment, "--help") for _ in runs]
        calls = [run_biorelay(testbed.standalone_environment, *call) for _ in runs]
    for reply in (json.loads(each.output) for each in calls):
        expect((reply["inchikey"], reply["provenance"]["cached"]), (generated.inchikey(1), True))
    return [
        Figure("`biorelay --help`, p50", median(each.seconds for each in helps), "s", Target("at most", 0.3)),
        Figure("A cached `biorelay call`, p50", median(each.seconds for each in calls), "s", Target("at most", 1)),
    ]
