"""What a run tells, and is told, while it goes on in another thread."""

from dataclasses import dataclass, field
from threading import Event

from stackviz.errors import CancelledError


@dataclass
class Progress:
    """Pass one to a run, then read it or call `cancel()` from any thread. Copy a dictionary before looping over it.

    Attributes:
        stage: What a call of several runs is doing, in words.
        fits: For each learner, its finished fits and all of its fits.
        fold_fits: The same for each (learner, outer fold), counting the fits that the fold's stack needs.
        fold_scores: Each (learner, outer fold)'s held-out score, as soon as it is known.
        fold_metric: What those scores are: "accuracy", or "rmse" for regression.
        share: How much of the current run's expected time has passed, from 0 to 1.
        step: The number of finished runs and of all runs, in a sweep.

    >>> Progress(share=0.5, step=(1, 4)).fraction
    0.375
    """

    stage: str = ""
    fits: dict[str, tuple[int, int]] = field(default_factory=dict)
    fold_scores: dict[tuple[str, int], float] = field(default_factory=dict)
    share: float = 0.0
    step: tuple[int, int] = (0, 1)
    stop: Event = field(default_factory=Event)
    fold_fits: dict[tuple[str, int], tuple[int, int]] = field(default_factory=dict)
    fold_metric: str = "accuracy"

    @property
    def fraction(self) -> float:
        """How much of the whole call is done, from 0 to 1."""
        n_finished, n_runs = self.step
        return min(1.0, (n_finished + self.share) / n_runs)

    def cancel(self) -> None:
        """Make the run raise `CancelledError`. Its finished fits are kept."""
        self.stop.set()

    def check(self) -> None:
        """Raise `CancelledError` if `cancel` has been called."""
        if self.stop.is_set():
            raise CancelledError("The run was cancelled.")
