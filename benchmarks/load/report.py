"""What a load test found."""

import datetime
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.calls import WRONG, CallStats
from benchmarks.figures import Traffic, describe_machine
from benchmarks.load.faults import REDIS_RESTART
from benchmarks.markdown import number, table
from benchmarks.testbed import QUOTAS
from biorelay_contracts.catalogue import SOURCES

PERCENTILES = {"p50": 50, "p95": 95, "p99": 99, "Slowest": 100}
REQUESTS_TO_LEARN_OF_A_BLOCK = 12
"""Five refusals in a row, those that were in flight beside them, and the first probes."""


class MemorySample(NamedTuple):
    """Workers' megabytes, so many seconds into the run."""

    seconds: float
    first_worker: float
    largest_worker: float


@dataclass
class Report:
    """The outcome of one run. `incidents` are failures of the fleet that no caller saw."""

    seconds: float
    callers: int
    workers: int
    rough: bool = False
    stats_by_kind: dict[str, CallStats] = field(default_factory=dict)
    traffic: dict[str, Traffic] = field(default_factory=dict)
    faults: Counter[str] = field(default_factory=Counter)
    memory: list[MemorySample] = field(default_factory=list)
    incidents: list[str] = field(default_factory=list)

    def problems(self) -> list[str]:
        failures = [
            f"{kind} in {times:,} calls ({callers}), such as: {stats.examples[kind]}"
            for callers, stats in self.stats_by_kind.items()
            for kind, times in stats.failures.items()
        ]
        excesses = [
            f"{SOURCES[source].title} saw {traffic.peak} arrivals in a second and refused {traffic.refused}"
            for source, traffic in self.traffic.items()
            if traffic.refused or traffic.peak > QUOTAS[source]
        ]
        # The pause lies in Redis, so a restart makes the fleet learn of the block again.
        allowed = REQUESTS_TO_LEARN_OF_A_BLOCK * (1 + self.faults[REDIS_RESTART])
        blocks = [
            f"{SOURCES[source].title} got {traffic.blocked} requests during its block"
            for source, traffic in self.traffic.items()
            if traffic.blocked > allowed
        ]
        return failures + excesses + blocks + self.incidents

    def markdown(self) -> str:
        verdict = "\n".join(f"- **{problem}**" for problem in self.problems())
        return "\n\n".join(
            [
                self._circumstances(),
                verdict or self._success(),
                self._calls_table(),
                self._sources_table(),
                self._memory_table(),
            ]
        )

    def _success(self) -> str:
        errors = sum((stats.true_errors for stats in self.stats_by_kind.values()), Counter[str]())
        if not errors:
            return "No call failed, no answer was wrong and no quota was exceeded."
        return f"Every call got its own answer or a true error, and no quota was exceeded.\nErrors: {_listed(errors)}."

    def _circumstances(self) -> str:
        sources = "rough" if self.rough else "calm"
        return (
            f"{self.callers} callers for {number(self.seconds)} s on {self.workers} workers, "
            f"against {sources} simulated sources.\n"
            f"Measured on {datetime.date.today()} ({describe_machine()}).\nFaults: {_listed(self.faults)}."
        )

    def _calls_table(self) -> str:
        rows = (
            (
                kind,
                stats.calls,
                stats.true_errors.total(),
                stats.failures.total() - stats.failures[WRONG],
                stats.failures[WRONG],
                *(f"{number(stats.percentile(percent))} s" for percent in PERCENTILES.values()),
            )
            for kind, stats in self.stats_by_kind.items()
            if stats.calls
        )
        return table(("Callers", "Calls", "True errors", "Failed", "Wrong", *PERCENTILES), rows)

    def _sources_table(self) -> str:
        rows = (
            (SOURCES[source].title, traffic.requests, traffic.peak, QUOTAS[source], traffic.refused, traffic.blocked)
            for source, traffic in self.traffic.items()
        )
        return table(("Source", "Requests", "Peak a second", "Quota", "Refused", "Into a block"), rows)

    def _memory_table(self) -> str:
        return table(
            ("Memory in MB, after", *(f"{sample.seconds:.0f} s" for sample in self.memory)),
            [
                ("The worker that lived throughout", *(round(sample.first_worker) for sample in self.memory)),
                ("The largest worker", *(round(sample.largest_worker) for sample in self.memory)),
            ],
        )


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({times:,})" for name, times in counts.items()) or "none"
