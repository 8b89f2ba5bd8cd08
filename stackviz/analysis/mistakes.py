"""Which rows go wrong. Tables hold the rows' own columns after the predictions, on the data's index."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.diversity import wrong
from stackviz.analysis.metrics.probabilities import on_truth
from stackviz.analysis.predictions import Predictions, Rows, remembered
from stackviz.analysis.verdict import rival
from stackviz.arrays import Ints
from stackviz.errors import SettingError
from stackviz.learners.stack import AVERAGE, STACK

CONFIDENT = 0.8


class Trace(NamedTuple):
    """One row's way through the stack."""

    probabilities: pd.DataFrame  # a row for each learner and the stack, a column for each class
    weights: pd.Series | None  # of the meta learner that judged this row; for `mlr`, those of its decision
    true: Any
    decision: Any


def listed(result: Predictions, at: Ints, name: str = STACK, rows: Rows = "cv", **more: Any) -> pd.DataFrame:
    scorer = result.scorer(rows)
    own = result.data.frame.take(scorer.rows[at]).drop(columns=result.data.target)
    front = {
        "true": result.classes[scorer.y[at]],
        "predicted": result.classes[result.guesses(name, rows)[at]],
        "confidence": result.outputs(name, rows)[at].max(axis=1),
        **more,
    }
    own = own.rename(columns={column: f"{column} (data)" for column in front})
    return pd.concat([pd.DataFrame({k: np.asarray(v) for k, v in front.items()}, index=own.index), own], axis=1)


def _surest_first(result: Predictions, chosen: Any, name: str = STACK, rows: Rows = "cv") -> Ints:
    at = np.flatnonzero(chosen)
    return at[np.argsort(-result.outputs(name, rows)[at].max(axis=1), kind="stable")]


def cell_rows(result: Predictions, true: Any, predicted: Any, name: str = STACK, rows: Rows = "cv") -> pd.DataFrame:
    """The rows in one cell of a confusion matrix, the most confident first."""
    chosen = result.scorer(rows).y == result.class_code(true)
    chosen &= result.guesses(name, rows) == result.class_code(predicted)
    return listed(result, _surest_first(result, chosen, name, rows), name, rows)


def changed_rows(result: Predictions) -> pd.DataFrame:
    """Rows that the stack rescued or broke, against the best single learner of their fold."""
    y, other = result.scorer().y, rival(result).outputs.argmax(axis=1)
    right = result.guesses(STACK) == y
    at = _surest_first(result, right != (other == y))
    change = np.where(right[at], "rescued", "broken")
    return listed(result, at, best_learner_said=result.classes[other[at]], change=change)


@remembered
def mistake_map(result: Predictions) -> pd.DataFrame:
    """Whether each learner and the stack was wrong, for every row that any was wrong on, hardest first."""
    scorer, errors = result.scorer(), wrong(result)
    stack = result.guesses(STACK) != scorer.y
    at = np.flatnonzero(errors.any(axis=0) | stack)
    at = at[np.lexsort((*~errors[::-1, at], ~stack[at], -errors[:, at].sum(axis=0)))]
    return pd.DataFrame(np.vstack([errors, stack]).T[at], result.data.frame.index[scorer.rows[at]], result.names)


def suspect_rows(result: Predictions) -> pd.DataFrame:
    """Rows whose label may be wrong: every learner rejects it, and on average they are 80% sure of another."""
    y, mean = result.scorer().y, result.outputs(AVERAGE)
    at = np.flatnonzero(wrong(result).all(axis=0) & (mean.max(axis=1) >= CONFIDENT))
    at = at[np.argsort(on_truth(y[at], mean[at]), kind="stable")]
    return listed(result, at, AVERAGE)


def trace(result: Predictions, row: Hashable) -> Trace:
    """What each learner said of one row, named by its index label, and what the stack made of it."""
    places = np.flatnonzero(result.data.frame.index == row)
    if not len(places) or (fold := result.plan.fold_ids[places[0]]) < -1:
        raise SettingError(f"Row {row!r} is not among the scored rows.")
    rows: Rows = "test" if fold == -1 else "cv"
    at = int(np.flatnonzero(result.scorer(rows).rows == places[0])[0])
    predictions = pd.DataFrame([result.outputs(name, rows)[at] for name in result.names], result.names, result.classes)
    decision, weights = result.guesses(STACK, rows)[at], result.meta_fits[fold].weights
    if weights is not None:
        weights = pd.Series(weights[decision] if weights.ndim == 2 else weights, result.learners)
    return Trace(predictions, weights, result.classes[result.data.y[places[0]]], result.classes[decision])
