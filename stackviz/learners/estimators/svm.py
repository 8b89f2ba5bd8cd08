"""Support vector machines whose kernel is computed by BLAS, which on all but narrow tables beats libsvm's loop."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.svm import SVC, SVR

from stackviz.arrays import Floats, Ints
from stackviz.model import Contests, Kernel, KernelName, Step, apply, kernel_matrix

MAX_GRAM_ROWS = 5000  # their kernel matrix takes 200 MB


def holds_gram(n_rows: int, kernel: str) -> bool:
    """Whether the whole kernel matrix is computed at once: if it is small, or libsvm lacks the kernel."""
    return n_rows <= MAX_GRAM_ROWS or kernel == "exponential"


def usual_gamma(X: Floats) -> float:
    """scikit-learn's `gamma="scale"`: the inverse of the columns' total variance."""
    return float(1 / (X.shape[1] * (X.var() or 1.0)))


def _solve(solver: type, settings: dict[str, Any], X: Floats, y: Any, sample_weight: Floats | None) -> Step:
    """Train libsvm's `SVC` or `SVR`, and freeze what it found."""
    kernel = settings.pop("kernel")
    gamma = settings.pop("gamma_factor") * usual_gamma(X)
    if holds_gram(len(X), kernel):
        solved = solver(kernel="precomputed", **settings).fit(kernel_matrix(kernel, gamma, X, X), y, sample_weight)
    else:
        solved = solver(kernel=kernel, gamma=gamma, coef0=1, **settings).fit(X, y, sample_weight)
    shared = {"kernel": kernel, "gamma": gamma, "vectors": X[solved.support_], "offsets": solved.intercept_}
    if len(solved.intercept_) == 1:
        return Kernel(slopes=solved.dual_coef_.T, **shared)
    return Contests(counts=solved.n_support_, dual=solved.dual_coef_, **shared)


class KernelSVM(ClassifierMixin, BaseEstimator):
    """`SVC`, with a score for each class."""

    def __init__(
        self,
        C: float = 1.0,
        kernel: KernelName = "rbf",
        gamma_factor: float = 1.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        max_iter: int = -1,
        class_weight: Any = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma_factor = gamma_factor
        self.tol = tol
        self.shrinking = shrinking
        self.max_iter = max_iter
        self.class_weight = class_weight

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        """Find the support vectors."""
        self.classes_ = np.unique(y)
        self.steps_ = (_solve(SVC, self.get_params(), X, y, sample_weight),)
        return self

    def decision_function(self, X: Floats) -> Floats:
        """The margin, (n_rows,) for two classes; else each class's margin in its closest contest."""
        margins = apply(self.steps_, X)
        return margins[:, 0] if len(self.classes_) == 2 else margins


class KernelSVR(RegressorMixin, BaseEstimator):
    """`SVR`. Errors within `epsilon` standard deviations of the target cost nothing."""

    def __init__(
        self,
        C: float = 1.0,
        kernel: KernelName = "rbf",
        gamma_factor: float = 1.0,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        shrinking: bool = True,
        max_iter: int = -1,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma_factor = gamma_factor
        self.epsilon = epsilon
        self.tol = tol
        self.shrinking = shrinking
        self.max_iter = max_iter

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        """Find the support vectors."""
        self.steps_ = (_solve(SVR, self.get_params(), X, y, sample_weight),)
        return self

    def predict(self, X: Floats) -> Floats:
        """The (n_rows,) predictions."""
        return apply(self.steps_, X)[:, 0]
