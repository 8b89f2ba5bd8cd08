"""A Dask cluster's workers. Tables travel over its connections, so workers need no shared disk."""

import weakref
from concurrent.futures import CancelledError
from threading import Lock
from typing import Any

from stackviz.engine.scheduler import Scheduler, WorkerLostError
from stackviz.engine.threads import execute
from stackviz.errors import SettingError

TIMEOUT = 10  # seconds to wait for the scheduler, and for its first worker


class DaskWorker:
    """One place in the cluster. Dask picks the machine."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def submit(self, call: bytes, table: Any) -> Any:
        self._future = self._client.submit(execute, call, table, pure=False)
        return self._future

    def result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except (KilledWorker, CancelledError) as error:  # the second: every holder of the table has died
            raise WorkerLostError from error

    def interrupt(self) -> None:
        self._future.cancel()  # Dask cannot stop a running task, but nobody waits for it any more


class DaskBackend:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise SettingError('A cluster needs Dask. Install it with: pip install "dask[distributed]"') from None
        try:
            self.client = Client(address, timeout=TIMEOUT, set_as_default=False)
            self.client.wait_for_workers(1, timeout=TIMEOUT)
        except (OSError, ValueError) as error:
            raise SettingError(f"No Dask scheduler with workers answers at {address}: {error}") from None
        self._tables: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._lock = Lock()

    def size(self) -> int:
        return sum(self.client.nthreads().values())

    def start_worker(self) -> DaskWorker:
        return DaskWorker(self.client)

    def share(self, table: Any) -> Any:
        with self._lock:
            if table not in self._tables or self._tables[table].status != "finished":
                self._tables[table] = self.client.scatter([table], broadcast=True, hash=False)[0]
            return self._tables[table]


_connected: dict[str, tuple[Any, Scheduler]] = {}
_connecting = Lock()


def cluster(address: str) -> Scheduler:
    """One connection for each address, made anew if the scheduler there has been restarted."""
    with _connecting:
        if address not in _connected or _connected[address][0].status != "running":
            backend = DaskBackend(address)
            _connected[address] = backend.client, Scheduler(backend)
        return _connected[address][1]
