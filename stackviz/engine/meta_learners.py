"""Meta learners behind one protocol: whatever trains on the base learners' out-of-fold predictions.

`predictions` is always a list with one (n_rows, n_outputs) array for each base learner.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.engine.table import Table, taken
from stackviz.engine.train import train
from stackviz.engine.trained import Model
from stackviz.learners.combiners import Combiner, combiners_for
from stackviz.learners.entry import Shape
from stackviz.learners.resolved import ResolvedLearner, resolve_learner, seeded
from stackviz.learners.stack import Features, Final, Learner, Stack
from stackviz.model.stack import as_features, averaged, n_meta_columns, side_by_side
from stackviz.task import Task

N_SECOND_LAYER_FOLDS = 5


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

    combiner: Combiner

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
        return 1e-7 * n_learners * shape.n_outputs * shape.n_rows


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
        width = n_meta_columns(self.task.n_outputs)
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
        n_columns = n_learners * n_meta_columns(shape.n_outputs)
        if self.passthrough:
            n_columns += shape.n_columns
        return self.learner.seconds(shape._replace(n_columns=n_columns))


@dataclass(frozen=True, eq=False)
class TrainedStackMeta:
    """A second layer after training."""

    layer: dict[str, list[TrainedLearnerMeta]]  # for each of its learners: one refitted model, or its fold models
    meta: TrainedMeta
    features: Features

    def predict(self, predictions: Sequence[Floats], X: Any = None) -> Floats:
        """What the layer's own meta learner makes of the layer's predictions."""
        outputs = [[model.predict(predictions, X) for model in models] for models in self.layer.values()]
        return self.meta.predict([averaged(own, self.features) for own in outputs], X)

    def weights(self, n_learners: int) -> None:
        """A base learner reaches the top by several ways, so it has no one weight."""


@dataclass(frozen=True, eq=False)
class StackMeta:
    """A second layer: a whole stack, whose learners are shown the base learners' predictions as columns."""

    layer: tuple[LearnerMeta, ...]
    meta: MetaLearner
    features: Features
    final: Final
    name = "second layer"
    is_combiner = False

    @property
    def passthrough(self) -> bool:
        """Whether any part of it reads the table's own columns."""
        return any(part.passthrough for part in (*self.layer, self.meta))

    def train(self, table: Table, rows: Ints, predictions: Sequence[Floats]) -> TrainedStackMeta:
        """Stack once more, on folds of the out-of-fold table. No base learner is trained again."""
        folds = _second_layer_folds(table, rows)
        layer = {}
        out_of_fold = []
        for learner in self.layer:
            models, held_out = train_by_fold(learner, table, rows, predictions, folds)
            layer[learner.name] = models if self.final == "average" else [learner.train(table, rows, predictions)]
            out_of_fold.append(as_features(held_out, self.features))
        return TrainedStackMeta(layer, self.meta.train(table, rows, out_of_fold), self.features)

    def seconds(self, n_learners: int, shape: Shape) -> float:
        """Each of its learners on every fold, then its own meta learner."""
        each_once = sum(learner.seconds(n_learners, shape) for learner in self.layer)
        return N_SECOND_LAYER_FOLDS * each_once + self.meta.seconds(len(self.layer), shape)


def train_by_fold(
    meta: MetaLearner, table: Table, rows: Ints, predictions: Sequence[Floats], folds: Ints
) -> tuple[list[Any], Floats]:
    """Train a meta learner without each fold in turn. Gives the models, and each row as predicted while held out."""
    models = []
    held_out = np.empty((len(rows), table.n_outputs))
    for fold in np.unique(folds):
        held = np.flatnonzero(folds == fold)
        known = np.flatnonzero(folds != fold) if len(held) < len(rows) else held
        model = meta.train(table, rows[known], [one.take(known, axis=0) for one in predictions])
        X = taken(table.X, rows[held]) if meta.passthrough else None
        held_out[held] = model.predict([one.take(held, axis=0) for one in predictions], X)
        models.append(model)
    return models, held_out


def _second_layer_folds(table: Table, rows: Ints) -> Ints:
    """Rows dealt out in order of their target, so that every fold gets its share of each class or range."""
    ranks = np.argsort(np.argsort(table.y[rows], kind="stable"))
    return ranks % N_SECOND_LAYER_FOLDS


POOL = CombinerMeta("pool")


@dataclass(frozen=True, eq=False)
class ResolvedStack:
    """A stack made ready to train: its estimators built and its seeds set."""

    learners: tuple[ResolvedLearner, ...]
    meta: MetaLearner
    features: Features
    final: Final


def resolve_stack(stack: Stack, seed: int, task: Task) -> ResolvedStack:
    """Build a stack's learners and meta learner for a task. `seed` serves those that have none of their own."""
    learners = tuple(resolve_learner(learner, seed, task) for learner in seeded(stack, seed).learners)
    return ResolvedStack(learners, resolve_meta(stack, seed, task), stack.features, stack.final)


def resolve_meta(stack: Stack, seed: int, task: Task) -> MetaLearner:
    """Build a stack's meta learner alone."""
    if isinstance(stack.meta, str):
        return CombinerMeta(stack.meta)

    def on_top(learner: Learner) -> LearnerMeta:
        return LearnerMeta(resolve_learner(learner if stack.passthrough else learner.but(columns=()), seed, task))

    if isinstance(stack.meta, Learner):
        return on_top(stack.meta)
    second = seeded(stack.meta, seed)
    layer = tuple(on_top(learner) for learner in second.learners)
    return StackMeta(layer, resolve_meta(second, seed, task), second.features, second.final)
