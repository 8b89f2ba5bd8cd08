"""The second level: arithmetic on stored predictions, and the meta learner that trains on them.

`predictions` is always a list with one (rows, classes) array for each learner.
"""

from collections.abc import Sequence
from functools import reduce
from time import perf_counter

import numpy as np

from stackviz.arrays import Floats, Ints, one_hot
from stackviz.engine.meta_learners import MetaLearner
from stackviz.engine.plan import OuterFold, Plan
from stackviz.engine.train import Fit, Table, taken
from stackviz.learners.stack import Features, Final

Fits = Sequence[Sequence[Fit]]  # for each learner, a fit for each row set of the plan


def as_features(probabilities: Floats, features: Features) -> Floats:
    if features == "labels":
        return one_hot(probabilities.argmax(axis=1), probabilities.shape[1])
    return probabilities


def averaged(answers: Sequence[Floats], features: Features) -> Floats:
    """Several models' answers as one. Labels become one-hot first, since class codes have no average."""
    if len(answers) == 1:
        return as_features(answers[0], features)
    return reduce(np.add, (as_features(answer, features) for answer in answers)) / len(answers)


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
    return predicted_by_part(meta, table, rows, predictions, np.unique(units, return_inverse=True)[1] % 3)


def predicted_by_part(
    meta: MetaLearner, table: Table, rows: Ints, predictions: Sequence[Floats], parts: Ints
) -> Floats:
    """Each part of the rows as predicted by a meta learner trained on the other parts."""
    answers = np.empty((len(rows), table.n_outputs))
    for part in np.unique(parts):
        held = np.flatnonzero(parts == part)
        known = np.flatnonzero(parts != part) if parts.any() else held
        own, new = ([one.take(at, axis=0) for one in predictions] for at in (known, held))
        answers[held] = fit_meta(meta, table, rows[known], own, rows[held], new).predictions
    return answers
