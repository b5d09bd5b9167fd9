"""How urgent a call's lookups are."""

from typing import NamedTuple, Self

from biorelay_contracts.protocol import DEFAULT_TIMEOUT, CallOptions


class Schedule(NamedTuple):
    """A call's options and deadline."""

    options: CallOptions
    deadline: float
    """On the event loop's clock."""
    begun: bool = False
    """Whether quota has already been spent on the call."""
    slack: float = 0
    """Seconds of the deadline that do not count in the queue, so that a long time-out costs a call no places."""

    @classmethod
    def for_call(cls, options: CallOptions, deadline: float) -> Self:
        return cls(options, deadline, slack=max(0, options.timeout - DEFAULT_TIMEOUT))
