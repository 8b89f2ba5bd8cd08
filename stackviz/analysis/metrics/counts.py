"""Metrics of the class that each row is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from stackviz.analysis.metrics.base import Metric
from stackviz.arrays import Floats, Ints


@dataclass(frozen=True)
class FromCounts(Metric):
    """A function of three counts for each class: the rows rightly given it, truly in it, and given it.

    Args:
        of_counts: Takes `right`, `true` and `given`, with the classes along the last axis.
        of_positive: Whether, of two classes, only the positive one is counted.
    """

    of_counts: Callable[[Floats, Floats, Floats], Any]
    of_positive: bool = False

    def tally(self, y: Ints, predictions: Floats, positive: int, weights: Floats | None = None) -> Floats:
        """`right`, `true` and `given`, one after the other."""
        n_classes = predictions.shape[1]
        cells = y * n_classes + predictions.argmax(axis=1)
        confusion = np.bincount(cells, weights, n_classes**2).reshape(n_classes, n_classes)
        counts = np.array([confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)], dtype=float)
        return np.ravel(counts * self._counted(n_classes, positive))

    def finish(self, tally: Floats) -> Any:
        """`of_counts` of each tally."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.of_counts(*np.split(tally, 3, axis=-1))

    def influence(self, y: Ints, predictions: Floats, positive: int, weights: Floats | None, total: Floats) -> Floats:
        """The slope of the score in each count that the row adds to."""
        right, true, given = self._slopes(total) * self._counted(predictions.shape[1], positive)
        guess = predictions.argmax(axis=1)
        return np.asarray(np.where(guess == y, right[y], 0) + true[y] + given[guess])

    def grain(self, y: Ints, positive: int, weights: Floats | None, total: Floats) -> float:
        """The most that a row turning from wrong to right moves the score."""
        true = np.split(total, 3)[1]
        steepest = self._slopes(total)[0][true > 0].max(initial=0)
        return float(steepest or 1 / (true.sum() or np.nan))  # precision has no slope while nothing is flagged

    def _counted(self, n_classes: int, positive: int) -> Floats:
        """1 for each class that enters the score, else 0."""
        if self.of_positive and n_classes == 2:
            return np.eye(2)[positive]  # type: ignore[no-any-return]
        return np.ones(n_classes)

    def _slopes(self, total: Floats) -> Floats:
        """(3, n_classes) slopes of the score. A class with no rows at all has none."""
        step = 1e-7 * total.sum()
        _, true, given = np.split(total, 3)
        slopes = (self.finish(total + step * np.eye(len(total))) - self.finish(total)) / step
        return np.where(true + given > 0, slopes.reshape(3, -1), 0)


def _mean_ratio(numerators: Floats, denominators: Floats, counted: Any) -> Any:
    """The mean over the counted classes. One whose denominator is 0 scores 0, as in scikit-learn."""
    return np.where(denominators > 0, numerators / denominators, 0).sum(axis=-1) / counted.sum(axis=-1)


def _accuracy(right: Floats, true: Floats, given: Floats) -> Any:
    return right.sum(axis=-1) / true.sum(axis=-1)


def _recall(right: Floats, true: Floats, given: Floats) -> Any:
    return _mean_ratio(right, true, true > 0)


def _precision(right: Floats, true: Floats, given: Floats) -> Any:
    return _mean_ratio(right, given, true + given > 0)


def _f1(right: Floats, true: Floats, given: Floats) -> Any:
    return _mean_ratio(2 * right, true + given, true + given > 0)


def _matthews(right: Floats, true: Floats, given: Floats) -> Any:
    def spread(counts: Floats) -> Any:
        return counts.sum(axis=-1) ** 2 - (counts**2).sum(axis=-1)

    covariance = right.sum(axis=-1) * true.sum(axis=-1) - (true * given).sum(axis=-1)
    variances = spread(true) * spread(given)
    return np.where(variances > 0, covariance / np.sqrt(variances), np.nan)


ACCURACY = FromCounts("accuracy", "Accuracy", "The share of rows given the right class.", _accuracy, is_percent=True)
BALANCED_ACCURACY = FromCounts(
    "balanced_accuracy", "Balanced accuracy", "Each class's recall, averaged.", _recall, is_percent=True
)
F1_MACRO = FromCounts("f1_macro", "F1 (macro)", "Each class's F1, averaged.", _f1, keeps_capital=True)
MCC = FromCounts(
    "mcc",
    "Matthews correlation",
    "Agreement of guess and truth; 0 is chance.",
    _matthews,
    keeps_capital=True,
    bounds=(-1.0, 1.0),
)
F1 = FromCounts("f1", "F1", "The harmonic mean of precision and recall.", _f1, of_positive=True, keeps_capital=True)
PRECISION = FromCounts(
    "precision",
    "Precision",
    "The share of rows given the positive class that are in it.",
    _precision,
    of_positive=True,
    is_percent=True,
)
RECALL = FromCounts(
    "recall", "Recall", "The share of the positive class that is found.", _recall, of_positive=True, is_percent=True
)
