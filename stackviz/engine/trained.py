"""What training gives: a `Model`, which prepares rows and hands them to one of three small predictors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.engine.table import chosen, joined
from stackviz.learners.target import TargetScale
from stackviz.model import Constant, FrozenPreparer, Link, Live, Reweigh, Scale, Step, Widen, apply


@dataclass(frozen=True, eq=False)
class Untrained:
    """The same (n_outputs,) prediction for every row, where the target or the columns never varied."""

    prediction: Floats

    @property
    def steps(self) -> tuple[Step, ...]:
        """The one step that gives it."""
        return (Constant(values=self.prediction),)

    def predict(self, matrix: Any) -> Floats:
        """The prediction, once for each row."""
        return apply(self.steps, matrix)


@dataclass(frozen=True, eq=False)
class TrainedClassifier:
    """A classifier, read as probabilities.

    Args:
        estimator: Trained on the codes 0 to len(present) - 1.
        present: The table's code for each class that it saw.
        n_classes: The number of classes in the table.
        temperature: What decision scores are divided by, where it gives no probabilities.
        class_weights: Factors on its probabilities, which balance an estimator that takes no row weights.
    """

    estimator: Any
    present: Ints
    n_classes: int
    temperature: float = 1.0
    class_weights: Floats | None = None

    @property
    def steps(self) -> tuple[Step, ...]:
        """The estimator, then what turns its output into a probability for each of the table's classes."""
        steps: list[Step]
        if hasattr(self.estimator, "predict_proba"):
            steps = [Live(estimator=self.estimator, output="probabilities")]
        elif hasattr(self.estimator, "decision_function"):
            scores = Live(estimator=self.estimator, output="scores")
            steps = [scores, Scale(factor=1 / self.temperature), Link(name="softmax")]
        else:
            steps = [Live(estimator=self.estimator, output="classes", n_classes=len(self.present))]
        if self.class_weights is not None:
            steps.append(Reweigh(weights=self.class_weights))
        if len(self.present) < self.n_classes:  # so that columns never shift between fits
            steps.append(Widen(present=self.present, n_outputs=self.n_classes))
        return tuple(steps)

    def predict(self, matrix: Any) -> Floats:
        """The (n_rows, n_classes) probabilities: 0 for a class that it never saw."""
        return _finite(apply(self.steps, matrix), "probabilities")


@dataclass(frozen=True, eq=False)
class TrainedRegressor:
    """A regressor, with the scale on which it saw the target."""

    estimator: Any
    target: TargetScale

    @property
    def steps(self) -> tuple[Step, ...]:
        """The estimator, then the way back to the target's own units."""
        return (Live(estimator=self.estimator, output="values"), *self.target.steps_back)

    def predict(self, matrix: Any) -> Floats:
        """The (n_rows, 1) predictions."""
        return _finite(apply(self.steps, matrix), "predictions")


Predictor = Untrained | TrainedClassifier | TrainedRegressor


@dataclass(frozen=True, eq=False)
class Model:
    """A trained learner.

    Args:
        predictor: What answers for prepared rows.
        preparer: What prepares them; None if they are handed over as they are.
        columns: The columns that it reads; None for all.
    """

    predictor: Predictor
    preparer: FrozenPreparer | None = None
    columns: tuple[str, ...] | None = None

    @property
    def estimator(self) -> Any:
        """The trained estimator; None if there was nothing to learn."""
        return None if isinstance(self.predictor, Untrained) else self.predictor.estimator

    def predict(self, X: Any, extra: Floats | None = None) -> Floats:
        """The (n_rows, n_outputs) predictions. `extra` columns go in front: they are a meta learner's input."""
        matrix = chosen(X, self.columns)
        if self.preparer:
            matrix = self.preparer.transform(matrix)
        return self.predictor.predict(joined(extra, matrix))


def _finite(predictions: Floats, called: str) -> Floats:
    if not np.isfinite(predictions).all():
        raise ValueError(f"It gave {called} that are not numbers.")
    return predictions
