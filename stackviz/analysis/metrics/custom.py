"""Any scikit-learn scorer as a metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from stackviz.analysis.metrics.base import Metric, total_weight
from stackviz.arrays import Floats, thinned
from stackviz.errors import SettingError
from stackviz.task import Task

N_TRIAL_ROWS = 2000


class _StoredRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A scorer asks an estimator for its predictions. This one is shown them as X, and hands them back."""

    def predict(self, X: Floats) -> Floats:
        return X[:, 0]


class _StoredClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The same for classes. `labels` name the columns of X, and scikit-learn wants them sorted."""

    def __init__(self, labels: Any) -> None:
        self.labels = labels

    @property
    def classes_(self) -> Any:
        return np.sort(self.labels)

    def predict(self, X: Floats) -> Any:
        return self.labels[X.argmax(axis=1)]

    def predict_proba(self, X: Floats) -> Floats:
        return X[:, np.argsort(self.labels)]


@dataclass(frozen=True)
class CustomMetric(Metric):
    """A scorer of the user's. It has no known influence, so `Scorer` resamples the rows for its intervals.

    Args:
        scorer: What `sklearn.metrics.make_scorer` returns.
        task: The data's task.
        as_flags: Whether it is shown two classes as 1 for the positive one and 0, since it refuses their labels.
    """

    scorer: Callable[..., float]
    task: Task
    as_flags: bool = False

    @property
    def source(self) -> Any:
        """The scorer."""
        return self.scorer

    def evaluate(self, y: Any, predictions: Floats, positive: int, weights: Floats | None = None) -> float:
        """The value of the scorer's function, without the minus sign that scikit-learn gives a loss."""
        if self.task == "regression":
            estimator = _StoredRegressor()
        else:
            labels = (np.arange(2) == positive).astype(int) if self.as_flags else np.array(self.task.classes)
            estimator = _StoredClassifier(labels)
            y = labels[y]
        arguments = {} if weights is None else {"sample_weight": weights}
        return self.sign * float(self.scorer(estimator, predictions, y, **arguments))

    def tally(self, y: Any, predictions: Floats, positive: int, weights: Floats | None = None) -> Floats:
        """The score times its weight, and that weight. A fold that the scorer refuses counts for nothing."""
        try:
            score = self.evaluate(y, predictions, positive, weights)
        except ValueError:  # such as a fold that lacks a class
            score = np.nan
        weight = total_weight(y, weights)
        return np.array([score * weight, weight]) if np.isfinite(score) else np.zeros(2)


def custom_metric(scorer: Callable[..., float], task: Task, y: Any) -> CustomMetric:
    """Name a scorer after its function, and try it on the target so that a wrong one fails before any training."""
    function = getattr(scorer, "_score_func", scorer)
    key = str(getattr(function, "__name__", "")).strip("_<>")
    if key in ("", "lambda", "auto"):
        key = "own_metric"
    is_loss = getattr(scorer, "_sign", 1) < 0
    y = np.asarray(y)
    _, one_of_each = np.unique(task.strata(y), return_index=True)
    trial = y[np.union1d(one_of_each, thinned(np.arange(len(y)), N_TRIAL_ROWS))]
    failures = []
    for as_flags in (False, True) if task.is_binary else (False,):
        metric = CustomMetric(
            key,
            key.replace("_", " ").capitalize(),
            "Your own scorer.",
            scorer,
            task,
            as_flags,
            lower_is_better=is_loss,
            relative_margin=is_loss,
            bounds=(-np.inf, np.inf),
        )
        try:
            metric.evaluate(trial, task.as_matrix(trial), positive=1)
        except (ValueError, TypeError, AttributeError) as error:
            failures.append(error)
        else:
            return metric
    raise SettingError(
        f"The metric {key} cannot score this target: {failures[0]} "
        "A metric is a key such as 'log_loss', or what sklearn.metrics.make_scorer returns."
    ) from failures[0]
