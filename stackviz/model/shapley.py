"""Shapley values of one row against background rows, within a fixed amount of work.

A *mixed row* takes some columns from the row, and the others from one background row. A column's Shapley value is
what the prediction gains when that column is taken, on average over the background rows and all orders of taking.
Every method here walks from a background row to the row, so the gains always add up to the whole difference.
"""

from collections.abc import Callable
from math import ceil

import numpy as np
from scipy.special import comb

from stackviz.arrays import Bools, Floats, Ints

MAX_BACKGROUND = 64  # rows
MAX_EXACT = 4096  # mixed rows
MIN_MIXED = 2048  # when orders are sampled
MAX_MIXED = 8192
MAX_CELLS = 6_000_000  # of the mixed rows that are predicted at once
N_ROUNDS = 3  # of splitting blocks of columns

# From (n_mixed, n_columns) flags, set where a column is taken, and each one's background row, to (n_mixed, n_models).
Predict = Callable[[Bools, Ints], Floats]


def background_size(n_columns: int) -> int:
    """How many background rows can each be walked from twice."""
    return int(np.clip(_budget(n_columns) // (2 * (n_columns + 1)), 1, MAX_BACKGROUND))


def shapley_values(predict: Predict, n_columns: int, n_background: int) -> tuple[Floats, Floats]:
    """The (n_columns, n_models) values, and each model's mean prediction for the background rows."""
    if n_background * 2**n_columns <= MAX_EXACT:
        return _exact(predict, n_columns, n_background)
    if 2 * (n_columns + 1) <= _budget(n_columns):
        return _sampled(predict, n_columns, n_background)
    return _in_blocks(predict, n_columns)


def _budget(n_columns: int) -> int:
    return min(MAX_MIXED, MAX_CELLS // n_columns)


def _exact(predict: Predict, n_columns: int, n_background: int) -> tuple[Floats, Floats]:
    """From every subset of the columns. A subset's number has a bit for each column."""
    numbers = np.arange(2**n_columns)
    subsets = (numbers[:, None] >> np.arange(n_columns)) % 2 == 1
    predictions = predict(np.repeat(subsets, n_background, axis=0), np.tile(np.arange(n_background), len(subsets)))
    worth = predictions.reshape(len(subsets), n_background, -1).mean(axis=1)
    values = []
    for column in range(n_columns):
        without = numbers[~subsets[:, column]]
        weights = 1 / (n_columns * comb(n_columns - 1, subsets[without].sum(axis=1)))
        values.append(weights @ (worth[without + 2**column] - worth[without]))
    return np.array(values), worth[0]


def _sampled(predict: Predict, n_columns: int, n_background: int) -> tuple[Floats, Floats]:
    """From random orders, each also walked in reverse. That is exact where columns interact only in pairs."""
    n_orders = n_background * ceil(min(MIN_MIXED, _budget(n_columns) / 2) / (2 * n_background * (n_columns + 1)))
    turns = _turns(n_orders, n_columns)
    against = np.arange(len(turns)) % n_background
    steps = np.arange(n_columns + 1)
    taken = turns[:, None, :] < steps[:, None]
    walks = predict(taken.reshape(-1, n_columns), np.repeat(against, len(steps))).reshape(len(turns), len(steps), -1)
    gains = np.take_along_axis(np.diff(walks, axis=1), turns[:, :, None], axis=1)
    return gains.mean(axis=0), walks[:, 0].mean(axis=0)


def _in_blocks(predict: Predict, n_columns: int) -> tuple[Floats, Floats]:
    """For thousands of columns: one order and its reverse, taking a block of columns at each step.

    The blocks that move the first model most are split, round by round. The columns of any other share its gain.
    """
    turn = _turns(1, n_columns)[0]
    n_cuts = _budget(n_columns) // 3  # in each round, with two mixed rows for each
    n_pieces = ceil((n_columns / n_cuts) ** (1 / N_ROUNDS))

    def gained_by(cuts: Ints) -> tuple[Floats, Floats]:
        """What taking the first columns of the order adds, forward, and what leaving them out takes, in reverse."""
        taken = turn < cuts[:, None]
        forward, reverse = np.split(predict(np.vstack([taken, ~taken]), np.zeros(2 * len(cuts), dtype=int)), 2)
        return (forward - reverse) / 2, forward[0]

    cuts = _evenly(0, n_columns, n_cuts)
    totals, base = gained_by(cuts)
    for _ in range(N_ROUNDS):
        largest = np.argsort(-np.abs(np.diff(totals[:, 0])), kind="stable")
        blocks = largest[np.diff(cuts)[largest] > 1][: n_cuts // (n_pieces - 1)]
        if not len(blocks):
            break
        new_cuts = np.concatenate([_evenly(cuts[block], cuts[block + 1], n_pieces)[1:-1] for block in blocks])
        cuts, order = np.unique(np.concatenate([cuts, new_cuts]), return_index=True)
        totals = np.vstack([totals, gained_by(new_cuts)[0]])[order]
    sizes = np.diff(cuts)
    return np.repeat(np.diff(totals, axis=0) / sizes[:, None], sizes, axis=0)[turn], base


def _turns(n_orders: int, n_columns: int) -> Ints:
    """(2 * n_orders, n_columns): each column's turn in some orders, then in their reverses. All rows get the same."""
    turns = np.random.default_rng(0).random((n_orders, n_columns)).argsort(axis=1)
    return np.vstack([turns, n_columns - 1 - turns])


def _evenly(start: int, end: int, n_pieces: int) -> Ints:
    return np.unique(np.linspace(start, end, n_pieces + 1).round().astype(int))
