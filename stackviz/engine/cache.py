"""Where fits are remembered. Both caches have a size cap, and losing either costs only time."""

import io
import os
import shutil
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple
from uuid import uuid4
from zlib import crc32

import numpy as np
from cachetools import LRUCache

from stackviz.engine.costs import available_memory
from stackviz.engine.train import Fit


class FitName(NamedTuple):
    data: str  # the dataset's fingerprint, so that its fits can be removed with it
    content: str
    storable: bool = True  # a user's own estimator may behave differently in the next process


class FitCache:
    """Fits in memory and, given a folder, on disk as well."""

    def __init__(self, folder: Path | None = None, disk_bytes: float = 2e9, memory_bytes: float = 0) -> None:
        self._memory: LRUCache[FitName, Fit] = LRUCache(
            memory_bytes or available_memory() / 4,
            getsizeof=lambda fit: fit.predictions.nbytes + 600,
        )
        self._folder, self._disk_bytes = folder, disk_bytes
        self._unchecked = disk_bytes  # written since the folder was last measured
        self._lock = Lock()

    def get(self, name: FitName) -> Fit | None:
        with self._lock:
            found = self._memory.get(name)
        if found is None and (path := self._path(name)) and (found := _read(path)):
            self.remember(name, found)
        return found

    def remember(self, name: FitName, fit: Fit) -> None:
        fit.predictions.flags.writeable = False
        with self._lock, suppress(ValueError):  # larger than the whole cache
            self._memory[name] = fit

    def put(self, name: FitName, fit: Fit) -> None:
        self.remember(name, fit)
        if path := self._path(name):
            with suppress(OSError):  # a full disk must not stop a run
                _write(path, fit)
                self._unchecked += max(fit.predictions.nbytes, BLOCK)
                if self._unchecked > self._disk_bytes / 10:
                    self._prune(path.parent.parent)

    def forget(self, data: str) -> None:
        """Remove every fit on one dataset."""
        with self._lock:
            for name in [name for name in self._memory if name.data == data]:
                del self._memory[name]
        if self._folder:
            shutil.rmtree(self._folder / data, ignore_errors=True)

    def _path(self, name: FitName) -> Path | None:
        return self._folder / name.data / name.content if self._folder and name.storable else None

    def _prune(self, folder: Path) -> None:
        """Drop the longest unused files, leaving room for all that is written before the next check."""
        self._unchecked, room = 0, 0.9 * self._disk_bytes
        for stat, path in sorted(((p.stat(), p) for p in folder.glob("*/*")), key=lambda pair: -pair[0].st_mtime):
            room -= max(stat.st_size, BLOCK)
            if room < 0:
                path.unlink(missing_ok=True)


BLOCK = 4096  # what the smallest file takes on disk


def _write(path: Path, fit: Fit) -> None:
    """A checksum, then two arrays in NumPy's format. Without the first, damage could pass for predictions."""
    content = io.BytesIO()
    np.save(content, fit.predictions)
    np.save(content, [fit.train_seconds, fit.predict_seconds])
    path.parent.parent.mkdir(mode=0o700, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    draft = path.with_suffix(f".{uuid4().hex}")
    try:
        draft.touch(mode=0o600)
        draft.write_bytes(crc32(content.getbuffer()).to_bytes(4) + content.getbuffer())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
