"""What can be told of a user's own estimator before it is trained."""

from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from stackviz.learners.catalogue import BUILT_IN
from stackviz.learners.entry import Entry
from stackviz.learners.prepare import Preparation
from stackviz.task import TaskName

# The catalogue learner whose cost model serves an estimator, by a part of its class's name.
LOOKALIKES = {
    "Logistic": "logistic",
    "Ridge": "linear",
    "Lasso": "lasso",
    "LinearRegression": "linear",
    "SV": "svm",
    "KNeighbors": "knn",
    "NB": "naive_bayes",
    "Discriminant": "lda",
    "DecisionTree": "tree",
    "HistGradientBoosting": "boosting",
    "LGBM": "lightgbm",
    "XGB": "xgboost",
    "MLP": "mlp",
}


def last_step(estimator: Any) -> Any:
    """The estimator itself, or the one that ends a pipeline."""
    return last_step(estimator.steps[-1][1]) if isinstance(estimator, Pipeline) else estimator


def lookalike(estimator: Any) -> Entry:
    """The catalogue learner that it resembles in cost, or else the forest."""
    class_name = type(last_step(estimator)).__name__
    return BUILT_IN[next((key for part, key in LOOKALIKES.items() if part in class_name), "forest")]


def tasks_of(estimator: Any) -> tuple[TaskName, ...]:
    """The tasks that it may serve: both, if it does not say."""
    if hasattr(last_step(estimator), "__sklearn_tags__"):
        if is_classifier(estimator):
            return ("classification",)
        if is_regressor(estimator):
            return ("regression",)
    return "classification", "regression"


def preparation_for(estimator: Any, raw: bool) -> Preparation:
    """No preparation if it asks for the raw columns, or is a pipeline that begins by choosing columns."""
    return "none" if raw or isinstance(_first_step(estimator), ColumnTransformer) else "named"


def begins_with_function(estimator: Any) -> bool:
    """Whether it is a pipeline whose first step runs the user's own code, which may expect the raw columns."""
    first = _first_step(estimator)
    is_own = isinstance(first, FunctionTransformer) or not type(first).__module__.startswith("sklearn.")
    return first is not estimator and is_own


def _first_step(estimator: Any) -> Any:
    return _first_step(estimator.steps[0][1]) if isinstance(estimator, Pipeline) else estimator


def weight_argument(estimator: Any) -> str:
    """The name under which its `fit` takes row weights."""
    if not isinstance(estimator, Pipeline):
        return "sample_weight"
    name, step = estimator.steps[-1]
    return f"{name}__{weight_argument(step)}"
