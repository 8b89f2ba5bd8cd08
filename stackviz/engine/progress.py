"""What a run tells, and is told, while it goes on in another thread."""

from dataclasses import dataclass, field
from threading import Event

from stackviz.errors import CancelledError


@dataclass
class Progress:
    """Pass one to a run, then read it or call `cancel()` from any thread."""

    stage: str = ""
    fits: dict[str, tuple[int, int]] = field(default_factory=dict)  # learner -> (finished, all)
    fold_scores: dict[tuple[str, int], float] = field(default_factory=dict)  # (learner, outer fold) -> accuracy
    share: float = 0.0  # of the expected time of the current run
    step: tuple[int, int] = (0, 1)  # which of how many runs, in a sweep
    stop: Event = field(default_factory=Event)

    @property
    def fraction(self) -> float:
        return min(1.0, (self.step[0] + self.share) / self.step[1])

    def cancel(self) -> None:
        self.stop.set()

    def check(self) -> None:
        if self.stop.is_set():
            raise CancelledError("The run was cancelled.")
