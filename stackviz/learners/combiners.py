"""The five meta learners that work on the learners' probabilities as such.

Each takes `predictions`, an array of (learners, rows, classes), and once fitted has `weights`: one a learner,
or (classes, learners) for `mlr`.
"""

from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import minimize, nnls

from stackviz.arrays import Floats, Ints, one_hot
from stackviz.task import Task


class Mean:
    title: ClassVar[str] = "Plain average"
    description: ClassVar[str] = "Averages the learners equally: a baseline that a stack must beat."
    weights: Floats

    def __init__(self, task: Task) -> None:
        self.task = task

    def fit(self, predictions: Floats, y: Ints, row_weights: Floats) -> Self:
        self.weights = np.full(len(predictions), 1 / len(predictions))
        return self

    def predict(self, predictions: Floats) -> Floats:
        return np.tensordot(self.weights, predictions, 1)

    def untrained(self, predictions: Floats) -> Floats:
        """For the two baselines, which learn nothing from labels."""
        return self.fit(predictions, np.empty(0, dtype=int), np.empty(0)).predict(predictions)


class Vote(Mean):
    title = "Majority vote"
    description = "Each learner casts one vote: the other baseline. A tie goes to the first class."

    def predict(self, predictions: Floats) -> Floats:
        return reduce(np.add, (one_hot(one.argmax(axis=1), predictions.shape[2]) for one in predictions)) / len(
            predictions
        )


class Greedy(Mean):
    title = "Greedy selection"
    description = "Caruana's ensemble selection: adds, again and again, the learner that helps the average most."
    ROUNDS = 50

    def fit(self, predictions: Floats, y: Ints, row_weights: Floats) -> Self:
        # The Brier score of any average follows from the products of the learners' residuals.
        residuals = ((predictions - self.task.as_matrix(y)) * np.sqrt(row_weights)[:, None]).reshape(
            len(predictions), -1
        )
        products = residuals @ residuals.T
        counts, least = np.zeros(len(predictions)), np.inf
        for size in range(1, self.ROUNDS + 1):
            counts[np.argmin(2 * products @ counts + products.diagonal())] += 1
            if (loss := float(counts @ products @ counts) / size**2) < least:
                least, self.weights = loss, counts / size
        return self


class MultiResponse(Mean):
    title = "Linear regression by class"
    description = "Ting and Witten's method: non-negative weights for each class, by least squares."

    def fit(self, predictions: Floats, y: Ints, row_weights: Floats) -> Self:
        root = np.sqrt(row_weights)
        truth = self.task.as_matrix(y)
        self.weights = np.array(
            [nnls(predictions[:, :, c].T * root[:, None], truth[:, c] * root)[0] for c in range(predictions.shape[2])]
        )
        return self

    def predict(self, predictions: Floats) -> Floats:
        return self.combine(self.weights, predictions)

    def combine(self, weights: Floats, predictions: Floats) -> Floats:
        return self.task.normalise(np.einsum("cl,lnc->nc", weights, predictions))


class Pool(Mean):
    title = "Weighted pool"
    description = "Multiplies the learners' probabilities, each raised to a learned weight."
    FLOOR = 0.005  # no learner may rule a class out alone

    def fit(self, predictions: Floats, y: Ints, row_weights: Floats) -> Self:
        learners, rows, classes = predictions.shape
        totals = np.bincount(y, row_weights, classes)
        self.present = np.flatnonzero(totals)
        self.floors = np.minimum(self.FLOOR, totals[self.present] / totals.sum() / 10)
        logs = self._logs(predictions)
        flat = logs.reshape(learners, -1)
        truth = (self.present[:, None] == y) * row_weights
        observed = np.append(flat @ truth.ravel(), totals[self.present])
        start = np.append(np.full(learners, 1 / learners), np.zeros(len(self.present)))

        def loss(point: Floats) -> tuple[float, Floats]:
            shares, log_totals = _softmax((point[:learners] @ flat).reshape(-1, rows) + point[learners:, None])
            shares *= row_weights
            expected = np.append(flat @ shares.ravel(), shares.sum(axis=1))
            away = point - start
            value = row_weights @ log_totals - point @ observed + away @ away
            return value / rows, (expected - observed + 2 * away) / rows

        bounds = [(0, None)] * learners + [(None, None)] * len(self.present)
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"gtol": 1e-4, "maxcor": 30}).x
        self.weights, self.bias = best[:learners], best[learners:]
        return self

    def predict(self, predictions: Floats) -> Floats:
        pooled = np.zeros(predictions.shape[1:])
        pooled[:, self.present] = _softmax(np.tensordot(self.weights, self._logs(predictions), 1) + self.bias[:, None])[
            0
        ].T
        return pooled

    def _logs(self, predictions: Floats) -> Any:
        """(learners, present classes, rows): with rows last, sums over classes run at full speed."""
        logs = np.ascontiguousarray(predictions.transpose(0, 2, 1)[:, self.present])
        return np.log(np.maximum(logs, self.floors[:, None], out=logs), out=logs)


def _softmax(scores: Floats) -> tuple[Floats, Floats]:
    """Softmax over the first axis, in place, and the log of its denominator."""
    top = scores.max(axis=0)
    scores -= top
    totals = np.exp(scores, out=scores).sum(axis=0)
    scores /= totals
    return scores, top + np.log(totals)


COMBINERS: dict[str, type[Mean]] = {
    "pool": Pool,
    "mlr": MultiResponse,
    "greedy": Greedy,
    "mean": Mean,
    "vote": Vote,
}


def combiners_for(task: Task) -> dict[str, type[Mean]]:
    """The combiners of a task, by key."""
    return COMBINERS
