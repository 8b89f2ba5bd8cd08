"""The original columns, as a final estimator is shown them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from stackviz.arrays import Ints
from stackviz.engine.prepared import prepare
from stackviz.engine.table import Table
from stackviz.learners.resolved import ResolvedLearner
from stackviz.model import FrozenPreparer


def needs_preparing(X: Any, estimator: Any) -> bool:
    """Whether X is a DataFrame that the estimator could not take as it is."""
    if not isinstance(X, pd.DataFrame):
        return False
    if any(dtype.kind not in "fiub" for dtype in X.dtypes):
        return True
    return not get_tags(estimator).input_tags.allow_nan and bool(X.isna().any(axis=None))


@dataclass(frozen=True, eq=False)
class MixedColumns:
    """Imputes and encodes a DataFrame's strings, dates and gaps.

    Args:
        categories: For `astype`. Strings are categories, which preparation would otherwise read as free text.
        names: Of the prepared columns.
    """

    preparer: FrozenPreparer
    categories: dict[Any, str]
    names: list[str]

    @classmethod
    def learn(cls, table: Table, rows: Ints) -> tuple[Self, Any]:
        """The preparation learned from these rows, and the rows prepared without sight of their own targets."""
        categories = {name: "category" for name, dtype in table.X.dtypes.items() if dtype.kind == "O"}
        typed = Table(table.X.astype(categories), table.y, table.task)
        prepared = prepare(ResolvedLearner("passthrough", None, "named"), typed, rows)
        assert prepared.preparer
        return cls(prepared.preparer, categories, list(prepared.matrix)), np.asarray(prepared.matrix)

    def transform(self, X: pd.DataFrame) -> Any:
        """New rows as (n_rows, n_prepared_columns) numbers."""
        return np.asarray(self.preparer.transform(X.astype(self.categories)))
