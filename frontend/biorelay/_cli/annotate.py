"""`biorelay annotate`: add identifiers and facts to a table. All that it tells the person goes to stderr."""

import argparse
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

import anyio
from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TimeRemainingColumn
from rich.text import Text

from biorelay._annotate.job import Advance, Job, Track, open_job
from biorelay._annotate.plan import KINDS, Plan
from biorelay._cli.usage import FAILED, UsageError
from biorelay._connection import Connection, RequestCount
from biorelay._render.text import counted, note
from biorelay._tables import CellValue, TableError
from biorelay._tables.table import Table, open_table
from biorelay._tables.writing import check_destination, write_table
from biorelay_contracts.errors import BiorelayError, ServiceUnavailableError, excerpt
from biorelay_contracts.protocol import CallOptions

STATUS_ORDER = ("ok", "ambiguous", "not_found", "invalid", "empty", "error")
MAX_ROWS_SHOWN = 10
RATE_PERIOD = 120
"""Seconds over which a progress bar measures the rate. Answers come in bursts, up to a minute apart."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="Read this CSV, TSV or XLSX file, or list of values. Use - for standard input.")
    add("--column", metavar="NAME", help="Look up the column with this name or number. A plain list needs none.")
    add("--as", dest="kind", required=True, type=str.lower, choices=KINDS, help="Say what the column holds.")
    add("--organism", metavar="X", help="Give the name or taxon id of the organism. The default is human.")
    add("--fields", nargs="+", action="extend", default=[], metavar="NAME", help="Add more columns, as listed below.")
    add("-o", "--output", required=True, metavar="OUT", help="Write a .csv, .tsv or .xlsx, or - for standard output.")
    add("--overwrite", action="store_true", help="Allow the result to replace the input file.")
    add("--fresh", action="store_true", help="Ask the sources again, ignoring the cache and any interrupted run.")
    add = parser.add_argument_group("options for a table that is not read correctly").add_argument
    add("--sheet", metavar="NAME", help="Read the sheet with this name or number.")
    add("--delimiter", metavar="CHARACTER", help="Split lines at this character. You can also write tab or none.")
    add("--encoding", metavar="NAME", help="Read the text in this encoding, such as cp1250.")
    add("--header-row", type=int, metavar="N", help="Take the column names from this row, counted from 1.")
    add("--no-header", action="store_true", help="Treat the first row as data.")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    exit_status = "The command exits 1 if a row is marked error. Run it again to fill in such rows."
    parser.epilog = "\n\n".join(textwrap.fill(text, width=78) for text in [*map(_list_fields, KINDS), exit_status])


def _list_fields(kind: str) -> str:
    names = [name for name in KINDS[kind].available_fields if name not in KINDS[kind].default_fields]
    return f"For a {kind}, --fields takes {', '.join(names)}."


def run(options: argparse.Namespace) -> int:
    try:
        plan, connection = Plan(options.kind, options.organism, options.fields), Connection()
        with _open_table(options) as table:
            check_destination(table, options.output, overwrite_input=options.overwrite)
            for assumption in table.notes:
                note(assumption)
            texts = (value.text for value in table.values())
            with open_job(plan, texts, connection, CallOptions(fresh=options.fresh)) as job:
                return _annotate(table, job, connection, options)
    except ServiceUnavailableError:
        raise  # A full disk is no wrong usage.
    except (TableError, BiorelayError) as error:
        raise UsageError(str(error)) from error


def _open_table(options: argparse.Namespace) -> AbstractContextManager[Table]:
    reading = {name: getattr(options, name) for name in ("sheet", "delimiter", "encoding", "header_row", "no_header")}
    return open_table(options.file, options.column, **reading)


def _annotate(table: Table, job: Job, connection: Connection, options: argparse.Namespace) -> int:
    run_again = "Run the same command again" + (", without --fresh," if options.fresh else "")
    note(_describe_work(table, job))
    summary = _Summary(table, job)
    try:
        requests = anyio.run(_run_job, job, connection)
        write_table(table, options.output, job.plan.columns, summary.cells_for, overwrite_input=options.overwrite)
    except KeyboardInterrupt:
        note(f"The job was interrupted. {run_again} to go on from here.")
        raise
    summary.show(options.output, requests)
    if summary.statuses["error"]:
        note(f"{run_again} to fill in the rows marked error.")
        return FAILED
    job.remove_journal()
    return 0


async def _run_job(job: Job, connection: Connection) -> str:
    """Run the job, and return a sentence on the requests that it cost."""
    async with connection:
        before = await connection.count_requests()
        with _progress_bars() as track:
            await job.run(track)
        return _describe_requests(before, before and await connection.count_requests())


# Before and during the job


def _describe_work(table: Table, job: Job) -> str:
    matched = job.count_matched()
    resumed = f", {matched:,} of them matched by an earlier run" if matched else ""
    return (
        f"The table has {counted(table.row_count, 'row')} and {counted(len(job.texts), 'distinct value')}{resumed}. "
        f"The job should take {_duration(job.estimate_seconds())}, or less if answers are cached."
    )


def _duration(seconds: float) -> str:
    if seconds < 5:
        return "a few seconds"
    if seconds < 100:
        return f"about {5 * round(seconds / 5)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"


@contextmanager
def _progress_bars() -> Iterator[Track]:
    """A bar for each step, shown only on a terminal."""
    counts = "{task.completed:,}/{task.total:,}"
    with Progress(
        *("{task.description}", BarColumn(), counts, _RateColumn(), TimeRemainingColumn(), "left"),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=RATE_PERIOD,
    ) as bars:

        def track(title: str, total: int) -> Advance:
            advance = partial(bars.advance, bars.add_task(title, total=total))
            advance(0)  # The rate is measured from this first sample.
            return advance

        yield track


class _RateColumn(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(f"{task.speed:,.1f}/s" if task.speed else "")


# After the job


def _describe_requests(before: RequestCount | None, after: RequestCount | None) -> str:
    if not before or not after or before.workers != after.workers:
        return "The number of requests is unknown, because the fleet's workers changed or did not report."
    requests = counted(after.total - before.total, "request")
    if after.workers:
        return f"During the job, the fleet sent {requests} to the sources for all its callers together."
    return f"The job sent {requests} to the sources."


class _Summary:
    """The closing report. It counts the rows as they are written, and keeps the first that need a look."""

    def __init__(self, table: Table, job: Job) -> None:
        self.statuses: Counter[str] = Counter()
        self._job = job
        self._row_numbers = iter(table.layout.data_rows)
        self._rows_to_check: dict[str, str] = {}

    def cells_for(self, text: str) -> list[CellValue]:
        """The added cells of the table's next row, whose value is `text`."""
        row, number = self._job.row(text), next(self._row_numbers)
        self.statuses[row.status] += 1
        if row.status not in ("ok", "empty") and len(self._rows_to_check) < MAX_ROWS_SHOWN:
            line = f"- row {number}: {excerpt(text, 40)}: {row.status}. {excerpt(row.note or '', 160)}"
            # One error is enough: they share a cause, and would crowd out the rows that the user can correct.
            self._rows_to_check.setdefault("" if row.status == "error" else text, line)
        return row.cells

    def show(self, output: str, requests: str) -> None:
        counts = ", ".join(f"{self.statuses[status]:,} {status}" for status in STATUS_ORDER if self.statuses[status])
        note(f"The result was written to {'standard output' if output == '-' else output}: {counts or 'no rows'}.")
        note(requests)
        if self._rows_to_check:
            note("These are the first rows that need a look:")
            for line in self._rows_to_check.values():
                note(line)
        for message in self._job.warnings:
            note(f"Warning: {message}")
        if self._job.outage:
            note(f"The job stopped early. {self._job.outage}")
