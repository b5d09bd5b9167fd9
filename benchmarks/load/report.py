"""What a load test found."""

import datetime
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.calls import WRONG, Tally
from benchmarks.figures import Traffic, describe_machine
from benchmarks.markdown import number, table
from benchmarks.rig import CEILINGS
from biorelay_contracts.catalogue import SOURCES

PERCENTILES = {"p50": 50, "p95": 95, "p99": 99, "Slowest": 100}


class MemorySample(NamedTuple):
    seconds: float
    first_worker: float
    largest_worker: float


@dataclass
class Report:
    seconds: float
    callers: int
    workers: int
    tallies: dict[str, Tally] = field(default_factory=dict)
    traffic: dict[str, Traffic] = field(default_factory=dict)
    faults: Counter[str] = field(default_factory=Counter)
    memory: list[MemorySample] = field(default_factory=list)
    incidents: list[str] = field(default_factory=list)

    def problems(self) -> list[str]:
        failures = [
            f"{kind} in {times:,} {priority} calls, such as: {tally.examples[kind]}"
            for priority, tally in self.tallies.items()
            for kind, times in tally.failures.items()
        ]
        excesses = [
            f"{SOURCES[source].title} saw {traffic.peak} arrivals in a second and refused {traffic.refused}"
            for source, traffic in self.traffic.items()
            if traffic.refused or traffic.peak > CEILINGS[source]
        ]
        return failures + excesses + self.incidents

    def markdown(self) -> str:
        verdict = "\n".join(f"- **{problem}**" for problem in self.problems())
        return "\n\n".join(
            [
                self._circumstances(),
                verdict or "No call failed, no answer was wrong and no quota was exceeded.",
                self._calls_table(),
                self._sources_table(),
                self._memory_table(),
            ]
        )

    def _circumstances(self) -> str:
        faults = ", ".join(f"{name} ({times})" for name, times in self.faults.items()) or "none"
        return (
            f"{self.callers} callers for {number(self.seconds)} s on {self.workers} workers, against the simulator.\n"
            f"Measured on {datetime.date.today()} ({describe_machine()}).\nFaults: {faults}."
        )

    def _calls_table(self) -> str:
        rows = (
            (
                priority,
                tally.calls,
                tally.failures.total() - tally.failures[WRONG],
                tally.failures[WRONG],
                *(f"{number(tally.percentile(percent))} s" for percent in PERCENTILES.values()),
            )
            for priority, tally in self.tallies.items()
            if tally.calls
        )
        return table(("Priority", "Calls", "Failed", "Wrong", *PERCENTILES), rows)

    def _sources_table(self) -> str:
        rows = (
            (SOURCES[source].title, traffic.requests, traffic.peak, CEILINGS[source], traffic.refused)
            for source, traffic in self.traffic.items()
        )
        return table(("Source", "Requests", "Peak a second", "Ceiling", "Refused"), rows)

    def _memory_table(self) -> str:
        return table(
            ("Memory in MB, after", *(f"{sample.seconds:.0f} s" for sample in self.memory)),
            [
                ("The worker that lived throughout", *(round(sample.first_worker) for sample in self.memory)),
                ("The largest worker", *(round(sample.largest_worker) for sample in self.memory)),
            ],
        )
