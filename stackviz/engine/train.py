"""The one primitive. `train` is the only code that trains; `fit` trains, predicts and drops the model."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.engine.plan import RowSet, unpacked
from stackviz.engine.prepared import Prepared, prepare
from stackviz.engine.table import Table, balancing_weights, joined, taken
from stackviz.engine.trained import Model, Predictor, TrainedClassifier, TrainedRegressor, Untrained
from stackviz.learners.calibration import best_temperature, decision_scores
from stackviz.learners.quiet import quietly
from stackviz.learners.resolved import ResolvedLearner
from stackviz.learners.target import TargetScale


@dataclass(frozen=True, eq=False)
class Fit:
    """What is remembered of a model: (n_rows, n_outputs) predictions, in table order, and timings."""

    predictions: Floats
    train_seconds: float
    predict_seconds: float
    weights: Floats | None = None  # a meta learner's weight on each learner, if it has any


def train(learner: ResolvedLearner, table: Table, rows: Ints, extra: Floats | None = None) -> Model:
    """Train one learner, with its preparation, on some rows of a table.

    Nothing of any other row reaches the model: not its label, and not its share in a median, a scale or a count.

    Args:
        learner: What to train. Its estimator is copied, never changed.
        table: The data.
        rows: The positions of the training rows.
        extra: (n_rows, n_extra) columns to put in front of the table's own: a meta learner's input.

    Returns:
        A model whose `predict` gives (n_rows, n_outputs) probabilities, or numbers in the target's own units.

    >>> import pandas as pd
    >>> from stackviz.learners.resolved import resolve_learner
    >>> from stackviz.learners.stack import Learner
    >>> from stackviz.task import Regression
    >>> table = Table(pd.DataFrame({"x": [1.0, 2.0, 3.0]}), np.array([10.0, 20.0, 30.0]), Regression())
    >>> nearest = resolve_learner(Learner("knn", n_neighbors=1), 0, table.task)
    >>> train(nearest, table, rows=np.array([0, 1])).predict(table.X).tolist()
    [[10.0], [20.0], [20.0]]
    """
    return _train(learner, table, rows, prepare(learner, table, rows), extra)


def fit(learner: ResolvedLearner, table: Table, rows: RowSet) -> Fit:
    """Train on a row set's training rows, predict its other rows, and keep only the predictions.

    Shared preparation is charged in full, or a learner's time would depend on which one went first.
    """
    training_rows = unpacked(rows.train)
    training = prepare(learner, table, training_rows)
    new = prepare(learner, table, unpacked(rows.predict), learned_on=training_rows)
    started = perf_counter()
    model = _train(learner, table, training_rows, training)
    trained = perf_counter()
    with _context(learner):
        predictions = model.predictor.predict(new.matrix)
    return Fit(predictions, trained - started + training.seconds, perf_counter() - trained + new.seconds)


def _train(
    learner: ResolvedLearner, table: Table, rows: Ints, prepared: Prepared, extra: Floats | None = None
) -> Model:
    train_predictor = _TRAIN_BY_TASK[table.task.name]
    matrix = joined(extra, prepared.matrix)
    y = table.y[rows]
    weights = table.row_weights(rows)
    if weights is not None and learner.from_catalogue:
        counted = np.flatnonzero(weights)
        matrix = taken(matrix, counted)
        y = y[counted]
        weights = weights[counted] / weights[counted].mean()  # so that their unit changes no penalty
    with _context(learner):
        return Model(train_predictor(learner, table, matrix, y, weights), prepared.preparer, learner.columns)


def _train_regressor(learner: ResolvedLearner, table: Table, matrix: Any, y: Any, weights: Floats | None) -> Predictor:
    if learner.from_catalogue and (_is_constant(y) or _is_constant(matrix)):
        return Untrained(np.array([np.average(y, weights=weights)]))
    target = TargetScale.learn(y, log=learner.log_target, standardise=learner.standardises_target)
    return TrainedRegressor(learner.fit(matrix, target.apply(y), weights), target)


def _train_classifier(learner: ResolvedLearner, table: Table, matrix: Any, y: Any, weights: Floats | None) -> Predictor:
    present, codes = np.unique(y, return_inverse=True)
    if len(present) == 1 or (learner.from_catalogue and _is_constant(matrix)):
        totals = np.bincount(y, weights, table.n_outputs)
        return Untrained(totals / totals.sum())
    class_weights = None
    if table.balanced and table.weights is None and not learner.takes_weights:
        class_weights = balancing_weights(codes)
        weights = None
    estimator = learner.fit(matrix, codes, weights)
    temperature = 1.0
    if not hasattr(estimator, "predict_proba") and hasattr(estimator, "decision_function"):
        temperature = _temperature(learner, matrix, codes, weights)
    return TrainedClassifier(estimator, present, table.n_outputs, temperature, class_weights)


_TRAIN_BY_TASK = {"classification": _train_classifier, "regression": _train_regressor}


def _temperature(learner: ResolvedLearner, matrix: Any, y: Ints, weights: Floats | None) -> float:
    """The softmax temperature that best fits cross-predictions between two halves of the training rows."""
    halves = np.empty(len(y), dtype=int)
    halves[np.argsort(y, kind="stable")] = np.arange(len(y)) % 2
    halves[np.bincount(y)[y] == 1] = -1  # a class of one row trains both halves
    held_out = [np.flatnonzero(halves == half) for half in (0, 1)]
    if not all(map(len, held_out)):
        return 1.0
    scores = []
    for half, held in enumerate(held_out):
        known = np.flatnonzero(halves != half)
        estimator = learner.fit(taken(matrix, known), y[known], None if weights is None else weights[known])
        scores.append(decision_scores(estimator, taken(matrix, held)))
    rows = np.concatenate(held_out)
    return best_temperature(np.vstack(scores), y[rows], None if weights is None else weights[rows])


def _is_constant(values: Any) -> bool:
    """Whether all rows are the same. The last row mostly settles it at once."""
    return isinstance(values, np.ndarray) and all((part == values[0]).all() for part in (values[-1], values))


def _context(learner: ResolvedLearner) -> AbstractContextManager[None]:
    return quietly() if learner.from_catalogue else nullcontext()
