"""Cutting rows into parts: stratified, in whole units, or in time order.

Every array has one entry for each row. Rows of one *unit* stay together, and the *strata* (classes, or quantile
bins of a number) are shared out evenly.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from stackviz.arrays import Bools, Floats, Ints
from stackviz.errors import DataError

MIN_UNITS_TO_TEST = 3  # a stratum with fewer units stays out of the test set


def renumbered(values: Any) -> Ints:
    """Codes from 0, in order of first appearance."""
    return np.asarray(pd.factorize(values)[0])


def hold_out(units: Ints, strata: Ints, share: float, rng: np.random.Generator) -> Bools:
    """Which rows make a stratified test set of about this share."""
    n_strata = strata.max() + 1
    units_per_stratum = np.bincount(np.unique(units * n_strata + strata) % n_strata)
    is_rare = units_per_stratum[strata] < MIN_UNITS_TO_TEST
    free = np.flatnonzero(~np.isin(units, units[is_rare]))
    is_test = np.zeros(len(strata), dtype=bool)
    if share and len(np.unique(units[free])) > 1:
        tested_so_far = np.floor(np.arange(len(free) + 1) * share + 0.5).astype(int)
        is_test[free] = _deal(units[free], strata[free], np.diff(tested_so_far), rng) == 1
    return is_test


def stratified_folds(units: Ints, strata: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold, from 0."""
    n_units = len(np.unique(units))
    if n_units < n_folds:
        raise DataError(
            f"{n_folds} folds need at least {n_folds} groups or distinct rows outside the test set, and there are "
            f"{n_units}. Use fewer folds, a smaller test set or more data."
        )
    return _deal(units, strata, np.arange(len(strata)) % n_folds, rng)


def _deal(units: Ints, strata: Ints, pattern: Ints, rng: np.random.Generator) -> Ints:
    """Give each unit a part, so that each stratum is shared out as `pattern` shares rows sorted by stratum."""
    units = renumbered(units)
    n_parts = int(pattern.max()) + 1
    n_strata = int(strata.max()) + 1
    owed = np.zeros((n_strata, n_parts))
    np.add.at(owed, (np.sort(strata), pattern), 1)
    parts = _deal_bulky_units(units, strata, owed, rng)

    # The rest are shuffled, and each stratum is cut in proportion to what every part is still owed.
    sizes = np.bincount(units)
    unit_strata = np.empty(len(sizes), dtype=int)
    unit_strata[units] = strata
    rest = rng.permutation(np.flatnonzero(parts < 0))
    for stratum in np.unique(unit_strata[rest]):
        members = rest[unit_strata[rest] == stratum]
        middles = np.cumsum(sizes[members]) - sizes[members] / 2
        cuts = np.cumsum(np.maximum(owed[stratum], 1e-9))
        parts[members] = np.searchsorted(cuts / cuts[-1], middles / sizes[members].sum())
    return parts[units]


def _deal_bulky_units(units: Ints, strata: Ints, owed: Floats, rng: np.random.Generator) -> Ints:
    """The part of each bulky unit, and -1 for the others. What is dealt is taken off `owed`, (n_strata, n_parts).

    They go one by one, roughly largest first, each to the part that most lacks its strata.
    """
    n_rows = len(units)
    n_strata, n_parts = owed.shape
    totals = np.maximum(owed.sum(axis=1), 1)
    sizes = np.bincount(units)
    counts = coo_array((np.ones(n_rows), (units, strata)), shape=(len(sizes), n_strata)).tocsr()
    bulky = np.flatnonzero((sizes > max(1, n_rows / 1000)) | (len(sizes) <= 2 * n_parts))
    order = bulky[np.argsort(-sizes[bulky] * rng.uniform(0.6, 1.4, len(bulky)))]
    parts = np.full(len(sizes), -1)
    for n_dealt, (unit, held) in enumerate(zip(order, counts[order].toarray(), strict=True)):
        lack = owed.T @ (held / totals) + 1e-3 * owed.sum(axis=0) / n_rows
        is_empty = np.bincount(parts[order[:n_dealt]], minlength=n_parts) == 0
        if len(sizes) - n_dealt <= is_empty.sum():  # no part may end up empty
            lack[~is_empty] = -np.inf
        parts[unit] = lack.argmax()
        owed[:, parts[unit]] -= held
    return parts


def time_blocks(times: Ints, shares: Sequence[float]) -> Ints:
    """Each row's block, from 0 for the earliest, with about these shares. A timestamp is never cut.

    >>> time_blocks(np.array([5, 1, 1, 3, 4, 2]), [1, 1]).tolist()
    [1, 0, 0, 1, 1, 0]
    """
    _, stamps, sizes = np.unique(times, return_inverse=True, return_counts=True)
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
    return np.searchsorted(starts, stamps, side="right")


def one_block_per_group(groups: Ints, blocks: Ints, rng: np.random.Generator) -> Bools:
    """Which rows lie in the one block where their group is scored.

    A group that spans several blocks goes to the one that has the smallest share of its rows scored so far.
    """
    groups = renumbered(groups)
    counts = coo_array((np.ones(len(groups)), (groups, blocks))).toarray()  # (n_groups, n_blocks)
    block_sizes = np.maximum(counts.sum(axis=0), 1)
    n_blocks_spanned = np.count_nonzero(counts, axis=1)
    scored = counts[n_blocks_spanned == 1].sum(axis=0)
    chosen = counts.argmax(axis=1)
    for group in rng.permutation(np.flatnonzero(n_blocks_spanned > 1)):
        block = np.where(counts[group] > 0, scored / block_sizes, np.inf).argmin()
        chosen[group] = block
        scored[block] += counts[group, block]
    return np.asarray(chosen[groups] == blocks)
