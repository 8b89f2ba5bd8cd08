"""A meta learner's input, looked up in the base learners' stored fits, and its fits on that input.

`predictions` is always a list with one (n_rows, n_outputs) array for each base learner.
"""

from collections.abc import Sequence
from time import perf_counter

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.engine.meta_learners import MetaLearner, train_by_fold
from stackviz.engine.plan import OuterFold, Plan
from stackviz.engine.table import Table, taken
from stackviz.engine.train import Fit
from stackviz.learners.stack import Features, Final
from stackviz.model.stack import as_features, averaged

N_TRIAL_FOLDS = 3  # of `cross_predicted`

Fits = Sequence[Sequence[Fit]]  # for each learner, a fit for each row set of the plan


def in_table_order(rows: Sequence[Ints], pieces: Sequence[Sequence[Floats]]) -> list[Floats]:
    """Each learner's predictions for several sets of rows, joined and sorted by row.

    Args:
        rows: The sets of rows.
        pieces: For each learner, its predictions for each of those sets.

    >>> in_table_order([np.array([2]), np.array([0])], [[np.array([[0.2]]), np.array([[0.7]])]])[0].tolist()
    [[0.7], [0.2]]
    """
    order = np.argsort(np.concatenate(rows), kind="stable")
    return [np.concatenate(own).take(order, axis=0) for own in pieces]


def stored_predictions(plan: Plan, fits: Fits, place: int, rows: Ints) -> list[Floats]:
    """What each learner's fit at this place in the plan predicted for these rows."""
    positions = plan.positions(place, rows)
    return [own[place].predictions.take(positions, axis=0) for own in fits]


def inner_table(plan: Plan, fits: Fits, outer_fold: OuterFold, features: Features = "probabilities") -> list[Floats]:
    """The out-of-fold predictions that a fold's meta learner trains on, a row for each of `outer_fold.inner_rows`."""
    by_split = [stored_predictions(plan, fits, place, rows) for place, rows in outer_fold.inner]
    by_learner = list(zip(*by_split, strict=True))
    predictions = in_table_order([rows for _, rows in outer_fold.inner], by_learner)
    return [as_features(own, features) for own in predictions]


def predicting_places(outer_fold: OuterFold, final: Final) -> list[int]:
    """The places in the plan of the fits that predict a fold's scored rows: its one refit, or its fold models."""
    if final == "refit":
        return [outer_fold.whole]
    return [place for place, _ in outer_fold.inner]


def scored_table(
    plan: Plan, fits: Fits, outer_fold: OuterFold, features: Features = "probabilities", final: Final = "refit"
) -> list[Floats]:
    """The predictions that a fold's meta learner combines to be scored, a row for each of `outer_fold.scored`."""
    places = predicting_places(outer_fold, final)
    by_model = [stored_predictions(plan, fits, place, outer_fold.scored) for place in places]
    return [averaged(own, features) for own in zip(*by_model, strict=True)]


def fit_meta(
    meta: MetaLearner,
    table: Table,
    rows: Ints,
    predictions: Sequence[Floats],
    new_rows: Ints,
    new_predictions: Sequence[Floats],
) -> Fit:
    """Train a meta learner on the `predictions` for `rows`, combine those for `new_rows`, and drop the model."""
    started = perf_counter()
    model = meta.train(table, rows, predictions)
    trained = perf_counter()
    X = taken(table.X, new_rows) if meta.passthrough else None
    combined = model.predict(new_predictions, X)
    return Fit(combined, trained - started, perf_counter() - trained, model.weights(len(predictions)))


def cross_predicted(meta: MetaLearner, table: Table, rows: Ints, predictions: Sequence[Floats], units: Ints) -> Floats:
    """A meta learner's (n_rows, n_outputs) predictions for its own training rows, each while its unit is held out.

    Good for choosing between options inside a fold, and never reported: the base models saw these rows' targets.
    """
    _, unit_numbers = np.unique(units, return_inverse=True)
    _, held_out = train_by_fold(meta, table, rows, predictions, unit_numbers % N_TRIAL_FOLDS)
    return held_out
