"""Scores, baselines and times."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackviz.analysis.intervals import Interval
from stackviz.analysis.metrics import FromCounts, Metric, metrics_for
from stackviz.analysis.metrics.probabilities import AVERAGE_PRECISION, chance_precisions
from stackviz.analysis.predictions import Predictions, Rows, remembered
from stackviz.learners.stack import AVERAGE, RIVAL, STACK, VOTE

ROWS: tuple[Rows, ...] = ("cv", "test", "train")


def score_table(result: Predictions, metrics: Sequence[str] | None = None, rival: bool = False) -> pd.DataFrame:
    """A row for each learner and the stack: cross-validated, test and training scores, then times."""
    if metrics is None:
        metrics = list(dict.fromkeys([*metrics_for(result.data.task, result.data.y), result.metric.key]))
    names = _names(result, rival)
    columns = {f"{rows}_{key}": [score(result, name, key, rows) for name in names] for rows in ROWS for key in metrics}
    seconds = times(result)
    if rival:
        seconds.loc[RIVAL] = seconds.loc[result.rival.final.name]
    return pd.DataFrame(columns, index=names).join(seconds)


@remembered
def score(result: Predictions, name: str, metric: str, rows: Rows) -> float:
    """One score; NaN where it is undefined or there are no such rows."""
    if (rows == "test" and not result.has_test) or (rows == "train" and result.is_imported):
        return np.nan
    return result.scorer(rows).by(result.metric_named(metric)).score(result.outputs(name, rows))


@remembered
def interval(result: Predictions, name: str, rows: Rows) -> Interval:
    """One score with its interval, under the result's own metric."""
    return result.scorer(rows).interval(result.outputs(name, rows))


@remembered
def fold_scores(result: Predictions, metric: str | None = None, rival: bool = False) -> pd.DataFrame:
    """A row for each outer fold, a column for each learner and the stack."""
    scorer = result.scorer().by(result.metric_named(metric))
    columns = {name: scorer.fold_scores(result.outputs(name)) for name in _names(result, rival)}
    return pd.DataFrame(columns).rename_axis("fold")


@remembered
def differences(result: Predictions, rival: bool = False) -> pd.DataFrame:
    """Each learner, the untrained combinations and the stack as a paired gain over the best single learner."""
    names = result.learners
    if len(names) > 1:
        names += [AVERAGE] if result.is_regression else [AVERAGE, VOTE]
    names.append(STACK)
    gains = result.scorer().gains([result.outputs(name) for name in names], result.outputs(RIVAL))
    table = pd.DataFrame(gains, index=names, columns=["gain", "low", "high"])
    return table.reindex([*names[:-1], RIVAL, STACK], fill_value=0.0) if rival else table


def baseline(result: Predictions, metric: str | None = None, rows: Rows = "cv") -> float:
    """The score of a guess that ignores the columns, which `baseline_title` names."""
    scorer = result.scorer(rows).by(result.metric_named(metric))
    task = result.data.task
    if scorer.metric == AVERAGE_PRECISION:
        by_fold = [
            chance_precisions(scorer.y[part], task.n_outputs, scorer.positive, scorer.weights_of(part))
            for part in scorer.parts
        ]
        return float(pd.Series(np.concatenate(by_fold)).mean())
    if _ignores_negatives(result, scorer.metric):
        guess = task.as_matrix([scorer.positive])
    else:
        guess = np.average(task.as_matrix(scorer.y), axis=0, weights=scorer.weights)
    return scorer.score(np.tile(guess, (len(scorer.y), 1)))


def baseline_title(result: Predictions, metric: str | None = None) -> str:
    """What `baseline` scores, to stand inside a sentence."""
    chosen = result.metric_named(metric)
    if result.is_regression:
        return "always guessing the mean"
    if _ignores_negatives(result, chosen):
        return f"always guessing {result.classes[result.positive]}"
    if isinstance(chosen, FromCounts):
        return "always guessing the commonest class"
    return "knowing only the class shares"


@remembered
def times(result: Predictions) -> pd.DataFrame:
    """Seconds on one core to train each for use, and to predict 1,000 rows.

    A learner alone is trained once. A stack also needs the fold models behind its meta learner.
    For imported predictions the times are not known.
    """
    if result.is_imported:
        return pd.DataFrame(np.nan, index=result.names, columns=["fit_seconds", "predict_seconds"])
    final = result.plan.final
    fold_places = [place for place, _ in final.inner]
    refits = result.stack.final == "refit"
    meta = result.meta_fits[-1]
    stack_train = meta.train_seconds
    stack_predict = 1000 * meta.predict_seconds / len(meta.predictions)
    seconds = {}
    for name, fits in result.fits.items():
        whole = fits[final.whole]
        predict = 1000 * whole.predict_seconds / len(whole.predictions)
        seconds[name] = (whole.train_seconds, predict)
        stack_train += sum(fits[place].train_seconds for place in fold_places)
        if refits:
            stack_train += whole.train_seconds
        stack_predict += predict if refits else predict * len(fold_places)
    seconds[STACK] = seconds[result.learners[0]] if result.stack.is_single else (stack_train, stack_predict)
    return pd.DataFrame(seconds.values(), index=list(seconds), columns=["fit_seconds", "predict_seconds"])


def _names(result: Predictions, rival: bool) -> list[str]:
    return [*result.learners, RIVAL, STACK] if rival else result.names


def _ignores_negatives(result: Predictions, metric: Metric) -> bool:
    """Whether a metric looks at the positive class alone, so that guessing the other one would score 0."""
    return isinstance(metric, FromCounts) and metric.of_positive and result.data.task.is_binary
