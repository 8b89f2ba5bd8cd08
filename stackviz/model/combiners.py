"""Trained combiners. Each takes the learners' `predictions` as an array of (n_learners, n_rows, n_outputs)."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator
from scipy.special import softmax

from stackviz.arrays import Bools, Floats, normalised, one_hot
from stackviz.model.parts import Indexes, Part, Vector, VectorOrMatrix, require, require_indexes


class Combiner(Part):
    """A meta learner that only weighs the learners."""

    def predict(self, predictions: Floats) -> Floats:
        """The combined (n_rows, n_outputs) prediction."""
        raise NotImplementedError

    def used(self, n_learners: int) -> Bools:
        """Which learners can change the prediction."""
        return np.ones(n_learners, dtype=bool)

    def check(self, n_learners: int, n_outputs: int) -> None:
        """Raise a `ValueError` unless it fits so many learners and outputs."""


class WeightedSum(Combiner):
    """A weight for each learner, or (n_outputs, n_learners) of them, and a bias.

    With `normalise`, each row is then scaled to sum to 1.

    >>> WeightedSum(weights=[0.75, 0.25], bias=1).predict(np.array([[[4.0]], [[8.0]]])).tolist()
    [[6.0]]
    """

    kind: Literal["weighted_sum"] = "weighted_sum"
    weights: VectorOrMatrix
    bias: float = 0.0
    normalise: bool = False

    def predict(self, predictions: Floats) -> Floats:
        """The (n_rows, n_outputs) sums."""
        if self.weights.ndim == 1:
            combined = np.tensordot(self.weights, predictions, 1) + self.bias
        else:
            combined = np.einsum("cl,lnc->nc", self.weights, predictions) + self.bias
        return normalised(combined) if self.normalise else combined

    def used(self, n_learners: int) -> Bools:
        """The learners that have any weight."""
        return np.asarray(np.atleast_2d(self.weights).any(axis=0))

    def check(self, n_learners: int, n_outputs: int) -> None:
        """Refuse weights of another shape."""
        require(self.weights.shape in ((n_learners,), (n_outputs, n_learners)), "weights and learners do not match")


class Votes(Combiner):
    """Each class's share of the learners that find it likeliest."""

    kind: Literal["votes"] = "votes"

    def predict(self, predictions: Floats) -> Floats:
        """The (n_rows, n_classes) shares."""
        votes = np.zeros(predictions.shape[1:])
        for one in predictions:
            votes += one_hot(one.argmax(axis=1), predictions.shape[2])
        return votes / len(predictions)


class Middle(Combiner):
    """The median of the learners' numbers."""

    kind: Literal["median"] = "median"

    def predict(self, predictions: Floats) -> Floats:
        """The (n_rows, 1) medians."""
        return np.asarray(np.median(predictions, axis=0))


def floored_logs(predictions: Floats, present: Indexes, floors: Floats) -> Floats:
    """Log probabilities as (n_learners, n_present, n_rows): with rows last, sums over classes run at full speed."""
    logs = np.ascontiguousarray(predictions.transpose(0, 2, 1)[:, present])
    np.maximum(logs, floors[:, None], out=logs)
    return np.log(logs, out=logs)


class Pooled(Combiner):
    """The product of the learners' probabilities, each raised to its weight.

    Each class that was `present` in training has a `bias`, and a floor below which no learner can put it.
    """

    kind: Literal["pooled"] = "pooled"
    weights: Vector
    bias: Vector
    present: Indexes
    floors: Vector

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.present) == len(self.bias) == len(self.floors) > 0, "classes and biases do not match")
        require((self.floors > 0).all(), "a floor is not positive")
        return self

    def predict(self, predictions: Floats) -> Floats:
        """The (n_rows, n_classes) probabilities: 0 for a class that was not present."""
        scores = np.tensordot(self.weights, floored_logs(predictions, self.present, self.floors), 1)
        pooled = np.zeros(predictions.shape[1:])
        pooled[:, self.present] = softmax(scores + self.bias[:, None], axis=0).T
        return pooled

    def used(self, n_learners: int) -> Bools:
        """The learners that have any weight."""
        return np.asarray(self.weights != 0)

    def check(self, n_learners: int, n_outputs: int) -> None:
        """Refuse another number of learners, or an unknown class."""
        require(len(self.weights) == n_learners, "weights and learners do not match")
        require_indexes(self.present, n_outputs)
