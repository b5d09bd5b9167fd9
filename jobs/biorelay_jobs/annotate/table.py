"""Annotating a table: from a file to the same table with columns added, its provenance, and a summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial

from biorelay_contracts.protocol import CallOptions
from biorelay_jobs.annotate.earlier import Refresh, ResultNaming, earlier_results, read_prefix
from biorelay_jobs.annotate.guessing import kind_of, may_hold, plain_table, result_name
from biorelay_jobs.annotate.job import Column, Job, Row, open_job
from biorelay_jobs.annotate.keeping import Cells, has_result, in_place_of_failure, with_users_id
from biorelay_jobs.annotate.kinds import ALL_FIELDS, NUMERIC_HEADERS
from biorelay_jobs.annotate.picks import Picks
from biorelay_jobs.annotate.plan import Plan
from biorelay_jobs.annotate.review import Review, RowToCheck
from biorelay_jobs.host import Host, Listener
from biorelay_jobs.outputs import Outputs
from biorelay_jobs.provenance import EarlierRun, read_provenance, write_provenance
from biorelay_jobs.reading import TableOptions, describe_input
from biorelay_jobs.tables import CellValue
from biorelay_jobs.tables.added import Naming
from biorelay_jobs.tables.cells import REMEMBERED_VALUES
from biorelay_jobs.tables.staging import StagedFiles
from biorelay_jobs.tables.table import Table, TableFile
from biorelay_jobs.tables.writing import check_destination, check_names, write_table

_TOTAL = "This labels a row of totals, so it was not looked up. If it is a name, write an identifier instead."


@dataclass(frozen=True, kw_only=True)
class AnnotateOptions(TableOptions):
    """What to annotate, and how. The names are those of the command's options."""

    kind: str | None = None
    """`gene`, `compound` or `protein`. It may be left out where the column's header or values show it."""
    output: str | None = None
    """A path whose extension names the format, or "-" for standard output. By default a name beside the input."""
    column: str | None = None
    organism: str | None = None
    fields: Sequence[str] = ()
    orthologs: str | None = None
    prefix: str | None = None
    """By default `biorelay_`, or the column's name if another result has that."""
    pick: Sequence[str] = ()
    """Each settles ambiguous rows with one of their candidates: `VALUE=ID`, or `row N=ID` for one row."""
    overwrite: bool = False
    fresh: bool = False
    wait: bool = False
    """Whether to wait for PubChem's hourly budget however long that takes."""
    formula_guard: bool = True


@dataclass
class Summary:
    """How an annotation ended."""

    output: str
    kind: str
    statuses: Counter[str] = field(default_factory=Counter)
    """The number of rows of each status."""
    kept_rows: int = 0
    """The rows whose lookup failed, and which keep an earlier result."""
    review: Review = field(default_factory=Review)
    outage: str | None = None
    """The failure at which the job stopped early."""
    used_an_index: bool = False
    not_written: str | None = None
    """Why there is no result, if there is none."""

    @property
    def rows_to_check(self) -> list[RowToCheck]:
        """The first ones, each value once."""
        return self.review.first_rows()

    @property
    def is_complete(self) -> bool:
        """Whether every lookup was answered. If not, the same job again fills in the rest."""
        return not (self.statuses["error"] or self.kept_rows)


def annotate(options: AnnotateOptions, host: Host) -> Summary:
    """Annotate a table and write the result. A failing source raises nothing: its rows are `error`.

    What is wrong with the options or the table is raised as a `BiorelayError` or a `TableError`.
    """
    with options.open() as file:
        return _annotate(file, options, host)


def _annotate(file: TableFile, options: AnnotateOptions, host: Host) -> Summary:
    kind = options.kind or _guess_kind(file, options, host.listener)
    plan = Plan(kind, options.organism, options.fields, options.orthologs)
    earlier_run = read_provenance(options.file)
    results = earlier_results(earlier_run, options.sheet)
    naming = ResultNaming(
        fields=ALL_FIELDS,
        kind=kind,
        given_prefix=None if options.prefix is None else read_prefix(options.prefix),
        overwrite=options.overwrite,
        earlier=results,
    )
    numeric_header = NUMERIC_HEADERS.get(kind, "")
    table = file.table(options.column, naming=naming, numeric_header=numeric_header, recognise=partial(may_hold, kind))
    if refresh := Refresh.find(table.layout.header, kind, results):
        plan = refresh.extend(plan)
    output = result_name(options.file, table) if options.output is None else options.output
    outputs = Outputs(output, overwrite=options.overwrite, origin=table.snapshot.origin)
    check_destination(table, output)
    outputs.check()
    check_names(table, plan.all_fields)
    picks = Picks.read(options.pick, table, is_refresh=refresh is not None)
    for message in table.notes:
        host.listener.note(message)
    calling = CallOptions(fresh=options.fresh)
    with open_job(
        plan, _column(table), host.workers, calling, host.listener, host.journal_folder, wait=options.wait
    ) as job:
        host.listener.plan(job.workload(table.row_count))
        host.run(partial(job.run, picks.given, list(picks.earlier.values())))
        summary = _Result(table, job, picks, outputs, refresh, earlier_run).write(options)
        if summary.is_complete and not summary.not_written and not host.journal_folder:
            job.remove_journal()
        return summary


def _guess_kind(file: TableFile, options: AnnotateOptions, listener: Listener) -> str:
    """Look at the table for its kind alone, as the kind decides how it is read for the job."""
    kind = kind_of(plain_table(file, options.column, None, options.prefix))
    listener.note(f"The values are taken for {kind}s. If they are not, give --as.")
    return kind


