import pytest

from biorelay_contracts.errors import (
    AmbiguousQueryError,
    EntityNotFoundError,
    RateLimitedError,
    Reason,
    UnresolvedEntityError,
    UpstreamError,
)
from biorelay_contracts.replies import Match, Page
from biorelay_workers.kit import Call, MatchResult, match_page


@pytest.mark.parametrize(
    ("kind", "reason", "status", "error_code"),
    [
        (UnresolvedEntityError, None, "invalid", None),
        (AmbiguousQueryError, None, "invalid", None),
        (AmbiguousQueryError, Reason.TOO_MANY, "ambiguous", None),
        (EntityNotFoundError, None, "not_found", None),
        (RateLimitedError, Reason.QUOTA, "error", "RATE_LIMITED"),
        (UpstreamError, None, "error", "UPSTREAM_ERROR"),
    ],
)
def test_only_what_may_pass_is_an_error(kind, reason, status, error_code):
    item = MatchResult.from_error(kind("The cause.", "The next step.", reason=reason)).to_item(Match, "x")
    assert (item.status, item.error_code, item.reason) == (status, error_code, reason)
    assert item.note == "The cause. The next step."


def test_a_later_steps_refusal_does_not_blame_the_input():
    assert MatchResult.failed(UnresolvedEntityError("No.", "Check it.")).status == "error"


def warnings_for(*results):
    call = Call("entrez", backend=None)
    match_page(call, Page[Match], [result.to_item(Match, "x") for result in results])
    return call.warnings


def test_errors_give_one_warning_with_their_most_common_reason():
    failures = [MatchResult.failed(UpstreamError("No.", "Wait.", reason=each)) for each in ("timeout", "busy", "busy")]
    [warning] = warnings_for(MatchResult.found(["a"]), *failures)
    assert (warning.code, warning.reason) == ("incomplete", "busy")
    assert warning.message.startswith("3 of 4 ")


def test_inputs_that_name_nothing_give_no_warning():
    assert warnings_for(MatchResult.not_found("None."), MatchResult.invalid("No.")) == []
