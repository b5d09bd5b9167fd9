"""biorelay's sources, imitated over HTTP on one port.

`server` reads a request, `traffic` counts it and picks its fault, and a module of `sources` answers it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from biorelay_simulator.faults import Fault
    from biorelay_simulator.habits import Habits
    from biorelay_simulator.simulator import Simulator, serve
    from biorelay_simulator.traffic import Arrival, Stats

__all__ = ["Arrival", "Fault", "Habits", "Simulator", "Stats", "serve"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that a command line can import `command` without the server and its data.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".simulator", __name__), name)
