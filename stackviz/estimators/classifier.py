"""The stacking classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import ensemble
from sklearn.base import is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target

from stackviz.arrays import Floats, Ints, one_hot
from stackviz.engine.table import Table
from stackviz.errors import DataError, SettingError
from stackviz.estimators.base import BaseStacking, if_final_has
from stackviz.learners.stack import Features, Final
from stackviz.task import Classification

METHODS = ("predict_proba", "decision_function", "predict")


class StackingClassifier(BaseStacking, ensemble.StackingClassifier):
    """A drop-in for `sklearn.ensemble.StackingClassifier`, whose arguments it takes.

    Beyond that one, `fit` takes `groups`, `cv` may be time-ordered, and `passthrough` works on a DataFrame
    with strings, dates and gaps.

    Args:
        features: "labels" shows the final estimator each learner's predicted class, one-hot.
        final: "average" predicts new rows by the mean of the fold models, with no refit. Each entry of
            `estimators_` is then a list of them.

    Attributes:
        out_of_fold_: The learners' columns that the final estimator was trained on, a row for each held-out
            row, on the index of X.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> stack = StackingClassifier([("bayes", GaussianNB()), ("knn", KNeighborsClassifier())])
    >>> stack.fit(*load_iris(return_X_y=True)).out_of_fold_.shape
    (150, 6)
    """

    _default_final_estimator = LogisticRegression

    def __init__(
        self,
        estimators: Sequence[tuple[str, Any]],
        final_estimator: Any = None,
        *,
        cv: Any = None,
        stack_method: str = "auto",
        n_jobs: int | None = None,
        passthrough: bool = False,
        verbose: int = 0,
        features: Features = "probabilities",
        final: Final = "refit",
    ) -> None:
        super().__init__(
            estimators,
            final_estimator,
            cv=cv,
            stack_method=stack_method,
            n_jobs=n_jobs,
            passthrough=passthrough,
            verbose=verbose,
        )
        self.features = features
        self.final = final

    @if_final_has("predict")
    def predict(self, X: Any, **params: Any) -> Any:
        """Each row's class, or for a multilabel target (n_rows, n_labels). `params` go to the final estimator."""
        codes = np.asarray(self._final_prediction(X, params)).astype(int)
        if self._is_multilabel():
            return np.column_stack([classes[column] for classes, column in zip(self.classes_, codes.T, strict=True)])
        return self.classes_[codes.ravel()]

    @if_final_has("predict_proba")
    def predict_proba(self, X: Any) -> Any:
        """The (n_rows, n_classes) probabilities. For a multilabel target, what scikit-learn's stack gives."""
        columns = self._final_input(X)
        probabilities = self.final_estimator_.predict_proba(columns)
        if isinstance(probabilities, list):
            return np.column_stack([of_label[:, 0] for of_label in probabilities])
        if self._is_multilabel():
            return probabilities
        return self._for_every_class(probabilities, self.final_estimator_, fill=0.0)

    @if_final_has("decision_function")
    def decision_function(self, X: Any) -> Any:
        """The final estimator's scores."""
        columns = self._final_input(X)
        return self.final_estimator_.decision_function(columns)

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.features not in ("probabilities", "labels"):
            raise SettingError(f"features must be 'probabilities' or 'labels'; got {self.features!r}.")
        if self.stack_method != "auto":
            self._methods()  # which refuses a learner without that method, before any work

    def _is_multilabel(self) -> bool:
        return isinstance(getattr(self, "classes_", None), list)

    def _group_splitter(self, n_splits: int) -> Any:
        return GroupKFold(n_splits) if self._is_multilabel() else StratifiedGroupKFold(n_splits)

    def _encode_target(self, y: Any) -> Any:
        check_classification_targets(y)
        if type_of_target(y) == "multilabel-indicator":
            labels = y.toarray() if sparse.issparse(y) else np.asarray(y)
            encoded = [np.unique(column, return_inverse=True) for column in labels.T]
            self.classes_: Any = [classes for classes, _ in encoded]
            return np.column_stack([codes for _, codes in encoded])
        classes, codes = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        if len(classes) < 2:
            raise DataError(f"A classifier needs at least 2 classes; got {len(classes)} class.")
        self.classes_ = classes
        return codes

    def _table(self, X: Any, y: Any) -> Table:
        codes = y[:, 0] if self._is_multilabel() else y
        return Table(X, codes, Classification(tuple(range(max(codes.max() + 1, 2)))))

    def _method_of(self, name: str, learner: Any) -> str:
        for method in METHODS if self.stack_method == "auto" else (self.stack_method,):
            if hasattr(learner, method):
                return method
        raise SettingError(f"Underlying estimator {name} does not implement the method {self.stack_method}.")

    def _learner_for(self, learner: Any, method: str, y: Any) -> Any:
        """Early folds in time order may hold one class, which most learners refuse."""
        has_one_class = y.ndim == 1 and (y == y[0]).all()
        needs_scores = method == "decision_function" and self.features != "labels"
        return DummyClassifier() if has_one_class and not needs_scores and not is_regressor(learner) else learner

    def _columns(self, model: Any, method: str, X: Any) -> Floats:
        if self.features == "labels":
            method = "predict"
        output = getattr(model, method)(X)
        if isinstance(output, list) and self._is_multilabel():  # an array for each label, of one class or two
            pairs = zip(output, model.classes_, strict=True)
            return np.column_stack([probabilities[:, classes == 1].sum(axis=1) for probabilities, classes in pairs])
        output = np.column_stack([output])
        if self._is_multilabel() or not hasattr(model, "classes_"):
            return output
        if method == "decision_function":
            return self._scores(output, model)
        if method == "predict_proba":
            by_class = self._for_every_class(output, model, fill=0.0)
        elif self.features == "labels" or self.final == "average":  # class codes have no average
            places = pd.Index(model.classes_).get_indexer(output[:, 0])
            by_class = one_hot(self._codes(model)[places], len(self.classes_))
        else:
            return output
        return by_class[:, 1:] if len(self.classes_) == 2 else by_class  # of two classes, one mirrors the other

    def _scores(self, scores: Floats, model: Any) -> Floats:
        """Decision scores, with the lowest for each class that the model never saw."""
        if len(model.classes_) == len(self.classes_):
            return scores
        if scores.shape[1] == 1:
            scores = np.hstack([-scores, scores])
        return self._for_every_class(scores, model, fill=scores.min())

    def _codes(self, model: Any) -> Ints:
        """The place among `classes_` of each class that a model saw."""
        if not self._is_prefit() or model is getattr(self, "final_estimator_", None):
            return np.asarray(model.classes_, dtype=int)
        if len(model.classes_) > len(self.classes_):
            raise DataError(f"{model!r} was trained on {len(model.classes_)} classes, and y has {len(self.classes_)}.")
        codes = pd.Index(self.classes_).get_indexer(model.classes_)
        return codes if (codes >= 0).all() else np.arange(len(codes))  # trained on other labels: go by position

    def _for_every_class(self, output: Floats, model: Any, fill: float) -> Floats:
        """A model's columns, with `fill` for each class that it never saw."""
        if output.shape[1] == len(self.classes_):
            return output
        wide = np.full((len(output), len(self.classes_)), fill)
        wide[:, self._codes(model)] = output
        return wide
