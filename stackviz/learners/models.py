"""scikit-learn's classifiers, adapted where they would fail or crawl on real tables.

Each is given class codes 0 to C - 1, all present, and a finite matrix.
"""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.covariance import shrunk_covariance
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics.pairwise import euclidean_distances, pairwise_kernels
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from stackviz.arrays import Bools, Floats, Ints, one_hot

LARGEST_GRAM = 5000  # rows; their kernel matrix takes 200 MB
MIN_TO_STOP = 2000  # rows from which a network spares some to stop early on


def holds_gram(rows: int, kernel: str) -> bool:
    """Whether the whole kernel matrix is computed at once: if it is small, or libsvm lacks the kernel."""
    return rows <= LARGEST_GRAM or kernel == "exponential"


class KernelSVM(ClassifierMixin, BaseEstimator):
    """`SVC` with its kernel computed by BLAS, which on all but narrow tables beats libsvm's loop.

    Its one further kernel, "exponential", falls with the distance where "rbf" falls with its square. That
    follows fine detail and broad trends at once, so it depends far less on gamma.
    """

    def __init__(self, C: float = 1.0, kernel: str = "rbf", gamma_factor: float = 1.0) -> None:
        self.C, self.kernel, self.gamma_factor = C, kernel, gamma_factor

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        self.gamma_ = self.gamma_factor / (X.shape[1] * (X.var() or 1.0))
        if holds_gram(len(X), self.kernel):
            svc = SVC(C=self.C, kernel="precomputed").fit(self._kernel(X, X), y, sample_weight)
        else:
            svc = SVC(C=self.C, kernel=self.kernel, gamma=self.gamma_, coef0=1).fit(X, y, sample_weight)
        self.classes_, self.vectors_ = svc.classes_, X[svc.support_]
        self.counts_, self.dual_, self.intercept_ = svc.n_support_, svc.dual_coef_, svc.intercept_
        return self

    def decision_function(self, X: Floats) -> Floats:
        step = max(1, 1_000_000 // max(len(self.vectors_), len(self.classes_) ** 2))
        return np.concatenate([self._decide(X[rows]) for rows in gen_batches(len(X), step)])

    def _kernel(self, X: Floats, vectors: Floats) -> Any:
        if self.kernel == "exponential":
            distances = euclidean_distances(X, vectors)
            distances *= -np.sqrt(self.gamma_)
            return np.exp(distances, out=distances)
        return pairwise_kernels(X, vectors, self.kernel, filter_params=True, gamma=self.gamma_, coef0=1)

    def _decide(self, X: Floats) -> Any:
        kernel, classes = self._kernel(X, self.vectors_), len(self.classes_)
        if classes == 2:
            return kernel @ self.dual_[0] + self.intercept_
        # libsvm's layout: class i's vectors weigh in against class j through row j - 1 if j > i, else row j.
        ends = np.cumsum(self.counts_)
        own = [slice(start, end) for start, end in zip(ends - self.counts_, ends, strict=True)]
        sums = np.stack([self.dual_[:, part] @ kernel[:, part].T for part in own])
        first, second = np.triu_indices(classes, 1)
        margins = np.full((classes, classes, len(X)), np.inf)
        margins[first, second] = sums[first, second - 1] + sums[second, first] + self.intercept_[:, None]
        margins[second, first] = -margins[first, second]
        # A class scores its closest contest. Unlike a count of wins, that says how sure the winner is.
        return margins.min(axis=1).T


class NearestNeighbours(KNeighborsClassifier):
    """Never asks for more neighbours than there are rows."""

    n_neighbors: int

    def fit(self, X: Floats, y: Ints) -> Any:
        self.n_neighbors = min(self.n_neighbors, len(X))
        self.algorithm = "brute" if X.shape[1] > 6 else "auto"  # search trees only pay in few dimensions
        return super().fit(X, y)


class MixedNaiveBayes(ClassifierMixin, BaseEstimator):
    """Bernoulli for columns of two values and Gaussian for the rest: a bell curve fits a flag badly."""

    def __init__(self, smoothing: float = 0.01) -> None:
        self.smoothing = smoothing

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        low, high = X.min(axis=0), X.max(axis=0)
        two_valued = ((low == X) | (high == X)).all(axis=0)
        self.classes_ = np.unique(y)
        self.middle_, self.flags_, self.amounts_ = (low + high) / 2, two_valued & (low < high), ~two_valued
        self.log_prior_ = np.log(np.bincount(y, sample_weight))
        self.models_ = [
            model.fit(part, y, sample_weight) if part.size else None
            for model, part in zip(
                (BernoulliNB(), GaussianNB(var_smoothing=self.smoothing)), self._parts(X), strict=True
            )
        ]
        return self

    def predict_proba(self, X: Floats) -> Any:
        joint = np.tile(self.log_prior_, (len(X), 1))
        for model, part in zip(self.models_, self._parts(X), strict=True):
            if model is not None:
                joint += model.predict_joint_log_proba(part) - self.log_prior_
        return softmax(joint, axis=1)

    def _parts(self, X: Floats) -> tuple[Floats, Floats]:
        return (self.middle_ < X)[:, self.flags_].astype(float), X[:, self.amounts_]


class ShrunkDiscriminant(ClassifierMixin, BaseEstimator):
    """Linear discriminant analysis whose covariance is shrunk toward a sphere, on tables of any width."""

    def __init__(self, shrinkage: float = 0.05) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: Floats, y: Ints) -> Self:
        # With more columns than rows, work in the space that the rows span.
        self.basis_ = np.linalg.svd(X, full_matrices=False)[2].T if X.shape[1] > len(X) else None
        X, (self.classes_, counts) = self._project(X), np.unique(y, return_counts=True)
        means = one_hot(y, len(counts)).T @ X / counts[:, None]
        within = X - means[y]
        # Classes with no spread at all, as a meta learner meets on labels, would leave nothing to invert.
        covariance = shrunk_covariance(within.T @ within / len(X), self.shrinkage) + 1e-9 * np.eye(X.shape[1])
        self.slopes_ = np.linalg.solve(covariance, means.T)
        self.offsets_ = np.log(counts) - np.einsum("cd,dc->c", means, self.slopes_) / 2
        return self

    def predict_proba(self, X: Floats) -> Any:
        return softmax(self._project(X) @ self.slopes_ + self.offsets_, axis=1)

    def _project(self, X: Floats) -> Floats:
        return X if self.basis_ is None else X @ self.basis_


