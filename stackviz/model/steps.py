"""The steps that are plain arithmetic. A network is `Linear` steps with a `Link` after each."""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import expit, softmax

from stackviz.arrays import Floats, normalised
from stackviz.model.parts import MAX_OUTPUTS, Indexes, Matrix, Step, Vector, require, require_indexes, require_width


class Linear(Step):
    """`X @ slopes + offsets`, with slopes of (n_inputs, n_outputs).

    >>> Linear(slopes=[[2.0], [1.0]], offsets=[0.5]).apply(np.array([[1.0, 3.0]])).tolist()
    [[5.5]]
    """

    kind: Literal["linear"] = "linear"
    slopes: Matrix
    offsets: Vector

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.slopes.shape[1] == len(self.offsets) > 0, "slopes and offsets do not match")
        return self

    def apply(self, X: Floats) -> Floats:
        """The (n_rows, n_outputs) scores."""
        scores = X @ self.slopes
        scores += self.offsets
        return scores

    def width(self, n_inputs: int | None) -> int:
        """A column for each offset."""
        require_width(n_inputs, len(self.slopes))
        return len(self.offsets)


def _with_complement(shares: Floats) -> Floats:
    return np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares


def _softmax(scores: Floats) -> Any:
    return _with_complement(expit(scores)) if scores.shape[1] == 1 else softmax(scores, axis=1)


_LINKS: dict[str, Callable[[Floats], Any]] = {
    "softmax": _softmax,
    "complement": _with_complement,
    "normalise": normalised,
    "relu": lambda scores: np.maximum(scores, 0),
    "tanh": np.tanh,
    "logistic": expit,
    "exp": np.exp,
    "expm1": np.expm1,
}


class Link(Step):
    """A fixed function. "softmax" and "complement" read a lone column as the second of two classes."""

    kind: Literal["link"] = "link"
    name: Literal["softmax", "complement", "normalise", "relu", "tanh", "logistic", "exp", "expm1"]

    def apply(self, X: Floats) -> Floats:
        """The function of each value or, for probabilities, of each row."""
        return np.asarray(_LINKS[self.name](X))

    def width(self, n_inputs: int | None) -> int | None:
        """As many as it is given, unless a lone column becomes two classes."""
        return 2 if n_inputs == 1 and self.name in ("softmax", "complement") else n_inputs


class Scale(Step):
    """`X * factor + shift`: a temperature, or the way back from a standardised target."""

    kind: Literal["scale"] = "scale"
    factor: float
    shift: float = 0.0

    def apply(self, X: Floats) -> Floats:
        """Every value, scaled and shifted."""
        return X * self.factor + self.shift


class ScaleColumns(Step):
    """Multiplies each column by its own factor."""

    kind: Literal["scale_columns"] = "scale_columns"
    factors: Vector

    def apply(self, X: Floats) -> Floats:
        """The scaled columns."""
        return X * self.factors

    def width(self, n_inputs: int | None) -> int:
        """A column for each factor."""
        require_width(n_inputs, len(self.factors))
        return len(self.factors)


class WeightedMedian(Step):
    """The median of a row's values, each column counting by its weight: how AdaBoost combines numbers."""

    kind: Literal["weighted_median"] = "weighted_median"
    weights: Vector

    def apply(self, X: Floats) -> Floats:
        """The (n_rows, 1) medians."""
        order = np.argsort(X, axis=1)
        reached = np.cumsum(self.weights[order], axis=1)
        middle = (reached >= reached[:, -1:] / 2).argmax(axis=1, keepdims=True)
        return np.take_along_axis(X, np.take_along_axis(order, middle, axis=1), axis=1)

    def width(self, n_inputs: int | None) -> int:
        """One column, from one for each weight."""
        require_width(n_inputs, len(self.weights))
        return 1


