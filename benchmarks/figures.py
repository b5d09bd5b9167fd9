"""What a measurement yields."""

import operator
import platform
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import psutil

_RELATIONS = {"under": operator.lt, "at most": operator.le, "at least": operator.ge}


class BenchmarkError(Exception):
    """The work failed, so there is no figure for it."""


@dataclass(frozen=True)
class Traffic:
    """Requests as the simulator counted them. `peak` is the most arrivals at one source in a sliding second."""

    requests: int
    peak: int
    refused: int


class Target(NamedTuple):
    relation: Literal["under", "at most", "at least"]
    bound: float


@dataclass(frozen=True)
class Figure:
    label: str
    value: float
    unit: str
    target: Target | None = None
    traffic: Traffic | None = None

    @property
    def holds(self) -> bool:
        """Whether the figure is acceptable. It never is if a quota was exceeded to reach it."""
        if self.traffic and self.traffic.refused:
            return False
        return self.target is None or _RELATIONS[self.target.relation](self.value, self.target.bound)


@dataclass(frozen=True)
class Lap:
    """One contender's run of the work of a comparison."""

    work: str
    contender: str
    processes: int
    asked: int
    finished: int
    seconds: float
    traffic: Traffic

    @property
    def rate(self) -> float:
        return self.finished / self.seconds

    @property
    def is_ours(self) -> bool:
        return self.contender == "biorelay"

    @property
    def holds(self) -> bool:
        return not self.is_ours or (self.finished == self.asked and not self.traffic.refused)


def describe_machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{_processor()}, {psutil.cpu_count()} cores, {memory:.0f} GB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