class StoppedBoosting(HistGradientBoostingClassifier):
    """Stops early on rows of its own choosing, since scikit-learn's choice fails on a class of one row."""

    min_samples_leaf: int
    max_iter: int

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Any:
        self.min_samples_leaf = min(self.min_samples_leaf, max(1, len(y) // 20))
        self.early_stopping = len(y) >= 500
        if not self.early_stopping:  # too few rows to spare any, or to bear many rounds
            self.max_iter = min(self.max_iter, 60)
            return super().fit(X, y, sample_weight)
        held = _validation_rows(y, self.random_state)
        kept_weight, held_weight = (None if sample_weight is None else sample_weight[m] for m in (~held, held))
        return super().fit(X[~held], y[~held], kept_weight, X_val=X[held], y_val=y[held], sample_weight_val=held_weight)


class StoppedNetwork(MLPClassifier):
    """Stops early where the table is long enough, and no class too rare, to spare rows for it."""

    alpha: float

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Any:
        self.early_stopping = bool(len(y) >= MIN_TO_STOP and np.bincount(y).min() >= 2)
        self.alpha *= max(1, MIN_TO_STOP / len(y))  # where it cannot stop early, the penalty does that work
        self.batch_size = batch_size(len(y))
        self.max_iter, self.n_iter_no_change = most_epochs(len(y)), 4 if self.early_stopping else 10
        return super().fit(X.astype(np.float32), y, sample_weight)

    def _score(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> float:
        """What early stopping watches. Accuracy, its usual choice, stays flat where one class is common."""
        right = self.predict_proba(X)[np.arange(len(y)), y]
        return float(np.average(np.log(right + 1e-6), weights=sample_weight))


def batch_size(rows: int) -> int:
    return min(rows, max(64, rows // 100), 512)


def most_epochs(rows: int) -> int:
    """A long table teaches as much in a few passes as a short one in many."""
    return int(np.clip(1_200_000 // rows, 4, 200))


def _validation_rows(y: Ints, seed: int) -> Bools:
    """A random tenth of the rows, which leaves at least one of every class to train on."""
    held: Bools = np.random.default_rng(seed).random(len(y)) < 0.1
    held[np.unique(y, return_index=True)[1]] = False
    return held
