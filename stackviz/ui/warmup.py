"""Loads the slow libraries and starts the workers while the browser fetches the page."""

from contextlib import suppress
from importlib import import_module
from threading import Lock, Thread

_importing = Lock()


def start(local_workers: bool) -> None:
    Thread(target=_warm, args=(local_workers,), daemon=True, name="stackviz-warmup").start()


def ready() -> None:
    """Return once the slow libraries are loaded. A script calls this after its first paint, before it imports them.

    Two threads that enter scikit-learn's circular imports at different points can deadlock, which Python
    resolves by handing one of them a half-made module.
    """
    with _importing:
        import_module("stackviz.workspace")


def _warm(local_workers: bool) -> None:
    with suppress(RuntimeError):  # the server was stopped first
        with _importing:
            from stackviz.engine.pool import LOCAL, remove_orphaned_folders

        remove_orphaned_folders()
        if local_workers:
            LOCAL.warm(LOCAL.width(-1))
        ready()
