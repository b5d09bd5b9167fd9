"""The steps of a job: what each one sends for some keys, and what the reply says about each key."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError, EntityNotFoundError, InvalidArgumentError
from biorelay_contracts.operation import Operation
from biorelay_contracts.pacing import Pace
from biorelay_contracts.replies import Json, Notice, PlainPage, Reply
from biorelay_contracts.wording import sentences
from biorelay_jobs.bulk import Failure
from biorelay_jobs.tables import CellValue
from biorelay_workers.names.results import MatchResult

_NAMING_FIELDS = ("symbol", "gene_symbol", "name", "molecular_formula")
_MAY_BE_STALE = "The source could not be asked, so this may be an expired copy from the cache."


@dataclass(slots=True)
class Answer(MatchResult[str]):
    """The result of one step for one key. Its matches are CURIEs, and it has the cells that were asked for."""

    fields: Mapping[str, CellValue] = field(default_factory=dict)
    is_final: bool = True
    """False if the next run should ask again although there is an answer, such as an expired copy."""
    is_indexed: bool = False
    """Whether an index gave it, and so would give it again for nothing."""
    retry_after: float | None = None
    candidate_names: Mapping[str, str] | None = None
    """What tells an ambiguous key's matches apart, by their CURIEs."""

    @property
    def failure(self) -> Failure:
        """The cause of an `error`."""
        return Failure(self.error_code, self.reason, self.retry_after)


@dataclass(frozen=True)
class Step(ABC):
    """One operation, to be called for many keys."""

    title: str
    """What the step does, as a label for its progress bar."""
    operation: Operation[Any, Any]
    options: Mapping[str, Any]
    """The arguments that go with every call."""
    pace: Callable[[str], Pace]
    cells: Callable[[Any], Mapping[str, CellValue]]
    """Takes the wanted fields from a match as JSON, or from the model of a record."""
    _: KW_ONLY
    fields: Collection[str] = ()
    """The fields that a later step is there for. It is left out for a match that has brought them along."""

    @property
    def key_argument(self) -> str:
        return next(iter(self.operation.arguments))

    def with_options(self, **options: Any) -> Self:
        return replace(self, options={**self.options, **options})

    def is_needed_after(self, match: Answer) -> bool:
        return match.status == "ok" and not (self.fields and all(name in match.fields for name in self.fields))

    @property
    def call(self) -> Operation[Any, Any]:
        """The operation, with the type of reply that `read` takes."""
        return self.operation

    @abstractmethod
    def arguments(self, keys: Sequence[str]) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, reply: Any) -> list[Answer]:
        """One answer for each key that was sent."""

    @abstractmethod
    def job_warnings(self, reply: Any) -> list[Notice]:
        """The reply's warnings that concern the whole job rather than one row."""

    def read_error(self, error: BiorelayError) -> Answer:
        """The answer for each key of a call that failed."""
        return replace(Answer.failed(error), retry_after=error.error.retry_after)


class MatchStep(Step):
    """From the column's values to CURIEs, many in one call."""

    @property
    def call(self) -> Operation[Any, PlainPage]:
        return replace(self.operation, reply=PlainPage)

    def arguments(self, keys: Sequence[str]) -> dict[str, Any]:
        return {self.key_argument: keys, **self.options}

    def read(self, reply: PlainPage) -> list[Answer]:
        answers = list(map(self._answer, reply.items))
        if reply.provenance.indexed:
            for answer in answers:
                answer.is_indexed = True
        # A stale reply does not say which of its items are old.
        if _warnings(reply, "stale"):
            for answer, item in zip(answers, reply.items, strict=True):
                if item["status"] not in ("invalid", "error"):
                    answer.note, answer.is_final = sentences(answer.note, _MAY_BE_STALE), False
        return answers

    def job_warnings(self, reply: PlainPage) -> list[Notice]:
        # Failed items explain themselves in their rows, and a retry may yet fill them in.
        has_errors = reply.warnings and any(item["status"] == "error" for item in reply.items)
        return [notice for notice in reply.warnings if not (has_errors and notice.code == "incomplete")]

    def read_error(self, error: BiorelayError) -> Answer:
        if isinstance(error, AmbiguousQueryError | InvalidArgumentError):
            raise error  # Only the user can correct it, as with an unknown organism.
        return super().read_error(error)

    def _answer(self, item: Json) -> Answer:
        status, matches, note, reason = item["status"], item["matches"], item.get("note"), item.get("reason")
        if status == "ok" and len(matches) == 1:
            [match] = matches
            return Answer(status, [match["id"]], note, reason, None, self.cells(match))
        answer = Answer(status, [match["id"] for match in matches], note, reason, item.get("error_code"))
        if status == "ambiguous":
            answer.candidate_names = {match["id"]: _name_of(match) for match in matches}
        return answer


class FetchStep(Step):
    """From a CURIE to more fields, one in each call. The workers merge such calls into few requests."""

    def arguments(self, keys: Sequence[str]) -> dict[str, Any]:
        [curie] = keys
        return {self.key_argument: curie, **self.options}

    def read(self, reply: Reply) -> list[Answer]:
        fields, gaps = self.cells(reply), _warnings(reply, "incomplete")
        note = sentences(*(notice.message for notice in reply.warnings if notice.code != "shared_address"))
        # In an incomplete record, a blank may be a part that is missing rather than a value that does not exist.
        if gaps and None in fields.values():
            return [Answer("error", (), note, gaps[0].reason, fields=fields)]
        return [Answer("ok", (), note, fields=fields, is_final=not (gaps or _warnings(reply, "stale")))]

    def job_warnings(self, reply: Reply) -> list[Notice]:
        return _warnings(reply, "stale") + _warnings(reply, "shared_address")

    def read_error(self, error: BiorelayError) -> Answer:
        if isinstance(error, EntityNotFoundError):
            return Answer.not_found(f"Some fields are blank because their record is missing. {error.error.message}")
        return super().read_error(error)


def _name_of(candidate: Json) -> str:
    return ", ".join(filter(None, map(candidate.get, _NAMING_FIELDS)))


def _warnings(reply: Reply, code: str) -> list[Notice]:
    return [notice for notice in reply.warnings if notice.code == code]
