"""One visitor's tables, studies and results, kept in memory so that a click reads and splits nothing twice."""

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from threading import RLock
from typing import TypeVar, cast

from cachetools import LRUCache

from stackviz.analysis.result import Result
from stackviz.data import (
    BUILTINS,
    READ_FIELDS,
    Dataset,
    Options,
    RawTable,
    Schema,
    interpret,
    read,
    read_upload,
    with_test_table,
)
from stackviz.engine.design import Design
from stackviz.errors import StackvizError
from stackviz.learners.stack import Stack
from stackviz.study import Study
from stackviz.study.default import default_stack
from stackviz.workspace import Attachment, Experiment, Workspace

MAX_KEPT = 16
CAPACITY = 100 * MAX_KEPT  # of the cache, in units of its own: it stands for half of the visitor's memory

Kept = TypeVar("Kept")


class SessionCache:
    """`memory_bytes` is the visitor's allowance. Tables may fill half of it, and one table a quarter."""

    def __init__(self, workspace: Workspace, memory_bytes: float = math.inf) -> None:
        self._workspace = workspace
        self._memory_bytes = memory_bytes
        self._kept: LRUCache[Hashable, object] = LRUCache(CAPACITY, self._size)
        self._opened: LRUCache[Hashable, Result] = LRUCache(12)
        self._lock = RLock()

    def raw(self, source: str, options: Options) -> RawTable:
        """A source's table as it was found."""

        def make() -> RawTable:
            if source in BUILTINS:
                return read(source, options)
            return read_upload(self._workspace.upload(source), options, memory_bytes=self._memory_bytes)

        return self._once(("raw", source, options.model_dump_json(include=set(READ_FIELDS))), make)

    def data(self, source: str, options: Options, test: Attachment | None = None) -> Dataset:
        """A source's table with its columns' roles, and the rows of `test` as its test rows."""

        def make() -> Dataset:
            if self._workspace.kind_of(source) == "predictions":
                return self._stored_data(source, options)
            if test is None:
                return interpret(self.raw(source, options), options, strict=False)
            training = self.data(source, options)
            return with_test_table(training, self.attached(test, training), test.options)

        return self._once(("data", source, options.model_dump_json(), test and test.model_dump_json()), make)

    def attached(self, attachment: Attachment, like: Dataset) -> RawTable:
        """A further file, read by its own options and otherwise like the table that it belongs to."""

        def make() -> RawTable:
            upload = self._workspace.attached(attachment)
            expected = like.schema.expected
            return read_upload(upload, attachment.options, expected=expected, memory_bytes=self._memory_bytes)

        return self._once(("attached", attachment.model_dump_json(), like), make)

    def default_stack(self, data: Dataset) -> Stack:
        """The stack that suits a table's shape."""
        return self._once(data, lambda: default_stack(data)[0])

    def study(self, data: Dataset, design: Design) -> Study:
        """A table with its splits, on the workspace's fits."""
        return self._once((data, design), lambda: Study(data, **dict(design), cache=self._workspace.cache))

    def result(self, experiment: Experiment) -> Result:
        """A saved result, read by the metric and positive class that are saved with it."""
        key = (experiment.id, experiment.spec.to_json())
        with self._lock:
            if key not in self._opened:
                self._opened[key] = self._workspace.open(experiment.id)
            return self._opened[key]

    def close(self) -> None:
        """Let go of everything."""
        with self._lock:
            self._kept.clear()
            self._opened.clear()

    def stored(self, source: str) -> Result:
        """For a source that is stored predictions, the result that holds them all."""
        return self.result(self._workspace.fullest(source))

    def _stored_data(self, source: str, options: Options) -> Dataset:
        result = self.stored(source)
        if options.positive is None:
            return result.data
        schema = Schema.model_validate(
            result.data.schema.model_dump() | {"positive": result.class_code(options.positive)}
        )
        return replace(result.data, schema=schema)

    def _size(self, kept: object) -> float:
        least = CAPACITY / MAX_KEPT
        if math.isinf(self._memory_bytes) or not isinstance(kept, RawTable | Dataset):
            return least
        return max(least, float(CAPACITY * kept.frame.memory_usage(deep=True).sum() / (self._memory_bytes / 2)))

    def _once(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """A refusal is kept as well: a large file takes as long to refuse a second time."""
        with self._lock:
            if key not in self._kept:
                try:
                    made = make()
                    if self._size(made) > CAPACITY / 2:
                        limit = f"{self._memory_bytes / 4 / 2**20:,.3g} MB"
                        raise StackvizError(f"This table takes more than the {limit} of memory that one may have here.")
                    self._kept[key] = made
                except StackvizError as error:
                    self._kept[key] = StackvizError(str(error))
            found = self._kept[key]
        if isinstance(found, StackvizError):
            raise StackvizError(str(found))
        return cast(Kept, found)
