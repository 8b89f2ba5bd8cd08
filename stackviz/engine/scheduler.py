"""One queue for all runs in a process. Runs take turns, and each worker has one work item in flight."""

import math
from collections import deque
from collections.abc import Callable, Generator, Sequence
from copy import copy
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Condition, Event, Lock, Thread
from time import monotonic, sleep
from typing import Any, Protocol
from uuid import uuid4
from weakref import WeakKeyDictionary

from stackviz.engine.allowance import Allowance
from stackviz.engine.worker import read_answer
from stackviz.errors import CancelledError
from stackviz.learners.own_code import NotPortableError, pack

GRACE_SECONDS = 0.3  # that a cancelled fit gets to end by itself, since a new worker takes seconds to start
WATCH_SECONDS = 0.05  # between two looks at a run's limits


@dataclass(frozen=True, eq=False)
class WorkItem:
    """A call of `function(learner, table, *arguments)`.

    Args:
        key: The caller's name for the answer.
        learner: What is trained or asked. Once one of its work items has failed, the run skips the others.
        seconds: The expected time.
        needed: Asked when its turn comes. If it says no, the work item is skipped.
        max_seconds: On a worker, the time after which it is stopped, with a `TimeoutError` as its outcome.
    """

    key: Any
    function: Callable[..., Any]
    learner: Any
    arguments: tuple[Any, ...]
    seconds: float = 0.0
    needed: Callable[[], bool] = lambda: True
    max_seconds: float = math.inf


# Each work item with what it returned, what it raised, or None if it was skipped.
Outcomes = Generator[tuple[WorkItem, Any], None, None]


class WorkerLostError(Exception):
    """A worker died. A user sees this only after the second try."""

    def __str__(self) -> str:
        return "Its worker process died twice, most likely for lack of memory."


class Worker(Protocol):
    """A place where one call runs at a time. Its waits raise `WorkerLostError` if it dies or is interrupted."""

    def wait_until_ready(self) -> None:
        """Return once a call would start without delay."""

    def call(self, call: bytes, table: Any) -> bytes:
        """Have `worker.execute` run a packed call on a table, and wait for the answer."""

    def memory(self) -> int:
        """The bytes that it has in memory, or 0 if that is not known."""

    def interrupt(self) -> None:
        """End the call in flight, from another thread."""


class Backend(Protocol):
    """Where work runs: this machine's processes, or a cluster's."""

    is_local: bool

    def size(self) -> int:
        """How many workers there can be."""

    def start_worker(self) -> Worker:
        """One more worker."""


_table_names: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
_naming = Lock()


def name_of(table: Any) -> str:
    """The name under which workers hold a table."""
    with _naming:
        if table not in _table_names:
            _table_names[table] = uuid4().hex
        return _table_names[table]


@dataclass(eq=False)
class _Turn:
    """One work item on one worker."""

    work_item: WorkItem
    worker: Worker
    started: float = math.inf  # until the worker is ready
    memory_before: int = 0
    timed_out: bool = False


@dataclass(eq=False)
class _Run:
    table: Any
    waiting: deque[WorkItem]
    max_workers: int
    allowance: Allowance
    turns: set[_Turn] = field(default_factory=set)
    finished: SimpleQueue[tuple[WorkItem, Any]] = field(default_factory=SimpleQueue)
    failed_learners: set[Any] = field(default_factory=set)
    is_over: bool = False

    @property
    def wants_a_worker(self) -> bool:
        return bool(self.waiting) and len(self.turns) < self.max_workers


