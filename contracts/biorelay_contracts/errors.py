"""The error envelope, and the exceptions that carry it inside a process."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, ClassVar, Literal

from pydantic import Field

from biorelay_contracts.replies import Model, many

MAX_ECHO_CHARACTERS = 200


class ErrorCode(StrEnum):
    """The kinds of failure. Each has an exception class below."""

    UNRESOLVED_ENTITY = "UNRESOLVED_ENTITY"
    ENTITY_NOT_FOUND = "ENTITY_NOT_FOUND"
    AMBIGUOUS_QUERY = "AMBIGUOUS_QUERY"
    RATE_LIMITED = "RATE_LIMITED"
    UPSTREAM_ERROR = "UPSTREAM_ERROR"
    INVALID_ARGUMENT = "INVALID_ARGUMENT"
    SERVICE_UNAVAILABLE = "SERVICE_UNAVAILABLE"


class Reason(StrEnum):
    """The cause of an error or a warning whose code has several, so that no program has to read a message."""

    # The reference in docs/operations.md is written from these headings and docstrings.

    # RATE_LIMITED
    QUOTA = "quota"
    """Other calls were ahead in the queue for the source's quota."""
    DEADLINE = "deadline"
    """A worker held the call until its time ran out."""
    OVERLOADED = "overloaded"
    """The worker holds as many calls or lookups as it can, or the client made more than could be sent in time."""
    PAUSED = "paused"
    """The source asked for a pause that outlasts the call."""
    BUSY = "busy"
    """The source refused the request and its retries for load."""
    BLOCKED = "blocked"
    """The source refuses this network address."""
    BUDGET = "budget"
    """Bulk work has sent the source as many requests for single records as it may in an hour."""

    # UPSTREAM_ERROR
    UNREACHABLE = "unreachable"
    """There is no connection to the source."""
    TIMEOUT = "timeout"
    """The source took too long over a request."""
    SERVER_ERROR = "server_error"
    """The source reported a failure of its own."""
    UNREADABLE = "unreadable"
    """The response is not in the expected form, so the source's API may have changed."""
    UNEXPECTED_STATUS = "unexpected_status"
    """The source answered with an HTTP status that biorelay does not expect there."""
    REFUSED = "refused"
    """The source or a proxy answered 401, 403 or 407."""
    REDIRECTED = "redirected"
    """The source sent a redirect that biorelay does not follow."""
    BAD_SETTINGS = "bad_settings"
    """The proxy or certificate settings cannot be used."""
    BAD_API_KEY = "bad_api_key"
    """The source rejects the API key."""
    INTERNAL = "internal"
    """A bug in biorelay itself."""

    # UPSTREAM_ERROR and INVALID_ARGUMENT
    TOO_LARGE = "too_large"
    """The source's answer, or biorelay's own message, is past its limit."""

    # SERVICE_UNAVAILABLE
    NO_SERVER = "no_server"
    """The lab's server cannot be reached, or something else answers at its address."""
    NO_BROKER = "no_broker"
    """NATS does not answer."""
    NO_WORKER = "no_worker"
    """No worker serves the source."""
    NO_STORE = "no_store"
    """The store of quotas and cache does not answer, is locked or refuses writes."""
    DISK_FULL = "disk_full"
    """There is no room under the store or the temporary folder."""
    TOO_MANY_FILES = "too_many_files"
    """The process may open no more files or connections."""
    STOPPING = "stopping"
    """The worker or the server was shut down during the call."""
    CLOSED = "closed"
    """The client was closed during the call."""
    OFFLINE = "offline"
    """BIORELAY_OFFLINE is set, and neither the index nor the cache has the answer."""
    UNAUTHORIZED = "unauthorized"
    """The HTTP request has no valid token, or a Host or Origin that is not allowed."""

    # INVALID_ARGUMENT
    ROW_NUMBERS = "row_numbers"
    """The list counts up one by one."""
    FILTERED_TABLE = "filtered_table"
    """The table lacks the rows that are not significant, so it holds no background."""
    HITS_NOT_CHOSEN = "hits_not_chosen"
    """The table has p-values, and nothing picks its hits."""
    BACKGROUND_NEEDED = "background_needed"
    """The background is missing, or does not fit the hits."""
    TOO_FEW_HITS = "too_few_hits"
    """The enrichment has too few hits."""
    NO_INDEX = "no_index"
    """Only a local index has what was asked for, and there is none."""

    # AMBIGUOUS_QUERY
    ORGANISM_NEEDED = "organism_needed"
    """The list names no organism, and does not look human."""
    OPERATOR = "operator"
    """The query holds OR or NOT where the search cannot honour it."""

    # The warning `truncated`
    MORE_PAGES = "more_pages"
    """The reply's cursor gives the rest."""
    UNLISTED = "unlisted"
    """No page gives the rest, as the list ends before the result does."""

    # An item of a list that was matched
    ALIAS = "alias"
    """The input is an alias or a former symbol."""
    DATE = "date"
    """The input is a date, as a spreadsheet makes of some symbols."""
    R_NAME = "r_name"
    """The input is what R's `make.names` makes of a symbol."""
    SHARED_NAME = "shared_name"
    """The input is the symbol of the match, and also a name of other genes."""
    PROTEIN_GROUP = "protein_group"
    """The input lists the proteins that a search engine could not tell apart."""
    CONTAMINANT = "contaminant"
    """A proteomics program has marked the input, or a member of its group, as a contaminant."""
    DECOY = "decoy"
    """The input is a decoy of a proteomics search, and no protein."""
    ISOFORM = "isoform"
    """The input names an isoform of a protein."""
    LETTER_CASE = "letter_case"
    """The symbol fits only in another letter case, in an organism where case tells genes apart."""
    UNREVIEWED = "unreviewed"
    """Only entries that no curator has reviewed fit."""
    REPLACED = "replaced"
    """The id is no longer in use, and the matches are its successors."""
    RETIRED = "retired"
    """The id is no longer in use, and has no successor."""
    DISPUTED = "disputed"
    """NCBI and HGNC give the id to different genes."""
    LOOSE = "loose"
    """STRING's best match is not known under the input's name."""
    OTHER_ORGANISM = "other_organism"
    """The input belongs to another organism than the one asked for."""
    MISSING_VALUE = "missing_value"
    """The input is a word such as NA."""
    SEVERAL_VALUES = "several_values"
    """The input names several genes."""
    ONE_TO_MANY = "one_to_many"
    """The input is not in doubt, but has several ids of the kind wanted, as a protein has several structures."""
    NO_COUNTERPART = "no_counterpart"
    """No source can have an id of the kind wanted, as HGNC has none for a mouse gene."""
    BARE_NUMBER = "bare_number"
    """The input is a number among CAS numbers, so it may be one of those without its hyphens."""
    PART_OF_VALUE = "part_of_value"
    """The input as a whole names nothing, and the result comes from its parts."""
    TOO_MANY = "too_many"
    """More records fit than can be listed. As an error, this is AMBIGUOUS_QUERY."""


