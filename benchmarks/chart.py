"""The chart of the comparison: one panel for each workload, one bar for each run."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.figures import ClientRun
from benchmarks.markdown import number

OURS, THEIRS, REFUSED = "#0072b2", "#a6a6a6", "#b3400a"
ROOM_FOR_LABELS = 1.4


def draw(runs: Sequence[ClientRun], path: Path) -> None:
    workloads = list(dict.fromkeys(run.workload for run in runs))
    # Text stays text, which keeps the file small, and a fixed salt keeps its ids the same from run to run.
    with matplotlib.rc_context(
        {"svg.fonttype": "none", "svg.hashsalt": "biorelay", "font.size": 9, "font.sans-serif": ["DejaVu Sans"]}
    ):
        figure = Figure(figsize=(7.5, 0.22 * len(runs) + 0.6 * len(workloads) + 0.3), layout="constrained")
        figure.suptitle("Lookups a second under one enforced quota (simulated sources)", weight="bold")
        for place, workload in enumerate(workloads, 1):
            _draw_panel(
                figure.add_subplot(len(workloads), 1, place),
                workload,
                [run for run in runs if run.workload == workload],
            )
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def _draw_panel(axes: Axes, workload: str, runs: Sequence[ClientRun]) -> None:
    names = [f"{run.client}, {run.processes} process{'es' * (run.processes > 1)}" for run in runs]
    bars = axes.barh(names, [run.rate for run in runs], color=[OURS if run.is_ours else THEIRS for run in runs])
    for label, run in zip(axes.bar_label(bars, list(map(_label, runs)), padding=4), runs, strict=True):
        label.set_color(REFUSED if run.traffic.refused else "black")
    axes.set_title(workload, loc="left", fontsize=9, weight="bold")
    axes.set_xlim(0, max(1, *(run.rate for run in runs)) * ROOM_FOR_LABELS)
    axes.set_xticks([])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _label(run: ClientRun) -> str:
    refusals = f"  ({run.traffic.refused} of {run.traffic.requests} requests refused)" if run.traffic.refused else ""
    return number(run.rate) + refusals
