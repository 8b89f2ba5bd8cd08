"""The data as workers see it, and the few ways in which its rows and columns are picked."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import _safe_indexing

from stackviz.arrays import Floats, Ints
from stackviz.data import Dataset
from stackviz.task import Task


@dataclass(frozen=True, eq=False)
class Table:
    """All that a worker knows of the data.

    Args:
        X: The feature columns: a DataFrame, or whatever a drop-in estimator was given.
        y: Each row's class code, or its number.
        task: What is predicted.
        balanced: Whether every class counts equally in training.
        weights: A weight for each row, if they have any.
        key: The name of its content, if that has been hashed.
    """

    X: Any
    y: Any
    task: Task
    balanced: bool = False
    weights: Floats | None = None
    key: str = ""

    @classmethod
    def of(cls, data: Dataset, balanced: bool) -> Self:
        """The table of a dataset. Only classes can be balanced."""
        balanced = balanced and data.task == "classification"
        return cls(data.features, data.y, data.task, balanced, weights=data.weights, key=data.fingerprint)

    @property
    def n_outputs(self) -> int:
        """The columns of a prediction."""
        return self.task.n_outputs

    @property
    def bytes(self) -> int:
        """Its size, roughly."""
        return 8 * int(np.prod(getattr(self.X, "shape", len(self.y))))

    def row_weights(self, rows: Ints) -> Floats | None:
        """The training weights of these rows; None if they all count the same.

        Balancing counts these rows alone: held-out labels must not reach a model even as counts.
        """
        weights = None if self.weights is None else self.weights[rows]
        if not self.balanced:
            return weights
        y = self.y[rows]
        balancing = balancing_weights(y, weights)[y]
        return np.asarray(balancing if weights is None else balancing * weights)


def balancing_weights(y: Ints, weights: Floats | None = None) -> Floats:
    """A factor for each class code, which gives all classes the same total weight."""
    totals = np.bincount(y, weights)
    return np.asarray(totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1))


def taken(X: Any, rows: Ints) -> Any:
    """These rows of a DataFrame, array, sparse matrix or list."""
    return X.take(rows) if isinstance(X, pd.DataFrame) else _safe_indexing(X, rows)


def chosen(X: Any, columns: tuple[str, ...] | None) -> Any:
    """These columns of a DataFrame. None stands for all columns, and no columns give None."""
    if columns is None:
        return X
    return X[list(columns)] if columns else None


def joined(extra: Floats | None, matrix: Any) -> Any:
    """Two blocks of columns side by side, either of which may be None."""
    if extra is None:
        return matrix
    if matrix is None:
        return extra
    return sparse.hstack([extra, matrix], format="csr") if sparse.issparse(matrix) else np.hstack([extra, matrix])
