"""A whole trained stack as data: learners, and a meta learner that may itself be a second layer.

`predictions` is always a list with one (n_rows, n_outputs) array for each learner.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from stackviz.arrays import Bools, Floats, one_hot
from stackviz.model.boosters import Booster
from stackviz.model.combiners import Combiner, Middle, Pooled, Votes, WeightedSum
from stackviz.model.kernels import Contests, Kernel, Neighbours
from stackviz.model.live import Live
from stackviz.model.parts import Part, apply, require, require_width
from stackviz.model.preparation import FrozenPreparer
from stackviz.model.steps import (
    Bayes,
    Clip,
    Constant,
    Linear,
    Link,
    Reweigh,
    Scale,
    ScaleColumns,
    WeightedMedian,
    Widen,
)
from stackviz.model.trees import Trees
from stackviz.task import Task

Features = Literal["probabilities", "labels"]
Roles = Mapping[Hashable, str]  # the role of each of the table's feature columns

AnyStep = Annotated[
    Bayes
    | Booster
    | Clip
    | Constant
    | Contests
    | Kernel
    | Linear
    | Link
    | Live
    | Neighbours
    | Reweigh
    | Scale
    | ScaleColumns
    | Trees
    | WeightedMedian
    | Widen,
    Field(discriminator="kind"),
]


def as_features(predictions: Floats, features: Features) -> Floats:
    """One learner's predictions as the meta learner is shown them. A number is its own label."""
    n_outputs = predictions.shape[1]
    if features == "labels" and n_outputs > 1:
        return one_hot(predictions.argmax(axis=1), n_outputs)
    return predictions


def averaged(predictions: Sequence[Floats], features: Features) -> Floats:
    """Several models' predictions as one. Labels become one-hot first, since class codes have no average."""
    if len(predictions) == 1:
        return as_features(predictions[0], features)
    return np.asarray(reduce(np.add, (as_features(one, features) for one in predictions)) / len(predictions))


def side_by_side(predictions: Sequence[Floats], task: Task) -> Floats:
    """The columns that a learner sees as the meta learner: (n_rows, n_learners * columns for each)."""
    return np.hstack([task.meta_columns(one) for one in predictions])


def n_meta_columns(n_outputs: int) -> int:
    """How many of those columns come from each learner. Of two classes, one mirrors the other."""
    return 1 if n_outputs <= 2 else n_outputs


class Rows:
    """Rows to predict. Learners that prepare them in the same way share the work."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self._plain_matrices: dict[str, Floats] = {}

    def prepared(self, preparer: FrozenPreparer) -> Any:
        """The preparer's matrix. Only the plain one is shared: scaling and users' estimators write to theirs."""
        if preparer.key not in self._plain_matrices:
            self._plain_matrices[preparer.key] = preparer.model_copy(update={"style": "plain"}).transform(self.frame)
        plain = self._plain_matrices[preparer.key]
        return plain if preparer.style == "plain" else preparer.styled(plain.copy())


class FrozenLearner(Part):
    """One trained model: which columns it reads, how it prepares them, and the steps to its prediction.

    Args:
        columns: None for all. With no `preparer` they are handed over as they are.
    """

    kind: Literal["learner"] = "learner"
    columns: tuple[str, ...] | None = None
    preparer: FrozenPreparer | None = None
    steps: tuple[AnyStep, ...]

    def predict(self, rows: Rows, extra: Floats | None = None) -> Floats:
        """The (n_rows, n_outputs) prediction. `extra` columns go in front: they are a meta learner's input."""
        if self.columns == ():
            matrix = extra
        else:
            matrix = rows.prepared(self.preparer) if self.preparer else self._unprepared(rows.frame)
            if extra is not None:
                matrix = np.hstack([extra, matrix])
        predictions = apply(self.steps, matrix).astype(float, copy=False)
        require(np.isfinite(predictions).all(), "It gave predictions that are not numbers.")
        return predictions

    @property
    def keeps_rows(self) -> bool:
        """Whether columns of the rows that it was trained on can be read back from it."""
        return self.columns != () and any(step.keeps_rows for step in self.steps)

    def check(self, roles: Roles, n_outputs: int, n_extra: int = 0) -> None:
        """Raise a `ValueError` unless the widths fit, from the table's columns to the outputs."""
        require(roles.keys() >= set(self.columns or ()), "a learner reads a column that the table lacks")
        width: int | None = n_extra
        if self.preparer:
            require(self.preparer.roles.items() <= roles.items(), "a learner prepares a column that the table lacks")
            width = n_extra + self.preparer.width
        elif self.columns != ():
            width = n_extra + len(self.columns or roles)
        for step in self.steps:
            width = step.width(width)
        require_width(width, n_outputs)

    def _unprepared(self, frame: pd.DataFrame) -> Any:
        chosen = frame if self.columns is None else frame[list(self.columns)]
        if self.steps and isinstance(self.steps[0], Live | Constant):
            return chosen
        for name, values in chosen.items():
            require(values.notna().all(), f"The column {name!r} has gaps, and nothing here can fill them.")
        return chosen.to_numpy(dtype=float)


