"""The one primitive. `train` is the only code that trains; `fit` trains, predicts and drops the model."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from stackviz.arrays import Floats, Ints, digest, normalised, one_hot
from stackviz.data import Dataset
from stackviz.engine.plan import RowSet, unpacked
from stackviz.learners.prepare import Preparation, Preparer
from stackviz.learners.resolved import ResolvedLearner
from stackviz.task import Task

_PREPARING: WeakKeyDictionary[Preparer, tuple[float, float]] = WeakKeyDictionary()  # when each began and ended


@dataclass(frozen=True, eq=False)
class Table:
    """All that a worker knows of the data. `key` names its content, if it has been hashed."""

    X: Any
    y: Any
    task: Task
    balanced: bool = False
    weights: Floats | None = None
    key: str = ""

    @classmethod
    def of(cls, data: Dataset, balanced: bool) -> "Table":
        return cls(data.features, data.y, data.task, balanced, key=data.fingerprint)

    @property
    def n_outputs(self) -> int:
        """The columns of a prediction."""
        return self.task.n_outputs

    @property
    def bytes(self) -> int:
        """Roughly."""
        return 8 * int(np.prod(getattr(self.X, "shape", len(self.y))))

    def row_weights(self, rows: Ints) -> Floats | None:
        """Balanced weights count these rows alone: held-out labels must not reach a model even as counts."""
        if self.balanced:
            return np.asarray(_class_weights(self.y[rows])[self.y[rows]])
        return None if self.weights is None else self.weights[rows]


@dataclass(frozen=True, eq=False)
class Fit:
    """What is remembered of a model: (n_rows, n_outputs) predictions, in table order, and timings."""

    predictions: Floats
    train_seconds: float
    predict_seconds: float
    weights: Floats | None = None  # a meta learner's weight on each learner, if it has any


@dataclass(eq=False)
class Model:
    """A trained learner with its preparation."""

    estimator: Any  # None when there was nothing to learn: one class, or no column that varies
    present: Ints  # the classes that it saw
    classes: int
    preparer: Preparer | None = None
    columns: tuple[str, ...] | None = None
    method: str | None = None
    temperature: float = 1.0
    tilt: Floats | None = None  # class weights, for an estimator that takes none; without one, the class shares

    def predict(self, X: Any, extra: Floats | None = None) -> Floats:
        """(rows, classes) probabilities. `extra` columns go in front: they are a meta learner's input."""
        X = _chosen(X, self.columns)
        return self.answer(joined(extra, self.preparer.transform(X) if self.preparer else X))

    def answer(self, matrix: Any) -> Floats:
        """`predict`, for rows that are already prepared."""
        if self.estimator is not None and self.method:
            raw = np.asarray(getattr(self.estimator, self.method)(matrix), dtype=float)
            return raw[:, None] if raw.ndim == 1 else self._widened(raw, raw.min())
        if self.estimator is None:
            predictions = np.ones((matrix.shape[0], len(self.present)))
        elif hasattr(self.estimator, "predict_proba"):
            predictions = np.asarray(self.estimator.predict_proba(matrix), dtype=float)
        elif hasattr(self.estimator, "decision_function"):
            predictions = softmax(_scores(self.estimator, matrix) / self.temperature, axis=1)
        else:
            predictions = one_hot(self.estimator.predict(matrix), len(self.present))
        if not np.isfinite(predictions).all():
            raise ValueError("It gave probabilities that are not numbers.")
        return self._widened(predictions if self.tilt is None else normalised(predictions * self.tilt), 0)

    def _widened(self, predictions: Floats, absent: float) -> Floats:
        """Give every class its own column, seen or not, so that columns never shift between fits."""
        if len(self.present) == self.classes:
            return predictions
        wide = np.full((len(predictions), self.classes), absent, dtype=float)
        wide[:, self.present] = predictions
        return wide


def train(member: ResolvedLearner, table: Table, rows: Ints, extra: Floats | None = None) -> Model:
    present, y = np.unique(table.y[rows], return_inverse=True)
    model = Model(None, present, table.n_outputs, columns=member.columns, method=member.method)
    prepare = _prepared_once if member.from_catalogue and table.key else _prepared
    model.preparer, matrix = prepare(table, rows, member.preparation, member.columns)
    matrix, weights, arguments = joined(extra, matrix), table.row_weights(rows), {}
    if not member.method and (len(present) == 1 or (member.from_catalogue and _is_constant(matrix))):
        model.tilt = np.bincount(y, weights).astype(float)
        return model
    if member.method == "predict":  # its answers are class codes, so they must be the table's own
        y = present[y].astype(y.dtype)
    if table.balanced and not has_fit_parameter(member.estimator, "sample_weight"):
        model.tilt = _class_weights(y)
    elif weights is not None:
        arguments["sample_weight"] = weights
    with _trusting(member):
        model.estimator = clone(member.estimator)
        model.estimator.fit(matrix, y, **arguments)
        fitted = model.estimator
        if not (member.method or hasattr(fitted, "predict_proba")) and hasattr(fitted, "decision_function"):
            model.temperature = _temperature(member.estimator, matrix, y, arguments)
    return model