class Clip(Step):
    """Holds every value from `low` to `high`. None is no limit."""

    kind: Literal["clip"] = "clip"
    low: float | None = None
    high: float | None = None

    def apply(self, X: Floats) -> Floats:
        """Every value, held within the limits."""
        return np.clip(X, self.low, self.high)


class Constant(Step):
    """The same answer for every row, where there was nothing to learn."""

    kind: Literal["constant"] = "constant"
    values: Vector

    def apply(self, X: Any) -> Floats:
        """The (n_rows, n_values) answers. Only the number of rows is read."""
        return np.tile(self.values, (X.shape[0], 1))

    def width(self, n_inputs: int | None) -> int:
        """A column for each value, whatever it is given."""
        return len(self.values)


class Reweigh(Step):
    """Multiplies each class's probability by a weight, and scales each row to sum to 1 again."""

    kind: Literal["reweigh"] = "reweigh"
    weights: Vector

    def apply(self, X: Floats) -> Floats:
        """The reweighed (n_rows, n_classes) probabilities."""
        return normalised(X * self.weights)

    def width(self, n_inputs: int | None) -> int:
        """A column for each weight."""
        require_width(n_inputs, len(self.weights))
        return len(self.weights)


class Widen(Step):
    """Gives every class its own column, with 0 for those that were not `present` in training."""

    kind: Literal["widen"] = "widen"
    present: Indexes
    n_outputs: int = Field(le=MAX_OUTPUTS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_indexes(self.present, self.n_outputs)
        return self

    def apply(self, X: Floats) -> Floats:
        """The (n_rows, n_outputs) probabilities."""
        wide = np.zeros((len(X), self.n_outputs))
        wide[:, self.present] = X
        return wide

    def width(self, n_inputs: int | None) -> int:
        """`n_outputs` columns, from one for each class that was present."""
        require_width(n_inputs, len(self.present))
        return self.n_outputs


class Bayes(Step):
    """Naive Bayes: each class's log likelihood, from Bernoulli `flags` and Gaussian `amounts`.

    Args:
        flags: The columns of two values. One is raised when it is above its entry in `middles`.
        log_raised: (n_classes, n_flags), the log probability that a flag is raised.
        amounts: The other columns that vary, with `means` and `variances` of (n_classes, n_amounts).
    """

    kind: Literal["bayes"] = "bayes"
    n_inputs: int
    log_priors: Vector
    flags: Indexes
    middles: Vector
    log_raised: Matrix
    amounts: Indexes
    means: Matrix
    variances: Matrix

    @model_validator(mode="after")
    def _check(self) -> Self:
        n_classes = len(self.log_priors)
        require_indexes(self.flags, self.n_inputs)
        require_indexes(self.amounts, self.n_inputs)
        require(self.middles.shape == self.flags.shape, "flags and their middles do not match")
        require(self.log_raised.shape == (n_classes, len(self.flags)), "flags and their rates do not match")
        require(self.means.shape == self.variances.shape == (n_classes, len(self.amounts)), "means do not match")
        require((self.variances > 0).all() and (self.log_raised < 0).all(), "a variance or a rate is impossible")
        return self

    def apply(self, X: Floats) -> Floats:
        """The (n_rows, n_classes) joint log likelihoods."""
        log_lowered = np.log(-np.expm1(self.log_raised))
        raised = (X[:, self.flags] > self.middles).astype(float)
        joint = raised @ (self.log_raised - log_lowered).T
        joint += self.log_priors + log_lowered.sum(axis=1) - np.log(2 * np.pi * self.variances).sum(axis=1) / 2
        amounts = X[:, self.amounts]
        for code, (means, variances) in enumerate(zip(self.means, self.variances, strict=True)):
            joint[:, code] -= np.square(amounts - means) @ (0.5 / variances)
        return np.asarray(joint)

    def width(self, n_inputs: int | None) -> int:
        """A column for each class."""
        require_width(n_inputs, self.n_inputs)
        return len(self.log_priors)
