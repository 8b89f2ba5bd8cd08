"""A cheap check of whether shuffling across a column would inflate a score.

A row's *mates* are the other rows of its group, or its neighbours in time. Two quick models predict each row without
its mates. If the mates' targets then take away a real share of the error, a shuffled split would reward a learner for
remembering them. It all runs on a sample, in NumPy.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stackviz.arrays import Bools, Floats, Ints, one_hot, thinned

MAX_ROWS = 1500
MAX_COLUMNS = 40
MAX_LEVELS = 12  # of one category, or of the target; the rarer ones share a column
N_PARTS = 5
N_NEIGHBOURS = 10
WINDOW = 10  # consecutive rows, in a sample of a long series
MAX_GROUP_ROWS = 20  # in a sample, unless the groups are few
MIN_GAIN = 0.01  # of the target's variance
MIN_RELATIVE_GAIN = 0.04  # of the error that is left without the mates
MIN_Z = 4.0
MIN_RECOGNISED = 0.5  # the share of rows whose nearest neighbour is in their own group
ONE_TARGET = 0.9  # the likeness from which a group has one target
TRAIT = 0.5  # the likeness from which a feature is a trait of the group
MIN_TRAITS = 3  # more than the two coordinates of a place
N_GLIMPSED_PAIRS = 200


@dataclass(frozen=True)
class Sample:
    """Rows to check on.

    Args:
        X: Standardised features without the column in question, (n_rows, n_columns).
        Y: The centred target, (n_rows, n_outputs).
    """

    X: Floats
    Y: Floats


class Likeness(NamedTuple):
    """How much more alike rows of one value are than rows of adjacent values: 0 not at all, 1 identical.

    A measurement is near 0, since adjacent values mean nearly the same.
    """

    features: float = 0.0
    target: float = 0.0
    nearest: float = 0.0
    """The share of rows whose nearest neighbour has their value."""
    traits: frozenset[str] = frozenset()
    """The features that vary much less within a value than between values."""

    @property
    def is_promising(self) -> bool:
        """Whether the full check is worth its time."""
        is_recognisable = self.features >= 0.4 or self.nearest >= MIN_RECOGNISED or len(self.traits) >= MIN_TRAITS
        return is_recognisable or self.target >= ONE_TARGET

    @property
    def strength(self) -> float:
        """What candidates are ranked by."""
        return self.features + self.target + self.nearest


class Glimpse:
    """Shuffled rows, on which each column's `Likeness` takes a fraction of a millisecond."""

    def __init__(self, features: pd.DataFrame, Y: Floats) -> None:
        self.X, self.sources = embed(features)
        self.Y = Y
        self.nearest = _distances(self.X, N_GLIMPSED_PAIRS).argmin(axis=1)

    def recognised(self, groups: Ints, without: list[str]) -> float:
        """The share of rows whose nearest neighbour, by all columns but those named, is in their group."""
        nearest = _distances(self.X[:, ~np.isin(self.sources, without)], N_GLIMPSED_PAIRS).argmin(axis=1)
        return float((groups[nearest] == groups[: len(nearest)]).mean())

    def likeness(self, codes: Ints, name: str) -> Likeness:
        """Of the column of this name, whose `codes` follow the order of its values, with -1 for a gap."""
        order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
        sizes = np.bincount(codes[order])
        starts = np.cumsum(sizes) - sizes
        places = thinned(np.flatnonzero(np.diff(codes[order]) == 0), N_GLIMPSED_PAIRS)
        rows = order[places]
        mates = order[places + 1]
        adjacent = np.where(codes[rows] + 1 < len(sizes), codes[rows] + 1, codes[rows] - 1)
        strangers = order[starts[adjacent] + places % sizes[adjacent]]

        def distances(matrix: Floats) -> Floats:
            """To the mates, the strangers and anyone: (3, n_columns)."""
            others = (mates, strangers, np.arange(-len(rows), 0))
            return np.array([np.square(matrix[rows] - matrix[other]).sum(axis=0) for other in others])

        # A category is judged whole, since one of its rare levels is easily constant by chance.
        names, firsts = np.unique(self.sources, return_index=True)
        names = names[np.argsort(firsts)]
        by_column = np.add.reduceat(distances(self.X), np.sort(firsts), axis=1)[:, names != name]
        is_trait = _closeness(by_column) >= TRAIT
        return Likeness(
            features=float(_closeness(by_column.sum(axis=1))),
            target=float(_closeness(distances(self.Y).sum(axis=1))),
            nearest=float((codes[self.nearest] == codes[: len(self.nearest)]).mean()),
            traits=frozenset(names[names != name][is_trait]),
        )


