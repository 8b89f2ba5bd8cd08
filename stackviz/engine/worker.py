"""What happens inside a worker, local or on a cluster, and how calls and answers are pickled on the way."""

import gc
import io
import os
import pickle
import signal
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import cloudpickle
import joblib
import psutil
from cachetools import LRUCache

from stackviz.engine.threads import one_thread
from stackviz.learners.own_code import NotPortableError

MAX_TABLES = 6  # that a worker holds

_tables: LRUCache[str, Any] = LRUCache(MAX_TABLES)
_tables_lock = Lock()


def execute(call: bytes, table_name: str, table: Any = None) -> bytes | None:
    """Run a packed `(function, learner, arguments)` on a table, which this worker then holds under its name.

    Returns:
        What the function returned or raised, for `read_answer`. None asks for the table, which is not held.
    """
    with _tables_lock:
        if table is not None:
            _tables[table_name] = table
        table = _tables.get(table_name)
    if table is None:
        return None
    try:
        (function, learner, arguments), definitions = pickle.loads(call)
    except Exception as error:  # loading runs the code of whatever is in the call
        return pickle.dumps(NotPortableError(str(error)))
    try:
        with one_thread():
            return _pickled(function(learner, table, *arguments), definitions)
    except Exception as error:
        return _pickled_error(error, definitions)


def read_answer(answer: bytes, definitions: Sequence[Any]) -> Any:
    """What a call returned or raised. The user's classes in it are the caller's own, not copies of them."""
    return _AnswerUnpickler(answer, definitions).load()


def serve(connection: Connection, parent: int) -> None:
    """A local worker's life: say that it is ready, then answer `(call, table_name, parcel)` until the pipe closes."""
    Thread(target=_exit_with, args=(parent,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.disable()  # collecting while libraries load finds nothing
    with one_thread(), suppress(EOFError, ConnectionError):
        gc.freeze()
        gc.enable()
        connection.send(None)
        while True:
            call, table_name, parcel = connection.recv()
            connection.send(execute(call, table_name, _unpacked(parcel)))


def _unpacked(parcel: Path | bytes | None) -> Any:
    """The table in a file or a pickle. None if there is neither, or the file has gone."""
    if isinstance(parcel, Path):
        with suppress(OSError):
            return joblib.load(parcel, mmap_mode="r")
    return pickle.loads(parcel) if isinstance(parcel, bytes) else None


def _exit_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def _pickled(value: object, definitions: Sequence[Any]) -> bytes:
    if not definitions:
        return bytes(cloudpickle.dumps(value))
    content = io.BytesIO()
    _AnswerPickler(content, definitions).dump(value)
    return content.getvalue()


def _pickled_error(error: Exception, definitions: Sequence[Any]) -> bytes:
    error.add_note("In the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
    try:
        answer = _pickled(error, definitions)
        read_answer(answer, definitions)
    except Exception:  # many exceptions cannot be rebuilt from their pickle
        return pickle.dumps(RuntimeError(str(error)))
    return answer


class _AnswerPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Names the user's classes by their place in the call. A copy sent back would overwrite the original's methods."""

    def __init__(self, file: io.BytesIO, definitions: Sequence[Any]) -> None:
        super().__init__(file)
        self._places = {id(definition): place for place, definition in enumerate(definitions)}

    def persistent_id(self, value: object) -> int | None:
        return self._places.get(id(value))


class _AnswerUnpickler(pickle.Unpickler):
    def __init__(self, answer: bytes, definitions: Sequence[Any]) -> None:
        super().__init__(io.BytesIO(answer))
        self._definitions = definitions

    def persistent_load(self, place: int) -> Any:
        return self._definitions[place]
