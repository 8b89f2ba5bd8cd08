"""How often a regression stack's prediction intervals hold the truth."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackviz.analysis.predictions import Predictions
from stackviz.engine.conformal import learn_intervals, nested_predictions
from stackviz.model.intervals import check_level
from stackviz.model.stack import Rows

LEVELS = (0.5, 0.8, 0.9, 0.95)


def interval_coverage(result: Predictions, levels: Sequence[float] = LEVELS) -> pd.DataFrame:
    """The share of held-out rows inside their interval, and the intervals' median width, at each level.

    A fold's intervals are learned from the residuals of the other folds (in time order, the earlier ones), and
    the test rows' from all folds. So no row helps to choose the interval that it is checked against.

    Returns:
        A row for each level: `cv_coverage`, `cv_width` and, if there are test rows, `test_coverage`, `test_width`.
    """
    result.require("regression", "Interval coverage")
    data = result.data
    for level in levels:
        check_level(level)
    rows, predictions, parts = nested_predictions(result.plan, result.meta_fits)
    test_part = len(result.plan.outer)
    y = data.y[rows]
    ends = np.full((len(levels), len(rows), 2), np.nan)
    for part in np.unique(parts):
        held = parts == part
        known = parts < part if data.times is not None else ~held & (parts < test_part)
        if known.sum() > 1:
            intervals = learn_intervals(data.features.take(rows[known]), y[known], predictions[known])
            held_rows = Rows(data.features.take(rows[held]))
            ends[:, held] = [intervals.around(predictions[held], held_rows, level) for level in levels]

    table = pd.DataFrame(index=pd.Index(levels, name="level"))
    has_interval = ~np.isnan(ends[:, :, 0]).any(axis=0)
    for name, chosen in (("cv", has_interval & (parts < test_part)), ("test", has_interval & (parts == test_part))):
        if chosen.any():
            low = ends[:, chosen, 0]
            high = ends[:, chosen, 1]
            table[f"{name}_coverage"] = ((low <= y[chosen]) & (y[chosen] <= high)).mean(axis=1)
            table[f"{name}_width"] = np.median(high - low, axis=1)
    return table
