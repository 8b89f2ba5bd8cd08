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


@dataclass(eq=False)
class Job:
    key: Hashable
    label: str
    progress: Progress = field(default_factory=Progress)
    started: float = field(default_factory=monotonic)
    answer: Any = None  # while it runs, the best so far, if the work has such a thing
    error: str = ""
    cancelled: bool = False
    _ended: Event = field(default_factory=Event)

    @property
    def running(self) -> bool:
        return not self._ended.is_set()

    @property
    def seconds(self) -> float:
        return monotonic() - self.started

    def wait(self, seconds: float) -> bool:
        """Whether it ended within this time."""
        return self._ended.wait(max(seconds, 0))

    def cancel(self) -> None:
        self.progress.cancel()

    def perform(self, work: Callable[["Job"], Any]) -> None:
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


class Jobs:
    """One visitor's jobs, each under a key that says what it computes."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job] = {}
        self._lock = Lock()

    def get(self, key: Hashable) -> Job | None:
        return self._jobs.get(key)

    def start(self, key: Hashable, label: str, work: Callable[[Job], Any]) -> Job:
        """Start the work, unless the same is already running."""
        with self._lock:
            if (job := self._jobs.get(key)) and job.running:
                return job
            if sum(job.running for job in self._jobs.values()) >= MAX_RUNNING:
                raise SettingError(f"{MAX_RUNNING} jobs are running already. Cancel one, or wait for it.")
            for old in [old for old, job in self._jobs.items() if not job.running][:-MAX_KEPT]:
                del self._jobs[old]
            self._jobs.pop(key, None)
            self._jobs[key] = job = Job(key, label)
        Thread(target=_perform, args=(job, work), daemon=True, name="stackviz-job").start()
        return job

    def forget(self, job: Job) -> None:
        with self._lock:
            if self._jobs.get(job.key) is job:
                del self._jobs[job.key]

    def close(self) -> None:
        """Cancel everything, and drop every answer."""
        with self._lock:
            jobs, self._jobs = list(self._jobs.values()), {}
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.wait(2)


def _perform(job: Job, work: Callable[[Job], Any]) -> None:
    job.perform(work)
    if job.seconds > 2:  # the server does not collect after each click, and a pause after long work goes unnoticed
        gc.collect()
