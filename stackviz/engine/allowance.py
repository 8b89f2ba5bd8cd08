"""How much of the workers one visitor of a shared server may use."""

import math
from collections.abc import Hashable
from threading import Lock
from time import monotonic

from stackviz.errors import StackvizError

HOUR = 3600


class AllowanceError(StackvizError):
    """A run was stopped because its visitor has used up their time or memory. Its finished fits are kept."""


class Allowance:
    """Limits that all of one visitor's runs share.

    Args:
        seconds_per_hour: Seconds of one worker. They may be spent at once, and come back evenly over an hour.
        memory_bytes: What the visitor's running fits may add to the workers' memory, together.

    >>> allowance = Allowance(seconds_per_hour=60)
    >>> allowance.spend(45)
    >>> round(allowance.seconds_left)
    15
    """

    def __init__(self, seconds_per_hour: float = math.inf, memory_bytes: float = math.inf) -> None:
        self.seconds_per_hour = seconds_per_hour
        self.memory_bytes = memory_bytes
        self._spent = 0.0
        self._counted_at = monotonic()
        self._held: dict[Hashable, int] = {}
        self._lock = Lock()

    @property
    def seconds_left(self) -> float:
        """What can be spent now."""
        self.spend(0)
        return self.seconds_per_hour - self._spent

    def spend(self, seconds: float) -> None:
        """Count this much work."""
        if self.seconds_per_hour == math.inf:
            return
        with self._lock:
            now = monotonic()
            regained = (now - self._counted_at) / HOUR * self.seconds_per_hour
            self._spent = max(0.0, self._spent - regained) + seconds
            self._counted_at = now

    def hold(self, run: Hashable, n_bytes: int) -> None:
        """Note the memory that a run's fits take now."""
        with self._lock:
            self._held[run] = n_bytes

    def release(self, run: Hashable) -> None:
        """Forget a run that has ended."""
        with self._lock:
            self._held.pop(run, None)

    def check(self) -> None:
        """Raise `AllowanceError` if a limit has been passed."""
        with self._lock:
            held = sum(self._held.values())
        if held > self.memory_bytes:
            raise AllowanceError(
                f"This run took more than the {self.memory_bytes / 2**20:,.0f} MB of memory that this server gives "
                "each visitor. Use fewer workers or rows, or smaller learners."
            )
        if self.seconds_left <= 0:
            raise AllowanceError(
                f"This server gives each visitor {self.seconds_per_hour / 60:g} minutes of computing an hour, and "
                "yours are used up. They come back bit by bit, and the finished fits are kept."
            )
