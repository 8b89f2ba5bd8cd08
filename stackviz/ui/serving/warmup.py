"""Loads the slow libraries while the browser fetches the page, and starts the workers once it has drawn it."""

import gc
from contextlib import suppress
from functools import cache
from importlib import import_module
from threading import Lock, Thread, Timer

DRAWING = 1.5  # seconds that the browser gets the cores to itself

_importing = Lock()


def start() -> None:
    Thread(target=_load, daemon=True, name="stackviz-warmup").start()


def ready() -> None:
    """Return once the slow libraries are loaded. A script calls this after its first paint, before it imports them.

    Two threads that enter scikit-learn's circular imports at different points can deadlock, which Python
    resolves by handing one of them a half-made module.
    """
    with _importing:
        import_module("stackviz.workspace")


@cache
def start_workers() -> None:
    timer = Timer(DRAWING, _hire)
    timer.daemon = True
    timer.start()


def _load() -> None:
    gc.disable()  # collecting while libraries load finds nothing, and takes a fifth of the time
    try:
        with suppress(RuntimeError):  # the server was stopped first
            ready()
            import_module("stackviz.engine.pool").remove_orphaned_folders()
    finally:
        gc.freeze()
        gc.enable()


def _hire() -> None:
    from stackviz.engine.pool import LOCAL

    with suppress(RuntimeError):
        LOCAL.warm(LOCAL.width(-1))