class Layer(Part):
    """Learners, and the meta learner over them. A stack is a layer, and its meta learner may be another.

    Args:
        learners: By name, one refitted model or the fold models. One that `meta` ignores may have none.
        features: What the meta learner is shown of them.
    """

    kind: Literal["layer"] = "layer"
    learners: dict[str, tuple[FrozenLearner, ...]] = Field(min_length=1)
    features: Features = "probabilities"
    meta: Annotated["WeightedSum | Votes | Middle | Pooled | FrozenLearner | Layer", Field(discriminator="kind")]

    def predict(self, rows: Rows, task: Task, extra: Floats | None = None) -> Floats:
        """The (n_rows, n_outputs) prediction. Learners that the meta learner ignores are not asked."""
        return self._combine(self._ask(rows, extra, self.used), rows, task)

    def predict_each(self, rows: Rows, task: Task) -> list[Floats]:
        """The layer's prediction, then each learner's."""
        by_model = self._ask(rows, None, np.ones(len(self.learners), dtype=bool))
        return [self._combine(by_model, rows, task), *(averaged(own, "probabilities") for own in by_model)]

    @cached_property
    def used(self) -> Bools:
        """Which learners can change the prediction."""
        if isinstance(self.meta, Combiner):
            return self.meta.used(len(self.learners))
        return np.ones(len(self.learners), dtype=bool)

    def models(self) -> Iterator[FrozenLearner]:
        """Every trained model, at every level."""
        for own in self.learners.values():
            yield from own
        yield from self.meta_models()

    def meta_models(self) -> Iterator[FrozenLearner]:
        """The trained models above this layer's learners."""
        if isinstance(self.meta, Layer):
            yield from self.meta.models()
        elif isinstance(self.meta, FrozenLearner):
            yield self.meta

    def check(self, roles: Roles, n_outputs: int, n_extra: int = 0) -> None:
        """Raise a `ValueError` unless every part fits the next."""
        for own in self.learners.values():
            require(own, "a learner has no model")
            for model in own:
                model.check(roles, n_outputs, n_extra)
        if isinstance(self.meta, Combiner):
            self.meta.check(len(self.learners), n_outputs)
        else:
            self.meta.check(roles, n_outputs, len(self.learners) * n_meta_columns(n_outputs))

    def _ask(self, rows: Rows, extra: Floats | None, wanted: Bools) -> list[list[Floats]]:
        return [
            [model.predict(rows, extra) for model in own] if is_wanted else []
            for own, is_wanted in zip(self.learners.values(), wanted, strict=True)
        ]

    def _combine(self, by_model: list[list[Floats]], rows: Rows, task: Task) -> Floats:
        shape = (len(rows.frame), task.n_outputs)
        shown = [averaged(own, self.features) if own else np.zeros(shape) for own in by_model]
        require(all(one.shape == shape for one in shown), "A learner gave the wrong number of outputs.")
        if isinstance(self.meta, Combiner):
            return self.meta.predict(np.stack(shown))
        if isinstance(self.meta, Layer):
            return self.meta.predict(rows, task, side_by_side(shown, task))
        return self.meta.predict(rows, side_by_side(shown, task))
