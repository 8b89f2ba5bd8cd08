"""The second level: arithmetic on stored predictions, and the meta learner that trains on them.

`predictions` is always a list with one (rows, classes) array for each learner.
"""

from collections.abc import Sequence
from time import perf_counter

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.engine.meta_learners import MetaLearner, train_by_fold
from stackviz.engine.meta_learners import as_features as as_features
from stackviz.engine.meta_learners import averaged as averaged
from stackviz.engine.plan import OuterFold, Plan
from stackviz.engine.table import Table, taken
from stackviz.engine.train import Fit
from stackviz.learners.stack import Features, Final

Fits = Sequence[Sequence[Fit]]  # for each learner, a fit for each row set of the plan


def in_table_order(rows: Sequence[Ints], predictions: Sequence[Sequence[Floats]]) -> list[Floats]:
    """Join each learner's answers for several sets of rows."""
    order = np.argsort(np.concatenate(rows), kind="stable")
    return [np.concatenate(pieces).take(order, axis=0) for pieces in predictions]


def looked_up(plan: Plan, fits: Fits, place: int, rows: Ints) -> list[Floats]:
    """What each learner's fit at this place in the plan said of these rows."""
    at = plan.positions(place, rows)
    return [learner[place].predictions.take(at, axis=0) for learner in fits]


def inner_table(plan: Plan, fits: Fits, outer_fold: OuterFold, features: Features = "probabilities") -> list[Floats]:
    """The out-of-fold table that a level's meta learner trains on, a row for each of `outer_fold.inner_rows`."""
    pieces = [looked_up(plan, fits, place, rows) for place, rows in outer_fold.inner]
    predictions = in_table_order([rows for _, rows in outer_fold.inner], list(zip(*pieces, strict=True)))
    return [as_features(one, features) for one in predictions]


def scored_table(
    plan: Plan, fits: Fits, outer_fold: OuterFold, features: Features = "probabilities", final: Final = "refit"
) -> list[Floats]:
    """What a level's base models say of the rows that it is scored on."""
    places = [outer_fold.whole] if final == "refit" else [place for place, _ in outer_fold.inner]
    answers = [looked_up(plan, fits, place, outer_fold.scored) for place in places]
    return [averaged(learner, features) for learner in zip(*answers, strict=True)]


def fit_meta(
    meta: MetaLearner,
    table: Table,
    rows: Ints,
    predictions: Sequence[Floats],
    new_rows: Ints,
    new_predictions: Sequence[Floats],
) -> Fit:
    """Train a meta learner on `rows`, predict `new_rows`, and drop the model."""
    start = perf_counter()
    model = meta.train(table, rows, predictions)
    trained = perf_counter()
    probabilities = model.predict(new_predictions, taken(table.X, new_rows) if meta.passthrough else None)
    return Fit(probabilities, trained - start, perf_counter() - trained, model.weights(len(predictions)))


def cross_predicted(meta: MetaLearner, table: Table, rows: Ints, predictions: Sequence[Floats], units: Ints) -> Floats:
    """A meta learner's answers for its own training rows, each while held out.

    Good for choosing between options inside a fold, and never reported: the base models saw these labels.
    """
    folds = np.unique(units, return_inverse=True)[1] % 3
    return train_by_fold(meta, table, rows, predictions, folds)[1]
