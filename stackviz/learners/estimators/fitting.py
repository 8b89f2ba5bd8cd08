"""How scikit-learn's own estimators are sized to their training rows, and fitted.

A `size_` function gives the settings that suit the rows. They are set on a copy before it is fitted.
"""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.neural_network import MLPClassifier

from stackviz.arrays import Floats, Ints

MIN_ROWS_TO_STOP_BOOSTING = 500  # with fewer, none can be spared to stop early on
MIN_ROWS_TO_STOP_NETWORK = 2000
SHORT_TABLE_ROUNDS = 60


def size_neighbours(estimator: Any, X: Floats, y: Any) -> dict[str, Any]:
    """No more neighbours than rows. Search trees only pay in few dimensions."""
    return {"n_neighbors": min(estimator.n_neighbors, len(X)), "algorithm": "brute" if X.shape[1] > 6 else "auto"}


def size_boosting(estimator: Any, X: Floats, y: Any) -> dict[str, Any]:
    """Smaller leaves, fewer bins and fewer rounds on a short table; early stopping on a long one."""
    stops_early = len(y) >= MIN_ROWS_TO_STOP_BOOSTING
    sized = {
        "min_samples_leaf": int(np.clip(len(y) // 20, 1, 20)),
        "max_bins": int(np.clip(len(y) // 30, 63, 255)),
        "early_stopping": stops_early,
        "n_iter_no_change": int(np.clip(0.9 / estimator.learning_rate, 4, 10)),
    }
    if not stops_early:
        sized["max_iter"] = min(estimator.max_iter, SHORT_TABLE_ROUNDS)
    if isinstance(estimator.max_features, int):  # it only takes a share, which it rounds up
        return sized | {"max_features": min(1.0, (estimator.max_features - 0.5) / X.shape[1])}
    return sized


def fit_boosting(estimator: Any, X: Floats, y: Any, sample_weight: Floats | None = None) -> None:
    """Stop early on rows of our own choosing, since scikit-learn's choice fails on a class of one row."""
    if sample_weight is not None:
        X = _snapped(X, estimator.max_bins)
    if not (estimator.early_stopping and estimator.validation_fraction):
        estimator.fit(X, y, sample_weight)
        return
    held = np.random.default_rng(estimator.random_state).random(len(y)) < estimator.validation_fraction
    if is_classifier(estimator):
        held[np.unique(y, return_index=True)[1]] = False
    weights = {}
    if sample_weight is not None:
        weights = {"sample_weight": sample_weight[~held], "sample_weight_val": sample_weight[held]}
    estimator.fit(X[~held], y[~held], X_val=X[held], y_val=y[held], **weights)


def _snapped(X: Floats, n_values: int) -> Floats:
    """Each column rounded to the nearest of its quantiles, so that it is binned already.

    With weights, scikit-learn sorts a column again for every bin, which takes far longer than the boosting.
    """
    snapped = X.copy()
    for column in snapped.T:
        if len(np.unique(column)) > n_values:
            values = np.unique(np.quantile(column, (np.arange(n_values) + 0.5) / n_values, method="nearest"))
            column[:] = values[np.searchsorted((values[1:] + values[:-1]) / 2, column)]
    return snapped


def size_network(estimator: Any, X: Floats, y: Any) -> dict[str, Any]:
    """Early stopping where the table is long enough, and no class too rare, to spare rows for it."""
    has_lone_class = is_classifier(estimator) and np.bincount(y).min() < 2
    stops_early = len(y) >= MIN_ROWS_TO_STOP_NETWORK and not has_lone_class
    return {
        "early_stopping": stops_early,
        "alpha": estimator.alpha * max(1, MIN_ROWS_TO_STOP_NETWORK / len(y)),  # which does early stopping's work
        "batch_size": batch_size(len(y)),
        "max_iter": max_epochs(len(y)),
        "n_iter_no_change": 4 if stops_early else 10,
    }


def fit_network(estimator: Any, X: Floats, y: Any, sample_weight: Floats | None = None) -> None:
    """Train in single precision, which is twice as quick."""
    estimator.fit(X.astype(np.float32), y, sample_weight)


def batch_size(n_rows: int) -> int:
    """The rows in one step of a network's training."""
    return min(n_rows, max(64, n_rows // 100), 512)


def max_epochs(n_rows: int) -> int:
    """A long table teaches as much in a few passes as a short one in many."""
    return int(np.clip(1_200_000 // n_rows, 4, 200))


class LogLossNetwork(MLPClassifier):
    """`MLPClassifier`, stopping early on log loss. Accuracy, its own choice, stays flat where one class is common."""

    def _score(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> float:
        # scikit-learn has no public way to choose this. A test checks that it still calls this method.
        right = self.predict_proba(X)[np.arange(len(y)), y]
        return float(np.average(np.log(right + 1e-6), weights=sample_weight))
