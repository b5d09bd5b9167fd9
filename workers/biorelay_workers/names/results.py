"""What one input of a list led to. Operations, analyses and jobs all work with this one shape of it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

from biorelay_contracts.errors import BiorelayError, ErrorCode, ErrorDetail, Reason, error_from
from biorelay_contracts.replies import Match, MatchStatus
from biorelay_contracts.wording import sentences

RecordT = TypeVar("RecordT")
OtherT = TypeVar("OtherT")
MatchT = TypeVar("MatchT", bound=Match[Any])

# These errors are about the input itself, so asking again would not change them.
_STATUS_BY_CODE: dict[ErrorCode, MatchStatus] = {
    ErrorCode.UNRESOLVED_ENTITY: "invalid",
    ErrorCode.AMBIGUOUS_QUERY: "invalid",
    ErrorCode.ENTITY_NOT_FOUND: "not_found",
}


@dataclass(slots=True)
class MatchResult(Generic[RecordT]):
    """The fields of a `Match` except the input. Several inputs may share one, so only its maker changes it."""

    status: MatchStatus
    matches: Sequence[RecordT] = ()
    note: str | None = None
    reason: str | None = None
    error_code: str | None = None

    @classmethod
    def found(cls, matches: Sequence[RecordT], note: str | None = None, reason: Reason | None = None) -> Self:
        """The result `ok` for one match, and `ambiguous` for several."""
        return cls("ok" if len(matches) == 1 else "ambiguous", matches, note, reason)

    @classmethod
    def not_found(cls, note: str, reason: Reason | None = None) -> Self:
        """The result for an input that is well formed, but names nothing."""
        return cls("not_found", (), note, reason)

    @classmethod
    def invalid(cls, note: str, reason: Reason | None = None) -> Self:
        """The result for an input that cannot name anything."""
        return cls("invalid", (), note, reason)

    @classmethod
    def failed(cls, error: BiorelayError) -> Self:
        """The result `error`, for a failure that says nothing about the input, such as that of a later step."""
        return cls("error", (), str(error), error.reason, error.code)

    @classmethod
    def from_error(cls, error: BiorelayError) -> Self:
        """The result for an error in looking up the input itself. It is `error` unless the input is the cause."""
        status = "ambiguous" if error.reason == Reason.TOO_MANY else _STATUS_BY_CODE.get(error.code)
        return cls(status, (), str(error), error.reason) if status else cls.failed(error)

    @classmethod
    def of_item(cls, item: Match[Any]) -> Self:
        """The result in an item of an operation's reply."""
        return cls(item.status, item.matches, item.note, item.reason, item.error_code)

    @property
    def names_nothing(self) -> bool:
        """Whether it is certain that the input has no match."""
        return self.status in ("not_found", "invalid")

    def with_matches(self, matches: Sequence[OtherT]) -> "MatchResult[OtherT]":
        """The same result with its matches in another form, such as that of the reply."""
        return MatchResult(self.status, matches, self.note, self.reason, self.error_code)

    def followed_by(
        self, step: Callable[[RecordT], "MatchResult[OtherT]"], key: Callable[[OtherT], Hashable]
    ) -> "MatchResult[OtherT]":
        """The result one step further, such as from a name's genes to their proteins. Doubt in either step stays."""
        branches = [step(match) for match in self.matches]
        if not branches:
            return self.with_matches([])
        if failed := first_error(branches):
            return failed
        matches = list({key(match): match for branch in branches for match in branch.matches}.values())
        if self.status == "ok" and len(branches) == 1:
            [branch] = branches
            reason = (self.reason or branch.reason) if branch.status == "ok" else (branch.reason or self.reason)
            return MatchResult(branch.status, matches, sentences(self.note, branch.note) or None, reason)
        is_one = self.status == "ok" and len(matches) == 1 and all(branch.status == "ok" for branch in branches)
        return MatchResult("ok" if is_one else "ambiguous", matches, self.note, self.reason)

    def after_miss(self, miss: "MatchResult[Any] | None") -> Self:
        """This result of a second source. If it found nothing either, it tells what the first one said too."""
        return replace(self, note=sentences(miss.note, self.note)) if miss and self.status == "not_found" else self

    def to_item(self, item_type: type[MatchT], text: str, **fields: Any) -> MatchT:
        """The reply's item for the input `text`, with any further fields that its type has."""
        return item_type(
            input=text,
            status=self.status,
            matches=list(self.matches),
            note=self.note,
            reason=self.reason,
            error_code=self.error_code,
            **fields,
        )

    def as_error(self, consequence: str) -> BiorelayError:
        """The error for a call that cannot do without this input, whose lookup failed."""
        detail = ErrorDetail(
            code=ErrorCode(self.error_code or ErrorCode.UPSTREAM_ERROR),
            reason=self.reason,
            message=sentences(consequence, self.note),
            recovery_hint="What was found is cached, so asking again goes on from there.",
            retryable=True,
        )
        return error_from(detail)


def first_error(results: Iterable[MatchResult[RecordT]]) -> MatchResult[RecordT] | None:
    """The first of some results whose lookup failed. Nothing can be concluded from the others then."""
    return next((result for result in results if result.status == "error"), None)