def fit(member: ResolvedLearner, table: Table, rows: RowSet) -> Fit:
    start = perf_counter()
    model = train(member, table, unpacked(rows.train))
    trained = perf_counter()
    with _trusting(member):
        probabilities = model.predict(taken(table.X, unpacked(rows.predict)))
    # Shared preparation is charged in full, or a learner's time would depend on which one went first.
    began, ended = _PREPARING[model.preparer] if model.preparer else (start, start)
    return Fit(probabilities, trained - start + (ended - began) * (ended < start), perf_counter() - trained)


def taken(X: Any, rows: Ints) -> Any:
    return X.take(rows) if isinstance(X, pd.DataFrame) else _safe_indexing(X, rows)


def joined(extra: Floats | None, matrix: Any) -> Any:
    if extra is None:
        return matrix
    if matrix is None:
        return extra
    return sparse.hstack([extra, matrix], format="csr") if sparse.issparse(matrix) else np.hstack([extra, matrix])


def _is_constant(matrix: Any) -> bool:
    return isinstance(matrix, np.ndarray) and all((part == matrix[0]).all() for part in (matrix[-1], matrix))


def _chosen(X: Any, columns: tuple[str, ...] | None) -> Any:
    return X if columns is None else X[list(columns)] if columns else None


def _prepared(
    table: Table, rows: Ints, preparation: Preparation, columns: tuple[str, ...] | None
) -> tuple[Preparer | None, Any]:
    if columns == ():
        return None, None
    X = taken(_chosen(table.X, columns), rows)
    if preparation == "none":
        return None, X
    preparer, began = Preparer(preparation), perf_counter()
    matrix = preparer.fit_transform(X, table.y[rows])
    _PREPARING[preparer] = began, perf_counter()
    return preparer, matrix


# Learners that train on the same rows share the work. Users' estimators do not: they may write to their input.
_prepared_once = cached(
    LRUCache(200e6, getsizeof=lambda found: 1e6 + getattr(found[1], "nbytes", 0)),
    key=lambda table, rows, *how: (table.key, digest(rows.tobytes()), *how),
    lock=Lock(),
)(_prepared)


@contextmanager
def _trusting(member: ResolvedLearner) -> Iterator[None]:
    """Catalogue learners get checked settings and finite input, and users cannot act on their warnings."""
    if not member.from_catalogue:
        yield
        return
    with config_context(assume_finite=True, skip_parameter_validation=True), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _class_weights(y: Ints) -> Floats:
    counts = np.bincount(y)
    return np.asarray(len(y) / np.count_nonzero(counts) / np.maximum(counts, 1))


def _scores(estimator: Any, matrix: Any) -> Floats:
    scores = np.asarray(estimator.decision_function(matrix), dtype=float)
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores


def _temperature(estimator: Any, matrix: Any, y: Ints, arguments: dict[str, Floats]) -> float:
    """The softmax temperature that best fits cross-predictions between two halves of the training rows."""
    half = np.empty(len(y), dtype=int)
    half[np.argsort(y, kind="stable")] = np.arange(len(y)) % 2
    half[np.bincount(y)[y] == 1] = -1  # a class of one row trains both halves
    sides = [(np.flatnonzero(half != side), np.flatnonzero(half == side)) for side in (0, 1)]
    if not len(sides[0][1]):
        return 1.0
    predictions = []
    for known, held in sides:
        model = clone(estimator).fit(taken(matrix, known), y[known], **{k: v[known] for k, v in arguments.items()})
        predictions.append(_scores(model, taken(matrix, held)))
    scores, held = np.vstack(predictions).T.copy(), np.concatenate([held for _, held in sides])
    doubt = 1 / (len(held) + 2)  # as in Platt scaling: without it, separable halves ask for temperature 0
    truth = (one_hot(y[held], len(scores)).T * (1 - doubt) + doubt / len(scores)) * (
        arguments["sample_weight"][held] if arguments else 1
    )
    unit = scores.std() or 1.0
    best = minimize_scalar(
        lambda power: -(truth * log_softmax(scores / (unit * np.exp(power)), axis=0)).sum(),
        bounds=(-6, 6),
        options={"xatol": 0.01},
    )
    return float(unit * np.exp(best.x))
