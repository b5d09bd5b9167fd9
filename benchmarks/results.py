"""The latest outcome of each scenario, kept in one file from which the page and the chart are made."""

import datetime
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from benchmarks import markdown
from benchmarks.figures import Figure, Lap, Traffic, describe_machine

PAGE = "performance.md"
RESULTS = "performance.json"
CHART = "performance.svg"
SECTIONS = ("machine", "targets", "comparison")

_TRAFFIC_COLUMNS = ("Requests", "Peak a second", "Refused")


class Outcome(BaseModel):
    date: datetime.date = Field(default_factory=datetime.date.today)
    machine: str = Field(default_factory=describe_machine)
    figures: list[Figure] = []
    laps: list[Lap] = []
    failure: str | None = None

    @property
    def holds(self) -> bool:
        return not self.failure and all(each.holds for each in self.figures) and all(lap.holds for lap in self.laps)


class Results(BaseModel):
    version: Literal[1] = 1
    scenarios: dict[str, Outcome] = {}

    @property
    def laps(self) -> list[Lap]:
        return [lap for outcome in self.scenarios.values() for lap in outcome.laps]

    def targets_table(self) -> str:
        rows: list[tuple[object, ...]] = []
        for name, outcome in self.scenarios.items():
            rows += [(f"`{name}`", *_figure_row(figure)) for figure in outcome.figures]
            if outcome.failure:
                rows.append((f"`{name}`", outcome.failure, "", "", "**failed**", *_traffic_cells(None)))
        header = ("Scenario", "Work", "Measured", "Target", "Met", *_TRAFFIC_COLUMNS)
        return markdown.table(header, rows) if rows else ""

    def comparison_tables(self) -> str:
        header = ("Client", "Processes", "Lookups a second", "Finished", "Seconds", *_TRAFFIC_COLUMNS)
        return "\n\n".join(
            f"{work}:\n\n{markdown.table(header, (_lap_row(lap) for lap in self.laps if lap.work == work))}"
            for work in dict.fromkeys(lap.work for lap in self.laps)
        )

    def circumstances(self) -> str:
        runs: dict[str, list[str]] = {}
        for name, outcome in self.scenarios.items():
            runs.setdefault(f"Measured on {outcome.date} ({outcome.machine})", []).append(f"`{name}`")
        return "\n".join(f"{run}: {', '.join(names)}." if len(runs) > 1 else f"{run}." for run, names in runs.items())


def publish(new: Results, order: Iterable[str], folder: Path) -> None:
    """Record new outcomes. Scenarios that were not run keep their figures; those that no longer exist lose them."""
    from benchmarks import chart  # Matplotlib is slow to import, and only writing needs it.

    file = folder / RESULTS
    known = (Results.model_validate_json(file.read_bytes()) if file.exists() else Results()).scenarios | new.scenarios
    results = Results(scenarios={name: known[name] for name in order if name in known})
    file.write_text(results.model_dump_json(indent=1, exclude_none=True) + "\n", encoding="utf-8", newline="\n")
    comparison = ""
    if results.laps:
        chart.draw(results.laps, folder / CHART)
        comparison = f"![Lookups a second of each client]({CHART})\n\n{results.comparison_tables()}"
    for name, content in zip(SECTIONS, (results.circumstances(), results.targets_table(), comparison), strict=True):
        markdown.fill_section(folder / PAGE, name, content)


def _figure_row(figure: Figure) -> tuple[object, ...]:
    def amount(value: float) -> str:
        return f"{markdown.number(value)} {figure.unit}"

    target = f"{figure.target.relation} {amount(figure.target.bound)}" if figure.target else ""
    verdict = "**no**" if not figure.holds else "yes" if figure.target else ""
    return figure.label, amount(figure.value), target, verdict, *_traffic_cells(figure.traffic)


def _lap_row(lap: Lap) -> tuple[object, ...]:
    finished = "all" if lap.finished == lap.asked else lap.finished
    return lap.contender, lap.processes, lap.rate, finished, lap.seconds, *_traffic_cells(lap.traffic)


def _traffic_cells(traffic: Traffic | None) -> tuple[object, ...]:
    return (traffic.requests, traffic.peak, traffic.refused) if traffic else ("",) * len(_TRAFFIC_COLUMNS)
