"""Which rows go wrong. Lists of rows hold the rows' own columns after the predictions, on the data's index."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation

from stackviz.analysis.diversity import is_wrong, wrong
from stackviz.analysis.metrics.probabilities import on_truth
from stackviz.analysis.predictions import Predictions, Rows, remembered
from stackviz.arrays import Bools, Floats, Ints
from stackviz.learners.stack import AVERAGE, RIVAL, STACK

CONFIDENT = 0.8  # the probability from which the learners are sure of a class
FAR_OFF = 5.0  # robust standard deviations of the residuals


def listed(result: Predictions, places: Ints, name: str = STACK, rows: Rows = "cv", **more: Any) -> pd.DataFrame:
    """Some rows, given by their places in `result.scorer(rows)`, with one model's predictions and `more` columns."""
    scorer = result.scorer(rows)
    y = scorer.y[places]
    guesses = result.guesses(name, rows)[places]
    front = {"true": result.labelled(y), "predicted": result.labelled(guesses)}
    if result.is_regression:
        front["residual"] = y - guesses
    else:
        front["confidence"] = result.outputs(name, rows)[places].max(axis=1)
    front |= more
    own = result.data.frame.take(scorer.rows[places]).drop(columns=result.data.target)
    own = own.rename(columns={column: f"{column} (data)" for column in front})
    predicted = pd.DataFrame({column: np.asarray(values) for column, values in front.items()}, index=own.index)
    return pd.concat([predicted, own], axis=1)


def largest_first(chosen: Bools, sizes: Floats) -> Ints:
    """The places of the chosen rows, by falling size."""
    places = np.flatnonzero(chosen)
    return places[np.argsort(-sizes[places], kind="stable")]


def confusion(result: Predictions, name: str = STACK, rows: Rows = "cv", shares: bool = False) -> pd.DataFrame:
    """True classes down, predicted across: counts of rows, or (weighted) shares of each true class."""
    result.require("classification", "A confusion matrix")
    counts = _confusion_counts(result, name, rows, weighted=shares)
    table = pd.DataFrame(counts, result.classes.rename("true"), result.classes.rename("predicted"))
    return table.div(table.sum(axis=1), axis=0) if shares else table


def class_report(result: Predictions, name: str = STACK, rows: Rows = "cv") -> pd.DataFrame:
    """Precision, recall, F1 and the number of rows, for each class."""
    result.require("classification", "A report by class")
    counts = _confusion_counts(result, name, rows, weighted=True)
    right = counts.diagonal()
    true = counts.sum(axis=1)
    given = counts.sum(axis=0)
    with np.errstate(invalid="ignore"):
        report = {"precision": right / given, "recall": right / true, "f1": 2 * right / (true + given)}
    report["rows"] = np.bincount(result.scorer(rows).y, minlength=len(counts))
    return pd.DataFrame(report, index=result.classes.rename("class"))


def _confusion_counts(result: Predictions, name: str, rows: Rows, weighted: bool) -> Any:
    scorer = result.scorer(rows)
    n_classes = len(result.classes)
    cells = scorer.y * n_classes + result.guesses(name, rows)
    return np.bincount(cells, scorer.weights if weighted else None, n_classes**2).reshape(n_classes, n_classes)


def cell_rows(result: Predictions, true: Any, predicted: Any, name: str = STACK, rows: Rows = "cv") -> pd.DataFrame:
    """The rows in one cell of a confusion matrix, the most confident first."""
    result.require("classification", "A confusion matrix")
    chosen = result.scorer(rows).y == result.class_code(true)
    chosen &= result.guesses(name, rows) == result.class_code(predicted)
    return listed(result, largest_first(chosen, result.outputs(name, rows).max(axis=1)), name, rows)


def changed_rows(result: Predictions) -> pd.DataFrame:
    """Rows where the stack does better or worse than the best single learner of their fold."""
    y = result.scorer().y
    stack = result.guesses(STACK)
    rival = result.guesses(RIVAL)
    if result.is_regression:
        gain = np.abs(y - rival) - np.abs(y - stack)
        places = largest_first(gain != 0, np.abs(gain))
        change = np.where(gain[places] > 0, "helped", "hurt")
        return listed(result, places, best_learner_said=rival[places], change=change, gain=gain[places])
    places = largest_first((stack == y) != (rival == y), result.outputs(STACK).max(axis=1))
    change = np.where(stack[places] == y[places], "rescued", "broken")
    return listed(result, places, best_learner_said=result.classes[rival[places]], change=change)


@remembered
def mistake_map(result: Predictions) -> pd.DataFrame:
    """Whether each learner and the stack was wrong, for every row that any was wrong on, hardest first."""
    mistakes = np.vstack([wrong(result), is_wrong(result, STACK)])
    places = np.flatnonzero(mistakes.any(axis=0))
    learners = mistakes[:-1, places]
    # By how many learners are wrong, then by the stack, then by each learner, so that equal patterns form bands.
    places = places[np.lexsort((*~learners[::-1], ~mistakes[-1, places], -learners.sum(axis=0)))]
    return pd.DataFrame(mistakes.T[places], result.data.frame.index[result.scorer().rows[places]], result.names)


def suspect_rows(result: Predictions) -> pd.DataFrame:
    """Rows whose target may be wrong, since every learner rejects it; the most suspect first."""
    y = result.scorer().y
    if result.is_regression:
        spread = median_abs_deviation(y - result.guesses(AVERAGE), scale="normal")
        residuals = np.array([y - result.guesses(name) for name in result.learners])
        beyond_all = np.maximum(residuals.min(axis=0), -residuals.max(axis=0))
        places = largest_first(beyond_all > FAR_OFF * spread, beyond_all)
    else:
        average = result.outputs(AVERAGE)
        chosen = wrong(result).all(axis=0) & (average.max(axis=1) >= CONFIDENT)
        places = largest_first(chosen, -on_truth(y, average))
    return listed(result, places, AVERAGE)
