"""Measure biorelay against its targets and against other clients. Exits 1 if a target is missed."""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import replace

import anyio

from benchmarks import markdown, results
from benchmarks.figures import ClientRun, Figure
from benchmarks.processes import interruptible
from benchmarks.results import Outcome, Results
from benchmarks.scenarios import ONLY_WHEN_NAMED, SCENARIOS


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    measured = Results()
    for name in dict.fromkeys(options.scenarios or (each for each in SCENARIOS if each not in ONLY_WHEN_NAMED)):
        print(f"Measuring {name} ...", end=" ", file=sys.stderr, flush=True)
        began = time.perf_counter()
        measured.scenarios[name] = measure(name, options.quick)
        print(f"{time.perf_counter() - began:.0f} s", file=sys.stderr)
    parts = (measured.circumstances(), measured.targets_table(), measured.comparison_tables(), measured.rough_tables())
    print(*filter(None, parts), sep="\n\n")
    if options.write:
        results.publish(measured, SCENARIOS, markdown.DOCS)
    if missed := [name for name, outcome in measured.scenarios.items() if not outcome.holds]:
        print(f"\nMissed or failed: {', '.join(missed)}", file=sys.stderr)
    return 1 if missed else 0


def measure(name: str, quick: bool) -> Outcome:
    try:
        found = anyio.run(SCENARIOS[name], quick)
    except Exception as error:  # One broken scenario must not cost the figures of the others.
        return Outcome(failure=_describe(error))
    figures = [each for each in found if isinstance(each, Figure)]
    if quick:
        figures = [replace(figure, target=None) for figure in figures]
    return Outcome(figures=figures, runs=[each for each in found if isinstance(each, ClientRun)])


def _describe(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _describe(error.exceptions[0])
    return f"{type(error).__name__}: {error}"


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    choices = f"of {', '.join(SCENARIOS)} (default: all but {', '.join(ONLY_WHEN_NAMED)})"
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=choices)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="tiny sizes: checks answers and quotas, but no target")
    mode.add_argument("--write", action="store_true", help=f"put the figures into docs/{results.PAGE}")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.scenarios if name not in SCENARIOS]:
        parser.error(f"there is no scenario {unknown[0]!r}; choose from {', '.join(SCENARIOS)}")
    try:
        for section in results.SECTIONS if options.write else ():
            markdown.require_section(markdown.DOCS / results.PAGE, section)
    except ValueError as error:
        parser.error(str(error))
    return options


if __name__ == "__main__":
    sys.exit(interruptible(main))
