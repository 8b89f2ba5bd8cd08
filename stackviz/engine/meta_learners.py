"""Meta learners behind one protocol: whatever trains on the base learners' out-of-fold predictions.

`predictions` is always a list with one (n_rows, n_outputs) array for each base learner.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.engine.train import Model, Table, train
from stackviz.learners.combiners import Mean, combiners_for
from stackviz.learners.entry import Shape
from stackviz.learners.resolved import ResolvedLearner, resolve_learner, seeded
from stackviz.learners.stack import Features, Final, Stack
from stackviz.task import Task


class TrainedMeta(Protocol):
    """A meta learner after training."""

    def predict(self, predictions: Sequence[Floats], X: Any = None) -> Floats:
        """The stack's (n_rows, n_outputs) prediction. `X`, the same rows' own columns, is read with passthrough."""

    def weights(self, n_learners: int) -> Floats | None:
        """A weight for each learner, or (n_outputs, n_learners) of them; None where there is no such thing."""


class MetaLearner(Protocol):
    """A meta learner before training."""

    @property
    def name(self) -> str:
        """What a failure is reported under."""

    @property
    def is_combiner(self) -> bool:
        """Whether it only weighs the learners, which is quick and cannot learn rows by heart."""

    @property
    def passthrough(self) -> bool:
        """Whether it reads the table's own columns too."""

    def train(self, table: Table, rows: Ints, predictions: Sequence[Floats]) -> TrainedMeta:
        """Train on the out-of-fold `predictions` for these rows of the table."""

    def seconds(self, n_learners: int, shape: Shape) -> float:
        """A first guess at one fit. `shape` is that of the table's own prepared columns."""


@dataclass(frozen=True, eq=False)
class TrainedCombiner:
    """A combiner with its weights."""

    combiner: Mean

    def predict(self, predictions: Sequence[Floats], X: Any = None) -> Floats:
        """The learners' predictions, combined."""
        return self.combiner.predict(np.stack(predictions))

    def weights(self, n_learners: int) -> Floats:
        """The combiner's own weights."""
        return self.combiner.weights


@dataclass(frozen=True)
class CombinerMeta:
    """One of the combiners, by its key."""

    name: str
    is_combiner = True
    passthrough = False

    def train(self, table: Table, rows: Ints, predictions: Sequence[Floats]) -> TrainedCombiner:
        """Find the combiner's weights."""
        row_weights = table.row_weights(rows)
        if row_weights is None:
            row_weights = np.ones(len(rows))
        combiner = combiners_for(table.task)[self.name](table.task)
        return TrainedCombiner(combiner.fit(np.stack(predictions), table.y[rows], row_weights))

    def seconds(self, n_learners: int, shape: Shape) -> float:
        """In step with the out-of-fold table's cells."""
        return 1e-7 * n_learners * shape.classes * shape.rows


@dataclass(frozen=True, eq=False)
class TrainedLearnerMeta:
    """A learner that was trained on the out-of-fold columns."""

    model: Model
    task: Task

    def predict(self, predictions: Sequence[Floats], X: Any = None) -> Floats:
        """What the learner makes of the base learners' columns."""
        return self.model.predict(X, side_by_side(predictions, self.task))

    def weights(self, n_learners: int) -> Floats | None:
        """Importances summed by learner, or slopes; None for an estimator that has neither."""
        estimator = self.model.estimator
        width = _columns_per_learner(self.task.n_outputs)
        if hasattr(estimator, "feature_importances_"):
            importances = estimator.feature_importances_[: n_learners * width]
            return np.asarray(importances.reshape(n_learners, width).sum(axis=1))
        if not hasattr(estimator, "coef_"):
            return None
        slopes = np.atleast_2d(estimator.coef_)
        saw_every_class = len(getattr(estimator, "classes_", ())) == len(self.task.classes)
        if len(slopes) != width or not saw_every_class:
            return None
        # How far a learner's probability for a class moves that same class, on average.
        by_learner = slopes[:, : n_learners * width].reshape(width, n_learners, width)
        return np.asarray(np.einsum("clc->l", by_learner) / width)


@dataclass(frozen=True, eq=False)
class LearnerMeta:
    """Any learner, shown the base learners' predictions as columns."""

    learner: ResolvedLearner
    is_combiner = False

    @property
    def name(self) -> str:
        """The learner's name."""
        return self.learner.name

    @property
    def passthrough(self) -> bool:
        """Whether the learner is given any of the table's own columns."""
        return self.learner.columns != ()

    def train(self, table: Table, rows: Ints, predictions: Sequence[Floats]) -> TrainedLearnerMeta:
        """Train the learner, by the same primitive as a base learner."""
        model = train(self.learner, table, rows, side_by_side(predictions, table.task))
        return TrainedLearnerMeta(model, table.task)

    def seconds(self, n_learners: int, shape: Shape) -> float:
        """The learner's own cost model, on the columns that it is shown."""
        n_columns = n_learners * _columns_per_learner(shape.classes)
        if self.passthrough:
            n_columns += shape.columns
        return self.learner.seconds(shape._replace(columns=n_columns))


POOL = CombinerMeta("pool")


@dataclass(frozen=True, eq=False)
class ResolvedStack:
    """A stack made ready to train: its estimators built and its seeds set."""

    members: tuple[ResolvedLearner, ...]
    meta: MetaLearner
    features: Features
    final: Final


def resolve_stack(stack: Stack, seed: int, task: Task) -> ResolvedStack:
    """Build a stack's learners and meta learner for a task. `seed` serves those that have none of their own."""
    members = tuple(resolve_learner(learner, seed, task) for learner in seeded(stack, seed).learners)
    return ResolvedStack(members, resolve_meta(stack, seed, task), stack.features, stack.final)


def resolve_meta(stack: Stack, seed: int, task: Task) -> MetaLearner:
    """Build a stack's meta learner alone."""
    if isinstance(stack.meta, str):
        return CombinerMeta(stack.meta)
    learner = stack.meta if stack.passthrough else stack.meta.but(columns=())
    return LearnerMeta(resolve_learner(learner, seed, task))


def side_by_side(predictions: Sequence[Floats], task: Task) -> Floats:
    """The columns that a learner sees as the meta learner: (n_rows, n_learners * columns for each)."""
    return np.hstack([task.meta_columns(one) for one in predictions])


def _columns_per_learner(n_outputs: int) -> int:
    return 1 if n_outputs <= 2 else n_outputs
