"""This machine's workers: warm joblib (loky) processes, each on a pipe of its own, so that one can be killed alone."""

import atexit
import os
import pickle
import shutil
import signal
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from multiprocessing import Pipe, resource_tracker
from multiprocessing.util import Finalize
from pathlib import Path
from threading import Lock
from typing import Any
from uuid import uuid4

import joblib
import psutil
from joblib.externals.loky.backend import get_context

from stackviz.engine import worker
from stackviz.engine.scheduler import Scheduler, WorkerLostError, name_of
from stackviz.engine.threads import ONE_THREAD
from stackviz.folders import new_table_folder, remove_table_folders

MIN_MAPPED_BYTES = 256_000  # from this size on, workers share one memory-mapped copy of a table

_starting = Lock()  # one process at a time, or one could inherit another's end of a pipe


class TableFiles:
    """Large tables as files in a private temporary folder, each for as long as its table lives."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._paths: weakref.WeakKeyDictionary[Any, Path] = weakref.WeakKeyDictionary()
        self._lock = Lock()

    def path(self, table: Any) -> Path | None:
        """The table's file, written anew if it has been cleaned away. None if it is small, or there is no room."""
        if table.bytes < MIN_MAPPED_BYTES:
            return None
        with self._lock, suppress(OSError):
            if table not in self._paths or not self._paths[table].exists():
                self._paths[table] = self._write(table)
            return self._paths[table]
        return None

    def _write(self, table: Any) -> Path:
        if self._folder is None or not self._folder.exists():
            self._folder = new_table_folder()
            atexit.register(shutil.rmtree, self._folder, ignore_errors=True)
        path = self._folder / uuid4().hex
        try:
            joblib.dump(table, path)
        except OSError:
            _remove(path)
            raise
        weakref.finalize(table, _remove, path)
        return path


class LocalWorker:
    """One process, which is replaced when it dies."""

    def __init__(self, files: TableFiles) -> None:
        self._files = files
        self._closed = False
        self._is_ready = False
        self._start()
        Finalize(None, self._close, exitpriority=20)  # `multiprocessing` waits for child processes at exit

    def wait_until_ready(self) -> None:
        """Return once the process has loaded its libraries."""
        with self._replaced_if_lost():
            if self._is_ready and self._connection.poll():  # an idle worker sends nothing, so it has died
                self._replace()
            if not self._is_ready:
                self._connection.recv()
                self._is_ready = True

    def call(self, call: bytes, table: Any) -> bytes:
        """Run a call. If the process lacks the table, it gets the file, or failing that a copy."""
        with self._replaced_if_lost():
            answer = self._ask(call, table, None)
            if answer is None and (path := self._files.path(table)):
                answer = self._ask(call, table, path)
            if answer is None:
                answer = self._ask(call, table, pickle.dumps(table, pickle.HIGHEST_PROTOCOL))
        assert answer is not None
        return answer

    def memory(self) -> int:
        """The bytes that the process has in memory."""
        with suppress(psutil.Error):
            return int(self._handle.memory_info().rss)
        return 0

    def interrupt(self) -> None:
        """Kill the process, and any that a learner has started."""
        with suppress(psutil.Error):
            for process in (*self._handle.children(recursive=True), self._handle):
                with suppress(psutil.Error):
                    process.kill()

    def _ask(self, call: bytes, table: Any, parcel: Path | bytes | None) -> bytes | None:
        self._connection.send((call, name_of(table), parcel))
        answer: bytes | None = self._connection.recv()
        return answer

    def _start(self) -> None:
        with _starting, _deaf_to_ctrl_c():
            self._connection, theirs = Pipe()
            self._process = get_context("loky").Process(target=worker.serve, args=(theirs, os.getpid()), env=ONE_THREAD)
            self._process.start()
            theirs.close()
            self._handle = psutil.Process(self._process.pid)
        self._is_ready = False

    def _replace(self) -> None:
        if not self._closed:
            self.interrupt()
            self._process.join()
            self._connection.close()
            self._start()

    def _close(self) -> None:
        self._closed = True
        self.interrupt()

    @contextmanager
    def _replaced_if_lost(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            self._replace()
            raise WorkerLostError from error


class LocalBackend:
    """A worker for each of this machine's cores."""

    is_local = True

    def __init__(self) -> None:
        self._files = TableFiles()

    def size(self) -> int:
        """The number of cores, within this process's affinity and its container's quota."""
        return self._n_cores

    def start_worker(self) -> LocalWorker:
        """A worker whose process has begun to load its libraries."""
        remove_table_folders()
        return LocalWorker(self._files)

    @cached_property
    def _n_cores(self) -> int:
        return int(joblib.cpu_count())


LOCAL = Scheduler(LocalBackend())


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A new process inherits this, so Ctrl-C cannot catch it with a traceback before it has settled in."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # loky would start it midway, and that unblocks the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file while a worker maps it; it goes with the folder
        path.unlink()
