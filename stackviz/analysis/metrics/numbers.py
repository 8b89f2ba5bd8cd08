"""Metrics of a predicted number."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stackviz.analysis.metrics.base import Metric, RowMean, total_weight, weighted_sum
from stackviz.arrays import Floats


@dataclass(frozen=True)
class RootMean(RowMean):
    """The square root of the mean of a squared error."""

    def finish(self, tally: Floats) -> Any:
        """The root of each tally's mean."""
        return np.sqrt(super().finish(tally))

    def influence(self, y: Floats, predictions: Floats, positive: int, weights: Floats | None, total: Floats) -> Floats:
        """The influence on the mean, times the slope of the root."""
        score = float(self.finish(total))
        if score == 0:
            return np.zeros(len(y))
        return super().influence(y, predictions, positive, weights, total) / (2 * score)


@dataclass(frozen=True)
class Explained(Metric):
    """R²: 1 minus the squared error, as a share of that of guessing the mean of the scored rows."""

    def tally(self, y: Floats, predictions: Floats, positive: int, weights: Floats | None = None) -> Floats:
        """The sums of the squared errors, of the weights, of the target and of its square."""
        centred = y - self.target_mean  # or the squares of a target far from 0 would swallow its variance
        return np.array(
            [
                weighted_sum(_squared_error(y, predictions), weights),
                total_weight(y, weights),
                weighted_sum(centred, weights),
                weighted_sum(centred**2, weights),
            ]
        )

    def finish(self, tally: Floats) -> Any:
        """Undefined where the target does not vary."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return 1 - tally[..., 0] / _variation(tally)

    def influence(self, y: Floats, predictions: Floats, positive: int, weights: Floats | None, total: Floats) -> Floats:
        """A row adds both to the error and to the variation that there is to explain."""
        deviations = y - self.target_mean - total[2] / total[1]
        unexplained = 1 - self.finish(total)
        return np.asarray((unexplained * deviations**2 - _squared_error(y, predictions)) / _variation(total))

    def grain(self, y: Floats, positive: int, weights: Floats | None, total: Floats) -> float:
        """One average row's share of what is unexplained."""
        return float((1 - self.finish(total)) / total[1])


def _variation(tally: Floats) -> Any:
    """The sum of squares around the mean; NaN where there is none but for rounding."""
    variation = tally[..., 3] - tally[..., 2] ** 2 / tally[..., 1]
    return np.where(variation > 1e-12 * tally[..., 3], variation, np.nan)


def _squared_error(y: Floats, predictions: Floats) -> Floats:
    return np.asarray((y - predictions[:, 0]) ** 2)


def _absolute_error(y: Floats, predictions: Floats) -> Floats:
    return np.asarray(np.abs(y - predictions[:, 0]))


def _squared_log_error(y: Floats, predictions: Floats) -> Floats:
    """A negative prediction counts as 0, and a negative target leaves the score undefined."""
    truth = np.log1p(np.where(y < 0, np.nan, y))
    return np.asarray((truth - np.log1p(np.maximum(predictions[:, 0], 0))) ** 2)


_LOSS: dict[str, Any] = {
    "lower_is_better": True,
    "relative_margin": True,
    "keeps_capital": True,
    "bounds": (0.0, np.inf),
}

RMSE = RootMean(
    "rmse",
    "RMSE",
    "Root mean squared error, in the target's units; lower is better.",
    _squared_error,
    in_target_units=True,
    **_LOSS,
)
MAE = RowMean(
    "mae",
    "MAE",
    "Mean absolute error, in the target's units; lower is better.",
    _absolute_error,
    in_target_units=True,
    **_LOSS,
)
R2 = Explained(
    "r2",
    "R²",
    "The share of the target's variance that is explained; 0 is guessing the mean.",
    keeps_capital=True,
    bounds=(-np.inf, 1.0),
)
RMSLE = RootMean(
    "rmsle",
    "RMSLE",
    "RMSE of log(1 + value), which measures relative error; lower is better.",
    _squared_log_error,
    **_LOSS,
)
