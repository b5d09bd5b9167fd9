"""The errors that a rough source justifies. Any other error counts as biorelay's failure."""

from collections.abc import Awaitable

from benchmarks.questions import PartialAnswerError
from biorelay import BiorelayError
from biorelay_contracts.errors import Reason
from biorelay_simulator import Habits, generated

BAD_RECORDS = range(1_020, 100_000, 1_000)
"""The numbers of the generated records on which a rough source fails."""
BAD_CIDS = [str(generated.cid(n)) for n in BAD_RECORDS]
BAD_ACCESSIONS = [generated.accession(n) for n in BAD_RECORDS]

_REFUSALS = (Reason.BLOCKED, Reason.BUSY, Reason.PAUSED)
_WAITS = (Reason.QUOTA, Reason.OVERLOADED)


class TrueError(Exception):
    """A call was not served in full, and its error or warning named the real cause. The message is that cause."""


async def allowing_true_errors(call: Awaitable[None], n: int, habits: Habits) -> None:
    """Await a call about record `n` from a source of these habits. An error that they explain becomes `TrueError`."""
    try:
        await call
    except (BiorelayError, PartialAnswerError) as error:
        if habits.bad_records and n in BAD_RECORDS and error.reason == Reason.SERVER_ERROR:
            raise TrueError("bad record") from error
        if habits.block_after is not None and error.reason in _REFUSALS:
            raise TrueError("block") from error
        if habits != Habits() and error.reason in _WAITS:
            raise TrueError("told to wait") from error
        raise