def _column(table: Table) -> Column:
    totals = table.layout.totals
    texts = [text for text in table.layout.distinct if text not in totals]
    return Column(texts, "smiles" if table.holds_smiles else table.column_name)


class _WouldLoseResultsError(Exception):
    """The input must not be replaced, as failed lookups would blank its rows."""


class _Result:
    """Writes the table with the job's rows and what stays of earlier ones, and sums them up."""

    def __init__(
        self,
        table: Table,
        job: Job,
        picks: Picks,
        outputs: Outputs,
        refresh: Refresh | None,
        earlier_run: EarlierRun | None,
    ) -> None:
        self._table = table
        self._job = job
        self._picks = picks
        self._picked: list[dict[str, object]] = []
        self._outputs = outputs
        self._earlier_run = earlier_run
        self._is_refresh = refresh is not None
        earlier = refresh.result if refresh else None
        self._is_unchanged = earlier is not None and earlier.is_unchanged
        self._may_keep = earlier is not None and earlier.can_stand_in_for(job.plan)
        self._loses_results = False
        self._summary = Summary(outputs.result, job.plan.kind_name, outage=job.outage)
        self._summary.used_an_index = any(use.route == "indexed" for use in job.uses)
        self._rows = job.first_rows()
        self._candidates = lru_cache(REMEMBERED_VALUES)(job.candidates)
        self._row_numbers = iter(table.layout.data_rows)

    def write(self, options: AnnotateOptions) -> Summary:
        plan, outputs = self._job.plan, self._outputs
        try:
            with outputs.staged() as staged:
                write_table(
                    self._table,
                    outputs.result,
                    plan.all_fields,
                    self._cells_for,
                    formula_guard=options.formula_guard,
                    prose=plan.prose_fields,
                    staged=staged,
                )
                if self._loses_results and outputs.replaces_input:
                    raise _WouldLoseResultsError
                self._write_provenance(options, staged)
        except _WouldLoseResultsError:
            reason = f"{outputs.result} was left as it is, since failed lookups would blank its earlier results."
            return replace(self._summary, not_written=reason)
        except BrokenPipeError:
            statuses: Counter[str] = Counter(self._job.row(text).status for text in self._job.texts)
            reason = "Standard output was closed before the whole result was written."
            return Summary(outputs.result, plan.kind_name, statuses, outage=self._job.outage, not_written=reason)
        return self._summary

    def _row_for(self, text: str) -> Row:
        if text in self._table.layout.totals:
            return self._job.make_row("invalid", None, _TOTAL, {})
        return self._job.row(text)

    def _cells_for(self, text: str, earlier: Cells) -> Sequence[CellValue]:
        """The added cells of the table's next row, whose value is `text`."""
        row = self._rows.get(text) or self._row_for(text)
        number = next(self._row_numbers)
        if row.status == "ok" and not earlier:  # The usual case, made quick.
            self._summary.statuses["ok"] += 1
            return row
        if row.status == "ambiguous":
            row = self._settled(row, number, text)
        cells = (self._refreshed(row, earlier) if earlier else None) or row
        status, _, note = cells[:3]
        self._summary.statuses[str(status)] += 1
        if row.status == "error":
            self._summary.review.add(RowToCheck(number, text, row.status, row.note or ""), {})
        elif status not in ("ok", "empty"):
            candidates = self._candidates(text) if row.status == "ambiguous" else {}
            self._summary.review.add(RowToCheck(number, text, str(status), str(note or "")), candidates)
        return cells

    def _settled(self, row: Row, number: int, text: str) -> Row:
        """The row of the candidate that was picked for an ambiguous one. It stays in the review, to be changed."""
        pick = self._picks.for_row(number, text)
        if pick is None or pick not in self._candidates(text):
            return row
        self._picked.append({"row": number, "value": text, "id": pick})
        settled = self._job.row(text, pick)
        if settled.status == "ok":
            self._summary.review.add(RowToCheck(number, text, row.status, row.note or ""), self._candidates(text), pick)
        return settled

    def _refreshed(self, row: Row, earlier: Cells) -> Sequence[CellValue] | None:
        """The cells of a row in which something earlier stays, or None if the new row replaces it all."""
        plan = self._job.plan
        if self._is_refresh and (cells := with_users_id(row, earlier, plan, may_be_edited=not self._is_unchanged)):
            return cells
        if row.status != "error":
            return None
        if self._may_keep and (cells := in_place_of_failure(row, earlier, plan)):
            self._summary.kept_rows += 1
            return cells
        self._loses_results |= has_result(earlier)
        return None

    def _write_provenance(self, options: AnnotateOptions, staged: StagedFiles) -> None:
        header, plan, summary, outputs = self._table.layout.header, self._job.plan, self._summary, self._outputs
        chosen = {name: value for name, value in asdict(options).items() if name not in ("file", "output", "overwrite")}
        chosen |= {
            "kind": plan.kind_name,
            "pick": options.pick or None,
            "prefix": header.prefix,
            "fields": plan.fields,
            "organism": plan.organism,
            "orthologs": plan.orthologs,
        }
        read = describe_input(options.file, self._table)
        read |= {"column_number": header.column + 1, "replaced": outputs.replaces_only_copy or None}
        holds_other_result = Naming(fields=ALL_FIELDS).columns_of_any_result(header.names) - header.earlier.keys()
        if self._earlier_run and (summary.kept_rows or holds_other_result):
            read["provenance"] = self._earlier_run.record
        outcome = {
            "organism": self._job.organism,
            "statuses": summary.statuses,
            "kept_rows": summary.kept_rows or None,
            "picks": self._picked or None,
        }
        write_provenance(outputs.result, "annotate", chosen, read, self._job.uses, staged=staged, **outcome)