def _closeness(distances: Floats) -> Floats:
    """It is 0 where adjacent values are alike already, as the column then measures something."""
    to_mates, to_strangers, to_anyone = distances
    return np.where(to_strangers > to_anyone / 2, 1 - to_mates / np.maximum(to_strangers, 1e-12), 0.0)


def embed(features: pd.DataFrame) -> tuple[Floats, NDArray[np.object_]]:
    """Numbers and categories as a matrix in which distances make sense, and the column that each part comes from."""
    parts: list[Floats] = [np.zeros((len(features), 0))]
    sources = []
    for name, column in features.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            parts.append(_centred_one_hot(column.cat.codes.to_numpy()))
        else:
            parts.append(_standardised(column.to_numpy(dtype=float))[:, None])
        sources += [name] * parts[-1].shape[1]
    return np.hstack(parts).astype(np.float32), np.array(sources, dtype=object)


def target_matrix(y: Floats | Ints, is_number: bool) -> Floats:
    """Centred class indicators, or a number's ranks, which no outlier can dominate."""
    if is_number:
        return _standardised(pd.Series(y).rank().to_numpy())[:, None]
    return _centred_one_hot(np.asarray(y, dtype=int))


def group_gain(sample: Sample, groups: Ints, measure: Floats | None) -> tuple[float, float]:
    """What a row's own group adds, and the share of rows whose nearest neighbour is in their group.

    Args:
        groups: Codes from 0.
        measure: The column's own values if they are numbers, since a trend along them is no leak.
    """
    distances = _distances(sample.X)
    same = groups[:, None] == groups
    recognised = float((groups[distances.argmin(axis=1)] == groups).mean())
    np.fill_diagonal(same, False)
    has_mates = same.any(axis=1)
    nearest_mate = np.where(same, distances, np.inf).argmin(axis=1)
    mates = [_mean_over(same, sample.Y), sample.Y[nearest_mate] * has_mates[:, None]]
    honest = _honest_predictions(sample, distances, parts=groups % N_PARTS)
    if measure is not None:
        honest.append(_fitted(_standardised(measure)[:, None], sample.Y))
    return _gain(sample.Y, honest, mates), recognised


def time_gain(sample: Sample, explained: Floats, groups: Ints | None) -> float:
    """What a row's neighbours in time add. The sample is in time order.

    Args:
        explained: Columns through which the date may simply predict the target, (n_rows, n_columns).
        groups: If rows are split by group already, neighbours in one group do not count.
    """
    steps = np.arange(len(sample.Y), dtype=np.int16)
    apart = np.abs(steps[:, None] - steps)
    allowed = apart > 0 if groups is None else groups[:, None] != groups
    mates = [_mean_over(allowed & (apart <= reach), sample.Y) for reach in (1, 5)]
    parts = np.arange(len(steps)) * N_PARTS // len(steps)
    honest = _honest_predictions(sample, _distances(sample.X), parts)
    honest.append(_fitted(explained, sample.Y - _fitted_from(honest, sample.Y)))
    honest.append(_fitted(explained, sample.Y))
    return _gain(sample.Y, honest, mates)


def trend_columns(Y: Floats, times: Floats) -> Floats:
    """What an age can do to a target: a smooth curve, and the two steps that fit best. Rows are in time order."""
    scaled = _standardised(times)
    steps = np.zeros((len(Y), 0))
    before = np.arange(1, len(Y))
    for _ in range(2):
        sums = np.cumsum(Y - _fitted(steps, Y), axis=0)[:-1]
        cut = np.argmax(np.square(sums).sum(axis=1) / (before * (len(Y) - before)))
        steps = np.column_stack([steps, np.arange(len(Y)) > cut])
    return np.column_stack([scaled, scaled**2, scaled**3, steps])


