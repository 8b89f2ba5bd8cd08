"""What a table holds, column by column."""

from itertools import pairwise

import numpy as np
import pandas as pd

from stackviz.arrays import Ints, thinned
from stackviz.data import Dataset
from stackviz.errors import SettingError

N_BINS = 16
N_TARGET_BINS = 30
N_TARGET_RANGES = 4
MAX_ROWS = 20_000  # behind each small histogram of the overview
ORDERED_KINDS = "fiuM"  # of dtype: numbers and dates


def class_counts(data: Dataset) -> pd.Series:
    """The number of rows in each class."""
    if data.task != "classification":
        raise SettingError(f"Class counts are for classification only, and {data.target!r} holds numbers.")
    return pd.Series(np.bincount(data.y, minlength=len(data.classes)), index=list(data.classes))


def target_counts(data: Dataset) -> pd.Series:
    """The number of rows in each class or, for regression, in each of equal ranges, labelled by their middles."""
    if data.task == "classification":
        return class_counts(data)
    low = data.y.min()
    span = data.y.max() - low
    if (data.y == data.y.round()).all():  # each range must hold equally many whole numbers
        width = np.ceil((span + 1) / N_TARGET_BINS)
        edges = low - 0.5 + width * np.arange(np.ceil((span + 1) / width) + 1)
    else:
        edges = np.linspace(low, low + span, N_TARGET_BINS + 1)
        edges[-1] = data.y.max()
    return pd.Series(np.histogram(data.y, edges)[0], index=(edges[:-1] + edges[1:]) / 2)


def distribution(data: Dataset, name: str) -> pd.DataFrame:
    """Counts of rows. Down: a column's ranges or commonest values. Across: the classes, or the target's quarters."""
    bins, labels = _binned(data.frame[name])
    groups, titles = (data.y, list(data.classes)) if data.task == "classification" else _quarters(data)
    known = bins >= 0
    counts = np.bincount(bins[known] * len(titles) + groups[known], minlength=len(labels) * len(titles))
    return pd.DataFrame(counts.reshape(len(labels), len(titles)), labels, titles)


def overview(data: Dataset, names: list[str]) -> pd.DataFrame:
    """Role, share of gaps, a small histogram and the reason for the role, for these columns."""
    sample = data.frame[names].take(thinned(np.arange(len(data)), MAX_ROWS))
    rows = []
    for column in map(data.schema.column, names):
        bins, labels = _binned(sample[column.name])
        histogram = np.bincount(bins[bins >= 0], minlength=len(labels)).tolist()
        rows.append((column.role, column.missing / len(data), histogram, column.reason))
    return pd.DataFrame(rows, pd.Index(names, name="column"), ["role", "gaps", "distribution", "why"])


def _quarters(data: Dataset) -> tuple[Ints, list[str]]:
    """Each row's quarter of a numeric target, and their labels. Ties may leave fewer than four."""
    edges = np.unique(np.quantile(data.y, np.linspace(0, 1, N_TARGET_RANGES + 1)))
    labels = [f"{low} to {high}" for low, high in pairwise(_written(edges))]
    return np.searchsorted(edges[1:-1], data.y), labels


def _binned(values: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's bin, -1 for a gap, and the bins' labels."""
    counts = values.value_counts()
    counts = counts[counts > 0]
    if values.dtype.kind not in ORDERED_KINDS:
        return _by_value(values, counts.index)
    if len(counts) <= N_BINS:
        return _by_value(values, counts.index.sort_values())
    bins, edges = pd.cut(values, N_BINS, labels=False, retbins=True, duplicates="drop")
    middles = edges[:-1] + (edges[1:] - edges[:-1]) / 2
    labels = [f"{middle:%Y-%m-%d %H:%M}" for middle in middles] if values.dtype.kind == "M" else _written(middles)
    return bins.fillna(-1).to_numpy(dtype=int), labels


def _by_value(values: pd.Series, distinct: pd.Index) -> tuple[Ints, list[str]]:
    """A bin for each of the first distinct values, and one for all the others."""
    shown = distinct[:N_BINS].tolist()
    bins = pd.Index(shown, dtype=object).get_indexer(values.astype(object))
    labels = [f"{value:g}" if isinstance(value, float) else str(value) for value in shown]
    if len(distinct) > N_BINS:
        labels.append(f"{len(distinct) - N_BINS:,} others")
    return np.where((bins < 0) & values.notna(), N_BINS, bins), labels


def _written(numbers: np.ndarray) -> list[str]:
    """Distinct rising numbers, with just enough decimals to tell the closest two apart."""
    decimals = max(0, 1 - int(np.floor(np.log10(np.diff(numbers).min()))))
    return [f"{number:z,.{decimals}f}" for number in numbers]
