"""The dashboard as the child of a script or notebook. It stops when its parent does, however that ends."""

import os
import signal
import sys
from collections.abc import Callable
from threading import Thread

import psutil

from stackviz.ui.serving.server import serve


def main(workspace: str) -> None:
    """Serve a workspace until the parent closes this process's input, or is gone."""
    for wait in (_wait_for_end_of_input, psutil.Process(os.getppid()).wait):  # its own children may hold the input open
        Thread(target=_stop_after, args=(wait,), daemon=True).start()
    serve(browser=False, workspace=workspace)


def _wait_for_end_of_input() -> None:
    os.read(sys.stdin.fileno(), 1)


def _stop_after(wait: Callable[[], object]) -> None:
    wait()
    signal.raise_signal(signal.SIGINT)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a parent in the background ignores it
    main(sys.argv[1])
