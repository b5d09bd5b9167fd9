"""An annotation job: from a column's values, through the calls of each step, to a row for each value."""

from collections import Counter
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Literal, NamedTuple, cast

from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError
from biorelay_contracts.organisms import HUMAN
from biorelay_contracts.protocol import CallOptions
from biorelay_contracts.replies import MatchStatus
from biorelay_contracts.requests import MAX_STRUCTURE_CHARACTERS
from biorelay_contracts.sources.entrez import INFER_ORGANISM
from biorelay_contracts.wording import first_of, sentences
from biorelay_jobs.annotate.journal import Journal, open_journal
from biorelay_jobs.annotate.picks import PICKED, not_a_candidate
from biorelay_jobs.annotate.plan import Plan
from biorelay_jobs.host import Listener, Workers, Workload
from biorelay_jobs.provenance import SourceUse
from biorelay_jobs.runner import Runner
from biorelay_jobs.steps import Answer, Step
from biorelay_jobs.tables import CellValue
from biorelay_jobs.tables.cells import REMEMBERED_VALUES
from biorelay_workers.names.lists import sample_of

MAX_IDS_IN_A_NOTE = 100

Status = MatchStatus | Literal["empty"]


class Row(tuple[CellValue, ...]):
    """The cells that are added to one row of the table: its status, id and note, and then the plan's fields."""

    __slots__ = ()

    status = cast(Status, property(itemgetter(0)))
    id = cast(str | None, property(itemgetter(1)))
    note = cast(str | None, property(itemgetter(2)))


class Column(NamedTuple):
    """The cleaned cells to annotate."""

    texts: Iterable[str]
    header: str = ""


@contextmanager
def open_job(
    plan: Plan,
    column: Column,
    workers: Workers,
    options: CallOptions,
    listener: Listener,
    journal_folder: Path | None = None,
    *,
    wait: bool = False,
) -> Iterator["Job"]:
    """A job for a column, with an interrupted run's answers unless `options.fresh` is set."""
    texts = [text for text in dict.fromkeys(column.texts) if 0 < len(text) <= MAX_STRUCTURE_CHARACTERS]
    match = plan.match_under(column.header).with_options(numbers=plan.kind.judge_numbers(texts, column.header))
    if plan.kind_name == "gene":
        texts.sort()  # Neighbours share the pages of an index.
    with open_journal(workers.destination, plan, texts, journal_folder) as journal:
        if options.fresh:
            journal.remove()
        else:
            journal.load()
        yield Job(plan, texts, match, journal, Runner(workers, options, listener, journal.add_use, wait=wait))


