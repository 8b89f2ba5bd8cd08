"""Kernel ridge regression on a sample of centres (Nyström's method), so that time grows in step with the rows.

Its leave-one-out predictions have a closed form. They choose the penalty and, for classes, the temperature that
turns scores into probabilities, with no further fit.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from stackviz.arrays import Floats, Ints, one_hot, thinned
from stackviz.learners.calibration import best_temperature
from stackviz.learners.estimators.svm import usual_gamma
from stackviz.model import Kernel, KernelName, Link, apply, kernel_matrix

PENALTIES = np.logspace(-2.5, 2, 10)
MAX_CHECK_ROWS = 1500  # whose leave-one-out errors are computed
JITTER = 1e-6  # on the centres' kernel matrix, which close centres make singular


class _Solution(NamedTuple):
    dual: Floats  # (n_vectors, n_outputs)
    check_rows: Ints
    held_out: Floats  # the leave-one-out predictions for those rows, (n_check_rows, n_outputs)


class _KernelRidge(BaseEstimator):
    """Scores are `kernel(X * column_scales_, vectors_) @ dual_ + intercept_`.

    Args:
        alpha: The penalty, or "auto" for the one with the least leave-one-out error.
        kernel: "exponential" or "rbf".
        gamma_factor: Gamma, as a multiple of the usual.
        n_centres: The most training rows that serve as centres. With no more rows than this, the fit is exact.

    Attributes:
        column_scales_: (n_columns,) factors that stretch the columns.
        vectors_: The centres, stretched already, (n_vectors, n_columns).
        gamma_: The kernel's gamma.
        dual_: (n_vectors, n_outputs).
        intercept_: (n_outputs,).
    """

    def __init__(
        self,
        alpha: float | str = "auto",
        kernel: KernelName = "exponential",
        gamma_factor: float = 1.0,
        n_centres: int = 500,
        random_state: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma_factor = gamma_factor
        self.n_centres = n_centres
        self.random_state = random_state

    def _fit(self, X: Floats, targets: Floats, weights: Floats) -> _Solution:
        self.intercept_ = np.average(targets, axis=0, weights=weights)
        self.column_scales_ = np.ones(X.shape[1])
        self.gamma_ = self.gamma_factor * usual_gamma(X)
        order = np.random.default_rng(self.random_state).permutation(len(X))
        self.vectors_ = X[order[: self.n_centres]]
        solution = self._solve(X, targets - self.intercept_, weights)
        self.dual_ = solution.dual
        return solution

    def _solve(self, X: Floats, targets: Floats, weights: Floats) -> _Solution:
        gram = self._kernel(self.vectors_) + JITTER * np.eye(len(self.vectors_))
        whitening = solve_triangular(cholesky(gram), np.eye(len(gram)))
        roots = np.sqrt(weights)[:, None]
        features = self._kernel(X) @ whitening * roots
        eigenvalues, directions = eigh(features.T @ features, driver="evd")
        projections = directions.T @ (features.T @ (targets * roots))
        rows = thinned(np.flatnonzero(weights), MAX_CHECK_ROWS)
        rotated = features[rows] @ directions
        solutions = []
        for alpha in PENALTIES if self.alpha == "auto" else [self.alpha]:
            shrinkage = 1 / (eigenvalues + alpha)
            slopes = shrinkage[:, None] * projections
            leverages = rotated**2 @ shrinkage
            residuals = (targets[rows] - rotated @ slopes / roots[rows]) / (1 - leverages)[:, None]
            solutions.append(_Solution(whitening @ (directions @ slopes), rows, targets[rows] - residuals))
        return min(solutions, key=lambda one: weights[rows] @ ((one.held_out - targets[rows]) ** 2).sum(axis=1))

    def _kernel(self, X: Floats) -> Floats:
        return kernel_matrix(self.kernel, self.gamma_, X, self.vectors_)

    def _step(self, temperature: float) -> Kernel:
        return Kernel(
            kernel=self.kernel,
            gamma=self.gamma_,
            vectors=self.vectors_,
            slopes=self.dual_ / temperature,
            offsets=self.intercept_ / temperature,
        )


class KernelRidgeRegressor(RegressorMixin, _KernelRidge):
    """Kernel ridge regression."""

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        """Solve for the centres' coefficients."""
        self._fit(X, y[:, None], np.ones(len(y)) if sample_weight is None else sample_weight)
        self.steps_ = (self._step(1.0),)
        return self

    def predict(self, X: Floats) -> Floats:
        """The (n_rows,) predictions."""
        return apply(self.steps_, X)[:, 0]


class KernelRidgeClassifier(ClassifierMixin, _KernelRidge):
    """Kernel ridge regression on each class's flag. The scores' softmax gives the probabilities."""

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        """Solve for the centres' coefficients, and fold the temperature into them."""
        self.classes_ = np.unique(y)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        _, rows, held_out = self._fit(X, one_hot(y, len(self.classes_)), weights)
        temperature = best_temperature(held_out + self.intercept_, y[rows], weights[rows])
        self.steps_ = (self._step(temperature), Link(name="softmax"))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """The (n_rows, n_classes) probabilities."""
        return apply(self.steps_, X)
