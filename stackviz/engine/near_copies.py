"""Rows that are copies but for a little noise, as jittered oversampling leaves them.

Among independent rows that fill m dimensions, the second neighbour is over r times as far as the first with a chance
of r ** -m, and later neighbours jump more rarely still. Near copies show as far more such jumps than that.
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stackviz.arrays import Floats, Ints, thinned

JUMP = 5  # times as far as the neighbour before
MAX_COPIES = 64  # of one row
MAX_COPIES_SHARE = 0.1  # of all rows: more are a cluster
MIN_ROWS = 100
MIN_COLUMNS = 3  # more than the two coordinates of a place
MAX_COLUMNS = 8
MIN_SHARE = 0.05  # of rows with near copies, beyond what chance could give
N_GLIMPSED = 300


def near_copy_sets(features: pd.DataFrame, rows: Ints) -> Ints:
    """A number from 0 for each of these rows, which near copies share."""
    n_rows = len(rows)
    alone = np.arange(n_rows)
    if n_rows < MIN_ROWS or (points := _measurements(features, rows)) is None:
        return alone

    from scipy.spatial import KDTree

    tree = KDTree(points, balanced_tree=False)
    n_neighbours = min(MAX_COPIES, int(MAX_COPIES_SHARE * n_rows)) + 1
    distances = tree.query(points[thinned(alone, N_GLIMPSED)], n_neighbours + 1)[0]
    n_copies = _count_copies(distances)
    if (n_copies > 0).mean() < MIN_SHARE + 3 * _chance_of_a_jump(distances):
        return alone

    distances, neighbours = tree.query(points, n_copies.max() + 2)
    rows, ranks = np.nonzero(np.arange(distances.shape[1]) <= _count_copies(distances)[:, None])
    links = coo_array((np.ones(len(rows)), (rows, neighbours[rows, ranks])), shape=(n_rows, n_rows))
    return np.asarray(connected_components(links, directed=False)[1], dtype=np.int64)


def _measurements(features: pd.DataFrame, rows: Ints) -> Floats | None:
    """The first columns whose values hardly repeat, on one scale, or None if there are too few."""
    glimpsed = thinned(rows, N_GLIMPSED)
    columns = []
    for _, column in features.select_dtypes("float").items():
        values = column.to_numpy()
        sample = values[glimpsed]
        if np.isnan(sample).mean() > 0.2 or len(np.unique(sample)) < len(sample) / 2:
            continue
        low, middle, high = np.nanpercentile(sample, [10, 50, 90])
        if (sample % 1 > 0).any():  # whole numbers that never repeat are more often row numbers
            columns.append(np.nan_to_num(values[rows] - middle) / (high - low))
        if len(columns) == MAX_COLUMNS:
            break
    return np.column_stack(columns) if len(columns) >= MIN_COLUMNS else None


def _count_copies(distances: Floats) -> Ints:
    """How many neighbours lie before each row's last jump. The distances are in order, from the row's own 0."""
    jumps = distances[:, 2:] > JUMP * distances[:, 1:-1]
    return np.asarray((jumps * np.arange(1, jumps.shape[1] + 1)).max(axis=1))


def _chance_of_a_jump(distances: Floats) -> float:
    """The dimensions are measured on far neighbours: twice as many rows lie within 2 ** (1 / m) times the distance."""
    farther = distances[:, -1]
    nearer = distances[:, distances.shape[1] // 2]
    growth = np.median(farther / np.maximum(nearer, 1e-12))
    return float(JUMP ** -(1 / np.log2(max(growth, 1.01))))
