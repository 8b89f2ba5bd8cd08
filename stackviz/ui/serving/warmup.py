"""Loads the slow libraries while the browser fetches the page, and starts the workers once it has drawn it."""

import gc
import sys
from contextlib import suppress
from importlib import import_module
from threading import Event, Lock, Thread
from time import sleep

from stackviz.folders import remove_table_folders

DRAWING_SECONDS = 1.5  # that the browser gets the cores to itself
SWITCH_SECONDS = 0.0002  # while loading; at Python's 5 ms, the server waits that long at every read and write

_importing = Lock()
_page_is_sent = Event()


def start(local_workers: bool = True) -> None:
    """Begin loading, in the background. With a cluster there are no `local_workers` to start."""
    Thread(target=_warm_up, args=(local_workers,), daemon=True, name="stackviz-warmup").start()


def ready() -> None:
    """Return once the slow libraries are loaded. A script calls this after its first paint, before it imports them.

    Two threads that enter scikit-learn's circular imports at different points can deadlock, which Python
    resolves by handing one of them a half-made module.
    """
    with _importing:
        import_module("stackviz.workspace")
        import_module("stackviz.ui.frame")


def start_workers() -> None:
    """Say that a whole page has been sent. The workers start once, soon after the first."""
    _page_is_sent.set()


def _warm_up(local_workers: bool) -> None:
    with suppress(RuntimeError):  # the server was stopped first
        _load_libraries()
        remove_table_folders()
        if local_workers:
            _page_is_sent.wait()
            sleep(DRAWING_SECONDS)
            pool = import_module("stackviz.engine.pool").LOCAL
            pool.warm(pool.width(-1))


def _load_libraries() -> None:
    gc.disable()  # collecting while libraries load finds nothing, and takes a fifth of the time
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        ready()
    finally:
        sys.setswitchinterval(usual_interval)
        gc.freeze()
        gc.enable()
