"""What scikit-learn's callers hand to `StackingClassifier`, in the forms that the engine takes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from stackviz.arrays import Floats, Ints
from stackviz.engine.meta import as_features
from stackviz.engine.meta_learners import ResolvedStack
from stackviz.engine.table import Table
from stackviz.engine.trained import Model, RawOutput, TrainedClassifier
from stackviz.errors import DataError

FirstLayer = tuple[dict[str, list[Model]], Ints, list[Floats]]  # as `train_learners` returns it


def one_target(y: Any) -> Any:
    if y is None:
        raise DataError("StackingClassifier requires y to be passed, but the target y is None.")
    labels = column_or_1d(y, warn=True)
    check_classification_targets(labels)
    return labels


def row_weights(given: Any, y: Any) -> Floats | None:
    if given is None:
        return None
    weights = np.asarray(given, dtype=float)
    if weights.ndim == 0:
        return np.full(len(y), weights)
    check_consistent_length(weights, y)
    return weights


def already_trained(resolved: ResolvedStack, table: Table, classes: Any) -> FirstLayer:
    """The first level for `cv="prefit"`: the estimators as they are, and what they say of all rows."""
    models = {}
    for member in resolved.members:
        check_is_fitted(member.estimator)
        own = getattr(member.estimator, "classes_", classes)
        present = pd.Index(classes).get_indexer(own)
        if (present < 0).any():  # trained on other labels, such as codes: its columns go by position
            present = np.arange(len(own))
        if len(own) > len(classes):
            raise DataError(f"{member.name!r} was trained on {len(own)} classes, and y has only {len(classes)}.")
        if member.method:
            models[member.name] = [Model(RawOutput(member.estimator, member.method, present, len(classes)))]
        else:
            models[member.name] = [Model(TrainedClassifier(member.estimator, present, len(classes)))]
    predictions = [as_features(model.predict(table.X), resolved.features) for (model,) in models.values()]
    return models, np.arange(len(table.y)), predictions


def needs_preparing(X: Any, estimator: Any) -> bool:
    """Whether X is a DataFrame that the estimator could not take as it is."""
    if not isinstance(X, pd.DataFrame):
        return False
    numeric = all(dtype.kind in "fiub" for dtype in X.dtypes)
    return not numeric or (not get_tags(estimator).input_tags.allow_nan and bool(X.isna().any(axis=None)))


def categories(frame: pd.DataFrame) -> dict[Any, str]:
    """For `astype`: strings are categories. Preparation would otherwise read them as free text."""
    return {name: "category" for name, dtype in frame.dtypes.items() if dtype.kind == "O"}
