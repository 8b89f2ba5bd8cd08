"""Cutting rows into parts: stratified, in whole units, or in time order.

A *unit* is a set of rows that must stay together: a group, the copies of one row, or a single row.
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stackviz.arrays import Bools, Ints
from stackviz.data import Dataset
from stackviz.data.notes import count as counted
from stackviz.errors import DataError

RARE = 3  # a class with fewer rows than this stays out of the test set


def units_of(data: Dataset, copies: str) -> tuple[Ints, list[str]]:
    """Each row's unit, numbered from 0, and notes on the copies found."""
    sets, notes = _copy_sets(data, copies)
    if data.groups is None:
        return sets, notes
    groups = _renumbered(data.groups)
    _, joined = connected_components(
        coo_array((np.ones(len(sets)), (groups, sets + len(sets))), shape=(2 * len(sets),) * 2),
        directed=False,
    )
    joined = _renumbered(joined[groups])
    if np.bincount(joined).max() > 3 * np.bincount(groups).max():
        return groups, ["Equal rows occur across many groups, so splits follow the groups alone."]
    return joined, notes


def _copy_sets(data: Dataset, copies: str) -> tuple[Ints, list[str]]:
    alone = np.arange(len(data))
    sets = _renumbered(pd.util.hash_pandas_object(data.features, index=False).to_numpy())
    sizes = np.bincount(sets)
    kept = sizes > 1
    if copies == "auto":
        kept &= sizes <= max(10, len(data) / 100)
    if not kept.any():
        return alone, []
    repeats = f"The features of another row are repeated in {counted(int(sizes[kept].sum() - kept.sum()), 'row')}"
    if copies == "apart":
        return alone, [f"{repeats}. As asked they are split like any others, which can flatter the scores."]
    strata = data.task.strata(data.y)
    n_strata = strata.max() + 1
    labels = np.bincount(np.unique(sets * n_strata + strata) // n_strata)
    if copies == "auto" and (labels[kept] > 1).mean() > 0.2:
        return alone, [f"{repeats}, often with another label. Such repeats are natural, so they are split freely."]
    return _renumbered(np.where(kept[sets], sets, alone + len(sizes))), [
        f"{repeats}. Copies stay on one side of every split."
    ]


def _renumbered(codes: Ints) -> Ints:
    return np.asarray(pd.factorize(codes)[0])


def hold_out(units: Ints, y: Ints, share: float, rng: np.random.Generator) -> Bools:
    """Which rows make a stratified test set of about this share."""
    classes = y.max() + 1
    rare = np.bincount(np.unique(units * classes + y) % classes) < RARE
    free = np.flatnonzero(~np.isin(units, units[rare[y]]))
    test = np.zeros(len(y), dtype=bool)
    if share and len(np.unique(units[free])) > 1:
        steps = np.floor(np.arange(len(free) + 1) * share + 0.5).astype(int)
        test[free] = _deal(units[free], y[free], np.diff(steps), rng) == 1
    return test


def fold(units: Ints, y: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Each row's stratified fold, from 0."""
    if (found := len(np.unique(units))) < count:
        raise DataError(
            f"{count} folds need at least {count} groups or distinct rows outside the test set, and there are "
            f"{found}. Use fewer folds, a smaller test set or more data."
        )
    return _deal(units, y, np.arange(len(y)) % count, rng)


def _deal(units: Ints, y: Ints, pattern: Ints, rng: np.random.Generator) -> Ints:
    """Give each unit a part, so that each class is shared out as `pattern` shares rows sorted by class."""
    units, parts, classes = _renumbered(units), int(pattern.max()) + 1, int(y.max()) + 1
    owed = np.bincount(np.sort(y) * parts + pattern, minlength=classes * parts).reshape(classes, parts).astype(float)
    totals, sizes = np.maximum(owed.sum(axis=1), 1), np.bincount(units)
    counts = coo_array((np.ones(len(y)), (units, y)), shape=(len(sizes), classes)).tocsr()
    part = np.full(len(sizes), -1)

    # Bulky units go one by one, roughly largest first, each to the part that most lacks its classes.
    bulky = np.flatnonzero((sizes > max(1, len(y) / 1000)) | (len(sizes) <= 2 * parts))
    order = bulky[np.argsort(-sizes[bulky] * rng.uniform(0.6, 1.4, len(bulky)))]
    for place, (unit, held) in enumerate(zip(order, counts[order].toarray(), strict=True)):
        want = owed.T @ (held / totals) + 1e-3 * owed.sum(axis=0) / len(y)
        empty = np.bincount(part[order[:place]], minlength=parts) == 0
        if len(sizes) - place <= empty.sum():  # no part may end up empty
            want[~empty] = -np.inf
        part[unit] = want.argmax()
        owed[:, part[unit]] -= held

    # The rest are shuffled, and each class is cut in proportion to what every part is still owed.
    label = np.empty(len(sizes), dtype=int)
    label[units] = y
    rest = rng.permutation(np.flatnonzero(part < 0))
    for code in np.unique(label[rest]):
        members = rest[label[rest] == code]
        middles = np.cumsum(sizes[members]) - sizes[members] / 2
        cuts = np.cumsum(np.maximum(owed[code], 1e-9))
        part[members] = np.searchsorted(cuts / cuts[-1], middles / sizes[members].sum())
    return part[units]


def time_blocks(times: Ints, shares: list[float]) -> Ints:
    """Each row's block, from 0 for the earliest, with about these shares. A timestamp is never cut."""
    _, stamp, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(sizes) < len(shares):
        raise DataError(
            f"Splitting in time order needs at least {len(shares)} different times here, and there are "
            f"{len(sizes)}. Use fewer folds or a finer time column."
        )
    middles = np.cumsum(sizes) - sizes / 2
    starts = np.searchsorted(middles, np.cumsum(shares)[:-1] / sum(shares) * len(times))
    # Nudge the starts apart where one timestamp would swallow a whole block.
    steps = np.arange(1, len(shares))
    starts = np.maximum.accumulate(np.clip(starts - steps, 0, len(sizes) - len(shares))) + steps
    return np.searchsorted(starts, stamp, side="right")
