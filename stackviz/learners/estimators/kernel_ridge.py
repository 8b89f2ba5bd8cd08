"""Kernel ridge regression on a sample of centres (Nyström's method), so that time grows in step with the rows.

Its leave-one-out predictions have a closed form. They choose the penalty and, for classes, the temperature that
turns scores into probabilities, with no further fit.

It also learns its metric, as recursive feature machines do (Radhakrishnan et al., 2024): a small pilot fit shows
along which directions the answer changes, and those are stretched while the others shrink.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier

from stackviz.arrays import Floats, Ints, one_hot
from stackviz.learners.calibration import best_temperature
from stackviz.model import Kernel, KernelName, Linear, Link, Scale, ScaleColumns, Step, apply, kernel_matrix

PENALTIES = np.logspace(-3.5, 2, 12)
MAX_CHECK_ROWS = 1000  # whose leave-one-out errors are computed
MAX_PILOT_ROWS = 2000
MAX_PILOT_CENTRES = 150
MAX_GRADIENT_ROWS = 500
MAX_ROTATED_COLUMNS = 400  # a wider table's columns are only stretched one by one
BATCH_ROWS = 2048
LOW_NOISE_PENALTY = 0.05  # a fit that chooses less has little noise to smooth over
FINE_GAMMA = 5.0  # times the first fit's
JITTER = 1e-3  # on the centres' kernel matrix: close centres make it singular, and their coefficients wild


def usual_centres(n_rows: int) -> int:
    """How many centres suit a table: more rows support more detail, but each centre costs time on every row."""
    return int(np.clip(6 * np.sqrt(n_rows), 200, 600))


class _Solution(NamedTuple):
    kernel: Kernel
    held_out: Floats  # the leave-one-out predictions for the first rows, (n_check_rows, n_outputs)
    error: float  # their squared error
    penalty: float


class _KernelRidge(BaseEstimator):
    """What the regressor and the classifier share.

    Args:
        alpha: The penalty, or "auto" for the one with the least leave-one-out error.
        kernel: "rbf" or "exponential".
        gamma_factor: Gamma, times the columns' total variance.
        n_centres: The most training rows that serve as centres, or "auto". With no more rows, the fit is exact.
            With this and `alpha` at "auto", classes with little noise also try a narrower kernel on twice as many.
        metric_rounds: How many pilot fits improve the metric in turn; 0 for plain distances.
    """

    def __init__(
        self,
        alpha: float | str = "auto",
        kernel: KernelName = "rbf",
        gamma_factor: float = 0.2,
        n_centres: int | str = "auto",
        metric_rounds: int = 2,
        random_state: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma_factor = gamma_factor
        self.n_centres = n_centres
        self.metric_rounds = metric_rounds
        self.random_state = random_state

    def _shuffled(self, X: Floats, y: Any, sample_weight: Floats | None) -> tuple[Floats, Any, Floats]:
        """The rows in random order, so that the first of them are a fair sample."""
        order = np.random.default_rng(self.random_state).permutation(len(X))
        return X[order], y[order], np.ones(len(X)) if sample_weight is None else sample_weight[order]

    def _fit(self, X: Floats, targets: Floats, weights: Floats) -> tuple[list[Step], _Solution]:
        """The steps that stretch the columns, and the fit on the stretched columns."""
        n_centres = usual_centres(len(X)) if self.n_centres == "auto" else int(self.n_centres)
        pilot_rows = slice(MAX_PILOT_ROWS)
        stretches: list[Step] = []
        for _ in range(self.metric_rounds):
            sample = apply(stretches, X[pilot_rows])
            n_pilot_centres = min(n_centres // 2, MAX_PILOT_CENTRES)
            pilot = self._solve(sample, targets[pilot_rows], weights[pilot_rows], n_pilot_centres)
            stretches.append(_stretch(pilot.kernel, sample[:MAX_GRADIENT_ROWS]))
        X = apply(stretches, X)
        solution = self._solve(X, targets, weights, n_centres)
        if is_classifier(self) and self.alpha == self.n_centres == "auto" and solution.penalty < LOW_NOISE_PENALTY:
            finer = self._solve(X, targets, weights, 2 * n_centres, FINE_GAMMA)
            solution = min(solution, finer, key=lambda one: one.error)
        return stretches, solution

    def _solve(self, X: Floats, targets: Floats, weights: Floats, n_centres: int, sharpness: float = 1.0) -> _Solution:
        """Ridge regression on each row's likeness to the first rows."""
        centres = X[:n_centres].copy()
        gamma = sharpness * self.gamma_factor / (float(X.var(axis=0).sum()) or 1.0)
        offsets = np.average(targets, axis=0, weights=weights)
        roots = np.sqrt(weights)[:, None]
        centred = (targets - offsets) * roots
        products = np.zeros((len(centres), len(centres)))
        moments = np.zeros((len(centres), targets.shape[1]))
        for start in reversed(range(0, len(X), BATCH_ROWS)):  # so that the first rows' likeness is left at hand
            rows = slice(start, start + BATCH_ROWS)
            likeness = kernel_matrix(self.kernel, gamma, X[rows], centres)
            likeness *= roots[rows]
            products += likeness.T @ likeness
            moments += likeness.T @ centred[rows]

        # In this basis both the squared error and the penalty are diagonal, so every penalty is solved at once.
        gram = kernel_matrix(self.kernel, gamma, centres, centres) + JITTER * np.eye(len(centres))
        eigenvalues, basis = eigh(products, gram, driver="gvd", check_finite=False)
        penalties = PENALTIES if self.alpha == "auto" else np.array([self.alpha])
        shrinkages = 1 / (np.maximum(eigenvalues, 0) + penalties[:, None])  # (n_penalties, n_centres)
        slopes = shrinkages[:, :, None] * (basis.T @ moments)
        checked = likeness[:MAX_CHECK_ROWS] @ basis
        leverages = shrinkages @ np.square(checked).T
        check_rows = slice(len(checked))
        residuals = (centred[check_rows] - checked @ slopes) / np.maximum(1 - leverages, 1e-6)[:, :, None]
        errors = np.square(residuals).sum(axis=(1, 2))
        best = errors.argmin()
        kernel = Kernel(kernel=self.kernel, gamma=gamma, vectors=centres, slopes=basis @ slopes[best], offsets=offsets)
        held_out = targets[check_rows] - residuals[best] / roots[check_rows]
        return _Solution(kernel, held_out, errors[best], penalties[best])


