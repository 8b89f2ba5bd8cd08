"""What a table holds, column by column."""

import numpy as np
import pandas as pd

from stackviz.arrays import Ints, thinned
from stackviz.data import Dataset

BINS = 16
MAX_ROWS = 20_000  # behind each small histogram of the overview


def class_counts(data: Dataset) -> pd.Series:
    return pd.Series(np.bincount(data.y, minlength=len(data.classes)), index=list(data.classes))


def distribution(data: Dataset, name: str) -> pd.DataFrame:
    """Rows by class (across) in each range of a number or date, or in each of the commonest values (down)."""
    codes, labels = _binned(data.frame[name])
    size, known = len(data.classes), codes >= 0
    counts = np.bincount(codes[known] * size + data.y[known], minlength=len(labels) * size)
    return pd.DataFrame(counts.reshape(len(labels), size), labels, list(data.classes))


def overview(data: Dataset, names: list[str]) -> pd.DataFrame:
    """Role, share of gaps, a small histogram and the reason for the role, for these columns."""
    sample, rows = data.frame[names].take(thinned(np.arange(len(data)), MAX_ROWS)), []
    for column in map(data.schema.column, names):
        codes, labels = _binned(sample[column.name])
        shape = np.bincount(codes[codes >= 0], minlength=len(labels)).tolist()
        rows.append((column.role, column.missing / len(data), shape, column.reason))
    return pd.DataFrame(rows, pd.Index(names, name="column"), ["role", "gaps", "distribution", "why"])


def _binned(values: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's bin, -1 for a gap, and the bins' labels."""
    counts = values.value_counts().loc[lambda found: found > 0]
    if values.dtype.kind not in "fiuM" or len(counts) <= BINS:
        shown = counts.sort_index().index if values.dtype.kind in "fiuM" else counts.index[:BINS]
        codes = pd.Index(shown.tolist(), dtype=object).get_indexer(values.astype(object))
        labels = [f"{value:g}" if isinstance(value, float) else str(value) for value in shown]
        others = [f"{len(counts) - BINS:,} others"] * (len(counts) > BINS)
        return np.where((codes < 0) & values.notna(), BINS, codes), labels + others
    codes, edges = pd.cut(values, BINS, labels=False, retbins=True, duplicates="drop")
    middles = edges[:-1] + (edges[1:] - edges[:-1]) / 2
    labels = [f"{middle:%Y-%m-%d %H:%M}" if values.dtype.kind == "M" else f"{middle:,.4g}" for middle in middles]
    return codes.fillna(-1).to_numpy(dtype=int), labels
