"""The steps that compare a row with stored rows: kernel machines and nearest neighbours."""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from stackviz.arrays import Floats
from stackviz.model.parts import Indexes, Matrix, Step, Vector, require, require_width

KernelName = Literal["rbf", "exponential", "laplacian", "linear", "poly"]

MAX_CELLS = 1_000_000  # of a kernel matrix or a table of neighbours, at a time
MAX_TREE_COLUMNS = 6  # search trees only pay in few dimensions


def kernel_matrix(kernel: KernelName, gamma: float, X: Floats, vectors: Floats) -> Floats:
    """How alike each row of `X` is to each of `vectors`: (n_rows, n_vectors).

    "rbf" falls with the squared distance, "exponential" with the distance, and "laplacian" with the sum of
    absolute differences. "poly" is cubic.

    >>> kernel_matrix("exponential", 1.0, np.array([[3.0, 4.0]]), np.zeros((1, 2))).round(4).tolist()
    [[0.0067]]
    """
    if kernel == "linear":
        return X @ vectors.T
    if kernel == "poly":
        return (gamma * (X @ vectors.T) + 1) ** 3
    if kernel == "laplacian":
        exponents = cdist(X, vectors, "cityblock")
        exponents *= -gamma
    elif kernel == "rbf":
        exponents = _squared_distances(X, vectors)
        exponents *= -gamma
    else:
        exponents = _squared_distances(X, vectors)
        np.sqrt(exponents, out=exponents)
        exponents *= -np.sqrt(gamma)
    return np.asarray(np.exp(exponents, out=exponents))


def _squared_distances(X: Floats, vectors: Floats) -> Any:
    distances = (-2 * X) @ vectors.T
    distances += np.einsum("ij,ij->i", X, X)[:, None]
    distances += np.einsum("ij,ij->i", vectors, vectors)
    if X is vectors:
        np.fill_diagonal(distances, 0)
    return np.maximum(distances, 0, out=distances)


def _batches(X: Floats, cells_per_row: int) -> list[Floats]:
    size = max(1, MAX_CELLS // max(1, cells_per_row))
    return [X[start : start + size] for start in range(0, max(1, len(X)), size)]


class _KernelStep(Step):
    kernel: KernelName
    gamma: float = Field(ge=0)
    vectors: Matrix
    offsets: Vector
    holds_rows: bool = True

    @property
    def keeps_rows(self) -> bool:
        return self.holds_rows

    def _similarities(self, X: Floats) -> Floats:
        return kernel_matrix(self.kernel, self.gamma, X, self.vectors)


class Kernel(_KernelStep):
    """A linear function of a row's likeness to each of `vectors`, with `slopes` of (n_vectors, n_outputs).

    `holds_rows` says whether the vectors are training rows.
    """

    kind: Literal["kernel"] = "kernel"
    slopes: Matrix

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.slopes.shape == (len(self.vectors), len(self.offsets)), "vectors and slopes do not match")
        return self

    def apply(self, X: Floats) -> Floats:
        """The (n_rows, n_outputs) scores."""
        scores = [self._similarities(batch) @ self.slopes for batch in _batches(X, len(self.vectors))]
        return np.asarray(np.concatenate(scores) + self.offsets)

    def width(self, n_inputs: int | None) -> int:
        """A column for each offset."""
        require_width(n_inputs, self.vectors.shape[1])
        return len(self.offsets)


class Contests(_KernelStep):
    """A support vector machine for each pair of three or more classes, in libsvm's layout.

    A class scores its closest contest. Unlike a count of wins, that says how sure the winner is.

    Args:
        counts: How many of `vectors` belong to each class, in order.
        dual: (n_classes - 1, n_vectors). Class i's vectors weigh in against class j through row j - 1 if
            j > i, else row j.
        offsets: One for each pair of classes.
    """

    kind: Literal["contests"] = "contests"
    counts: Indexes
    dual: Matrix

    @model_validator(mode="after")
    def _check(self) -> Self:
        n_classes = len(self.counts)
        require(n_classes > 1 and self.counts.min() >= 0, "the counts of vectors are impossible")
        require(sum(self.counts.tolist()) == len(self.vectors), "vectors and their counts do not match")
        require(self.dual.shape == (n_classes - 1, len(self.vectors)), "vectors and slopes do not match")
        require(len(self.offsets) == n_classes * (n_classes - 1) // 2, "classes and offsets do not match")
        return self

    def apply(self, X: Floats) -> Floats:
        """The (n_rows, n_classes) scores."""
        batches = _batches(X, max(len(self.vectors), len(self.counts) ** 2))
        return np.concatenate([self._closest_margins(batch) for batch in batches])

    def width(self, n_inputs: int | None) -> int:
        """A column for each class."""
        require_width(n_inputs, self.vectors.shape[1])
        return len(self.counts)

    def _closest_margins(self, X: Floats) -> Any:
        similarities = self._similarities(X)
        n_classes = len(self.counts)
        ends = np.cumsum(self.counts)
        by_class = [slice(start, end) for start, end in zip(ends - self.counts, ends, strict=True)]
        sums = np.stack([self.dual[:, own] @ similarities[:, own].T for own in by_class])
        first, second = np.triu_indices(n_classes, 1)
        margins = np.full((n_classes, n_classes, len(X)), np.inf)
        margins[first, second] = sums[first, second - 1] + sums[second, first] + self.offsets[:, None]
        margins[second, first] = -margins[first, second]
        return margins.min(axis=1).T


class Neighbours(Step):
    """The mean of the `targets`, (n_rows, n_outputs), of the nearest `rows`.

    With `by_distance`, each counts as one over its distance, and rows at no distance decide alone.
    """

    kind: Literal["neighbours"] = "neighbours"
    rows: Matrix
    targets: Matrix
    n_neighbours: int
    by_distance: bool

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.rows) == len(self.targets), "rows and targets do not match")
        require(1 <= self.n_neighbours <= len(self.rows), "there are fewer rows than neighbours")
        return self

    @property
    def keeps_rows(self) -> bool:
        """Always: `rows` are the training rows."""
        return True

    def apply(self, X: Floats) -> Floats:
        """The (n_rows, n_outputs) means."""
        return np.concatenate([self._mean_of_nearest(batch) for batch in _batches(X, self.n_neighbours)])

    def width(self, n_inputs: int | None) -> int:
        """As many columns as `targets` has."""
        require_width(n_inputs, self.rows.shape[1])
        return int(self.targets.shape[1])

    @cached_property
    def _index(self) -> Any:
        algorithm = "brute" if self.rows.shape[1] > MAX_TREE_COLUMNS else "auto"
        return NearestNeighbors(n_neighbors=self.n_neighbours, algorithm=algorithm).fit(self.rows)

    def _mean_of_nearest(self, X: Floats) -> Any:
        distances, nearest = self._index.kneighbors(X)
        weights = np.ones(distances.shape)
        if self.by_distance:
            equal = distances == 0
            weights = np.where(equal.any(axis=1, keepdims=True), equal, 1 / np.where(equal, 1, distances))
        weights /= weights.sum(axis=1, keepdims=True)
        starts = np.arange(len(X) + 1) * self.n_neighbours
        return csr_array((weights.ravel(), nearest.ravel(), starts), shape=(len(X), len(self.rows))) @ self.targets