def _stretch(fitted: Kernel, X: Floats) -> Step:
    """The square root of the mean outer product of a fit's gradients at these rows, shrunk toward its diagonal."""
    pull = kernel_matrix(fitted.kernel, fitted.gamma, X, fitted.vectors)
    if fitted.kernel == "exponential":  # its slope is its value over the distance, and undefined at a centre
        distances = -np.log(np.maximum(pull, 1e-300))
        pull = np.where(distances > 0.01, pull / np.maximum(distances, 0.01), 0)
    gradients = np.vstack([(pull * own) @ fitted.vectors - (pull @ own)[:, None] * X for own in fitted.slopes.T])
    importances = np.square(gradients).sum(axis=0)
    if not importances.any():
        return ScaleColumns(factors=np.ones(X.shape[1]))
    if X.shape[1] > MAX_ROTATED_COLUMNS:
        return ScaleColumns(factors=np.sqrt(importances / importances.mean()))
    eigenvalues, directions = eigh(gradients.T @ gradients + np.diag(importances), driver="evd", check_finite=False)
    lengths = np.sqrt(np.maximum(eigenvalues, 0) / eigenvalues.mean())
    return Linear(slopes=(directions * lengths) @ directions.T, offsets=np.zeros(X.shape[1]))


class KernelRidgeRegressor(RegressorMixin, _KernelRidge):
    """Kernel ridge regression."""

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        """Learn the metric, and solve for the centres' coefficients."""
        X, y, weights = self._shuffled(X, y, sample_weight)
        stretches, solution = self._fit(X, y[:, None], weights)
        self.steps_ = (*stretches, solution.kernel)
        return self

    def predict(self, X: Floats) -> Floats:
        """The (n_rows,) predictions."""
        return apply(self.steps_, X)[:, 0]


class KernelRidgeClassifier(ClassifierMixin, _KernelRidge):
    """Kernel ridge regression on each class's flag. The scores' softmax gives the probabilities."""

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        """Learn the metric, solve for the centres' coefficients, and find the temperature."""
        self.classes_ = np.unique(y)
        X, y, weights = self._shuffled(X, y, sample_weight)
        is_binary = len(self.classes_) == 2
        # Of two classes one score is enough: the second's lead over the first.
        targets = 2.0 * y[:, None] - 1 if is_binary else one_hot(y, len(self.classes_))
        stretches, (kernel, held_out, _, _) = self._fit(X, targets, weights)
        if is_binary:
            held_out = np.hstack([np.zeros_like(held_out), held_out])
        temperature = best_temperature(held_out, y[: len(held_out)], weights[: len(held_out)])
        self.steps_ = (*stretches, kernel, Scale(factor=1 / temperature), Link(name="softmax"))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """The (n_rows, n_classes) probabilities."""
        return apply(self.steps_, X)