def whole_groups(groups: Ints, rng: np.random.Generator) -> Ints:
    """A sample of rows that takes many groups, and many rows of each."""
    sizes = np.bincount(groups)
    n_groups = len(sizes)
    max_rows = max(MAX_GROUP_ROWS, MAX_ROWS // n_groups)
    rows = np.arange(len(groups))
    if len(rows) > 10 * MAX_ROWS:  # about three times the groups, and the rows of each, will do to choose from
        is_drawn = rng.random(n_groups) * np.minimum(sizes, max_rows).sum() < 3 * MAX_ROWS
        rows = rows[is_drawn[groups]]
        rows = rows[rng.random(len(rows)) * sizes[groups[rows]] < 3 * max_rows]
    rows = rng.permutation(rows)
    place_in_group = pd.Series(groups[rows]).groupby(groups[rows]).cumcount().to_numpy()
    rows = rows[place_in_group < max_rows]
    turn = rng.permutation(n_groups)[groups[rows]]
    return np.asarray(rows[np.argsort(turn, kind="stable")[:MAX_ROWS]])


def windows(times: Floats, rng: np.random.Generator) -> Ints:
    """A sample of rows in time order, in runs of consecutive ones. Ties are shuffled, as files are often sorted."""
    rows = rng.permutation(np.flatnonzero(~np.isnan(times)))
    rows = rows[np.argsort(times[rows], kind="stable")]
    runs = np.arange(len(rows)) // WINDOW
    return np.asarray(rows[np.isin(runs, thinned(np.unique(runs), MAX_ROWS // WINDOW))])


def _honest_predictions(sample: Sample, distances: Floats, parts: Ints) -> list[Floats]:
    """Ridge regression and nearest neighbours, each predicting a part from the other parts."""
    ridge = np.zeros_like(sample.Y)
    neighbours = np.zeros_like(sample.Y)
    for part in np.unique(parts):
        held = parts == part
        X = sample.X[~held].astype(float)
        Y = sample.Y[~held]
        if len(Y) <= N_NEIGHBOURS or not X.shape[1]:
            continue
        # With a mean of its own, a model would betray the held part's: the higher one is, the lower the other.
        Y = Y - Y.mean(axis=0)
        weights = np.linalg.solve(X.T @ X + 10 * np.eye(X.shape[1]), X.T @ Y)
        ridge[held] = sample.X[held] @ weights
        nearest = np.argpartition(distances[held].compress(~held, axis=1), N_NEIGHBOURS, axis=1)[:, :N_NEIGHBOURS]
        neighbours[held] = Y[nearest].mean(axis=1)
    return [ridge, neighbours]


def _gain(Y: Floats, honest: list[Floats], mates: list[Floats]) -> float:
    """The share of the target's variance that only the mates explain, or 0 if it is small or could be chance."""
    residuals = Y - _fitted_from(honest, Y)
    news: list[Floats] = [mate - _fitted_from(honest, mate) for mate in mates]
    added = _fitted_from(news, residuals)
    agreement = (added * residuals).sum(axis=1)
    gain = agreement.sum()
    variance = np.square(Y).sum()
    is_large = gain > max(MIN_GAIN * variance, MIN_RELATIVE_GAIN * np.square(residuals).sum())
    is_sure = gain > MIN_Z * np.sqrt(np.square(agreement).sum())
    is_alike = (sum(news) * residuals).sum() > 0  # mates that differ by design, as in matched pairs, leak nothing
    return float(gain / variance) if is_large and is_sure and is_alike else 0.0


def _fitted_from(predictions: list[Floats], Y: Floats) -> Floats:
    """The best weighted sum of these predictions of `Y`."""
    columns = np.column_stack([one.ravel() for one in predictions])
    return np.asarray(columns @ np.linalg.lstsq(columns, Y.ravel())[0]).reshape(Y.shape)


def _fitted(columns: Floats, Y: Floats) -> Floats:
    """The least-squares fit of `Y`, with an intercept."""
    design = np.column_stack([np.ones(len(Y)), columns])
    return np.asarray(design @ np.linalg.lstsq(design, Y)[0])


def _distances(X: Floats, n_first: int | None = None) -> Floats:
    """From the first rows to all: squared distances, less a constant for each row. No row is near itself."""
    distances = -2 * X[:n_first] @ X.T
    distances += np.square(X).sum(axis=1)
    np.fill_diagonal(distances, np.inf)
    return np.asarray(distances)


def _mean_over(mates: Bools, Y: Floats) -> Floats:
    sums = mates.astype(np.float32) @ Y.astype(np.float32)
    return np.asarray(sums / np.maximum(mates.sum(axis=1, keepdims=True), 1))


def _standardised(values: Floats) -> Floats:
    """Gaps become the mean, and outliers are clipped."""
    is_known = np.isfinite(values)
    if not is_known.any():
        return np.zeros(len(values))
    scaled = values[is_known] / (np.abs(values[is_known]).max() or 1)  # or the squares of huge numbers overflow
    standardised = np.zeros(len(values))
    standardised[is_known] = (scaled - scaled.mean()) / (scaled.std() or 1)
    return standardised.clip(-4, 4)


def _centred_one_hot(codes: Ints) -> Floats:
    _, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    columns = one_hot(np.minimum(ranks[codes], MAX_LEVELS - 1), min(len(counts), MAX_LEVELS))
    return np.asarray(columns - columns.mean(axis=0))