class ErrorDetail(Model):
    """What went wrong, for people and for programs."""

    code: ErrorCode = Field(description="The kind of failure.")
    reason: str | None = Field(None, description="Its cause, where the code has several.")
    message: str = Field(description="What went wrong.")
    recovery_hint: str = Field(description="What to do next.")
    invalid_input: str | None = Field(None, description="The value at fault.")
    retryable: bool = Field(False, description="Whether the same call may succeed later.")
    retry_after: float | None = Field(None, description="Seconds to wait before asking again.")
    successors: list[str] = many("CURIEs that replace a retired identifier.")


class ErrorEnvelope(Model):
    """The reply to a call that failed."""

    success: Literal[False] = False
    error: ErrorDetail


def excerpt(value: object, limit: int = MAX_ECHO_CHARACTERS) -> str:
    """Enough of a value to recognise it, in text that can be encoded."""
    text = str(value)
    short = text if len(text) <= limit else text[: limit - 1] + "…"
    return short.encode(errors="replace").decode()


class BiorelayError(Exception):
    """A call failed. `envelope` is the reply that the other interfaces give for it."""

    code: ClassVar[ErrorCode]
    retryable_by_default: ClassVar[bool] = False

    def __init__(
        self,
        message: str,
        hint: str,
        *,
        reason: Reason | None = None,
        invalid_input: object = None,
        retryable: bool | None = None,
        retry_after: float | None = None,
        successors: Sequence[str] = (),
    ) -> None:
        super().__init__(f"{message} {hint}")
        self.error = ErrorDetail(
            code=self.code,
            reason=reason,
            message=message,
            recovery_hint=hint,
            invalid_input=None if invalid_input is None else excerpt(invalid_input),
            retryable=self.retryable_by_default if retryable is None else retryable,
            retry_after=None if retry_after is None else round(retry_after, 1),
            successors=list(successors),
        )

    @property
    def reason(self) -> str | None:
        """The cause, where the code has several: the value of a `Reason`."""
        return self.error.reason

    @property
    def envelope(self) -> ErrorEnvelope:
        return ErrorEnvelope(error=self.error)

    def __reduce__(self) -> tuple[Any, ...]:
        return error_from, (self.error,)


class UnresolvedEntityError(BiorelayError):
    """Not the CURIE that the operation takes, or the source rejects the identifier or structure."""

    code = ErrorCode.UNRESOLVED_ENTITY


class EntityNotFoundError(BiorelayError):
    """Well formed, but unknown or retired."""

    code = ErrorCode.ENTITY_NOT_FOUND


class AmbiguousQueryError(BiorelayError):
    """The query is too short, or the source cannot interpret it."""

    code = ErrorCode.AMBIGUOUS_QUERY


class RateLimitedError(BiorelayError):
    """The source refused for load, or the quota cannot serve the call within its deadline."""

    code = ErrorCode.RATE_LIMITED
    retryable_by_default = True


class UpstreamError(BiorelayError):
    """The source failed, cannot be reached, or sent something unreadable."""

    code = ErrorCode.UPSTREAM_ERROR
    retryable_by_default = True


class InvalidArgumentError(BiorelayError):
    """The request is malformed or past a stated limit."""

    code = ErrorCode.INVALID_ARGUMENT


class ServiceUnavailableError(BiorelayError):
    """No worker, no broker or no quota store."""

    code = ErrorCode.SERVICE_UNAVAILABLE
    retryable_by_default = True


ERROR_CLASSES = {kind.code: kind for kind in BiorelayError.__subclasses__()}


def error_from(detail: ErrorDetail) -> BiorelayError:
    """The exception for an envelope's error."""
    error = ERROR_CLASSES[detail.code](detail.message, detail.recovery_hint)
    error.error = detail
    return error


def internal_error(cause: Exception) -> UpstreamError:
    """The error for a bug of our own. It names only the exception's type, as its text could hold a secret."""
    return UpstreamError(
        f"biorelay itself failed while answering this call ({type(cause).__name__}).",
        "This is a bug in biorelay, not in your input. Please report it with the traceback from the worker's log.",
        reason=Reason.INTERNAL,
        retryable=False,
    )
