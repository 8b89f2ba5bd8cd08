"""A result's plan as a teacher tells it: blocks of rows, and the rounds that fill the out-of-fold table.

Rows are places in the table. All of it is looked up; nothing is trained.
"""

from typing import NamedTuple

import numpy as np

from stackviz.analysis.predictions import Predictions
from stackviz.arrays import Floats, Ints
from stackviz.engine.design import TEST, UNSCORED
from stackviz.engine.meta import inner_table
from stackviz.engine.plan import OuterFold, unpacked
from stackviz.learners.stack import Features

NEVER = -1  # the round of a row that is not in the out-of-fold table


class Block(NamedTuple):
    """Some rows, and what they are called on screen."""

    title: str
    rows: Ints


class Round(NamedTuple):
    """One fit of every learner: its place in the plan, and the rows that it adds to the out-of-fold table."""

    place: int
    predicted: Ints


def fold_title(fold_id: int) -> str:
    """What the rows of a fold id are called.

    >>> fold_title(0), fold_title(TEST)
    ('Fold 1', 'Test set')
    """
    return {TEST: "Test set", UNSCORED: "Not scored"}.get(fold_id, f"Fold {fold_id + 1}")


def blocks(result: Predictions) -> list[Block]:
    """All rows: those that are never scored, each fold, then the test set. No block is empty."""
    fold_ids = result.plan.fold_ids
    order = [UNSCORED, *range(len(result.plan.outer)), TEST]
    found = [Block(fold_title(fold_id), np.flatnonzero(fold_ids == fold_id)) for fold_id in order]
    return [block for block in found if len(block.rows)]


def rounds(result: Predictions, outer_fold: OuterFold) -> list[Round]:
    """The rounds behind one stack's meta learner, in the order of the folds."""
    found = [Round(place, rows) for place, rows in outer_fold.inner]
    return sorted(found, key=lambda one: result.plan.fold_ids[one.predicted[0]])


def training_rows(result: Predictions, place: int) -> Ints:
    """The rows that the fit at this place in the plan trained on. Imported predictions list none."""
    return unpacked(result.plan.fits[place].train)


def round_of_each_row(result: Predictions, outer_fold: OuterFold) -> Ints:
    """(n_rows,) the round that predicts each row, from 0, or `NEVER`."""
    numbers = np.full(len(result.data), NEVER)
    for number, one in enumerate(rounds(result, outer_fold)):
        numbers[one.predicted] = number
    return numbers


def table_rows(result: Predictions, rows: Ints, features: Features = "probabilities") -> Floats:
    """(n_learners, n_rows, n_outputs) of the final stack's out-of-fold table; NaN for a row that is not in it."""
    final = result.plan.final
    is_there = np.isin(rows, final.inner_rows)
    places = np.searchsorted(final.inner_rows, rows[is_there])
    found = np.full((len(result.learners), len(rows), result.data.task.n_outputs), np.nan)
    found[:, is_there] = [one[places] for one in inner_table(result.plan, result.base_fits, final, features)]
    return found


def disagreement(predictions: Floats) -> Floats:
    """(n_rows,) how far apart the learners are, from their (n_learners, n_rows, n_outputs) predictions."""
    return np.asarray(predictions.var(axis=0).sum(axis=1))


def final_weights(result: Predictions) -> Floats | None:
    """The final meta learner's weight on each learner, averaged over classes where each class has its own."""
    weights = result.meta_fits[-1].weights
    is_median = result.is_regression and result.stack.meta == "vote"
    if weights is None or is_median:
        return None
    return np.asarray(np.atleast_2d(weights).mean(axis=0))


def rows_to_follow(result: Predictions) -> Ints:
    """The scored rows, those on which the learners disagree most first. Test rows come before all others."""
    found = []
    for rows in ("test", "cv") if result.has_test else ("cv",):
        apart = disagreement(np.stack([result.outputs(name, rows) for name in result.learners]))
        found.append(result.scorer(rows).rows[np.argsort(-apart, kind="stable")])
    return np.concatenate(found)
