"""Prepared rows. The work is shared between all learners that train on the same rows of a table."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from time import perf_counter
from typing import Any, TypeVar

from cachetools import LRUCache

from stackviz.arrays import Ints, digest
from stackviz.engine.table import Table, chosen, taken
from stackviz.learners.prepare import CountedTexts, learn_preparation, text_columns
from stackviz.learners.resolved import ResolvedLearner
from stackviz.learners.target import TargetScale
from stackviz.model import FrozenPreparer
from stackviz.model.preparation import NgramCounter, ngram_counts

MAX_SHARED_BYTES = 250e6

_Shared = TypeVar("_Shared")
_SHARED: LRUCache[Any, Any] = LRUCache(MAX_SHARED_BYTES, getsizeof=lambda found: found.nbytes)
_LOCK = Lock()


@dataclass(frozen=True, eq=False)
class Prepared:
    """Some rows as a learner takes them, what made them so, and how long that took."""

    matrix: Any
    preparer: FrozenPreparer | None = None
    seconds: float = 0.0

    @property
    def nbytes(self) -> int:
        """Its size, roughly."""
        n_texts = len(self.preparer.texts) if self.preparer else 0
        return int(self.matrix.nbytes + 1e6 * (0.25 + n_texts))


def prepare(learner: ResolvedLearner, table: Table, rows: Ints, learned_on: Ints | None = None) -> Prepared:
    """Some rows of a table as a learner takes them.

    Args:
        learner: Says which columns are read, and in which style they are prepared.
        table: The data.
        rows: The positions of the rows.
        learned_on: The rows that the preparation is learned from. None if `rows` are those training rows.
    """
    if learner.columns == ():
        return Prepared(None)
    if learner.preparation == "none":
        return Prepared(taken(chosen(table.X, learner.columns), rows))
    if learned_on is None:
        plain = _learned(table, learner.columns, rows)
    else:
        plain = _applied(table, learner.columns, learned_on, rows)
    assert plain.preparer
    preparer = plain.preparer.model_copy(update={"style": learner.preparation})
    # Every learner gets a copy, since a user's estimator may write to its input.
    return Prepared(preparer.styled(plain.matrix.copy()), preparer, plain.seconds)


def _learned(table: Table, columns: tuple[str, ...] | None, rows: Ints) -> Prepared:
    def learn() -> Prepared:
        count = _counter(table)
        started = perf_counter()
        y = table.y[rows]
        if table.task == "regression":
            y = TargetScale.learn(y).apply(y).astype(float)
        preparer, matrix = learn_preparation(taken(chosen(table.X, columns), rows), y, count)
        return Prepared(matrix, preparer, perf_counter() - started)

    return _shared(table, (columns, digest(rows.tobytes())), learn)


def _applied(table: Table, columns: tuple[str, ...] | None, learned_on: Ints, rows: Ints) -> Prepared:
    def apply() -> Prepared:
        preparer = _learned(table, columns, learned_on).preparer
        assert preparer
        count = _counter(table)
        started = perf_counter()
        matrix = preparer.transform(taken(chosen(table.X, columns), rows), count)
        return Prepared(matrix, preparer, perf_counter() - started)

    return _shared(table, (columns, digest(learned_on.tobytes(), rows.tobytes())), apply)


def _counter(table: Table) -> NgramCounter:
    """What counts a table's n-grams: once for all row sets, unless the counts are too large to keep."""
    names = text_columns(table.X)
    if not (table.key and names):
        return ngram_counts
    n_characters = sum(table.X[name].str.len().sum() for name in names)
    if 16 * n_characters > MAX_SHARED_BYTES / 2:  # two n-grams a character, of 8 bytes each
        return ngram_counts
    return _shared(table, ("n-grams",), lambda: CountedTexts(table.X))


def _shared(table: Table, name: tuple[Any, ...], make: Callable[[], _Shared]) -> _Shared:
    """What `make` gives, remembered under the table's key if it has one."""
    if not table.key:
        return make()
    key = (table.key, *name)
    with _LOCK:
        found: _Shared | None = _SHARED.get(key)
    if found is None:
        found = make()
        with _LOCK:
            if _SHARED.getsizeof(found) <= _SHARED.maxsize:
                _SHARED[key] = found
    return found
