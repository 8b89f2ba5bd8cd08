"""Where fits are remembered. Both caches have a size cap, and losing either costs only time."""

import io
import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import NamedTuple
from zlib import crc32

import numpy as np
from cachetools import LRUCache

from stackviz.engine.costs import available_memory
from stackviz.engine.train import Fit

BLOCK_BYTES = 4096  # what the smallest file takes on disk
OVERHEAD_BYTES = 600  # of a fit in memory, beside its predictions


class FitName(NamedTuple):
    """What a fit is remembered under."""

    data: str  # the dataset's fingerprint, so that its fits can be removed with it
    content: str
    storable: bool = True  # a user's own estimator may behave differently in the next process


class FitCache:
    """Fits in memory and, given a folder, on disk as well.

    Args:
        folder: Where fits outlast the process.
        disk_bytes: The cap on that folder.
        memory_bytes: The cap in memory. By default a quarter of what is free.
    """

    def __init__(self, folder: Path | None = None, disk_bytes: float = 2e9, memory_bytes: float = 0) -> None:
        self._memory: LRUCache[FitName, Fit] = LRUCache(
            memory_bytes or available_memory() / 4,
            getsizeof=lambda fit: fit.predictions.nbytes + OVERHEAD_BYTES,
        )
        self._folder = folder
        self._disk_bytes = disk_bytes
        self._unmeasured_bytes = disk_bytes  # written since the folder was last measured
        self._lock = Lock()

    def get(self, name: FitName, from_disk: bool = True) -> Fit | None:
        """The fit under this name, if there is an undamaged one."""
        with self._lock:
            fit = self._memory.get(name)
        if fit is None and from_disk and (path := self._path(name)) and (fit := _read(path)):
            self.remember(name, fit)
        return fit

    def remember(self, name: FitName, fit: Fit) -> None:
        """Keep a fit in memory only."""
        fit.predictions.flags.writeable = False
        with self._lock, suppress(ValueError):  # larger than the whole cache
            self._memory[name] = fit

    def put(self, name: FitName, fit: Fit) -> None:
        """Keep a fit in memory, and on disk if it can be stored."""
        self.remember(name, fit)
        if path := self._path(name):
            with suppress(OSError):  # a full disk must not stop a run
                _write(path, fit)
                self._unmeasured_bytes += max(fit.predictions.nbytes, BLOCK_BYTES)
                if self._unmeasured_bytes > self._disk_bytes / 10:
                    self._prune(path.parent.parent)

    def forget(self, data: str) -> None:
        """Remove every fit on the dataset with this fingerprint."""
        with self._lock:
            for name in [name for name in self._memory if name.data == data]:
                del self._memory[name]
        if self._folder:
            shutil.rmtree(self._folder / data, ignore_errors=True)

    def _path(self, name: FitName) -> Path | None:
        if self._folder is None or not name.storable:
            return None
        return self._folder.joinpath(name.data, name.content)

    def _prune(self, folder: Path) -> None:
        """Drop the longest unused files, leaving room for all that is written before the next check."""
        self._unmeasured_bytes = 0
        room = 0.9 * self._disk_bytes
        stats = {path: path.stat() for path in folder.glob("*/*")}
        for path in sorted(stats, key=lambda path: -stats[path].st_mtime):
            room -= max(stats[path].st_size, BLOCK_BYTES)
            if room < 0:
                path.unlink(missing_ok=True)


def _write(path: Path, fit: Fit) -> None:
    """A checksum, then two arrays in NumPy's format. A file that is damaged or half written fails the checksum."""
    content = io.BytesIO()
    np.save(content, fit.predictions)
    np.save(content, [fit.train_seconds, fit.predict_seconds])
    if not path.parent.exists():
        path.parent.parent.mkdir(mode=0o700, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
    with open(path, "wb", opener=partial(os.open, mode=0o600)) as file:
        file.write(crc32(content.getbuffer()).to_bytes(4) + content.getbuffer())


def _read(path: Path) -> Fit | None:
    try:
        stored = path.read_bytes()
        os.utime(path)
    except OSError:
        return None
    if len(stored) <= 4 or crc32(stored[4:]).to_bytes(4) != stored[:4]:
        return None
    content = io.BytesIO(stored[4:])
    return Fit(np.load(content), *np.load(content).tolist())
