"""One worker's running totals for one source, which `monitoring/` reports."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field

from biorelay_contracts.errors import BiorelayError

DURATION_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, float("inf"))
"""Upper bounds, in seconds, of the histogram of calls' durations."""


@dataclass
class Stats:
    """Counts since the worker started."""

    calls_by_duration: list[int] = field(default_factory=lambda: [0] * len(DURATION_BUCKETS))
    call_seconds: float = 0
    errors: Counter[str] = field(default_factory=Counter)
    """Calls that ended in an error, by its code."""
    last_error: str = ""
    """A code only, as a message may hold what another caller asked."""
    cache_hits: int = 0
    cache_misses: int = 0
    requests: int = 0
    """Sent to the source, retries included."""
    failed_requests: int = 0
    lookups_sent: int = 0

    @property
    def calls(self) -> int:
        return sum(self.calls_by_duration)

    def count_call(self, seconds: float, error: BiorelayError | None) -> None:
        self.calls_by_duration[bisect_left(DURATION_BUCKETS, seconds)] += 1
        self.call_seconds += seconds
        if error:
            self.errors[error.code] += 1
            self.last_error = error.code
