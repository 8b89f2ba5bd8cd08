"""Which rows must stay together. A *unit* is a group, the copies of one row, or a single row."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stackviz.arrays import Ints, digest
from stackviz.data import Dataset
from stackviz.data.notes import count
from stackviz.engine.design import Copies
from stackviz.engine.near_copies import near_copy_sets
from stackviz.engine.splits import renumbered

MAX_EXCESS = 2  # times as many equal pairs as chance gives, beyond which they are copies
COMMON_SHARE = 0.05  # of all rows, from which one row can unbalance the folds
COMMON_LEAD = 3  # times as frequent as any other row
MAX_GROWTH = 3  # of the largest group, when groups that share copies are joined


def find_units(data: Dataset, copies: Copies) -> tuple[Ints, list[str]]:
    """Each row's unit, numbered from 0, and notes on the equal rows found."""
    sets, notes = _copy_sets(data.features, copies)
    if data.groups is None:
        if copies == "apart" or data.times is not None:
            return sets, notes
        return _with_near_copies(data.features, sets, notes)
    groups = renumbered(data.groups)
    n_rows = len(sets)
    links = coo_array((np.ones(n_rows), (groups, sets + n_rows)), shape=(2 * n_rows, 2 * n_rows))
    _, components = connected_components(links, directed=False)
    joined = renumbered(components[groups])
    if np.bincount(joined).max() > MAX_GROWTH * np.bincount(groups).max():
        return groups, ["Equal rows occur across many groups, so splits follow the groups alone."]
    return joined, notes


def _with_near_copies(features: pd.DataFrame, sets: Ints, notes: list[str]) -> tuple[Ints, list[str]]:
    """The sets of exact copies, joined where they differ only by a little noise."""
    near = near_copy_sets(features, np.unique(sets, return_index=True)[1])
    if not (n_joined := len(near) - int(near.max()) - 1):
        return sets, notes
    note = f"The measurements of another row are all but repeated in {count(n_joined, 'row')}."
    return renumbered(near[sets]), [*notes, f"{note} Such near copies stay on one side of every split."]


def _copy_sets(features: pd.DataFrame, copies: Copies) -> tuple[Ints, list[str]]:
    """A number for each row, which copies share."""
    alone = np.arange(len(features))
    sets = renumbered(pd.util.hash_pandas_object(features, index=False).to_numpy())
    sizes = np.bincount(sets)
    if sizes.max() == 1:
        return alone, []
    if copies == "together":
        return sets, [f"{_repeats(sizes)}. Copies stay on one side of every split."]
    if copies == "apart":
        return alone, [f"{_repeats(sizes)}. As asked they are split like any others, so the scores may be optimistic."]

    by_chance = f"{_repeats(sizes)}. The columns have so few values that this is chance, so they are split freely."
    notes = []
    counted = sizes.copy()
    if _has_one_common_row(sizes):
        counted[sizes.argmax()] = 1
        notes.append(f"One row occurs {sizes.max():,} times. It is shared out over the folds, to keep them even.")
    if counted.max() == 1:
        return alone, notes
    distinct = features.iloc[np.unique(sets, return_index=True)[1]]
    if _repeat_by_chance(distinct, counted):
        return alone, [by_chance]
    kept_together = np.where(counted[sets] > 1, sets, alone + len(sizes))
    return renumbered(kept_together), [f"{_repeats(counted)}. Copies stay on one side of every split.", *notes]


def _repeats(sizes: Ints) -> str:
    return f"The features of another row are repeated in {count(int(sizes.sum()) - len(sizes), 'row')}"


def _has_one_common_row(sizes: Ints) -> bool:
    """Whether one row, such as a form left blank, is far more frequent than all others."""
    *others, largest = np.sort(sizes)[-2:]
    return bool(largest > max(10, COMMON_SHARE * sizes.sum(), COMMON_LEAD * max(others, default=0)))


def _repeat_by_chance(distinct: pd.DataFrame, sizes: Ints) -> bool:
    """Whether the columns are coarse enough to explain the repeats.

    The chance that two rows are equal is a product over the columns. Each factor is measured on pairs of
    *different* rows, which copying cannot make more alike.

    Args:
        distinct: Each different row, once.
        sizes: How often each of them occurs.
    """
    n_rows = float(sizes.sum())
    same_row = float(np.square(sizes, dtype=float).sum())

    def pairs_sharing(codes: Ints) -> float:
        return float(np.square(np.bincount(codes, sizes)).sum()) - same_row

    all_pairs = n_rows**2 - same_row
    observed = (same_row - n_rows) / (n_rows * (n_rows - 1))
    enough = min(1 / n_rows, observed / MAX_EXCESS)  # at 1 / n_rows, a typical row has an equal by chance
    chance = 1.0
    prefix: Ints = np.zeros(len(sizes), dtype=np.int64)  # equal for rows that agree in every column so far
    agreeing = all_pairs
    seen = set()
    for _, column in distinct.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if len(values) < len(codes) and digest(codes.tobytes()) in seen:
            continue  # the same column under another name, such as a code and its meaning
        seen.add(digest(codes.tobytes()))
        prefix = renumbered(prefix * len(values) + codes)
        still_agreeing = pairs_sharing(prefix)
        alone = pairs_sharing(codes) / max(all_pairs, 1)
        given_the_others = still_agreeing / max(agreeing, 1)  # higher where columns depend on one another
        chance *= max(alone, given_the_others, _resolution(column))
        if chance < enough:
            return False
        agreeing = still_agreeing
    return True


def _resolution(column: pd.Series) -> float:
    """One over the number of values that the column could hold, for when no two different rows share one."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return 1 / max(column.nunique(), 1)
    if column.dtype.kind != "f" or len(values := np.unique(column.dropna())) < 2:
        return 0.0
    return float(1 / (1 + np.ptp(values) / np.diff(values).min()))
