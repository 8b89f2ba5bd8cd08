"""Learning prediction intervals from a regression stack's nested residuals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from stackviz.arrays import Floats, Ints, thinned
from stackviz.engine.plan import Plan
from stackviz.engine.train import Fit
from stackviz.learners.prepare import learn_preparation, text_columns
from stackviz.model import Clip, FrozenPreparer, Linear
from stackviz.model.intervals import Intervals, error_features

MAX_ROWS = 10_000  # residuals that are learned from
MAX_COLUMNS = 100  # prepared ones; on a wider table the size of an error is learned from the prediction alone
N_KNOTS = 21
PENALTIES = np.logspace(1, 5, 9)


class Nested(NamedTuple):
    """Rows, each predicted by a whole stack that never saw it. `parts` holds its outer fold; test rows come last."""

    rows: Ints
    predictions: Floats
    parts: Ints


def nested_predictions(plan: Plan, meta_fits: Sequence[Fit]) -> Nested:
    """Every scored row of a plan, with its (n_rows,) predictions."""
    scored = [outer_fold.scored for outer_fold in plan.all_folds]
    predictions = [fit.predictions[: len(rows), 0] for fit, rows in zip(meta_fits, scored, strict=True)]
    parts = np.repeat(np.arange(len(scored)), [len(rows) for rows in scored])
    return Nested(np.concatenate(scored), np.concatenate(predictions), parts)


def learn_intervals(features: pd.DataFrame, y: Floats, predictions: Floats) -> Intervals:
    """Intervals from held-out `predictions` of `y`, both (n_rows,), and the same rows' `features`.

    A ridge regression learns the logarithm of an error's size. Each residual is divided by the size that the
    regression expects when that row is left out, so the scores look like those of new rows.
    """
    never_negative = bool(y.min() >= 0)
    rows = thinned(np.arange(len(y)), MAX_ROWS)
    predictions = predictions[rows]
    residuals = y[rows] - predictions
    errors = np.abs(residuals)
    # The cushion keeps near misses, whose logarithms are huge, from steering the fit.
    cushion = 0.3 * (np.median(errors) or errors.mean()) or np.finfo(float).tiny
    log_errors = np.log(errors + cushion)
    preparer, columns = _prepared(features.take(rows), log_errors)
    knots = np.quantile(predictions, np.linspace(0, 1, N_KNOTS))
    log_size, left_out = _ridge(error_features(predictions, knots, columns), log_errors)
    limits = Clip(low=float(np.quantile(left_out, 0.01)), high=left_out.max())
    return Intervals(
        preparer=preparer,
        knots=knots,
        log_size=log_size,
        limits=limits,
        scores=np.sort(residuals / np.exp(limits.apply(left_out))),
        never_negative=never_negative,
    )


def _prepared(features: pd.DataFrame, target: Floats) -> tuple[FrozenPreparer | None, Floats]:
    features = features.drop(columns=text_columns(features))
    if 0 < features.shape[1] <= MAX_COLUMNS:
        preparer, plain = learn_preparation(features, target)
        if preparer.width <= MAX_COLUMNS:
            scaled = preparer.model_copy(update={"style": "scaled"})
            return scaled, scaled.styled(plain)
    return None, np.empty((len(features), 0))


def _ridge(X: Floats, y: Floats) -> tuple[Linear, Floats]:
    """Ridge regression with the penalty that predicts left-out rows best, and those predictions."""
    ridge = RidgeCV(PENALTIES, store_cv_results=True, scoring="neg_mean_squared_error").fit(X, y)
    left_out = ridge.cv_results_[:, PENALTIES.tolist().index(ridge.alpha_)]
    return Linear(slopes=ridge.coef_[:, None], offsets=np.array([ridge.intercept_])), left_out
