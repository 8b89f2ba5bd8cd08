"""Reading an upload in a child process, so that a crash or a file that swells costs only that upload."""

import math
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil

from stackviz.data import limits
from stackviz.data.options import Options
from stackviz.data.reading.archives import is_packed
from stackviz.data.reading.formats import find_format
from stackviz.data.reading.raw import Expected, RawTable, Upload
from stackviz.data.reading.sources import read
from stackviz.errors import DataError, StackvizError

_SMALL_TEXT = 2**24  # bytes
_CHILD = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"]


def read_upload(
    upload: Upload, options: Options | None = None, *, expected: Expected | None = None, memory_bytes: float = math.inf
) -> RawTable:
    """Like `read`, within `limits.MAX_READING_MEMORY`, half the free memory and `limits.MAX_READING_SECONDS`.

    Small plain text cannot swell, so it is spared the start of a process.

    Args:
        memory_bytes: A lower cap on the memory, such as a visitor's share.
    """
    content = upload.content
    if len(content) <= _SMALL_TEXT and not is_packed(content) and find_format(upload.name, content) == "text":
        return read(upload, options, expected=expected)

    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with (
        subprocess.Popen(_CHILD, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as child,
        ThreadPoolExecutor(1) as thread,
    ):
        memory = min(limits.MAX_READING_MEMORY, psutil.virtual_memory().available // 2, memory_bytes)
        deadline = time.monotonic() + limits.MAX_READING_SECONDS
        exchange = thread.submit(child.communicate, pickle.dumps((upload, options, expected)))
        try:
            while not wait([exchange], timeout=0.02).done:
                _check(upload.name, child.pid, memory, deadline)
        finally:
            child.kill()
    if child.returncode:
        raise DataError(f"{upload.name!r} crashed its reader. It may be damaged: save it again, or as CSV.")
    answer: RawTable | StackvizError = pickle.loads(exchange.result()[0])
    if isinstance(answer, StackvizError):
        raise answer
    return answer


def _check(name: str, pid: int, memory: float, deadline: float) -> None:
    if time.monotonic() > deadline:
        raise DataError(f"{name!r} takes over {limits.MAX_READING_SECONDS} seconds to read. Use a sample of its rows.")
    with suppress(psutil.Error):  # it has just ended
        process = psutil.Process(pid)
        # On Windows the python.exe of a virtual environment only launches the real one.
        family = [process, *process.children()] if psutil.WINDOWS else [process]
        if sum(member.memory_info().rss for member in family) > memory:
            raise DataError(f"{name!r} needs over {memory / 2**30:.2g} GB of memory to read. Use a sample of its rows.")


def _serve() -> None:
    """The child's side: a request on standard input, the table or its refusal on standard output."""
    with suppress(OSError):  # if Linux runs out of memory first, it ends this process rather than the server
        Path("/proc/self/oom_score_adj").write_text("1000")
    upload, options, expected = pickle.load(sys.stdin.buffer)
    answer: RawTable | StackvizError
    try:
        answer = read(upload, options, expected=expected)
    except StackvizError as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
