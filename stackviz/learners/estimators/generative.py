"""Classifiers that model each class's rows: naive Bayes and the linear discriminant."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.covariance import shrunk_covariance

from stackviz.arrays import Floats, Ints, one_hot
from stackviz.model import Bayes, Linear, Link, apply


class MixedNaiveBayes(ClassifierMixin, BaseEstimator):
    """Bernoulli for columns of two values and Gaussian for the rest: a bell curve fits a flag badly."""

    def __init__(self, smoothing: float = 0.01) -> None:
        self.smoothing = smoothing

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        """Tell flags from amounts, and model each kind."""
        low = X.min(axis=0)
        high = X.max(axis=0)
        two_valued = ((low == X) | (high == X)).all(axis=0)
        flags = np.flatnonzero(two_valued & (low < high))
        amounts = np.flatnonzero(~two_valued)
        middles = (low + high)[flags] / 2
        self.classes_ = np.unique(y)
        members = one_hot(y, len(self.classes_)).T  # each row's weight in each class
        if sample_weight is not None:
            members *= sample_weight
        totals = members.sum(axis=1, keepdims=True)
        values = X[:, amounts]
        means = members @ values / totals
        variances = members @ (values - means[y]) ** 2 / totals
        bayes = Bayes(
            n_inputs=X.shape[1],
            log_priors=np.log(totals[:, 0]),
            flags=flags,
            middles=middles,
            log_raised=np.log((members @ (X[:, flags] > middles) + 1) / (totals + 2)),
            amounts=amounts,
            means=means,
            variances=variances + self.smoothing * values.var(axis=0).max(initial=1e-30),
        )
        self.steps_ = (bayes, Link(name="softmax"))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """The (n_rows, n_classes) probabilities."""
        return apply(self.steps_, X)


class ShrunkDiscriminant(ClassifierMixin, BaseEstimator):
    """Linear discriminant analysis whose covariance is shrunk toward a sphere, on tables of any width."""

    def __init__(self, shrinkage: float = 0.05) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        """Find the class means and their shared covariance."""
        self.classes_ = np.unique(y)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        if X.shape[1] <= len(X):
            slopes, offsets = self._solve(X, y, weights)
        else:  # work in the space that the rows span
            basis = np.linalg.svd(X, full_matrices=False)[2].T
            slopes, offsets = self._solve(X @ basis, y, weights)
            slopes = basis @ slopes
        self.steps_ = (Linear(slopes=slopes, offsets=offsets), Link(name="softmax"))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """The (n_rows, n_classes) probabilities."""
        return apply(self.steps_, X)

    def _solve(self, X: Floats, y: Ints, weights: Floats) -> tuple[Floats, Floats]:
        totals = np.bincount(y, weights)
        means = (one_hot(y, len(totals)).T * weights) @ X / totals[:, None]
        within = (X - means[y]) * np.sqrt(weights)[:, None]
        covariance = shrunk_covariance(within.T @ within / totals.sum(), self.shrinkage)
        # Classes with no spread at all, as a meta learner meets on labels, would leave nothing to invert.
        covariance += 1e-9 * np.eye(X.shape[1])
        slopes = np.linalg.solve(covariance, means.T)
        return slopes, np.log(totals) - np.einsum("cd,dc->c", means, slopes) / 2
