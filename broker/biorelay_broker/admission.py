"""Whether a bound on open work has room for more of one caller's."""

from biorelay_contracts.protocol import CallOptions, Priority

_SHARE: dict[Priority, float] = {"interactive": 1, "bulk": 0.8}
"""The share of a bound that each priority may fill, so that batch jobs leave room for people."""


class OpenWork:
    """How much each caller has open, in calls, bytes or lookups."""

    def __init__(self) -> None:
        self.total = 0
        self._by_caller: dict[str, int] = {}

    def has_room_for(self, options: CallOptions, bound: int) -> bool:
        """Past the bound, and up to twice it, those who hold less than their share are still let in."""
        size = bound * _SHARE[options.priority]
        if self.total < size:
            return True
        callers = len(self._by_caller) + (options.caller not in self._by_caller)
        return self._by_caller.get(options.caller, 0) < size / callers and self.total < 2 * size

    def add(self, caller: str, amount: int) -> None:
        """Count work that begins or, with a negative amount, ends."""
        self.total += amount
        if held := self._by_caller.pop(caller, 0) + amount:
            self._by_caller[caller] = held
