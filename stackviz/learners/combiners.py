"""The meta learners that only weigh the base learners' predictions.

Each takes `predictions`, an array of (n_learners, n_rows, n_outputs). The same five keys serve both tasks.
"""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import minimize, nnls

from stackviz import model
from stackviz.arrays import Floats
from stackviz.task import Task


class Combiner:
    """A weighted sum of the learners' predictions. Subclasses say how the weights are found.

    Attributes:
        weights: One for each learner or, for `mlr` on classes, (n_classes, n_learners).
        bias: What is added after weighing, if anything: one for each output that was seen in training.
    """

    title: ClassVar[str]
    description: ClassVar[str]
    weights: Floats
    bias: Floats | None = None

    def __init__(self, task: Task) -> None:
        self.task = task

    def fit(self, predictions: Floats, y: Any, row_weights: Floats) -> Self:
        """Weigh the learners equally."""
        self.weights = np.full(len(predictions), 1 / len(predictions))
        return self

    @property
    def frozen(self) -> model.Combiner:
        """The fitted combiner as plain data, which does the predicting."""
        bias = 0.0 if self.bias is None else float(self.bias[0])
        return model.WeightedSum(weights=self.weights, bias=bias)

    def predict(self, predictions: Floats) -> Floats:
        """The combination, (n_rows, n_outputs)."""
        return self.frozen.predict(predictions)

    def untrained(self, predictions: Floats) -> Floats:
        """The combination by `mean` or `vote`, which learn nothing from the target."""
        return self.fit(predictions, np.empty(0, dtype=int), np.empty(0)).predict(predictions)


class Mean(Combiner):
    """The plain average."""

    title = "Plain average"
    description = "Averages the learners equally: a baseline that a stack must beat."


class Vote(Combiner):
    """Each class's share of the learners' votes."""

    title = "Majority vote"
    description = "Each learner casts one vote: the other baseline. A tie goes to the first class."

    @property
    def frozen(self) -> model.Combiner:
        """The shares of the votes."""
        return model.Votes()


class Median(Combiner):
    """The vote of regression."""

    title = "Median"
    description = "Takes the middle prediction, so that one wild learner cannot move it: the other baseline."

    @property
    def frozen(self) -> model.Combiner:
        """Each row's median."""
        return model.Middle()


class Greedy(Combiner):
    """Ensemble selection with replacement (Caruana and others 2004), by squared error."""

    title = "Greedy selection"
    description = "Caruana's ensemble selection: adds, again and again, the learner that helps the average most."
    N_ROUNDS = 50

    def fit(self, predictions: Floats, y: Any, row_weights: Floats) -> Self:
        """Keep the best average that any round reaches."""
        # The squared error of any average follows from the products of the learners' residuals.
        residuals = (predictions - self.task.as_matrix(y)) * np.sqrt(row_weights)[:, None]
        residuals = residuals.reshape(len(predictions), -1)
        products = residuals @ residuals.T
        counts = np.zeros(len(predictions))
        least_error = np.inf
        for size in range(1, self.N_ROUNDS + 1):
            counts[np.argmin(2 * products @ counts + products.diagonal())] += 1
            error = float(counts @ products @ counts) / size**2
            if error < least_error:
                least_error = error
                self.weights = counts / size
        return self


class MultiResponse(Combiner):
    """Multi-response linear regression (Ting and Witten 1999)."""

    title = "Linear regression by class"
    description = "Ting and Witten's method: non-negative weights for each class, by least squares."

    def fit(self, predictions: Floats, y: Any, row_weights: Floats) -> Self:
        """Solve one non-negative least-squares problem for each output."""
        root = np.sqrt(row_weights)
        truth = self.task.as_matrix(y)
        problems = zip(predictions.transpose(2, 1, 0), truth.T, strict=True)
        self.weights = np.array([nnls(columns * root[:, None], target * root)[0] for columns, target in problems])
        return self

    @property
    def frozen(self) -> model.Combiner:
        """Each output's own weighted sum. Probabilities are then scaled to sum to 1."""
        return model.WeightedSum(weights=self.weights, normalise=self.task == "classification")


class StackedRegression(MultiResponse):
    """The same with one output (Breiman 1996)."""

    title = "Non-negative least squares"
    description = "Breiman's stacked regression: non-negative weights by least squares, with no bias."

    def fit(self, predictions: Floats, y: Any, row_weights: Floats) -> Self:
        """Find one weight for each learner."""
        (self.weights,) = super().fit(predictions, y, row_weights).weights
        return self


