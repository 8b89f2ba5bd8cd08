"""Every metric. To add one, define it beside its kind and list it here under its task."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from stackviz.analysis.metrics import counts, numbers, probabilities
from stackviz.analysis.metrics.base import Metric
from stackviz.analysis.metrics.counts import FromCounts
from stackviz.analysis.metrics.custom import CustomMetric, custom_metric
from stackviz.errors import SettingError
from stackviz.task import Task, TaskName

__all__ = ["METRICS", "CustomMetric", "FromCounts", "Metric", "metric_named", "metrics_for"]

MAX_MAJORITY = 0.7  # the share of one class above which a constant guess does well on accuracy

_BY_TASK: dict[str, tuple[Metric, ...]] = {
    "classification": (
        counts.ACCURACY,
        counts.BALANCED_ACCURACY,
        counts.F1_MACRO,
        counts.MCC,
        probabilities.ROC_AUC,
        probabilities.AVERAGE_PRECISION,
        probabilities.LOG_LOSS,
        probabilities.BRIER,
        counts.F1,
        counts.PRECISION,
        counts.RECALL,
    ),
    "regression": (numbers.RMSE, numbers.MAE, numbers.R2, numbers.RMSLE),
}

METRICS: Mapping[str, Metric] = {metric.key: metric for metrics in _BY_TASK.values() for metric in metrics}
"""The metrics of both tasks, for looking up a stored key. To offer a choice, use `metrics_for`."""


def metrics_for(task: Task | TaskName, y: Any = None) -> dict[str, Metric]:
    """The metrics of a task, by key.

    Args:
        task: The task, or its name.
        y: The target. With it, errors are written to suit its scale, and RMSLE is left out if it is ever negative.

    >>> metrics_for("regression")["mae"].lower_is_better
    True
    """
    metrics = _BY_TASK[str(task)]
    if y is None or task != "regression":
        return {metric.key: metric for metric in metrics}
    mean = float(np.mean(y))
    scale = float(np.std(y))
    usable = [metric for metric in metrics if metric is not numbers.RMSLE or np.min(y) >= 0]
    return {metric.key: replace(metric, target_mean=mean, target_scale=scale) for metric in usable}


def metric_named(key: str | Callable[..., float], task: Task, y: Any) -> Metric:
    """The metric with this key, made ready for a target.

    Args:
        key: A key of `metrics_for(task)`, or "auto": RMSE for a number; for classes accuracy, or ROC AUC where one
            class is so common that a constant guess would do well. Or a scorer from `sklearn.metrics.make_scorer`.
        task: The data's task.
        y: The target, (n_rows,) class codes or numbers.

    >>> from stackviz.task import Regression
    >>> metric_named("auto", Regression(), [120_000.0, 310_000.0]).show(27_412.38)
    '27,412'
    """
    if callable(key):
        return custom_metric(key, task, y)
    metrics = metrics_for(task, y)
    if key == "auto":
        return metrics[_automatic(task, y)]
    if key in metrics:
        return metrics[key]
    choices = f"Choose from: auto, {', '.join(metrics)}."
    if key in metrics_for(task):
        raise SettingError(f"{METRICS[key].title} needs a target that is never negative. {choices}")
    if key in METRICS:
        raise SettingError(f"{METRICS[key].title} is not a metric for {task}. {choices}")
    raise SettingError(f"There is no metric {key!r}. {choices}")


def _automatic(task: Task, y: Any) -> str:
    if task == "regression":
        return "rmse"
    return "roc_auc" if np.bincount(y).max() > MAX_MAJORITY * len(y) else "accuracy"
