"""Scores, times and confusion matrices."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackviz.analysis.metrics import metrics_for
from stackviz.analysis.predictions import Predictions, Rows, remembered
from stackviz.learners.stack import STACK

ROWS: tuple[Rows, ...] = ("cv", "test", "train")


def score_table(result: Predictions, metrics: Sequence[str] | None = None) -> pd.DataFrame:
    """A row for each learner and the stack: cross-validated, test and training scores, then times."""
    metrics = list(metrics_for(result.data.task, result.data.y)) if metrics is None else metrics
    columns = {f"{rows}_{metric}": _scores(result, metric, rows) for rows in ROWS for metric in metrics}
    return pd.DataFrame(columns, index=result.names).join(times(result))


@remembered
def _scores(result: Predictions, metric: str, rows: Rows) -> list[float]:
    if rows == "test" and not result.has_test:
        return [np.nan] * len(result.names)
    scorer = result.scorer(rows).by(result.metric_named(metric))
    return [scorer.score(result.outputs(name, rows)) for name in result.names]


@remembered
def times(result: Predictions) -> pd.DataFrame:
    """Seconds on one core to train each for use, and to predict 1,000 rows.

    A learner alone is trained once. A stack also needs the fold models behind its meta learner.
    """
    final, meta, refit = result.plan.final, result.meta_fits[-1], result.stack.final == "refit"
    folds = [place for place, _ in final.inner]
    found, train, predict = {}, meta.train_seconds, 1000 * meta.predict_seconds / len(meta.predictions)
    for name, fits in result.fits.items():
        whole = fits[final.whole]
        found[name] = whole.train_seconds, 1000 * whole.predict_seconds / len(whole.predictions)
        train += sum(fits[place].train_seconds for place in folds) + whole.train_seconds * refit
        predict += found[name][1] * (1 if refit else len(folds))
    found[STACK] = found[result.learners[0]] if result.stack.is_single else (train, predict)
    return pd.DataFrame(found.values(), index=list(found), columns=["fit_seconds", "predict_seconds"])


@remembered
def fold_scores(result: Predictions, metric: str | None = None) -> pd.DataFrame:
    """A row for each outer fold, a column for each learner and the stack."""
    scorer = result.scorer().by(result.metric_named(metric))
    return pd.DataFrame({name: scorer.fold_scores(result.outputs(name)) for name in result.names}).rename_axis("fold")


def baseline(result: Predictions, metric: str | None = None) -> float:
    """The score of knowing only the class shares: always the majority class, at its share."""
    scorer = result.scorer().by(result.metric_named(metric))
    shares = np.average(result.data.task.as_matrix(scorer.y), axis=0, weights=scorer.weights)
    return scorer.score(np.tile(shares, (len(scorer.y), 1)))


def probabilities(result: Predictions, name: str = STACK) -> pd.DataFrame:
    """Each row as predicted while held out, on the data's index. A row that is never scored is missing."""
    held = np.full((len(result.data), len(result.classes)), np.nan)
    for rows in ROWS[: 1 + result.has_test]:
        held[result.scorer(rows).rows] = result.outputs(name, rows)
    return pd.DataFrame(held, index=result.data.frame.index, columns=result.classes)


def confusion(result: Predictions, name: str = STACK, rows: Rows = "cv", shares: bool = False) -> pd.DataFrame:
    """True classes down, predicted across. `shares` divides by the number of rows in each true class."""
    size = len(result.classes)
    counts = np.bincount(result.scorer(rows).y * size + result.guesses(name, rows), minlength=size**2)
    table = pd.DataFrame(counts.reshape(size, size), result.classes.rename("true"), result.classes.rename("predicted"))
    return table.div(table.sum(axis=1), axis=0) if shares else table


def class_report(result: Predictions, name: str = STACK, rows: Rows = "cv") -> pd.DataFrame:
    """Precision, recall, F1 and the number of rows, for each class."""
    counts = confusion(result, name, rows).to_numpy()
    right, true, given = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    with np.errstate(invalid="ignore"):
        report = {
            "precision": right / given,
            "recall": right / true,
            "f1": 2 * right / (true + given),
            "rows": true,
        }
    return pd.DataFrame(report, index=result.classes.rename("class"))
