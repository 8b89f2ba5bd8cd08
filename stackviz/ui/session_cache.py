"""One visitor's tables, studies and results, kept in memory so that a click reads and splits nothing twice."""

from collections.abc import Callable, Hashable
from threading import RLock
from typing import TypeVar

from cachetools import LRUCache

from stackviz.analysis.result import Result
from stackviz.data import BUILTINS, READ_FIELDS, Dataset, Options, RawTable, interpret, read, read_upload
from stackviz.errors import StackvizError
from stackviz.learners.stack import Stack
from stackviz.study import Spec, Study
from stackviz.study.default import default_stack
from stackviz.workspace import Workspace

Kept = TypeVar("Kept")


class SessionCache:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._kept: LRUCache[Hashable, object] = LRUCache(10)
        self._opened: LRUCache[str, Result] = LRUCache(12)
        self._lock = RLock()

    def raw(self, source: str, options: Options) -> RawTable:
        return self._once(
            ("raw", source, options.model_dump_json(include=set(READ_FIELDS))),
            lambda: self._read(source, options),
        )

    def data(self, source: str, options: Options) -> Dataset:
        raw = self.raw(source, options)
        return self._once(("data", source, options.model_dump_json()), lambda: interpret(raw, options))

    def default_stack(self, source: str, options: Options) -> Stack:
        data = self.data(source, options)
        return self._once(data, lambda: default_stack(data)[0])

    def study(self, source: str, spec: Spec) -> Study:
        data = self.data(source, spec.options)
        return self._once((data, spec.design), lambda: Study(data, **dict(spec.design), cache=self._workspace.cache))

    def result(self, experiment: str) -> Result:
        with self._lock:
            if experiment not in self._opened:
                self._opened[experiment] = self._workspace.open(experiment)
            return self._opened[experiment]

    def close(self) -> None:
        with self._lock:
            self._kept.clear()
            self._opened.clear()

    def _read(self, source: str, options: Options) -> RawTable:
        if source in BUILTINS:
            return read(source, options)
        return read_upload(self._workspace.upload(source), options)

    def _once(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """A refusal is kept as well: a large file takes as long to refuse a second time."""
        with self._lock:
            if key not in self._kept:
                try:
                    self._kept[key] = make()
                except StackvizError as error:
                    self._kept[key] = StackvizError(str(error))
            found = self._kept[key]
        if isinstance(found, StackvizError):
            raise StackvizError(str(found))
        return found  # type: ignore[return-value]
