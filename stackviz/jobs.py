"""Work that goes on in the background, so that it outlives a click, a page switch and a reload."""

import gc
import logging
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

from stackviz.engine.progress import Progress
from stackviz.errors import CancelledError, SettingError, StackvizError

MAX_RUNNING = 6
MAX_KEPT = 12  # finished jobs, whose answers hold memory
LONG_JOB_SECONDS = 2  # after which a pause to collect garbage goes unnoticed
CLOSING_SECONDS = 2  # that `close` waits for each cancelled job


@dataclass(eq=False)
class Job:
    """One piece of work, on its own thread. It ends with an `answer`, an `error`, or `cancelled`."""

    key: Hashable
    label: str
    source: str = ""  # the dataset that it works on
    topic: str = ""  # what kind of work it is, such as "run" or "sweep"
    progress: Progress = field(default_factory=Progress)
    started: float = field(default_factory=monotonic)
    answer: Any = None  # while it runs, the best so far, if the work has such a thing
    error: str = ""
    cancelled: bool = False
    _ended: Event = field(default_factory=Event)

    @property
    def running(self) -> bool:
        """Whether it has yet to end."""
        return not self._ended.is_set()

    @property
    def succeeded(self) -> bool:
        """Whether it has ended with its answer."""
        return not (self.running or self.error or self.cancelled)

    @property
    def seconds(self) -> float:
        """The time since it started."""
        return monotonic() - self.started

    def wait(self, seconds: float) -> bool:
        """Whether it ended within this time."""
        return self._ended.wait(max(seconds, 0))

    def cancel(self) -> None:
        """Ask it to stop, without waiting for that."""
        self.progress.cancel()

    def perform(self, work: Callable[["Job"], Any]) -> None:
        """Do the work on this thread, and keep how it ended."""
        try:
            self.answer = work(self)
        except CancelledError:
            self.cancelled = True
        except StackvizError as error:
            self.error = str(error)
        except Exception as error:  # nobody waits on this thread to be told, and the page shows no traceback
            logging.getLogger(__name__).exception("A job failed")
            self.error = f"Something went wrong in stackviz ({type(error).__name__}). The server's log has details."
        self._ended.set()
        if self.seconds > LONG_JOB_SECONDS:  # the server does not collect after each click
            gc.collect()


class Jobs:
    """One visitor's jobs, each under a key that says what it computes.

    >>> job = Jobs().start("sum", "Adding up", lambda job: 1 + 2)
    >>> job.wait(60), job.answer
    (True, 3)
    """

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job] = {}
        self._lock = Lock()

    def get(self, key: Hashable) -> Job | None:
        """The job under this key, running or ended."""
        return self._jobs.get(key)

    def all(self) -> list[Job]:
        """Every job that is kept, oldest first."""
        with self._lock:
            return list(self._jobs.values())

    def start(self, key: Hashable, label: str, work: Callable[[Job], Any], source: str = "", topic: str = "") -> Job:
        """Start the work, unless the same is already running.

        Args:
            key: What the work computes.
            label: What it is called on screen.
            work: Is given its job, for the `progress`, and returns the answer.
            source: The dataset that it works on.
            topic: What kind of work it is, such as "run" or "sweep".

        Raises:
            SettingError: If `MAX_RUNNING` jobs are running.
        """
        with self._lock:
            if (job := self._jobs.get(key)) and job.running:
                return job
            ended = [job for job in self._jobs.values() if not job.running]
            if len(self._jobs) - len(ended) >= MAX_RUNNING:
                raise SettingError(f"{MAX_RUNNING} jobs are running already. Cancel one, or wait for it.")
            for old in ended[:-MAX_KEPT]:
                del self._jobs[old.key]
            self._jobs.pop(key, None)  # so that the new job comes last
            job = Job(key, label, source, topic)
            self._jobs[key] = job
        Thread(target=job.perform, args=(work,), daemon=True, name="stackviz-job").start()
        return job

    def forget(self, job: Job) -> None:
        """Let go of a job and its answer."""
        with self._lock:
            if self._jobs.get(job.key) is job:
                del self._jobs[job.key]

    def close(self, source: str | None = None) -> None:
        """Cancel the jobs on one dataset, or else all jobs, and drop their answers."""
        jobs = [job for job in self.all() if source in (None, job.source)]
        for job in jobs:
            job.cancel()
            self.forget(job)
        for job in jobs:
            job.wait(CLOSING_SECONDS)
