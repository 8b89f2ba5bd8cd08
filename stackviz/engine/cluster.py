"""A Dask cluster's workers. Tables travel over its connections, so workers need no shared disk."""

from concurrent.futures import CancelledError
from functools import cache
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from stackviz.engine.scheduler import Scheduler, WorkerLostError, name_of
from stackviz.engine.worker import execute
from stackviz.errors import SettingError

TIMEOUT_SECONDS = 10  # to wait for the scheduler, and for its first worker


class DaskBackend:
    """One connection to a Dask scheduler, made on first use and again if it is lost."""

    is_local = False

    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self._scattered: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        self._connecting = Lock()
        self._scattering = Lock()

    @property
    def client(self) -> Any:
        """A running `distributed.Client`."""
        with self._connecting:
            if self._client is None or self._client.status != "running":
                self._client = _connect(self._address)
                self._scattered = WeakKeyDictionary()
            return self._client

    def size(self) -> int:
        """The threads of all of the cluster's workers."""
        return sum(self.client.nthreads().values())

    def start_worker(self) -> "DaskWorker":
        """One more place in the cluster."""
        return DaskWorker(self)

    def scattered(self, table: Any) -> Any:
        """A future of the table. It is sent to the cluster once, and the other workers fetch it from the first."""
        with self._scattering:
            if table not in self._scattered or self._scattered[table].status != "finished":
                self._scattered[table] = self.client.scatter([table], hash=False)[0]
            return self._scattered[table]


class DaskWorker:
    """One place in the cluster. Dask picks the machine."""

    def __init__(self, backend: DaskBackend) -> None:
        self._backend = backend
        self._future: Any = None

    def wait_until_ready(self) -> None:
        """A cluster's workers are already running."""

    def call(self, call: bytes, table: Any) -> bytes:
        """Run a call. Workers hold tables themselves, since Dask drops an idle table's copies within seconds."""
        answer = self._result(call, name_of(table))
        if isinstance(answer, str):
            there = {"workers": [answer], "allow_other_workers": True}
            answer = self._result(call, name_of(table), self._backend.scattered(table), **there)
        assert isinstance(answer, bytes)
        return answer

    def memory(self) -> int:
        """Not known here: Dask limits its workers' memory itself."""
        return 0

    def interrupt(self) -> None:
        """Dask cannot stop a running task, but nobody waits for it any more."""
        if future := self._future:
            future.cancel()

    def _result(self, *arguments: Any, **where: Any) -> Any:
        from distributed import KilledWorker

        self._future = self._backend.client.submit(_execute, *arguments, pure=False, **where)
        try:
            return self._future.result()
        except (KilledWorker, CancelledError) as error:  # the second also when the table's holder has died
            raise WorkerLostError from error
        finally:
            self._future = None


@cache
def cluster(address: str) -> Scheduler:
    """The one queue for the Dask scheduler at an address, such as "tcp://127.0.0.1:8786"."""
    return Scheduler(DaskBackend(address))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SettingError('A cluster needs Dask. Install it with: pip install "dask[distributed]"') from None
    try:
        client = Client(address, timeout=TIMEOUT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler with workers answers at {address}: {error}") from None
    return client


def _execute(call: bytes, table_name: str, table: Any = None) -> bytes | str:
    """On a Dask worker: the answer, or this worker's address if it lacks the table."""
    from distributed import get_worker

    return execute(call, table_name, table) or str(get_worker().address)
