"""`biorelay annotate`: add identifiers and facts to a table. All that it tells the person goes to stderr."""

import argparse
import textwrap
import time

from biorelay._connection import Connection
from biorelay_cli.running import Terminal, add_reading_options, job_options
from biorelay_cli.usage import FAILED, Parser, UsageError, add_formula_guard_option
from biorelay_cli.views.messages import note
from biorelay_contracts.errors import BiorelayError, ServiceUnavailableError, excerpt
from biorelay_contracts.wording import counted
from biorelay_jobs.annotate.kinds import KINDS
from biorelay_jobs.annotate.table import AnnotateOptions, Summary, annotate
from biorelay_jobs.host import Workload
from biorelay_jobs.tables import ADDED_PREFIX, TableError

STATUS_ORDER = ("ok", "ambiguous", "not_found", "invalid", "empty", "error")
REQUESTS_WORTH_AN_INDEX = 20

EXAMPLES = [
    "biorelay annotate genes.csv",
    "biorelay annotate hits.xlsx --organism mouse --orthologs human",
    "biorelay annotate stock.xlsx --column CAS --fields hazards -o checked.xlsx",
]


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="Read this CSV, TSV, XLSX, SDF or .smi file, or list. Use - for standard input.")
    add("--column", metavar="NAME", help="Look up the column with this name or number, unless it is plain which.")
    add("--as", dest="kind", type=str.lower, choices=KINDS, help="Say what the column holds, unless that is plain.")
    add("--organism", metavar="X", help="Name the organism, unless ids show it or the genes are plainly human.")
    add("--fields", nargs="+", action="extend", default=[], metavar="NAME", help="Add more columns, as listed below.")
    add("--orthologs", metavar="ORGANISM", help="Add each gene's orthologs in this organism, such as mouse.")
    add("--prefix", metavar="TEXT", help=f"Start the new names with this text in place of {ADDED_PREFIX}.")
    add("--pick", action="append", default=[], metavar="VALUE=ID", help="Settle an ambiguous value, or 'row N=ID'.")
    add("-o", "--output", metavar="OUT", help="Write this .csv, .tsv, .xlsx or -, in place of FILE_annotated.")
    add("--overwrite", action="store_true", help="Replace any file named OUT, and a result under the same prefix.")
    add("--fresh", action="store_true", help="Ask the sources again, ignoring the cache and any interrupted run.")
    add("--wait", action="store_true", help="Wait for PubChem's hourly budget, however long that takes.")
    add_formula_guard_option(parser)
    add_reading_options(parser)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.write_epilog = _epilog


def _epilog() -> str:
    exit_status = "The command exits 1 if a row is marked error. Run it again to fill in such rows."
    return "\n\n".join(textwrap.fill(text, width=78) for text in [*map(_list_fields, KINDS), exit_status])


def _list_fields(kind: str) -> str:
    names = [name for name in KINDS[kind].available_fields if name not in KINDS[kind].default_fields]
    return f"For a {kind}, --fields takes {', '.join(names)}."


def run(parsed: argparse.Namespace) -> int:
    options = job_options(AnnotateOptions, parsed)
    terminal = _Terminal(Connection())
    run_again = "Run the same command again" + (", without --fresh," if options.fresh else "")
    try:
        summary = annotate(options, terminal.host)
    except KeyboardInterrupt:
        note(f"The job was interrupted. {run_again} to go on from here.")
        raise
    except ServiceUnavailableError:
        raise  # A full disk is no wrong usage.
    except (TableError, BiorelayError) as error:
        raise UsageError(str(error)) from error
    terminal.show(summary)
    if summary.is_complete:
        return 0
    note(f"{run_again} to {'fill in the rows marked error' if summary.statuses['error'] else 'refresh them'}.")
    return FAILED


class _Terminal(Terminal):
    """Shows an annotation's plan and its summary."""

    def plan(self, workload: Workload) -> None:
        resumed = f", {workload.resumed_values:,} of them matched by an earlier run" if workload.resumed_values else ""
        note(
            f"The table has {counted(workload.rows, 'row')} and {counted(workload.distinct_values, 'distinct value')}"
            f"{resumed}. If the sources have to be asked for all, the job takes {_duration(workload.seconds)}."
        )

    def show(self, summary: Summary) -> None:
        statuses = summary.statuses
        counts = ", ".join(f"{statuses[status]:,} {status}" for status in STATUS_ORDER if statuses[status])
        place = "standard output" if summary.output == "-" else summary.output
        note(summary.not_written or f"The result was written to {place}: {counts or 'no rows'}.")
        if self.requests is not None:
            note(f"The job sent {counted(self.requests, 'request')} to the sources.")
            if summary.kind == "gene" and not summary.used_an_index and self.requests >= REQUESTS_WORTH_AN_INDEX:
                note("With a local index, which `biorelay index add genes` builds, matching needs none.")
        if summary.rows_to_check:
            note("These are the first rows that need a look:")
        for row in summary.rows_to_check:
            note(f"- row {row.number}: {excerpt(row.value, 40)}: {row.status}. {excerpt(row.note, 300)}")
        if summary.outage:
            note(f"The job stopped early, at {time.strftime('%H:%M')}. {summary.outage}")
        if summary.kept_rows and not summary.not_written:
            note(f"The earlier result was kept in {counted(summary.kept_rows, 'row')} whose lookup failed.")


def _duration(seconds: float) -> str:
    if seconds < 5:
        return "a few seconds"
    if seconds < 100:
        return f"about {5 * round(seconds / 5)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"
