"""The stacking regressor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.linear_model import RidgeCV
from sklearn.utils import column_or_1d

from stackviz.arrays import Floats
from stackviz.engine.table import Table
from stackviz.estimators.base import BaseStacking, if_final_has
from stackviz.learners.stack import Final
from stackviz.task import Regression


class StackingRegressor(BaseStacking, ensemble.StackingRegressor):
    """A drop-in for `sklearn.ensemble.StackingRegressor`, whose arguments it takes.

    Beyond that one, `fit` takes `groups`, `cv` may be time-ordered, and `passthrough` works on a DataFrame
    with strings, dates and gaps.

    Args:
        final: "average" predicts new rows by the mean of the fold models, with no refit. Each entry of
            `estimators_` is then a list of them.

    Attributes:
        out_of_fold_: The learners' predictions that the final estimator was trained on, a row for each held-out
            row, on the index of X.

    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> stack = StackingRegressor([("ridge", RidgeCV()), ("knn", KNeighborsRegressor())])
    >>> stack.fit(*load_diabetes(return_X_y=True)).out_of_fold_.shape
    (442, 2)
    """

    _default_final_estimator = RidgeCV

    def __init__(
        self,
        estimators: Sequence[tuple[str, Any]],
        final_estimator: Any = None,
        *,
        cv: Any = None,
        n_jobs: int | None = None,
        passthrough: bool = False,
        verbose: int = 0,
        final: Final = "refit",
    ) -> None:
        super().__init__(estimators, final_estimator, cv=cv, n_jobs=n_jobs, passthrough=passthrough, verbose=verbose)
        self.final = final

    @if_final_has("predict")
    def predict(self, X: Any, **params: Any) -> Any:
        """Each row's number. `params` go to the final estimator's `predict`, such as `return_std=True`."""
        return self._final_prediction(X, params)

    def _encode_target(self, y: Any) -> Any:
        return column_or_1d(y, warn=True)

    def _table(self, X: Any, y: Any) -> Table:
        return Table(X, y.astype(float), Regression())

    def _method_of(self, name: str, learner: Any) -> str:
        return "predict"

    def _columns(self, model: Any, method: str, X: Any) -> Floats:
        return np.column_stack([model.predict(X)])
