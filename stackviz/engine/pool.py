"""This machine's workers: private, warm joblib processes.

Each has an executor of its own, so that killing one to cancel a fit disturbs no other.
"""

import atexit
import gc
import io
import os
import shutil
import signal
import sys
import tempfile
import time
import weakref
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cached_property
from multiprocessing import resource_tracker
from multiprocessing.util import Finalize
from pathlib import Path
from threading import Lock, Thread
from typing import Any
from uuid import uuid4

import joblib
import psutil
from cachetools import LRUCache, cached
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor, process_executor

from stackviz.engine.scheduler import Scheduler, WorkerLostError
from stackviz.engine.threads import execute, hold_to_one_thread

LARGEST_SENT = 256_000  # bytes; a larger table is shared as a memory-mapped file
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Parcel = tuple[str, bytes | Path]


class LocalWorker:
    def __init__(self) -> None:
        self._start()
        # Inside a `multiprocessing` child, exit waits for child processes before loky would end them.
        Finalize(None, lambda: self._executor.shutdown(kill_workers=True), exitpriority=20)

    def _start(self) -> None:
        self._executor = ProcessPoolExecutor(1, initializer=_settle_in, initargs=(os.getpid(),), env=ONE_THREAD)
        with _deaf_to_ctrl_c():
            self._executor.submit(int)  # loky starts its process at the first task

    def submit(self, call: bytes, table: Parcel) -> "Future[Any]":
        try:
            future: Future[Any] = self._executor.submit(_execute, call, table)
        except BrokenProcessPool:  # it died since its last task
            self._start()
            return self.submit(call, table)
        return future

    def result(self, future: "Future[Any]") -> Any:
        try:
            return future.result()
        except BrokenProcessPool as error:
            raise WorkerLostError from error

    def interrupt(self) -> None:
        self._executor.shutdown(wait=False, kill_workers=True)
        with suppress(RuntimeError):  # the interpreter is on its way out
            self._start()


class LocalBackend:
    def __init__(self) -> None:
        self._parcels: weakref.WeakKeyDictionary[Any, Parcel] = weakref.WeakKeyDictionary()
        self._lock = Lock()

    def size(self) -> int:
        return self._cores

    @cached_property
    def _cores(self) -> int:
        return int(joblib.cpu_count())  # which honours affinity and a container's quota

    def start_worker(self) -> LocalWorker:
        remove_orphaned_folders()
        return LocalWorker()

    def share(self, table: Any) -> Parcel:
        with self._lock:
            if table not in self._parcels:
                self._parcels[table] = self._pack(table)
            return self._parcels[table]

    def _pack(self, table: Any) -> Parcel:
        name = uuid4().hex
        if table.bytes < LARGEST_SENT:
            joblib.dump(table, content := io.BytesIO())
            return name, content.getvalue()
        joblib.dump(table, path := self._folder / name)
        weakref.finalize(table, _remove, path)
        return name, path

    @cached_property
    def _folder(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix=f"stackviz-tables-{os.getpid()}-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return folder


LOCAL = Scheduler(LocalBackend())


def remove_orphaned_folders() -> None:
    """Clear the shared tables of any stackviz process that was killed."""
    for folder in Path(tempfile.gettempdir()).glob("stackviz-tables-*-*"):
        owner = folder.name.split("-")[2]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)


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


def _settle_in(parent: int) -> None:
    Thread(target=_exit_with, args=(parent,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    # loky takes growth of 300 MB for a leak and restarts the worker, but a mapped table alone can be more.
    process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")
    gc.disable()
    hold_to_one_thread()
    gc.freeze()  # loky collects every second, and need not walk the libraries each time
    gc.enable()


def _exit_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


@cached(LRUCache(4), key=lambda parcel: parcel[0])
def _unpack(parcel: Parcel) -> Any:
    _, content = parcel
    return joblib.load(content, mmap_mode="r") if isinstance(content, Path) else joblib.load(io.BytesIO(content))


def _execute(call: bytes, parcel: Parcel) -> Any:
    return execute(call, _unpack(parcel))