class Job:
    """Matches each distinct value, then fetches the fields of each match. Every answer goes into the journal."""

    def __init__(self, plan: Plan, texts: list[str], match: Step, journal: Journal, runner: Runner) -> None:
        self.plan = plan
        self.texts = texts
        self.organism = plan.organism
        """The one that was named or, once the job has run, the one that was inferred."""
        self._match_step = match
        self._journal = journal
        self._runner = runner
        self._picked_ids: list[str] = []
        self._rows: dict[str, Row] = {}

    @property
    def outage(self) -> str | None:
        """The failure that made the job stop early, if one did."""
        failure = self._runner.outage
        return None if failure is None else failure.note or "The source failed several times in a row."

    @property
    def uses(self) -> KeysView[SourceUse]:
        """Where the answers so far came from."""
        return self._journal.uses.keys()

    def workload(self, rows: int) -> Workload:
        """What is still to do for a table of so many rows, if each value is another record and uncached."""
        unmatched = self._open_keys(self.plan.match, self.texts)
        paces = Counter(map(self.plan.match.pace, unmatched))
        for step in self.plan.fetches:
            paces.update(map(step.pace, unmatched + self._open_keys(step, self._ids_for(step))))
        seconds = sum(keys / pace.keys_per_second for pace, keys in paces.items())
        return Workload(rows, len(self.texts), len(self.texts) - len(unmatched), seconds)

    async def run(self, picks: Sequence[tuple[str, str]] = (), earlier_picks: Sequence[tuple[str, str]] = ()) -> None:
        """Look up all that is still open. Every part of the column goes with the verdicts on the whole.

        A pick is a value and one of its candidates. Another id is refused, but an earlier pick may have lapsed.
        """
        await self._runner.announce_budget(self._count_single_requests())
        if not self.organism and self.plan.kind.needs_organism(self.texts):
            await self._infer_organism()
        organism = {"organism": self.organism} if self.organism else {}
        await self._run_step(self._match_step.with_options(**organism), self.texts)
        for text, curie in picks:
            if self._match(text).status != "error" and curie not in self.candidates(text):
                raise not_a_candidate(text, curie, self.candidates(text))
        valid = (curie for text, curie in [*picks, *earlier_picks] if curie in self.candidates(text))
        self._picked_ids = list(dict.fromkeys(valid))
        await self._run_step(self.plan.match.with_options(**organism), self._picked_ids)
        for step in self.plan.fetches:
            await self._run_step(step, self._ids_for(step))

    def candidates(self, text: str) -> dict[str, str]:
        """The ids that can be picked for an ambiguous value, each with its name."""
        match = self._match(text)
        ids, names = match.matches if match.status == "ambiguous" else (), match.candidate_names or {}
        return {curie: names.get(curie, "") for curie in ids}

    def row(self, text: str, pick: str | None = None) -> Row:
        """The row of a value or, if one of its candidates was picked, that of the candidate."""
        if not text:
            return self.make_row("empty", None, None, {})
        match = self._match(pick or text)
        return self._row_of(replace(match, note=sentences(PICKED, match.note)) if pick else match)

    def first_rows(self) -> Mapping[str, Row]:
        """The rows of the first values, which are all those of most tables. Call it once the job has run."""
        self._rows |= {text: self.row(text) for text in self.texts[:REMEMBERED_VALUES] if text not in self._rows}
        return self._rows

    def _row_of(self, match: Answer) -> Row:
        if match.status != "ok":
            return self.make_row(match.status, None, _with_candidates(match), match.fields)
        curie = match.matches[0]
        if not self.plan.fetches:
            return self.make_row("ok", curie, match.note, match.fields)
        answers = [match, *(self._answer(step, curie) for step in self.plan.fetches if step.is_needed_after(match))]
        status = "error" if any(answer.status == "error" for answer in answers) else match.status
        fields = {name: value for answer in answers for name, value in answer.fields.items()}
        return self.make_row(status, curie, sentences(*(answer.note for answer in answers)), fields)

    def make_row(self, status: Status, curie: str | None, note: str | None, fields: Mapping[str, CellValue]) -> Row:
        return Row([status, curie, note or None, *map(fields.get, self.plan.fields)])

    def remove_journal(self) -> None:
        """Make the next run start anew. Call it once the result is saved and no row is an error."""
        self._journal.remove()

    def _count_single_requests(self) -> int:
        """The most requests to PubChem for a single record that the open work is expected to take."""
        return sum(
            len(self._open_keys(self.plan.match, self.texts)) + len(self._open_keys(step, self._ids_for(step)))
            for step in self.plan.fetches
            if step.operation.name == "get_compound_hazards"
        )

    async def _infer_organism(self) -> None:
        try:
            inferred = await self._runner.call(INFER_ORGANISM, {"values": sample_of(self.texts)})
        except AmbiguousQueryError:
            raise
        except BiorelayError as error:
            self._runner.outage = Answer.failed(error)
            return
        self.organism = inferred.organism
        self.plan.check_orthologs_of(inferred.organism)
        if inferred.taxon_id != HUMAN:
            self._runner.listener.note(f"The ids are those of {inferred.organism}, so that is the organism.")

    def _match(self, text: str) -> Answer:
        if len(text) > MAX_STRUCTURE_CHARACTERS:
            limit = f"{MAX_STRUCTURE_CHARACTERS:,} characters"
            return Answer.invalid(f"This cell has more than {limit}, which is too long for an identifier.")
        return self._answer(self.plan.match, text)

    async def _run_step(self, step: Step, keys: Iterable[str]) -> None:
        await self._runner.run(step, self._open_keys(step, keys), partial(self._take_answers, step))

    def _take_answers(self, step: Step, answers: Mapping[str, Answer]) -> None:
        """Keep answers. Rows that need no others are made now, while the processor's cache still holds their parts."""
        self._journal.add(step.operation.name, answers)
        if not self.plan.fetches and len(self._rows) < REMEMBERED_VALUES:
            self._rows |= {text: self._row_of(answer) for text, answer in answers.items() if answer.status == "ok"}

    def _open_keys(self, step: Step, keys: Iterable[str]) -> list[str]:
        return self._journal.open_keys(step.operation.name, keys)

    def _ids_for(self, step: Step) -> Iterable[str]:
        matches = map(self._match, [*self.texts, *self._picked_ids])
        return dict.fromkeys(match.matches[0] for match in matches if step.is_needed_after(match))

    def _answer(self, step: Step, key: str) -> Answer:
        answer = self._journal.get(step.operation.name, key)
        # After an outage, a recorded error may be an earlier run's, with a cause that is gone.
        if answer is None or (answer.status == "error" and self.outage):
            return Answer("error", (), sentences("The job stopped before this row was complete.", self.outage))
        return answer


def _with_candidates(match: Answer) -> str | None:
    """The match's note, which for an ambiguous one names the candidates."""
    if match.status != "ambiguous" or all(curie in (match.note or "") for curie in match.matches):
        return match.note
    return sentences(match.note, f"The candidates are {first_of(match.matches, MAX_IDS_IN_A_NOTE)}.")
