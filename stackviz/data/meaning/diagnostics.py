"""Things worth telling the user about a dataset. None of them changes it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stackviz.data.meaning.rows import JUDGED_ROWS
from stackviz.data.names import names_an_identifier
from stackviz.data.notes import Note, listed, quoted
from stackviz.data.parsing.cells import Floats, Ints, Mask
from stackviz.data.schema import Schema

_SAMPLED_CELLS = 2_000_000
_TOLERANCE = 0.05  # of the label changes that a useless column would show


def give_aways(frame: pd.DataFrame, schema: Schema, y: Ints, distinct: Ints) -> list[str]:
    """Point out features along which, once sorted, the label hardly ever changes."""
    numbers = [column.name for column in schema.features if column.role == "number"]
    others = [column.name for column in schema.features if column.role == "category"]
    size = min(3000, max(100, _SAMPLED_CELLS // len(schema.features)))
    # Shuffled, or the ties in a table sorted by class would look like perfect order.
    rows = np.concatenate([distinct, np.arange(JUDGED_ROWS, len(y))])
    rows = np.random.default_rng(0).choice(rows, min(size, len(rows)), replace=False)
    sample = frame[numbers + others].iloc[rows]
    codes = [pd.factorize(sample[name])[0] for name in others]
    values = np.vstack([sample[numbers].to_numpy(dtype=np.float64).T, *codes])
    ordered = np.arange(len(values)) < len(numbers)
    names = np.array(numbers + others, dtype=object)
    found = names[_predicts(values, y[rows], ordered)].tolist()
    if not found:
        return []
    advice = "If that would not be known when predicting, ignore it."
    return [Note(f"The target is all but given away by {listed(found)}. {advice}", "leak", columns=found)]


def split_hints(frame: pd.DataFrame, schema: Schema, distinct: Ints) -> list[str]:
    """Offer columns that look like a time order or a group."""
    if schema.time or schema.group:
        return []
    hints = []
    dates = [column.name for column in schema.features if column.role == "date"]
    if dates:
        hints.append(
            f"{quoted(dates[0])} holds dates. To predict later rows from earlier ones, make it the time column."
        )
    for column in schema.columns:
        if column.role != "target" and "id" in column.name.lower() and names_an_identifier(column.name):
            values = frame[column.name].iloc[distinct].dropna()
            if 5 <= values.nunique() <= 0.8 * len(values):
                hints.append(
                    f"Rows share values of {quoted(column.name)}. If such rows belong together, "
                    "make it the group column, so that they stay on one side of every split."
                )
                break
    return hints


def _predicts(values: Floats, y: Ints, ordered: Mask) -> NDArray[np.bool_]:
    """For `values` of shape (columns, rows): whether each column nearly fixes the label."""
    shares = np.bincount(y) / len(y)
    by_chance = 1 - (shares**2).sum()
    order = np.argsort(values, axis=1, kind="stable")
    changes = np.diff(y[order], axis=1) != 0
    tied = np.diff(np.take_along_axis(values, order, axis=1), axis=1) == 0
    pairs = tied.sum(axis=1)
    by_value = (pairs >= len(y) / 2) & ((changes & tied).sum(axis=1) <= _TOLERANCE * by_chance * pairs)
    by_range = changes.sum(axis=1) <= np.count_nonzero(shares) - 1 + _TOLERANCE * by_chance * len(y)
    return np.asarray((by_value | (by_range & ordered)) & (by_chance * len(y) >= 12))