class Pool(Combiner):
    """The softmax of a weighted sum of log probabilities plus a bias, pulled toward equal weights and no bias.

    Attributes:
        present: The codes of the classes that training saw. Any other gets probability 0.
        floors: For each of those, the least probability that a learner is taken to give it.
    """

    title = "Weighted pool"
    description = "Multiplies the learners' probabilities, each raised to a learned weight."
    FLOOR = 0.005  # no learner may rule a class out alone
    bias: Floats

    def fit(self, predictions: Floats, y: Any, row_weights: Floats) -> Self:
        """Minimise the penalised log loss."""
        n_learners, n_rows, n_classes = predictions.shape
        class_totals = np.bincount(y, row_weights, n_classes)
        self.present = np.flatnonzero(class_totals)
        self.floors = self.floors_for(class_totals[self.present].astype(float))

        # The parameters are the weights, then the biases. The gradient is expected minus observed totals.
        logs = model.floored_logs(predictions, self.present, self.floors).reshape(n_learners, -1)
        truth = (self.present[:, None] == y) * row_weights
        observed = np.append(logs @ truth.ravel(), class_totals[self.present])
        prior = np.append(np.full(n_learners, 1 / n_learners), np.zeros(len(self.present)))

        def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
            scores = (parameters[:n_learners] @ logs).reshape(-1, n_rows) + parameters[n_learners:, None]
            probabilities, log_totals = _softmax(scores)
            probabilities *= row_weights
            expected = np.append(logs @ probabilities.ravel(), probabilities.sum(axis=1))
            from_prior = parameters - prior
            loss = row_weights @ log_totals - parameters @ observed + from_prior @ from_prior
            return loss / n_rows, (expected - observed + 2 * from_prior) / n_rows

        bounds = [(0, None)] * n_learners + [(None, None)] * len(self.present)
        options = {"gtol": 1e-4, "maxcor": 30}
        best = minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        self.weights = best[:n_learners]
        self.bias = best[n_learners:]
        return self

    @property
    def frozen(self) -> model.Combiner:
        """The pooled probabilities."""
        return model.Pooled(weights=self.weights, bias=self.bias, present=self.present, floors=self.floors)

    @classmethod
    def floors_for(cls, class_totals: Floats) -> Floats:
        """`FLOOR` for each class, or a tenth of its share of the training rows if that is less."""
        return np.asarray(np.minimum(cls.FLOOR, class_totals / class_totals.sum() / 10))


class LinearPool(Combiner):
    """A weighted mean plus a bias, by least squares, with non-negative weights pulled toward equal ones."""

    title = "Weighted pool"
    description = "Adds up the learners' predictions, each times a learned weight, plus a bias."
    PRIOR_SPREAD = 0.3  # how far from equal a weight is expected to lie

    def fit(self, predictions: Floats, y: Any, row_weights: Floats) -> Self:
        """Solve the ridge problem. Its penalty follows the noise, so the target's unit does not matter."""
        n_learners = len(predictions)
        columns = np.column_stack([*predictions, y])
        means = np.average(columns, axis=0, weights=row_weights)
        factor = np.asarray(np.linalg.qr((columns - means) * np.sqrt(row_weights)[:, None], mode="r"))
        inputs = factor[:, :-1]
        target = factor[:, -1]

        noise = nnls(inputs, target)[1] / np.sqrt(len(y))
        pull = max(noise, 1e-9 * np.linalg.norm(target)) / self.PRIOR_SPREAD or 1.0
        prior = np.full(n_learners, 1 / n_learners)
        self.weights = nnls(np.vstack([inputs / pull, np.eye(n_learners)]), np.append(target / pull, prior))[0]
        self.bias = means[-1:] - self.weights @ means[:-1]
        return self


def _softmax(scores: Floats) -> tuple[Floats, Floats]:
    """Softmax over the first axis, in place, and the log of its denominator."""
    top = scores.max(axis=0)
    scores -= top
    totals = np.exp(scores, out=scores).sum(axis=0)
    scores /= totals
    return scores, top + np.log(totals)


COMBINERS: dict[str, type[Combiner]] = {
    "pool": Pool,
    "mlr": MultiResponse,
    "greedy": Greedy,
    "mean": Mean,
    "vote": Vote,
}
_BY_TASK = {
    "classification": COMBINERS,
    "regression": COMBINERS | {"pool": LinearPool, "mlr": StackedRegression, "vote": Median},
}


def combiners_for(task: Task) -> dict[str, type[Combiner]]:
    """The combiners of a task, by key."""
    return _BY_TASK[task.name]
