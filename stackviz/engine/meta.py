"""The second level: arithmetic on stored predictions, and the meta learner that trains on them.

`said` is always a list with one (rows, classes) array for each learner.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from time import perf_counter
from typing import Any

import numpy as np

from stackviz.arrays import Floats, Ints, one_hot
from stackviz.engine.plan import Level, Plan
from stackviz.engine.train import Fit, Model, Table, taken, train
from stackviz.learners.combiners import COMBINERS, Mean
from stackviz.learners.recipe import Member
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


def in_table_order(rows: Sequence[Ints], said: Sequence[Sequence[Floats]]) -> list[Floats]:
    """Join each learner's answers for several sets of rows."""
    order = np.argsort(np.concatenate(rows), kind="stable")
    return [np.concatenate(pieces).take(order, axis=0) for pieces in said]


def looked_up(plan: Plan, fits: Fits, place: int, rows: Ints) -> list[Floats]:
    """What each learner's fit at this place in the plan said of these rows."""
    at = plan.positions(place, rows)
    return [learner[place].probabilities.take(at, axis=0) for learner in fits]


def inner_table(plan: Plan, fits: Fits, level: Level, features: Features = "probabilities") -> list[Floats]:
    """The out-of-fold table that a level's meta learner trains on, a row for each of `level.inner_rows`."""
    pieces = [looked_up(plan, fits, place, rows) for place, rows in level.inner]
    said = in_table_order([rows for _, rows in level.inner], list(zip(*pieces, strict=True)))
    return [as_features(one, features) for one in said]


def scored_table(
    plan: Plan, fits: Fits, level: Level, features: Features = "probabilities", final: Final = "refit"
) -> list[Floats]:
    """What a level's base models say of the rows that it is scored on."""
    places = [level.whole] if final == "refit" else [place for place, _ in level.inner]
    answers = [looked_up(plan, fits, place, level.scored) for place in places]
    return [averaged(learner, features) for learner in zip(*answers, strict=True)]


def side_by_side(said: Sequence[Floats], classes: int) -> Floats:
    """The columns that a catalogue meta learner sees. Of two classes one is enough: the other mirrors it."""
    return np.hstack([one[:, -1:] if classes == 2 else one for one in said])


@dataclass(eq=False)
class Meta:
    """A trained meta learner."""

    model: Mean | Model

    def predict(self, said: Sequence[Floats], X: Any = None) -> Floats:
        """`X`, the original columns of the same rows, is read only with passthrough."""
        if isinstance(self.model, Mean):
            return self.model.predict(np.stack(said))
        return self.model.predict(X, side_by_side(said, self.model.classes))

    def weights(self, learners: int) -> Floats | None:
        """A weight for each learner, or (classes, learners) of them; None where there is no such thing."""
        if isinstance(self.model, Mean):
            return self.model.weights
        estimator, classes, present = self.model.estimator, self.model.classes, self.model.present
        width = 1 if classes == 2 else classes
        if hasattr(estimator, "feature_importances_"):
            by_column = estimator.feature_importances_[: learners * width]
            return np.asarray(by_column.reshape(learners, width).sum(axis=1))
        slopes = getattr(estimator, "coef_", None)
        if slopes is None or len(slopes) != width or len(present) < classes:
            return None
        # How far a learner's word for a class moves that same class, on average.
        return np.asarray(np.einsum("clc->l", slopes[:, : learners * width].reshape(width, learners, width)) / width)


def train_meta(meta: str | Member, table: Table, rows: Ints, said: Sequence[Floats]) -> Meta:
    if isinstance(meta, Member):
        return Meta(train(meta, table, rows, side_by_side(said, table.classes)))
    weights = table.row_weights(rows)
    return Meta(
        COMBINERS[meta]().fit(np.stack(said), table.y[rows], np.ones(len(rows)) if weights is None else weights)
    )


def fit_meta(
    meta: str | Member,
    table: Table,
    rows: Ints,
    said: Sequence[Floats],
    new_rows: Ints,
    new_said: Sequence[Floats],
) -> Fit:
    """Train a meta learner on `rows`, predict `new_rows`, and drop the model."""
    start = perf_counter()
    model = train_meta(meta, table, rows, said)
    trained = perf_counter()
    passthrough = isinstance(meta, Member) and meta.columns != ()
    probabilities = model.predict(new_said, taken(table.X, new_rows) if passthrough else None)
    return Fit(probabilities, trained - start, perf_counter() - trained, model.weights(len(said)))


def cross_predicted(meta: str | Member, table: Table, rows: Ints, said: Sequence[Floats], units: Ints) -> Floats:
    """A meta learner's answers for its own training rows, each while held out.

    Good for choosing between options inside a fold, and never reported: the base models saw these labels.
    """
    return predicted_by_part(meta, table, rows, said, np.unique(units, return_inverse=True)[1] % 3)


def predicted_by_part(meta: str | Member, table: Table, rows: Ints, said: Sequence[Floats], parts: Ints) -> Floats:
    """Each part of the rows as predicted by a meta learner trained on the other parts."""
    answers = np.empty((len(rows), table.classes))
    for part in np.unique(parts):
        held = np.flatnonzero(parts == part)
        known = np.flatnonzero(parts != part) if parts.any() else held
        own, new = ([one.take(at, axis=0) for one in said] for at in (known, held))
        answers[held] = fit_meta(meta, table, rows[known], own, rows[held], new).probabilities
    return answers
