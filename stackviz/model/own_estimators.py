"""Users' own estimators, which are code and not data. They go through skops, which is imported only for them."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.exceptions import InconsistentVersionWarning

from stackviz.errors import DataError
from stackviz.model.archive import Reader, zipped
from stackviz.model.live import objects_within
from stackviz.model.parts import require

Trusted = str | Callable[..., Any]  # a class or function, or its dotted name

# Beyond the scikit-learn estimators and arrays that skops accepts by itself.
_KNOWN_TYPES = (
    "catboost.core.CatBoostClassifier",
    "catboost.core.CatBoostRegressor",
    "collections.OrderedDict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
)
_PREDICTION_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function", "transform")
# Where scikit-learn's estimators keep the name of a method that they call when they predict.
_METHOD_SETTINGS = ("stack_method", "stack_method_", "response_method", "_response_method")


class UnknownTypesError(DataError):
    """An estimator holds classes or functions that nobody has vouched for."""


def estimator_bytes(estimator: Any) -> bytes:
    """An estimator as a skops archive."""
    import skops.io

    return bytes(skops.io.dumps(estimator))


def load_estimator(content: bytes, trusted: Iterable[Trusted], subject: str) -> Any:
    """Build an estimator from a skops archive, of known and `trusted` types alone. `subject` opens the refusal."""
    import skops.io

    reader = Reader(content)
    content = zipped({name: reader.content(name) for name in reader.names()})  # skops sets no limit on sizes
    known = [*_KNOWN_TYPES, *map(_dotted_name, trusted)]
    if unknown := [name for name in skops.io.get_untrusted_types(data=content) if name not in known]:
        raise UnknownTypesError(
            f"{subject} holds types that stackviz does not know: {', '.join(unknown)}. "
            "If you trust them, pass them to save_model and load_model in Python, as trusted=[...]. "
            "For a registered learner, load its plugin."
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)  # the check rows settle that
        estimator = skops.io.loads(content, trusted=known)
    for part in objects_within(estimator):
        _refuse_named_methods(getattr(part, "__dict__", {}))
    return estimator


def _dotted_name(kind: Trusted) -> str:
    return kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}"


def _refuse_named_methods(attributes: dict[str, Any]) -> None:
    """An object may neither replace a method of prediction, nor name any other method to be called."""
    require(not any(callable(attributes.get(name)) for name in _PREDICTION_METHODS), "an estimator replaces a method")
    for setting in _METHOD_SETTINGS:
        named = np.ravel(np.array(attributes.get(setting), dtype=object))
        require(all(name in (*_PREDICTION_METHODS, "auto", None) for name in named), "an estimator names a method")
