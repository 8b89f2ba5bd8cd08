"""Decides where work runs: in this process, on the local pool, or on a cluster."""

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
from stackviz.engine.table import Table
from stackviz.engine.threads import one_thread
from stackviz.errors import LearnerError, SettingError, cause_of
from stackviz.learners.own_code import NotPortableError

COLD_START_SECONDS = 2.0  # seconds before a new worker has imported scikit-learn
TRIVIAL_SECONDS = 0.3  # seconds of work that nobody would want to cancel


@dataclass(frozen=True)
class Runner:
    """Runs work items.

    Args:
        n_jobs: How many workers one run may use; -1 is all.
        scheduler: A Dask address, or a `Scheduler` to use whatever the size of the work. Without one, small work
            runs in this process.
    """

    n_jobs: int = -1
    scheduler: str | Scheduler | None = None
    _spent_alone: ClassVar[float] = 0.0  # seconds of work that this process has done itself

    def __post_init__(self) -> None:
        if not hasattr(self.n_jobs, "__index__") or self.n_jobs == 0:
            raise SettingError(f"n_jobs must be a number of workers, or -1 for all; got {self.n_jobs!r}.")

    @property
    def pool(self) -> Scheduler:
        """The scheduler that takes whatever does not run in this process."""
        if isinstance(self.scheduler, str):
            return cluster(self.scheduler)
        return self.scheduler or LOCAL

    @property
    def width(self) -> int:
        """How many workers a run uses."""
        return self.pool.width(self.n_jobs)

    @property
    def can_use_workers(self) -> bool:
        """False inside a daemon process, which may not start others."""
        return self.scheduler is not None or not current_process().daemon

    def run(self, work_items: Sequence[WorkItem], table: Table, progress: Progress, here: bool = False) -> Outcomes:
        """Yield each work item with its outcome, as they end. `here` keeps them in this process."""
        if here or not work_items or self._is_better_alone(sum(work_item.seconds for work_item in work_items)):
            return self._run_alone(work_items, table, progress)
        return self._run_on_workers(work_items, table, progress)

    def gather(self, work_items: Sequence[WorkItem], table: Table, progress: Progress, here: bool = False) -> list[Any]:
        """Every work item's answer, in order. The first failure is raised under its learner's name."""
        answers = {}
        longest_first = sorted(work_items, key=lambda work_item: -work_item.seconds)
        with closing(self.run(longest_first, table, progress, here)) as outcomes:
            for work_item, outcome in outcomes:
                if isinstance(outcome, Exception):
                    name = getattr(work_item.learner, "name", work_item.learner)
                    raise LearnerError({name: cause_of(outcome)}) from outcome
                answers[work_item] = outcome
                if not here:
                    progress.share = max(progress.share, len(answers) / len(work_items))
        return [answers[work_item] for work_item in work_items]

    def _is_better_alone(self, seconds: float) -> bool:
        """Start the pool only once it would pay: for this work, or for all that was done without it."""
        if self.scheduler is not None:
            return False
        if self.width == 1 or not self.can_use_workers:
            return True
        saved = (seconds + Runner._spent_alone) * (1 - 1 / self.width)
        return not LOCAL.workers and saved < COLD_START_SECONDS

    def _run_on_workers(self, work_items: Sequence[WorkItem], table: Table, progress: Progress) -> Outcomes:
        left_behind = []
        with closing(self.pool.run(work_items, table, self.n_jobs, progress.stop)) as outcomes:
            for work_item, outcome in outcomes:
                if isinstance(outcome, NotPortableError):
                    left_behind.append(work_item)
                else:
                    yield work_item, outcome
        yield from self._run_alone(left_behind, table, progress)

    def _run_alone(self, work_items: Sequence[WorkItem], table: Table, progress: Progress) -> Outcomes:
        for work_item in work_items:
            progress.check()
            start = perf_counter()
            outcome = _outcome_of(work_item, table)
            seconds = perf_counter() - start
            Runner._spent_alone += seconds
            self.pool.allowance.spend(seconds)
            yield work_item, outcome


def _outcome_of(work_item: WorkItem, table: Table) -> Any:
    if not work_item.needed():
        return None
    try:
        with one_thread():
            return work_item.function(work_item.learner, table, *work_item.arguments)
    except Exception as error:  # reported by name, just as from a worker
        return error
