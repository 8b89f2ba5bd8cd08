"""Decides where tasks run: in this process, on the local pool, or on a cluster."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from multiprocessing import current_process
from time import perf_counter
from typing import Any, ClassVar

from stackviz.engine.cluster import cluster
from stackviz.engine.pool import LOCAL
from stackviz.engine.progress import Progress
from stackviz.engine.scheduler import Outcomes, Scheduler, WorkItem
from stackviz.engine.threads import one_thread
from stackviz.engine.train import Table
from stackviz.errors import LearnerError, SettingError

COLD_START = 2.0  # seconds before a new worker has imported scikit-learn
TRIVIAL = 0.3  # seconds of work that nobody would want to cancel


@dataclass(frozen=True)
class Runner:
    """`scheduler` is a Dask address, or a `Scheduler` to use whatever the size of the work."""

    n_jobs: int = -1
    scheduler: str | Scheduler | None = None
    _spent_alone: ClassVar[float] = 0.0

    def __post_init__(self) -> None:
        if not hasattr(self.n_jobs, "__index__") or self.n_jobs == 0:
            raise SettingError(f"n_jobs must be a number of workers, or -1 for all; got {self.n_jobs!r}.")

    @property
    def pool(self) -> Scheduler:
        return cluster(self.scheduler) if isinstance(self.scheduler, str) else self.scheduler or LOCAL

    @property
    def width(self) -> int:
        return self.pool.width(self.n_jobs)

    def run(self, work_items: Sequence[WorkItem], table: Table, progress: Progress, here: bool = False) -> Outcomes:
        if here or not work_items or self._better_alone(sum(work_item.seconds for work_item in work_items)):
            return self._alone(work_items, table, progress)
        return self.pool.run(work_items, table, self.n_jobs, progress.stop)

    def gather(self, work_items: Sequence[WorkItem], table: Table, progress: Progress, here: bool = False) -> list[Any]:
        """Every task's answer, in order. The first failure is raised under its learner's name."""
        answers = {}
        with closing(
            self.run(sorted(work_items, key=lambda work_item: -work_item.seconds), table, progress, here)
        ) as outcomes:
            for work_item, outcome in outcomes:
                if isinstance(outcome, Exception):
                    raise LearnerError(
                        {getattr(work_item.member, "name", work_item.member): cause_of(outcome)}
                    ) from outcome
                answers[work_item] = outcome
                if not here:
                    progress.share = max(progress.share, len(answers) / len(work_items))
        return [answers[work_item] for work_item in work_items]

    def _better_alone(self, seconds: float) -> bool:
        """Start the pool only once it would pay: for this work, or for all that was done without it."""
        if self.scheduler is not None:
            return False
        if self.width == 1 or current_process().daemon:  # a daemon may not start processes
            return True
        return not LOCAL.workers and (seconds + Runner._spent_alone) * (1 - 1 / self.width) < COLD_START

    def _alone(self, work_items: Sequence[WorkItem], table: Table, progress: Progress) -> Outcomes:
        for work_item in work_items:
            progress.check()
            start = perf_counter()
            try:
                with one_thread():
                    outcome = (
                        work_item.function(work_item.member, table, *work_item.arguments)
                        if work_item.needed()
                        else None
                    )
            except Exception as error:  # reported by name, just as from a worker
                outcome = error
            Runner._spent_alone += perf_counter() - start
            yield work_item, outcome


def cause_of(error: Exception) -> str:
    lines = str(error).strip().splitlines()
    return lines[0][:400] if lines else type(error).__name__
