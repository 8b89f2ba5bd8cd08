"""Prediction intervals for regression: conformal, from residuals divided by the size expected of them."""

from numbers import Real
from typing import Self

import numpy as np
from pydantic import model_validator

from stackviz.arrays import Floats
from stackviz.errors import SettingError
from stackviz.model.parts import Part, Vector, require
from stackviz.model.preparation import FrozenPreparer
from stackviz.model.stack import Rows
from stackviz.model.steps import Clip, Linear

N_BENDS = 4  # straight pieces in the effect of the prediction on the size of the error


def check_level(level: float) -> None:
    """Refuse a level that is no share."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise SettingError(f"level must be a share between 0 and 1, such as 0.9; got {level!r}.")


def error_features(predictions: Floats, knots: Floats, columns: Floats) -> Floats:
    """What the size of an error is learned from: the prediction's rank, and each column above and below its mean.

    Args:
        predictions: (n_rows,).
        knots: Evenly spaced quantiles of the predictions in training.
        columns: (n_rows, n_columns), standardised.
    """
    ranks = np.interp(predictions, knots, np.linspace(0, N_BENDS, len(knots)))
    bends = np.clip(ranks[:, None] - np.arange(N_BENDS), 0, 1)
    # The factor on the bends eases their penalty: the prediction is the likeliest cause of wide errors.
    return np.hstack([3 * bends, np.maximum(columns, 0), np.minimum(columns, 0)])


class Intervals(Part):
    """How far the truth lies from a prediction.

    Args:
        preparer: Prepares the columns for `error_features`; None to use the prediction alone.
        log_size: From those features to the logarithm of the error's expected size, held within `limits`.
        scores: The sorted residuals of held-out rows, each divided by its expected size.
        never_negative: Whether the target never was.
    """

    preparer: FrozenPreparer | None
    knots: Vector
    log_size: Linear
    limits: Clip
    scores: Vector
    never_negative: bool

    @model_validator(mode="after")
    def _check(self) -> Self:
        n_columns = self.preparer.width if self.preparer else 0
        require(self.log_size.width(N_BENDS + 2 * n_columns) == 1, "the intervals have more than one size")
        require(len(self.knots) > 0 and len(self.scores) > 0, "the intervals have no residuals")
        return self

    @property
    def highest_level(self) -> float:
        """The most that so many residuals can promise."""
        return (len(self.scores) - 1) / (len(self.scores) + 1)

    def around(self, predictions: Floats, rows: Rows, level: float) -> Floats:
        """The low and high ends, (n_rows, 2), for these (n_rows,) predictions of `rows`."""
        columns = rows.prepared(self.preparer) if self.preparer else np.empty((len(predictions), 0))
        sizes = np.exp(self.limits.apply(self.log_size.apply(error_features(predictions, self.knots, columns))))
        # Each tail gets its own quantile, so that skewed errors give a skewed interval. Weibull's rule takes
        # the rank p(n + 1), which is the conformal one.
        low, high = np.quantile(self.scores, [(1 - level) / 2, (1 + level) / 2], method="weibull")
        ends = predictions[:, None] + sizes * [min(low, 0), max(high, 0)]
        if self.never_negative:
            ends[:, 0] = np.maximum(ends[:, 0], np.minimum(predictions, 0))
        return np.asarray(ends)
