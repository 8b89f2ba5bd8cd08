"""For regression: predicted against actual. A residual is the actual value minus the prediction."""

import numpy as np
import pandas as pd

from stackviz.analysis.predictions import Predictions, Rows
from stackviz.learners.stack import STACK

MAX_BANDS = 20
MIN_BAND_ROWS = 20
BAND_QUANTILES = {"p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}


def residuals(result: Predictions, name: str = STACK, rows: Rows = "cv") -> pd.DataFrame:
    """`actual`, `predicted` and `residual` for each of these rows, in table order and on the data's index."""
    result.require("regression", "A table of residuals")
    scorer = result.scorer(rows)
    predicted = result.guesses(name, rows)
    columns = {"actual": scorer.y, "predicted": predicted, "residual": scorer.y - predicted}
    return pd.DataFrame(columns, index=result.data.frame.index[scorer.rows]).take(scorer.rows.argsort())


def residual_bands(result: Predictions, name: str = STACK, rows: Rows = "cv") -> pd.DataFrame:
    """The residuals summed up in bands of about equally many rows, from the lowest predictions to the highest."""
    table = residuals(result, name, rows)
    n_bands = int(np.clip(len(table) // MIN_BAND_ROWS, 1, MAX_BANDS))
    edges = np.quantile(table["predicted"], np.linspace(0, 1, n_bands + 1)[1:-1])
    bands = table.groupby(np.searchsorted(edges, table["predicted"]))
    quantiles = {column: bands["residual"].quantile(share) for column, share in BAND_QUANTILES.items()}
    summary = bands[["predicted", "actual"]].mean().assign(rows=bands.size(), **quantiles)
    return summary.reset_index(drop=True).rename_axis("band")
