"""One queue for all runs in a process. Runs take turns, and each worker has one task in flight."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Condition, Event, Thread, Timer
from typing import Any, Protocol

import cloudpickle

from stackviz.errors import CancelledError

GRACE = 0.3  # seconds that a cancelled task gets to end by itself, since a new worker takes seconds to start


@dataclass(frozen=True, eq=False)
class WorkItem:
    """A call of `function(member, table, *arguments)`. It is skipped if no longer `needed` when its turn comes."""

    key: Any
    function: Callable[..., Any]
    member: Any
    arguments: tuple[Any, ...]
    seconds: float = 0.0
    needed: Callable[[], bool] = lambda: True


# Each task with what it returned, what it raised, or None if it was skipped.
Outcomes = Generator[tuple[WorkItem, Any], None, None]


class WorkerLostError(Exception):
    def __str__(self) -> str:
        return "Its worker process died twice, most likely for lack of memory."


class Worker(Protocol):
    def submit(self, call: bytes, table: Any) -> "Future[Any]":
        """Start a pickled call on a table that `Backend.share` has made."""

    def result(self, future: "Future[Any]") -> Any:
        """Wait for a call. Raises `WorkerLostError` if the process died."""

    def interrupt(self) -> None: ...


class Backend(Protocol):
    """Where tasks run: this machine's processes, or a cluster's."""

    def size(self) -> int: ...

    def start_worker(self) -> Worker: ...

    def share(self, table: Any) -> Any:
        """Put a table within the workers' reach, once."""


@dataclass(eq=False)
class _Run:
    table: Any
    waiting: deque[WorkItem]
    limit: int
    busy: set[Worker] = field(default_factory=set)
    finished: SimpleQueue[tuple[WorkItem, Any]] = field(default_factory=SimpleQueue)
    failed: set[Any] = field(default_factory=set)  # members whose other tasks are not worth a try
    over: bool = False


class Scheduler:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.workers = 0
        self._runs: deque[_Run] = deque()
        self._changed = Condition()

    def width(self, n_jobs: int) -> int:
        """How many workers a run may use. As in joblib, -1 is all and -2 all but one."""
        size = self.backend.size()
        return max(1, min(size, n_jobs if n_jobs > 0 else size + 1 + n_jobs))

    def warm(self, count: int) -> None:
        """Start workers until there are this many."""
        with self._changed:
            while self.workers < count:
                Thread(
                    target=self._serve, args=(self.backend.start_worker(),), daemon=True, name="stackviz-worker"
                ).start()
                self.workers += 1

    def run(self, work_items: Sequence[WorkItem], table: Any, n_jobs: int, stop: Event) -> Outcomes:
        """Start tasks in the order given, and yield them as they end."""
        run = _Run(table, deque(work_items), self.width(n_jobs))
        self.warm(min(run.limit, len(work_items)))
        self.backend.share(table)
        with self._changed:
            self._runs.appendleft(run)
            self._changed.notify_all()
        try:
            left = len(work_items)
            while left:
                if stop.is_set():
                    raise CancelledError("The run was cancelled.")
                try:
                    outcome = run.finished.get(timeout=0.05)
                except Empty:
                    continue
                left -= 1
                yield outcome
        finally:
            with self._changed:
                run.over = True
                self._runs.remove(run)
                if run.busy:
                    Timer(GRACE, self._interrupt, (run,)).start()

    def _interrupt(self, run: _Run) -> None:
        with self._changed:
            for worker in run.busy:
                worker.interrupt()

    def _serve(self, worker: Worker) -> None:
        while True:
            self._take_turn(worker)  # a call of its own, so that an idle thread holds no table

    def _take_turn(self, worker: Worker) -> None:
        with self._changed:
            while not (run := next((r for r in self._runs if r.waiting and len(r.busy) < r.limit), None)):
                self._changed.wait()
            self._runs.remove(run)
            self._runs.append(run)
            work_item = run.waiting.popleft()
            run.busy.add(worker)
        try:
            outcome = (
                self._perform(worker, run, work_item)
                if work_item.member not in run.failed and work_item.needed()
                else None
            )
        except Exception as error:  # whatever a learner raises belongs to its run, not to this thread
            outcome = error
            run.failed.add(work_item.member)
        with self._changed:
            run.busy.remove(worker)
            run.finished.put((work_item, outcome))

    def _perform(self, worker: Worker, run: _Run, work_item: WorkItem, retry: bool = True) -> Any:
        call, table = (
            cloudpickle.dumps((work_item.function, work_item.member, work_item.arguments)),
            self.backend.share(run.table),
        )
        with self._changed:  # so that a cancel comes either before the start, or finds something to interrupt
            if run.over:
                return None
            future = worker.submit(call, table)
        try:
            return worker.result(future)
        except WorkerLostError:
            if not retry:
                raise
        return self._perform(worker, run, work_item, retry=False)
