"""Hold a mixed load on a fleet while breaking its parts. Exits 1 on a failed call, a wrong answer or an excess."""

import argparse
import sys
from collections.abc import Sequence

import anyio

from benchmarks import markdown
from benchmarks.load.run import run
from benchmarks.processes import interruptible

PAGE = markdown.DOCS / "fleet.md"
MAX_SECONDS = 86_400
MAX_CALLERS = 5_000


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    report = anyio.run(run, options.seconds, options.callers, options.rough)
    print(report.markdown())
    if options.write:
        markdown.fill_section(PAGE, _section(options), report.markdown())
    return 1 if report.problems() else 0


def _section(options: argparse.Namespace) -> str:
    return "rough load test" if options.rough else "load test"


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="how long the load lasts (default: %(default)s)")
    parser.add_argument("--callers", type=int, default=200, help="how many ask side by side (default: %(default)s)")
    parser.add_argument("--rough", action="store_true", help="give the sources bad records, slow batches and a block")
    parser.add_argument("--write", action="store_true", help=f"put the report into docs/{PAGE.name}")
    options = parser.parse_args(arguments)
    for name, most in (("seconds", MAX_SECONDS), ("callers", MAX_CALLERS)):
        if not 1 <= getattr(options, name) <= most:
            parser.error(f"--{name} must be from 1 to {most:,}")
    if options.write:
        try:
            markdown.require_section(PAGE, _section(options))
        except ValueError as error:
            parser.error(str(error))
    return options


if __name__ == "__main__":
    sys.exit(interruptible(main))
