"""The thread budget: every fit gets one thread, so cores are never oversubscribed and numbers never vary."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from threading import Lock
from typing import Any

from joblib import parallel_config
from threadpoolctl import ThreadpoolController

# For a new process. Apple's Accelerate, which NumPy uses on a Mac, can be limited in no other way.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@cache
def _libraries(user_api: str) -> Any:
    """The loaded thread pools of one kind, "blas" or "openmp"."""
    import_module("stackviz.engine.meta")  # a controller knows only the libraries that are already loaded
    return ThreadpoolController().select(user_api=user_api)


class _SharedLimit:
    """BLAS has one limit for the whole process, so only the last of several threads to leave may lift it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._n_inside = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_inside:
                self._limit = _libraries("blas").limit(limits=1)
            self._n_inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_inside -= 1
            if not self._n_inside:
                self._limit.restore_original_limits()


_BLAS = _SharedLimit()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS, OpenMP and joblib to one thread inside the block. Several threads may be inside at once."""
    with _BLAS, _libraries("openmp").limit(limits=1), parallel_config(backend="sequential"):
        yield
