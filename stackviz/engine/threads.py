"""The thread budget: every task gets one, so cores are never oversubscribed and numbers never vary."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from threading import Lock
from typing import Any

from joblib import parallel_config
from threadpoolctl import ThreadpoolController


@cache
def _controller() -> Any:
    import_module("stackviz.engine.meta")  # a controller knows only the libraries that are already loaded
    return ThreadpoolController()


class _SharedLimit:
    """BLAS has one limit for the whole process, so only the last of several threads to leave may lift it."""

    def __init__(self) -> None:
        self._lock, self._inside = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = _controller().select(user_api="blas").limit(limits=1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


_BLAS = _SharedLimit()


@contextmanager
def one_thread() -> Iterator[None]:
    with _BLAS, _controller().select(user_api="openmp").limit(limits=1), parallel_config(backend="sequential"):
        yield


def hold_to_one_thread() -> None:
    """For processes whose threads run tasks side by side, where restoring the limit would be a race."""
    _controller().limit(limits=1)


def execute(call: bytes, table: Any) -> Any:
    """Run one task in a worker. Unpickling here makes a class that cannot be imported an ordinary error."""
    function, member, arguments = pickle.loads(call)
    hold_to_one_thread()
    with parallel_config(backend="sequential"):
        return function(member, table, *arguments)