class Scheduler:
    """Hands work items to a backend's workers, each of which is served by a thread."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.allowance = Allowance()
        self._workers: list[Worker] = []
        self._runs: deque[_Run] = deque()
        self._changed = Condition()

    @property
    def workers(self) -> int:
        """How many workers have been started."""
        return len(self._workers)

    def within(self, allowance: Allowance) -> "Scheduler":
        """The same queue and workers, for someone whose runs are held to an allowance."""
        limited = copy(self)
        limited.allowance = allowance
        return limited

    def width(self, n_jobs: int) -> int:
        """How many workers a run may use. As in joblib, -1 is all and -2 all but one."""
        size = self.backend.size()
        wanted = n_jobs if n_jobs > 0 else size + 1 + n_jobs
        return max(1, min(size, wanted))

    def warm(self, count: int) -> None:
        """Start workers until there are this many."""
        with self._changed:
            while self.workers < count:
                worker = self.backend.start_worker()
                self._workers.append(worker)
                Thread(target=self._serve, args=(worker,), daemon=True, name="stackviz-worker").start()

    def run(self, work_items: Sequence[WorkItem], table: Any, n_jobs: int, stop: Event) -> Outcomes:
        """Start work items in the order given, and yield them as they end.

        Raises:
            CancelledError: Once `stop` is set.
            AllowanceError: Once the allowance is used up.
        """
        self.allowance.check()
        run = _Run(table, deque(work_items), self.width(n_jobs), self.allowance)
        self.warm(min(run.max_workers, len(work_items)))
        with self._changed:
            self._runs.appendleft(run)
            self._changed.notify_all()
        try:
            n_left = len(work_items)
            watched_at = monotonic()
            while n_left:
                if stop.is_set():
                    raise CancelledError("The run was cancelled.")
                if monotonic() - watched_at >= WATCH_SECONDS:
                    watched_at = self._watch(run, watched_at)
                try:
                    outcome = run.finished.get(timeout=WATCH_SECONDS)
                except Empty:
                    continue
                n_left -= 1
                yield outcome
        finally:
            self._end(run)

    def _watch(self, run: _Run, since: float) -> float:
        """Hold a run to its limits, and charge it for the time since the last look. Returns the time now."""
        now = monotonic()
        with self._changed:
            running = [turn for turn in run.turns if turn.started < now]
            for turn in running:
                if now - turn.started > turn.work_item.max_seconds and not turn.timed_out:
                    turn.timed_out = True
                    turn.worker.interrupt()
        run.allowance.spend(len(running) * (now - since))
        if run.allowance.memory_bytes < math.inf:
            run.allowance.hold(run, sum(max(0, turn.worker.memory() - turn.memory_before) for turn in running))
        run.allowance.check()
        return now

    def _end(self, run: _Run) -> None:
        run.allowance.release(run)
        with self._changed:
            run.is_over = True
            self._runs.remove(run)
            if run.turns:
                Thread(target=self._interrupt, args=(run,), daemon=True, name="stackviz-cancel").start()

    def _interrupt(self, run: _Run) -> None:
        """Repeated, since a call may have been about to start. A worker that is still loading is left to load."""
        while run.turns:
            sleep(GRACE_SECONDS)
            with self._changed:
                for turn in run.turns:
                    if turn.started < math.inf:
                        turn.worker.interrupt()

    def _serve(self, worker: Worker) -> None:
        while True:
            self._take_turn(worker)  # a call of its own, so that an idle thread holds no table

    def _take_turn(self, worker: Worker) -> None:
        with self._changed:
            while not (run := next((run for run in self._runs if run.wants_a_worker), None)):
                self._changed.wait()
            self._runs.remove(run)
            self._runs.append(run)
            turn = _Turn(run.waiting.popleft(), worker)
            run.turns.add(turn)
        work_item = turn.work_item
        outcome = None
        try:
            if work_item.learner not in run.failed_learners and work_item.needed():
                outcome = _perform(run, turn)
        except Exception as error:  # it belongs to the run, not to this thread
            outcome = error
        if isinstance(outcome, Exception) and not isinstance(outcome, NotPortableError):
            run.failed_learners.add(work_item.learner)
        with self._changed:
            run.turns.remove(turn)
            run.finished.put((work_item, outcome))


def _perform(run: _Run, turn: _Turn) -> Any:
    """What the work item returns or raises. If its worker dies, it is tried once more."""
    work_item = turn.work_item
    call = pack((work_item.function, work_item.learner, work_item.arguments))
    for _ in range(2):
        try:
            turn.worker.wait_until_ready()
            if run.is_over:
                return None
            if run.allowance.memory_bytes < math.inf:
                turn.memory_before = turn.worker.memory()
            turn.started = monotonic()
            answer = read_answer(turn.worker.call(call.content, run.table), call.definitions)
            if isinstance(answer, NotPortableError) and not call.definitions:  # such as a library that a cluster lacks
                return RuntimeError(str(answer))
            return answer
        except WorkerLostError:
            turn.started = math.inf
            if turn.timed_out:
                return TimeoutError(f"It was stopped after {work_item.max_seconds:g} seconds.")
            if run.is_over:
                return None
    return WorkerLostError()
